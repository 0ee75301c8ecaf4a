"""Fits boxes of known sizes to a sample of pixels.

Depths place the faces and the outline places the edges, so one face with two edges is enough.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from blocks_planner.perception.alignment import Sample
from blocks_planner.perception.cube import penetration
from blocks_planner.perception.shape import Cuboid, Lying

SLIDING, LEVEL, FREE = 0b100011, 0b100111, 0b111111
"""What a fit may change: x, y and yaw; the height as well; or everything."""
NEAREST, TOP, FOOT = (0, 0), (0, 3), (4, 7)
"""The corners of a box by which it is first placed: a tumbled one, and a level one."""
TRIES = 2
"""How many of the best starts are refined, for each way to lie."""
HOPELESS = 1.3
"""A start that costs this many times the best one is not worth refining."""
FITTING, TRACED = 0.85, 0.5
"""The shares of the points and of the rim that a sure fit explains."""
NOISY = 0.8
"""The most that noise makes each point or rim ray cost."""
DECISIVE = 15.0
"""A pose that costs this much more than another is ruled out."""
DISTINCT = 0.25
"""Two fits whose corners are this many block widths apart are different answers."""
TOPPED = 0.3
"""A box's top shows, and fixes its height, if it has this share of the points on the box."""
TILTED = 0.55
"""A tilt must bring the cost down to this share, since a camera's errors are not all noise."""
LEAST_TILT = math.radians(4)
"""Rounded edges can feign this much."""
SUNK = 0.36
"""No block lies this share of its thinnest edge below the table."""
PROBE, FELT = 0.1, 4.0
"""A shift by this many block widths must cost this much, or the box is free to slide."""


class Fit(NamedTuple):
    """A ``box`` with its cost. The shares are those that ``Sample`` describes.

    It is ``borne`` if its height is not in doubt: its top shows, or it is settled.
    """

    box: Cuboid
    cost: float
    fitting: float
    on_top: float
    overhung: float
    traced: float
    borne: bool = False

    @property
    def rank(self) -> float:
        """The cost, with the prior that most blocks stand on their proper face."""
        return self.cost + (0.0 if self.box.lying.upright else 2 * DECISIVE)

    @property
    def sure(self) -> bool:
        """Whether it explains the sample so well that it is not sought tumbled."""
        return self.fitting > FITTING and self.traced > TRACED


def refine(sample: Sample, box: Cuboid, free: int, rough: bool = False) -> Fit:
    """The best fit near ``box``. A ``rough`` start may be several millimetres off."""
    matrix = box.matrix.copy()
    cost = sample.refine(matrix, box.lying.form, free, rough)
    shares = sample.fitting, sample.on_top, sample.overhung, sample.traced
    return Fit(Cuboid(matrix, box.lying), cost, *shares)


def best_fits(sample: Sample, lyings: Sequence[Lying], tumbled: bool) -> list[Fit]:
    """Fits from starts all round, the best first. They are level unless the pixels prove a tilt."""
    fits = _search(sample, lyings, TOP)
    if not (fits and fits[0].on_top > TOPPED and fits[0].fitting > FITTING / 2):
        # If its top is hidden, only its foot says where a block is.
        fits = sorted(fits + _search(sample, lyings, FOOT), key=lambda fit: fit.cost)
    if not (fits and is_clean(sample, fits[0])):
        level = fits[0].cost if fits else math.inf
        tilted = [
            refine(sample, fit.box, FREE) for fit in fits[:1] if not fit.box.lying.solid.round
        ]
        if tumbled and not (fits and fits[0].sure) and not _exact(sample, tilted):
            tilted += _search(sample, lyings, NEAREST)
        for fit in tilted:
            if fit.cost < TILTED * level:
                flat = refine(sample, fit.box.laid_flat(), LEVEL, rough=True)
                leans = np.abs(fit.box.matrix[2, :3]).max() < math.cos(LEAST_TILT)
                fits.append(fit if leans and fit.cost < TILTED * flat.cost else flat)
    return sorted((fit for fit in fits if not _sunk(fit.box, SUNK)), key=lambda fit: fit.rank)


def at_height(sample: Sample, box: Cuboid, bottom: float) -> Fit:
    """The best fit near a level ``box`` whose underside is at that height."""
    return refine(sample, box.moved((0.0, 0.0, bottom - box.bottom)), SLIDING)


