"""Stops the arm, although neither its state nor the arrival of a command is certain.

A brake is repeated towards the same point. Planning each one anew from delayed measurements would
close a feedback loop, and make the arm swing. That is done only once the arm is seen to run on.

An arm at rest may only be held by a safeguard stop, with the rest of a trajectory still to play.
So every brake ends by telling the arm to stay where it is.
"""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from blocks_planner.control.executor.forecast import (
    LATE_START,
    ON_PATH,
    as_measured,
    delay_of,
    forecast,
    on_stop,
)
from blocks_planner.control.executor.guard import ArmState, IsFree
from blocks_planner.control.executor.stopping import CREEP, NUDGE, Stop, StopPlanner
from blocks_planner.control.executor.tracking import STUCK, Progress
from blocks_planner.control.world_model import WorldModel
from blocks_planner.motion.braking import DURATIONS, STILL

REPEAT = 0.06
"""Seconds between brakes. The controller may listen best effort, and so lose any one."""
HOLDS = 4
"""How often an arm at rest is told to stay. Nothing can show whether it has heard."""
LONGEST_BLIND = 0.5
"""Seconds for which brakes are repeated without joint states. Later, the arm could be anywhere."""
LAST_STRETCH = 0.35
"""Seconds that a trajectory may go on, if it ends by then or no stop is within the limits yet."""
SETTLING = 0.3
"""Seconds after the end of a stop for which lagging servos may still be moving."""
HEEDED = 0.7
"""An arm below this share of its planned speed has had a brake."""
RUNNING = 0.5
"""Radians a second. A slower arm near the end of its stop may well be making it."""
PASSED = 0.05
"""Radians beyond the end of its stop at which an arm has not had it, however slow it seemed."""
LONGEST_START = 1.0
"""Seconds after it was sent for which a trajectory may be started by its own brake, if lost."""
LONGEST_STILL = 0.25
"""Seconds without progress along its trajectory after which an arm no longer follows that."""


class State(Enum):
    """How far a brake has come."""

    SEEKING = auto()
    """No stop is known to be under way, so one is looked for."""
    REPEATING = auto()
    """A stop has been sent, and is sent again until the arm shows it."""
    SLOWING = auto()
    """The arm is seen to make the stop, so nothing is sent."""
    BLIND = auto()
    """Without joint states, an arm that must be slow by now is told to stay wherever it is."""
    HOLDING = auto()
    """The arm is at rest, and is told to stay there."""
    STOPPED = auto()
    """The controller has nothing left that could move the arm."""


class Order(NamedTuple):
    """A ``stop`` that was first sent at ``planned``, and in its present form at ``sent``."""

    stop: Stop
    planned: float
    sent: float


