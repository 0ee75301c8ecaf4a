import math

import pytest
from episodes import Played

from blocks_planner.control.messages import Verdict
from blocks_planner.episode.measures import Measures
from blocks_planner.sim.simulator import Meddle

PAIR = "start: [[A], [B], [C]]\ngoal: [[B, A]]\n"


def test_a_block_slips_out_of_closed_fingers_and_falls():
    episode = Played(PAIR).during("carry", 0.4)
    world = episode.simulator.world
    gripping, speed = world.joints()[-1], world.bullet.getBaseVelocity(world.blocks["A"])[0][:2]
    episode.send(Meddle("drop"))
    episode.until(lambda: episode.held is None, 0.15).wait(0.02)
    assert world.joints()[-1] < gripping and math.hypot(*speed) > 0.15
    assert world.bullet.getBaseVelocity(world.blocks["A"])[0][2] < -0.2


def test_a_miss_looks_like_a_grasp_until_the_fingers_have_come_up():
    episode = Played(PAIR + "faults: {events: [{move: 1, do: miss}]}")
    report = episode.run()
    assert (report.status, report.moves, report.faults) == ("goal_reached", 2, {"miss": 1})
    assert episode.of(Verdict)[0].reason.startswith("A ")
    assert episode.decisions == ["repeat", "done"]


def test_misplacements_are_spread_up_to_six_tenths_of_a_width():
    errors = []
    for seed in range(8):
        episode = Played(PAIR + "faults: {misplace: 1}", seed, monitor="none")
        episode.observers.append(measures := Measures(episode.simulator))
        episode.until(lambda m=measures: m.placements)
        errors.append(measures.placements[0])
    assert min(errors) > 0.002
    assert 0.018 < max(errors) < 0.028


def test_a_disturbance_comes_with_each_move_at_probability_one():
    episode = Played("start: [[A, B, C], [D], [E]]\ngoal: [[C, B, A]]\nfaults: {disturb: 1}", 1)
    episode.until(lambda: episode.simulator.robot_faults.picks == 3)
    assert episode.simulator.faults["disturb"] == 3


@pytest.mark.parametrize("height", [2, 6])
def test_a_push_fells_a_tower_which_is_then_rebuilt(height):
    tower = list("ABCDEF"[:height])
    episode = Played(
        f"start: [{tower}, [X], [Y]]\ngoal: [{tower}, [X, Y]]\n"
        "faults: {events: [{move: 1, do: topple, block: A}]}"
    )
    assert f"on({tower[-1]}, {tower[-2]})" not in episode.wait(2).truth
    report = episode.run()
    assert (report.status, report.faults) == ("goal_reached", {"topple": 1})
