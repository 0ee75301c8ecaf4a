"""The blocks world by HTN methods, with a hidden order, and with drops."""

import random
from statistics import mean, stdev

import pytest
from small_tasks import SUSSMAN, reaches_goal

from blocks_planner.blocks.domain import state_of, towers_of
from blocks_planner.blocks.hidden import hidden_task, ordinary_action
from blocks_planner.blocks.htn import blocks_hierarchy
from blocks_planner.blocks.pddl import check_plan
from blocks_planner.blocks.slippery import drop_policy, intended_plan, slippery_task
from blocks_planner.blocks.solve import plan_blocks
from blocks_planner.episode.tasks import random_scenario
from blocks_planner.errors import InputError
from blocks_planner.planning.methods.belief import check_conditional_plan, conformant, contingent
from blocks_planner.planning.methods.htn import check_decomposition, decompose
from blocks_planner.planning.methods.mdp import check_policy, optimal_policy, rollout
from blocks_planner.planning.strips import Task, progress


def test_htn_plans_have_at_most_twice_the_fewest_moves():
    for seed, blocks in enumerate([*[2, 3, 5, 8] * 30, 100]):
        rng, scenario = random.Random(seed), random_scenario(seed, blocks)
        keep = rng.choice([0.5, 1])
        goal = frozenset(
            atom for atom in sorted(state_of(towers_of(scenario.goal))) if rng.random() < keep
        )
        task = Task((), state_of(scenario.start), goal)
        result = plan_blocks(task.init, goal, "htn")
        assert reaches_goal(task, result.plan)
        assert result.cost <= 2 * plan_blocks(task.init, goal, "exact").cost
        hierarchy = blocks_hierarchy(task.init, goal)
        assert check_decomposition(hierarchy, decompose(hierarchy)[1]) is None


@pytest.mark.parametrize(("hidden", "worlds"), [(None, 6), ("ABCD", 24), ("AB", 2), ("", 1)])
def test_a_hidden_order_is_built_in_every_world_by_ordinary_moves(hidden, worlds):
    goal = state_of(["CADB"])
    task = hidden_task((tuple("ABCD"),), goal, hidden)
    _, plan = contingent(task)
    assert len(task.worlds) == worlds
    assert check_conditional_plan(task, plan) is None
    for world in task.worlds:
        state, step, moves = world, plan.first, []
        while step is not None:
            if move := ordinary_action(plan.steps[step].operator, state):
                moves.append(move)
                state = progress(state, move)
            step = plan.after(step, state)
        assert reaches_goal(Task((), world, goal), moves)


def test_a_hidden_order_cannot_be_built_without_looking():
    assert conformant(hidden_task((tuple("ABC"),), state_of(["CBA"])))[0].status == "unsolvable"


def test_rollouts_agree_with_the_value_of_six_blocks():
    task = slippery_task(state_of(["ABC", "DEF"]), state_of(["FEDCBA"]), 0.3)
    result, policy = optimal_policy(task)
    assert len(policy.values) == 4051  # so every outcome is a proper arrangement
    assert check_policy(task, policy) is None
    rng = random.Random(0)
    costs = [rollout(task, policy, rng) for _ in range(2000)]
    assert abs(mean(costs) - result.cost) < 4 * stdev(costs) / len(costs) ** 0.5


def test_a_planners_own_actions_can_be_checked():
    plan = plan_blocks(SUSSMAN.init, SUSSMAN.goal).plan
    assert check_plan(SUSSMAN.init, SUSSMAN.goal, plan)[1] == plan
    assert check_plan(SUSSMAN.init, SUSSMAN.goal, plan[1:])[0].failed_step == 2


def test_the_value_of_sussman_has_a_closed_form(monkeypatch):
    monkeypatch.setattr("blocks_planner.blocks.slippery.STRAY", 0)
    result, _ = optimal_policy(slippery_task(SUSSMAN.init, SUSSMAN.goal, 0.2))
    assert result.cost == pytest.approx(1 + 2 / 0.8)


@pytest.mark.parametrize("drop", [0, 0.3, 0.95])
def test_the_intended_plan_reaches_the_goal_from_every_arrangement(drop):
    goal = state_of(["DCBA"])
    _, policy = drop_policy(state_of(["DCBA"]), goal, drop)
    assert len(policy) == 72
    for state in policy:
        plan = intended_plan(policy, state)
        assert reaches_goal(Task((), state, goal), plan)
        assert drop or len(plan) == plan_blocks(state, goal, "exact").cost


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="below 1"):
        slippery_task(SUSSMAN.init, SUSSMAN.goal, 1)
    with pytest.raises(InputError, match="at most 7 blocks"):
        slippery_task(state_of("ABCDEFGH"), frozenset(), 0.1)
    with pytest.raises(InputError, match="unknown block 'Z'"):
        hidden_task((("A", "B"),), frozenset(), ["Z"])
