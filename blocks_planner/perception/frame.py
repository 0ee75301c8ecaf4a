"""One pair of colour and depth images over the table, and which pixels blocks have taken."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocks_planner.perception import segments
from blocks_planner.perception.alignment import Sample
from blocks_planner.perception.census import RING, Census
from blocks_planner.perception.cube import Array, transform
from blocks_planner.perception.optics import Camera, slopes_of
from blocks_planner.perception.pose import Vector
from blocks_planner.perception.shape import Cuboid
from blocks_planner.perception.watch import SHIFT, tiles_of

Pixels = NDArray[np.intc]
"""Indices into the flattened image."""

LEAST_PIXELS = 16
"""Fewer could be noise."""
MOST_POINTS, MOST_RIM = 180, 100
"""A fit uses no more of a segment's pixels, and of those along its outline."""
RAISED = 0.3
"""Whatever is lower than this share of the thinnest block is the table."""
STEP = 5
"""Standard deviations of depth from which two neighbours lie on different things."""
GRID = 0.006
"""Radians between the pixels that are enough to show an obstacle."""
TOP_SHARE = 0.15
"""A block's top shows if this share of its pixels is that high."""
SHADE = 0.65
"""About how bright a side is beside a top, under light from above."""
ROUNDING = 0.003
"""Metres over which a depth camera rounds an edge off."""


class Segment(NamedTuple):
    """Pixels that hang together, and the ``label`` that they have in their frame."""

    label: int
    pixels: Pixels


class Frame:
    """``camera`` is posed in the table's frame. ``depth`` is in metres, give or take ``noise``.

    ``sources`` gives each pixel's colour pixel. Lengths count as equal within ``margin``. Only
    segments that reach into the ``changed`` tiles are listed.
    """

    def __init__(
        self,
        camera: Camera,
        colour: NDArray[np.uint8],
        sources: Pixels,
        depth: NDArray[np.float32],
        noise: float,
        thinnest: float,
    ) -> None:
        self.camera, self.noise, self.margin = camera, noise, 2 * noise
        self._colour, self.sources, self._depth = colour.reshape(-1, 3), sources, depth
        self.changed = np.ones(tiles_of(depth), bool)
        self._slopes = slopes_of(camera).reshape(-1, 2)
        self._pose = transform(camera.pose)[:3]
        self.labels = np.empty(depth.size, np.intc)
        self.taken = np.zeros(depth.size, np.uint8)
        self._lowest = RAISED * thinnest - camera.pose.position[2]

    def segments(self, by_colour: bool) -> list[Segment]:
        """What stands on the table and is not taken, parted by depth and perhaps by colour."""
        labels, up = self.labels, self._pose[2]
        segments.mark_raised(self._depth, self._slopes, up, self._lowest, self.taken, labels)
        pixels, ends = np.empty_like(labels), np.empty(len(labels) // LEAST_PIXELS + 1, np.intc)
        count = segments.grow(
            self._depth, self._colour, self.sources, by_colour, STEP * self.noise, LEAST_PIXELS,
            self.changed.view(np.uint8), SHIFT, labels, pixels, ends,
        )  # fmt: skip
        found = (Segment(n + 1, pixels[ends[n] : ends[n + 1]]) for n in range(count))
        return sorted(found, key=lambda segment: -len(segment.pixels))

    def free(self, pixels: Pixels) -> Pixels:
        """Those that no block has taken."""
        return pixels[self.taken.take(pixels) == 0]

    def points(self, pixels: Pixels) -> Array:
        """What the pixels show, in the table's frame."""
        return self._pose[:, 3] + self._rays(pixels) * self._depth.take(pixels)[:, None]

    def unexplained(self) -> Array:
        """For a grid of the raised pixels that no block has taken: x, y, z and the area of each."""
        stride = max(1, round(GRID * self.camera.focal[0]))
        rows, columns = np.nonzero(self._depth[::stride, ::stride] > 0)
        pixels = self.free(((rows * self.camera.width + columns) * stride).astype(np.intc))
        areas = (self._depth.take(pixels) * stride / self.camera.focal[0]) ** 2
        points = np.column_stack([self.points(pixels), areas])
        return points[points[:, 2] > self._lowest + self.camera.pose.position[2] + self.margin]

    def pitch(self, pixels: Pixels) -> float:
        """The width of a pixel on what they show, in metres."""
        return self._depth.item(pixels[len(pixels) // 2]) / self.camera.focal[0]

    def colour(self, pixels: Pixels) -> Vector:
        """Their median red, green and blue, from 0 to 1."""
        sources = self.sources.take(pixels[:: len(pixels) // 50 + 1])
        some = np.sort(self._colour.take(sources, axis=0), axis=0)
        red, green, blue = some[len(some) // 2].tolist()
        return red / 255, green / 255, blue / 255

    def paint(self, box: Cuboid, pixels: Pixels) -> Vector:
        """The colour of the ``pixels`` of a block as its top has it, or would have."""
        some = pixels[:: len(pixels) // 100 + 1]
        on_top = self.points(some)[:, 2] > box.top - self.noise
        if not box.level or on_top.mean() > TOP_SHARE:
            return self.colour(some[on_top] if box.level else some)
        red, green, blue = colour = self.colour(some)
        gain = 1 / max(SHADE, *colour)
        return red * gain, green * gain, blue * gain

    def sample(self, pixels: Pixels) -> Sample:
        """What a box is fitted to. The pixels must be of one segment."""
        pitch = self.pitch(pixels)
        border, reach = np.empty((4 * len(pixels), 3), np.intc), max(1, round(ROUNDING / pitch))
        count = segments.outline(
            self._depth, self.labels, self.taken, pixels, self.margin, reach, border
        )
        some, border = _spread(pixels, MOST_POINTS), _spread(border[:count], MOST_RIM).T
        points, rim = np.empty((len(some), 4)), np.empty((border.shape[1], 7))
        points[:, :3], points[:, 3] = self._rays(some), self._depth.take(some)
        inner, outer, rim[:, 3:6] = self._rays(border)
        rim[:, :3], rim[:, 6] = (inner + outer) / 2, self._depth.take(border[2])
        blur = max(pitch / 2, 0.6 * self.noise)
        return Sample(points, rim, self.camera.pose.position, self.noise, blur)

    def census(self, box: Cuboid) -> Census:
        """What the depth shows in and around ``box``."""
        window = self.camera.window(box.corners(RING * self.margin))
        return Census(
            self._depth, self._slopes, window, self._pose, box.matrix, box.lying.form, self.margin
        )

    def shows(self, box: Cuboid) -> bool:
        """Whether the middle of ``box`` is in the image."""
        x, y = self.camera.project([box.position])[0].tolist()
        return 0 <= x < self.camera.width and 0 <= y < self.camera.height

    def sides(self, box: Cuboid, touching: Pixels) -> float:
        """Along how many sides of ``box`` those of a census's pixels lie that show no block."""
        free, band = self.free(touching), box.lying.width * (RING - 1) * self.margin
        return len(free) * self.pitch(free) ** 2 / band if len(free) else 0.0

    def _rays(self, pixels: Pixels) -> Array:
        return self._slopes.take(pixels, axis=0) @ self._pose[:, :2].T + self._pose[:, 2]


def _spread(rows: Pixels, most: int) -> Pixels:
    return rows if len(rows) <= most else rows.take(np.arange(most) * len(rows) // most, axis=0)
