"""Reports as obstacles what a camera sees near the arm, and is neither the arm nor a block."""

import math
from collections import deque

import numpy as np

from blocks_planner.control.messages import Joints
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.motion.link_boxes import LinkBoxes
from blocks_planner.perception.clutter import apart, cover
from blocks_planner.perception.detector import Detector
from blocks_planner.perception.pose import Box

MARGIN = 0.05
"""Metres around the arm and the fixed boxes, for covers, cables and an error of calibration."""
AROUND_BLOCK = 0.015
"""Metres around a block, for its smeared sides."""
REACH = 1.5
"""Things count up to this many times the region's outer radius from the arm's base."""
SKEW, SAMPLE = 0.15, 0.04
"""Seconds by which the stamps of images and joints may be off, and between the joints kept."""
MEMORY = 50
"""How many of those are kept, for images that come late."""


class Lookout:
    """Leaves out the ``arm`` by its model and joint states, and the obstacles of its cell.

    It is ``blind`` while it lacks the joint states of the images' time, and reports nothing.
    """

    def __init__(self, arm: Arm) -> None:
        self._links, self._fixed = LinkBoxes(arm), [box for _, box in arm.obstacles]
        self._base, self._reach = (*chain_of(arm).centre, 0.0), REACH * arm.region.radius[1]
        self._latest = dict.fromkeys(arm.joints, math.nan)
        self._trail: deque[tuple[float, list[float]]] = deque(maxlen=MEMORY)
        self.blind = False

    def hear(self, joints: Joints) -> None:
        """Note where the arm is. A message may have only some of its joints."""
        news = {name: joints.positions[name] for name in self._latest if name in joints.positions}
        self._latest |= news
        due = not self._trail or abs(joints.stamp - self._trail[-1][0]) >= SAMPLE
        if news and due and all(map(math.isfinite, self._latest.values())):
            self._trail.append((joints.stamp, list(self._latest.values())))

    def obstacles(self, stamp: float, detector: Detector) -> dict[str, Box]:
        """Those in the frame that ``detector`` has just seen, which was taken at ``stamp``."""
        postures = {tuple(np.round(q, 2)) for at, q in self._trail if abs(at - stamp) <= SKEW}
        self.blind = not postures
        if self.blind:
            return {}
        points = detector.unexplained()
        distances = np.linalg.norm(points[:, :3] - self._base, axis=1)
        points = points[distances.argsort()[: np.count_nonzero(distances < self._reach)]]
        points = apart(points, [box for q in postures for box in self._links.at(q)], MARGIN)
        points = apart(points, self._fixed, MARGIN)
        points = apart(points, (each.box for each in detector.detections.values()), AROUND_BLOCK)
        # Something no larger than a block may be one that is not yet recognised.
        return cover(points, max(a * b + b * c + c * a for a, b, c in detector.shapes))
