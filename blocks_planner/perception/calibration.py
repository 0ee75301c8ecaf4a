"""How a real cell differs from its profile: the camera's error, and the table's plane."""

import math
from typing import NamedTuple

from blocks_planner.perception.pose import Pose

LEVEL_STEP = 0.002
"""Metres. The working frame follows the table in such steps, since each takes a new arm model."""


class Calibration(NamedTuple):
    """In the profile's world frame, about the point ``middle`` of the region.

    ``camera`` takes a pose as it is reported to where it really is. The table top is ``height``
    metres up at the middle, and rises by ``slope`` along x and y.
    ``doubt`` is by how many metres a block there may still be off, and ``table_doubt`` the same for
    the table. ``residual`` is what ``calibrate`` left unexplained, in metres, and is None if this
    was only learned during work.
    """

    middle: tuple[float, float]
    camera: Pose = Pose((0.0, 0.0, 0.0))
    height: float = 0.0
    slope: tuple[float, float] = (0.0, 0.0)
    doubt: float = 0.0
    residual: float | None = None
    table_doubt: float = 0.0

    @property
    def level(self) -> float:
        """The height that the loop calls zero."""
        return LEVEL_STEP * round(self.height / LEVEL_STEP)

    def table_at(self, x: float, y: float) -> float:
        """The height of the table top."""
        (x0, y0), (along_x, along_y) = self.middle, self.slope
        return self.height + along_x * (x - x0) + along_y * (y - y0)

    def departure(self, other: "Calibration", radius: float) -> float:
        """The most metres by which the two differ, that far from the middle."""
        from blocks_planner.perception.cube import moved  # NumPy starts slowly

        (x0, y0), gaps = self.middle, list[float]()
        for x, y in (x0 + radius, y0), (x0 - radius, y0), (x0, y0 + radius), (x0, y0 - radius):
            ours, theirs = (moved(c.camera, Pose((x, y, 0.0))).position for c in (self, other))
            gaps += math.dist(ours, theirs), abs(self.table_at(x, y) - other.table_at(x, y))
        return max(gaps)

    def describe(self) -> str:
        """For an operator."""
        from blocks_planner.perception.cube import rotation  # NumPy starts slowly

        (x0, y0), (dx, dy, dz) = self.middle, self.camera.position
        shift = (x0 - dx, y0 - dy, -dz) @ rotation(self.camera.orientation) - (x0, y0, 0.0)
        turn = math.degrees(2 * math.acos(min(abs(self.camera.orientation[3]), 1.0)))
        x, y, z = (round(1e3 * part, 1) + 0.0 for part in shift.tolist())
        side, slope = "high" if self.height > 0 else "low", math.degrees(math.hypot(*self.slope))
        camera, table = (
            f", give or take {math.ceil(doubt * 1e3)} mm," if self.residual is None else ","
            for doubt in (self.doubt, self.table_doubt)
        )
        return (
            f"the camera sees blocks ({x:g}, {y:g}, {z:g}) mm off{camera} "
            f"and turned by {turn:.1f}°; "
            f"the table is {abs(self.height) * 1e3:.1f} mm {side}{table} and slopes by {slope:.1f}°"
        )
