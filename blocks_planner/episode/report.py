"""What became of an episode, by the simulator's judge."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from blocks_planner.control.messages import Dispatch, Message, Outcome, Status
from blocks_planner.domains.robot_domain import RobotDomain
from blocks_planner.execution.statuses import GoalState
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.obstacles import Obstacles
from blocks_planner.motion.places import NamedPlaces
from blocks_planner.motion.table import Table
from blocks_planner.perception.pose import NO_SIZES, Pose, Vector
from blocks_planner.perception.scene import ground
from blocks_planner.planning.pddl.situation import Situation
from blocks_planner.sim.simulator import Simulator


class Backdrop(NamedTuple):
    """What a picture of blocks needs besides their poses. The arm is ``facing`` that way."""

    table: Table
    colours: Mapping[str, Vector]
    places: NamedPlaces
    obstacles: Obstacles
    facing: float

    @classmethod
    def of(cls, arm: Arm, table: Table, colours: Mapping[str, Vector]) -> "Backdrop":
        """That of the cell of ``arm``."""
        return cls(table, colours, arm.places, arm.obstacles, arm.region.facing)


class Report(NamedTuple):
    """``moves`` counts picks attempted, and ``replans`` the searches after the first.

    ``unasked`` counts the motions begun while the operator had reason to think the arm stopped.
    ``incidents`` describes each of those, and each strike and violation. ``steps`` has each
    action of a plan that was started, and ``repairs`` counts the moves outside the plans.
    ``sizes`` has the edges of every block, unless all are cubes of ``block_size``.
    ``calibration_seconds`` were spent on ``calibrate`` first, and are no part of ``sim_seconds``.
    """

    status: str
    reason: str
    moves: int
    replans: int
    faults: dict[str, int]
    sim_seconds: float
    block_size: float
    blocks: dict[str, Pose]
    strikes: int = 0
    violations: int = 0
    unasked: int = 0
    collapses: int = 0
    incidents: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    repairs: int = 0
    sizes: Mapping[str, Vector] = NO_SIZES
    backdrop: Backdrop | None = None
    calibration_seconds: float = 0.0

    @property
    def reached(self) -> bool:
        """Whether the goal holds, by the monitor and by the judge."""
        return self.status == "goal_reached"

    def after(self, calibration: "Report") -> "Report":
        """With the time, the harm and any failure of a ``calibration`` that came first."""
        harms = ("strikes", "violations", "unasked", "collapses")
        both: dict[str, Any] = {h: getattr(self, h) + getattr(calibration, h) for h in harms}
        both["incidents"] = (
            *(f"{i}, in calibrate" for i in calibration.incidents),
            *self.incidents,
        )
        if calibration.reason:
            both |= {"status": calibration.status, "reason": calibration.reason}
        return self._replace(calibration_seconds=calibration.sim_seconds, **both)

    def as_json(self) -> dict[str, Any]:
        """As ``run --json`` prints it."""
        fields = self._asdict() | {"blocks": {n: pose._asdict() for n, pose in self.blocks.items()}}
        for name, edges in fields.pop("sizes").items():
            fields["blocks"][name]["size"] = edges
        del fields["backdrop"]
        return fields

    def _repr_png_(self) -> bytes | None:
        from blocks_planner.view.notebook import png

        return png(self)


class Journal:
    """An observer. A call that the executor refused until a repair was made has not started."""

    def __init__(self) -> None:
        self._calls: dict[int, Dispatch] = {}
        self._holding: str | None = None
        self._last: Dispatch | None = None

    @property
    def steps(self) -> tuple[str, ...]:
        """The actions of the plans, as they were started."""
        return tuple(d.order.label for d in self._calls.values() if d.index is not None)

    @property
    def repairs(self) -> int:
        """The moves made outside the plans."""
        return len([d for d in self._calls.values() if d.index is None])

    def hear(self, message: Message) -> None:
        """Take in any message."""
        last = self._last
        if isinstance(message, Outcome):
            self._holding = message.holding
            if message.remedy is not None:
                self._calls.pop(message.step_id, None)
        elif isinstance(message, Dispatch) and (message.order.block or message.index is not None):
            if last is None or message.step_id > last.step_id:
                self._last, call = message, message.order
                resumed = last and last.order == call and call.do == "move" and self._holding
                if not resumed:
                    self._calls[message.step_id] = message


def is_over(status: Status, help_is_coming: bool) -> bool:
    """Whether the goal has been reached, cancelled or failed with nobody coming to help."""
    if status.waiting and help_is_coming:
        return False
    return status.failed or status.status in (GoalState.GOAL_REACHED, GoalState.CANCELLED)


def true_situation(simulator: Simulator, domain: RobotDomain, status: Status) -> Situation:
    """The judge's atoms, a plug-in's word on the true poses, and the remembered facts."""
    world = simulator.world
    poses, held = world.poses(), world.gripped()
    carried = {held: poses[held]} if held else {}
    scene = ground(poses, world.size, held, sizes=world.sizes, places=dict(world.arm.places))
    scene = scene._replace(atoms=simulator.judge.atoms(), beside=frozenset(), carried=carried)
    memory = domain.memory()
    memory.restore(status.facts)
    return memory.situation(domain.observe(scene))


def _unmet(simulator: Simulator, domain: RobotDomain, status: Status) -> str:
    goal = domain.read_goal(status.goal, simulator.world.colours)
    missing = true_situation(simulator, domain, status).unmet(goal.condition)
    return ", ".join(sorted(map(domain.wording, missing)))


def report(
    simulator: Simulator,
    status: Status,
    domain: RobotDomain,
    journal: Journal,
    unasked: Sequence[str] = (),
) -> Report:
    """The monitor's word is not taken for success: its latest goal must hold in the physics."""
    world, judge, name, reason = simulator.world, simulator.judge, str(status.status), status.reason
    if name == GoalState.GOAL_REACHED and (missing := _unmet(simulator, domain, status)):
        name, reason = "false_success", f"in truth, not {missing}"
    return Report(
        name,
        reason,
        simulator.robot_faults.picks,
        status.replans,
        dict(sorted(simulator.faults.items())),
        round(simulator.time, 3),
        world.size,
        world.poses(),
        len(judge.strikes),
        len(judge.violations),
        len(unasked),
        judge.collapses,
        (*judge.incidents(), *(f"unasked motion {text}" for text in unasked)),
        journal.steps,
        journal.repairs,
        {name: world.edges(name) for name in world.blocks if world.sizes},
        Backdrop.of(simulator.arm, world.table, world.colours),
    )
