"""The flags that ``run`` and ``campaign`` share, so that any episode can be run again alone."""

import os
import re
from argparse import Action, ArgumentError, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from blocks_planner.cli.methods import positive
from blocks_planner.control.planex import MONITORS
from blocks_planner.episode.campaign import Trial
from blocks_planner.episode.scenario import Scenario
from blocks_planner.episode.scenario_file import (
    built_in_scenarios,
    load_scenario,
    pddl_scenario,
    scenario_path,
)
from blocks_planner.episode.sweep import RANDOM, SWEEPABLE, is_random, sweep
from blocks_planner.errors import InputError, unknown
from blocks_planner.motion.places import NamedPlaces
from blocks_planner.motion.profile import profile_files, profile_places, urdf_file
from blocks_planner.sim.faults import RATES

GLANCE = 1 << 20
"""Bytes of a file that are read to tell what kind it is."""
SWITCHES = {
    "--real-arm": "a real arm's defaults, with an operator",
    "--calibrate": "first run calibrate in the simulated cell",
}


class _Values(Action):
    """An option's several values, after which the scenario or its PDDL may follow.

    An option that is given again adds its values.
    """

    def __init__(self, *args: Any, read: Callable[[str], object], **options: Any) -> None:
        super().__init__(*args, **options)
        self._read = read

    def __call__(self, parser: ArgumentParser, args: Namespace, words: Any, *_: Any) -> None:
        least = 0 if self.nargs == "*" else 1
        end = next((i for i in range(least, len(words)) if _names_task(words[i])), len(words))
        args.tasks = [*args.tasks, *words[end:]]
        try:
            values = [self._read(word) for word in words[:end]] or [self.const]
        except ArgumentTypeError as error:
            advice = "; part several values by spaces" if any("," in word for word in words) else ""
            raise ArgumentError(self, f"{error}{advice}") from None
        before = getattr(args, self.dest)
        setattr(args, self.dest, values if before is self.default else [*before, *values])


def several(read: Callable[[str], object]) -> Any:
    """The action for an option of ``campaign`` whose words ``read`` turns into values."""
    return partial(_Values, read=read)


def add_flags(parser: ArgumentParser, many: bool) -> None:
    """With ``many``, each option takes several values, and ``tasks`` lists the other words."""

    def option(flag: str, read: Any, metavar: str, about: str, to: Any = parser) -> None:
        how = {"action": several(read), "nargs": "+"} if many else {"type": read, "nargs": 1}
        to.add_argument(flag, metavar=metavar, help=about, **how)

    # With nargs="?" or "*", argparse would refuse an option between the two files.
    add = parser.add_argument
    if many:
        words: dict[str, Any] = {"action": "extend", "default": []}
        about = "default: random tasks"
        add("tasks", nargs=1, metavar="[SCENARIO|DOMAIN]", help=about, **words).required = False
        about = "more scenarios, or PDDL problems after their domain"
        add("tasks", nargs="+", metavar="[PROBLEM]", help=about, **words).required = False
    else:
        add(
            "problem", metavar="[PROBLEM]", help="a PDDL problem, after its domain"
        ).required = False
        option("--plan", str, "FILE", "follow this plan, once it is validated")
    first = "the first seed" if many else "of the layout, the faults and a random task"
    add("--seed", type=int, default=0, metavar="N", help=f"{first} (default: 0)")
    option("--blocks", _count, "N|N-M", "in a random task (default: 5-10)")
    option("--arm", str, "NAME|FILE", "default, panda or a profile")
    option("--urdf", str, "FILE", "the arm's model, in place of the profile's")
    option("--planner", str.lower, "NAME", "as for plan, or mdp")
    option("--heuristic", str.lower, "NAME", "as for plan")
    option("--time-limit", positive, "S", "for each search (default: 30)")
    option("--plugin", str, "FILE", "predicates and skills, in Python")
    perceptions = ("poses", "camera", "oblique", "overhead")
    option("--perception", _one_of("perception", perceptions), "NAME", ", ".join(perceptions))
    option("--monitor", _one_of("monitor", MONITORS), "NAME", ", ".join(MONITORS))
    option("--expected-drop", _rate("drop"), "P", "for mdp (default: --drop)")
    for flag, about in SWITCHES.items():
        if many:
            add(
                flag,
                action=several(_yes_or_no),
                nargs="*",
                const=True,
                metavar="yes|no",
                help=about,
            )
        else:
            add(flag, action="store_const", const=[True], help=about)
    faults = parser.add_argument_group("fault rates, in place of the scenario's")
    for name, rate in RATES.items():
        option(f"--{name.replace('_', '-')}", _rate(name), rate.unit, rate.about, faults)