class Brake:
    """One stop of the motion that ``progress`` follows. Ask ``due`` after every message.

    A ``creeping`` arm is held where it is seen, lest it press on whatever it has met.
    """

    def __init__(
        self, belief: WorldModel, progress: Progress, is_free: IsFree, creeping: bool = False
    ) -> None:
        self._belief, self._progress, self._creeping = belief, progress, creeping
        self._hear()
        if not creeping:
            progress.learn(belief.rescaled)
        self._rate, self._delay = progress.rate(), delay_of(belief, progress)
        self._planner = StopPlanner(belief, progress, is_free, self._delay)
        self.state = State.SEEKING
        self._entered = belief.now
        self._order: Order | None = None
        self._tried = -math.inf
        self._shown = progress.sent + self._delay.latest + (0.0 if progress.timed else LATE_START)
        """From when on the joint states show what the controller has done with its last command."""

    def due(self) -> Stop | None:
        """The command to send now, if there is one."""
        belief, news = self._belief, self._hear()
        if belief.fresh and belief.after_gap and self._order is not None:
            self._tried = -math.inf  # The next joint state tells the speed, and is urgent.
            return None
        # The next joint state is worth a short wait.
        if belief.now - self._tried < (REPEAT if news else 1.5 * REPEAT):
            return None
        self._tried = belief.now
        if (state := self._next_state()) != self.state:
            self.state, self._entered = state, belief.now
        match state:
            case State.SEEKING:
                return self._adopt(self._seek())
            case State.REPEATING | State.BLIND | State.HOLDING:
                return self._send(self._repeat())
        return None

    def _hear(self) -> bool:
        """Whether there is a new joint state."""
        belief, progress = self._belief, self._progress
        if news := belief.measured > progress.stamp:
            progress.update(belief.q, belief.measured)
        return news

    def _next_state(self) -> State:
        belief, order = self._belief, self._order
        if self.state is State.STOPPED or not belief.fresh:
            return self.state
        if self.state is State.HOLDING and order is not None:
            if np.abs(belief.q - order.stop.end).max() > NUDGE:
                return State.SLOWING  # The safeguard stop has ended too soon.
            held = self._told_enough() and belief.measured > self._shown and belief.resting()
            return State.STOPPED if held else State.HOLDING
        if self._creeping or (belief.measured > self._shown and belief.resting()):
            return State.HOLDING
        if order is None or order.stop.blind:
            return State.SEEKING
        return self._judge(order)

    def _told_enough(self) -> bool:
        return self._belief.now - self._entered > (HOLDS - 0.5) * REPEAT

    def _judge(self, order: Order) -> State:
        """Whether fresh joint states show that the arm makes its stop, or that it does not."""
        belief, progress, stop = self._belief, self._progress, order.stop.trajectory
        velocity, ahead = belief.velocity, order.stop.end - belief.q
        speed = float(np.abs(velocity).max())
        ends = order.sent + self._delay.latest + stop.duration / max(self._rate, CREEP)
        if speed > CREEP / 2 and belief.measured > ends + SETTLING:
            return State.SEEKING
        course = stop.at(np.linspace(0, stop.duration, 40))[0]
        if progress.error > max(ON_PATH, 2 * np.abs(course - belief.q).max(axis=1).min()):
            return State.SLOWING  # It has left the path where the stop does.
        state = State.SLOWING if self.state is State.SLOWING else State.REPEATING
        planned = progress.trajectory.at(progress.time)[1][0] * self._rate
        if np.abs(planned).max() > CREEP and belief.measured > order.planned:
            if velocity @ planned < HEEDED * planned @ planned:
                if order.stop.overshoots:
                    return State.SLOWING  # It will turn back, and a new stop would meet it at rest.
                state = State.SLOWING
        # A longer stop would set off again an arm that has had this one, and has yet to show it.
        if speed < CREEP / 2 or belief.measured <= order.planned + self._delay.latest + REPEAT / 2:
            return state
        passed = ahead @ velocity < -PASSED * np.linalg.norm(velocity)
        overruns = ahead @ velocity < velocity @ velocity * DURATIONS[0] / 3 and speed > RUNNING
        return State.SEEKING if passed or (overruns and state is State.REPEATING) else state

    def _seek(self) -> Stop | None:
        """With no stop in the limits, the arm is safer on its trajectory, but not for long."""
        belief, progress, order = self._belief, self._progress, self._order
        if order is None:
            self._rate = progress.rate()
            if stop := self._planner.of_set_point(self._rate):
                return stop
            expected = forecast(belief, progress, self._rate)
        else:
            # After a first stop, the arm is best known from its measured speed.
            rate, states = self._measured_rate(), self._braked_states(order)
            if rate and not order.stop.blind:
                states += forecast(belief, progress, self._rate).likely
            expected = forecast(belief, progress, rate)._replace(unlikely=states)
        # A stop that follows its trajectory at once may start an arm that has missed that.
        prompt = order is None and self._entered == belief.now < progress.sent + LONGEST_START
        if stop := self._planner.quickest(expected, prompt):
            return stop
        tail = expected.tail
        ending = expected.likely[0].velocity.any() and (not tail or tail.duration < LAST_STRETCH)
        if ending or not belief.fresh or belief.now < self._entered + LAST_STRETCH:
            return None
        return self._planner.least_harsh(expected)

    def _repeat(self) -> Stop | None:
        belief, order = self._belief, self._order
        if self.state is State.HOLDING and self._entered == belief.now:
            made = order and np.abs(belief.q - order.stop.end).max() < ON_PATH
            return self._planner.hold(pending=not made)
        if order is None or self.state is State.HOLDING:
            return order.stop if order and not self._told_enough() else None
        if order.stop.blind or not belief.fresh:
            if order.stop.overshoots or belief.now > order.planned + LONGEST_BLIND:
                return None
            if order.stop.blind:  # A joint under load gives way with each.
                return None if self.state is State.BLIND and self._told_enough() else order.stop
        elif not self._progress.started or self._stands():
            return None  # A joint under load gives way with each command, so none is sent in vain.
        since, rate = self._rate * (belief.now - order.sent), self._rate
        return self._planner.rest_of(order.stop, since, rate, self._braked_states(order))

    def _stands(self) -> bool:
        return self._belief.measured > max(self._shown, self._progress.advanced + LONGEST_STILL)

    def _adopt(self, stop: Stop | None) -> Stop | None:
        """Make ``stop`` the one to repeat."""
        now = self._belief.now
        if stop is not None:
            self._shown = max(self._shown, now + self._delay.latest)
            self._order, self._entered = Order(stop, now, now), now
            self.state = State.BLIND if stop.blind else State.REPEATING
        return stop

    def _send(self, stop: Stop | None) -> Stop | None:
        now = self._belief.now
        if stop is not None:
            self._order = Order(stop, self._order.planned if self._order else now, now)
        return stop

    def _measured_rate(self) -> float:
        """The share of its planned speed that the arm has at present, whatever has reached it."""
        planned = self._progress.trajectory.at(self._progress.time)[1][0]
        rate = self._belief.velocity @ planned / max(planned @ planned, STILL**2)
        return float(min(rate, 1.0)) if rate > STUCK else 0.0

    def _braked_states(self, order: Order) -> list[ArmState]:
        belief = self._belief
        if belief.fresh:
            return as_measured(belief, self._delay)
        return on_stop(order.stop.joins, belief.now - order.planned, self._rate, self._delay)
