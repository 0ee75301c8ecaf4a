import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

from blocks_planner.motion.splines import quickest_rates, sample, slopes_through
from blocks_planner.motion.timing import timed

VELOCITY, ACCELERATION = np.array([2.2, 2.2, 2.6]), np.array([10.0, 10.0, 15.0])


def curve(seed, scale):
    a, b, c = np.random.default_rng(seed).normal(0, scale, (3, 3))
    t = np.linspace(0, 1, 40)[:, None]
    return (1 - t) ** 2 * a + 2 * t * (1 - t) * b + t**2 * c


def assert_within_limits(trajectory, slack=1.001):
    """By finite differences of the positions, so as not to rely on `excess`."""
    times = np.linspace(0, trajectory.duration, 1500)
    velocities = np.diff(trajectory.at(times)[0], axis=0) / times[1]
    assert (np.abs(velocities) <= VELOCITY * slack).all()
    assert (np.abs(np.diff(velocities, axis=0) / times[1]) <= ACCELERATION * slack + 1e-3).all()
    assert not trajectory.velocities[-1].any()


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.sampled_from([1e-4, 0.01, 0.3, 1.5]))
def test_any_path_is_timed_within_the_limits(seed, scale):
    trajectory = timed(curve(seed, scale), VELOCITY, ACCELERATION)
    assert_within_limits(trajectory)
    assert np.array_equal(trajectory.positions, curve(seed, scale))


def test_a_straight_line_takes_the_time_of_the_trapezoid():
    path = np.linspace([0, 0, 0], [2, 0, 0], 100)
    assert timed(path, VELOCITY, ACCELERATION).duration == pytest.approx(2 / 2.2 + 0.22, rel=0.01)


@pytest.mark.parametrize("count", [2, 3, 4, 5, 17])
def test_a_spline_is_scipys(count):
    rng = np.random.default_rng(count)
    knots, values = rng.uniform(0.1, 1, count).cumsum(), rng.normal(size=(count, 3))
    points, step = np.linspace(knots[0], knots[-1], 50, retstep=True)
    ours = sample(knots, values, slopes_through(knots, values), knots[0], step, len(points))
    assert np.allclose(ours, CubicSpline(knots, values)(points))


def test_the_timing_is_as_quick_as_toppras():
    toppra = pytest.importorskip("toppra")
    limits = [
        toppra.constraint.JointVelocityConstraint(VELOCITY),
        toppra.constraint.JointAccelerationConstraint(ACCELERATION),
    ]
    for seed in range(20):
        path = curve(seed, 1.0)
        arc = np.append(0.0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
        spline = toppra.SplineInterpolator(arc, path)
        solver = toppra.algorithm.TOPPRA(limits, spline, gridpoints=arc, solver_wrapper="seidel")
        ours = quickest_rates(arc, path, slopes_through(arc, path), VELOCITY, ACCELERATION)
        assert np.allclose(ours, solver.compute_parameterization(0, 0)[1], atol=1e-3)


def test_a_sharp_bend_forces_no_stop_after_it():
    trajectory = timed(curve(92813, 1.0), VELOCITY, ACCELERATION)
    assert np.abs(trajectory.velocities[1:-1]).max(axis=1).min() > 0.01


def test_a_trajectory_that_is_not_a_number_passes_every_limit():
    trajectory = timed(curve(0, 1.0), VELOCITY, ACCELERATION)
    trajectory.velocities[5, 1] = np.nan
    assert trajectory.excess(VELOCITY, ACCELERATION) > 1


def test_a_path_that_goes_nowhere_is_a_short_wait():
    trajectory = timed(np.linspace([0, 0, 0], [1e-13, 0, 0], 20), VELOCITY, ACCELERATION)
    assert 0 < trajectory.duration <= 0.1 and not trajectory.velocities.any()


@pytest.mark.parametrize("seed", range(40))
def test_any_path_is_timed_whatever_it_repeats_or_doubles_back_on(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(0, 10 ** rng.uniform(-6, 0), (rng.integers(2, 6), 3))
    path = points[rng.integers(0, len(points), rng.integers(2, 12))]
    trajectory = timed(path, VELOCITY, ACCELERATION)
    assert trajectory.excess(VELOCITY, ACCELERATION) < 1.001
    assert (np.diff(trajectory.times) > 0).all()
    assert trajectory.positions[[0, -1]] == pytest.approx(path[[0, -1]])


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.floats(0.05, 0.95))
def test_braking_starts_from_the_motion_and_stays_on_the_path(seed, share):
    trajectory = timed(curve(seed, 1.0), VELOCITY, ACCELERATION)
    time = share * trajectory.duration
    stop = trajectory.braked(time, ACCELERATION)
    position, velocity, _ = trajectory.at(time)
    assert np.allclose(stop.positions[0], position)
    assert np.allclose(stop.velocities[0], velocity)
    assert stop.duration < 0.5
    assert stop.excess(VELOCITY, ACCELERATION) < 1.05
    path = trajectory.at(np.linspace(time, trajectory.duration, 4000))[0]
    for q in stop.at(np.linspace(0, stop.duration, 20))[0]:
        assert np.linalg.norm(path - q, axis=1).min() < 0.005
