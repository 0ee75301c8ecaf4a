"""Calibrates a camera that is 10 cm and 10° off, on MuJoCo: python benchmarks/calibrate.py

The table is 8 mm off and slopes by 0.5°, and poses have 2 mm of noise. Over ROS, the real command
runs against the stand-in robot, and its stored file is judged.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
from calibrating import answer, at_second_question, errors_left
from cell import REAL, ROBOTS
from mujoco_cell import Cell, Errors, direction
from mujoco_lock_step import LockStep

from blocks_planner.control.messages import Command
from blocks_planner.control.settings import Settings
from blocks_planner.motion.profile import load_arm

PATIENCE = 600


def in_lock_step(cell, options, seed):
    loop = LockStep(cell, Settings(cell.arm, speed=options.speed, trust_simulator=False))
    cell.hand_over("A", np.random.default_rng(seed).uniform(-0.006, 0.006, 3))
    for do in ("close", "calibrate"):
        loop.until(lambda: False, 1.0)
        loop.send(Command(do))
        loop.until(lambda: loop.status.manual.state != "running", PATIENCE)
    return loop.status.manual.reason or loop.status.calibration, cell.judge.facts()


def over_ros(twin, options, seed):
    from real_arm_harness import cell

    from blocks_planner.episode.calibration_file import stored_calibration

    robot = ROBOTS[options.robot]
    with cell({"joint_states": "acme/encoders"}, robot.arm, **REAL, **robot.limits) as acme:
        acme.launch(speed=options.speed)
        driver = {"awkward": False, "effort": robot.effort, "seed": seed}
        driver |= twin.errors._asdict() | robot.tuning._asdict()
        acme.start_robot("start: [[A]]\ngoal: ontable(A)", **driver)
        acme.ros.until(lambda: len(acme.ros.operator._reports) == 4)
        answer(process := at_second_question(acme), "")
        acme.ros.until(lambda: process.poll() is not None, PATIENCE)
        found = stored_calibration(acme.profile, twin.arm)
        return found or acme.ros.log("calibrate").splitlines()[-1], acme.truth()


def play(options, seed):
    rng = np.random.default_rng(seed)
    offset, height = (0.1 * direction(rng)).tolist(), float(rng.choice((-0.008, 0.008)))
    errors = Errors(offset, 10.0, height, 0.5, noise=0.002, latency=options.latency)
    robot = ROBOTS[options.robot]
    arm, errors = (
        load_arm(robot.arm)._replace(**REAL, **robot.limits),
        errors._replace(**robot.errors),
    )
    cell = Cell(arm, [["A"]], errors, seed, effort=robot.effort, tuning=robot.tuning)
    found, truth = (in_lock_step if options.lock_step else over_ros)(cell, options, seed)
    if isinstance(found, str):
        return f"seed {seed:3}  FAILED: {found}"
    camera, table = errors_left(cell, found)
    return (
        f"seed {seed:3}  camera {camera * 1e3:.2f} mm  table {table * 1e3:.2f} mm  residual "
        f"{found.residual * 1e3:.2f} mm  arm {truth['arm_time']:.0f} s  {truth['peak']:.1f} N"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=1, help="runs side by side")
    parser.add_argument("--robot", choices=ROBOTS, default="default", help="as in cell.py")
    parser.add_argument("--speed", type=float, default=1.0)
    parser.add_argument("--latency", type=float, default=0.0)
    parser.add_argument("--lock-step", action="store_true", help="one process, without ROS")
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        seeds = range(options.first, options.first + options.seeds)
        for line in pool.map(partial(play, options), seeds):
            print(line, flush=True)


if __name__ == "__main__":
    main()
