"""Build towers and walls of 12 cubes in three colours, under drops, from a flawed camera's images.

python benchmarks/camera_builds.py [--episodes N] [--seed N] [--jobs N]

The goals name every block, so an episode in which two alike blocks swap names is a false success.
"""

import argparse
import random
from collections import Counter
from itertools import cycle, pairwise

from blocks_planner.episode.campaign import Trial, play_all
from blocks_planner.episode.options import Options
from blocks_planner.episode.scenario import Scenario
from blocks_planner.episode.scenario_file import parse_scenario
from blocks_planner.episode.tasks import block_names, random_scenario, random_towers
from blocks_planner.perception.colours import COLOURS, rgb_of

NAMES = block_names(12)
PAINTS = dict(zip(NAMES, cycle(rgb_of(COLOURS[name]) for name in ("red", "green", "blue"))))
DROP = 0.1


def towers(seed: int) -> Scenario:
    return random_scenario(seed, len(NAMES))


def wall(seed: int) -> Scenario:
    """From random towers to rows of 5, 4 and 3, in which each block lies on two."""
    rng = random.Random(seed)
    start, order = random_towers(NAMES, rng), rng.sample(NAMES, len(NAMES))
    rows = order[:5], order[5:9], order[9:]
    goal = ", ".join(
        f"on({upper}, {lower})"
        for below, above in pairwise(rows)
        for k, upper in enumerate(above)
        for lower in below[k : k + 2]
    )
    return parse_scenario(f"start: {[list(tower) for tower in start]}\ngoal: {goal}")


def trial(perception: str, task: Scenario, seed: int) -> Trial:
    scenario = task._replace(colours=PAINTS)
    return Trial(seed, Options(perception=perception), (("drop", DROP),), scenario=scenario)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + args.episodes)
    print("| Camera | Goal | Built | False successes | Drops | Strikes | Failures, by seed |")
    print("|---" * 7 + "|")
    for perception in ("oblique", "overhead"):
        for task in (towers, wall):
            rows = list(play_all([trial(perception, task(s), s) for s in seeds], args.jobs))
            statuses = Counter(row.status for row in rows)
            cells = [
                perception,
                task.__name__,
                f"{statuses['goal_reached']} of {len(rows)}",
                statuses["false_success"],
                sum(row.faults.get("drop", 0) for row in rows),
                sum(row.strikes for row in rows),
                ", ".join(f"{row.seed}: {row.status}" for row in rows if not row.reached),
            ]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
