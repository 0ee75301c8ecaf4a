"""``campaign [SCENARIO]``: many seeded episodes, with rates and intervals."""

import json
import os
import signal
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TimeRemainingColumn
from rich.table import Table

from blocks_planner.cli.trials import add_flags, input_files, several, trials_of
from blocks_planner.episode.campaign import HARMS, play_all, summarise
from blocks_planner.episode.estimates import MEASURES, measure
from blocks_planner.episode.results_file import ResultsFile, as_json
from blocks_planner.episode.sweep import check, differences, wording
from blocks_planner.errors import InputError, WorkerError
from blocks_planner.output import check_output
from blocks_planner.sim.faults import Faults

UNLIMITED = 10_000
FIGURES = {
    "s to\ngoal": ("seconds_to_goal", 1),
    "s a\nmove": ("seconds_per_move", 2),
    "replans": ("replans", 2),
    "place\np95 mm": ("placement_p95", 2),
    "stop\nmax ms": ("slowest_reaction", 0),
}
"""The first table's columns, each with its measure and its decimals."""


def configure(parser: ArgumentParser) -> None:
    """Add the command's options."""
    option = parser.add_argument
    option("--episodes", type=int, default=100, metavar="N", help="for each setting (default: 100)")
    add_flags(parser, many=True)
    option("--jobs", type=int, default=os.cpu_count(), metavar="N", help="default: all cores")
    option("--output", type=Path, metavar="FILE", help="keep every episode in a .json or .csv file")
    option("--plot", type=Path, metavar="FILE", help="draw the measures: .png, .svg or .pdf")
    about = f"to print and plot with intervals: {', '.join(MEASURES)}"
    option("--measure", action=several(_key), nargs="+", default=[], metavar="NAME", help=about)
    option("--against", type=_key, metavar="OPTION", help="the plot's x axis, such as planner")
    option("--overwrite", action="store_true", help="replace those files if they exist")
    option("--json", action="store_true", help="print one JSON object")


def main(args: Namespace) -> int:
    """Play the campaign, and print, store and plot its results."""
    trials = trials_of(args, args.episodes)
    settings = trials[: len(trials) // args.episodes]
    for name in args.measure:
        measure(name)
    if args.against and not args.plot:
        raise InputError("--against goes with --plot")
    if args.plot:
        from blocks_planner.view.campaign_plot import SUFFIXES, arrange, plot

        against, _ = arrange(differences([trial.setting() for trial in settings]), args.against)
        check_file(args.plot, SUFFIXES, args)
    check_file(args.output, (".json", ".csv"), args)
    check(settings)
    results, errors, status = ResultsFile(args.output), Console(stderr=True), 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    columns = (
        "{task.description}",
        BarColumn(),
        "{task.completed}/{task.total}",
        TimeRemainingColumn(),
    )
    bar = Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)
    try:
        with bar, closing(play_all(trials, args.jobs)) as rows:
            for row in bar.track(rows, len(trials), description="episodes"):
                results.add(row)
    except KeyboardInterrupt:
        errors.print(f"interrupted after {len(results.rows)} of {len(trials)} episodes")
        status = 130
    except WorkerError as error:
        kept = f"{len(results.rows)} of {len(trials)} episodes had ended, and are kept"
        errors.print(f"error: {error}; {kept}", soft_wrap=True, highlight=False)
        status = 4
    finally:
        results.save()
    summary = summarise(results.rows)
    # Neither a full disk nor a closed pipe may cost the other output.
    try:
        if args.plot and summary and against in differences(summary)[0]:
            plot(summary, args.measure or "reached", against, args.plot)
        elif args.plot:
            errors.print("too few episodes have ended for a plot")
    finally:
        if args.json:
            print(json.dumps(as_json(results.rows)))
        elif summary:
            show(summary, args.measure)
    return status


def check_file(path: Path | None, suffixes: tuple[str, ...], args: Namespace) -> None:
    """Refuse an output file before any episode is spent on it."""
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise InputError(f"must be a {' or '.join(suffixes)} file", str(path))
    check_output(path, input_files(args), args.overwrite)


def show(summary: list[dict[str, Any]], measures: Sequence[str]) -> None:
    """Print a row for each setting, under what all of them share."""
    settings = differences(summary)
    names = [name.replace("_", " ") for name in settings[0]]
    table = _table([*names, "reached", "95% interval"], list(FIGURES))
    harms = _table(names, HARMS)
    chosen = _table(names, [MEASURES[name].label for name in measures])
    notes, caveats = [], []
    for group, setting in zip(summary, settings, strict=True):
        values = [wording(value) for value in setting.values()]
        low, high = group["interval"]
        success = f"{group['reached']}/{group['episodes']}", f"{low:.1%}-{high:.1%}"
        table.add_row(*values, *success, *(_figure(group, *figure) for figure in FIGURES.values()))
        harms.add_row(*values, *(str(group[harm]) for harm in HARMS))
        chosen.add_row(*values, *(_with_interval(group, name) for name in measures))
        label = ", ".join(map(" ".join, zip(names, values, strict=True)))
        caveats += [f"goal reached: {caveat}" for caveat in group["caveats"][:10]]
        harmed = {f"with {harm}": seeds for harm, seeds in group["harmed"].items() if seeds}
        for cause, seeds in (group["failures"] | harmed).items():
            listed = " ".join(map(str, seeds[:10])) + (" ..." if len(seeds) > 10 else "")
            notes.append(f"{label}: {len(seeds)} {cause} (seeds {listed})".removeprefix(": "))
    # Squeezed into a narrow terminal, a table would lose digits or fold its words.
    console = Console(highlight=False, markup=False, emoji=False, width=UNLIMITED)
    console.print(_shared(summary), table, "", harms, sep="\n")
    if measures:
        console.print("", chosen)
    if caveats:
        console.print("", *dict.fromkeys(caveats), sep="\n")
    if notes:
        console.print(
            "", *notes, "To see one again: run, with the same flags and its --seed.", sep="\n"
        )


def _shared(summary: list[dict[str, Any]]) -> str:
    """What is the same in all settings."""

    def described(group: dict[str, Any]) -> list[str]:
        rates = Faults(**group["rates"]).given()
        return [
            group["task"],
            f"planner {group['planner']}",
            *([f"heuristic {group['heuristic']}"] if group["heuristic"] else []),
            f"monitor {group['monitor']}",
            f"arm {group['arm']}",
            *(["with a real arm's defaults"] if group["real_arm"] else []),
            *([f"{name} {rate:g}" for name, rate in rates.items()] or ["no fault rates"]),
        ]

    first, *others = map(described, summary)
    return "; ".join(part for part in first if all(part in other for other in others))


def _table(texts: Sequence[str], figures: Sequence[str]) -> Table:
    table = Table(box=None, pad_edge=False)
    for heading in texts:
        table.add_column(heading)
    for heading in figures:
        table.add_column(heading, justify="right")
    return table


def _figure(group: dict[str, Any], name: str, decimals: int) -> str:
    value = group["measures"][name]["value"]
    return "-" if value is None else f"{value * MEASURES[name].scale:.{decimals}f}"


def _with_interval(group: dict[str, Any], name: str) -> str:
    text = _figure(group, name, 2)
    if interval := group["measures"][name]["interval"]:
        low, high = (end * MEASURES[name].scale for end in interval)
        text += f" ({low:.2f}-{high:.2f})"
    return text


def _key(word: str) -> str:
    return word.lower().replace("-", "_")
