"""Blocks of any colour, any number of times, among things that are no blocks."""

import math

import numpy as np
import pytest
from camera_scenes import ABOVE, ASIDE, COLOURS, SIZE, assert_near, studio, tower

from blocks_planner.perception.colours import COLOURS as CODES
from blocks_planner.perception.colours import rgb_of
from blocks_planner.perception.cube import about_z, moved
from blocks_planner.perception.detector import Detector
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.scene import ground

CUBE, SMALL = (SIZE,) * 3, (0.025,) * 3
RED, SKIN = rgb_of(CODES["red"]), (0.85, 0.6, 0.5)
CAMERAS = pytest.mark.parametrize("camera", [ABOVE, ASIDE], ids=["above", "aside"])


@pytest.fixture
def stage():
    return studio("default")


def assert_same_places(found, true):
    """The same poses, whatever the names."""
    assert len(found) == len(true)
    nearest = {
        name: min(found.values(), key=lambda other: math.dist(other.position, pose.position))
        for name, pose in true.items()
    }
    assert_near(nearest, true, 0.003)


@CAMERAS
def test_blocks_of_any_colour_are_named_after_it(stage, camera):
    paints = ["white", "black", "grey", "brown", "red", "red"]
    names = ["white1", "black1", "grey1", "brown1", "red1", "red2"]
    spots = [(x, y) for x in (0.44, 0.54) for y in (-0.1, 0.0, 0.1)]
    poses = {n: Pose((*spot, 0.02), about_z(0.3)) for n, spot in zip(names, spots, strict=True)}
    stage.arrange(poses, colours={n: rgb_of(CODES[p]) for n, p in zip(names, paints, strict=True)})
    found = Detector(kinds=[CUBE, SMALL]).detect(*stage.shoot(camera))
    assert found.keys() == poses.keys()
    assert_same_places(found, poses)
    assert_near({n: found[n] for n in names[:4]}, {n: poses[n] for n in names[:4]})


@CAMERAS
def test_touching_blocks_of_one_colour_are_parted(stage, camera):
    row = {n: Pose((0.52, -0.12 + 0.0405 * k, 0.02)) for k, n in enumerate("ABC")}
    poses = row | tower("DEF", 0.47, 0.08, 0.4)
    stage.arrange(poses, colours=dict.fromkeys(poses, RED))
    assert_same_places(Detector(kinds=[CUBE]).detect(*stage.shoot(camera)), poses)


def test_covered_blocks_of_one_colour_are_parted_from_the_side(stage):
    poses = tower("ABCD", 0.406, 0.109, 0.7)
    colours = dict.fromkeys("ABC", RED) | {"D": COLOURS["D"]}
    stage.arrange(poses, colours=colours)
    detector = Detector(colours, SIZE)
    detector.expect({name: pose.position for name, pose in poses.items()})
    assert_near(detector.detect(*stage.shoot()), poses)


def test_a_printed_block_is_found_by_its_shape_alone(stage):
    stage.arrange(poses := tower("A", 0.5, 0.0, 0.5))
    camera, colour, depth = stage.shoot(ABOVE)
    rows, columns = np.indices(depth.shape) // 5
    colour[(rows + columns) % 2 == 0] = 20, 20, 200
    assert_same_places(Detector(kinds=[CUBE, SMALL]).detect(camera, colour, depth), poses)


def test_from_above_the_blocks_under_a_top_follow_from_its_height(stage):
    poses = tower("ABC", 0.53, 0.03, 0.3) | tower("D", 0.53, -0.07)
    poses["E"] = Pose((0.53, -0.07, 0.0525))
    stage.arrange(poses, {"E": SMALL})
    detector = Detector(kinds=[CUBE, SMALL])
    found = detector.detect(*stage.shoot(ABOVE))
    assert_same_places(found, poses)
    towers = ground(found, SIZE, sizes=detector.sizes).towers()
    short, tall = ([detector.detections[name] for name in t] for t in sorted(towers, key=len))
    assert [(b.inferred, b.covered) for b in tall] == [(True, True), (True, True), (False, False)]
    assert [(b.box.size, b.covered) for b in short] == [(CUBE, True), (SMALL, False)]


def test_a_covered_block_is_unidentified_until_it_is_seen_and_then_keeps_its_name(stage):
    detector = Detector({name: COLOURS[name] for name in "AD"}, SIZE)
    stacked, apart = tower("AD", 0.54, 0.0), tower("A", 0.54, 0.0) | tower("D", 0.5, 0.1)
    for poses, names in ((stacked, {"?1", "D"}), (apart, {"A", "D"}), (stacked, {"A", "D"})):
        stage.arrange(poses)
        found = detector.detect(*stage.shoot(ABOVE))
        assert found.keys() == names
        assert_same_places(found, poses)
    assert detector.detections["A"].inferred


