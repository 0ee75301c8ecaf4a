"""Everything that passes between the planner, the monitor, the executor and the robot.

No topic is assumed to be reliable or in step with another. The monitor numbers its goals, requests,
steps and statuses from one rising counter, so an old message is known by its number, and whatever
needs an answer is sent again until the answer comes.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from blocks_planner.execution.memory import Facts
from blocks_planner.execution.statuses import Decision, GoalState
from blocks_planner.motion.table import Table
from blocks_planner.perception.calibration import Calibration
from blocks_planner.perception.pose import Box, Pose, Seat, Vector
from blocks_planner.perception.visibility import View
from blocks_planner.planning.result import Result, crashed
from blocks_planner.planning.strips import Action, Atom

_NO_FACTS = Facts()
HEARTBEAT, URGENT = 0.25, 0.05
"""Seconds between repeats of a status, an outcome or an unanswered dispatch; and of a stop."""


@dataclass(frozen=True)
class Message:
    """Anything that one node tells another."""


@dataclass(frozen=True)
class Tick(Message):
    """The time, on the clock that stamps poses and joints."""

    time: float


@dataclass(frozen=True)
class Poses(Message):
    """One frame: the blocks that were seen. Those without ``sizes`` are cubes of edge ``size``.

    ``obstacles`` are whatever else was seen. ``view`` is the camera, where that is known.
    """

    stamp: float
    poses: Mapping[str, Pose]
    size: float
    colours: Mapping[str, Vector] = field(default_factory=dict)
    obstacles: Mapping[str, Box] = field(default_factory=dict)
    view: View | None = None
    sizes: Mapping[str, Vector] = field(default_factory=dict)


@dataclass(frozen=True)
class Joints(Message):
    """The positions of any of the robot's joints, and their torques where the driver has them."""

    stamp: float
    positions: Mapping[str, float]
    efforts: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Scaling(Message):
    """The speed scaling that the arm's controller reports. It is 0 in a safeguard stop."""

    factor: float


@dataclass(frozen=True)
class JointCommand(Message):
    """A joint trajectory to start now. ``times`` count from its arrival."""

    joints: tuple[str, ...]
    times: tuple[float, ...]
    positions: tuple[tuple[float, ...], ...]
    velocities: tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class ArmCommand(JointCommand):
    """A trajectory for the arm's joints."""


@dataclass(frozen=True)
class GripperCommand(JointCommand):
    """A trajectory for the fingers."""


@dataclass(frozen=True)
class TrajectoryFailed(Message):
    """The controller's word that it does not follow the latest ``ArmCommand``, and why.

    One that was ``rejected`` never started, so the one before it may still be running. Otherwise
    the controller has given up on the way, and has stopped the arm itself.
    """

    reason: str
    rejected: bool


@dataclass(frozen=True)
class Simulated(Message):
    """The simulator's announcement, about once a second, that the arm is not real.

    ``resets`` counts how often it has put the scene back to its start. ``calibration`` is the
    one that its cell comes with, if it has one.
    """

    arm: str
    table: Table
    resets: int = 0
    calibration: Calibration | None = None


@dataclass(frozen=True)
class Goal(Message):
    """A goal as typed in a scenario. It replaces the one before, unless it is refused."""

    text: str


@dataclass(frozen=True)
class Tell(Message):
    """Remembered facts to set and clear, such as ``(locked a) (not (fragile b))``."""

    text: str


@dataclass(frozen=True)
class Command(Message):
    """``step`` makes one move and then pauses. ``resume`` also tries a failed goal again.

    The last five pause the goal, and then move the arm or the fingers.
    """

    do: Literal[
        "pause", "resume", "cancel", "step", "home", "open", "force_open", "close", "calibrate"
    ]


@dataclass(frozen=True)
class Speed(Message):
    """The share of the arm's limits to use, from the next move on."""

    share: float


SPEEDS = (0.01, 1.0)
"""The least and the most share."""


STOPS = ("pause", "cancel")
SLIPPED = "slipped out of the fingers"
UNCONFIRMED = "the executor has not confirmed that the arm is braking; it may still move"


@dataclass(frozen=True)
class Shutdown(Message):
    """The process is about to end."""


