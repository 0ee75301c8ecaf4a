import numpy as np
import pytest

from blocks_planner.perception.optics import Camera
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.registration import RECHECK, Registrar, Registration
from blocks_planner.perception.watch import tiles_of

CAMERA = Camera(640, 480, (600, 600), (319.5, 239.5), Pose((0.0, 0.0, 1.0), (1.0, 0.0, 0.0, 0.0)))
STRETCH = 0.0125
MIDDLE, ENDS = [(300, 220)], [(30, 100), (570, 100), (30, 340), (570, 340)]


def squares(corners):
    """Red squares above a table, whose colour is stretched against their depth."""
    colour, depth = np.full((480, 640, 3), 120, np.uint8), np.ones((480, 640), np.float32)
    for x, y in corners:
        colour[y : y + 40, x : x + 40], depth[y : y + 40, x : x + 40] = (200, 20, 20), 0.96
    sources = Registration(stretch=-STRETCH).sources(CAMERA)
    return colour.reshape(-1, 3)[sources].reshape(colour.shape), depth


@pytest.mark.parametrize("moving", [False, True])
def test_later_edges_show_a_stretch_that_the_middle_cannot_unless_they_move(moving):
    registrar, images = Registrar(CAMERA, 0.02), squares(MIDDLE + ENDS)
    changed = np.full(tiles_of(images[1]), moving)
    assert registrar.add(*squares(MIDDLE), changed).stretch == 0
    later = [registrar.add(*images, changed) for _ in range(2 * RECHECK)]
    stretches = [found.stretch for found in later if found]
    assert stretches == ([] if moving else [pytest.approx(STRETCH, abs=0.002)])
