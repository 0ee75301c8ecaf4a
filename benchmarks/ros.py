"""Measures the nodes over DDS, as separate processes: python benchmarks/ros.py [PART ...]

Times are by the wall clock, as a listener on the topics sees them, so each line gives the load too.
"""

import argparse
import math
import os
import random
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from ros_harness import isolate, system
from std_msgs.msg import String

from blocks_planner.control.messages import ACTIVE, ArmCommand, Goal, Outcome, Plan, Status
from blocks_planner.episode.campaign import Trial
from blocks_planner.ros.episode import play
from blocks_planner.ros.executables import MACHINES
from blocks_planner.ros.sim_node import MEDDLE
from blocks_planner.sim.simulator import Meddle


def names(count):
    return [f"b{i}" for i in range(count)]


def towers(blocks, height):
    return [blocks[i : i + height] for i in range(0, len(blocks), height)]


def at_rest(ros, count, height=2, speed=1.0):
    ros.watch(Outcome)
    ros.simulate(f"start: {towers(names(count), height)}\ngoal: ontable(b0)", speed)
    ros.reach("goal_reached")


def say(what, figures):
    print(f"{what}: {figures} (load {os.getloadavg()[0]:.1f})", flush=True)


def spread(seconds):
    middle, worst = statistics.median(seconds), max(seconds)
    return f"median {middle * 1e3:.0f} ms, worst {worst * 1e3:.0f} ms of {len(seconds)}"


def until_command(ros, act):
    """Seconds from ``act`` to the next trajectory for the arm."""
    sent, began = len(ros.heard[ArmCommand]), time.monotonic()
    act()
    ros.until(lambda: len(ros.heard[ArmCommand]) > sent)
    return time.monotonic() - began


def halt(ros):
    ros.call("cancel")
    ros.until(lambda: ros.last(Outcome).state != "running")


def goal():
    """Each goal is new, and finds the nodes dozing."""
    rng, times = random.Random(0), []
    with system() as ros:
        at_rest(ros, 10)
        ros.watch(ArmCommand)
        ros.publisher("goal", String)  # Leaves this process's discovery out of the times.
        for _ in range(12):
            ros.operator.until(bool, 2.0)
            message = Goal(str(towers(rng.sample(names(10), 10), 4)))
            times.append(until_command(ros, lambda message=message: ros.send(message)))
            halt(ros)
    say("goal to first trajectory, 10 blocks", spread(times))


def drop():
    times = []
    with system() as ros:
        ros.watch(ArmCommand, Outcome)
        ros.simulate(f"start: {towers(names(10), 1)}\ngoal: on(b0, b9)", 1.0)
        ros.publisher("sim/meddle", String)
        for _ in range(10):
            ros.phase("carry")
            ros.operator.until(bool, 0.3)
            times.append(until_command(ros, lambda: ros.send(Meddle("drop"), MEDDLE)))
            ros.until(lambda: ros.last(Outcome).state == "done")
            halt(ros)
            ros.call("sim/reset")
    say("drop to the braking trajectory, 10 blocks", spread(times))


def answer():
    times = []
    with system(planner="bfs") as ros:
        at_rest(ros, 12)
        ros.watch(Plan)
        for _ in range(8):
            goal_id = ros.operator.send_goal(str([names(12)[::-1]])).goal_id
            ros.until(lambda goal_id=goal_id: ros.last(Plan).goal_id == goal_id)
            began = time.monotonic()
            ros.call("cancel")
            ros.reach("cancelled")
            times.append(time.monotonic() - began)
    say("cancel to its status, during a long search", spread(times))


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(process):
    """Its own memory, without the libraries, whose pages come and go."""
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return sum(int(s.split()[1]) for s in lines if s.startswith(("RssAnon", "VmSwap"))) / 1e3


def idle(seconds=10):
    for count in (10, 24):
        with system() as ros:
            at_rest(ros, count, 3)
            time.sleep(2)
            before = sum(cpu_seconds(ros.processes[name]) for name in MACHINES)
            time.sleep(seconds)
            used = sum(cpu_seconds(ros.processes[name]) for name in MACHINES) - before
        say(f"three idle nodes, {count} blocks", f"{used / seconds:.1%} of a core")


def memory():
    """Each fifth goal is reached. The others are replaced as soon as the arm is sent off."""
    rng = random.Random(0)
    with system() as ros:
        at_rest(ros, 4, 1, speed=3.0)
        ros.watch(ArmCommand)
        for number in range(1, 201):
            ros.operator.send_goal("on({}, {})".format(*rng.sample(names(4), 2)))
            sent = len(ros.heard[ArmCommand]) if number % 5 else math.inf
            ros.until(
                lambda sent=sent: (
                    len(ros.heard[ArmCommand]) > sent or ros.last(Status).status not in ACTIVE
                )
            )
            if ros.last(Status).failed:
                say(f"goal {number} failed", ros.last(Status).reason)
            if number in (20, 100, 200):
                sizes = (f"{name} {megabytes(p):.1f} MB" for name, p in ros.processes.items())
                say(f"after {number} goals", ", ".join(sizes))


def episodes():
    isolate()
    trials = [Trial(seed, rates=(("drop", 0.2),)) for seed in range(20)]
    for how, run in (
        ("in one process", lambda trial: trial.episode().run()),
        ("over ROS at speed 3", lambda trial: play(trial, speed=3.0, namespace=f"e{trial.seed}")),
    ):
        reports = list(map(run, trials))
        failed = {t.seed: r.status for t, r in zip(trials, reports, strict=True) if not r.reached}
        moves, drops = (
            sum(r.moves for r in reports),
            sum(r.faults.get("drop", 0) for r in reports),
        )
        figures = f"{20 - len(failed)} reached, {moves} moves, {drops} drops, failures {failed}"
        say(f"20 episodes with drop 0.2 {how}", figures)


PARTS = {part.__name__: part for part in (goal, drop, answer, idle, memory, episodes)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    for name in parser.parse_args().parts or PARTS:
        PARTS[name]()
