"""Stands where the monitor would: it has the arm try one action, looks, and decides nothing."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, cast

from blocks_planner.blocks.domain import ontable
from blocks_planner.control.machine import Machine, Procedure, advance
from blocks_planner.control.messages import (
    HEARTBEAT,
    Dispatch,
    Joints,
    Message,
    Outcome,
    Plan,
    Poses,
    Simulated,
    SkillCall,
    Status,
    Tick,
)
from blocks_planner.control.monitor.calls import Preview, preview
from blocks_planner.control.monitor.choices import CALM
from blocks_planner.control.monitor.executor_client import ExecutorClient, GoalFailure
from blocks_planner.control.monitor.recovery import FATAL
from blocks_planner.control.monitor.scene_observer import PARK, SceneObserver
from blocks_planner.control.monitor.seating import Seating
from blocks_planner.control.repairs import set_aside
from blocks_planner.control.settings import Settings, solver
from blocks_planner.domains.robot_domain import Cell
from blocks_planner.execution.planex import PlanStep
from blocks_planner.execution.statuses import Cause, GoalState
from blocks_planner.gym.symbols import PUT, SET_ASIDE, Call, applicable_calls, applicable_moves
from blocks_planner.names import unidentified
from blocks_planner.perception.pose import Pose
from blocks_planner.planning.pddl.situation import Changes, Situation
from blocks_planner.planning.result import Limits, Result
from blocks_planner.planning.strips import Action

DONE, UNEXPECTED, INAPPLICABLE, OBSTRUCTED = "done", "unexpected", "inapplicable", "obstructed"
"""The outcomes of an attempt, besides the executor's causes."""
MOST_PUSHES = 3
"""To make room for the fingers, in one attempt."""
UNMOVED = 0.003
"""Metres within which a block is where a structure's plan has it."""


class Ending(NamedTuple):
    """How an attempt went. ``obstacle`` is a block to move first. ``fatal`` stops the arm."""

    outcome: str = DONE
    reason: str = ""
    obstacle: str | None = None
    fatal: bool = False


