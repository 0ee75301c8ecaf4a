"""Measure the detector's error and time on rendered scenes that it has no memory of.

python benchmarks/camera.py [--scenes N] [--seed N] [--frames FOLDER]

With ``--frames``, it times saved frames instead. The folder has ``labels.json``, and for each frame
in that ``NAME.jpg`` and ``NAME.png``.
"""

import argparse
import json
import math
import random
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from time import process_time

import numpy as np

from blocks_planner.episode.tasks import block_names, random_towers
from blocks_planner.motion.profile import load_arm
from blocks_planner.motion.workspace import workspace_of
from blocks_planner.perception.cube import about_z, aligned, closeness, unit
from blocks_planner.perception.detector import Detector
from blocks_planner.perception.image_files import load_colour, load_depth
from blocks_planner.perception.optics import Camera
from blocks_planner.perception.pose import Pose, Vector
from blocks_planner.perception.snapshot import snapshot
from blocks_planner.sim.camera import Renderer, noisy, overlooking
from blocks_planner.sim.layout import lay_out, palette
from blocks_planner.sim.world import RATE, World

SIZE = 0.04
GAP = 0.004
"""Metres between the cubes of a pyramid."""
BOXES: list[Vector] = [
    (0.12, 0.04, 0.02),
    (0.06, 0.06, 0.025),
    (0.03, 0.03, 0.03),
    (0.03, 0.04, 0.06),
    (0.04, 0.04, 0.04),
]
Arrange = Callable[[World, list[str], random.Random], None]


def towers(world: World, names: list[str], rng: random.Random) -> None:
    workspace = workspace_of(world.arm, SIZE, world.table)
    poses = lay_out(random_towers(names, rng), {}, workspace, rng, world.sizes)
    world.reset(poses, palette(names, {}))


def pyramid(world: World, names: list[str], rng: random.Random) -> None:
    """Ten cubes as 4-3-2-1, facing any way."""
    radius, angle, yaw = world.arm.region.best, rng.uniform(-1, 1), rng.uniform(0, math.pi)
    x, y = radius * math.cos(angle), radius * math.sin(angle)
    seats = [
        ((k - (3 - level) / 2) * (SIZE + GAP), (level + 0.5) * SIZE)
        for level in range(4)
        for k in range(4 - level)
    ]
    poses = {
        name: Pose((x + along * math.cos(yaw), y + along * math.sin(yaw), z), about_z(yaw))
        for name, (along, z) in zip(rng.sample(names, len(names)), seats, strict=True)
    }
    world.reset(poses, palette(names, {}))


def heap(world: World, names: list[str], rng: random.Random) -> None:
    """Blocks poured on one spot, and caught as they tumble or after they have settled."""
    radius, angle = world.arm.region.best, rng.uniform(-1, 1)
    x, y = radius * math.cos(angle), radius * math.sin(angle)
    spacing = max(math.hypot(*world.edges(name)) for name in names)
    poses = {
        name: Pose(
            (rng.gauss(x, 0.025), rng.gauss(y, 0.025), spacing * (level + 0.7)),
            unit((rng.gauss(0, 1), rng.gauss(0, 1), rng.gauss(0, 1), rng.gauss(0, 1))),
        )
        for level, name in enumerate(names)
    }
    world.reset(poses, palette(names, {}))
    for _ in range(round(rng.uniform(0.3, 1.2) * RATE)):
        world.step()


SCENES = [
    (towers, 10, False),
    (towers, 24, False),
    (heap, 10, False),
    (pyramid, 10, False),
    (towers, 10, True),
    (heap, 10, True),
]


def row(arm_name: str, arrange: Arrange, blocks: int, boxes: bool, scenes: int, seed: int) -> str:
    arm, names = load_arm(arm_name), block_names(blocks)
    sizes = dict(zip(names, cycle(BOXES))) if boxes else {}
    world, renderer = World(arm, arm.table, SIZE, sizes=sizes), Renderer(overlooking(arm))
    rng, noise = random.Random(seed), np.random.default_rng(seed)
    errors, seconds = [], []
    for _ in range(scenes):
        arrange(world, names, rng)
        detector, picture = Detector(world.colours, SIZE, sizes=sizes), renderer.render(world)
        frames = []
        for images in (noisy(*picture, noise) for _ in range(2)):
            began = process_time()
            frames.append(detector.detect(renderer.camera, *images))
            seconds.append(process_time() - began)
        for name in frames[0].keys() & names:
            pose, true = frames[0][name], world.poses()[name]
            like = aligned(pose.orientation, true.orientation, world.edges(name))
            radians = 2 * math.acos(min(closeness(like, true.orientation), 1.0))
            metres = math.dist(pose.position, true.position)
            errors.append((1000 * metres, math.degrees(radians)))
    spreads = np.percentile(errors, [50, 95, 100], axis=0).T
    cells = [
        arm_name,
        f"{blocks} {'boxes' if boxes else 'cubes'}, {arrange.__name__}",
        f"{len(errors)} of {scenes * blocks}",
        *(" / ".join(f"{value:.1f}" for value in spread) for spread in spreads),
        *(f"{1000 * np.median(seconds[frame::2]):.0f}" for frame in (0, 1)),
    ]
    return f"| {' | '.join(cells)} |"


def time_frames(folder: Path) -> None:
    """Whole images, once as they are and then 50 times with fresh noise, as a video has."""
    print("| Frame | Blocks | First frame, ms | Next, mean ms | Next, worst ms |")
    print("|---" * 5 + "|")
    noise = np.random.default_rng(0)
    for frame in json.loads((folder / "labels.json").read_text()):
        name, (fx, fy, cx, cy) = frame["name"], frame["intrinsics"]
        images = load_colour(folder / f"{name}.jpg"), load_depth(folder / f"{name}.png")
        kinds = [(size, size, size) for size in frame["sizes"]]
        camera = Camera(*images[1].shape[::-1], (fx, fy), (cx, cy), Pose((0.0, 0.0, 0.0)))
        camera = snapshot(camera, *images, Detector(kinds=kinds), frame["crop"]).camera
        detector, seconds, counts = Detector(kinds=kinds), [], []
        for number in range(51):
            pair = noisy(*images, noise) if number else images
            began = process_time()
            detector.detect(camera, *pair)
            seconds.append(1000 * (process_time() - began))
            counts.append(len(detector.detections))
        first, *rest = seconds
        blocks = "-".join(map(str, sorted({min(counts), max(counts)})))
        print(f"| {name} | {blocks} | {first:.0f} | {np.mean(rest):.0f} | {max(rest):.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=20)
    parser.add_argument("--seed", type=int, default=500)
    parser.add_argument("--frames", type=Path)
    args = parser.parse_args()
    if args.frames:
        time_frames(args.frames)
        return
    print("| Arm | Blocks | Found | Position, mm | Turn, ° | First frame, ms | Next, ms |")
    print("|---" * 7 + "|")
    for arm in ("default", "panda"):
        for scene in SCENES:
            print(row(arm, *scene, args.scenes, args.seed), flush=True)


if __name__ == "__main__":
    main()
