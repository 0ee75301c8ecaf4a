"""``plan SCENARIO`` and ``plan DOMAIN PROBLEM``. Start-up counts, so each imports only its own."""

import math
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from time import perf_counter
from typing import Any

from blocks_planner.errors import InputError
from blocks_planner.planning.pddl.plans import plan_text
from blocks_planner.planning.planners import HEURISTICS, PLANNERS, SEARCHES
from blocks_planner.planning.result import Limits, Result
from blocks_planner.planning.search import TIES, Progress
from blocks_planner.planning.strips import Plan

EXIT_STATUS = {"solved": 0, "unsolvable": 1, "limit": 3}
DRAW_AFTER, LOG_AFTER = 0.5, 5.0


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError(f"must be a number above 0, not {text}")
    return float(text)


def add_task(parser: ArgumentParser) -> None:
    """The arguments of every command that solves a task."""
    option = parser.add_argument
    option("source", metavar="SCENARIO|DOMAIN", help="a scenario's name or file, or a PDDL domain")
    option("problem", metavar="PROBLEM", nargs="?", help="a PDDL problem")
    option("--time-limit", type=positive, metavar="S", help="seconds (default: none)")
    option(
        "--memory-limit",
        type=positive,
        default=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**21,
        metavar="MB",
        help="for the search (default: half of the machine's memory)",
    )
    option("--json", action="store_true", help="print one JSON object")


def configure(parser: ArgumentParser) -> None:
    add_task(parser)
    option = parser.add_argument
    option(
        "--planner",
        default="auto",
        type=str.lower,
        metavar="NAME",
        help=f"auto (default, optimal), {', '.join(PLANNERS)}; for scenarios also exact and htn",
    )
    option(
        "--heuristic",
        type=str.lower,
        metavar="NAME",
        help=f"{', '.join(HEURISTICS)}; naming one alone selects A*",
    )
    option("--weight", type=positive, metavar="W", help="of the heuristic in wastar (default: 2)")
    option("--ties", choices=TIES, default=TIES[0], help="among equal f (default: %(default)s)")
    option("--output", metavar="FILE", help="also write the plan to this file")


def main(args: Namespace) -> int:
    if args.weight and not (args.planner == "wastar" and args.problem):
        raise InputError("--weight goes with --planner wastar, on PDDL")
    if args.output:
        check_output(args.output, [args.source, args.problem])
    display = Display()
    limits = Limits(args.time_limit, args.memory_limit, cancelled=display.tick)
    try:
        result, plan = (
            for_pddl(args, limits, display) if args.problem else for_scenario(args, limits)
        )
    finally:
        display.close()
    print(as_json(result) if args.json else as_text(result))
    if args.output and result.status == "solved":
        with open(args.output, "w", encoding="utf-8") as file:
            file.write(plan_text(plan))
    return EXIT_STATUS[result.status]


def check_output(path: str, inputs: list[str | None]) -> None:
    """Refuse before the search what would fail after it, or would destroy an input."""
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError("--output must be a file in a folder that exists", path)
    for source in filter(None, inputs):
        if os.path.exists(path) and os.path.exists(source) and os.path.samefile(path, source):
            raise InputError("--output would overwrite this input", path)


def for_pddl(args: Namespace, limits: Limits, display: "Display") -> tuple[Result, Plan]:
    from blocks_planner.planning.pddl.grounding import solve_problem
    from blocks_planner.planning.pddl.reader import read_problem

    if args.planner in ("exact", "htn"):
        raise InputError(f"the planner '{args.planner}' takes a scenario, not PDDL")
    options: dict[str, Any] = {"limits": limits, "ties": args.ties}
    if args.weight:
        options["weight"] = args.weight
    if args.planner in ("auto", *SEARCHES):
        options["on_progress"] = display.show
    problem = read_problem(args.source, args.problem)
    result = solve_problem(problem, args.planner, args.heuristic, **options)
    return result, result.plan


def for_scenario(args: Namespace, limits: Limits) -> tuple[Result, Plan]:
    """The result, and its plan as a file can hold it."""
    if args.source.lower().endswith(".pddl"):
        raise InputError("PDDL takes two files: plan DOMAIN PROBLEM", args.source)
    from blocks_planner.blocks.pddl import writable
    from blocks_planner.episode.planning import plan_scenario
    from blocks_planner.episode.scenario_file import load_scenario

    scenario = load_scenario(args.source)
    result = plan_scenario(scenario, args.planner, args.heuristic, limits=limits, ties=args.ties)
    return result, writable(result.plan, scenario.blocks)


class Display:
    """Shows on standard error that a long search lives: in place on a terminal, else as a log."""

    def __init__(self) -> None:
        self.started, self.live = perf_counter(), sys.stderr.isatty()
        self.due = DRAW_AFTER if self.live else LOG_AFTER
        self.progress: Progress | None = None
        self.status: Any = None

    def show(self, progress: Progress) -> None:
        self.progress = progress

    def tick(self) -> bool:
        """Every planner asks often whether it is cancelled, which is the moment to draw."""
        seconds = perf_counter() - self.started
        if seconds >= self.due:
            self.due = seconds + 0.1 if self.live else 2 * self.due
            line = f"planning for {seconds:.0f} s"
            if now := self.progress:
                line += (
                    f": {now.expanded:,} expanded, {now.megabytes:,.0f} MB, "
                    f"f = {now.f:.10g}, lowest h = {now.best_h:.10g}"
                )
            self.draw(line)
        return False

    def draw(self, line: str) -> None:
        if not self.live:
            print(line, file=sys.stderr)
            return
        if self.status is None:
            from rich.console import Console

            self.status = Console(stderr=True).status(line)
            self.status.start()
        self.status.update(line)

    def close(self) -> None:
        if self.status:
            self.status.stop()


def as_json(result: Result) -> str:
    import json

    fields = result._asdict()
    details = fields.pop("details")
    fields |= {"plan": [str(action) for action in result.plan], "cost": result.cost}
    if result.initial_h == math.inf:  # JSON has no infinity
        fields["initial_h"] = None
    return json.dumps({**details, **fields})


def as_text(result: Result) -> str:
    """A plan file: everything but the steps is a comment."""
    if result.status == "solved":
        steps = f"{len(result.plan)} step{'s' * (len(result.plan) != 1)}"
        quality = "optimal" if result.optimal else "not proved optimal"
        verdict = f"solved: {steps}, cost {result.cost}, {quality}"
    else:
        verdict = f"{'stopped' if result.status == 'limit' else 'unsolvable'}: {result.reason}"
    figures = [f"{result.ground_actions:,} ground actions"] * bool(result.ground_actions)
    figures += [f"initial h {result.initial_h}"] * (result.initial_h is not None)
    figures += [f"{key} {value}" for key, value in result.details.items() if type(value) is int]
    figures += [f"{result.expanded:,} expanded", f"{result.search_seconds:.3f} s"]
    lines = [*map(str, result.plan), f"; {verdict}", f"; {result.planner}: {', '.join(figures)}"]
    return "\n".join(lines)
