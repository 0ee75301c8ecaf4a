"""Boxes around an arm's links, by which a camera's image of the arm is left out."""

import numpy as np
from numpy.typing import ArrayLike

from blocks_planner.motion.arm import Arm
from blocks_planner.motion.bullet import Bullet, Robot
from blocks_planner.motion.hulls import LinkHulls
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.perception.cube import moved, pose_of
from blocks_planner.perception.pose import Box, Pose


class LinkBoxes:
    """One for each link that has a collision shape. A finger's holds it at any opening."""

    def __init__(self, arm: Arm) -> None:
        self._chain, self._boxes = chain_of(arm), []
        hulls = LinkHulls(Robot(Bullet(), arm, visual=False))
        for index, carrier in enumerate(hulls.carriers):
            points = np.vstack([hulls.points(index, width) for width in (0.0, arm.gripper.widest)])
            low, high = points.min(axis=0), points.max(axis=0)
            self._boxes.append((carrier, Box(Pose(tuple((low + high) / 2)), tuple(high - low))))

    def at(self, q: ArrayLike) -> list[Box]:
        """In the world, with the arm's joints at ``q``."""
        frames = [pose_of(frame) for frame in self._chain.frames(q)[0]]
        return [
            box if carrier < 0 else Box(moved(frames[carrier], box.pose), box.size)
            for carrier, box in self._boxes
        ]
