"""A fixed RGB-D camera over the table."""

import math
from collections.abc import Hashable
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from blocks_planner.control.images import Images
from blocks_planner.control.messages import Message
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.bullet import Bullet
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.motion.table import Table
from blocks_planner.perception.cube import CORNERS, Array, corners, rotation
from blocks_planner.perception.optics import Camera, looking
from blocks_planner.perception.pose import Vector
from blocks_planner.sim.camera_flaws import Flaws
from blocks_planner.sim.canvas import Canvas
from blocks_planner.sim.simulator import PERIOD, Simulator
from blocks_planner.sim.world import World, lay_ground

WIDTH, HEIGHT = 640, 480
DEPTH_NOISE, COLOUR_NOISE = 0.002, 3.0
"""Standard deviations: in metres, and in levels out of 255 for each channel."""
FAST, SLOW = 0.1, 0.2
"""Seconds between frames while the arm waits, and by default while it moves or grips."""
MOVING, CLOSING = 0.05, 0.005
"""The least speeds that count: of a joint in radians, and of the fingers in metres, a second."""
OVERHANG = 0.03
"""How far a link's looks may reach beyond its collision shape."""


def overlooking(arm: Arm) -> Camera:
    """A camera that faces the arm across its region, with the longest lens that takes it all in.

    From there the towers of a ring stand side by side, and their shadows fall towards the base,
    where few blocks land. It is low enough to see a block under the hand that has just set it down.
    """
    return _mounted(arm, 1.9, 1.8, 0.4, 0.8)


def overhead(arm: Arm) -> Camera:
    """A camera that looks all but straight down on the arm's region, as many labs have."""
    return _mounted(arm, 0.6, 2.6, 0.45, 0.4)


def _mounted(arm: Arm, distance: float, height: float, aim: float, headroom: float) -> Camera:
    """One at that ``distance`` and ``height`` from the base, aimed at the table ``aim`` from it.

    It sees the region up to ``headroom``. All four are in outer radii of the region.
    """
    region, (x, y) = arm.region, chain_of(arm).centre.tolist()
    (inner, reach), middle = region.radius, region.facing

    def at(radius: float, angle: float, z: float) -> Vector:
        return x + radius * math.cos(angle), y + radius * math.sin(angle), z

    rings = ((1.25 * reach, 0.0), (inner, (headroom + 0.1) * reach), (reach, headroom * reach))
    wanted = [at(r, angle, z) for r, z in rings for angle in np.linspace(*region.angle, 15)]
    eye = at(distance * reach, middle, height * reach)
    pose = looking(eye, at(aim * reach, middle, 0.0))
    local = np.subtract(wanted, eye) @ rotation(pose.orientation)
    focal = float(np.min((WIDTH / 2, HEIGHT / 2) / np.abs(local[:, :2] / local[:, 2:]).max(axis=0)))
    return Camera(WIDTH, HEIGHT, (focal, focal), ((WIDTH - 1) / 2, (HEIGHT - 1) / 2), pose)


class CameraSensor:
    """Takes ten frames a second while the arm waits, and otherwise one every ``gap`` seconds.

    Only the joints decide that, as they could for a real camera. If it is ``flawed``, its images
    have a real camera's flaws as well as its noise.
    """

    def __init__(self, camera: Camera, gap: float = SLOW, flawed: bool = False) -> None:
        self._flaws = Flaws(camera) if flawed else None
        self._renderer, self._gap, self._taken = Renderer(camera), gap, -math.inf
        self._joints, self._width = np.zeros(1), 0.0

    def __call__(self, simulator: Simulator) -> list[Message]:
        """The images that are due now, if any. Rendering is slow, so a moving arm gets fewer."""
        *joints, finger = simulator.world.joints()
        width = simulator.arm.gripper.width(finger)
        moving = np.abs(joints - self._joints).max() > MOVING * PERIOD
        closing = self._width - width > CLOSING * PERIOD
        self._joints, self._width = np.array(joints), width
        if simulator.time - self._taken + PERIOD / 2 < (self._gap if moving or closing else FAST):
            return []
        self._taken = simulator.time
        images = self._renderer.render(simulator.world)
        if self._flaws:
            images = self._flaws(*images, simulator.noise)
        colour, depth = noisy(*images, simulator.noise)
        return [Images(simulator.time, self._renderer.camera, colour, depth)]


class Renderer:
    """What ``camera`` sees of one world."""

    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self._canvas: Canvas | None = None

    def render(self, world: World) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """Colour and depth without noise. The arrays are reused by the next call."""
        bullet, robot = world.bullet, world.robot
        if self._canvas is None:
            self._canvas = Canvas(self.camera, _ground(self.camera, world.table))
        outlines: dict[Hashable, Array] = {n: corners(box) for n, box in world.boxes().items()}
        for link in robot.links:
            low, high = np.add(bullet.getAABB(robot.body, link), [[-OVERHANG], [OVERHANG]])
            outlines[link] = (low + high) / 2 + (high - low) * CORNERS
        self._canvas.update(bullet, outlines)
        return self._canvas.colour, self._canvas.depth


@lru_cache(maxsize=4)
def _ground(camera: Camera, table: Table) -> Canvas:
    """The table and the floor alone, which the episodes of a campaign share."""
    bullet, canvas = Bullet(), Canvas(camera)
    lay_ground(bullet, table)
    canvas.update(bullet, {})
    return canvas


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