@dataclass(frozen=True)
class Request(Message):
    """The monitor wants a plan from the scene as it is, without the blocks that are ``gone``.

    ``learned`` are the facts that geometry has taught it, such as ``obstructs(C, A)``.
    """

    goal_id: int
    plan_id: int
    goal: str
    gone: tuple[str, ...] = ()
    facts: Facts = _NO_FACTS
    holding: str | None = None
    learned: tuple[Atom, ...] = ()


@dataclass(frozen=True)
class Search(Message):
    """Work for the transport to do off its own thread. It hands the answer back to the planner."""

    plan_id: int
    solve: Callable[[], Result]

    def run(self, passing: tuple[type[Exception], ...] = ()) -> "Searched":
        """The answer, which may be that the planner crashed. Errors that are ``passing`` raise."""
        try:
            if not isinstance(result := self.solve(), Result):
                raise TypeError(f"a solver must return a Result, not {type(result).__name__}")
            return Searched(self.plan_id, result)
        except passing:
            raise
        except Exception as error:
            return Searched(self.plan_id, crashed("", error))


@dataclass(frozen=True)
class Searched(Message):
    """The whole result of a search, for its statistics."""

    plan_id: int
    result: Result


@dataclass(frozen=True)
class Definition:
    """The precondition and the effects of a STRIPS action."""

    pre: tuple[Atom, ...]
    add: tuple[Atom, ...]
    delete: tuple[Atom, ...]


@dataclass(frozen=True)
class Plan(Message):
    """The answer to a request. Each step is an action's name and then its blocks.

    ``searching`` only says that the request has been heard. A ``stepwise`` answer is the next move
    of a policy or of a plan with branches, which may be known without having ``searched``.
    ``definitions`` has one for each step, if the domain does not know these actions. ``seats``
    are the poses that the planner has in mind for the blocks of a structure.
    """

    goal_id: int
    plan_id: int
    status: Literal["solved", "unsolvable", "limit", "error", "searching"]
    steps: tuple[tuple[str, ...], ...] = ()
    reason: str = ""
    planner: str = ""
    optimal: bool = False
    expanded: int = 0
    stepwise: bool = False
    searched: bool = True
    definitions: tuple[Definition, ...] = ()
    seats: Mapping[str, Pose] = field(default_factory=dict)

    def actions(self) -> list[Action]:
        """The steps that bring their own ``definitions``."""
        return [
            Action(step[0], step[1:], frozenset(d.pre), frozenset(d.add), frozenset(d.delete))
            for step, d in zip(self.steps, self.definitions, strict=False)
            if step
        ]


@dataclass(frozen=True)
class SkillCall:
    """Something for the arm to do. A ``move`` goes to its ``seat`` if it has one, or else onto
    the middle of ``target``, or else to a free spot.

    ``pick`` only closes the fingers, in a grasp that suits ``target``, and ``lift`` also raises the
    block. ``act`` runs the skill of ``action``, which is a name and arguments, if it has one.
    ``park`` lifts the hand clear, ``look`` takes it out of the camera's view to the arm's
    ``viewpoint``-th pose for that, and ``stop`` brakes and keeps the grip. ``label`` is for people.
    The last five are the operator's: ``drop`` opens the fingers even if a block would fall.
    """

    do: Literal[
        "move",
        "pick",
        "lift",
        "act",
        "push",
        "park",
        "look",
        "stop",
        "home",
        "open",
        "drop",
        "close",
        "calibrate",
    ]
    block: str | None = None
    target: str | None = None
    label: str = ""
    viewpoint: int = 0
    action: tuple[str, ...] = ()
    seat: Seat | None = None


@dataclass(frozen=True)
class Dispatch(Message):
    """An order for the executor that started at ``executor``. It replaces any earlier one.

    ``index`` is its place in the plan, if it is in the plan. ``heights`` says how tall the tower on
    each block will grow, and ``reserved`` is the space that a structure will need. ``speed``
    replaces the executor's own. ``inherited`` says that an earlier executor has left a motion
    unfinished, which its controller may still have.
    """

    goal_id: int
    plan_id: int
    step_id: int
    executor: float
    order: SkillCall
    index: int | None = None
    heights: Mapping[str, int] = field(default_factory=dict)
    gone: tuple[str, ...] = ()
    reserved: tuple[Box, ...] = ()
    speed: float | None = None
    inherited: bool = False


@dataclass(frozen=True)
class Refusal:
    """A goal that was not taken, so that the one before goes on. ``status`` names the cause."""

    serial: int
    goal: str
    status: str
    reason: str


