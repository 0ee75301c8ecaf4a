"""A camera's images, and the machine that makes poses of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blocks_planner.control.messages import Message, Poses
from blocks_planner.perception.detector import Detector
from blocks_planner.perception.optics import Camera


@dataclass(frozen=True, eq=False)
class Images(Message):
    """Red, green and blue, and for the same pixels the depth in metres, or NaN."""

    stamp: float
    camera: Camera
    colour: NDArray[np.uint8]
    depth: NDArray[np.float32]


class Perceiver:
    """Answers each frame with its poses, even if it shows no block."""

    inputs = (Images,)
    outputs = (Poses,)

    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    def handle(self, message: Message) -> list[Message]:
        if not isinstance(message, Images):
            return []
        detector = self._detector
        poses = detector.detect(message.camera, message.colour, message.depth)
        return [Poses(message.stamp, poses, detector.size, detector.colours)]
