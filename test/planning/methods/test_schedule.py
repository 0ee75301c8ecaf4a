import random
from itertools import combinations, permutations

import pytest
from small_tasks import action

from blocks_planner.blocks.domain import state_of
from blocks_planner.blocks.solve import plan_blocks
from blocks_planner.episode.tasks import random_scenario
from blocks_planner.planning.methods import scheduler
from blocks_planner.planning.methods.partial_order import deorder
from blocks_planner.planning.methods.schedule import Job, Project, check_schedule
from blocks_planner.planning.methods.scheduler import schedule
from blocks_planner.planning.result import Limits
from blocks_planner.planning.strips import Task

# Two cars, each needing an engine, then wheels, then an inspection.
CARS = Project(
    [
        Job(action(name), duration, {resource: 1})
        for name, duration, resource in [
            ("engine-1", 30, "hoist"),
            ("wheels-1", 30, "station"),
            ("inspect-1", 10, "inspector"),
            ("engine-2", 60, "hoist"),
            ("wheels-2", 15, "station"),
            ("inspect-2", 10, "inspector"),
        ]
    ],
    [(0, 1), (1, 2), (3, 4), (4, 5)],
    {"hoist": 1, "station": 1, "inspector": 2},
)


def test_critical_path_slack_and_makespan():
    result, found = schedule(CARS)
    assert (found.makespan, result.optimal, found.critical_path) == (115, True, (3, 4, 5))
    assert [slot.slack for slot in found.slots] == [15, 15, 15, 0, 0, 0]
    plenty = CARS._replace(resources=dict.fromkeys(CARS.resources, 2))
    assert schedule(plenty)[1].makespan == 85


def test_the_check_finds_each_kind_of_fault():
    _, found = schedule(CARS)

    def moved(j, **changes):
        slots = list(found.slots)
        slots[j] = slots[j]._replace(**changes)
        return check_schedule(CARS, found._replace(slots=tuple(slots)))

    assert moved(0) is None
    assert "duration" in moved(0, end=20)
    assert "starts before" in moved(1, start=0, end=30)
    assert "share one hoist" in moved(3, start=0, end=60)
    assert "lacks its hoist" in moved(3, units={"hoist": (2,)})
    hurried = CARS._replace(jobs=[job._replace(deadline=100) for job in CARS.jobs])
    assert "deadline" in check_schedule(hurried, found)


def random_project(seed):
    rng = random.Random(seed)
    jobs = [
        Job(
            action(f"j{j}"),
            rng.randint(0, 4),
            {"arm": rng.randint(0, 2), "tool": rng.randint(0, 1)},
            rng.choice([None, None, None, rng.randint(2, 10)]),
        )
        for j in range(rng.randint(0, 5))
    ]
    orderings = [pair for pair in combinations(range(len(jobs)), 2) if rng.random() < 0.2]
    return Project(jobs, orderings, {"arm": rng.randint(2, 3), "tool": 1})


def shortest_by_brute_force(project):
    """Some order of the jobs, each placed as early as it fits, gives a shortest schedule."""
    makespans = []
    for order in permutations(range(len(project.jobs))):
        if any(order.index(i) > order.index(j) for i, j in project.orderings):
            continue
        ends, free = {}, {name: [amount] * 30 for name, amount in project.resources.items()}
        for j in order:
            _, length, uses, _ = project.jobs[j]
            t = max((ends[i] for i, k in project.orderings if k == j), default=0)
            while any(left < n for r, n in uses.items() for left in free[r][t : t + length]):
                t += 1
            for r, n in uses.items():
                free[r][t : t + length] = [left - n for left in free[r][t : t + length]]
            ends[j] = t + length
        if all(ends[j] <= (job.deadline or 30) for j, job in enumerate(project.jobs)):
            makespans.append(max(ends.values(), default=0))
    return min(makespans, default=None)


def test_agrees_with_brute_force():
    for seed in range(800):
        project = random_project(seed)
        result, found = schedule(project)
        if (best := shortest_by_brute_force(project)) is None:
            assert result.status == "unsolvable", seed
        else:
            assert (found.makespan, result.optimal) == (best, True), seed
            assert check_schedule(project, found) is None, seed


@pytest.mark.parametrize("arms", [1, 2, 3])
def test_twenty_moves(arms):
    scenario = random_scenario(1, 20)
    task = Task((), state_of(scenario.start), scenario.goal)
    plan = deorder(task, plan_blocks(task.init, task.goal).plan)
    jobs = [Job(move, 1 + 0.7 * len(move.args), {"arm": 1}) for move in plan.plan]
    project = Project.of(plan, jobs, {"arm": arms})
    result, found = schedule(project)
    assert len(jobs) >= 20
    assert result.optimal
    assert check_schedule(project, found) is None
    assert (found.makespan == pytest.approx(sum(job.duration for job in jobs))) == (arms == 1)


def test_an_unproved_schedule_is_not_called_optimal(monkeypatch):
    rng = random.Random(0)
    jobs = [Job(action(f"j{j}"), rng.uniform(1, 9), {"arm": 1}) for j in range(20)]
    project = Project(jobs, [], {"arm": 3})
    assert schedule(project, Limits(expansions=5))[0].status == "limit"
    stopped = schedule(project, Limits(expansions=100))
    monkeypatch.setattr(scheduler, "PATIENCE", 2000)
    for result, found in (stopped, schedule(project)):
        assert (result.status, result.optimal) == ("solved", False)
        assert check_schedule(project, found) is None
