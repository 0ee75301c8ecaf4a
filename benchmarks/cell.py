"""Five-block towers in a MuJoCo cell with errors: python benchmarks/cell.py [ROW ...]

The nodes have a real arm's defaults at speed 1, and know nothing of the errors. An operator resumes
once, at the start. Over ROS the cell keeps to the wall clock, so an overloaded computer makes the
nodes late: each row gives the load, and the share of the time that the cell itself lost.

The robots are the two built-in arms with stiff position servos, and these: "moveit" is the Panda
under MoveIt's limits; "franka" is that under franka_ros2's effort control, with 0.2 N m of friction
in each joint; "lagging" is that with position servos that lag by 50 ms; "milliamperes" reports its
efforts in those; and "hobby" has 4,096 counts a turn, a dead band of 0.18 degrees and no efforts.
"""

import argparse
import math
import os
import random
import statistics
import sys
import time
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
from mujoco_cell import Cell, Errors, direction
from mujoco_controller import Tuning
from mujoco_lock_step import LockStep

from blocks_planner.control.messages import Command, Dispatch, Goal, Plan, Status, Verdict
from blocks_planner.control.narration import Narrator
from blocks_planner.control.settings import Settings
from blocks_planner.episode.tasks import random_towers
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.profile import load_arm

ROWS = {
    "none": lambda rng: Errors(),
    "camera": lambda rng: Errors(camera_offset=(0.010 * direction(rng)).tolist()),
    "table": lambda rng: Errors(table_height=0.012 * sign(rng)),
    "cubes": lambda rng: Errors(oversize=0.001),
    "lab": lambda rng: Errors(
        camera_offset=(0.010 * direction(rng)).tolist(),
        camera_turn=math.degrees(0.02),
        table_height=0.008,
        table_slope=math.degrees(0.005),
        noise=0.001,
        latency=0.1,
        size_tolerance=0.0005,
        drop=0.2,
    ),
    "all": lambda rng: Errors(
        camera_offset=(0.006 * direction(rng, 2) + (0, 0, 0.003 * sign(rng))).tolist(),
        camera_turn=1.0,
        table_slope=0.5,
        noise=0.002,
        latency=0.2,
        size_tolerance=0.0005,
        sag=0.5,
        hiding=True,
        drop=0.2,
    ),
}
MOVEIT = {
    "velocity": (2.0, 1.0, 1.5, 1.25, 2.5, 1.5, 2.5),
    "acceleration": (3.75, 1.875, 2.5, 3.125, 3.75, 5.0, 5.0),
}


class Robot(NamedTuple):
    """``limits`` replace the profile's, and ``errors`` are added to the row's."""

    arm: str = "default"
    limits: Mapping = {}
    errors: Mapping = {}
    effort: float = 1.0
    tuning: Tuning = Tuning()


ROBOTS = {
    "default": Robot(),
    "panda": Robot("panda"),
    "moveit": Robot("panda", MOVEIT),
    "franka": Robot(
        "panda", MOVEIT, {"friction": 0.2}, tuning=Tuning(effort_control=True, update_rate=500)
    ),
    "milliamperes": Robot(effort=1000.0),
    "hobby": Robot(
        errors={"encoder": math.tau / 4096, "dead_band": math.radians(0.18)}, effort=0.0
    ),
    "lagging": Robot("panda", MOVEIT, {"lag": 0.05}),
}
REAL = {key: Arm._field_defaults[key] for key in ("latency", "release_height")}
"""The simulated arms' profiles tighten these. A real arm's has the defaults."""
EXTRA_GRASPS, GENTLE = 2, 30.0
"""The most extra grasps and the most newtons of an episode that passes."""
PATIENCE, STANDING = 700.0, 1.0
"""Seconds that an episode may take, and for which its tower must stand afterwards."""


def sign(rng):
    return float(rng.choice((-1, 1)))


class Task:
    """Two to five towers, to be made into one. It observes the episode for the plan's length."""

    def __init__(self, row, robot, seed, verbose):
        rng = random.Random(f"cell {seed}")
        self.start = [list(tower) for tower in random_towers("ABCDE", rng, (2, 5))]
        self.tower = rng.sample("ABCDE", 5)
        pairs = zip(self.tower[1:], self.tower, strict=False)
        self.goal = ", ".join(f"on({upper}, {lower})" for upper, lower in pairs)
        self.seed, self.robot = seed, robot
        self.errors = ROWS[row](np.random.default_rng(seed))._replace(**robot.errors)
        self.moves, self._narrator = 0, Narrator() if verbose else None
        if verbose:
            print(f"from {self.start} with {self.errors}")

    def hear(self, seconds, message):
        if isinstance(message, Plan) and not self.moves:
            self.moves = len(message.steps)
        for line in self._narrator.lines(message) if self._narrator else ():
            print(f"{seconds:7.2f} {line.topic:>10}  {line.text}", flush=True)

    def score(self, truth, status):
        """A drop costs one grasp, and one more for each block that it knocks down."""
        extra = truth["grasps"] - self.moves - truth["drops"] - truth["knocked"]
        built = truth["towers"] == [self.tower] and status.status == "goal_reached"
        facts = {"seed": self.seed, "built": built, "extra": max(extra, 0), "status": status}
        return truth | facts | {"moves": self.moves}