class Attempts(Machine):
    """``procedure`` is there while it is busy. After it, ``scene`` is what the arm sees.

    ``builds`` says that the goal is a structure in the built-in domain.
    """

    inputs = (Tick, Poses, Joints, Simulated, Outcome)
    outputs = (Dispatch, Status)

    def __init__(self, settings: Settings, goal: str, blocks: Collection[str]) -> None:
        super().__init__(settings)
        self._link = ExecutorClient(self.belief, self.send)
        self._observer, self._seating = SceneObserver(self._link), Seating(self.belief)
        self.domain, self.memory = self.belief.domain, self._link.memory
        self.goal, self._blocks = self.domain.read_goal(goal, blocks), blocks
        self.builds = self.domain.plans_geometry(self.goal)
        self._building: list[Action] = []
        """The moves that would complete the structure. They give each block its seat."""
        self._reported = -math.inf
        self.ending = Ending()
        self.procedure: Procedure[None] | None = self._guarded(self._begin())

    def start(self, call: Call) -> None:
        """Begin an attempt at ``call``, which must be applicable."""
        self.procedure = self._guarded(self._attempt(call))

    def situation(self) -> Situation:
        """What is seen, with what is remembered."""
        return self.memory.situation(self.domain.observe(self.scene))

    def applicable(self) -> set[Call]:
        """The actions that may be attempted now."""
        scene, situation = self.scene, self.situation()
        if self.domain.name:
            return set(applicable_calls(situation))
        calls = set(applicable_moves(situation.atoms, scene.poses))
        tidy = {block for tower in scene.towers() for block in tower} - {self.ending.obstacle}
        free = [block for block in scene.below if not scene.above(block)]
        calls.update((SET_ASIDE, block) for block in free if self.builds or block not in tidy)
        waiting: set[str] = set()
        for name, (block, *supports), *_ in self._building:
            if name == PUT and block in free and waiting.isdisjoint([block, *supports]):
                calls.add((PUT, block))
            waiting.add(block)
        return calls

    def suggestion(self) -> Call | None:
        """The first step of the planner's plan from here, once the way is clear for one."""
        scene = self.scene
        if not self.domain.name:
            untidy = sorted(scene.below.keys() - scene.tidy())
            for block in filter(scene.below.__contains__, [self.ending.obstacle, *untidy]):
                return SET_ASIDE, scene.top(block or "")
        if self.builds:
            return next(((step.name, step.args[0]) for step in self._building), None)
        return next(((step.name, *step.args) for step in self._plan().plan), None)

    def _react(self, message: Message) -> None:
        link = self._link
        link.hear(message)
        if not self.belief.catching_up:
            self.procedure = advance(self.procedure)
        # The executor moves only while it hears from whoever gives its orders.
        if self.belief.now - self._reported >= HEARTBEAT:
            self._reported = self.belief.now
            self.send(Status(link.number(), GoalState.EXECUTING))

    def _guarded(self, work: Procedure[Ending]) -> Procedure[None]:
        try:
            self.ending = yield from work
        except GoalFailure as failure:
            self.ending = Ending(failure.status, failure.reason, fatal=True)
            self.scene = self.belief.scene(self._link.holding)

    def _begin(self) -> Procedure[Ending]:
        yield from self._link.halt()
        self.scene = yield from self._observer.settled(CALM)
        self._design()
        return Ending()

    def _attempt(self, call: Call) -> Procedure[Ending]:
        domain, before = self.domain, self.scene
        planned = next((step for step in self._building if (step.name, step.args[0]) == call), None)
        if planned:
            self._building.remove(planned)
        else:
            self._seating.adopt(Plan(0, 0, "solved"), before)
        steps = [planned, *self._building] if planned else self._steps(call)
        scene, start = domain.focus(before, self.goal), self.situation()
        if domain.name and (reason := domain.impossibility(start, domain.layout(scene), steps)):
            return Ending(Cause.IMPOSSIBLE_ACTION, reason)
        ahead = preview(domain, scene, start, steps, {*self._blocks, *scene.poses})
        assert ahead is not None
        ending = yield from self._move(ahead)
        moved = {
            block
            for block, pose in before.poses.items()
            if math.dist(pose.position, self.scene.poses.get(block, pose).position) > UNMOVED
        }
        if not (planned and ending.outcome == DONE and moved <= {ahead.call.block}):
            self._design()
        return ending

    def _steps(self, call: Call) -> Sequence[PlanStep]:
        if call[0] == SET_ASIDE and not self.domain.name:
            return [
                Action(SET_ASIDE, call[1:], frozenset(), frozenset({ontable(call[1])}), frozenset())
            ]
        return self.domain.read_plan([call])

    def _move(self, ahead: Preview) -> Procedure[Ending]:
        link, call, scene = self._link, ahead.call, self.domain.focus(self.scene, self.goal)
        if call.block is not None:
            try:
                call, *first = self._seating.seated(scene, call, ahead.motions, self.goal.relations)
            except GoalFailure as failure:
                return Ending(failure.status, failure.reason)
            if first:
                return Ending(OBSTRUCTED, first[-1].label, first[-1].block)
        heights = {tower[0]: len(tower) for tower in self.goal.towers} | ahead.heights
        outcome = yield from self._order(call, heights, ahead.changes)
        for _ in range(MOST_PUSHES):
            if outcome.remedy is not None and outcome.remedy.do == "push":
                yield from self._order(outcome.remedy, heights)
                outcome = yield from self._order(call, heights, ahead.changes)
        self.scene = yield from self._observer.settled(0.0)
        if outcome.state == "done" and self._holds(ahead.changes):
            self.memory.confirm(self.domain.observe(self.scene), link.completed)
            return Ending()
        self.memory.expect(None)
        yield from self._come_to_rest()
        if outcome.state == "done":
            return Ending(UNEXPECTED, f"{call.label} did not have its effects")
        if outcome.cause == Cause.STOPPED:  # The fingers have lost the block.
            return Ending(UNEXPECTED, outcome.reason)
        obstacle = outcome.remedy.block if outcome.remedy else None
        return Ending(outcome.cause, outcome.reason, obstacle)

    def _order(
        self, call: SkillCall, heights: dict[str, int], changes: Changes | None = None
    ) -> Procedure[Outcome]:
        link = self._link
        dispatch = link.order(call, None, heights, self._seating.reserved)
        if changes is not None:
            link.expect(dispatch.step_id, changes, call.do == "act")
        outcome = yield from link.finish()
        if outcome.cause in FATAL:
            raise GoalFailure(outcome.cause, outcome.reason)
        self._observer.posture = PARK if call == PARK else None
        self._observer.moved(self.belief.now)
        return outcome

    def _holds(self, changes: Changes) -> bool:
        seen, link = self.domain.observe(self.scene), self._link
        # A block that has been uncovered no longer goes by its stand-in name.
        add, delete = (
            {a for a in atoms if self.domain.is_observed(a) and not unidentified(a.args)}
            for atoms in changes[:2]
        )
        slipped = link.holding and not self.belief.gripping()
        return add <= seen and seen.isdisjoint(delete - add) and not slipped

    def _come_to_rest(self) -> Procedure[None]:
        """After a mishap, leave the hand clear, and empty unless the domain can say it is not."""
        link = self._link
        yield from link.halt()
        if link.holding and not self.domain.describes_holding:
            yield from self._order(set_aside(link.holding, "it is still in the hand"), {})
        if not link.holding and self._observer.in_the_way(self.scene):
            yield from self._order(PARK, {})
        self.scene = yield from self._observer.settled(CALM)

    def _plan(self) -> Result:
        scene = self.domain.focus(self.scene, self.goal)
        start = self.memory.situation(self.domain.observe(scene))
        cell, limits = Cell(scene, self.belief.workspace), Limits(self.settings.time_limit)
        return self.domain.solve(self.settings.solver or solver(), start, self.goal, limits, cell)

    def _design(self) -> None:
        """Draw the structure anew, round what stands of it."""
        self._building = []
        if self.builds and self.scene.tidy().issuperset(self.goal.blocks):
            result = self._plan()
            seats = cast(Mapping[str, Pose], result.details.get("seats", {}))
            answer = Plan(0, 0, result.status, planner=result.planner, seats=seats)
            self._seating.adopt(answer, self.scene)
            self._building = list(result.plan)
