"""What check-arm makes of a controller's parameters."""

import pytest

from blocks_planner.motion.profile import load_arm
from blocks_planner.ros.check_arm.settings import arm_findings, gripper_findings

ARM = load_arm()
STOCK = {
    "joints": list(ARM.joints),
    "command_interfaces": ["position"],
    "state_interfaces": ["position", "velocity"],
    "update_rate": 100,
    "interpolate_from_desired_state": False,
    "open_loop_control": False,
    "interpolation_method": "splines",
    "constraints.goal_time": 0.0,
    "constraints.elbow.trajectory": 0.0,
}


def complaints(findings):
    return [f"{level} {text}" for level, _, text in findings if level != "ok"]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"joints": [*ARM.joints, "rail"], "allow_partial_joints_goal": True},
        {"state_interfaces": ["position"], "interpolate_from_desired_state": True},
        {"state_interfaces": ["position"], "open_loop_control": True},
        {"constraints.elbow.trajectory": 0.2},
        {"constraints.elbow.goal": 0.001},
    ],
)
def test_settings_that_do_no_harm(changes):
    assert not complaints(arm_findings("/c", STOCK | changes, ARM))


@pytest.mark.parametrize(
    ("changes", "level", "words"),
    [
        ({"joints": [*ARM.joints, "rail"]}, "fault", "must have exactly base_yaw"),
        ({"joints": ["elbow"], "allow_partial_joints_goal": True}, "fault", "drives elbow;"),
        ({"interpolation_method": "none"}, "fault", "to splines"),
        ({"update_rate": 10}, "warning", "a brake can start 0.1 s late"),
        ({"state_interfaces": ["position"]}, "warning", "or set interpolate_from_desired_state"),
        ({"constraints.elbow.trajectory": 0.02}, "warning", "elbow.trajectory to the profile's"),
        (
            {"constraints.elbow.goal": 0.001, "constraints.goal_time": 0.5},
            "warning",
            "elbow is 0.001 rad off its target",
        ),
    ],
)
def test_a_harmful_setting_is_named_with_its_remedy(changes, level, words):
    (said,) = complaints(arm_findings("/c", STOCK | changes, ARM))
    assert said.startswith(level) and words in said


def test_on_humble_the_remedy_is_the_setting_that_it_has():
    humble = {"state_interfaces": ["position"], "open_loop_control": False}
    (said,) = complaints(arm_findings("/c", humble, ARM))
    assert said.endswith("or set open_loop_control")


def test_nothing_is_said_of_a_driver_without_such_parameters():
    assert not [*arm_findings("/c", {}, ARM), *gripper_findings("/c", {}, ARM)]


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"joint": "thumb"}, "fault /c drives thumb; it must have exactly finger"),
        ({"joints": ["finger", "finger_mirror"]}, "fault /c drives finger, finger_mirror"),
        ({"joint": "finger", "max_velocity_interface": ""}, "gripper.speed has no effect"),
        ({"joints": ["finger"], "constraints.finger.trajectory": 0.01}, "loosens the grip"),
    ],
)
def test_an_unfit_gripper_controller(parameters, words):
    (said,) = complaints(gripper_findings("/c", parameters, ARM))
    assert words in said
