"""What can be chosen about the loop."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from blocks_planner.control.planex import MONITORS, Strategy
from blocks_planner.domains.blocks import BlocksDomain
from blocks_planner.domains.robot_domain import RobotDomain
from blocks_planner.domains.solvers import NamedSolver, Solver
from blocks_planner.errors import InputError, unknown
from blocks_planner.motion.arm import Arm
from blocks_planner.perception.calibration import Calibration
from blocks_planner.perception.pose import Pose
from blocks_planner.planning.strips import State

USUAL_DROP = 0.2
"""The chance of a drop that the planner ``mdp`` expects unless it is told."""
STIFFNESS = 35e3
"""N/m: a position-controlled collaborative arm, whose fingertips friction keeps from sliding."""
SCHEDULING = 0.04
"""Seconds. With every core busy, a brake has taken 0.03 s longer to plan and deliver than usual."""
Grounder = Callable[[Mapping[str, Pose], float], State]
"""Turns the poses of resting blocks, and their size, into atoms."""


def solver(
    planner: str = "auto",
    heuristic: str | Callable[[State], float] | None = None,
    drop: float = USUAL_DROP,
    plan: str = "",
) -> Solver:
    """A built-in planner, by name. A wrong name is refused now rather than at the first goal.

    ``mdp`` expects a drop with chance ``drop``. ``plan`` is a plan file to start with.
    """
    return NamedSolver(planner, heuristic, drop, plan)


def strategy(monitor: str) -> Strategy:
    """A built-in monitor, by name."""
    if monitor not in MONITORS:
        raise InputError(unknown("monitor", monitor, MONITORS))
    return MONITORS[monitor]


class Settings(NamedTuple):
    """Until a simulator announces itself the loop starts paused, at ``speed`` times the limits.

    ``trust_simulator`` false ignores that announcement. ``attempts`` bounds the failures in a row
    with one block. ``grounder`` replaces the built-in rules for atoms. With ``auto_resume``, a real
    arm that has stopped for a failure goes on by itself, as a simulated one does. ``facts`` are
    for the built-in domain's goals. ``scheduling`` is the seconds by which a busy computer may
    hold up any one command, however prompt the others were. ``calibration`` is the one that is
    stored for the arm. ``stiffness`` is that of the hand against the table, in N/m.
    """

    arm: Arm
    solver: Solver | None = None
    strategy: Strategy = MONITORS["planex"]
    grounder: Grounder | None = None
    time_limit: float = 30.0
    attempts: int = 8
    speed: float = 0.25
    trust_simulator: bool = True
    auto_resume: bool = False
    domain: RobotDomain | None = None
    facts: State = frozenset()
    scheduling: float = 0.0
    calibration: Calibration | None = None
    stiffness: float = STIFFNESS

    def robot_domain(self) -> RobotDomain:
        """The ``domain``, or else the built-in blocks world."""
        if self.domain is not None and isinstance(self.solver, NamedSolver):
            self.solver.require_general()
        return self.domain or BlocksDomain(dict(self.arm.places), self.facts)