@dataclass(frozen=True)
class Manual:
    """How a motion stands that the operator has asked for. ``reason`` says why it has failed."""

    serial: int
    do: str
    state: Literal["running", "done", "failed"]
    reason: str = ""


@dataclass(frozen=True)
class Status(Message):
    """``status`` is one of ACTIVE or RESTING, or else names a failure.

    ``waiting`` marks a failure that ends by itself when its cause does. ``paused`` is None until
    an operator has paused or resumed. ``step`` of ``steps`` moves of the current plan are done.
    With ``needs_resume``, nothing moves until the operator says so. With ``braking``, the executor
    has confirmed that. With ``stopped``, the arm is at rest too, and its controller has nothing
    left that could move it. ``refused`` is the last goal or facts not
    taken. ``domain`` names a user's own, whose ``predicates`` are listed as observed, remembered
    or derived, and ``facts`` are those remembered. ``towers`` are what
    the goal asks for, and ``move`` is the next block to move, and its target if it has one.
    ``blueprint`` is where the blocks of a structure are yet to go. ``speed`` is the share of the
    limits, if the operator has set one. ``calibration`` is what is known of a real cell's errors.
    """

    serial: int
    status: str
    reason: str = ""
    goal: str = ""
    goal_id: int = 0
    waiting: bool = False
    paused: bool | None = None
    step: int = 0
    steps: int = 0
    replans: int = 0
    holding: str | None = None
    needs_resume: bool = False
    stopped: bool = False
    refused: Refusal | None = None
    domain: str = ""
    predicates: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    facts: Facts = _NO_FACTS
    towers: tuple[tuple[str, ...], ...] = ()
    move: tuple[str, ...] = ()
    blueprint: Mapping[str, Pose] = field(default_factory=dict)
    speed: float | None = None
    manual: Manual | None = None
    calibration: Calibration | None = None
    braking: bool = False

    @property
    def failed(self) -> bool:
        """Whether the goal has ended in a failure."""
        return self.status not in (*ACTIVE, *RESTING)


ACTIVE = (GoalState.PLANNING, GoalState.EXECUTING, GoalState.PAUSED)
RESTING = (GoalState.IDLE, GoalState.GOAL_REACHED, GoalState.CANCELLED)


@dataclass(frozen=True)
class Release:
    """Where the fingers let go of a block."""

    block: str
    pose: Pose


@dataclass(frozen=True)
class Outcome(Message):
    """How the executor is getting on with a step. ``count`` rises with each one that it sends.

    A failure has a ``cause``, and may have a ``remedy`` to do first. ``status`` is the last that
    the executor heard, from which a monitor that has restarted takes up the job. ``completed`` is
    the last step that was done. ``grip`` is the width of the held block between the fingers, where
    that is known. ``sensing`` says whether the executor hears the joints and the poses. The other
    nodes correct what they perceive by its ``calibration``. With ``moving``, the controller may
    still have a trajectory to play. With ``blind``, the camera's error has yet to be measured.
    """

    executor: float
    count: int
    step_id: int
    state: Literal["running", "done", "failed"]
    phase: Literal["", "approach", "grasp", "carry", "release"] = ""
    cause: str = ""
    reason: str = ""
    remedy: SkillCall | None = None
    holding: str | None = None
    status: Status | None = None
    released: Release | None = None
    completed: int = 0
    grip: float | None = None
    sensing: bool = True
    calibration: Calibration | None = None
    moving: bool = False
    blind: bool = False

    @property
    def serial(self) -> int:
        """The highest number that the executor has had from any monitor."""
        return max(self.step_id, self.status.serial if self.status else 0)


@dataclass(frozen=True)
class Verdict(Message):
    """What the monitor expected, what it saw, and what it decided. ``index`` is the next step."""

    goal_id: int
    plan_id: int
    step_id: int
    decision: Decision
    reason: str
    index: int | None = None
    expected: tuple[str, ...] = ()
    observed: tuple[str, ...] = ()

    @property
    def missing(self) -> list[str]:
        """The atoms that were expected and are not observed."""
        return [atom for atom in self.expected if atom not in self.observed]

    @property
    def unexpected(self) -> list[str]:
        """The atoms that are observed and were not expected."""
        return [atom for atom in self.observed if atom not in self.expected]
