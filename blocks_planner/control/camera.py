"""The machine that makes poses of a camera's images."""

from blocks_planner.control.images import Images
from blocks_planner.control.lookout import Lookout
from blocks_planner.control.messages import Joints, Message, Poses
from blocks_planner.perception.detector import Detector
from blocks_planner.perception.visibility import View


class Perceiver:
    """Answers each frame with the poses that it shows, even if none. Memories are left out.

    With a ``lookout``, it listens to the joints and reports obstacles too.
    """

    outputs = (Poses,)

    def __init__(self, detector: Detector, lookout: Lookout | None = None) -> None:
        self._detector, self._lookout = detector, lookout
        self.inputs: tuple[type[Message], ...] = (Images, Joints) if lookout else (Images,)

    def handle(self, message: Message) -> list[Message]:
        """The poses in a pair of images."""
        if isinstance(message, Joints) and self._lookout:
            self._lookout.hear(message)
        if not isinstance(message, Images):
            return []
        detector, camera = self._detector, message.camera
        detector.detect(camera, message.colour, message.depth)
        poses = Poses(
            stamp=message.stamp,
            poses={name: block.box.pose for name, block in detector.detections.items()},
            size=detector.size,
            colours=detector.colours,
            obstacles=self._lookout.obstacles(message.stamp, detector) if self._lookout else {},
            view=View(camera.pose.position, camera.corners(), tuple(detector.given)),
            sizes=detector.sizes,
        )
        return [poses]
