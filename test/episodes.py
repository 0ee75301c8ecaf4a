"""Episodes for tests: a log of their messages, and a wire that can be tampered with."""

import heapq
import itertools

from blocks_planner.control.executor import Executor
from blocks_planner.control.messages import ArmCommand, Dispatch, Outcome, Verdict
from blocks_planner.control.monitor import Monitor
from blocks_planner.control.planner import Planner
from blocks_planner.episode.options import Options
from blocks_planner.episode.runner import Episode
from blocks_planner.episode.scenario_file import load_scenario, parse_scenario
from blocks_planner.perception.calibration import Calibration
from blocks_planner.perception.scene import ground

REAL = {"trust_simulator": False, "calibration": Calibration((0.42, 0.0), residual=0.0)}
"""The settings of a real arm whose cell has been calibrated."""


class Played(Episode):
    """`wire(message)` gives the (delay, message) pairs that arrive in its place."""

    def __init__(self, scenario, seed=0, wire=None, settings=None, **options):
        if isinstance(scenario, str):
            scenario = parse_scenario(scenario) if ":" in scenario else load_scenario(scenario)
        self.options = Options(**options).suited(scenario)
        self.changes, self._task = settings or {}, scenario.task
        super().__init__(scenario, self.settings(), seed, attended=self.options.real_arm)
        self.log, self.wire, self._flying, self._order = [], wire, [], itertools.count()
        self.observers.append(lambda time, message: self.log.append((time, message)))

    def settings(self):
        return self.options.settings(task=self._task)._replace(**self.changes)

    @property
    def time(self):
        return self.simulator.time

    def send(self, *messages):
        while self._flying and self._flying[0][0] <= self.time:
            before = self.status
            super()._post([heapq.heappop(self._flying)[2]])
            self.status = max(self.status, before, key=lambda status: status.serial)
        super().send(*messages)

    def _post(self, messages):
        for message in messages:
            arrivals = self.wire(message) if self.wire else None
            for delay, copy in [(0, message)] if arrivals is None else arrivals:
                if delay:
                    heapq.heappush(self._flying, (self.time + delay, next(self._order), copy))
                else:
                    super()._post([copy])

    def party(self, kind):
        return next(party for party in self.parties if isinstance(party, kind))

    def stall(self, kind, seconds):
        self.network.stall(self.party(kind), self.time + seconds)
        return self

    def until(self, condition, seconds=60):
        deadline = self.time + seconds
        while not condition():
            assert self.time < deadline, f"still waiting; the status is {self.status}"
            self.step()
        return self

    def wait(self, seconds):
        end = self.time + seconds
        return self.until(lambda: self.time >= end, seconds + 1)

    def reach(self, status, seconds=90):
        self.until(lambda: self.status.status == status, seconds)
        return self.report()

    def during(self, phase, extra=0.0):
        """Play until the executor next reports `phase`, and `extra` seconds more."""
        phases = set()
        self.observers.append(lambda _, m: isinstance(m, Outcome) and phases.add(m.phase))
        self.until(lambda: phase in phases)
        return self.wait(extra)

    def kill(self, kind):
        self.parties = [party for party in self.parties if not isinstance(party, kind)]

    def restart(self, kind):
        self.kill(kind)
        extra = {"started": self.time} if kind is Executor else {}
        self.parties.append(kind(self.settings(), **extra))

    def of(self, kind, since=0.0):
        return [
            message for time, message in self.log if isinstance(message, kind) and time >= since
        ]

    @property
    def decisions(self):
        return [verdict.decision for verdict in self.of(Verdict)]

    @property
    def orders(self):
        orders = {dispatch.step_id: dispatch.order for dispatch in self.of(Dispatch)}
        return [order.label for order in orders.values() if order.block]

    @property
    def moved(self):
        return bool(self.of(ArmCommand))

    @property
    def held(self):
        return self.simulator.world.gripped()

    @property
    def truth(self):
        world = self.simulator.world
        return {str(atom) for atom in ground(world.poses(), world.size, self.held).atoms}

    def still(self):
        """Whether the arm stands still for the next half second."""
        before = self.simulator.world.joints()[:-1]
        self.wait(0.5)
        after = self.simulator.world.joints()[:-1]
        return max(abs(a - b) for a, b in zip(before, after, strict=True)) < 1e-3


MACHINES = (Planner, Monitor, Executor)