def settled(sample: Sample, fit: Fit, others: Iterable[Cuboid]) -> Fit:
    """``fit`` on the table, or on or under one of ``others``, if the pixels allow that as well.

    Where only the middle of a side shows, they leave its height open.
    """
    box, height = fit.box, fit.box.lying.height
    if not box.level or fit.on_top > TOPPED:
        return fit._replace(borne=box.level)
    bottoms = [0.0]
    for other in others:
        if other.level and math.dist(box.position[:2], other.position[:2]) < other.lying.radius:
            bottoms += [other.top, other.bottom - height]
    bottom = min(bottoms, key=lambda bottom: abs(bottom - box.bottom))
    if abs(bottom - box.bottom) > height / 2:
        return fit
    resting = at_height(sample, box, bottom)
    # A free fit slides to cover the most of a side that goes on over several blocks.
    allowed = fit.cost / max(fit.fitting, 0.5) + DECISIVE
    return resting._replace(borne=True) if resting.cost < allowed else fit


def parted(sample: Sample, fit: Fit, others: Iterable[Cuboid]) -> Fit:
    """``fit`` slid out of the ``others`` beside it, if the pixels allow that.

    No edge shows between alike blocks that touch.
    """
    for other in others:
        box = fit.box
        reach = math.hypot(*box.lying.half[:2]) + math.hypot(*other.lying.half[:2])
        near = math.dist(box.position[:2], other.position[:2]) < reach
        abreast = other.bottom < box.position[2] < other.top
        if near and abreast and box.level and (depth := penetration(box.box, other.box)) > 0:
            away = np.subtract(box.position, other.position) @ box.matrix[:, :2]
            axis = int(np.argmax(np.abs(away) - box.lying.half[:2]))
            slid = box.moved(math.copysign(depth, away[axis]) * box.matrix[:, axis])
            cost = sample.cost(slid.matrix, slid.lying.form)
            if cost < fit.cost + 2 * DECISIVE:
                fit = fit._replace(box=slid, cost=cost)
    return fit


def is_clean(sample: Sample, fit: Fit) -> bool:
    """Whether it costs so little that no tilt could be proved."""
    return fit.cost < TILTED * NOISY * sample.size


def is_firm(sample: Sample, fit: Fit) -> bool:
    """Whether the pixels hold the box in place. What bears a level one will fix its height."""
    box, probe = fit.box, PROBE * fit.box.lying.width
    probes = [(3, probe)] if not box.level else [(2, probe)] + [(3, 2 * probe)] * (not fit.borne)
    return all(
        sample.firmness(box.matrix, box.lying.form, axes, shift) > fit.cost + FELT
        for axes, shift in probes
    )


def rivals(fit: Fit, fits: Sequence[Fit]) -> list[Fit]:
    """Those that are nearly as good as ``fit``, and yet another answer."""
    close = [other for other in fits if other is not fit and 0 <= other.rank - fit.rank < DECISIVE]
    return [other for other in close if _apart(fit.box, other.box) > DISTINCT * fit.box.lying.width]


def _apart(a: Cuboid, b: Cuboid) -> float:
    """How far a corner moves from one to the other. What bears a level box will fix its height."""
    if a.level and b.level:
        b = b.moved((0.0, 0.0, a.bottom - b.bottom))
    return float(cdist(a.corners(), b.corners()).min(axis=1).max())


def _search(sample: Sample, lyings: Sequence[Lying], corners: tuple[int, int]) -> list[Fit]:
    starts, level = [], corners != NEAREST
    for lying in lyings:
        matrices = (lying.level if level else lying.tumbled).copy()
        costs = np.empty(len(matrices))
        sample.place(matrices, lying.form, *corners, costs)
        # Neighbouring yaws lead to one fit, so only the best of each dip is taken.
        row = costs.tolist()
        dips = [(c, k) for k, c in enumerate(row) if c <= min(row[k - 1], row[k + 1 - len(row)])]
        boxes = [(cost, Cuboid(matrices[k], lying)) for cost, k in sorted(dips)[:TRIES]]
        starts += [(cost, box) for cost, box in boxes if not _sunk(box, 1.5 * SUNK)]
    fits: list[Fit] = []
    for cost, box in sorted(starts, key=lambda start: start[0]):
        if cost > HOPELESS * min(start[0] for start in starts) + DECISIVE:
            break
        if level or not _exact(sample, fits):
            fits.append(refine(sample, box, LEVEL if level else FREE, rough=True))
    return sorted((fit for fit in fits if not _sunk(fit.box, SUNK)), key=lambda fit: fit.cost)


def _exact(sample: Sample, fits: Sequence[Fit]) -> bool:
    return any(fit.cost < NOISY * sample.size for fit in fits)


def _sunk(box: Cuboid, share: float) -> bool:
    return box.bottom < -share * box.lying.thinnest
