"""Files of release 0.1.0 open whole. They are never to be made again.

Its recording is opened in episode/test_recording.py.
"""

import json
from pathlib import Path

import pytest

from blocks_planner.blocks.domain import clear, on, ontable
from blocks_planner.cli.main import main
from blocks_planner.episode.scenario_file import load_scenario
from blocks_planner.episode.wiring import load_wiring
from blocks_planner.motion.profile import load_arm

FORMATS = Path(__file__).parent / "formats"


def fields(value, names):
    return tuple(getattr(value, name) for name in names.split())


def test_a_scenario_keeps_every_key():
    scenario = load_scenario(str(FORMATS / "scenario-1.yaml"))
    assert scenario.start == (("A", "C"), ("big red",), ("1",))
    assert scenario.goal == {ontable("C"), clear("A"), on("A", "big red")}
    assert fields(scenario, "name hidden planner block_size") == ("every key", True, "gbfs", 0.03)
    assert fields(scenario.table, "x y") == ((0.2, 0.7), (-0.4, 0.4))
    assert scenario.colours == {"A": (1, 0, 0), "C": (0.1, 0.7, 0.2)}
    assert scenario.poses["A"].position == (0.45, -0.1, 0.015)
    assert scenario.poses["C"].orientation == pytest.approx((0, 0, 0.14944, 0.98877), abs=1e-5)
    rates = fields(scenario.faults, "drop miss misplace disturb noise dropout")
    assert rates == (0.2, 0.1, 0.05, 0.15, 0.002, 0.03)
    assert [fields(event, "move do block to") for event in scenario.faults.events] == [
        (1, "drop", None, "big red"),
        (2, "miss", None, None),
        (3, "remove", "1", None),
        (4, "relocate", "1", None),
        (5, "topple", "C", None),
    ]


def test_a_profile_keeps_every_key_of_the_arm():
    arm = load_arm(str(FORMATS / "profile-1.yaml"))
    assert (arm.joints[0], arm.joints[5], arm.tool_link) == ("base_yaw", "wrist_roll", "tool")
    assert arm.velocity == (2, 2, 2, 2.5, 2.5, 2.5) and arm.acceleration == (8, 8, 8, 12, 12, 12)
    assert arm.home == (0, -0.3, 1.62, 1.8215927, 0, 0)
    assert (arm.tool.position, arm.base.position) == ((0, 0, 0.001), (0, 0, 0.015))
    assert fields(arm.table, "x y") == ((-0.2, 0.9), (-0.6, 0.6))
    margins = fields(arm, "latency path_tolerance goal_tolerance release_height")
    assert margins == (0.05, 0.07, 0.008, 0.001)
    kind = fields(arm.gripper, "joint widths narrow fixed_jaw")
    assert kind == ("finger", ((0, 0), (0.04, 0.08)), False, False)
    grip = fields(arm.gripper, "speed force clearance tolerance squeeze")
    assert grip == (0.08, 15, 0.007, 0.002, 0.02)
    region = fields(arm.region, "radius best angle gap keep_out")
    assert region == ((0.31, 0.53), 0.4, (-1.5, 1.5), 0.08, 0.14)


def test_a_profile_keeps_every_key_of_the_drivers():
    wiring = load_wiring(str(FORMATS / "profile-1.yaml"))
    assert wiring.joint_states == ("arm/joint_states", "hand/joint_states")
    assert (wiring.world_frame, wiring.arm) == ("table", "arm/joint_trajectory")
    assert wiring.gripper == ("action", "hand/gripper_cmd")
    detector = fields(wiring.blocks, "port size offset alive")
    assert detector == (("tags", "/tf"), 0.04, (0, 0, -0.021), "/apriltag/detections")
    assert wiring.blocks.names == {"tag36h11:0": "A", "tag36h11:1": "A", "tag36h11:2": "B"}
    assert wiring.cameras["lens"].position == (0.5, 0, 1.1)
    assert wiring.cameras["lens"].orientation == pytest.approx((0.7071, 0.7071, 0, 0), abs=1e-4)


def test_a_lab_keeps_its_marks_and_drives_the_arm(capsys):
    """The answer fits only its variant's rule and problem, so those must be drawn as before."""
    folder = str(FORMATS / "lab-1")
    assert main(["lab", "check", folder, "--json"]) == 0
    sheet = json.loads(capsys.readouterr().out)
    assert (sheet["variant"], sheet["score"]) == ("s1234", 100)
    assert main(["lab", "run", folder, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["status"], report["moves"]) == ("goal_reached", 5)
    heights = {name: block["position"][2] for name, block in report["blocks"].items()}
    assert heights == pytest.approx({"c": 0.02, "a": 0.06, "b": 0.1, "d": 0.14}, abs=0.002)
