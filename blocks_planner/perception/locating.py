"""A first guess of a camera's pose, from the arm in its depth image.

The table's plane fixes the height and the tilt. That leaves a turn and a shift along the table, for
which points of equal height vote. The best few are refined, and held against the image.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation
from scipy.spatial import KDTree

from blocks_planner.errors import InputError
from blocks_planner.perception.cube import Array, about_z, moved, rotation
from blocks_planner.perception.optics import Camera, rays_of
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.table import FARTHEST

VOXELS = 30
"""How many voxels span the arm's longest extent. Lengths below are in voxels."""
TURNS, CANDIDATES = 72, 6
"""How many turns are voted on, and how many of the best are refined."""
GATES = np.geomspace(2.5, 0.6, 20)
"""For each round of refinement, how near the arm a point must be to be taken for part of it."""
SHOWN, THROUGH = 0.3, 0.12
"""The least share of the arm's outline in which it must show, and the most that is seen through."""
RIVAL, APART = 0.9, 3.0
"""No other pose, that far from the best, may have this share of its score."""


def locate(camera: Camera, depth: NDArray[np.float32], arm: Array) -> Pose:
    """The camera's pose in the world of the points on the ``arm``'s surface.

    Its given pose must put the table at z = 0. Raises ``InputError`` unless one pose stands out.
    """
    voxel = float(np.ptp(arm, axis=0).max()) / VOXELS
    known = (depth > 0) & (depth < FARTHEST)
    seen = camera.pose.position + rays_of(camera, known) * depth[known][:, None]
    seen = _thinned(seen[(seen[:, 2] > voxel) & (seen[:, 2] < arm[:, 2].max())], voxel / 2)
    tree, judged = KDTree(arm), []
    for start in _votes(_thinned(seen, voxel), arm, voxel) if len(seen) else ():
        pose = moved(_refined(start, seen, tree, voxel), camera.pose)
        judged.append((*_judge(camera._replace(pose=pose), depth, arm, voxel), pose))
    scores = {
        pose: shown - through
        for shown, through, area, pose in judged
        if shown > SHOWN * area and through < THROUGH * area
    }
    if not scores:
        raise InputError(
            "the depth does not show the arm as its joints have it; it must stand still, with "
            "most of it in view"
        )
    best = max(scores, key=scores.__getitem__)
    for pose, score in scores.items():
        if score > RIVAL * scores[best] and _apart(pose, best, arm) > APART * voxel:
            raise InputError("the arm looks alike from several sides; bend it, or show more of it")
    return best


def _thinned(points: Array, voxel: float) -> Array:
    """One point of each voxel."""
    keys = np.floor(points / voxel).astype(np.int64) @ (2**40, 2**20, 1)
    return points[np.unique(keys, return_index=True)[1]]


def _votes(seen: Array, arm: Array, voxel: float) -> Iterator[Pose]:
    """The motions that bring most points onto the arm, and fewest into the air around it."""
    low = np.floor(arm.min(axis=0) / voxel) - 4
    cells = (np.floor(arm / voxel) - low).astype(int)
    surface = np.zeros(cells.max(axis=0) + 5, bool)
    surface[tuple(cells.T)] = True
    air = binary_dilation(surface, iterations=3) & ~binary_dilation(surface, iterations=2)
    weights = surface - air.astype(float)
    pairs = []
    for z in range(weights.shape[2]):
        spots = np.argwhere(weights[..., z])
        level = np.flatnonzero(np.floor(seen[:, 2] / voxel) == z + low[2])
        pairs.append((spots, level, np.repeat(weights[(*spots.T, z)], len(level))))
    votes = np.concatenate([weight for _, _, weight in pairs])
    half = math.ceil(np.hypot(*seen[:, :2].T).max() / voxel) + 1
    side = 2 * half + max(weights.shape)
    peaks = []
    for yaw in np.arange(TURNS) * math.tau / TURNS:
        turned = np.floor(seen @ rotation(about_z(yaw))[:2].T / voxel).astype(int)
        keys = (half - turned) @ (side, 1)
        shifts = [np.add.outer(spots @ (side, 1), keys[level]).ravel() for spots, level, _ in pairs]
        tally = np.bincount(np.concatenate(shifts), votes, 1)
        x, y = (np.add(divmod(int(tally.argmax()), side), low[:2] - half) * voxel).tolist()
        peaks.append((float(tally.max()), Pose((x, y, 0.0), about_z(yaw))))
    counts = [count for count, _ in peaks]
    tops = [
        peaks[k] for k, n in enumerate(counts) if n >= max(counts[k - 1], counts[k + 1 - TURNS])
    ]
    return (motion for _, motion in sorted(tops, reverse=True)[:CANDIDATES])


def _refined(motion: Pose, seen: Array, arm: KDTree, voxel: float) -> Pose:
    """By iterating closest points, within the table's plane."""
    for gate in GATES * voxel:
        points = seen @ rotation(motion.orientation).T + motion.position
        gaps, nearest = arm.query(points, distance_upper_bound=gate)
        if not (near := np.isfinite(gaps)).any():
            break
        # As complex numbers, a turn is a product.
        a, b = (rows[:, :2] @ (1, 1j) for rows in (points[near], arm.data[nearest[near]]))
        yaw = float(np.angle(np.vdot(a - a.mean(), b - b.mean())))
        shift = b.mean() - np.exp(1j * yaw) * a.mean()
        motion = moved(Pose((float(shift.real), float(shift.imag), 0.0), about_z(yaw)), motion)
    return motion


def _judge(
    camera: Camera, depth: NDArray[np.float32], arm: Array, voxel: float
) -> tuple[int, int, int]:
    """How many patches of the arm's outline show it, and something behind it; and all of them."""
    ahead = (arm - camera.pose.position) @ rotation(camera.pose.orientation)[:, 2]
    order = np.argsort(ahead)[np.count_nonzero(ahead <= voxel) :]
    if not len(order):
        return 0, 0, 0
    pixels, patch = camera.project(arm[order]), camera.focal[0] * voxel / 2 / ahead[order].mean()
    front = np.unique(np.floor(pixels / patch) @ (2**20, 1), return_index=True)[1]
    x, y = np.rint(pixels[front]).astype(int).T
    inside = (x >= 0) & (x < camera.width) & (y >= 0) & (y < camera.height)
    behind = depth[y[inside], x[inside]] - ahead[order[front[inside]]]
    return int((np.abs(behind) < voxel).sum()), int((behind > 2 * voxel).sum()), len(front)


def _apart(a: Pose, b: Pose, arm: Array) -> float:
    """How far a point of the arm is from itself, as cameras at the two poses see it."""
    one, other = ((arm - pose.position) @ rotation(pose.orientation) for pose in (a, b))
    return float(np.linalg.norm(one - other, axis=1).max())
