"""Many seeded episodes on all cores, and their statistics."""

import os
import re
import time
from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

from blocks_planner.control.settings import Settings
from blocks_planner.episode.calibration import bare_cell, calibrate, rehearsed
from blocks_planner.episode.estimates import MEASURES, wilson
from blocks_planner.episode.measures import Measures
from blocks_planner.episode.options import PARTS, Options, name_of
from blocks_planner.episode.runner import Episode
from blocks_planner.episode.scenario import Scenario
from blocks_planner.episode.tasks import random_scenario
from blocks_planner.errors import InputError, require, require_each
from blocks_planner.sim.faults import RATES

SETTING: tuple[str, ...] = (
    "monitor",
    "planner",
    "heuristic",
    "arm",
    "perception",
    "real_arm",
    "task",
)
SETTING += ("time_limit", "urdf", "plan", "expected_drop", "plugin", "calibrate")
"""With the fault rates, the fields of a row that must agree for episodes to be pooled."""
HARMS = ("strikes", "violations", "unasked", "collapses")
HEADLINES: tuple[str, ...] = ("seconds_to_goal", "seconds_per_move", "moves", "replans")
HEADLINES += ("placement_p95", "slowest_reaction")
"""The measures whose values a summary also has at its top level."""


class Trial(NamedTuple):
    """One episode. Without a ``scenario``, the seed also draws a task of ``blocks`` blocks.

    ``rates`` replace the scenario's own fault rates.
    """

    seed: int
    options: Options = Options()
    rates: tuple[tuple[str, float], ...] = ()
    blocks: tuple[int, int] = (5, 10)
    scenario: Scenario | None = None

    def task(self) -> Scenario:
        """The scenario to play, with the trial's fault rates."""
        scenario = self.scenario or random_scenario(self.seed, self.blocks)
        rates: dict[str, Any] = dict(self.rates)
        return scenario._replace(faults=scenario.faults._replace(**rates))

    def episode(self, **extras: Any) -> Episode:
        """The trial's episode, ready to be played."""
        scenario = self.task()
        settings = self.options.suited(scenario).settings(task=scenario.task)
        if self.options.calibrate:
            cell = self._episode(
                bare_cell(scenario), Options(real_arm=self.options.real_arm).settings(settings.arm)
            )
            extras["prologue"] = calibrate(cell)
            settings = settings._replace(calibration=cell.status.calibration)
        elif self.options.real_arm and scenario.faults.calibrated:
            settings = settings._replace(calibration=rehearsed(self.options.arm, settings.arm))
        return self._episode(scenario, settings, attended=self.options.real_arm, **extras)

    def _episode(self, scenario: Scenario, settings: Settings, **extras: Any) -> Episode:
        if self.options.perception != "poses":
            from blocks_planner.episode.camera import perception_of

            extras["perception"] = perception_of(self.options.perception, scenario, settings.arm)
        return Episode(scenario, settings, self.seed, **extras)

    def setting(self) -> dict[str, Any]:
        """The fault ``rates`` and the fields in ``SETTING``, as the trial's row will have them."""
        scenario, (low, high) = self.task(), self.blocks
        options = self.options.suited(scenario)._replace(expected_drop=self.options.expected_drop)
        return {
            **options._asdict(),
            **{part: name_of(getattr(options, part)) for part in PARTS},
            "task": self.scenario.name if self.scenario else f"random {low}-{high}",
            "rates": {rate: getattr(scenario.faults, rate) for rate in RATES},
        }


class Row(NamedTuple):
    """What became of a trial. ``placements`` and ``reactions`` are as in ``Measures``."""

    seed: int
    monitor: str
    rates: dict[str, float]
    blocks: int
    status: str
    reason: str
    moves: int
    replans: int
    faults: dict[str, int]
    sim_seconds: float
    cpu_seconds: float
    in_reach: bool
    placements: list[float]
    reactions: list[float]
    strikes: int
    violations: int
    unasked: int
    collapses: int
    planner: str
    heuristic: str
    arm: str
    perception: str
    real_arm: bool
    task: str
    repairs: int
    time_limit: float
    urdf: str
    plan: str
    expected_drop: float | None
    plugin: str
    expanded: int
    search_seconds: float
    calibrate: bool = False
    calibration_seconds: float = 0.0

    @property
    def reached(self) -> bool:
        """Whether the goal holds, by the monitor and by the judge."""
        return self.status == "goal_reached"

    def setting(self) -> tuple[Any, ...]:
        """What this episode shares with those that differ only in their seed."""
        values = (getattr(self, name) for name in SETTING)
        # No number can be sorted with None.
        return (*self.rates.values(), *(-1 if value is None else value for value in values))


