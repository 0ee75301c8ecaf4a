"""Plays an episode in one process: the same machines as under ROS, in lock step."""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import NamedTuple

from blocks_planner.control.executor import Executor
from blocks_planner.control.machine import Machine
from blocks_planner.control.messages import Goal, Message, Search, Status
from blocks_planner.control.monitor import Monitor
from blocks_planner.control.party import Party
from blocks_planner.control.planex import Strategy
from blocks_planner.control.planner import Planner
from blocks_planner.control.settings import Settings
from blocks_planner.episode.consent import Consent
from blocks_planner.episode.network import Network
from blocks_planner.episode.operator import Operator
from blocks_planner.episode.options import Options, robot_domain
from blocks_planner.episode.report import Journal, Report, is_over, report
from blocks_planner.episode.scenario import Scenario
from blocks_planner.errors import UserError, require, require_each
from blocks_planner.execution.statuses import GoalState
from blocks_planner.motion.arm import Arm
from blocks_planner.sim.simulator import Sensor, Simulator, Stage, pose_sensor

Observer = Callable[[float, Message], None]
"""Sees every message, as it is sent, with the simulated time, and steers nothing."""
HANG = 120.0
"""Simulated seconds without a new motion after which an episode is given up."""


class Perception(NamedTuple):
    """What the simulator senses with, and the machines that make poses of that."""

    sensor: Sensor = pose_sensor
    machines: tuple[Party, ...] = ()


def stage_of(scenario: Scenario, arm: Arm) -> Stage:
    """What the simulator needs of ``scenario``."""
    return Stage(
        scenario.start,
        scenario.block_size,
        scenario.table or arm.table,
        scenario.faults,
        scenario.poses,
        scenario.colours,
        scenario.hidden,
        scenario.sizes,
        scenario.relations,
    )


class Episode:
    """Nothing here depends on the wall clock: a search takes no simulated time.

    With ``attended``, a simulated operator resumes whenever the arm waits for that.
    ``prologue`` is the report of a calibration that came first.
    """

    def __init__(
        self,
        scenario: Scenario,
        settings: Settings | None = None,
        seed: int = 0,
        *,
        perception: Perception | None = None,
        observers: Iterable[Observer] = (),
        gui: bool = False,
        attended: bool = False,
        prologue: Report | None = None,
    ) -> None:
        require(scenario, Scenario, "scenario", "a Scenario, such as load_scenario gives")
        require(settings, Settings | None, "settings", "Settings(arm, ...)")
        require(seed, Integral, "seed", "a whole number")
        require(perception, Perception | None, "perception", "a Perception")
        observers = require_each(observers, Callable, "observers", "a list of functions")
        settings = settings or Options().suited(scenario).settings()
        require(settings.arm, Arm, "the arm", "an Arm, such as load_arm gives")
        require(settings.solver, Callable | None, "the solver", "a function, as solver(name) is")
        require(settings.strategy, Strategy, "the strategy", "a Strategy, as strategy(name) is")
        facts = settings.facts | scenario.facts
        settings = settings._replace(arm=scenario.furnish(settings.arm), facts=facts)
        if settings.domain is None:
            settings = settings._replace(domain=robot_domain(scenario.task))
        self.domain, self._journal = settings.robot_domain(), Journal()
        sensor, machines = perception or Perception()
        self.scenario, self.observers, faults = scenario, observers, scenario.faults
        simulator = Simulator(settings.arm, stage_of(scenario, settings.arm), seed, gui, sensor)
        self.simulator = simulator
        self.network = Network(faults, seed, simulator.faults)
        self._operator = Operator(
            faults.operator, attended, seed, simulator.faults, faults.safeguard > 0
        )
        self._consent = Consent(simulator, not (settings.trust_simulator or settings.auto_resume))
        self.parties: list[Party] = [
            simulator,
            *machines,
            Planner(settings),
            Monitor(settings),
            Executor(settings),
        ]
        if attended or faults.operator or faults.safeguard:
            self.parties.insert(1, self._operator)
        self.status = Status(0, GoalState.IDLE)
        self._started, self._prologue = False, prologue

    @property
    def over(self) -> bool:
        """Whether the goal has been reached, cancelled or failed with nobody coming to help."""
        if self._prologue is not None and self._prologue.reason:
            return True
        if self._operator.expected(self.status) and self.status.status != GoalState.GOAL_REACHED:
            return False
        helped = self.simulator.disturbances.expected or self.network.troubled(self.simulator.time)
        return is_over(self.status, helped)

    def send(self, *messages: Message) -> None:
        """Send ``messages``, and deliver all that is due, with all that it leads to."""
        self._post(messages)
        for party, message in self.network.arrivals(self.simulator.time):
            if party in self.parties:
                if isinstance(party, Monitor):
                    self._consent.heard(message)
                self._post(party.handle(message))

    def step(self) -> None:
        """Let one period of the simulator pass. The scenario's goal follows the first frame."""
        if self.scenario.faults.stall:
            nodes = [party for party in self.parties if isinstance(party, Machine)]
            self.network.stall_at_random(self.simulator.time, nodes)
        self.send(*self.simulator.advance())
        if not self._started and self.simulator.periods >= 2:
            self._started = True
            self.send(Goal(self.scenario.goal_text))

    def run(self) -> Report:
        """Play to the end. Every wait in the loop has a deadline, so a ``hang`` is a bug."""
        simulator, starts, active = self.simulator, self.simulator.starts, self.simulator.time
        while not self.over:
            self.step()
            if simulator.starts != starts:
                starts, active = simulator.starts, simulator.time
            elif simulator.time > active + HANG:
                reason = f"nothing has started for {HANG:g} s; the status is {self.status.status}"
                return self.report()._replace(status="hang", reason=reason)
        return self.report()

    def report(self) -> Report:
        """How it stands now. The goal that is judged is the latest that the monitor took."""
        own = report(self.simulator, self.status, self.domain, self._journal, self._consent.unasked)
        return own.after(self._prologue) if self._prologue else own

    def _post(self, messages: Iterable[Message]) -> None:
        time = self.simulator.time
        for message in messages:
            if isinstance(message, Search):
                message = message.run(passing=(UserError,))
            elif isinstance(message, Status):
                self.status = message
            self._consent.sent(time, message)
            self._journal.hear(message)
            for observer in self.observers:
                observer(time, message)
            for party in self.parties:
                if isinstance(message, party.inputs):
                    self.network.post(time, party, message)
