"""Scores an episode from the physics engine alone. It shares no rule with the loop it judges."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from blocks_planner.perception.cube import Array
from blocks_planner.planning.strips import State
from blocks_planner.sim.controller import Played
from blocks_planner.sim.truth import true_atoms
from blocks_planner.sim.world import World

STRIKE_FORCE = 15.0
"""Newtons."""
SAME_EVENT = 0.5
"""Seconds within which contacts with one body are one strike, and falling blocks one collapse."""
START_TOLERANCE = 0.005
"""Radians by which a trajectory may miss the arm's position: about 2 mm at the tool."""
VELOCITY_STEP = 0.02
"""Seconds in which the servos are taken to make a step in velocity, between straight lines."""
ROUNDING = 1.01
"""The factor by which a speed or an acceleration may pass its limit."""


class Judge:
    """Counts harm on the way, and says which atoms hold. Each list describes its events.

    A strike is a *net* force between the arm and one body. The two sides of a grasp cancel, so
    what remains is the arm on something, or a held block pressed on something.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self.strikes: list[str] = []
        self.violations: list[str] = []
        self.collapses = 0
        self._struck: dict[int, float] = {}
        self._stacked: dict[str, float] = {}
        """The height at which each block was last seen to stand on another."""
        self._heights: dict[str, float] = {}
        self._collapsed = -math.inf
        self._placings = dict(world.placings)
        infos = [world.bullet.getJointInfo(world.robot.body, j) for j in world.robot.joints]
        bounds = [info[8:10] if info[8] < info[9] else (-math.inf, math.inf) for info in infos]
        self._lower, self._upper = np.transpose(bounds)

    def check_contacts(self, time: float) -> None:
        """Call after each physics step, since an impact may last only one."""
        world = self._world
        contacts = world.bullet.getContactPoints(world.robot.body)
        if sum(c[9] + abs(c[10]) + abs(c[12]) for c in contacts) <= STRIKE_FORCE:
            return
        forces: dict[int, list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
        for c in contacts:
            force = forces[c[2]]
            for axis in range(3):
                force[axis] += c[9] * c[7][axis] + c[10] * c[11][axis] + c[12] * c[13][axis]
        for body, force in forces.items():
            if (newtons := math.hypot(*force)) > STRIKE_FORCE:
                if time - self._struck.get(body, -math.inf) > SAME_EVENT:
                    name = self._name(body) or world.obstacles.get(body, "the table")
                    self.strikes.append(f"at {time:.2f} s, {newtons:.0f} N on {name}")
                self._struck[body] = time

    def check_trajectory(self, time: float, played: Played, measured: Sequence[float]) -> None:
        """Judge a trajectory as the controller plays it, for an arm of ``measured`` velocity."""
        arm, (times, positions, velocities, leaps) = self._world.arm, played
        if velocities is None:
            q, slopes = positions, np.diff(positions, axis=0) / np.diff(times)[:, None]
            steps = np.abs(np.diff(slopes, axis=0, prepend=[measured], append=0.0))
            speeds, accelerations = (
                np.abs(slopes),
                np.maximum(steps[:-1], steps[1:]) / VELOCITY_STEP,
            )
        else:
            q, *rates = _cubics(times, positions, velocities)
            speeds, accelerations = (np.abs(rate).max(axis=0) for rate in rates)
        if leaps is None:
            # What a cubic needs to make good that much of an error in its start.
            speeds[0] -= 1.5 * START_TOLERANCE / times[1]
            accelerations[0] -= 6 * START_TOLERANCE / times[1] ** 2
        too_fast = speeds > ROUNDING * np.maximum(arm.velocity, np.abs(measured))
        too_hard = accelerations > ROUNDING * np.array(arm.acceleration)
        lower, upper = np.minimum(self._lower, positions[0]), np.maximum(self._upper, positions[0])
        if (q < lower - 1e-4).any() or (q > upper + 1e-4).any():
            cause = "passes a joint's position limit"
        elif (too_fast | too_hard)[1:].any():
            cause = "passes a speed or acceleration limit"
        elif (too_fast | too_hard)[0].any() or (leaps or 0.0) > START_TOLERANCE:
            cause = "does not start where the arm is"
        else:
            return
        self.violations.append(f"at {time:.2f} s, a trajectory {cause}")

    def check_towers(self, time: float) -> None:
        """Call several times a second. A collapse is a stacked block that falls from no hand."""
        world, before = self._world, self._heights
        held = world.gripped()
        poses = world.poses()
        self._heights = {name: pose.position[2] for name, pose in poses.items()}
        for name, height in self._heights.items():
            if name == held or world.placings[name] != self._placings.get(name):
                self._stacked.pop(name, None)
            elif height < self._stacked.get(name, -math.inf) - min(world.edges(name)) / 2:
                del self._stacked[name]
                if world.near_arm(name, poses[name], 0.0):
                    continue  # It is being lowered, in a grip that one step's contacts do not show.
                if time - self._collapsed > 2 * SAME_EVENT:
                    self.collapses += 1
                self._collapsed = time
            elif (
                height > max(world.edges(name)) / 2 + min(world.edges(name)) / 4
                and abs(height - before.get(name, 0.0)) < 0.01 * world.size
            ):
                self._stacked.setdefault(name, height)
        self._placings = dict(world.placings)

    def incidents(self) -> list[str]:
        """A line for each strike and violation."""
        strikes = (f"strike {text}" for text in self.strikes)
        return [*strikes, *(f"violation {text}" for text in self.violations)]

    def atoms(self) -> State:
        """The relations that really hold."""
        return true_atoms(self._world)

    def _name(self, body: int) -> str | None:
        return next((name for name, block in self._world.blocks.items() if block == body), None)


def _cubics(times: Array, positions: Array, velocities: Array) -> tuple[Array, Array, Array]:
    """Position, velocity and acceleration at seven moments of each cubic Hermite segment."""
    spans, start, end = np.diff(times)[:, None], velocities[:-1], velocities[1:]
    mean = np.diff(positions, axis=0) / spans
    square, cube = (3 * mean - 2 * start - end) / spans, (start + end - 2 * mean) / spans**2
    t = np.linspace(0, spans, 7)
    return (
        positions[:-1] + t * (start + t * (square + t * cube)),
        start + t * (2 * square + 3 * t * cube),
        2 * square + 6 * t * cube,
    )
