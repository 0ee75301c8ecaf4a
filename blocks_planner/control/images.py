"""A camera's images, apart from the detector, which takes long to import."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blocks_planner.control.messages import Message
from blocks_planner.perception.optics import Camera


@dataclass(frozen=True, eq=False)
class Images(Message):
    """Red, green and blue, and for the same pixels the depth in metres, or NaN."""

    stamp: float
    camera: Camera
    colour: NDArray[np.uint8]
    depth: NDArray[np.float32]
