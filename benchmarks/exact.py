"""Time ``plan_blocks`` inside a running process, on seeded random tasks.

python benchmarks/exact.py [--tasks N] [--seed N]
"""

import argparse
import math
import random
from statistics import median
from time import perf_counter

from blocks_planner.blocks.domain import state_of
from blocks_planner.blocks.goals import tower_goal
from blocks_planner.blocks.solve import Room, plan_blocks
from blocks_planner.episode.tasks import block_names, random_towers
from blocks_planner.planning.result import Limits

SECONDS = 10
ROWS: list[tuple[int, Room | None]] = [
    *((blocks, None) for blocks in (6, 8, 10, 30, 100, 300)),
    (10, Room(4, 10)),
    (10, Room(3, 10)),
    (24, Room(8, 10)),
    (24, Room(4, 10)),
]


def row(blocks: int, room: Room | None, tasks: int, rng: random.Random) -> str:
    """Without a room there are about √n towers, as in a uniformly random state: the hard kind."""
    root = round(math.sqrt(blocks))
    shape = ((2, room.spots), room.height) if room else ((root - 1, root + 1), blocks)
    seconds, excess, optimal = [], [], 0
    for _ in range(tasks):
        start, end = (random_towers(block_names(blocks), rng, *shape) for _ in range(2))
        state, goal = state_of(start), tower_goal(end)
        began = perf_counter()
        result = plan_blocks(state, goal, limits=Limits(SECONDS), room=room)
        seconds.append(perf_counter() - began)
        optimal += result.optimal
        if room and result.status == "solved":
            excess.append(len(result.plan) / len(plan_blocks(state, goal).plan))
    cells = (
        blocks,
        f"{room.spots} spots, height {room.height}" if room else "endless",
        f"{1000 * median(seconds):,.1f}",
        f"{1000 * max(seconds):,.1f}",
        f"{optimal} of {tasks}",
        f"{median(excess):.2f} ({len(excess)} solved)" if excess else "",
    )
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=15, help="for each row")
    parser.add_argument("--seed", type=int, default=2027)
    args = parser.parse_args()
    plan_blocks(state_of(["AB"]), tower_goal((("B", "A"),)))  # loads the search kernel
    print("| Blocks | Table | Median ms | Worst ms | Proved optimal | Length / endless table's |")
    print("|---|---|---|---|---|---|")
    for blocks, room in ROWS:
        print(row(blocks, room, args.tasks, random.Random(args.seed)), flush=True)


if __name__ == "__main__":
    main()
