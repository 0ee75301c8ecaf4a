"""Points all over an arm's visible surface, by which a camera can find it."""

from collections.abc import Mapping

import numpy as np

from blocks_planner.episode.visual_model import Shape, VisualModel, visual_model_of
from blocks_planner.motion.arm import Arm
from blocks_planner.perception.cube import Array, transform

SPACING = 0.006
"""About how many metres the points are apart."""


class ArmSurface:
    """Of the links as they are drawn. The cell's obstacles are left out: they are often rough."""

    def __init__(self, arm: Arm) -> None:
        model, rng = visual_model_of(arm._replace(obstacles=())), np.random.default_rng(0)
        self._skeleton = model.skeleton
        self._parts = [(s.link, _scatter(_triangles(s, model), rng)) for s in model.skeleton.shapes]

    def at(self, positions: Mapping[str, float]) -> Array:
        """In the world. A joint that has no position is at home."""
        frames = self._skeleton.tree.frames({**self._skeleton.home, **positions})
        return np.vstack([_moved(frames[link], points) for link, points in self._parts])


def _triangles(shape: Shape, model: VisualModel) -> Array:
    """In the link's frame."""
    import trimesh  # It is slow to load, and a camera with a known pose needs none of it.

    if shape.kind == "mesh":
        vertices, faces = model.meshes[shape.mesh]
        unit = vertices[faces]
    elif shape.kind == "box":
        unit = trimesh.creation.box().triangles
    elif shape.kind == "cylinder":
        unit = trimesh.creation.cylinder(0.5, 1.0).triangles
    else:
        unit = trimesh.creation.icosphere(2, 0.5).triangles
    return _moved(transform(shape.pose), unit * np.array(shape.size))


def _scatter(triangles: Array, rng: np.random.Generator) -> Array:
    a, b, c = triangles.transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    chosen = triangles.repeat(rng.poisson(areas / SPACING**2), axis=0)
    return np.einsum("ij,ijk->ik", rng.dirichlet((1, 1, 1), len(chosen)), chosen)


def _moved(matrix: Array, points: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]
