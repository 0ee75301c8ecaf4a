"""What the commands that solve a task share: their arguments, limits and answers.

Start-up counts, so whatever only some of them need is imported where it is used.
"""

import math
import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from blocks_planner.cli.progress import Display
from blocks_planner.errors import InputError
from blocks_planner.planning.result import Limits, Result
from blocks_planner.planning.watch import Watch

if TYPE_CHECKING:
    from blocks_planner.episode.scenario import Scenario

EXIT_STATUS = {"solved": 0, "unsolvable": 1, "limit": 3}


class Answer(NamedTuple):
    """``lines`` show the solution, and ``fault`` is what its independent check found."""

    result: Result
    lines: Sequence[str] = ()
    fault: str | None = None


def positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"must be a number above 0, not {text}")


def add_files(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option("source", metavar="SCENARIO|DOMAIN", help="a scenario's name or file, or a PDDL domain")
    # With nargs="?", argparse would refuse an option between the two files.
    option("problem", metavar="[PROBLEM]", help="a PDDL problem").required = False
    option("--json", action="store_true", help="print one JSON object")


def add_task(parser: ArgumentParser) -> None:
    add_files(parser)
    option = parser.add_argument
    option("--time-limit", type=positive, metavar="S", help="seconds (default: none)")
    option(
        "--memory-limit",
        type=positive,
        default=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**21,
        metavar="MB",
        help="for grounding, and for the search (default: half of the machine's memory)",
    )


def scenario_of(args: Namespace) -> "Scenario":
    if args.source.lower().endswith(".pddl"):
        raise InputError("PDDL takes two files: DOMAIN PROBLEM", args.source)
    from blocks_planner.episode.scenario_file import load_scenario

    return load_scenario(args.source)


@contextmanager
def limits_of(args: Namespace, display: Display | None = None) -> Iterator[Limits]:
    """The limits asked for. A long search shows that it lives."""
    with closing(display or Display()) as shown:
        yield Limits(args.time_limit, args.memory_limit, cancelled=shown.tick)


def respond(
    args: Namespace,
    planner: str,
    work: Callable[[Namespace, Watch], Answer],
    display: Display | None = None,
) -> int:
    """Do all of ``work`` under the limits, reading and grounding too, and print its answer."""
    with limits_of(args, display) as limits, Watch(limits) as watch:
        answer = work(args, watch)
    if watch.reason:
        answer = Answer(Result("limit", planner, reason=watch.reason, search_seconds=watch.elapsed))
    if answer.fault:
        raise RuntimeError(f"the answer of '{planner}' failed its check: {answer.fault}")
    print(_as_json(answer.result) if args.json else _as_text(answer))
    return EXIT_STATUS[answer.result.status]


def _as_json(result: Result) -> str:
    import json

    fields = result._asdict()
    details = fields.pop("details")
    fields |= {"plan": [str(action) for action in result.plan], "cost": result.cost}
    if result.initial_h == math.inf:  # JSON has no infinity
        fields["initial_h"] = None
    return json.dumps(fields | dict(details))


def _as_text(answer: Answer) -> str:
    result, lines = answer.result, answer.lines
    if result.status != "solved":
        lines = [f"; {'stopped' if result.status == 'limit' else 'unsolvable'}: {result.reason}"]
    figures = [f"{result.ground_actions:,} ground actions"] * bool(result.ground_actions)
    figures += [f"initial h {result.initial_h}"] * (result.initial_h is not None)
    counts = {key: n for key, n in result.details.items() if type(n) is int and key != "cost"}
    figures += [f"{key} {n}" for key, n in counts.items()]
    figures += [f"{result.expanded:,} expanded", f"{result.search_seconds:.3f} s"]
    return "\n".join([*lines, f"; {result.planner}: {', '.join(figures)}"])
