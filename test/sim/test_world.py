import math

import pytest
from episodes import Played

from blocks_planner.control.messages import ArmCommand, Poses
from blocks_planner.sim.simulator import Meddle, Refused

ONE = "start: [[A]]\ngoal: ontable(A)\nposes: {A: {position: [0.5, 0, 0.02]}}"


def test_a_block_weighs_50_g_and_slides_with_friction_0_6():
    world = Played(ONE).simulator.world
    assert world.bullet.getDynamicsInfo(world.blocks["A"], -1)[0] == pytest.approx(0.05)
    for step in range(300):
        if step == 20:
            world.strike("A", (0, 1, 0), (0, 0, 0))
        world.step()
    assert world.poses()["A"].position[1] == pytest.approx(1 / (2 * 0.6 * 9.81), rel=0.1)


def test_a_block_that_has_gone_to_sleep_falls_when_its_support_is_taken():
    simulator = Played("start: [[A, B]]\ngoal: on(B, A)").simulator
    for period in range(400):
        if period == 300:
            simulator.world.remove("A")
        simulator.advance()
    assert simulator.world.poses()["B"].position[2] == pytest.approx(0.02, abs=1e-3)


def test_noise_and_dropout_are_as_stated():
    simulator = Played(ONE + "\nfaults: {noise: 0.002, dropout: 0.2}").simulator
    frames = [m for _ in range(2000) for m in simulator.advance() if isinstance(m, Poses)]
    seen = [frame.poses["A"].position[1] for frame in frames if frame.poses]
    assert frames[1].stamp - frames[0].stamp == pytest.approx(1 / 30)
    assert len(seen) / len(frames) == pytest.approx(0.8, abs=0.04)
    assert math.sqrt(sum(y * y for y in seen) / len(seen)) == pytest.approx(0.002, rel=0.1)


def command(simulator, **changes):
    home, rest = simulator.arm.home, (0.0,) * 6
    fields = {
        "joints": simulator.arm.joints,
        "times": (0.5, 1.0),
        "positions": ((0.2, *home[1:]), (0.4, *home[1:])),
        "velocities": ((0.5, *rest[1:]), rest),
    }
    return ArmCommand(**{k: changes.get(k, lambda v: v)(v) for k, v in fields.items()})


@pytest.mark.parametrize(
    "changes",
    [
        {"joints": lambda names: names[:-1]},
        {"joints": lambda names: (*names[:-1], "other")},
        {"times": lambda _: (), "positions": lambda _: (), "velocities": lambda _: ()},
        {"times": lambda _: (1.0, 1.0)},
        {"positions": lambda rows: (rows[0][:-1], rows[1])},
        {"positions": lambda rows: ((math.nan,) * 6, rows[1])},
        {"velocities": lambda rows: (rows[0][:-1], rows[1])},
        {"velocities": lambda rows: rows[::-1]},
    ],
)
def test_a_trajectory_that_a_real_controller_rejects_leaves_the_old_one_running(changes):
    simulator = Played(ONE).simulator
    assert simulator.handle(command(simulator)) == []
    simulator.advance()
    assert isinstance(simulator.handle(command(simulator, **changes))[0], Refused)
    for _ in range(70):
        simulator.advance()
    assert simulator.world.joints()[0] == pytest.approx(0.4, abs=1e-3)


def test_joints_may_come_in_any_order_and_without_velocities():
    simulator = Played(ONE).simulator
    backwards = {"joints": lambda n: n[::-1], "positions": lambda r: tuple(q[::-1] for q in r)}
    assert simulator.handle(command(simulator, velocities=lambda _: (), **backwards)) == []
    for _ in range(90):
        simulator.advance()
    assert simulator.world.joints()[:6] == pytest.approx([0.4, *simulator.arm.home[1:]], abs=1e-3)


def test_drop_needs_a_held_block_and_reset_restores_the_start():
    episode = Played("sussman")
    start = episode.wait(0.1).truth
    assert episode.simulator.handle(Meddle("drop")) == [Refused("the gripper holds no block")]
    episode.during("carry", 0.3).send(Meddle("drop"))
    assert episode.wait(1).held is None
    assert episode.truth != start
    episode.send(Meddle("reset"))
    assert episode.truth == start
