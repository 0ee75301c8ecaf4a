import math

import numpy as np
import pytest
from camera_scenes import ASIDE, COLOURS, SIZE, assert_near, studio, tower
from scipy.ndimage import gaussian_filter

from blocks_planner.errors import InputError
from blocks_planner.perception.cube import from_rpy, moved, tilt_and_yaw, unit
from blocks_planner.perception.detector import Detector
from blocks_planner.perception.optics import looking, rays_of
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.scene import ground

TOWERS = tower("ABCD", 0.42, 0.0, 0.4) | tower("EFG", 0.36, 0.2, 1.0) | tower("H", 0.36, -0.2)
BEHIND = tower("J", 0.33, 0.0)
SCREEN = tower("ABCDEFGH", 0.42, 0.0, math.pi / 4)


@pytest.fixture
def detector():
    return Detector(COLOURS, SIZE)


@pytest.fixture
def stage():
    return studio("default")


def see(detector, stage, poses):
    stage.arrange(poses)
    return detector.detect(*stage.shoot())


@pytest.mark.parametrize("arm", ["default", "panda"])
@pytest.mark.parametrize("yaw", [0.0, 0.03, 0.4, math.pi / 4])
def test_a_tower_of_ten_is_found_in_one_frame(detector, arm, yaw):
    stage = studio(arm)
    poses = tower("DAHEBIFCJG", stage.arm.region.best, 0.0, yaw)
    found = see(detector, stage, poses)
    assert_near(found, poses, 0.0035)  # A row of pixels is that much of a face seen head-on.
    assert ground(found, SIZE).towers() == (tuple("DAHEBIFCJG"),)


@pytest.mark.parametrize("seed", range(3))
def test_any_orientation_anywhere_in_the_region(detector, stage, seed):
    rng = np.random.default_rng(seed)
    poses = {
        name: Pose(
            (0.48 * math.cos(angle), 0.48 * math.sin(angle), rng.uniform(0.04, 0.15)),
            unit(rng.normal(size=4)),
        )
        for name, angle in zip(COLOURS, np.linspace(-1.6, 1.6, 10), strict=True)
    }
    assert_near(see(detector, stage, poses), poses, degrees=8)  # A slight tilt counts as none.


def test_a_leaning_block_is_tilted_and_one_on_another_face_is_level(detector, stage):
    poses = tower("A", 0.42, 0.0) | {
        "B": Pose((0.42, 0.046, 0.0265), from_rpy(0.42, 0, 0)),
        "C": Pose((0.42, -0.1, 0.02), from_rpy(math.pi / 2, 0, 0.3)),
    }
    found = see(detector, stage, poses)
    assert_near(found, poses, degrees=3)
    assert tilt_and_yaw(found["C"].orientation)[0] == 0


def test_poses_hold_steady_and_follow_a_nudge_at_once(detector, stage):
    see(detector, stage, TOWERS)
    frames = [detector.detect(*stage.shoot()) for _ in range(8)]
    for frame in frames:
        assert_near(frame, frames[0], 0.001, 1)
    nudged = TOWERS | tower("H", 0.363, -0.2, 0.2)
    assert_near(see(detector, stage, nudged), nudged, 0.0015, 2)


def test_a_block_half_behind_a_tower_is_found(detector, stage):
    poses = SCREEN | tower("J", 0.33, 0.034, 0.3)
    assert_near(see(detector, stage, poses), poses)


def test_a_hidden_block_is_remembered_until_its_place_is_seen_empty(detector, stage):
    assert "J" not in see(detector, stage, SCREEN | BEHIND)
    assert_near(see(detector, stage, BEHIND), BEHIND)
    assert_near(see(detector, stage, SCREEN | BEHIND), SCREEN | BEHIND)
    assert see(detector, stage, {}) == {}
    assert "J" not in see(detector, stage, SCREEN)


def test_a_block_whose_place_is_taken_is_forgotten(detector, stage):
    see(detector, stage, BEHIND)
    assert see(detector, stage, tower("I", 0.33, 0.0)).keys() == {"I"}


def test_a_remembered_block_gives_way_to_a_detection(detector, stage):
    see(detector, stage, BEHIND)
    moved = SCREEN | tower("J", 0.4, 0.2)
    assert_near(see(detector, stage, moved), moved)


