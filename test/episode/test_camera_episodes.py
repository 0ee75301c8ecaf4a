import numpy as np
import pytest

from blocks_planner.control.images import Images
from blocks_planner.control.messages import Status
from blocks_planner.control.settings import Settings
from blocks_planner.episode.camera import perception_of
from blocks_planner.episode.runner import Episode, Perception
from blocks_planner.episode.scenario_file import load_scenario, parse_scenario
from blocks_planner.errors import InputError
from blocks_planner.motion.profile import load_arm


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


def test_a_perception_is_chosen_by_name():
    arm, scenario = load_arm(), load_scenario("sussman")
    assert perception_of("poses", scenario, arm) == Perception()
    with pytest.raises(InputError, match="did you mean 'camera'"):
        perception_of("camra", scenario, arm)
