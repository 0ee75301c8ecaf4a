"""Times the further planning methods: on the same tasks, at their sizes, and beside their peers.

Every solution is checked. All times are CPU times, and ratios above 1 are in our favour.
"""

import argparse
import csv
import json
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

from planners_peers import measure

from blocks_planner.blocks.domain import state_of, supports_of
from blocks_planner.blocks.hidden import hidden_task
from blocks_planner.blocks.slippery import slippery_task
from blocks_planner.blocks.solve import plan_blocks
from blocks_planner.episode.tasks import random_scenario
from blocks_planner.planning.methods.belief import check_conditional_plan, contingent
from blocks_planner.planning.methods.mdp import check_policy, optimal_policy
from blocks_planner.planning.methods.partial_order import deorder
from blocks_planner.planning.methods.schedule import Job, Project, check_schedule
from blocks_planner.planning.methods.scheduler import schedule
from blocks_planner.planning.pddl.grounding import ground
from blocks_planner.planning.pddl.reader import read_problem
from blocks_planner.planning.planners import solve
from blocks_planner.planning.result import Limits, Result
from blocks_planner.planning.strips import Task, progress

CLASSICAL = ["astar", "regression", "graphplan", "sat", "sat-parallel", "pop"]
SECONDS = 10
LIMITS = Limits(SECONDS)
GTPYHOP = """
import json, sys, time
import gtpyhop, gtpyhop.examples.blocks_htn
gtpyhop.set_verbose_level(0)
state, goal = gtpyhop.State("state"), gtpyhop.Multigoal("goal")
state.pos, goal.pos = json.loads(sys.argv[1])
state.clear = {block: block not in state.pos.values() for block in state.pos}
state.holding = {"hand": False}
began = time.thread_time()
plan = gtpyhop.find_plan(state, [("achieve", goal)])
print(time.thread_time() - began, len(plan) // 2)
"""


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    began = process_time()
    return call(), process_time() - began


def checked(task: Task, result: Result) -> Result:
    state = task.init
    for action in result.plan:
        assert action.pre <= state, action
        state = progress(state, action)
    assert result.status == "limit" or task.goal <= state, result
    return result


def blocks(seed: int, count: int) -> Task:
    scenario = random_scenario(seed, count)
    return Task((), state_of(scenario.start), scenario.goal)


def competition(folder: Path) -> Iterator[tuple[Path, Path, str]]:
    for row in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        if row["use"] == "test":
            yield folder / row["domain"], folder / row["problem"], row["costs"]


def cell(runs: list[tuple[Result, float]], best: list[int]) -> str:
    """Tasks solved, the median and the longest time of those, and their cost over the least."""
    won = [(r.cost, t, b) for (r, t), b in zip(runs, best, strict=True) if r.status == "solved"]
    assert all(r.cost == b for (r, _), b in zip(runs, best, strict=True) if r.optimal)
    times = [1000 * t for _, t, _ in won]
    excess = geometric_mean([cost / least for cost, _, least in won]) - 1
    return f"{len(won)}; {median(times):.1f} / {max(times):.0f} ms; {excess:+.0%}"


def compare(args: argparse.Namespace) -> None:
    columns: dict[str, dict[str, str]] = {}
    for count in (4, 6, 8):
        tasks = [blocks(seed, count) for seed in range(20)]
        best = [len(plan_blocks(t.init, t.goal, "exact").plan) for t in tasks]
        column = columns[f"{count} blocks (20)"] = {}
        for name in (*CLASSICAL, "htn"):
            plan_blocks(*tasks[0][1:], name)  # imports
            runs = [timed(partial(plan_blocks, *t[1:], name, limits=LIMITS)) for t in tasks]
            runs = [(checked(t, r), s) for t, (r, s) in zip(tasks, runs, strict=True)]
            column[name] = cell(runs, best)
    if args.tasks:
        tasks = [ground(read_problem(d, p)) for d, p, _ in competition(args.tasks)]
        best = [solve(task).cost or 0 for task in tasks]
        column = columns[f"Competition ({len(tasks)})"] = {}
        for name in CLASSICAL:
            runs = [timed(partial(solve, task, name, limits=LIMITS)) for task in tasks]
            runs = [(checked(t, r), s) for t, (r, s) in zip(tasks, runs, strict=True)]
            column[name] = cell(runs, best)
    print("| Planner |", " | ".join(columns), "|\n|---|" + "---|" * len(columns))
    for name in (*CLASSICAL, "htn"):
        print(f"| `{name}` |", " | ".join(c.get(name, "") for c in columns.values()), "|")


