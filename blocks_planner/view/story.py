"""What there is to show at one moment, gathered from the loop's messages.

Both halves are immutable, so another thread may draw them while the loop goes on.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple

from blocks_planner.blocks.domain import Towers, towers_of
from blocks_planner.blocks.goals import parse_goal
from blocks_planner.control.messages import (
    RESTING,
    Dispatch,
    Joints,
    Message,
    Plan,
    Poses,
    Simulated,
    Status,
    Verdict,
)
from blocks_planner.control.narration import Line, Narrator, Tone
from blocks_planner.domains.motions import obstructs
from blocks_planner.errors import InputError
from blocks_planner.motion.table import Table
from blocks_planner.names import unidentified
from blocks_planner.perception.calibration import Calibration
from blocks_planner.perception.cube import moved
from blocks_planner.perception.pose import DEFAULT_BLOCK_SIZE, Box, Pose, Vector, edges_of
from blocks_planner.sim.simulator import Meddle, Refused
from blocks_planner.view.silence import CLOCK, MONITOR

UNSEEN = 1.0
"""Seconds of frames without a block, after which it is drawn as a guess."""
PLAIN: Vector = (0.8, 0.65, 0.45)
KEPT_EVENTS = 100
TONES: dict[str, Tone] = {"goal_reached": "good", "paused": "warning", "cancelled": "warning"}


def rgb(colour: Vector) -> tuple[int, int, int]:
    """Red, green and blue from 0 to 255."""
    red, green, blue = (round(255 * min(max(part, 0.0), 1.0)) for part in colour)
    return red, green, blue


def ink_on(colour: Vector) -> str:
    """Near black or white, whichever reads better on ``colour``."""
    red, green, blue = colour
    return "#16191d" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.55 else "white"


class Sight(NamedTuple):
    """The joints, and the last frame in which each block was seen, before its ``calibration``.

    It is ``blind`` once the frames have stopped coming.
    """

    joints: Mapping[str, float] = MappingProxyType({})
    frames: Mapping[str, Poses] = MappingProxyType({})
    latest: Poses = Poses(0.0, {}, DEFAULT_BLOCK_SIZE)
    calibration: Calibration | None = None
    blind: bool = False

    def after(self, message: Joints | Poses) -> "Sight":
        """The sight once these joint states or poses are known."""
        if isinstance(message, Joints):
            return self._replace(joints={**self.joints, **message.positions})
        frames = {**self.frames, **dict.fromkeys(message.poses, message)}
        if newcomers := message.poses.keys() - self.frames.keys():
            # A block changes its name when it is identified, and when a reset covers it again.
            absent = frames.keys() - message.poses.keys()
            for name in absent if unidentified(newcomers) else unidentified(absent):
                del frames[name]
        return self._replace(frames=frames, latest=message)

    def poses(self) -> dict[str, Pose]:
        """A block that is not seen stays where it was, until another is seen in its place."""
        seen, poses = self.latest.poses, {}
        for name, frame in self.frames.items():
            pose, near = frame.poses[name], min(self.edges(name)) / 2
            ousted = name not in seen and any(
                math.dist(pose.position, other.position) < near for other in seen.values()
            )
            if not ousted and math.isfinite(sum(pose.position + pose.orientation)):
                poses[name] = pose
        return {name: self._corrected(pose) for name, pose in poses.items()}

    def obstacles(self) -> dict[str, Box]:
        """Whatever else is in the latest frame."""
        return {
            name: Box(self._corrected(pose), size)
            for name, (pose, size) in self.latest.obstacles.items()
            if math.isfinite(sum((*pose.position, *pose.orientation, *size)))
        }

    def colour(self, block: str) -> Vector:
        """A goal may name a block that has yet to be seen."""
        return self.frames.get(block, self.latest).colours.get(block, PLAIN)

    def edges(self, block: str) -> Vector:
        """The size of a block, as it was when last seen."""
        frame = self.frames.get(block, self.latest)
        return edges_of(block, frame.size, frame.sizes)

    def boxes(self) -> dict[str, Box]:
        """The space that each block of ``poses`` fills."""
        return {name: Box(pose, self.edges(name)) for name, pose in self.poses().items()}

    def unseen(self, block: str) -> bool:
        """Whether the block has been missing from the latest frames."""
        return self.blind or abs(self.latest.stamp - self.frames[block].stamp) > UNSEEN

    def inferred(self) -> tuple[str, ...]:
        """The blocks that the camera knows only by what they bear."""
        return self.latest.view.inferred if self.latest.view else ()

    def _corrected(self, pose: Pose) -> Pose:
        return pose if self.calibration is None else moved(self.calibration.camera, pose)


class Event(NamedTuple):
    """One line of the timeline."""

    seconds: float
    topic: str
    text: str
    tone: Tone = "plain"
    verdict: Verdict | None = None


class Story(NamedTuple):
    """``table`` is None unless a simulator has announced itself.

    ``heard`` says whether ``status`` is the monitor's, and ``checked`` when ``verdict`` came.
    ``silent`` are those who have not been heard of late. ``error`` has ended the run, or else it
    may have been ``cut_short``.
    """

    status: Status = Status(0, "idle")
    plan: Plan | None = None
    verdict: Verdict | None = None
    events: tuple[Event, ...] = ()
    table: Table | None = None
    heard: bool = False
    checked: float = 0.0
    silent: tuple[str, ...] = ()
    error: str = ""
    cut_short: bool = False

    @property
    def current(self) -> bool:
        """Whether the monitor's last word is known to stand."""
        return not (self.error or self.cut_short or {MONITOR, CLOCK}.intersection(self.silent))

    def headline(self) -> Line:
        """How things stand: the monitor's status, unless there is reason to doubt it."""
        status, said = self.status, self.status.status.replace("_", " ")
        last = f"The last status was: {said}." if self.heard else "No status has been heard."
        if self.error:
            return Line("stopped by an error", self.error, "bad")
        if self.cut_short:
            return Line("cut short", f"The recording ends here. {last}", "bad")
        if CLOCK in self.silent:
            return Line("clock silent", f"Is the simulator running? {last}", "bad")
        if self.silent:
            reason = status.reason if self.current and status.failed else last
            return Line(f"{', '.join(self.silent)} silent", reason, "bad")
        if not self.heard:
            return Line("starting", last)
        tone = "bad" if status.failed else TONES.get(status.status, "plain")
        return Line(said, status.reason, tone)

    def goal(self, sight: Sight) -> Towers:
        """The goal's towers, to be drawn."""
        if self.status.domain:
            return self.status.towers
        return _towers(self.status.goal, tuple(sight.frames))

    def blueprint(self, sight: Sight) -> dict[str, Box]:
        """Where the blocks of a structure are yet to go. One that is there for now is left out."""
        if self.status.status in RESTING:
            return {}
        poses = sight.poses() if self.status.blueprint else {}
        return {
            name: Box(seat, sight.edges(name))
            for name, seat in self.status.blueprint.items()
            if name not in poses
            or math.dist(seat.position, poses[name].position) > min(sight.edges(name)) / 4
        }

    def actions(self) -> tuple[tuple[str, ...], ...]:
        """The plan for the present goal, of which ``status.step`` are done."""
        if self.plan is None or self.plan.goal_id != self.status.goal_id or not self.status.steps:
            return ()
        return tuple(step for step in self.plan.steps if step)

    def steps(self) -> list[str]:
        """The ``actions``, as text."""
        return [f"({' '.join(step)})" for step in self.actions()]

    def reason_for(self, index: int) -> str:
        """Why that step of the plan moves its block out of the way, if it does."""
        if self.plan is None or not 0 <= index < len(self.plan.definitions):
            return ""
        pairs = [
            atom.args
            for atom in self.plan.definitions[index].delete
            if len(atom.args) == 2 and atom == obstructs(*atom.args)
        ]
        others = sorted(other for block, other in pairs if other != block)
        return f"{pairs[0][0]} is in the way of {', '.join(others)}" if others else ""