def is_over(status):
    return status.failed or status.status == "goal_reached"


def in_lock_step(task, options):
    robot = task.robot
    arm = load_arm(robot.arm)._replace(**REAL, **robot.limits)
    cell = Cell(arm, task.start, task.errors, task.seed, effort=robot.effort, tuning=robot.tuning)
    loop = LockStep(cell, Settings(arm, speed=1.0, trust_simulator=False), [task.hear])
    loop.until(lambda: False, 1.0)
    loop.send(Goal(task.goal))
    loop.until(lambda: loop.status.status == "paused", 5.0)
    loop.send(Command("resume"))
    loop.until(lambda: is_over(loop.status), PATIENCE)
    status = loop.status
    loop.until(lambda: False, STANDING)
    return task.score(cell.judge.facts() | {"log": loop.rejections, "lost": 0.0}, status)


def over_ros(task, options):
    from real_arm_harness import cell

    robot = task.robot
    with cell({"joint_states": "acme/encoders"}, robot.arm, **REAL, **robot.limits) as acme:
        ros, began = acme.ros, time.monotonic()
        ros.watch(Plan, *((Dispatch, Verdict) if options.verbose else ()))
        ros.operator.observers.append(lambda message: task.hear(time.monotonic() - began, message))
        acme.launch(speed=1.0)
        scenario = f"start: {task.start}\ngoal: [{task.tower}]"
        driver = {"awkward": False, "effort": robot.effort, "seed": task.seed}
        acme.start_robot(scenario, **driver, **task.errors._asdict(), **robot.tuning._asdict())
        acme.offer(task.goal)
        ros.call("resume")
        ros.operator.until(lambda: is_over(ros.last(Status)), PATIENCE)
        status = ros.last(Status)
        ros.operator.until(lambda: False, STANDING)
        if options.verbose:
            print(ros.log("bridge_node"), ros.log("executor_node"), sep="")
        return task.score(acme.truth(), status)


def play(options, row, seed):
    robot = ROBOTS[options.robot]
    task = Task(row, robot if options.effort else robot._replace(effort=0.0), seed, options.verbose)
    try:
        return (in_lock_step if options.lock_step else over_ros)(task, options)
    except AssertionError as error:  # The harness gave up waiting, or a node crashed.
        return {"seed": seed, "error": str(error)[-2000:]}


def pace(results):
    """Seconds a move from the third on, when the arm has learned its cell. Drops would blur it."""
    moves = [time for r in results if not r["drops"] for time in r["move_seconds"][2:]]
    return f"{statistics.mean(moves):.1f} s a move" if moves else "no timed move"


def describe(result):
    if "error" in result:
        return f"seed {result['seed']:3}  DID NOT RUN TO ITS END: {result['error']}"
    status, rejected = result["status"], set(result["log"]) - {"command"}
    return (
        f"seed {result['seed']:3}  {'built' if result['built'] else 'NOT BUILT':9}  "
        f"{result['moves']} moves, {result['drops']} drops, {result['extra']} extra grasps  "
        f"{result['peak']:5.1f} N {result['peak_at']} (one step: {result['spike']:.0f} N)  "
        f"arm {result['arm_time']:.1f} s, {pace([result])}, "
        f"{result['jolt']:.1f} of the acceleration limit  "
        f"{status.status}{': ' if status.reason else ''}{status.reason}"
        + "".join(f"; a trajectory was rejected: {why}" for why in rejected)
    )


def summary(row, results):
    ran = [result for result in results if "error" not in result]
    if not ran:
        return f"{row}: nothing ran"
    built = [result for result in ran if result["built"]]
    passed = [r for r in built if r["extra"] <= EXTRA_GRASPS and r["peak"] <= GENTLE]
    return (
        f"{row}: {len(built)} of {len(results)} built, {len(passed)} of them with at most "
        f"{EXTRA_GRASPS} extra grasps and {GENTLE:g} N; at worst {max(r['extra'] for r in ran)} "
        f"extra grasps and {max(r['peak'] for r in ran):.1f} N; median arm time "
        f"{statistics.median(r['arm_time'] for r in ran):.1f} s; "
        f"{pace(ran)} from the third on (load {os.getloadavg()[0]:.1f}, "
        f"time lost {max(r['lost'] for r in ran):.1%})"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)} (default: each)"
    )
    parser.add_argument("--seeds", type=int, default=20, help="episodes in a row")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=1, help="episodes side by side")
    parser.add_argument("--robot", choices=ROBOTS, default="default")
    parser.add_argument("--no-effort", dest="effort", action="store_false", help="publish none")
    parser.add_argument("--lock-step", action="store_true", help="one process, without ROS")
    parser.add_argument("--verbose", action="store_true", help="narrate each episode")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no row is called {', '.join(sorted(unknown))}")
    seeds = range(options.first, options.first + options.seeds)
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        rows = {row: pool.map(partial(play, options, row), seeds) for row in options.rows or ROWS}
        for row, episodes in rows.items():
            results = []
            for result in episodes:
                results.append(result)
                print(f"  {describe(result)}", flush=True)
            print(summary(row, results), flush=True)


if __name__ == "__main__":
    main()
