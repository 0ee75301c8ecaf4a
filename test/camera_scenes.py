"""Rendered scenes whose true poses are known."""

import math
from contextlib import contextmanager
from functools import cache

import numpy as np

from blocks_planner.motion.profile import load_arm
from blocks_planner.perception.cube import about_z, aligned, closeness
from blocks_planner.perception.optics import Camera, looking
from blocks_planner.perception.pose import NO_SIZES, Pose, edges_of
from blocks_planner.sim.camera import Renderer, noisy, overlooking
from blocks_planner.sim.camera_flaws import Flaws
from blocks_planner.sim.layout import palette
from blocks_planner.sim.world import World

SIZE = 0.04
COLOURS = palette("ABCDEFGHIJ", {})
ABOVE = Camera(320, 240, (700, 700), (159.5, 119.5), looking((0.55, 0.0, 0.9), (0.5, 0.0, 0.0)))
ASIDE = Camera(320, 240, (650, 650), (159.5, 119.5), looking((1.0, 0.1, 0.6), (0.48, 0.0, 0.04)))
"""Small cameras, which are quick to render, on the table about x = 0.5."""


class Studio:
    def __init__(self, arm):
        self.arm = load_arm(arm)
        self.camera = overlooking(self.arm)
        self.world = World(self.arm, self.arm.table, SIZE)
        self.renderer = Renderer(self.camera)
        self.rng = np.random.default_rng(0)

    def arrange(self, poses, sizes=NO_SIZES, colours=COLOURS):
        if sizes != self.world.sizes:
            self.world.sizes, self.renderer = dict(sizes), Renderer(self.camera)
        self.world.reset(poses, colours)
        self.rng = np.random.default_rng(0)

    def shoot(self, camera=None, flawed=False):
        """The arguments of ``Detector.detect``."""
        renderer = Renderer(camera) if camera else self.renderer
        images = renderer.render(self.world)
        if flawed:
            images = Flaws(renderer.camera)(*images, self.rng)
        return renderer.camera, *noisy(*images, self.rng)

    @contextmanager
    def can(self, colour, centre, diameter, height):
        """An upright cylinder. Shoot it with a camera."""
        bullet = self.world.bullet
        look = bullet.createVisualShape(
            bullet.GEOM_CYLINDER, radius=diameter / 2, length=height, rgbaColor=[*colour, 1]
        )
        body = bullet.createMultiBody(0, -1, look, centre)
        try:
            yield
        finally:
            bullet.removeBody(body)

    @contextmanager
    def clutter(self, colour, *boxes):
        """Boxes that are no blocks, each as its centre and edges. Shoot them with a camera."""
        bullet, bodies = self.world.bullet, []
        for centre, edges in boxes:
            halves = np.divide(edges, 2)
            look = bullet.createVisualShape(
                bullet.GEOM_BOX, halfExtents=halves, rgbaColor=[*colour, 1]
            )
            bodies.append(bullet.createMultiBody(0, -1, look, centre))
        try:
            yield
        finally:
            for body in bodies:
                bullet.removeBody(body)


studio = cache(Studio)


def tower(names, x, y, yaw=0.0):
    return {name: Pose((x, y, (k + 0.5) * SIZE), about_z(yaw)) for k, name in enumerate(names)}


def assert_near(found, true, metres=0.002, degrees=5, sizes=NO_SIZES):
    assert found.keys() == true.keys()
    for name, pose in true.items():
        assert math.dist(found[name].position, pose.position) < metres, name
        like = aligned(found[name].orientation, pose.orientation, edges_of(name, SIZE, sizes))
        assert closeness(like, pose.orientation) > math.cos(math.radians(degrees) / 2), name
