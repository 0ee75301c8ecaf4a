# cython: boundscheck=False, wraparound=False, initializedcheck=False
"""What a depth image shows in and around a box. The ``.pxd`` beside it has the C types."""

import cython
import numpy as np
from cython.cimports.blocks_planner.perception.alignment import (
    beside,
    cross,
    eye_in_box,
    into_box,
    meet,
)
from cython.cimports.libc.math import copysign, fabs

RING = 2.25
"""The ring around a box lies between one margin and this many from it."""
GRAZING = cython.declare(cython.double, 0.45)  # a ray's slope to a face whose depth is smeared


class Census:
    """Sorts the pixels of a ``window``. Lengths count as equal within ``margin``.

    Lists of pixels:
        surface: those that show the box.
        screen: those that show something in front of it.
        lid: those of ``screen`` that hide its top.
        touching: those that show something against the upper third of its sides.
        ring: those around its outline.
        crowding: those of the ring that are above its middle.

    Numbers of pixels:
        area, top_area: all those of the box, and of its top.
        facing, on_top: those of ``surface`` on a face that is turned to the camera, and on its top.
        holes: those of the box that have no depth.
        through, past: those that show something behind such a face, and behind a grazed one.
        ledge: those of the ring that are level with its underside.
    """

    def __init__(self, depth, slopes, window, camera, box, half, margin):
        rows, columns = self.window = window
        self.area = self.top_area = self.facing = self.on_top = 0
        self.holes = self.through = self.past = self.ledge = 0
        self._count(
            depth, slopes, rows.start, rows.stop, columns.start, columns.stop,
            camera, box, half, margin,
        )  # fmt: skip

    def _count(self, depth, slopes, top, bottom, left, right, camera, box, half, margin):
        eye = cython.declare(cython.double[3])
        ray = cython.declare(cython.double[3])
        point = cython.declare(cython.double[3])
        face = cython.declare(cython.double[6])
        axes = cython.declare(cython.double[3][3])
        pose, edges = cython.address(box[0, 0]), cython.address(half[0])
        for column in range(4):
            for k in range(3):
                point[k] = camera[k, column]
            if column < 3:
                into_box(pose, point, axes[column])
        eye_in_box(pose, point, eye)
        found = np.empty((6, max(bottom - top, 0) * max(right - left, 0)), np.intc)
        lists, wide = found, RING * margin
        on = front = lid = near = high = around = 0
        for row in range(top, bottom):
            for column in range(left, right):
                pixel, distance = row * depth.shape[1] + column, depth[row, column]
                for k in range(3):
                    ray[k] = slopes[pixel, 0] * axes[0][k] + slopes[pixel, 1] * axes[1][k]
                    ray[k] += axes[2][k]
                    point[k] = eye[k] + distance * ray[k]
                hit = cross(eye, ray, edges, 0)
                self.area += hit.entry < hit.leave
                self.top_area += hit.entry < hit.leave and hit.face == 2
                if not distance > 0:
                    self.holes += hit.entry < hit.leave
                    continue
                aside = beside(point, edges)
                if margin < aside < wide and half[2] / 3 < point[2] < half[2] + margin:
                    lists[3, near] = pixel
                    near += 1
                if hit.entry < hit.leave:
                    slope = meet(eye, ray, edges, hit, face, face + 3)
                    behind = (distance - hit.entry) * slope
                    if max(aside, fabs(point[2]) - half[2], behind) < 1.5 * margin:
                        lists[0, on] = pixel
                        on += 1
                        self.facing += slope > GRAZING
                        self.on_top += hit.face == 2
                    elif behind < 0:
                        lists[1, front] = lists[2, lid] = pixel
                        front += 1
                        lid += hit.face == 2
                    elif _hits(eye, ray, edges, -margin / 2):
                        # A smeared side is not far behind its own face, whichever the ray meets.
                        for k in range(3):
                            if fabs(eye[k]) > half[k]:
                                behind = min(behind, half[k] - copysign(1.0, eye[k]) * point[k])
                        self.through += slope > GRAZING and behind > 1.5 * margin
                        self.past += slope <= GRAZING and behind > 2.5 * margin
                elif _hits(eye, ray, edges, wide) and not _hits(eye, ray, edges, margin):
                    lists[5, around] = pixel
                    around += 1
                    self.ledge += fabs(point[2] + half[2]) < 1.5 * margin
                    lists[4, high] = pixel
                    high += point[2] > 0
        self.surface, self.screen, self.lid = found[0, :on], found[1, :front], found[2, :lid]
        self.touching, self.crowding = found[3, :near], found[4, :high]
        self.ring = found[5, :around]


def _hits(eye, ray, half, margin):
    hit = cross(eye, ray, half, margin)
    return hit.entry < hit.leave
