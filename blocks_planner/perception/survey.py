"""What a fixed camera's first images tell of it: where the table is, and how its images align."""

import numpy as np
from numpy.typing import NDArray

from blocks_planner.errors import InputError
from blocks_planner.perception.cube import from_rotation_vector, moved, pose_of, rotation, transform
from blocks_planner.perception.frame import Frame
from blocks_planner.perception.optics import Camera
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.registration import Registrar, Registration
from blocks_planner.perception.table import Plane, find_table
from blocks_planner.perception.watch import Watch

EXACT = 0.0005
"""Metres, and radians, within which the table is where the camera's pose says."""


class Survey:
    """Makes frames over the table that ``camera`` sees, which may be a little off z = 0.

    ``table`` is the pose of that table's frame in the world. ``thinnest`` is the least edge of a
    block, and ``noise`` the least standard deviation of a depth.
    """

    def __init__(self, camera: Camera, thinnest: float, noise: float) -> None:
        self.camera, self._thinnest, self._noise = camera, thinnest, noise
        self.table = Pose((0.0, 0.0, 0.0))
        self._over_table = camera
        self._plane: Plane | None = None
        self._registrar = Registrar(camera, thinnest / 2)
        self.sources = Registration().sources(camera)
        self._watch: Watch | None = None

    def frame(self, colour: NDArray[np.uint8], depth: NDArray[np.float32]) -> Frame:
        """The images, aligned. Raises ``InputError`` if they are not the camera's."""
        camera, shape = self.camera, (self.camera.height, self.camera.width)
        if colour.shape != (*shape, 3) or depth.shape != shape:
            raise InputError(
                f"the camera needs colour of the shape {(*shape, 3)} and depth of {shape}, "
                f"not {colour.shape} and {depth.shape}"
            )
        if colour.dtype != np.uint8 or depth.dtype.kind != "f":
            raise InputError(
                "colour must be uint8 and depth floating-point metres, "
                f"not {colour.dtype} and {depth.dtype}"
            )
        colour, depth = np.ascontiguousarray(colour), np.ascontiguousarray(depth, np.float32)
        if self._plane is None:
            self._find_table(depth)
            self._watch, self._registrar = None, Registrar(self._over_table, self._thinnest / 2)
        noise = max(self._noise, self._plane.roughness if self._plane else 0.0)
        frame = Frame(self._over_table, colour, self.sources, depth, noise, self._thinnest)
        if self._watch is None:
            self._watch = Watch(colour, depth)
        else:
            frame.changed = self._watch.changed(colour, depth, noise)
        if found := self._registrar.add(colour, depth, frame.changed):
            self.sources = frame.sources = found.sources(camera)
        return frame

    def on_table(self, pose: Pose) -> Pose:
        """A pose in the world, as one in the table's frame."""
        return moved(pose_of(np.linalg.inv(transform(self.table)).astype(float)), pose)

    def _find_table(self, depth: NDArray[np.float32]) -> None:
        pose = self.camera.pose
        given = Plane.under(pose)
        plane = self._plane = find_table(self.camera, depth, given)
        if plane is None:
            return
        normal = rotation(pose.orientation) @ plane.up
        turn = np.cross((0.0, 0.0, 1.0), normal)
        if max(abs(plane.height - given.height), *np.abs(turn)) > EXACT:
            x, y, z = ((normal @ pose.position - plane.height) * normal).tolist()
            self.table = Pose((x, y, z), from_rotation_vector(turn))
            self._over_table = self.camera._replace(pose=self.on_table(pose))
