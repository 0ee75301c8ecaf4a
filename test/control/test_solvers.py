"""Every kind of plan drives the same arm under the same monitor."""

import pytest
from episodes import Played

from blocks_planner.control.messages import Plan


@pytest.mark.parametrize("planner", ["regression", "graphplan", "sat", "pop", "htn", "exact"])
def test_each_planner_recovers_from_a_drop(planner):
    episode = Played("sussman_drop", planner=planner)
    report = episode.run()
    assert (report.status, report.replans) == ("goal_reached", 1)
    assert {plan.planner for plan in episode.of(Plan)} == {planner}


@pytest.mark.parametrize(
    ("tower", "orders"),
    [
        (
            "[B, C, A]",
            ["(to-table A ?2)", "(to-table C ?1)", "(from-table B A)", "(from-table C B)"],
        ),
        ("[C, B, A]", ["(to-table A ?2)", "(move B ?1 A)", "(from-table C B)"]),
    ],
)
def test_one_contingent_plan_takes_the_branch_for_the_block_that_it_uncovers(tower, orders):
    episode = Played(f"start: [{tower}]\ngoal: [[A, B, C]]\nhidden: true")
    report = episode.run()
    assert (report.status, report.replans) == ("goal_reached", 0)
    assert episode.orders == orders


def test_among_many_blocks_hidden_ones_are_uncovered_one_by_one():
    start = "[[A, B, C], [D], [E], [F], [G], [H], [I]]"
    report = Played(f"start: {start}\ngoal: on(A, D)\nhidden: true").run()
    assert (report.status, report.moves) == ("goal_reached", 3)


def test_a_policy_meets_every_drop_without_another_search():
    episode = Played("slippery")
    report = episode.run()
    assert (report.status, report.replans) == ("goal_reached", 0)
    assert report.faults["drop"] > 0
    assert {plan.planner for plan in episode.of(Plan)} == {"mdp"}


def test_a_given_plan_is_followed_and_repaired(tmp_path):
    path = tmp_path / "plan.txt"
    path.write_text("1. to-table(c, a)\n2. from-table(b, c)\n3. from-table(a, b)\n")
    episode = Played("sussman_drop", plan=str(path))
    assert episode.run().reached
    assert [plan.planner for plan in episode.of(Plan)] == ["given", "astar"]


def test_a_bad_plan_gets_its_step_and_atoms_before_any_motion(tmp_path):
    path = tmp_path / "plan.txt"
    path.write_text("(from-table b c)\n(from-table a b)\n")
    episode = Played("sussman", plan=str(path))
    report = episode.run()
    assert (report.status, episode.moved) == ("invalid_plan", False)
    assert "step 2, (from-table A B): needs (clear A)" in report.reason
