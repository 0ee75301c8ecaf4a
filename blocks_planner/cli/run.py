"""``run SCENARIO``: one episode in PyBullet."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace

from rich.console import Console
from rich.text import Text

from blocks_planner.cli import outputs
from blocks_planner.cli.methods import positive
from blocks_planner.cli.operate import exit_status
from blocks_planner.cli.trials import add_flags, trial_of
from blocks_planner.control.messages import Message
from blocks_planner.control.narration import Narrator
from blocks_planner.episode.report import Report
from blocks_planner.episode.runner import Observer
from blocks_planner.errors import InputError

STYLES = {"plain": "", "good": "green", "warning": "yellow", "bad": "red"}


def configure(parser: ArgumentParser) -> None:
    """Add the command's options."""
    option = parser.add_argument
    option("scenario", metavar="SCENARIO|DOMAIN", help="a file, random, or a name such as sussman")
    add_flags(parser, many=False)
    outputs.add_flags(parser)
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
    """Play one episode and report how it ended."""
    trial = trial_of(args)
    if args.gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError("--gui needs a display, and DISPLAY is not set; --view needs none")
    if args.ros and args.calibrate:
        raise InputError("--calibrate runs in one process, so leave out --ros")
    console = Console(highlight=False)
    observers = [] if args.json else [printer(console)]
    if trial.scenario is not None and trial.scenario.task is not None:
        for warning in trial.scenario.task.problem.warnings:
            print(f"warning: {warning}", file=sys.stderr)
    if args.calibrate and not args.json:
        console.print("the arm runs calibrate first")
    with outputs.Outputs(args, trial) as watching:
        if args.ros:
            from blocks_planner.ros.episode import play

            speed = args.speed or 1.0
            report = play(trial, observers, args.gui, speed, args.namespace, watching.attend)
            report = report._replace(sim_seconds=round(report.sim_seconds - watching.idle, 3))
        else:
            report = watching.play(trial.episode(observers=observers, gui=args.gui))
    if args.json:
        print(json.dumps(report.as_json()))
    else:
        console.print(summary(report))
    return exit_status(report.status)


def printer(console: Console) -> Observer:
    """What prints the story of an episode."""
    narrator = Narrator()

    def show(seconds: float, message: Message) -> None:
        for topic, text, tone in narrator.lines(message):
            stamp = f"{seconds:7.2f} s  " if topic else " " * 11
            style = STYLES[tone]
            line = Text.assemble((stamp, "dim"), (f"{topic:<9} ", f"bold {style}"), (text, style))
            console.print(line, soft_wrap=True)

    return show


def summary(report: Report) -> Text:
    """The last lines of the story."""
    outcome = report.status.replace("_", " ") + (f": {report.reason}" if report.reason else "")
    faults = ", ".join(f"{count} {kind}" for kind, count in report.faults.items()) or "none"
    repairs = f"repairs {report.repairs}, " if report.repairs else ""
    figures = f"moves {report.moves}, replans {report.replans}, {repairs}faults {faults}"
    harms = f"strikes {report.strikes}, violations {report.violations}"
    if report.unasked:
        harms += f", unasked motions {report.unasked}"
    if report.collapses:
        harms += f", towers that fell {report.collapses}"
    if report.calibration_seconds:
        harms += f"\nbefore that, calibrate took {report.calibration_seconds:.1f} simulated s"
    style = "bold green" if report.reached else "bold red"
    return Text.assemble(
        "\n",
        *((f"{incident}\n", "red") for incident in report.incidents),
        (outcome, style),
        f"\n{figures}, {report.sim_seconds:.1f} simulated s\n{harms}",
    )
