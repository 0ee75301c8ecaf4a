import numpy as np
import pytest

from blocks_planner.perception.optics import Camera, looking, rays_of
from blocks_planner.perception.pose import Pose

LENS = (0.1, -0.2, 0.004, -0.003, 0.05, 0.02, -0.01, 0.03)


def test_rays_undo_the_rational_polynomial_model():
    x, y, _ = rays_of(Camera(64, 48, (60, 61), (30, 25), Pose((0, 0, 0)), LENS))[3, 60]
    (k1, k2, p1, p2, k3, k4, k5, k6), r = LENS, x * x + y * y
    radial = (1 + k1 * r + k2 * r**2 + k3 * r**3) / (1 + k4 * r + k5 * r**2 + k6 * r**3)
    u = 30 + 60 * (x * radial + 2 * p1 * x * y + p2 * (r + 2 * x * x))
    v = 25 + 61 * (y * radial + p1 * (r + 2 * y * y) + 2 * p2 * x * y)
    assert (u, v) == pytest.approx((60, 3), abs=1e-3)


@pytest.mark.parametrize("lens", [(), LENS[:5], LENS])
def test_a_point_on_a_pixels_ray_appears_in_that_pixel(lens):
    camera = Camera(160, 120, (150, 150), (80, 60), looking((1, 0.2, 1), (0, 0, 0)), lens)
    for row, column in np.random.default_rng(0).integers((120, 160), size=(20, 2)):
        rows, columns = camera.window([camera.pose.position + 0.8 * rays_of(camera)[row, column]])
        assert rows.start <= row < rows.stop <= rows.start + 2
        assert columns.start <= column < columns.stop <= columns.start + 2
