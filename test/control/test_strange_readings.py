"""No pose or joint state crashes a node, and what cannot be true is refused with the reason."""

import math
import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from episodes import Played

from blocks_planner.control.blind_spots import confirmed
from blocks_planner.control.messages import ArmCommand, Command, Joints, Poses
from blocks_planner.motion.profile import load_arm
from blocks_planner.perception.cube import from_rpy
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.scene import ground

TASK = "start: [[A, C], [B]]\ngoal: [[C, B, A]]"
WILD = (math.nan, math.inf, -math.inf, 1e300, -1e9, 0.0)


def test_what_stands_on_a_floating_block_is_floating_too():
    scene = ground({"B": Pose((0.4, 0, 0.08)), "C": Pose((0.4, 0, 0.04))}, 0.04)
    assert (scene.implausible.keys(), confirmed(scene, ())) == ({"B", "C"}, set())


@pytest.mark.parametrize("seed", range(200))
def test_only_a_believable_block_bears_another(seed):
    rng = random.Random(seed)
    poses = {
        name: Pose(
            (0.4 + rng.gauss(0, 0.015), rng.gauss(0, 0.015), rng.uniform(-0.03, 0.16)),
            from_rpy(*(rng.choice([0, 0, rng.uniform(-1, 1)]) for _ in range(3))),
        )
        for name in "ABCDE"
    }
    scene = ground(poses, 0.04, unseen=rng.sample("ABCDE", rng.randint(0, 2)))
    assert {lower for lowers in scene.below.values() for lower in lowers} <= scene.below.keys()
    assert confirmed(scene, scene.unseen) <= scene.below.keys()


@pytest.mark.parametrize("seed", range(12))
def test_no_reading_crashes_a_node_or_sends_a_command_that_is_not_finite(seed):
    rng = random.Random(seed)
    scale = rng.choice([0.003, 0.02, 0.3])
    bias = {name: np.array([rng.gauss(0, scale) for _ in range(3)]) for name in "ABC"}

    def spoilt(value):
        luck = rng.random()
        return rng.choice(WILD) if luck < 0.002 else value + rng.gauss(0, scale) * (luck < 0.004)

    def wire(message):
        if isinstance(message, Poses):
            poses = {
                name: Pose(tuple(map(spoilt, (at + bias[name]).tolist())), tuple(map(spoilt, turn)))
                for name, (at, turn) in message.poses.items()
            }
            return [(0, replace(message, poses=poses))]
        if isinstance(message, Joints):
            parts = message.positions, message.efforts
            spoilt_parts = ({name: spoilt(value) for name, value in part.items()} for part in parts)
            return [(0, Joints(message.stamp, *spoilt_parts))]
        return None

    episode = Played(TASK + ("\nfaults: {latency: 0.01}" if seed % 2 else ""), seed, wire=wire)
    for _ in range(6):
        episode.wait(2).send(Command("resume"))
    assert all(np.isfinite(command.positions).all() for command in episode.of(ArmCommand))


def test_joint_states_in_degrees_are_refused_and_named():
    def wire(message):
        if not isinstance(message, Joints):
            return None
        return [
            (0, Joints(message.stamp, {n: math.degrees(p) for n, p in message.positions.items()}))
        ]

    episode = Played(TASK, wire=wire)
    assert "degrees" in episode.reach("no_joint_states", 10).reason
    assert not episode.moved


def test_a_continuous_joint_that_has_wound_up_goes_home_the_short_way(tmp_path):
    model = load_arm().urdf.replace(
        '"wrist_roll" type="revolute"', '"wrist_roll" type="continuous"'
    )
    model = re.sub(
        r'(type="continuous".*?<limit) lower="\S*" upper="\S*"', r"\1", model, flags=re.S
    )
    Path(tmp_path, "arm.urdf").write_text(model)
    Path(tmp_path, "a.yaml").write_text("extends: default\nurdf: arm.urdf")
    episode = Played(TASK, arm=str(tmp_path / "a.yaml"), settings={"trust_simulator": False})
    simulator, wound = episode.simulator, np.array([*load_arm().home[:-1], 6.48])
    simulator.world.robot.set_joints(wound)
    simulator.world.drive(wound.tolist(), [0.0] * 6)
    simulator.controller.positions, simulator._servo.position = wound[None], wound
    episode.wait(0.5).send(Command("home"))
    episode.until(lambda: episode.status.manual.state != "running")
    rolls = [joints.positions["wrist_roll"] for joints in episode.of(Joints)]
    assert (episode.status.manual.state, rolls[-1]) == ("done", pytest.approx(math.tau, abs=0.01))
    assert np.ptp(rolls) < 0.25
