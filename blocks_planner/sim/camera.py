"""A fixed RGB-D camera over the table."""

import math
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from blocks_planner.control.camera import Images
from blocks_planner.control.messages import Message
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.perception.cube import Array, transform
from blocks_planner.perception.optics import Camera, looking
from blocks_planner.sim.simulator import PERIOD, Simulator
from blocks_planner.sim.world import World

WIDTH, HEIGHT = 640, 480
DEPTH_NOISE, COLOUR_NOISE = 0.002, 3.0
"""Standard deviations: in metres, and in levels out of 255 for each channel."""
FAST, SLOW = round(0.1 / PERIOD), round(1.0 / PERIOD)
"""Periods between frames while the arm stands still, and while it moves."""
STILL = 0.05
"""The speed of a joint that stands still, in radians a second."""
NEAR, FAR = 0.1, 10.0
UNMOVED = 5e-5
"""Metres or radians. Less motion than this is not drawn."""
OVERHANG = 0.03
"""How far a link's looks may reach beyond its collision shape."""


def overlooking(arm: Arm) -> Camera:
    """A camera that faces the arm from across its region, and takes all of that in."""
    (x, y), reach = chain_of(arm).centre.tolist(), arm.region.radius[1]
    angle = sum(arm.region.angle) / 2

    def ahead(distance: float, height: float) -> tuple[float, float, float]:
        return x + distance * math.cos(angle), y + distance * math.sin(angle), height

    pose = looking(ahead(1.8 * reach, 2.1 * reach), ahead(0.55 * reach, 0.0))
    return Camera(WIDTH, HEIGHT, (500.0, 500.0), ((WIDTH - 1) / 2, (HEIGHT - 1) / 2), pose)


class CameraSensor:
    """Takes ten frames a second while the arm's joints are still, and one a second otherwise."""

    def __init__(self, camera: Camera) -> None:
        self._renderer = Renderer(camera)
        self._taken = -SLOW
        self._joints = np.zeros(1)

    def __call__(self, simulator: Simulator) -> list[Message]:
        before, self._joints = self._joints, np.array(simulator.world.joints()[:-1])
        still = np.abs(self._joints - before).max() < STILL * PERIOD
        if simulator.periods - self._taken < (FAST if still else SLOW):
            return []
        self._taken = simulator.periods
        colour, depth = noisy(*self._renderer.render(simulator.world), simulator.noise)
        return [Images(simulator.time, self._renderer.camera, colour, depth)]


class Renderer:
    """Keeps the last picture, and draws again only the part in which something has moved."""

    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self._colour = np.zeros((camera.height, camera.width, 3), np.uint8)
        self._depth = np.zeros((camera.height, camera.width), np.float32)
        self._drawn: dict[tuple[int, int], tuple[tuple[float, ...], Array]] = {}
        """For each body and link, its pose and the corners of its bounding box."""
        # OpenGL's camera looks along -z, with y up.
        self._view = np.linalg.inv(transform(camera.pose) @ np.diag([1.0, -1.0, -1.0, 1.0]))

    def render(self, world: World) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """Colour and depth without noise. The arrays are reused by the next call."""
        first, changed = not self._drawn, self._changes(world)
        if first:
            self._draw(world, slice(0, self.camera.height), slice(0, self.camera.width))
        elif changed:
            self._draw(world, *self.camera.window(np.vstack(changed)))
        return self._colour, self._depth

    def _changes(self, world: World) -> list[Array]:
        """The bounding boxes, old and new, of whatever has moved, come or gone."""
        bullet, robot = world.bullet, world.robot
        links = [link for link in robot.links if link >= 0]
        states = bullet.getLinkStates(robot.body, links, computeForwardKinematics=True)
        parts = {(robot.body, link): (*s[0], *s[1]) for link, s in zip(links, states, strict=True)}
        for name, (position, orientation) in world.poses().items():
            parts[world.blocks[name], -1] = (*position, *orientation)
        boxes = [self._drawn.pop(part)[1] for part in self._drawn.keys() - parts.keys()]
        for part, pose in parts.items():
            if part in self._drawn:
                if math.dist(pose, self._drawn[part][0]) < UNMOVED:
                    continue
                boxes.append(self._drawn[part][1])
            if part[0] == robot.body:
                low, high = np.add(bullet.getAABB(*part), [[-OVERHANG], [OVERHANG]])
            else:
                low, high = np.add(pose[:3], [[-0.87 * world.size], [0.87 * world.size]])
            boxes.append(np.array(list(product(*zip(low, high, strict=True)))))
            self._drawn[part] = pose, boxes[-1]
        return boxes

    def _draw(self, world: World, rows: slice, columns: slice) -> None:
        width, height = columns.stop - columns.start, rows.stop - rows.start
        if width <= 0 or height <= 0:
            return
        (fx, fy), (cx, cy), bullet = self.camera.focal, self.camera.centre, world.bullet
        # PyBullet's software renderer samples each pixel at its lower left corner.
        projection = np.array(
            [
                [2 * fx / width, 0, 1 - 2 * (cx - columns.start) / width, 0],
                [0, 2 * fy / height, 2 * (cy + 1 - rows.start) / height - 1, 0],
                [0, 0, (NEAR + FAR) / (NEAR - FAR), 2 * NEAR * FAR / (NEAR - FAR)],
                [0, 0, -1, 0],
            ]
        )
        _, _, rgba, buffer, _ = bullet.getCameraImage(
            width,
            height,
            self._view.T.ravel().tolist(),
            projection.T.ravel().tolist(),
            renderer=bullet.ER_TINY_RENDERER,
            flags=bullet.ER_NO_SEGMENTATION_MASK,
        )
        self._colour[rows, columns] = np.reshape(rgba, (height, width, 4))[..., :3]
        depth = NEAR * FAR / (FAR - (FAR - NEAR) * np.reshape(buffer, (height, width)))
        self._depth[rows, columns] = np.where(depth < 0.99 * FAR, depth, np.nan)


def noisy(
    colour: NDArray[np.uint8], depth: NDArray[np.float32], rng: np.random.Generator
) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """Copies with Gaussian noise, cut at random places from a stock: drawing it anew is slow."""
    levels, metres = _stock(depth.size)
    a, b = rng.integers(depth.size, size=2)
    speckled = colour + levels[a : a + colour.size].reshape(colour.shape)
    rough = depth + metres[b : b + depth.size].reshape(depth.shape)
    return speckled.clip(0, 255, out=speckled).astype(np.uint8), rough


@cache
def _stock(pixels: int) -> tuple[NDArray[np.int16], NDArray[np.float32]]:
    normal = np.random.default_rng(0).standard_normal(6 * pixels, dtype=np.float32)
    levels = np.rint(COLOUR_NOISE * normal[: 4 * pixels]).astype(np.int16)
    return levels, DEPTH_NOISE * normal[4 * pixels :]
