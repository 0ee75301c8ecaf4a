"""A stop that is stamped from the controller's set point makes that leap nowhere."""

from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the ros extra")

from ros_harness import system
from trajectory_msgs.msg import JointTrajectoryPoint

from blocks_planner.control.executor.trajectory_follower import AT_ONCE
from blocks_planner.control.messages import ArmCommand
from blocks_planner.motion.timing import timed
from blocks_planner.motion.trajectory import Trajectory, hold
from blocks_planner.ros.conversions import seconds, to_time, to_trajectory
from blocks_planner.ros.drivers.set_point import SetPoint, written

JOINTS, LIMITS = ("a", "b"), np.array([4.0, 2.0])
MOTION = timed(np.linspace([0.0, 0.0], [3.0, -1.0], 20), np.array([2.0, 1.0]), LIMITS)
BEGAN, CYCLE = 1000.0, 0.01
"""When the motion began on the controller's clock, and the controller's period."""


def command(trajectory, first=AT_ONCE):
    rows = (tuple(map(tuple, part.tolist())) for part in trajectory[1:])
    return ArmCommand(JOINTS, tuple((trajectory.times + first).tolist()), *rows)


def state_at(time, playing=MOTION, **fields):
    """The controller lists its joints in an order of its own."""
    q, velocity = (rows[0, ::-1].tolist() for rows in playing.at(time)[:2])
    fields = {
        "header": SimpleNamespace(stamp=to_time(BEGAN + time)),
        "joint_names": JOINTS[::-1],
        "reference": JointTrajectoryPoint(positions=q, velocities=velocity),
    } | fields
    return SimpleNamespace(**fields)


def played(message, arrival, times):
    """The set points at ``times``. A zero stamp stands for the arrival."""
    stamp = seconds(message.header.stamp)
    knots = np.array([seconds(point.time_from_start) for point in message.points])
    rows = ([getattr(p, name) for p in message.points] for name in ("positions", "velocities"))
    curve = Trajectory(knots - knots[0], *map(np.array, rows))
    return curve.at(np.subtract(times, knots[0] + (stamp - BEGAN if stamp else arrival)))[0]


@pytest.mark.parametrize("time", [0.3, 0.9, 1.4])
@pytest.mark.parametrize("error", [-0.03, -0.01, 0.02])
def test_the_set_point_does_not_leap_to_a_stop_whose_time_was_misjudged(time, error):
    stop, arrival = command(MOTION.braked(time + error, 0.7 * LIMITS)), time + CYCLE
    guessed, stamped = (written(stop, state) for state in (None, state_at(time)))
    leaps = [
        np.abs(played(message, arrival, arrival) - MOTION.at(arrival)[0]).max()
        for message in (guessed, stamped)
    ]
    assert leaps[1] < leaps[0] / 10
    assert tuple(stamped.points[-1].positions) == stop.positions[-1]
    assert not any(stamped.points[-1].velocities)


@pytest.mark.parametrize("time", [0.05, 0.12, 0.2])
def test_a_repeat_changes_nothing_for_a_controller_that_has_the_stop(time):
    stop = MOTION.braked(0.9, 0.7 * LIMITS)
    repeat = written(command(stop.after(0.12)), state_at(time, stop))
    times = np.arange(time + CYCLE, stop.duration + 0.1, CYCLE)
    assert np.abs(played(repeat, times[0], times) - stop.at(times)[0]).max() < 0.001


def test_a_short_stop_that_comes_late_does_not_end_in_the_past():
    stop = MOTION.braked(0.02, 0.7 * LIMITS)
    message = written(command(stop), state_at(0.02))
    times = [seconds(point.time_from_start) for point in message.points]
    assert seconds(message.header.stamp) and stop.duration < 0.1 and times[-1] > 0.5
    assert np.diff(times).min() > 0


STOP = MOTION.braked(0.9, 0.7 * LIMITS)
BACKWARDS = STOP._replace(velocities=-STOP.velocities)


@pytest.mark.parametrize("time", np.linspace(0.9, 0.9005, 6))
def test_a_set_point_between_two_samples_is_met_exactly(time):
    message, arrival = written(command(STOP), state_at(time - 0.9, STOP)), time - 0.9 + 3 * CYCLE
    assert np.abs(played(message, arrival, arrival) - STOP.at(arrival)[0]).max() < 1e-5


def test_a_stop_that_is_playing_is_repeated_to_the_letter():
    first, repeat = written(command(STOP), state_at(0.0, STOP)), command(STOP.after(0.12))
    assert written(repeat, state_at(0.1, STOP), first) is first

    held_back = state_at(0.1, STOP.slowed(1.25))
    assert written(repeat, held_back, first) == written(repeat, held_back)
    shorter = command(STOP.braked(0.12, LIMITS))
    assert written(shorter, state_at(0.1, STOP), first) == written(shorter, state_at(0.1, STOP))


@pytest.mark.parametrize("scaling", [0.0, 0.1])
def test_a_set_point_that_has_been_held_back_does_not_leap_ahead(scaling):
    message = written(command(STOP), state_at(0.86, speed_scaling_factor=scaling))
    assert not seconds(message.header.stamp)
    assert np.allclose(played(message, 0.0, 0.0), MOTION.at(0.86)[0])


@pytest.mark.parametrize(
    ("sent", "state"),
    [
        pytest.param(command(MOTION), state_at(0.0), id="a start"),
        pytest.param(command(hold(MOTION.positions[0])), state_at(0.0), id="a hold"),
        pytest.param(command(STOP, first=0.06), state_at(0.9), id="joined by the controller"),
        pytest.param(command(STOP), state_at(0.2), id="elsewhere"),
        pytest.param(command(STOP), state_at(0.0, BACKWARDS), id="the other way"),
        pytest.param(command(STOP), state_at(0.9, joint_names=("a", "c")), id="other joints"),
        pytest.param(
            command(STOP),
            state_at(0.9, reference=JointTrajectoryPoint(positions=[1.0, 1.0])),
            id="no velocities",
        ),
        pytest.param(command(STOP), state_at(0.9, hold(np.full(2, np.nan))), id="not finite"),
    ],
)
def test_anything_else_is_sent_as_it_is(sent, state):
    assert written(sent, state) == to_trajectory(sent)


@pytest.mark.parametrize("port", ["arm/joint_trajectory", "arm/follow_joint_trajectory"])
def test_the_state_is_heard_beside_the_port_and_used_once(port):
    reason = "needs control_msgs, which only a ROS 2 install has"
    kind = pytest.importorskip("control_msgs.msg", reason=reason).JointTrajectoryControllerState
    state = state_at(0.9)
    message = kind(joint_names=state.joint_names, reference=state.reference)
    message.header.stamp = state.header.stamp
    if hasattr(message, "speed_scaling_factor"):
        message.speed_scaling_factor = 1.0
    with system() as ros:
        set_point = SetPoint(ros.node, port)
        ros.publisher("arm/controller_state", kind).publish(message)
        ros.until(lambda: set_point.write(command(STOP)).header.stamp == state.header.stamp)
        assert set_point.write(command(STOP)) == to_trajectory(command(STOP))
