"""Where ``config/`` and ``urdf/`` are, in a checkout and in a pip or colcon install."""

from functools import cache
from pathlib import Path


@cache
def share() -> Path:
    """The folder that holds ``package.xml`` and the package's data folders."""
    package = Path(__file__).resolve().parent
    installed = (prefix / "share" / "blocks_planner" for prefix in package.parents)
    for folder in (package.parent, *installed):
        if (folder / "package.xml").is_file() and (folder / "config").is_dir():
            return folder
    raise FileNotFoundError(f"no share/blocks_planner above {package}; reinstall the package")