def trials_of(args: Namespace, episodes: int) -> list[Trial]:
    """So many trials for each setting that the flags describe."""
    options = {name: values for name in SWEEPABLE if (values := getattr(args, name, None))}
    options["scenario"] = [partial(_scenario, words) for words in _tasks(args)]
    return sweep(episodes, args.seed, **options)


def trial_of(args: Namespace) -> Trial:
    """The one trial that the flags of ``run`` describe."""
    return trials_of(args, 1)[0]


def input_files(args: Namespace) -> list[str | Path]:
    """The files that episodes with these flags read, which no output may replace."""
    files: list[str | Path] = [*(getattr(args, "plan", None) or ()), *(args.plugin or ())]
    for arm in args.arm or ["default"]:
        for urdf in args.urdf or [""]:
            files += profile_files(arm, urdf_file(urdf))
        for words in _tasks(args):
            if (scenario := _scenario(words, profile_places(arm))) and scenario.task:
                files += scenario.task.files
            if scenario and len(words) == 1:
                files.append(scenario_path(words[0]))
    return files


def _tasks(args: Namespace) -> list[tuple[str, ...]]:
    """The words for each task: a scenario, or a domain and a problem."""
    if not hasattr(args, "tasks"):
        return [(args.scenario, args.problem) if args.problem else (args.scenario,)]
    first, *others = args.tasks or [RANDOM]
    if others and _is_pddl(first):
        return [(first, problem) for problem in others]
    return [(word,) for word in (first, *others)]


def _scenario(words: tuple[str, ...], places: NamedPlaces) -> Scenario | None:
    if len(words) == 2:
        return pddl_scenario(words[0], words[1], places)
    if words[0].lower().endswith(".pddl"):
        raise InputError("PDDL takes two files: DOMAIN PROBLEM", words[0])
    return None if is_random(words[0]) else load_scenario(words[0], places)


def _names_task(word: str) -> bool:
    """An arm's profile is YAML too, but has no start."""
    if word.lower().replace("-", "_") in (RANDOM, *built_in_scenarios()):
        return True
    if word.lower().endswith(".py"):
        return False
    return _is_pddl(word) or _file_has(word, rb"""(^|[{,])[ \t]*["']?(start|problem)["']?\s*:""")


def _is_pddl(word: str) -> bool:
    return word.lower().endswith(".pddl") or _file_has(word, rb"\A(\s|;.*\n)*\(\s*define\b")


def _file_has(word: str, pattern: bytes) -> bool:
    path = os.path.expanduser(word)
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return re.search(pattern, file.read(GLANCE), re.MULTILINE | re.IGNORECASE) is not None


def _one_of(kind: str, names: Collection[str]) -> Callable[[str], str]:
    def name(text: str) -> str:
        if text.lower() not in names:
            raise ArgumentTypeError(unknown(kind, text, names))
        return text.lower()

    return name


def _yes_or_no(text: str) -> bool:
    return _one_of("answer", ("yes", "no"))(text) == "yes"


def _count(text: str) -> tuple[int, int]:
    low, _, high = text.partition("-")
    if not (low.isdecimal() and (high or low).isdecimal()):
        raise ArgumentTypeError(f"must be a number or a range such as 5-10, not {text}")
    return int(low), int(high or low)


def _rate(name: str) -> Callable[[str], float]:
    def rate(text: str) -> float:
        least, most = RATES[name].least, RATES[name].most
        with suppress(ValueError):
            if least <= float(text) <= most:
                return float(text)
        raise ArgumentTypeError(f"must be from {least:g} to {most:g}, not {text}")

    return rate
