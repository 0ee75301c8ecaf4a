"""Builds with pip and with colcon, which reads what this file prints: keep it silent."""

import os
import sys
from pathlib import Path

import Cython
from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

if Cython.__version__.startswith("0."):  # Ubuntu 22.04's, and colcon ignores pyproject.toml
    raise SystemExit("blocks_planner needs Cython 3 to build: pip install -r requirements-ros.txt")

NAME = "blocks_planner"
KERNELS = [
    Extension(
        ".".join(path.with_suffix("").parts),
        [str(path)],
        language="c++",
        # The loops over pixels gain from being unrolled.
        extra_compile_args=[
            "-O3" if "perception" in path.parts else "-O2",
            "-g0",
            "-ffp-contract=off",
        ],
    )
    for path in sorted(Path(NAME).rglob("*.py"))
    if path.with_suffix(".pxd").exists()
]
DIRECTIVES = {"language_level": 3, "infer_types": True, "cdivision": True, "auto_pickle": False}
# pip builds a wheel, and puts the command in bin/ by itself.
COLCON = {"bdist_wheel", "editable_wheel"}.isdisjoint(sys.argv)
NODES = [
    "sim_node",
    "planner_node",
    "monitor_node",
    "executor_node",
    "bridge_node",
    "view_node",
    "recorder_node",
    "camera_node",
]
# The lower bounds have been run. Most are Ubuntu 22.04's versions.
LIBRARIES = [
    "cloudpickle>=3.0",
    "loky>=3.4.1",
    "matplotlib>=3.5.1",
    "mcap>=1.6",
    "numpy>=1.21.5",
    "pillow>=9.1",
    "pybullet>=3.2.5",
    "pycollada>=0.7.2",
    "PyYAML>=5.4.1",
    "rich>=11.2",
    "scipy>=1.10.1",
    "trimesh>=4.0",
    "zstandard>=0.25",
]
ROS_WHEELS = [
    "ros-rclpy[fastrtps]>=9.1.2",
    "ros-diagnostic-msgs",
    "ros-sensor-msgs",
    "ros-std-msgs",
    "ros-std-srvs",
    "ros-trajectory-msgs",
    "ros-visualization-msgs",
]


def shared(*folders: str) -> list[tuple[str, list[str]]]:
    """Every file below ``folders``, to be installed under ``share/blocks_planner``."""
    files = (path for folder in folders for path in sorted(Path(folder).rglob("*.*")))
    return [(f"share/{NAME}/{path.parent}", [str(path)]) for path in files if path.suffix != ".pyc"]


setup(
    name=NAME,
    version="0.1.0",
    description="A robot arm that plans block towers, builds them and recovers from faults",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[f"{NAME}*"]),
    package_data={NAME: ["py.typed"]},
    ext_modules=cythonize(KERNELS, quiet=True, compiler_directives=DIRECTIVES, build_dir="build"),
    # colcon test imports the source folder, so that needs the kernels too.
    options={"build_ext": {"parallel": os.cpu_count(), "inplace": COLCON}},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        # colcon's --symlink-install runs this file among links to the data files alone.
        (f"share/{NAME}", ["package.xml", "README.md"]),
        *[("bin", ["resource/blocks-planner"])] * COLCON,
        *shared("config", "labs", "launch", "urdf"),
    ],
    install_requires=LIBRARIES,
    extras_require={
        "gym": ["gymnasium>=1.0"],
        "ros": ROS_WHEELS,
        "sat": ["python-sat"],
        "up": ["unified-planning>=1.3"],
        "view": ["viser>=1.1.1,<1.2"],
        "test": [
            "Cython",
            "gymnasium>=1.0",
            "hypothesis",
            "import-linter",
            "jsonschema",
            "mujoco>=4.2; python_version >= '3.11'",
            "mypy",
            "playwright",
            "pytest>=8,<9",
            "pytest-timeout",
            "pytest-xdist",
            "ruff",
            "toppra>=0.6.10",
            "types-PyYAML",
        ],
    },
    entry_points={
        "console_scripts": [
            f"blocks-planner = {NAME}.cli.main:main",
            *(f"{node} = {NAME}.ros.executables:main" for node in NODES),
        ]
    },
    zip_safe=False,
)
