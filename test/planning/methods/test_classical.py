"""What regression, GraphPlan, SAT and partial-order planning all promise."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
from small_tasks import SUSSMAN, least_cost, random_blocks, random_strips, reaches_goal

from blocks_planner.blocks.domain import on
from blocks_planner.planning.planners import solve
from blocks_planner.planning.result import Limits

needs_sat = pytest.mark.skipif(not find_spec("pysat"), reason="needs python-sat")
SAT = [pytest.param(name, marks=needs_sat) for name in ("sat", "sat-parallel")]
every_method = pytest.mark.parametrize("planner", ["regression", "graphplan", "pop", *SAT])


@every_method
def test_agrees_with_brute_force_on_any_strips_task(planner):
    statuses = []
    for seed in range(600):
        task = random_strips(seed)
        best, result = least_cost(task), solve(task, planner)
        statuses.append(result.status)
        assert result.status == ("unsolvable" if best is None else "solved"), seed
        if best is not None:
            assert reaches_goal(task, result.plan), seed
            assert result.cost == best or not result.optimal, seed
            assert result.optimal or planner != "regression"
    assert 100 < statuses.count("solved") < 500


@every_method
def test_interleaves_the_goals_of_sussman(planner):
    plan = [str(step) for step in solve(SUSSMAN, planner).plan]
    assert plan == ["(to-table C A)", "(from-table B C)", "(from-table A B)"]


@every_method
def test_proves_a_ring_unsolvable_though_no_two_goals_are_mutex(planner):
    ring = SUSSMAN._replace(goal=SUSSMAN.goal | {on("C", "A")})
    result = solve(ring, planner)
    assert result.status == "unsolvable"
    assert result.expanded > 0


@pytest.mark.parametrize(
    ("planner", "blocks"),
    [("regression", 6), ("graphplan", 6), ("pop", 4), pytest.param("sat", 8, marks=needs_sat)],
)
def test_solves_random_towers(planner, blocks):
    for seed in range(8):
        task = random_blocks(seed, blocks)
        result = solve(task, planner)
        assert reaches_goal(task, result.plan)
        if planner in ("regression", "sat"):
            assert (result.cost, result.optimal) == (solve(task).cost, True)


@every_method
@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        (Limits(seconds=0), "time limit"),
        (Limits(expansions=1), "limit of 1 expansions"),
        (Limits(cancelled=lambda: True), "cancelled"),
        (Limits(megabytes=-1), "memory limit"),
    ],
)
def test_honours_limits(planner, limits, reason):
    result = solve(SUSSMAN, planner, limits=limits)
    assert (result.status, result.plan) == ("limit", ())
    assert reason in result.reason


@needs_sat
def test_parallel_sat_needs_as_many_steps_as_graphplan_needs_layers():
    gains = 0
    for seed in range(8):
        task = random_blocks(seed, 6)
        sequential, parallel = (solve(task, name) for name in ("sat", "sat-parallel"))
        assert sequential.details["horizon"] == len(sequential.plan)
        assert parallel.details["horizon"] == len(solve(task, "graphplan").details["layers"])
        gains += parallel.details["horizon"] < sequential.details["horizon"]
    assert gains


@needs_sat
def test_no_plan_depends_on_the_hash_seed():
    program = (
        "from small_tasks import *; from blocks_planner.planning.planners import solve\n"
        "for name in 'regression', 'graphplan', 'sat', 'sat-parallel', 'pop':\n"
        "    result = solve(random_blocks(1, 5), name)\n"
        "    print(*result.plan, result.expanded, dict(result.details))"
    )
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    outputs = {
        subprocess.check_output([sys.executable, "-c", program], env={**env, "PYTHONHASHSEED": n})
        for n in "12"
    }
    assert len(outputs) == 1
