"""Every combination of some options' values as trials, and what tells their results apart."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from numbers import Integral, Real
from typing import Any

from blocks_planner.control.planex import Strategy
from blocks_planner.episode.campaign import SETTING, Trial
from blocks_planner.episode.options import Options
from blocks_planner.episode.scenario import Scenario
from blocks_planner.episode.scenario_file import load_scenario
from blocks_planner.errors import InputError, require, require_each, unknown
from blocks_planner.motion.profile import profile_places
from blocks_planner.planning.heuristics import Heuristic
from blocks_planner.planning.planners import INFORMED
from blocks_planner.sim.faults import RATES
from blocks_planner.sim.simulator import MAX_BLOCKS

RANDOM = "random"
MAX_EPISODES, MAX_SETTINGS = 100_000, 1_000
SWEEPABLE = ("scenario", "blocks", *Options._fields, *RATES)
_FILE = (str, os.PathLike), "a name or a file"
_KINDS: dict[str, tuple[Any, str]] = {
    "scenario": ((*_FILE[0], Scenario, Callable, type(None)), "a name, a file or a Scenario"),
    "blocks": ((Integral, tuple, list), "a number, or a range such as (5, 10)"),
    **dict.fromkeys(("arm", "urdf", "plan", "plugin"), _FILE),
    "planner": ((str, Callable), "a name or a solver"),
    "heuristic": ((str, Callable, Heuristic, type(None)), "a name or a function"),
    "monitor": ((str, Callable, Strategy), "a name, a function or a Strategy"),
    "perception": (str, "a name"),
    "time_limit": (Real | None, "a number of seconds"),
    "expected_drop": (Real | None, "a probability"),
    **dict.fromkeys(("real_arm", "calibrate"), (Integral, "True or False")),
    **dict.fromkeys(RATES, (Real, "a number")),
}
"""The types of each option's values, and how a message puts them."""


def sweep(episodes: int = 100, seed: int = 0, **options: Any) -> list[Trial]:
    """The trials for each combination, where an option is one value, or a list or range of them.

    They come seed by seed, so that a campaign cut short still compares its settings on the same
    seeds. Combinations that give the same episode are played once.
    """
    require(episodes, Integral, "episodes", "a whole number")
    require(seed, Integral, "seed", "the first seed, from which the episodes count on")
    values = {name: _listed(name, given) for name, given in options.items()}
    count = math.prod(map(len, values.values()))
    if count > MAX_SETTINGS:
        raise InputError(f"a campaign has at most {MAX_SETTINGS:,} settings, not {count:,}")
    if not 1 <= episodes * count <= MAX_EPISODES:
        raise InputError(f"a campaign has 1 to {MAX_EPISODES:,} episodes, not {episodes * count:,}")
    if "poses" not in values.get("perception", ["poses"]):
        if idle := [rate for rate in ("noise", "dropout") if any(values.get(rate, ()))]:
            raise InputError(f"{idle[0]} would have no effect: the camera has noise of its own")
    informed = any(planner in ("auto", *INFORMED) for planner in values.get("planner", ["auto"]))
    tasks = {arm: _tasks(values, arm) for arm in values.get("arm", ["default"])}
    chosen = {name: given for name, given in values.items() if name in (*Options._fields, *RATES)}
    settings: list[Trial] = []
    seen: list[Trial] = []
    for combination in product(*chosen.values()):
        given = dict(zip(chosen, combination, strict=True))
        rates = tuple((rate, given.pop(rate)) for rate in RATES if rate in given)
        choices = Options(**given)
        if informed and choices.planner not in ("auto", *INFORMED):
            choices = choices._replace(heuristic=None)
        for task in tasks[choices.arm]:
            trial = task._replace(options=choices, rates=rates)
            planner = choices.suited(task.scenario).planner if task.scenario else choices.planner
            played = trial._replace(options=choices._replace(planner=planner))
            if played not in seen:
                seen.append(played)
                settings.append(trial)
    return [trial._replace(seed=int(seed) + more) for more in range(episodes) for trial in settings]


def is_random(scenario: object) -> bool:
    """In any letter case, like the other names, unless a file is called so."""
    if not isinstance(scenario, str):
        return scenario is None
    return scenario == RANDOM or (scenario.lower() == RANDOM and not os.path.isfile(scenario))