def test_unidentified_blocks_keep_their_numbers_while_something_hides_them(stage):
    detector = Detector(COLOURS, SIZE)
    stage.arrange(tower("AD", 0.54, -0.06) | tower("BG", 0.54, 0.06))
    first = detector.detect(*stage.shoot(ABOVE))
    with stage.clutter(SKIN, ((0.54, 0.0, 0.2), (0.1, 0.3, 0.02))):
        assert detector.detect(*stage.shoot(ABOVE)) == {}
    with stage.clutter(SKIN, ((0.54, first["?1"].position[1], 0.2), (0.1, 0.07, 0.02))):
        found = detector.detect(*stage.shoot(ABOVE))
    assert "?1" not in found
    assert math.dist(found["?2"].position, first["?2"].position) < 0.002


def test_no_tower_is_inferred_under_a_block_in_the_air(stage):
    stage.arrange(poses := {"A": Pose((0.48, 0.0, 0.1))})
    images = stage.shoot(ASIDE)
    assert_near(Detector(COLOURS, SIZE).detect(*images), poses)
    assert Detector(kinds=[CUBE]).detect(*images) == {}


@CAMERAS
def test_a_block_on_a_shelf_stands_on_no_tower(stage, camera):
    stage.arrange(poses := {"A": Pose((0.5, 0.0, 0.06), about_z(0.2))})
    with stage.clutter((0.4, 0.4, 0.4), ((0.5, 0.0, 0.02), (0.16, 0.16, 0.04))):
        assert_same_places(Detector(kinds=[CUBE]).detect(*stage.shoot(camera)), poses)


@CAMERAS
@pytest.mark.parametrize(
    ("colour", "boxes"),
    [
        (RED, [((0.5, 0.0, 0.02), (0.13, 0.17, 0.04))]),
        (RED, [((0.5, 0.0, 0.11), (0.015, 0.015, 0.004))]),
        (SKIN, [((0.5, 0.0, 0.07), (0.09, 0.08, 0.025)), ((0.5, 0.07, 0.07), (0.04, 0.08, 0.02))]),
    ],
    ids=["book", "lamp", "hand"],
)
def test_other_things_are_no_blocks_even_in_a_blocks_colour(stage, camera, colour, boxes):
    stage.arrange({})
    with stage.clutter(colour, *boxes):
        images = stage.shoot(camera)
    assert Detector(kinds=[CUBE, SMALL]).detect(*images) == {}
    assert Detector({"A": colour}, SIZE).detect(*images) == {}


def test_the_arm_is_no_white_or_black_block(stage):
    stage.arrange({})
    assert Detector({"A": (0.95,) * 3, "B": (0.1,) * 3}, SIZE).detect(*stage.shoot()) == {}


def test_alike_blocks_keep_their_names_while_one_is_moved_and_another_is_hidden(stage):
    poses = tower("A", 0.44, -0.06) | tower("B", 0.5, 0.1) | tower("C", 0.55, -0.1)
    colours = dict.fromkeys(poses, RED)
    detector = Detector(colours, SIZE)
    detector.expect({name: pose.position for name, pose in poses.items()})
    stage.arrange(poses, colours=colours)
    assert_near(detector.detect(*stage.shoot(ABOVE)), poses)
    poses |= tower("B", 0.44, 0.03)  # nearer to where A was than to where it was itself
    stage.arrange(poses, colours=colours)
    with stage.clutter(SKIN, ((0.45, -0.06, 0.15), (0.1, 0.07, 0.02))):
        assert_near(detector.detect(*stage.shoot(ABOVE)), {n: poses[n] for n in "BC"})
    assert_near(detector.detect(*stage.shoot(ABOVE)), poses)


def tracking(stage, poses, colours):
    """A detector that has seen the blocks, and knows which is which."""
    detector = Detector(colours, SIZE)
    detector.expect({name: pose.position for name, pose in poses.items()})
    stage.arrange(poses, colours=colours)
    assert_near(detector.detect(*stage.shoot(ABOVE)), poses)
    return detector


