"""One motion and its brake under timing faults, in milliseconds: it has no physics or planning."""

import math
import random
from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
from episodes import Played

from blocks_planner.control.executor.failure import Failure
from blocks_planner.control.executor.trajectory_follower import TrajectoryFollower
from blocks_planner.control.machine import advance
from blocks_planner.control.messages import ArmCommand, Joints, Tick
from blocks_planner.control.world_model import WorldModel
from blocks_planner.episode.consent import IN_FLIGHT
from blocks_planner.episode.network import Network
from blocks_planner.episode.options import Options
from blocks_planner.motion.trajectory import Trajectory
from blocks_planner.sim.controller import Controller, Safeguard, Servo
from blocks_planner.sim.faults import Faults
from blocks_planner.sim.judge import Judge
from blocks_planner.sim.simulator import LEAST_TURN, PERIOD, RESTING_SPEED, STEPS
from blocks_planner.sim.world import RATE

ROUGH = Faults(late=0.05, lost=0.05, reorder=0.05, lag=0.03, slider=0.8)
MISHAPS = ("stop", "silence", "stop in silence", "stall")


class Stop(NamedTuple):
    """`overrun` is how far the worst joint went after the first brake, and `seconds` how long."""

    violations: list[str]
    starts: int
    overrun: float
    seconds: float


@cache
def recorded():
    """The world of an episode with drops, and the motions that were made in it."""
    episode = Played(
        "start: [[A, B, C], [D], [E, F]]\ngoal: [[F, A, D, C, E, B]]\nfaults: {drop: 0.3}", 3
    )
    motions = []

    def note(_, message):
        if isinstance(message, ArmCommand) and len(message.times) > 12:
            q = episode.simulator.world.joints()[:-1]
            rows = [q, *message.positions], [np.zeros(len(q)), *message.velocities]
            motion = Trajectory(np.array([0, *message.times]), *map(np.array, rows))
            if np.abs(episode.simulator.world.speeds()).max() < 0.1 and message.times[0] > 0.01:
                motions.append(motion.slowed(1.01))

    episode.observers.append(note)
    episode.run()
    return episode.simulator.world, motions


class Rig:
    """The executor's follower, the network, the controller and its servos."""

    def __init__(self, seed, faults, q, scheduling=0.0):
        self.belief = WorldModel(Options().settings()._replace(speed=1.0, scheduling=scheduling))
        self.held_up = 0.0
        self.arm, self.time = self.belief.arm, 0.0
        self.network, self.judge = Network(faults, seed, Counter()), Judge(recorded()[0])
        self.follower = TrajectoryFollower(
            self.belief, lambda command: self.network.post(self.time + self.held_up, "arm", command)
        )
        self.controller = Controller(self.arm.joints, q, faults.slider)
        self.servo, self.speeds = Servo(q, faults.lag), np.zeros(len(q))
        self.procedure, self.stop_at = None, math.inf
        self.braked, self.trail, self.starts = math.inf, [], 0
        self.safeguard, self.accelerations = Safeguard(0.0, seed, Counter()), []

    def step(self):
        for _ in range(STEPS):
            before, self.controller.pace = self.servo.position, self.safeguard.pace(self.time)
            self.controller.advance()
            after = self.servo.follow(self.controller.set_point)
            speeds, self.speeds = self.speeds, (after - before) * RATE
            self.accelerations.append((self.speeds - speeds) * RATE)
        self.time += PERIOD
        if self.time > self.braked:
            self.trail.append(after)
        positions = dict(zip(self.arm.joints, after.tolist(), strict=True))
        for message in Tick(self.time), Joints(self.time, positions | {self.arm.gripper.joint: 0}):
            self.network.post(self.time, "executor", message)
        for party, message in self.network.arrivals(self.time):
            (self.play if party == "arm" else self.hear)(message)

    def hear(self, message):
        belief = self.belief
        belief.hear(message)
        belief.tracker.stamp = belief.now
        if self.procedure and not belief.catching_up:
            try:
                if self.time >= self.stop_at or (self.time > 0.5 and belief.silence()):
                    raise Failure("", "")
                self.procedure = advance(self.procedure)
            except Failure:
                self.procedure, self.braked = None, self.time
                self.follower.brake()
        self.follower.attend()

    def play(self, command):
        knots = self.controller.start(command, self.servo.position, self.speeds)
        self.judge.check_trajectory(self.time, knots, self.speeds.tolist())
        travel = np.ptp(self.controller.positions[: int(RATE / self.controller.scale)], axis=0)
        if np.abs(self.speeds).max() < RESTING_SPEED and travel.max() > LEAST_TURN:
            self.starts += self.time >= self.braked + IN_FLIGHT

    def wait(self, seconds):
        for _ in range(round(seconds / PERIOD)):
            self.step()

    def start(self, motion, free=True):
        """Set off from where the arm is believed to be, as a planned motion does."""
        shifted = motion._replace(positions=motion.positions - motion.positions[0] + self.belief.q)
        planned = shifted.at(np.arange(0, shifted.duration + 0.002, 0.002))[0]

        def is_free(path):
            """Unless all is `free`, only the planned path is."""
            return free or np.abs(path[:, None] - planned).max(axis=2).min(axis=1).max() < 0.003

        self.procedure = self.follower.follow(shifted, lambda _: True, is_free)


def stop(seed, mishap, faults=ROUGH, slowed=1.0, held_up=0.0, scheduling=0.0):
    """A motion that `mishap` interrupts at a random moment, mostly straight after another.

    Its brakes alone are `held_up` by that many seconds.
    """
    rng, motions = random.Random(f"{seed} {mishap}"), recorded()[1]
    earlier, motion = (m.slowed(slowed) for m in rng.sample(motions, 2))
    first = rng.random() < 0.1
    start = motion.positions[0]
    if not first:  # The way there, backwards, so that it ends where the next motion starts.
        times, positions, velocities = (part[::-1] for part in earlier)
        earlier = Trajectory(earlier.duration - times, positions, -velocities).eased().slowed(1.1)
        start = start + positions[0] - positions[-1]
    rig = Rig(seed, faults, start, scheduling)
    rig.wait(0.5)
    if not first:
        rig.start(earlier)
        while rig.procedure:
            rig.step()
        if rig.braked < math.inf:
            return None
        rig.wait(rng.choice([0, 0, 0.1, 0.3]))
    rig.start(motion, free=rng.random() < 0.7)
    rig.wait(rng.random() ** 2 * motion.duration / faults.slider)
    until = rig.time + rng.uniform(0, 1.5)
    rig.held_up = held_up
    if mishap != "silence":
        rig.stop_at = rig.time + (rng.uniform(-0.2, 0.5) if mishap != "stop" else 0.0)
    if mishap != "stop":
        if rig.stop_at < rig.time:
            until, rig.stop_at = until + 0.2, rig.time
            rig.wait(rng.uniform(0, 0.2))
        rig.network.stall("executor" if mishap == "stall" else (Joints,), until)
    while (rig.procedure or rig.follower.braking) and rig.time < until + 20:
        rig.step()
    seconds = rig.time - max(rig.braked, until if mishap != "stop" else 0)
    rig.wait(0.1)
    overrun = np.ptp(rig.trail, axis=0).max() if rig.trail else 0.0
    return Stop(rig.judge.violations, rig.starts, float(overrun), seconds)
