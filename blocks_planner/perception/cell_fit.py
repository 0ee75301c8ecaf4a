"""Fits the camera's error and the table's plane to what the hand has felt and the camera has seen.

The unknowns are a shift and a turn of the reported poses about the region's middle, and the
table's height and slope. Every measurement is linear in the camera's matrix and in the plane.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blocks_planner.perception.calibration import Calibration
from blocks_planner.perception.cube import Array, from_rotation_vector, pose_of, rotation

UP = np.array([0.0, 0.0, 1.0])
STEP = 1e-6
"""Metres or radians, for derivatives."""
ROUNDED = 0.0005
"""Metres to which a stated doubt is rounded up."""
CONVERGED, MOST_STEPS = 1e-4, 30
"""After a step that turns the camera by fewer radians, the next would change nothing."""


class Spread(NamedTuple):
    """Standard deviations before any measurement, in metres and radians."""

    shift: float
    turn: float
    height: float
    slope: float


class Measurement(NamedTuple):
    """``terms`` times the camera's 3x4 matrix and the plane's three numbers is ``value``.

    ``sigma`` is its standard deviation in metres.
    """

    terms: Array
    value: float
    sigma: float

    def __sub__(self, other: "Measurement") -> "Measurement":
        """What is left if both are off by the same unknown amount."""
        sigma = float(np.hypot(self.sigma, other.sigma))
        return Measurement(self.terms - other.terms, self.value - other.value, sigma)


def aligned_with(seen: ArrayLike, point: ArrayLike, axis: Array, sigma: float) -> Measurement:
    """A block that is reported at ``seen`` is really level with ``point`` along ``axis``."""
    terms = np.append(np.outer(axis, np.append(seen, 1.0)), np.zeros(3))
    return Measurement(terms, float(axis @ np.asarray(point)), sigma)


def table_through(point: ArrayLike, sigma: float) -> Measurement:
    """The table top has been felt at ``point``."""
    x, y, z = np.asarray(point)
    return Measurement(np.append(np.zeros(12), (1.0, x, y)), z, sigma)


def on_table(seen: ArrayLike, xy: ArrayLike, half: float, sigma: float) -> Measurement:
    """A block that is reported at ``seen`` lies on the table at ``xy``, ``half`` above it."""
    return aligned_with(seen, half * UP, UP, sigma) - table_through(np.append(xy, 0.0), 0.0)


class CellFit:
    """The likeliest cell, given ``prior`` within ``spread``, and the ``measurements``."""

    def __init__(
        self, prior: Calibration, spread: Spread, measurements: Sequence[Measurement]
    ) -> None:
        self._middle, self._turn = np.append(prior.middle, 0.0), rotation(prior.camera.orientation)
        self._pivot = (self._middle - prior.camera.position) @ self._turn
        x = start = np.concatenate([np.zeros(6), [prior.height, *prior.slope]])
        weights = np.repeat(spread, (3, 3, 1, 2)) ** -2.0
        terms = np.reshape([m.terms / m.sigma for m in measurements], (-1, 15))
        values = np.array([m.value / m.sigma for m in measurements])
        # Gauss-Newton. Only the turn is not linear, so a few steps do.
        for _ in range(MOST_STEPS):
            self._solution = self._linear(x)
            slopes = (
                np.array([self._linear(x + s) - self._solution for s in STEP * np.eye(9)]) / STEP
            )
            jacobian = terms @ slopes.T
            inverse = np.linalg.inv(jacobian.T @ jacobian + np.diag(weights))
            step = inverse @ ((values - terms @ self._solution) @ jacobian + weights * (start - x))
            x = x + step
            if np.abs(step[3:6]).max() < CONVERGED:
                break
        self._solution, self._covariance = self._linear(x), slopes.T @ inverse @ slopes
        self._plane = x[6:].tolist()

    def error(self, measurement: Measurement) -> float:
        """The metres by which the fit misses ``measurement``."""
        return float(measurement.terms @ self._solution - measurement.value)

    def surprise(self, measurement: Measurement) -> float:
        """That error in standard deviations, for a measurement that the fit has not used."""
        return abs(self.error(measurement)) / self.sigma(measurement)

    def sigma(self, measurement: Measurement) -> float:
        """The standard deviation of that error."""
        terms, _, own = measurement
        return float(np.sqrt(terms @ self._covariance @ terms + own**2))

    def sigmas(self, seen: ArrayLike) -> tuple[float, float]:
        """Of where a block really is that is reported at ``seen``: sideways at worst, and up."""
        rows = np.array([aligned_with(seen, seen, axis, 0.0).terms for axis in np.eye(3)])
        covariance = rows @ self._covariance @ rows.T
        sideways, up = np.sqrt([np.linalg.eigvalsh(covariance[:2, :2])[-1], covariance[2, 2]])
        return float(sideways), float(up)

    def position(self, seen: ArrayLike) -> Array:
        """Where a block really is that is reported at ``seen``."""
        return self._solution[:12].reshape(3, 4) @ np.append(seen, 1.0)

    def calibration(self, sigmas: float, residual: float | None) -> Calibration:
        """The result, with so many standard deviations as its doubts."""
        camera, (x, y, _) = pose_of(self._solution[:12].reshape(3, 4)), self._middle.tolist()
        height, along_x, along_y = self._plane
        doubts = max(self.sigmas(self._pivot)), self.sigma(table_through(self._middle, 0.0))
        doubt, table_doubt = (ROUNDED * math.ceil(sigmas * each / ROUNDED) for each in doubts)
        return Calibration((x, y), camera, height, (along_x, along_y), doubt, residual, table_doubt)

    def _linear(self, x: Array) -> Array:
        turn = rotation(from_rotation_vector(x[3:6])) @ self._turn
        camera = np.column_stack([turn, self._middle + x[:3] - turn @ self._pivot])
        return np.append(camera, (x[6] - x[7:] @ self._middle[:2], *x[7:]))
