"""What the commands ``htn``, ``conformant``, ``contingent``, ``mdp`` and ``schedule`` share."""

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from blocks_planner.cli.plan import EXIT_STATUS, Display, as_json
from blocks_planner.episode.scenario import Scenario
from blocks_planner.episode.scenario_file import load_scenario
from blocks_planner.errors import InputError
from blocks_planner.planning.result import Limits, Result


def scenario_of(args: Namespace) -> Scenario:
    if args.source.lower().endswith(".pddl"):
        raise InputError("PDDL takes two files: DOMAIN PROBLEM", args.source)
    return load_scenario(args.source)


@contextmanager
def limits_of(args: Namespace) -> Iterator[Limits]:
    """The limits asked for. A long search shows that it lives."""
    display = Display()
    try:
        yield Limits(args.time_limit, args.memory_limit, cancelled=display.tick)
    finally:
        display.close()


def report(
    args: Namespace, result: Result, lines: Iterable[str] = (), fault: str | None = None
) -> int:
    """Print ``lines`` or JSON. ``fault`` is what the method's independent check found."""
    if fault:
        raise RuntimeError(f"the answer of '{result.planner}' failed its check: {fault}")
    if args.json:
        print(json.dumps({**json.loads(as_json(result)), **result.details}))  # `plan` may be there
    else:
        verdict = "stopped" if result.status == "limit" else result.status
        for line in lines if result.status == "solved" else [f"; {verdict}: {result.reason}"]:
            print(line)
        print(f"; {result.planner}: {result.expanded:,} expanded, {result.search_seconds:.3f} s")
    return EXIT_STATUS[result.status]