def check(settings: Iterable[Trial]) -> None:
    """Refuse bad input before any episode is spent. Each option's value is tried on each task."""
    tried: set[tuple[object, ...]] = set()
    for trial in settings:
        trial.options.suited(trial.task()).solver()
        task = trial.scenario.name if trial.scenario else trial.blocks
        choices = {(task, name, id(value)) for name, value in trial.options._asdict().items()}
        if not choices <= tried:
            trial.episode()
            tried |= choices


def differences(summary: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """For each setting, its values of the options that it takes to tell all of them apart."""
    settings = [{name: group[name] for name in SETTING} | group["rates"] for group in summary]
    sizes = [re.fullmatch(rf"{RANDOM} (\d+)-(\d+)", setting["task"]) for setting in settings]
    for setting, size in zip(settings, sizes, strict=True):
        setting["scenario"] = setting["task"]
        if size and all(sizes):
            single = all(other and other[1] == other[2] for other in sizes)
            setting["blocks"] = int(size[1]) if single else f"{size[1]}-{size[2]}"
            setting["scenario"] = RANDOM

    def distinct(names: list[str]) -> int:
        return len({tuple(setting.get(name) for name in names) for setting in settings})

    # A scenario brings its own planner and rates, which then tell nothing more.
    telling: list[str] = []
    for name in SWEEPABLE:
        if distinct([*telling, name]) > distinct(telling):
            telling.append(name)
    return [{name: setting[name] for name in telling} for setting in settings]


def wording(value: object) -> str:
    """An option's value, for a table or a legend."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else "-" if value in ("", None) else str(value)


def _listed(name: str, given: Any) -> Sequence[Any]:
    if name not in SWEEPABLE:
        raise InputError(unknown("option", name, SWEEPABLE))
    # A scenario and a strategy are tuples too, and so is a range of blocks.
    several = isinstance(given, list | range) or (type(given) is tuple and name != "blocks")
    values = given.tolist() if getattr(given, "ndim", 0) else given if several else [given]
    if len(values) > MAX_SETTINGS:
        return values  # sweep refuses them, unread
    for value in values:
        require(value, _KINDS[name][0], name, _KINDS[name][1])
        if name == "time_limit" and value is not None and not value > 0:
            raise InputError(f"time_limit must be above 0, not {value!r}")
    if name in RATES:
        least, most = RATES[name].least, RATES[name].most
        for value in values:
            if not least <= value <= most:
                raise InputError(f"{name} must be from {least:g} to {most:g}, not {value!r}")
        return [float(value) for value in values]
    return [str(value) if isinstance(value, os.PathLike) else value for value in values]


def _tasks(values: Mapping[str, Sequence[Any]], arm: str) -> list[Trial]:
    """A trial for each scenario and each size of random task. Rows tell them by their names.

    A scenario may use the places of the arm's profile, so a function of those may stand for it.
    """
    tasks: list[Trial] = []
    named: list[Scenario] = []
    for given in values.get("scenario", [RANDOM]):
        if callable(given):
            given = given(profile_places(arm))
        if is_random(given):
            tasks += [Trial(0, blocks=_sizes(size)) for size in values.get("blocks", [(5, 10)])]
            continue
        if isinstance(given, str):
            given = load_scenario(given, profile_places(arm))
        if given not in named:
            namesakes = sum(other.name == given.name for other in named)
            named.append(given)
            name = f"{given.name} #{namesakes + 1}" if namesakes else given.name
            tasks.append(Trial(0, scenario=given._replace(name=name)))
    if "blocks" in values and all(task.scenario for task in tasks):
        raise InputError(f"--blocks goes with the scenario '{RANDOM}'")
    return tasks


def _sizes(blocks: Any) -> tuple[int, int]:
    ends = [blocks, blocks] if isinstance(blocks, Integral) else blocks
    if len(require_each(ends, Integral, "blocks", "whole numbers")) != 2:
        raise InputError(f"blocks takes a range as (5, 10), and several as a list; not {blocks}")
    low, high = map(int, ends)
    if not 2 <= low <= high <= MAX_BLOCKS:
        raise InputError(f"a random task has 2 to {MAX_BLOCKS} blocks, not {low} to {high}")
    return low, high
