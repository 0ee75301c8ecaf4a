"""What really happens in the MuJoCo cell, from its contacts and poses alone."""

import numpy as np
from mujoco_model import STEP

GRIP = 1.0
"""Newtons with which both fingers press on a cube that they hold."""
LOOSE = 0.05
"""Seconds without that after which a cube is no longer held."""
SEATED = 0.003
"""Metres by which a cube that stands may be off the height of its support."""
FALL = 2.0
"""Seconds after a drop in which a cube that falls was knocked down by it."""


class Judge:
    """``peak`` is the largest net force of the arm on the table or on one cube, over any 10 ms.

    The two sides of a grasp cancel, so on a held cube that is the force which the cube passes on,
    and its own half newton of weight. ``spike`` is the largest in one step of physics. In an impact
    the solver rattles the light cube, with steps of no force in between, so that is higher.
    ``knocked`` counts the cubes that drops have brought down.

    ``placed`` has the time at which each move ended: a cube was let go away from where it was
    taken. ``jolt`` is the highest acceleration of a joint over 10 ms, as a share of its limit.
    """

    def __init__(self, cell):
        self._cell, self._names = cell, list(cell.edges)
        self.grasps = self.drops = self.knocked = 0
        self.peak, self.peak_at, self.spike = 0.0, "", 0.0
        self._before = 0.0
        self.held, self._gripped_at, self._closed = None, 0.0, False
        self._began = self._ended = None
        self._aftermath = None
        self.placed, self._taken_from = [], None
        self.jolt, self._speeds = 0.0, cell.speeds

    @property
    def move_seconds(self):
        """How long each move took, the first from the first command."""
        return np.diff([self._began, *self.placed]).tolist() if self.placed else []

    @property
    def arm_time(self):
        """Seconds from the first command until the arm last moved."""
        return 0.0 if self._began is None else self._ended - self._began

    def commanded(self, width=None):
        """The arm has a command, or the fingers have one for ``width``."""
        self._ended = self._cell.time
        if self._began is None:
            self._began = self._ended
        if width is not None:
            closed = width < self._cell.size
            self.grasps += closed and not self._closed
            self._closed = closed

    def watch(self, readings):
        """Take in the contact sensors, with a row for each step of physics."""
        cell, count = self._cell, len(self._names)
        vectors = readings.reshape(len(readings), -1, 3)
        forces, sums = np.linalg.norm(vectors, axis=2), vectors[:, : count + 1].cumsum(axis=0)
        self.spike = max(self.spike, float(forces[:, : count + 1].max()))
        # Each window takes the steps of this period so far, and the rest of the last period's.
        net = np.linalg.norm(sums + self._before, axis=2).max(axis=0) / len(readings)
        self._before = sums[-1] - sums
        if net.max() > self.peak:
            self.peak = float(net.max())
            self.peak_at = f"on {['the table', *self._names][net.argmax()]} at {cell.time:.2f} s"
        change, self._speeds = np.abs(cell.speeds - self._speeds), cell.speeds
        allowed = np.multiply(cell.arm.acceleration, len(readings) * STEP)
        self.jolt = max(self.jolt, float((change / allowed).max()))
        if cell.moving:
            self._ended = cell.time
        grips = forces[-1, count + 1 :].reshape(2, count).min(axis=0)
        if grips.max() > GRIP:
            name = self._names[grips.argmax()]
            if name != self.held:
                self._taken_from = cell.centre(name)
            self.held, self._gripped_at = name, cell.time
        elif self.held and cell.time > self._gripped_at + LOOSE:
            if self._closed:
                self.drops += 1
                others = {n: cell.centre(n)[2] for n in self._names if n != self.held}
                self._aftermath = cell.time + FALL, others
            elif np.linalg.norm(cell.centre(self.held) - self._taken_from) > cell.size / 2:
                self.placed.append(cell.time)
            self.held = None
        if self._aftermath:
            until, heights = self._aftermath
            for name in [n for n, z in heights.items() if cell.centre(n)[2] < z - cell.size / 2]:
                del heights[name]
                self.knocked += name != self.held
            if cell.time > until:
                self._aftermath = None

    def towers(self):
        """Those that stand, each from the bottom up. A cube that is held or leans is in none."""
        cell, (origin, slope) = self._cell, self._cell.table
        edges = {name: edge for name, edge in cell.edges.items() if name != self.held}
        at = {name: slope.inv().apply(cell.centre(name) - origin) for name in edges}

        def stands(name, height):
            return abs(at[name][2] - edges[name] / 2 - height) < SEATED

        def above(lower):
            top = at[lower][2] + edges[lower] / 2
            near = (n for n in edges if np.hypot(*(at[n] - at[lower])[:2]) < edges[lower] / 2)
            return next((name for name in near if stands(name, top)), None)

        towers = [[name] for name in sorted(edges) if stands(name, 0.0)]
        for tower in towers:
            while upper := above(tower[-1]):
                tower.append(upper)
        return towers

    def facts(self):
        names = ("held", "grasps", "drops", "knocked", "peak", "peak_at", "spike", "arm_time")
        names += ("move_seconds", "jolt")
        return {name: getattr(self, name) for name in names} | {"towers": self.towers()}
