import numpy as np
import pytest

from blocks_planner.motion.bullet import Bullet, Robot
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.motion.profile import load_arm
from blocks_planner.perception.cube import transform
from blocks_planner.perception.pose import Pose


@pytest.fixture(scope="module", params=["default", "panda"])
def arm(request):
    return load_arm(request.param)


def test_forward_kinematics_agrees_with_pybullet(arm):
    chain, bullet = chain_of(arm), Bullet()
    robot = Robot(bullet, arm)
    link = next(index for index, name in robot.links.items() if name == arm.tool_link)
    for q in np.random.default_rng(0).uniform(chain.lower, chain.upper, (20, len(arm.joints))):
        robot.set_joints(q)
        theirs = Pose(*bullet.getLinkState(robot.body, link, computeForwardKinematics=True)[4:6])
        assert np.allclose(chain.tool(q)[0], transform(theirs) @ transform(arm.tool), atol=1e-5)


def test_what_counts_as_solved_is_on_target_and_within_the_limits(arm):
    chain = chain_of(arm)
    near = chain.home + np.random.default_rng(1).uniform(-0.5, 0.5, (200, len(arm.joints)))
    targets = chain.tool(np.clip(near, chain.lower + 0.1, chain.upper - 0.1))
    targets[:20, 0, 3] += 2.0
    q, solved = chain.solve(targets)
    assert not solved[:20].any()
    assert solved[20:].mean() > 0.95
    assert np.allclose(chain.tool(q[solved]), targets[solved], atol=2e-4)
    assert ((chain.lower <= q) & (q <= chain.upper)).all()


def test_the_default_arm_keeps_to_the_published_limits():
    arm = load_arm()
    assert arm.velocity == (2.2, 2.2, 2.2, 2.6, 2.6, 2.6)
    assert arm.acceleration == (10, 10, 10, 15, 15, 15)
    assert arm.gripper.speed == 2 * 0.05