def project(seed: int, arms: int) -> Project:
    """The first 20 moves of a shortest plan for 24 blocks, of 2 to 5 s each."""
    task, rng = blocks(seed, 24), Random(seed)
    plan = deorder(task._replace(goal=frozenset()), plan_blocks(*task[1:]).plan[:20])
    jobs = [Job(move, round(rng.uniform(2, 5), 1), {"arm": 1}) for move in plan.plan]
    return Project.of(plan, jobs, {"arm": arms})


def sizes(args: argparse.Namespace) -> None:
    def row(label: str, solver: Any, check: Any, tasks: list[Any]) -> None:
        runs = [timed(partial(solver, task, LIMITS)) for task in tasks]
        for task, ((result, answer), _) in zip(tasks, runs, strict=True):
            assert result.optimal and check(task, answer) is None, result
        times = [1000 * seconds for _, seconds in runs]
        print(f"| {label} | {len(tasks)} | {median(times):.1f} ms | {max(times):.0f} ms |")

    print("| Task | Tasks | Median | Longest |\n|---|---|---|---|")
    for count in (4, 6):
        tower = tuple("ABCDEF"[:count])
        tasks = [hidden_task((tower,), blocks(seed, count).goal, tower) for seed in range(5)]
        label = f"Contingent, a tower of {count} in any of {len(tasks[0].worlds)} orders"
        row(label, contingent, check_conditional_plan, tasks)
    chancy = [slippery_task(*blocks(seed, 6)[1:], 0.2) for seed in range(5)]
    row("MDP, 6 blocks with drops", optimal_policy, check_policy, chancy)
    projects = [project(seed, arms) for seed in range(20) for arms in (1, 2, 3)]
    row("Schedule, 20 moves on 1 to 3 arms", schedule, check_schedule, projects)


def peers(args: argparse.Namespace) -> None:
    binaries = args.peers.absolute() / "bin"
    plan_blocks(*blocks(0, 3)[1:], "htn")  # imports
    for count in (10, 100, 300):
        own_times, ratios, moves, peer_moves = [], [], 0, 0
        for task in (blocks(seed, count) for seed in range(5)):
            places = [{b: s or "table" for b, s in supports_of(x).items()} for x in task[1:]]
            peer = measure([binaries / "python", "-c", GTPYHOP, json.dumps(places)], 60)
            seconds, length = peer.output.split()[-2:]
            result, own = timed(partial(plan_blocks, *task[1:], "htn"))
            own_times.append(own)
            ratios.append(float(seconds) / own)
            moves, peer_moves = moves + len(checked(task, result).plan), peer_moves + int(length)
        print(
            f"htn, {count} blocks: {1000 * median(own_times):.1f} ms, {geometric_mean(ratios):.1f} "
            f"times GTPyhop (worst {min(ratios):.1f}); {moves} moves against {peer_moves}"
        )
    ratios, tried, solved = [], 0, 0
    for domain, problem, costs in competition(args.tasks) if args.tasks else ():
        if costs != "unit":
            continue
        with TemporaryDirectory() as folder:  # pyperplan writes its plan beside the problem
            copy = shutil.copy(problem, folder)
            peer = measure([binaries / "pyperplan", "-s", "sat", domain, copy], args.seconds)
            peer_solved = Path(f"{copy}.soln").exists()
        command = [sys.executable, "-m", "blocks_planner", "plan", domain, problem]
        ours = measure([*command, "--planner", "sat", "--output", "sas_plan"], args.seconds)
        tried, solved = tried + 1, solved + (ours.plan is not None)
        if peer_solved and ours.plan is not None:
            ratios.append(peer.process / ours.process)
        name = f"{problem.parent.name}/{problem.stem}"
        print(f"sat {name}: {ours.process:.2f} s against {peer.process:.2f} s, {peer_solved=}")
    if ratios:
        print(
            f"sat solved {solved} of {tried}. On the {len(ratios)} that pyperplan solved too: "
            f"{geometric_mean(ratios):.1f} times its speed (worst {min(ratios):.1f})"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    parts = {"compare": compare, "sizes": sizes, "peers": peers}
    option("part", choices=parts)
    option("--tasks", type=lambda p: Path(p).absolute(), help="a folder with an expected.csv")
    option("--peers", type=Path, help="a virtual environment with pyperplan and gtpyhop")
    option("--seconds", type=int, default=3, help="CPU limit for each process beside pyperplan")
    args = parser.parse_args()
    if args.part == "peers" and not (args.peers and shutil.which("minisat")):
        parser.error("this needs --peers, and minisat on the PATH for pyperplan")
    parts[args.part](args)


if __name__ == "__main__":
    main()
