import numpy as np
import pytest
from camera_scenes import COLOURS, SIZE, studio, tower

from blocks_planner.control.camera import Perceiver
from blocks_planner.control.images import Images
from blocks_planner.control.lookout import Lookout
from blocks_planner.control.messages import Joints
from blocks_planner.perception.cube import clearance, corners
from blocks_planner.perception.detector import Detector
from blocks_planner.perception.pose import Box, Pose

BLOCKS = tower("ABC", 0.42, -0.1) | tower("D", 0.4, 0.0)
HAND = Box(Pose((0.45, 0.25, 0.12)), (0.1, 0.16, 0.03))


def obstacles(stage, *boxes, arm=None, joints=None, stamp=0.0):
    arm = arm or stage.arm
    perceiver = Perceiver(Detector(COLOURS, SIZE), Lookout(arm))
    positions = stage.world.joints() if joints is None else joints
    perceiver.handle(Joints(stamp, dict(zip(arm.joints, positions, strict=False))))
    with stage.clutter((0.85, 0.6, 0.5), *((box.pose.position, box.size) for box in boxes)):
        (poses,) = perceiver.handle(Images(0.0, *stage.shoot(stage.camera)))
    return list(poses.obstacles.values())


@pytest.fixture
def stage():
    studio("default").arrange(BLOCKS)
    return studio("default")


@pytest.mark.parametrize("name", ["default", "panda"])
def test_the_arm_is_left_out_where_its_joints_say_that_it_is(name):
    stage = studio(name)
    stage.arrange(BLOCKS)
    stage.world.robot.set_joints(np.add(stage.arm.home, 0.45))
    assert not obstacles(stage)
    assert obstacles(stage, joints=stage.arm.home)


def test_a_hand_is_covered_closely(stage):
    boxes = obstacles(stage, HAND)
    top = [(0.45 + x, 0.25 + y, 0.135) for x in (-0.04, 0, 0.04) for y in (-0.07, 0, 0.07)]
    assert clearance(top, boxes).max() < 0.005
    assert clearance([corners(box) for box in boxes], [HAND]).max() < 0.02


def test_a_declared_obstacle_is_not_reported_again(stage):
    assert not obstacles(stage, HAND, arm=stage.arm._replace(obstacles=(("shelf", HAND),)))


def test_nothing_is_reported_without_the_joints_of_that_moment(stage):
    assert not obstacles(stage, HAND, stamp=-1.0)
