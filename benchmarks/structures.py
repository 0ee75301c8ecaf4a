"""Plays random towers and the built-in structure scenarios in a cell, and times them.

The CPU time is an upper bound for planning: all that of the planner, the monitor and the executor,
which also follow the arm and watch it.

    python benchmarks/structures.py --seed 50000 --episodes 50 --drop 0.2 --cell lab
"""

import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable
from statistics import median
from typing import Any

from blocks_planner.control.machine import Machine
from blocks_planner.control.messages import ArmCommand, Dispatch, Message, Search
from blocks_planner.episode.campaign import Trial
from blocks_planner.episode.options import Options
from blocks_planner.episode.report import Report
from blocks_planner.episode.scenario import Scenario
from blocks_planner.episode.scenario_file import load_scenario

NAMES = ["pyramid", "bridge", "grid", "pack", "fence", "hanoi", "sort", "hemmed_in", "kitchen"]
LAB = {
    "camera_offset": 0.01,
    "camera_turn": 0.02,
    "table_height": 0.008,
    "table_slope": 0.005,
    "latency": 0.1,
    "noise": 0.001,
    "size_tolerance": 0.0005,
    "sag": 0.001,
}
CELLS = {"default": {}, "lab": LAB}
PANDA_CROWD = (0.3, 0.45)
"""Metres. The Panda's fingers are four times as thick as the default arm's."""


class Clock:
    """Adds up the CPU seconds of the calls that it wraps, and notes them at the first motion."""

    def __init__(self) -> None:
        self.seconds, self.first, self.third = 0.0, 0.0, 0.0
        """``third`` is the simulated time of the order for the third move."""

    def timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """``function``, on this clock."""

        def call(*args: Any, **keywords: Any) -> Any:
            started = time.process_time()
            try:
                return function(*args, **keywords)
            finally:
                self.seconds += time.process_time() - started

        return call

    def __call__(self, simulated: float, message: Message) -> None:
        """The wait for the first motion is the time to see the scene at rest, and then to plan."""
        if isinstance(message, ArmCommand) and not self.first:
            self.first = simulated + self.seconds


def play(trial: Trial) -> tuple[Report, Clock]:
    """One episode."""
    clock, run = Clock(), Search.run

    def note_third(simulated: float, message: Message) -> None:
        if isinstance(message, Dispatch) and message.order.block and not clock.third:
            if episode.simulator.robot_faults.picks == 2 and message.step_id not in steps:
                clock.third = simulated
            steps.add(message.step_id)

    steps: set[int] = set()
    episode = trial.episode(observers=[clock, note_third])
    for party in episode.parties:
        if isinstance(party, Machine):
            party.handle = clock.timed(party.handle)  # type: ignore[method-assign]
    Search.run = clock.timed(run)  # type: ignore[method-assign]
    try:
        return episode.run(), clock
    finally:
        Search.run = run  # type: ignore[method-assign]


def scenario_of(name: str, arm: str) -> Scenario | None:
    """None for random towers."""
    if name == "towers":
        return None
    scenario = load_scenario(name)
    if (name, arm) != ("sort", "panda"):
        return scenario
    places = dict(scenario.places)
    places["crowd"] = places["crowd"]._replace(size=PANDA_CROWD)
    return scenario._replace(places=tuple(places.items()))


def summary(played: list[tuple[Report, Clock]]) -> str:
    """Of one scenario."""
    reports, clocks = zip(*played, strict=True)
    moves, firsts = max(sum(report.moves for report in reports), 1), [c.first for c in clocks]
    later = [(r.sim_seconds - c.third, r.moves - 2) for r, c in played if c.third]
    return (
        f"{dict(Counter(report.status for report in reports))}, "
        f"{sum(report.strikes > 0 for report in reports)} struck, "
        f"{sum(report.violations for report in reports)} violations, {moves} moves, "
        f"{sum(report.sim_seconds for report in reports) / moves:.2f} s a move, "
        f"{sum(s for s, _ in later) / max(sum(n for _, n in later), 1):.2f} from the third on, "
        f"{sum(clock.seconds for clock in clocks) / moves:.3f} s of CPU a move, "
        f"first motion after {median(firsts):.2f} s, at worst {max(firsts):.2f} s"
    )


def main() -> None:
    """Print a line for each episode that goes wrong, and a row for each scenario."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=["towers", *NAMES])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--episodes", type=int, default=50)
    parser.add_argument("--drop", type=float, default=0.0)
    parser.add_argument("--arm", default="default")
    parser.add_argument("--perception", default="poses")
    parser.add_argument("--cell", choices=CELLS, default="default")
    parser.add_argument("--calibrate", action="store_true")
    args = parser.parse_args()
    options = Options(args.arm, perception=args.perception, calibrate=args.calibrate)
    rates = (("drop", args.drop), *CELLS[args.cell].items())
    for name in args.scenarios:
        scenario, played = scenario_of(name, args.arm), []
        for seed in range(args.seed, args.seed + args.episodes):
            played.append(play(Trial(seed, options, rates, scenario=scenario)))
            report = played[-1][0]
            if not report.reached or report.incidents:
                print(" ", name, seed, report.status, report.reason, *report.incidents[:3])
        print(f"{name}: {summary(played)}", flush=True)


if __name__ == "__main__":
    main()
