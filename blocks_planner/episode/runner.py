"""Plays an episode in one process: the same machines as under ROS, in lock step."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from blocks_planner.blocks.domain import towers_of
from blocks_planner.blocks.goals import goal_text
from blocks_planner.control.executor import Executor
from blocks_planner.control.messages import Goal, Message, Search, Status
from blocks_planner.control.monitor import Monitor
from blocks_planner.control.planner import Planner
from blocks_planner.control.settings import Settings
from blocks_planner.episode.options import Options
from blocks_planner.episode.report import Report, report
from blocks_planner.episode.scenario import Scenario
from blocks_planner.motion.arm import Arm
from blocks_planner.sim.simulator import Sensor, Simulator, Stage, pose_sensor

Observer = Callable[[float, Message], None]
"""Sees every message, with the simulated time, and steers nothing."""


class Party(Protocol):
    @property
    def inputs(self) -> tuple[type[Message], ...]: ...

    def handle(self, message: Message) -> list[Message]: ...


class Perception(NamedTuple):
    """What the simulator senses with, and the machines that make poses of that."""

    sensor: Sensor = pose_sensor
    machines: tuple[Party, ...] = ()


def stage_of(scenario: Scenario, arm: Arm) -> Stage:
    tallest = max(map(len, (*scenario.start, *towers_of(scenario.goal))))
    return Stage(
        scenario.start,
        scenario.block_size,
        scenario.table or arm.table,
        scenario.faults,
        scenario.poses,
        scenario.colours,
        tallest,
        scenario.hidden,
    )


class Episode:
    """Nothing here depends on the wall clock: a search takes no simulated time."""

    def __init__(
        self,
        scenario: Scenario,
        settings: Settings | None = None,
        seed: int = 0,
        *,
        perception: Perception | None = None,
        observers: Iterable[Observer] = (),
        gui: bool = False,
    ) -> None:
        settings = settings or Options().suited(scenario).settings()
        sensor, machines = perception or Perception()
        self.scenario, self.observers = scenario, list(observers)
        self.simulator = Simulator(
            settings.arm, stage_of(scenario, settings.arm), seed, gui, sensor
        )
        self.parties: list[Party] = [
            self.simulator,
            *machines,
            Planner(settings),
            Monitor(settings),
            Executor(settings),
        ]
        self.status = Status(0, "idle")
        self._started = False

    @property
    def over(self) -> bool:
        """Whether the goal has been reached, cancelled or failed with nobody coming to help."""
        if self.status.waiting and self.simulator.bystander.expected:
            return False
        return self.status.failed or self.status.status in ("goal_reached", "cancelled")

    def send(self, *messages: Message) -> None:
        """Deliver ``messages``, and all that they lead to."""
        queue = deque(messages)
        while queue:
            message = queue.popleft()
            if isinstance(message, Search):
                message = message.run()
            elif isinstance(message, Status):
                self.status = message
            for observer in self.observers:
                observer(self.simulator.time, message)
            for party in self.parties:
                if isinstance(message, party.inputs):
                    queue.extend(party.handle(message))

    def step(self) -> None:
        """Let one period of the simulator pass. The scenario's goal follows the first frame."""
        self.send(*self.simulator.advance())
        if not self._started and self.simulator.periods >= 2:
            self._started = True
            self.send(Goal(goal_text(self.scenario.goal)))

    def run(self) -> Report:
        """Play to the end. Every wait in the loop has a deadline, so there is one."""
        while not self.over:
            self.step()
        return self.report()

    def report(self) -> Report:
        return report(self.simulator, self.scenario.goal, self.status)