def test_a_block_that_the_arm_hides_is_left_out_but_not_forgotten(detector, stage):
    see(detector, stage, BEHIND)
    stage.world.robot.set_joints([0, 0.55, 1.35, 1.2, 0, 0])
    assert detector.detect(*stage.shoot()) == {}
    assert "J" in see(detector, stage, SCREEN | BEHIND)


def test_a_face_without_its_edges_is_not_trusted(detector, stage):
    stage.arrange(tower("A", 0.42, 0.0))
    camera, colour, depth = stage.shoot()
    rows, columns = camera.window([(0.41, -0.01, 0.04), (0.43, 0.01, 0.04)])
    hole = np.zeros(depth.shape, bool)
    hole[rows, columns] = True
    colour[~hole], depth[~hole] = 128, 0.5
    assert detector.detect(camera, colour, depth) == {}


@pytest.mark.parametrize("halves", [(0.035,) * 3, (0.013,) * 3, (0.02, 0.05, 0.02)])
def test_other_things_of_a_blocks_colour_do_not_pass_for_it(detector, stage, halves):
    with stage.clutter(COLOURS["A"], ((0.48, -0.08, halves[2]), np.multiply(halves, 2))):
        for poses in ({}, tower("A", 0.48, 0.08)):
            stage.arrange(poses)
            assert_near(detector.detect(*stage.shoot(ASIDE)), poses)


def wooden(camera, colour, depth):
    low = camera.pose.position[2] + depth * rays_of(camera)[..., 2] < 0.01
    colour[low & (np.ptp(colour, axis=2) < 30)] = 190, 140, 80
    return camera, colour, depth


def blurred(camera, colour, depth):
    return camera, gaussian_filter(colour, (0.7, 0.7, 0)), depth


def dim(camera, colour, depth):
    return camera, (colour * (0.5, 0.48, 0.45)).astype(np.uint8), depth


def holed(camera, colour, depth):
    depth[np.random.default_rng(0).random(depth.shape) < 0.15] = np.nan
    return camera, colour, depth


def misaligned(camera, colour, depth):
    return camera, np.roll(colour, (4, -5), axis=(0, 1)), depth


@pytest.mark.parametrize("flaw", [wooden, blurred, dim, holed, misaligned])
def test_flaws_of_real_images(detector, stage, flaw):
    stage.arrange(TOWERS)
    assert_near(detector.detect(*flaw(*stage.shoot())), TOWERS, 0.003)


def test_no_depth_gives_no_blocks(detector, stage):
    see(detector, stage, TOWERS)
    camera, colour, depth = stage.shoot()
    assert detector.detect(camera, colour, np.full_like(depth, np.nan)) == {}


def test_another_camera_close_up_and_from_the_side(detector, stage):
    pose = looking((0.65, 0.3, 0.35), (0.4, 0.0, 0.05))
    camera = stage.camera._replace(width=424, height=320, centre=(205.0, 170.0), pose=pose)
    camera = camera._replace(focal=(480.0, 470.0))
    stage.arrange(poses := tower("ABC", 0.42, 0.0, 0.2))
    assert_near(detector.detect(*stage.shoot(camera)), poses, 0.0015, 1)


@pytest.mark.parametrize(("z", "found"), [(0.016, ["A"]), (0.003, [])])
def test_a_fit_below_the_table_counts_as_unseen(detector, stage, z, found):
    stage.arrange({"A": Pose((0.42, 0.0, z))})
    assert list(detector.detect(*stage.shoot())) == found


def test_an_error_in_the_cameras_pose_goes_into_the_poses_and_loses_no_block(detector, stage):
    stage.arrange(TOWERS)
    camera, colour, depth = stage.shoot()
    error = Pose((0.01, 0.0, 0.015), from_rpy(0.02, -0.02, 0.0))
    found = detector.detect(camera._replace(pose=moved(error, camera.pose)), colour, depth)
    assert_near(found, {name: moved(error, pose) for name, pose in TOWERS.items()}, degrees=2)


def test_images_of_the_wrong_kind_are_refused(detector, stage):
    camera, colour, depth = stage.shoot()
    with pytest.raises(InputError, match=r"depth of \(480, 640\), not .* \(240, 320\)"):
        detector.detect(camera, colour, depth[::2, ::2])
    with pytest.raises(InputError, match="floating-point metres, not uint8 and uint16"):
        detector.detect(camera, colour, np.zeros(depth.shape, np.uint16))
    with pytest.raises(InputError, match="colours, or the kinds"):
        Detector()
