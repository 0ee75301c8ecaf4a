"""The choices for an episode, as the command line, the ROS parameters or a script give them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from blocks_planner.control.planex import Strategy
from blocks_planner.control.settings import SCHEDULING, USUAL_DROP, Settings, solver, strategy
from blocks_planner.domains.plugin import Plugin, load_plugin
from blocks_planner.domains.solvers import Solver
from blocks_planner.domains.user import UserDomain
from blocks_planner.episode.own_task import OwnTask
from blocks_planner.episode.scenario import Scenario
from blocks_planner.errors import InputError
from blocks_planner.execution.planex import Choose
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.profile import load_arm, urdf_file
from blocks_planner.planning.strips import State

PARTS = ("planner", "heuristic", "monitor")
"""The options that take a part of your own in place of a name."""


def robot_domain(task: OwnTask | None, plugin: str = "") -> UserDomain | None:
    """The domain of ``task`` with the plug-in in that file, or None for the built-in domain."""
    if task is None:
        if plugin:
            raise InputError("a plug-in needs a domain of your own, whose names it matches")
        return None
    code = load_plugin(plugin) if plugin else Plugin()
    return UserDomain(task.problem, task.aliases, code, task.places)


def name_of(part: object) -> str:
    """What a row calls one of the ``PARTS``: by its name, its function's or its class's."""
    if isinstance(part, Strategy):
        return name_of(part.choose)
    if isinstance(part, partial):
        given = [*map(repr, part.args), *(f"{k}={v!r}" for k, v in part.keywords.items())]
        return f"{name_of(part.func)}({', '.join(given)})"
    if part is None or isinstance(part, str):
        return part or ""
    return str(getattr(part, "__name__", type(part).__name__))


class Options(NamedTuple):
    """``real_arm`` plays under a real arm's defaults, with a simulated operator who resumes.

    With ``calibrate``, the arm first runs that command in the episode's cell.
    """

    arm: str = "default"
    planner: str | Solver = "auto"
    heuristic: str | Callable[[State], float] | None = None
    monitor: str | Strategy | Choose = "planex"
    perception: str = "poses"
    time_limit: float = 30.0
    urdf: str = ""
    plan: str = ""
    expected_drop: float | None = None
    real_arm: bool = False
    plugin: str = ""
    calibrate: bool = False

    def suited(self, scenario: Scenario) -> "Options":
        """With the scenario's own planner in place of ``auto``, and its drop rate unless given."""
        planner = scenario.planner if self.planner == "auto" and not self.heuristic else None
        drop = self.expected_drop
        if drop is None and scenario.faults.drop:
            drop = scenario.faults.drop
        return self._replace(planner=planner or self.planner, expected_drop=drop)

    def settings(self, arm: Arm | None = None, task: OwnTask | None = None) -> Settings:
        """Raises ``InputError`` for a wrong name. ``arm`` is the profile, if already loaded."""
        return Settings(
            arm or load_arm(self.arm, urdf_file(self.urdf)),
            self.solver(),
            self.strategy(),
            time_limit=self.time_limit,
            trust_simulator=not self.real_arm,
            domain=robot_domain(task, self.plugin),
            scheduling=SCHEDULING if self.real_arm else 0.0,
        )

    def solver(self) -> Solver:
        """The planner with its heuristic, or ``InputError``."""
        if not callable(self.planner):
            drop = USUAL_DROP if self.expected_drop is None else self.expected_drop
            return solver(str(self.planner), self.heuristic, drop, self.plan)
        if self.heuristic or self.plan:
            raise InputError("a solver of your own takes no heuristic and no plan")
        return self.planner

    def strategy(self) -> Strategy:
        """The monitor, or ``InputError``."""
        if isinstance(self.monitor, Strategy):
            return self.monitor
        return Strategy(self.monitor) if callable(self.monitor) else strategy(str(self.monitor))
