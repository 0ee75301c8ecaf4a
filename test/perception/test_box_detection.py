import math

import numpy as np
import pytest
from camera_scenes import COLOURS, SIZE, assert_near, studio, tower

from blocks_planner.perception.cube import about_z, from_rpy, half_height, unit
from blocks_planner.perception.detector import Detector
from blocks_planner.perception.pose import Box, Pose
from blocks_planner.perception.scene import ground

PLANK, DISC, BRICK = (0.12, 0.04, 0.02), (0.06, 0.06, 0.025), (0.03, 0.04, 0.06)
SIZES = {"A": PLANK, "D": DISC, "G": BRICK, "I": (0.03, 0.03, 0.03)}
SPOTS = {"A": (0.42, 0.0), "D": (0.38, 0.2), "G": (0.38, -0.2), "I": (0.25, 0.35)}


def see(poses, sizes, frames=1):
    stage, detector = studio("default"), Detector(COLOURS, SIZE, sizes=sizes)
    stage.arrange(poses, sizes)
    return [detector.detect(*stage.shoot()) for _ in range(frames)][-1]


@pytest.mark.parametrize("yaw", [0.2, 1.1, 2.4])
@pytest.mark.parametrize(("roll", "pitch"), [(0, 0), (math.pi / 2, 0), (0, -math.pi / 2)])
def test_boxes_are_found_and_followed_on_any_face(roll, pitch, yaw):
    turn = from_rpy(roll, pitch, yaw)
    poses = {
        name: Pose((*SPOTS[name], half_height(Box(Pose((0, 0, 0), turn), edges))), turn)
        for name, edges in SIZES.items()
    }
    for frames in (1, 3):
        assert_near(see(poses, SIZES, frames), poses, 0.001, 2, SIZES)


@pytest.mark.parametrize("seed", range(3))
def test_boxes_are_found_as_they_tumble(seed):
    rng = np.random.default_rng(seed)
    poses = {name: Pose((*spot, 0.08), unit(rng.normal(size=4))) for name, spot in SPOTS.items()}
    assert_near(see(poses, SIZES), poses, 0.001, 3, SIZES)


def test_a_bridge_is_seen_to_stand():
    sizes = {"A": PLANK}
    poses = tower("BD", 0.42, -0.04, 0.5) | tower("GI", 0.42, 0.04, 0.5)
    poses |= {"A": Pose((0.42, 0, 0.09), about_z(math.pi / 2)), "E": Pose((0.42, 0, 0.12))}
    found = see(poses, sizes)
    assert_near(found, poses, 0.001, 2, sizes)
    assert ground(found, SIZE, sizes=sizes).atoms == ground(poses, SIZE, sizes=sizes).atoms


def test_the_cubes_of_a_pyramid_are_told_apart():
    seats = [(k - (3 - level) / 2, level + 0.5) for level in range(4) for k in range(4 - level)]
    poses = {
        name: Pose(
            (0.42 - 0.0435 * u * math.sin(0.3), 0.0435 * u * math.cos(0.3), z * SIZE), about_z(0.3)
        )
        for name, (u, z) in zip(COLOURS, seats, strict=True)
    }
    assert_near(see(poses, {}, 3), poses, 0.001, 2)


def test_a_cube_does_not_pass_for_the_plank_of_its_colour():
    stage = studio("default")
    stage.arrange(tower("A", 0.42, 0.0, 0.3))
    assert Detector(COLOURS, SIZE, sizes=SIZES).detect(*stage.shoot()) == {}