@pytest.mark.parametrize(
    ("steps", "mixups"),
    [
        ([{"A": (0.44, 0.0)}, {"B": (0.55, 0.05)}], ()),
        ([{"A": (0.44, 0.0), "B": (0.55, 0.05)}], (("A", "B"),)),
        ([{"A": (0.2, 0.4), "B": (0.3, 0.4)}, {"A": (0.5, 0.1), "B": (0.44, -0.1)}], (("A", "B"),)),
        ([{"A": (0.44, 0.0), "C": (0.55, 0.05)}], ()),
    ],
    ids=["in turn", "at once", "exchanged out of view", "unlike"],
)
def test_alike_blocks_that_move_at_once_may_have_swapped(stage, steps, mixups):
    poses = tower("A", 0.44, -0.1) | tower("B", 0.5, 0.1) | tower("C", 0.55, -0.1)
    colours = {"A": RED, "B": RED, "C": COLOURS["D"]}
    detector = tracking(stage, poses, colours)
    for step in steps:
        poses |= {name: Pose((x, y, 0.02)) for name, (x, y) in step.items()}
        stage.arrange(poses, colours=colours)
        found = detector.detect(*stage.shoot(ABOVE))
    assert_same_places(found, poses)
    assert detector.view(ABOVE).mixups == mixups


@pytest.mark.parametrize(("shift", "mixups"), [(0.014, (("A", "B"),)), (0.0, ())])
def test_a_dropped_block_may_have_taken_the_place_of_an_alike_one(stage, shift, mixups):
    poses, colours = tower("A", 0.44, -0.1) | tower("B", 0.5, 0.1), dict.fromkeys("AB", RED)
    detector = tracking(stage, poses, colours)
    detector.carry("A")
    stage.arrange(tower("A", 0.5, 0.02) | tower("B", 0.5 + shift, 0.1), colours=colours)
    detector.detect(*stage.shoot(ABOVE))
    assert detector.view(ABOVE).mixups == mixups


def test_the_arms_word_keeps_alike_blocks_apart_and_says_what_a_top_covers(stage):
    poses, colours = tower("A", 0.44, -0.1) | tower("B", 0.5, 0.1), dict.fromkeys("AB", RED)
    detector = tracking(stage, poses, colours)
    for step in (tower("A", 0.54, 0.0), {"B": Pose((0.54, 0.0, 0.06))}):
        detector.expect({name: pose.position for name, pose in step.items()})
        stage.arrange(poses := poses | step, colours=colours)
        assert_near(detector.detect(*stage.shoot(ABOVE)), poses)
    view = detector.view(ABOVE)
    assert (view.inferred, view.mixups) == (("A",), ())


def test_a_tall_tower_with_alike_neighbours_keeps_its_height_in_flawed_images(stage):
    poses = tower("ABCDEFGHIJ", 0.406, -0.109, -0.26)
    paints = {name[0]: rgb_of(CODES[name]) for name in ("red", "green", "blue")}
    colours = {name: paints[paint] for name, paint in zip(poses, "rggrgrrbgb", strict=True)}
    stage.arrange(poses, colours=colours)
    detector = Detector(colours, SIZE)
    detector.expect({name: pose.position for name, pose in poses.items()})
    assert_near(detector.detect(*stage.shoot(flawed=True)), poses, 0.005)


@CAMERAS
def test_a_cylinder_is_told_from_a_cube_of_its_width(stage, camera):
    stage.arrange(cube := tower("A", 0.5, -0.06, 0.3), colours={"A": RED})
    with stage.can(RED, (0.5, 0.06, 0.02), SIZE, SIZE):
        images = stage.shoot(camera)
    detector = Detector(kinds=[CUBE], cylinders=[(SIZE, SIZE)])
    detector.detect(*images)
    found = {block.round: block.box.pose for block in detector.detections.values()}
    assert len(detector.detections) == 2
    assert_near(found, {False: cube["A"], True: Pose((0.5, 0.06, 0.02))})


@pytest.mark.parametrize("error", [0.002, 0.03])
def test_blocks_are_expected_in_the_world_although_the_table_is_off(stage, error):
    poses, colours = tower("BCA", 0.48, 0.0), dict.fromkeys("ABC", RED)
    stage.arrange(poses, colours=colours)
    camera, *images = stage.shoot()
    lift = Pose((0.0, 0.0, error))
    reported = {name: moved(lift, pose) for name, pose in poses.items()}
    detector = Detector(colours, SIZE)
    detector.expect({name: pose.position for name, pose in reported.items()})
    found = detector.detect(camera._replace(pose=moved(lift, camera.pose)), *images)
    assert_near(found, reported, 0.004)


def test_the_block_under_a_carried_one_does_not_get_its_name(stage):
    colours = dict.fromkeys("AB", RED)
    detector = Detector(colours, SIZE)
    stage.arrange(tower("AB", 0.54, 0.0), colours=colours)
    (top,) = detector.detect(*stage.shoot(ABOVE)).keys() - {"?1"}
    detector.carry(top)
    stage.arrange(tower("A", 0.54, 0.0), colours=colours)
    assert detector.detect(*stage.shoot(ABOVE)).keys() == colours.keys() - {top}
