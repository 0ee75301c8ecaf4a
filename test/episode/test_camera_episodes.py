from dataclasses import replace

import numpy as np
import pytest

from blocks_planner.control.images import Images
from blocks_planner.control.messages import Dispatch, Status
from blocks_planner.control.settings import Settings
from blocks_planner.episode.camera import perception_of
from blocks_planner.episode.runner import Episode, Perception
from blocks_planner.episode.scenario_file import load_scenario, parse_scenario
from blocks_planner.errors import InputError
from blocks_planner.motion.profile import load_arm
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.visibility import View
from blocks_planner.sim.simulator import pose_sensor


@pytest.mark.parametrize("name", ["default", "panda"])
def test_a_drop_is_made_good_from_images_alone(name):
    arm, scenario, stamps = load_arm(name), load_scenario("sussman_drop"), []

    def note(seconds, message):
        stamps.extend([seconds] * isinstance(message, Images))

    perception = perception_of("camera", scenario, arm)
    report = Episode(scenario, Settings(arm), perception=perception, observers=[note]).run()
    assert (report.status, report.faults) == ("goal_reached", {"drop": 1})
    assert (np.diff(stamps).min(), np.diff(stamps).max()) == pytest.approx((0.1, 0.2))


def test_a_bridge_is_built_from_images_alone():
    arm, scenario = load_arm(), load_scenario("bridge")
    report = Episode(
        scenario, Settings(arm), 1, perception=perception_of("camera", scenario, arm)
    ).run()
    assert (report.status, report.strikes) == ("goal_reached", 0)


@pytest.mark.parametrize("paint", [(0.8, 0.1, 0.1), (0.95, 0.95, 0.95)], ids=["red", "white"])
def test_alike_blocks_keep_the_names_that_they_start_with(paint):
    arm = load_arm()
    scenario = load_scenario("sussman")._replace(colours=dict.fromkeys("ABC", paint))
    perception = perception_of("camera", scenario, arm)
    report = Episode(scenario, Settings(arm), perception=perception).run()
    assert (report.status, report.strikes) == ("goal_reached", 0)


def test_the_status_names_the_swaps_that_would_undo_the_goal_and_the_inferred_blocks():
    arm, statuses = load_arm(), []
    scenario = parse_scenario("""
        start: [[A], [B], [C], [D]]
        goal: [[A, B, C, D]]
        colours: {A: blue, B: red, C: red, D: green}
        faults: {events: [{move: 3, do: topple, block: A}]}
    """)
    Episode(
        scenario,
        Settings(arm),
        perception=perception_of("overhead", scenario, arm),
        observers=[lambda _, message: statuses.extend([message] * isinstance(message, Status))],
    ).run()
    assert statuses[-1].status == "goal_reached"
    assert statuses[-1].reason == (
        "B and C look alike, and may have been swapped; inferred, and not seen: A, B, C"
    )


@pytest.mark.parametrize(("lasting", "status"), [(False, "goal_reached"), (True, "bad_perception")])
def test_the_arm_leaves_the_view_once_before_a_floating_block_is_believed(lasting, status):
    looks = []

    def note(_, message):
        if isinstance(message, Dispatch) and message.order.do == "look":
            looks.append(message.step_id)

    def sense(simulator):
        frames = [replace(frame, view=View((0.4, 0.0, 1.5))) for frame in pose_sensor(simulator)]
        for frame in frames if lasting or not looks else ():
            (x, y, z), turn = frame.poses["A"]
            frame.poses["A"] = Pose((x, y, z + 0.02), turn)
        return frames

    scenario = parse_scenario("start: [[A], [B]]\ngoal: [[B, A]]")
    report = Episode(scenario, perception=Perception(sense), observers=[note]).run()
    assert (report.status, len(set(looks))) == (status, 1)


def test_a_perception_is_chosen_by_name():
    arm, scenario = load_arm(), load_scenario("sussman")
    assert perception_of("poses", scenario, arm) == Perception()
    with pytest.raises(InputError, match="did you mean 'camera'"):
        perception_of("camra", scenario, arm)
