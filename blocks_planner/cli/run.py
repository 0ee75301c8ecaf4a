"""``run SCENARIO``: one episode in PyBullet."""

import json
import os
import sys
import time
from argparse import ArgumentParser, Namespace

from rich.console import Console
from rich.text import Text

from blocks_planner.cli.operate import exit_status
from blocks_planner.cli.plan import positive
from blocks_planner.cli.trials import add_flags, trial_of
from blocks_planner.control.messages import Message, Tick
from blocks_planner.control.narration import Narrator
from blocks_planner.episode.report import Report
from blocks_planner.episode.runner import Observer
from blocks_planner.errors import InputError

STYLES = {"plain": "", "good": "green", "warning": "yellow", "bad": "red"}


def configure(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option("scenario", metavar="SCENARIO", help="a file, random, or a name such as sussman_drop")
    add_flags(parser, many=False)
    option("--gui", action="store_true", help="show PyBullet's window")
    option(
        "--speed",
        type=positive,
        metavar="X",
        help="simulated seconds a second (default: 1 where there is something to watch)",
    )
    option("--ros", action="store_true", help="run the four ROS nodes, by the wall clock")
    option("--namespace", default="", metavar="NS", help="of the nodes, with --ros")
    option("--json", action="store_true", help="print one JSON object")


def main(args: Namespace) -> int:
    trial = trial_of(args)
    if args.gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError("--gui needs a display, and DISPLAY is not set; --view needs none")
    console = Console(highlight=False)
    observers = [] if args.json else [printer(console)]
    if args.ros:
        from blocks_planner.ros.episode import play

        report = play(trial, observers, args.gui, args.speed or 1.0, args.namespace)
    else:
        if args.speed or args.gui:
            observers.append(pacer(args.speed or 1.0))
        report = trial.episode(observers=observers, gui=args.gui).run()
    if args.json:
        print(json.dumps(report.as_json()))
    else:
        console.print(summary(report))
    return exit_status(report.status)


def printer(console: Console) -> Observer:
    narrator = Narrator()

    def show(seconds: float, message: Message) -> None:
        for topic, text, tone in narrator.lines(message):
            stamp = f"{seconds:7.2f} s  " if topic else " " * 11
            style = STYLES[tone]
            line = Text.assemble((stamp, "dim"), (f"{topic:<10}", f"bold {style}"), (text, style))
            console.print(line, soft_wrap=True)

    return show


def pacer(speed: float) -> Observer:
    """Holds simulated time to ``speed`` times the wall clock's, and never hurries to catch up."""
    due, last = time.monotonic(), 0.0

    def pace(seconds: float, message: Message) -> None:
        nonlocal due, last
        if isinstance(message, Tick):
            now = time.monotonic()
            due, last = max(due + (seconds - last) / speed, now - 0.05), seconds
            time.sleep(max(0.0, due - now))

    return pace


def summary(report: Report) -> Text:
    outcome = report.status.replace("_", " ") + (f": {report.reason}" if report.reason else "")
    faults = ", ".join(f"{count} {kind}" for kind, count in report.faults.items()) or "none"
    figures = f"moves {report.moves}, replans {report.replans}, faults {faults}"
    style = "bold green" if report.reached else "bold red"
    return Text.assemble(
        "\n", (outcome, style), f"\n{figures}, {report.sim_seconds:.1f} simulated s"
    )
