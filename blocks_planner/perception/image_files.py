"""Reads saved colour and depth images. Bad input raises ``InputError``."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from blocks_planner.errors import InputError

MILLIMETRE = 0.001


def load_colour(path: Path) -> NDArray[np.uint8]:
    """Red, green and blue."""
    image = _open(path)
    if image.mode.startswith(("I", "F")):
        raise InputError(f"{path} looks like a depth image; the colour image comes first")
    return np.array(image.convert("RGB"))


def load_depth(path: Path, unit: float | None = None) -> NDArray[np.float32]:
    """Metres, from an image or a NumPy file. See ``in_metres`` for the ``unit``."""
    values = _array(path) if path.suffix == ".npy" else np.array(_open(path))
    if values.ndim != 2 or values.dtype.kind not in "iuf" or values.itemsize == 1:
        raise InputError(
            f"{path} holds no depths: it needs one channel of 16-bit or floating-point values, "
            "and not a picture of them"
        )
    return in_metres(values, unit)


def in_metres(values: NDArray[Any], unit: float | None = None) -> NDArray[np.float32]:
    """Depths in ``unit`` metres, which by default is 0.001 for integers and 1 for others.

    Cameras mark a pixel without depth as zero, infinite or NaN; here it is NaN.
    """
    depth = values.astype(np.float32)
    depth *= unit or (1.0 if values.dtype.kind == "f" else MILLIMETRE)
    depth[(depth <= 0) | (depth == np.inf)] = np.nan
    return depth


def _array(path: Path) -> NDArray[Any]:
    try:
        return np.asarray(np.load(path))
    except (ValueError, EOFError):
        raise InputError(f"{path} is no NumPy array") from None


def _open(path: Path) -> Image.Image:
    with path.open("rb") as file:
        try:
            image = Image.open(file)
            image.load()
        except (OSError, SyntaxError, Image.DecompressionBombError):
            raise InputError(f"{path} is no image, or is damaged or too large") from None
    return image
