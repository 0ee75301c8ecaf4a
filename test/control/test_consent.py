"""The arm starts only when asked, and the status claims only what has been confirmed."""

import pytest
from episodes import Played

from blocks_planner.control.executor import Executor
from blocks_planner.control.messages import Command, Goal
from blocks_planner.control.monitor import Monitor
from blocks_planner.sim.simulator import Meddle

TOWER = "start: [[A], [B], [C]]\ngoal: [[A, B, C]]\n"
REAL = {"trust_simulator": False}


def working(**settings):
    episode = Played(TOWER, settings=REAL | settings)
    episode.send(Command("resume"))
    return episode


@pytest.mark.parametrize("fenced", [False, True])
def test_a_block_that_is_put_back_starts_a_real_arm_only_in_a_fenced_cell(fenced):
    episode = working(auto_resume=fenced).wait(0.3)
    world = episode.simulator.world
    pose = world.poses()["C"]
    world.remove("C")
    episode.reach("block_missing")
    world.put("C", pose)
    starts = episode.simulator.starts
    assert (episode.wait(4).simulator.starts > starts) == fenced
    assert (episode.status.status == "paused", episode.status.needs_resume) == (not fenced,) * 2
    episode.send(Command("resume"))
    assert episode.reach("goal_reached").unasked == 0


@pytest.mark.parametrize("how", ["monitor restarts", "executor restarts", "monitor stalls"])
def test_a_real_arm_waits_after_a_node_has_failed_and_no_goal_lifts_that(how):
    episode = working().during("carry", 0.2)
    if how == "monitor stalls":
        episode.stall(Monitor, 2)
    else:
        episode.restart(Monitor if how == "monitor restarts" else Executor)
    assert episode.wait(3).status.status == "paused"
    assert how.split()[0] in episode.status.reason
    starts = episode.simulator.starts
    episode.send(Goal("[[A, B, C]]"))
    assert episode.wait(2).simulator.starts == starts
    episode.send(Command("resume"))
    assert episode.reach("goal_reached").reached


@pytest.mark.parametrize("command", ["pause", "cancel"])
def test_a_stop_is_claimed_only_once_the_executor_has_heard_of_it(command):
    episode = working().during("carry", 0.2).stall(Executor, 0.5)
    episode.send(Command(command))
    assert not episode.wait(0.4).status.braking
    assert episode.wait(0.2).status.braking and not episode.status.stopped
    assert episode.until(lambda: episode.status.stopped, 1.5).still()


@pytest.mark.parametrize("seed", range(4))
def test_an_executor_that_wakes_starts_nothing_before_it_has_read_its_queue(seed):
    episode = Played(TOWER, seed).during("approach", 0.2).stall(Executor, 3)
    episode.send(Command("pause"))
    assert (episode.wait(5).report().unasked, episode.simulator.robot_faults.picks) == (0, 0)


def test_a_start_after_a_pause_is_counted():
    episode = Played(TOWER).during("approach", 0.2)
    monitor = episode.party(Monitor)
    episode.send(Command("pause"))
    episode.wait(1)
    monitor.handle(Command("resume"))  # behind the operator's back
    assert episode.reach("goal_reached").unasked > 0


@pytest.mark.parametrize(
    ("goal", "status", "words"),
    [
        ("on(A, Z)", "invalid_goal", "unknown block 'Z'"),
        ("on(A, B), on(B, A)", "invalid_goal", "impossible"),
        ("onn(A, B)", "invalid_goal", "unknown predicate"),
    ],
)
def test_a_wrong_goal_is_refused_and_the_running_one_goes_on(goal, status, words):
    episode = Played(TOWER).during("carry", 0.2)
    episode.send(Goal(goal))
    refusal = episode.status.refused
    assert (refusal.goal, refusal.status, episode.status.status) == (goal, status, "executing")
    assert words in refusal.reason
    assert episode.run()[:4] == ("goal_reached", "", 2, 0)


def test_a_goal_too_tall_leaves_the_running_one_alone():
    names = [f"b{i}" for i in range(22)]
    episode = Played(f"start: {[names[:8], names[8:16], names[16:]]}\ngoal: ontable(b7)")
    episode.during("carry").send(Goal(str([names])))
    assert "22 blocks tall" in episode.status.refused.reason
    assert episode.run()[:3] == ("goal_reached", "", 1)


def test_with_no_goal_running_a_name_never_seen_is_looked_for_and_awaited():
    episode = Played("start: [[A], [B]]\ngoal: ontable(A)")
    world = episode.simulator.world
    pose = world.poses()["B"]
    world.remove("B")
    episode.reach("goal_reached")
    episode.send(Goal("on(a, b)"))
    assert episode.reach("block_missing").reason == "B is nowhere to be seen"
    assert abs(world.joints()[0]) > 0.9, "it has looked from another pose than home"
    world.put("B", pose)
    assert episode.reach("goal_reached").reached


@pytest.mark.parametrize("loss", ["toppled", "taken", "toppled after a restart"])
def test_a_goal_that_no_longer_holds_is_lost_until_resume_builds_it_again(loss):
    episode = Played(TOWER, 1)
    episode.reach("goal_reached")
    if loss.endswith("restart"):
        episode.wait(0.3).restart(Monitor)
        assert episode.wait(5).status.status == "goal_reached"
    if loss == "taken":
        episode.simulator.world.remove("C")
    else:
        episode.send(Meddle("topple"))
    assert "C" in episode.reach("goal_lost", 6).reason
    episode.send(Meddle("put", "C", (0.35, -0.35)))
    starts = episode.simulator.starts
    assert (episode.wait(3).status.status, episode.simulator.starts) == ("goal_lost", starts)
    episode.send(Command("resume"))
    assert episode.reach("goal_reached").reached


def test_a_name_that_perception_does_not_know_is_named_with_the_likely_one():
    episode = Played("start: [[red], [blue]]\ngoal: ontable(red)")
    episode.reach("goal_reached")
    episode.send(Goal("on(red, bleu)"))
    assert "did you mean 'blue'" in episode.reach("block_missing").reason


def test_a_planner_that_crashes_is_no_proof_that_there_is_no_plan():
    report = Played(TOWER, settings={"solver": lambda *_: 1 / 0}).run()
    assert (report.status, "ZeroDivisionError" in report.reason) == ("planner_error", True)
