import pytest
from small_tasks import SUSSMAN, random_blocks, random_strips, reaches_goal

from blocks_planner.blocks.domain import clear, ground, on, state_of
from blocks_planner.planning.methods.partial_order import check_partial_order, deorder
from blocks_planner.planning.methods.pop import plan_partial_order
from blocks_planner.planning.planners import solve

TASKS = [*map(random_strips, range(200)), *(random_blocks(seed, 4) for seed in range(20))]


def searched(task):
    return plan_partial_order(task)[1]


def deordered(task):
    result = solve(task, "graphplan")
    return deorder(task, result.plan) if result.status == "solved" else None


@pytest.mark.parametrize("make", [searched, deordered])
def test_every_linearisation_is_valid_and_every_precondition_has_a_link(make):
    for task in TASKS:
        if plan := make(task):
            assert check_partial_order(task, plan) is None
            assert all(reaches_goal(task, order) for order in plan.linearisations())
            needs = [(atom, j) for j, step in enumerate(plan.steps) for atom in step.pre]
            assert sorted(link[1:] for link in plan.links) == sorted(needs)
            assert all(i < j and atom in plan.steps[i].add for i, atom, j in plan.links)


def test_the_check_agrees_with_trying_every_linearisation():
    verdicts = set()
    for task in TASKS:
        if plan := deordered(task):
            last = len(plan.steps) - 1
            ends = {(0, j) for j in range(1, last + 1)} | {(i, last) for i in range(last)}
            for dropped in plan.orderings:
                loose = plan._replace(orderings=tuple(set(plan.orderings) - {dropped} | ends))
                valid = all(reaches_goal(task, order) for order in loose.linearisations())
                assert valid == (check_partial_order(task, loose) is None)
                verdicts.add(valid)
    assert verdicts == {True, False}


def test_independent_moves_stay_unordered():
    plan = searched(ground(state_of("ABCD"), frozenset({on("A", "B"), on("C", "D")})))
    assert len(list(plan.linearisations())) == 2


def test_sussman_is_ordered_by_its_threats():
    plan = searched(SUSSMAN)
    assert plan.orderings == ((0, 1), (1, 2), (2, 3), (3, 4))
    assert (1, clear("A"), 3) in plan.links
    assert not any(link.producer == 1 and link.consumer == 2 for link in plan.links)
