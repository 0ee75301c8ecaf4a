"""Rows of alike blocks, along which a fit can slide, in flawed images."""

import math
from dataclasses import replace

import pytest
from camera_scenes import ASIDE, SIZE, assert_near, studio

from blocks_planner.perception.colours import COLOURS, rgb_of
from blocks_planner.perception.cube import about_z
from blocks_planner.perception.detector import Detector
from blocks_planner.perception.finder import Finder
from blocks_planner.perception.pose import Pose

PAINTS = {name[0]: rgb_of(COLOURS[name]) for name in ("red", "green", "blue")}
WHITE, PITCH = (0.9, 0.9, 0.9), 0.045


@pytest.fixture
def stage():
    return studio("default")


def row(stage, paints, x, y=0.0, yaw=0.0):
    """The poses of A, B and so on towards the camera, and a detector that expects them."""
    colours = {name: PAINTS[paint] for name, paint in zip("ABCD", paints, strict=False)}
    dx, dy = PITCH * math.cos(yaw), PITCH * math.sin(yaw)
    poses = {n: Pose((x + k * dx, y + k * dy, 0.02), about_z(yaw)) for k, n in enumerate(colours)}
    stage.arrange(poses, colours=colours)
    detector = Detector(colours, SIZE)
    detector.expect({name: pose.position for name, pose in poses.items()})
    return poses, detector


@pytest.mark.parametrize("start", [(0.33, 0.0, 0.0), (0.316, -0.115, 0.07)])
def test_a_row_that_is_seen_from_its_end_is_parted(stage, start):
    poses, detector = row(stage, "bbr", *start)
    assert_near(detector.detect(*stage.shoot(flawed=True)), poses, 0.006)


def test_a_block_under_a_hand_does_not_slide_into_its_neighbour(stage):
    poses, detector = row(stage, "rgg", 0.42)
    detector.detect(*stage.shoot(ASIDE, flawed=True))
    with stage.clutter(WHITE, ((0.5, 0.02, 0.09), (0.04, 0.1, 0.01))):
        assert_near(detector.detect(*stage.shoot(ASIDE, flawed=True)), poses, 0.006)


@pytest.mark.parametrize("paints", ["ggr", "rgr"])
def test_a_fit_across_two_remembered_blocks_moves_neither(stage, monkeypatch, paints):
    poses, detector = row(stage, paints, 0.44)
    detector.detect(*stage.shoot(ASIDE, flawed=True))
    find = Finder.find

    def astride(finder, *args):
        _, middle, front = sorted(find(finder, *args), key=lambda each: each.box.position)
        box = middle.box.moved((-PITCH / 2, 0.0, 0.0))
        fit, census = middle.fit._replace(box=box), finder._frame.census(box)
        return [replace(middle, fit=fit, census=census, rested={0.0: fit}), front]

    monkeypatch.setattr(Finder, "find", astride)
    assert_near(detector.detect(*stage.shoot(ASIDE, flawed=True)), poses, 0.006)
