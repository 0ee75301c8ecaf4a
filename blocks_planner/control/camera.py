"""A camera's images, and the machine that makes poses of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blocks_planner.control.messages import Message, Poses
from blocks_planner.perception.detector import Detector
from blocks_planner.perception.optics import Camera
from blocks_planner.perception.visibility import View


@dataclass(frozen=True, eq=False)
class Images(Message):
    """Red, green and blue, and for the same pixels the depth in metres, or NaN."""

    stamp: float
    camera: Camera
    colour: NDArray[np.uint8]
    depth: NDArray[np.float32]


class Perceiver:
    """Answers each frame with the poses that it shows, even if none. Memories are left out."""

    inputs = (Images,)
    outputs = (Poses,)

    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    def handle(self, message: Message) -> list[Message]:
        """The poses in a pair of images."""
        if not isinstance(message, Images):
            return []
        detector, camera = self._detector, message.camera
        detector.detect(camera, message.colour, message.depth)
        seen = {name: block.box.pose for name, block in detector.detections.items()}
        view = View(camera.pose.position, camera.corners(), tuple(detector.given))
        size, sizes = detector.size, detector.sizes
        return [Poses(message.stamp, seen, size, detector.colours, view=view, sizes=sizes)]