def play(trial: Trial) -> Row:
    """A crash is a failure like any other, so that one episode cannot end a campaign."""
    started, episode = time.process_time(), trial.episode()
    measures = Measures(episode.simulator)
    episode.observers.append(measures)
    try:
        report = episode.run()
    except InputError:
        raise
    except Exception as error:
        report = episode.report()._replace(status="crash", reason=repr(error))
    told = {name: value for name, value in report._asdict().items() if name in Row._fields}
    told["blocks"] = len(episode.scenario.blocks)
    return Row(
        **told,
        **trial.setting(),
        seed=trial.seed,
        cpu_seconds=round(time.process_time() - started, 3),
        in_reach=measures.in_reach(),
        placements=[round(error, 6) for error in measures.placements],
        reactions=[round(seconds, 4) for seconds in measures.reactions],
        expanded=measures.expanded,
        search_seconds=round(measures.search_seconds, 6),
    )


def play_all(trials: Iterable[Trial], jobs: int | None = None) -> Generator[Row, None, None]:
    """The rows as they finish, by default on all cores. Closing the iterator ends the workers.

    If a worker dies, ``WorkerError`` follows the rows that had finished.
    """
    from blocks_planner.episode.workers import spread

    trials = require_each(trials, Trial, "trials", "a list of trials, such as sweep gives")
    require(jobs, Integral | None, "jobs", "a whole number")
    if jobs is not None and jobs < 1:
        raise InputError(f"a campaign takes at least 1 job, not {jobs}")
    jobs = min(jobs or os.cpu_count() or 1, len(trials))
    names = _own_names(trials, portable=jobs > 1)
    played = spread(play, trials, jobs) if jobs > 1 else ((t, play(t)) for t in trials)
    with closing(played):
        for trial, row in played:
            own: dict[str, Any] = {part: names[id(value)] for part, value in _own_parts(trial)}
            yield row._replace(**own)


def _own_parts(trial: Trial) -> list[tuple[str, object]]:
    parts = ((part, getattr(trial.options, part)) for part in PARTS)
    return [(part, value) for part, value in parts if not isinstance(value, str | None)]


def _own_names(trials: Sequence[Trial], portable: bool) -> dict[int, str]:
    """The name of each of the user's parts, by its ``id``.

    Parts that differ, as two closures may, must not be pooled, so namesakes are numbered.
    """
    from blocks_planner.episode.workers import pickled, require_portable

    namesakes: dict[tuple[str, str], list[object]] = {}
    for part in PARTS:
        for given in {getattr(t.options, part) for t in trials if part not in dict(_own_parts(t))}:
            namesakes[part, given] = [given]
    names: dict[int, str] = {}
    for part, value in (own for trial in trials for own in _own_parts(trial)):
        if id(value) in names:
            continue
        name, content = name_of(value), pickled(value) or id(value)
        if portable:
            require_portable(name, value)
        known = namesakes.setdefault((part, name), [])
        if content not in known:
            known.append(content)
        number = known.index(content) + 1
        names[id(value)] = f"{name} #{number}" if number > 1 else name
    return names


def summarise(rows: Iterable[Row]) -> list[dict[str, Any]]:
    """The statistics of each setting: its fault rates, and the fields in ``SETTING``."""
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in require_each(rows, Row, "rows", "the rows that play_all gives"):
        groups.setdefault(row.setting(), []).append(row)
    return [_statistics(groups[key]) for key in sorted(groups, key=_natural_order)]


def _natural_order(setting: tuple[Any, ...]) -> list[Any]:
    """So that ``random 9-9`` comes before ``random 10-10``."""
    pad = partial(re.sub, r"\d+", lambda number: number[0].zfill(9))
    return [pad(value) if isinstance(value, str) else value for value in setting]


def _statistics(rows: list[Row]) -> dict[str, Any]:
    reached = sum(row.reached for row in rows)
    failures = sorted((row for row in rows if not row.reached), key=lambda row: row.seed)
    measures = {name: measure.estimate(rows)._asdict() for name, measure in MEASURES.items()}
    seconds = sum(row.sim_seconds for row in rows)
    return {
        **{name: getattr(rows[0], name) for name in SETTING},
        "rates": rows[0].rates,
        "episodes": len(rows),
        "reached": reached,
        "interval": wilson(reached, len(rows)),
        "in_reach": sum(row.in_reach for row in rows),
        "reached_in_reach": sum(row.reached and row.in_reach for row in rows),
        "failures": {
            cause: [row.seed for row in failures if row.status == cause]
            for cause, _ in Counter(row.status for row in failures).most_common()
        },
        "caveats": sorted({row.reason for row in rows if row.reached and row.reason}),
        **{harm: sum(getattr(row, harm) for row in rows) for harm in HARMS},
        "harmed": {harm: sorted(r.seed for r in rows if getattr(r, harm)) for harm in HARMS},
        **{name: measures[name]["value"] for name in HEADLINES},
        "times_real_time": seconds / max(sum(row.cpu_seconds for row in rows), 1e-3),
        "measures": measures,
    }
