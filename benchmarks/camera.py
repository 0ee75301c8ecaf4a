"""Measure the detector's error and time on rendered scenes that it has no memory of.

python benchmarks/camera.py [--scenes N] [--seed N]
"""

import argparse
import math
import random
from collections.abc import Callable
from time import process_time

import numpy as np

from blocks_planner.episode.tasks import block_names, random_towers
from blocks_planner.motion.profile import load_arm
from blocks_planner.motion.workspace import workspace_of
from blocks_planner.perception.cube import rotation, unit
from blocks_planner.perception.detector import Detector
from blocks_planner.perception.fit import Cube
from blocks_planner.perception.pose import Pose
from blocks_planner.sim.camera import Renderer, noisy, overlooking
from blocks_planner.sim.layout import lay_out, palette
from blocks_planner.sim.world import RATE, World

SIZE = 0.04
Arrange = Callable[[World, list[str], random.Random], None]


def towers(world: World, names: list[str], rng: random.Random) -> None:
    workspace = workspace_of(world.arm, SIZE, world.table)
    world.reset(lay_out(random_towers(names, rng), {}, workspace, rng), palette(names, {}), 10)


def heap(world: World, names: list[str], rng: random.Random) -> None:
    """Blocks poured on one spot, and caught as they tumble or after they have settled."""
    radius, angle = world.arm.region.best, rng.uniform(-1, 1)
    x, y = radius * math.cos(angle), radius * math.sin(angle)
    poses = {
        name: Pose(
            (rng.gauss(x, 0.025), rng.gauss(y, 0.025), 0.05 + 0.07 * level),
            unit((rng.gauss(0, 1), rng.gauss(0, 1), rng.gauss(0, 1), rng.gauss(0, 1))),
        )
        for level, name in enumerate(names)
    }
    world.reset(poses, palette(names, {}), 10)
    for _ in range(round(rng.uniform(0.3, 1.2) * RATE)):
        world.step()


def row(arm_name: str, arrange: Arrange, blocks: int, scenes: int, seed: int) -> str:
    arm, names = load_arm(arm_name), block_names(blocks)
    world, renderer = World(arm, arm.table, SIZE), Renderer(overlooking(arm))
    rng, noise = random.Random(seed), np.random.default_rng(seed)
    errors, seconds = [], []
    for _ in range(scenes):
        arrange(world, names, rng)
        detector, picture = Detector(world.colours, SIZE), renderer.render(world)
        frames = []
        for images in (noisy(*picture, noise) for _ in range(2)):
            began = process_time()
            frames.append(detector.detect(renderer.camera, *images))
            seconds.append(process_time() - began)
        for name, pose in frames[0].items():
            true = world.poses()[name]
            a, b = (Cube(np.zeros(3), rotation(p.orientation)) for p in (pose, true))
            metres, radians = math.dist(pose.position, true.position), a.apart(b, 2.0)
            errors.append((1000 * metres, math.degrees(radians)))
    spreads = np.percentile(errors, [50, 95, 100], axis=0).T
    cells = [
        arm_name,
        f"{blocks} in {'towers' if arrange is towers else 'a heap'}",
        f"{len(errors)} of {scenes * blocks}",
        *(" / ".join(f"{value:.1f}" for value in spread) for spread in spreads),
        *(f"{1000 * np.median(seconds[frame::2]):.0f}" for frame in (0, 1)),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=20)
    parser.add_argument("--seed", type=int, default=500)
    args = parser.parse_args()
    print("| Arm | Blocks | Found | Position, mm | Turn, ° | First frame, ms | Next, ms |")
    print("|---" * 7 + "|")
    for arm in ("default", "panda"):
        for arrange, blocks in ((towers, 10), (towers, 24), (heap, 10)):
            print(row(arm, arrange, blocks, args.scenes, args.seed), flush=True)


if __name__ == "__main__":
    main()
