"""The table top."""

from typing import NamedTuple


class Table(NamedTuple):
    """A flat rectangle at z = 0, as its least and greatest x and y in the world frame."""

    x: tuple[float, float] = (-1.0, 1.5)
    y: tuple[float, float] = (-1.25, 1.25)

    def holds(self, x: float, y: float, margin: float = 0.0) -> bool:
        """Whether the point is at least ``margin`` inside the edge."""
        return (
            self.x[0] + margin <= x <= self.x[1] - margin
            and self.y[0] + margin <= y <= self.y[1] - margin
        )
