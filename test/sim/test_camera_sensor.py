import numpy as np
import pytest
from camera_scenes import ABOVE, COLOURS, SIZE, assert_near, studio, tower

from blocks_planner.motion.profile import load_arm
from blocks_planner.motion.workspace import workspace_of
from blocks_planner.perception.detector import Detector
from blocks_planner.perception.optics import rays_of
from blocks_planner.perception.pose import Pose
from blocks_planner.sim.camera import Renderer, noisy, overhead, overlooking
from blocks_planner.sim.camera_flaws import Flaws
from blocks_planner.sim.canvas import Canvas
from blocks_planner.sim.world import World, lay_ground


@pytest.mark.parametrize("arm", ["default", "panda"])
def test_drawing_what_moved_gives_the_picture_of_drawing_it_all(arm):
    stage = studio(arm)
    stage.arrange(tower("ABC", 0.42, 0.0) | tower("D", 0.3, -0.3))
    stage.shoot()
    stage.world.remove("D")
    stage.world.put("C", tower("C", 0.4, 0.3)["C"])
    stage.shoot()
    stage.world.robot.set_joints(np.add(stage.arm.home, 0.4))
    stage.world.robot.set_width(0.02)
    colour, depth = stage.renderer.render(stage.world)
    whole_colour, whole_depth = Renderer(stage.camera).render(stage.world)
    assert np.count_nonzero(np.abs(depth - whole_depth) > 1e-3) < 10
    assert np.count_nonzero(np.abs(colour.astype(int) - whole_colour) > 2) < 30


def test_the_table_is_at_zero_under_fresh_noise_of_two_millimetres():
    stage = studio("default")
    stage.arrange({})
    colour, depth = stage.renderer.render(stage.world)
    heights = stage.camera.pose.position[2] + depth * rays_of(stage.camera)[..., 2]
    assert np.abs(heights[300:450]).max() < 1e-4
    (tint, first), (_, second) = (noisy(colour, depth, stage.rng) for _ in range(2))
    assert np.nanstd(first - depth) == pytest.approx(0.002, rel=0.01)
    assert np.nanstd(first - second) == pytest.approx(0.002 * 2**0.5, rel=0.01)
    assert np.std(tint - colour.astype(float)) == pytest.approx(3, rel=0.02)


@pytest.mark.parametrize("arm", ["default", "panda"])
def test_every_spot_is_in_view_to_the_top_of_a_tower_of_ten(arm):
    stage = studio(arm)
    for x, y in workspace_of(stage.arm, SIZE, stage.arm.table).lattice:
        rows, columns = stage.camera.window([(x, y, 0), (x, y, 10 * SIZE)])
        assert 0 < rows.start < rows.stop < 480
        assert 0 < columns.start < columns.stop < 640


def test_the_kept_ground_gives_the_picture_of_a_world_that_shows_its_own():
    arm = load_arm("default")
    world, camera = World(arm, arm.table, SIZE), overlooking(arm)
    world.reset(tower("AB", 0.42, 0.0) | {"C": Pose((0.4, 0.1, -0.2))}, COLOURS)
    colour, depth = Renderer(camera).render(world)
    lay_ground(world.bullet, world.table)
    (whole := Canvas(camera)).update(world.bullet, {})
    assert world.blocks["B"] in whole.owner and world.blocks["C"] not in whole.owner
    assert np.allclose(depth, whole.depth, equal_nan=True)
    assert np.count_nonzero(colour != whole.colour) < 30


def test_a_flawed_camera_reads_a_small_top_low_and_has_its_colour_off_the_depth():
    stage = studio("default")
    stage.arrange({"A": Pose((0.5, 0.15, 0.0125))}, {"A": (0.025,) * 3})
    clean = Renderer(ABOVE).render(stage.world)
    colour, depth = Flaws(ABOVE)(*clean, stage.rng)
    x, y = ABOVE.project([(0.5, 0.15, 0.025)])[0].round().astype(int)
    assert 0.001 < depth[y, x] - clean[1][y, x] < 0.005
    red = [np.argwhere(c[..., 0] > 2.0 * c[..., 1] + 20).mean(axis=0) for c in (colour, clean[0])]
    assert 2 < np.linalg.norm(red[0] - red[1]) < 6
    assert 0.05 < np.mean(colour[:, :200] < 50) < 0.2, "the table's printed lines"


@pytest.mark.parametrize("mount", [overlooking, overhead])
def test_towers_are_found_in_spite_of_the_flaws(mount):
    stage = studio("default")
    stage.arrange(poses := tower("AD", 0.42, 0.0, 0.3) | tower("G", 0.36, 0.2))
    camera = mount(stage.arm)
    images = noisy(*Flaws(camera)(*Renderer(camera).render(stage.world), stage.rng), stage.rng)
    found = Detector(COLOURS, SIZE).detect(camera, *images)
    if mount is overhead:
        found["A"] = found.pop("?1")
    assert_near(found, poses, 0.005, 8)
