"""The machine that makes poses of a camera's images."""

import numpy as np
from numpy.typing import NDArray

from blocks_planner.control.correction import correction_of, uncorrected
from blocks_planner.control.images import Images
from blocks_planner.control.lookout import Lookout
from blocks_planner.control.messages import Joints, Message, Outcome, Poses
from blocks_planner.perception.detector import Detection, Detector
from blocks_planner.perception.overlay import overlay


class Perceiver:
    """Answers each frame with the poses that it shows, even if none. Memories are left out.

    The executor's word on what it carries keeps alike blocks apart. With a ``lookout``, it listens
    to the joints and reports obstacles too.
    """

    outputs = (Poses,)

    def __init__(self, detector: Detector, lookout: Lookout | None = None) -> None:
        self._detector, self._lookout = detector, lookout
        self.inputs: tuple[type[Message], ...] = (Images, Outcome, *([Joints] if lookout else []))
        self._outcome = Outcome(0.0, 0, 0, "done")
        self._latest: tuple[Images, dict[str, Detection]] | None = None

    def handle(self, message: Message) -> list[Message]:
        """The poses in a pair of images."""
        if isinstance(message, Joints) and self._lookout:
            self._lookout.hear(message)
        if isinstance(message, Outcome):
            self._follow(message)
        if not isinstance(message, Images):
            return []
        detector, camera = self._detector, message.camera
        detector.detect(camera, message.colour, message.depth)
        self._latest = message, detector.detections
        poses = Poses(
            stamp=message.stamp,
            poses={name: block.box.pose for name, block in detector.detections.items()},
            size=detector.size,
            colours=detector.colours,
            obstacles=self._lookout.obstacles(message.stamp, detector) if self._lookout else {},
            view=detector.view(camera),
            sizes=detector.sizes,
        )
        return [poses]

    def picture(self) -> NDArray[np.uint8] | None:
        """The latest colour image, with its blocks outlined. Any thread may ask."""
        if self._latest is None:
            return None
        images, blocks = self._latest
        return np.asarray(overlay(images.camera, images.colour, blocks))

    def _follow(self, outcome: Outcome) -> None:
        before = self._outcome
        if outcome.executor == before.executor and outcome.count <= before.count:
            return
        self._outcome = outcome
        self._detector.carry(outcome.holding)
        if outcome.released and outcome.released != before.released:
            seen = uncorrected(outcome.released.pose, correction_of(outcome.calibration))
            self._detector.expect({outcome.released.block: seen.position})
