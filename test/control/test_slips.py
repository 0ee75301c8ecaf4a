"""The fingers keep off a block that has slipped from them, and off one that is put in their way."""

import numpy as np
import pytest
from episodes import Played

from blocks_planner.control.messages import ArmCommand, GripperCommand, Outcome, Poses
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.sim.simulator import Meddle

OVER_A_TOWER = "start: [[A], [X, Y, Z], [B]]\ngoal: on(A, B)\n"
TIDY = "start: [[A], [X], [B]]\ngoal: on(A, B)\n"


def tool(episode, q=None):
    world = episode.simulator.world
    return chain_of(world.arm).tool(world.joints()[:-1] if q is None else q)[0, :3, 3]


def slipping_at(height, scenario=OVER_A_TOWER, **options):
    """The block slips as it comes down, this far above its seat on B."""
    episode = Played(scenario, **options).during("carry", 0.4)
    seat = np.add(episode.simulator.world.poses()["B"].position, (0, 0, 0.04))

    def due():
        return np.hypot(*(tool(episode) - seat)[:2]) < 0.05 and tool(episode)[2] - seat[2] < height

    episode.until(due).send(Meddle("drop"))
    return episode


@pytest.mark.parametrize("height", [0.02, 0.05, 0.055, 0.065, 0.08, 0.1])
def test_a_block_that_slips_on_the_way_down_is_not_struck(height):
    report = slipping_at(height).run()
    assert (report.status, report.faults["drop"], report.incidents) == ("goal_reached", 1, ())


def test_the_executor_does_not_come_down_with_empty_fingers_although_no_monitor_watches():
    episode = slipping_at(0.08, monitor="none")
    assert episode.run().strikes == 0
    assert "A slipped out of the fingers" in [outcome.reason for outcome in episode.of(Outcome)]


def test_fingers_that_have_shut_on_nothing_are_open_again_before_the_hand_comes_down():
    def slow(message):
        return [(0.1, message)] if isinstance(message, ArmCommand | GripperCommand) else None

    episode = Played(TIDY, wire=slow).during("carry", 0.55)
    episode.send(Meddle("drop"))
    episode.during("approach")
    assert episode.simulator.world.joints()[-1] < 0.005
    since, report = episode.time, episode.run()
    assert (report.status, report.incidents) == ("goal_reached", ())
    assert all(len(command.times) > 2 for command in episode.of(ArmCommand, since)), "it braked"


def test_a_hand_that_was_stopped_low_leaves_upwards():
    """So a block that is put on its aim just then is seen in time, even at five frames a second."""
    frames = []

    def wire(message):
        if not isinstance(message, Poses):
            return None
        if frames and message.stamp < frames[-1] + 0.19:
            return []
        frames.append(message.stamp)
        return None

    episode = Played(TIDY, wire=wire).during("carry", 0.45)
    episode.send(Meddle("drop"))
    since = episode.during("approach").time
    episode.until(lambda: episode.of(ArmCommand, since))
    start, (x, y, _) = tool(episode), episode.simulator.world.poses()["A"].position
    path = [tool(episode, q) for q in episode.of(ArmCommand)[-1].positions]
    assert path[0][2] > start[2]
    assert max(point[2] for point in path) > start[2] + 0.04
    episode.send(Meddle("put", "X", (x, y)))
    report = episode.run()
    assert (report.status, report.faults["relocate"], report.strikes) == ("goal_reached", 1, 0)


@pytest.mark.parametrize("seed", range(6))
def test_a_wide_heavy_block_is_grasped_without_a_strike(seed):
    scenario = "start: [[W]]\nsizes: {W: [0.079, 0.07, 0.091]}\ngoal: on(W, tray)\n"
    report = Played(
        scenario + "places: {tray: {position: [0.4, -0.3], size: [0.2, 0.2]}}", seed
    ).run()
    assert (report.status, report.incidents) == ("goal_reached", ())
