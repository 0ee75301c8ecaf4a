"""The slips of someone who describes a new arm, each refused before anything moves."""

import re

import pytest

from blocks_planner.errors import InputError
from blocks_planner.motion.fit import misfits
from blocks_planner.motion.profile import load_arm


@pytest.fixture
def load(tmp_path):
    def run(text, pattern="^$", replacement=""):
        (tmp_path / "mine.urdf").write_text(re.sub(pattern, replacement, load_arm().urdf))
        (tmp_path / "mine.yaml").write_text(f"extends: default\nurdf: mine.urdf\n{text}")
        return load_arm(str(tmp_path / "mine.yaml"))

    return run


@pytest.mark.parametrize("name", ["default", "panda"])
def test_the_simulated_arms_fit_their_models(name):
    assert not list(misfits(load_arm(name)))


@pytest.mark.parametrize(
    "text",
    [
        "tool: {rpy: [0, 0, 3.1416]}",
        "tool: {position: [0.002, 0.002, -0.005], rpy: [0, 0, 0.05]}",
        "gripper: {widths: [[0, 0.002], [0.0402, 0.078]]}",
        "base: {position: [0.9, 0, 0.015], rpy: [0, 0, 3.1416]}\nregion: {angle: [2, 4.3]}",
    ],
)
def test_a_profile_that_is_only_rough_or_unusual_is_taken(load, text):
    assert load(text).name == "mine"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("tool: {rpy: [0, 0, 1.5708]}", "close along the tool's x axis"),
        ("tool: {rpy: [0, 0, 0.7854]}", "with y towards one"),
        ("tool: {position: [0, 0, 0.05]}", "do not close on"),
        ("tool: {position: [0, 0, -0.07]}", "must be between the finger pads"),
        ("tool: {position: [0, 0, 10]}", "from -1 to 1, not '10'"),
        ("tool: {link: toll}", "did you mean 'tool'"),
        ("gripper: {widths: [[0.04, 0], [0, 0.08]]}", "back to front"),
        ("gripper: {widths: [[0, 0], [0.08, 0.04]]}", "a position of finger, from 0 to 0.04"),
        ("gripper: {joint: wrist_roll}", "choose from: finger"),
        ("velocity: [2, 2, 2, 2, 2, 19]", "the URDF limits wrist_roll to"),
        ("home: [0, 1.0, 1.62, 0.52, 0, 0]", "well above the table"),
        ("base: {position: [0, 0, 15]}", "from -3 to 3, not '15'"),
        ("region: {radius: [1.2, 1.5], best: 1.3}", "reaches no spot"),
    ],
)
def test_a_number_that_does_not_fit_the_model_is_named_with_its_line(load, text, words):
    with pytest.raises(InputError, match=rf"mine.yaml:3: .*{re.escape(words)}"):
        load(text)


def test_one_fingers_travel_is_not_taken_for_the_width(load):
    with pytest.raises(InputError, match="'widths' must be the whole gap"):
        load("gripper: {widths: [[0, 0], [0.04, 0.04]]}")


@pytest.mark.parametrize(
    ("pattern", "replacement", "words"),
    [
        ("<mimic [^>]*>", "", 'needs <mimic joint="finger"/>'),
        ("(?s)<collision.*?</collision>", "", "has no <collision> shape"),
        ('type="prismatic"', 'type="fixed"', "no joint for a gripper"),
    ],
)
def test_a_model_that_lacks_something_is_refused(load, pattern, replacement, words):
    with pytest.raises(InputError, match=words):
        load("", pattern, replacement)