class Teller:
    """Keeps ``story`` up to date. It stays the same object until there is something new."""

    inputs = (Status, Plan, Dispatch, Verdict, Simulated, Meddle, Refused)

    def __init__(self) -> None:
        self.story, self._narrator = Story(), Narrator()

    def hear(self, seconds: float, message: Message) -> list[Event]:
        """Returns the events that ``message`` adds."""
        story, lines = self.story, self._narrator.lines(message)
        events = [Event(seconds, *line) for line in lines]
        match message:
            case Status() if not (story.heard and _repeats(message, story.status)):
                verdict = story.verdict if message.goal_id == story.status.goal_id else None
                story = story._replace(status=message, verdict=verdict, heard=True)
            case Plan(status="solved") if message != story.plan:
                story = story._replace(plan=message)
                # The steps have a panel of their own.
                events = [event._replace(text=event.text.partition(": (")[0]) for event in events]
            case Dispatch(index=int(index)) if events:
                planned = story.plan is not None and story.plan.plan_id == message.plan_id
                reason = story.reason_for(index) if planned else ""
                events = [Event(seconds, "make room", reason)] if reason else []
            case Dispatch() if message.order.block is None:
                events = []  # Of the motions outside the plan, only repairs are told.
            case Verdict():
                story = story._replace(verdict=message, checked=seconds)
                events = [events[0]._replace(verdict=message)]
            case Simulated() if message.table != story.table:
                story = story._replace(table=message.table)
            case Meddle(do, block):
                events = [Event(seconds, "by hand", f"{do} {block or ''}")]
            case Refused(reason):
                events = [Event(seconds, "refused", reason, "bad")]
        if events:
            story = story._replace(events=(*story.events, *events)[-KEPT_EVENTS:])
        self.story = story
        return events


def _repeats(status: Status, before: Status) -> bool:
    return vars(status) == vars(before) | {"serial": status.serial}


@lru_cache(4)
def _towers(goal: str, blocks: tuple[str, ...]) -> Towers:
    """Every picture asks for them."""
    try:
        return towers_of(parse_goal(goal, blocks))
    except InputError:
        return ()
