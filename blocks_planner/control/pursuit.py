"""The monitor's work on one goal: observe, decide by the plan's kernels, act, and again."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from blocks_planner.blocks.domain import blocks_of, clear, target_of
from blocks_planner.blocks.goals import goal_text, parse_goal
from blocks_planner.blocks.names import unidentified
from blocks_planner.control import tidy
from blocks_planner.control.course import Course
from blocks_planner.control.link import STOP, Link, Setback
from blocks_planner.control.lookout import Alarm, Lookout
from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import Order
from blocks_planner.control.recovery import FATAL, Recovery
from blocks_planner.errors import InputError
from blocks_planner.perception.scene import Scene
from blocks_planner.planning.strips import State

CALM, FINAL = 0.25, 0.6
"""Seconds that the scene must be still after a mishap, and before the goal counts as reached."""
PARK = Order("park", label="lift the hand clear")
LOOK = Order("look", label="move out of the camera's view")


class Step(NamedTuple):
    """An order, and its place in the plan unless it is a chore."""

    order: Order
    place: int | None = None


class LookAgain(Exception):
    """The scene in hand is no basis for a decision. Take ``step`` if there is one, then look."""

    def __init__(self, step: Step | None = None) -> None:
        self.step = step


class Pursuit:
    """``run`` may be dropped at any point and started again, as a pause does.

    ``may_move`` is asked before each motion. ``status`` and ``reason`` say how it stands.
    """

    def __init__(self, link: Link, text: str, may_move: Callable[[], bool]) -> None:
        self.text, self._link, self._may_move = text, link, may_move
        self._senses, self._lookout = link.senses, Lookout(link)
        self._strategy = link.senses.settings.strategy
        self.course = Course(self._strategy.choose, link.verdict)
        self._recovery = Recovery(link.senses.settings.attempts)
        self.status, self.reason, self.waiting = "planning", "", False
        self.motions = 0
        self._goal: State | None = None
        self._last: Step | None = None
        """The last step that was to move a block."""
        self._posture: Order | None = PARK
        """PARK or LOOK, if that was the arm's last motion."""
        self._halted, self._shaken, self._ended = False, False, 0.0

    def run(self) -> Procedure[None]:
        link, self._halted = self._link, False
        self._recovery = Recovery(self._senses.settings.attempts)
        while self.status != "goal_reached":
            try:
                if not self._halted:
                    self._say("executing" if self.course.planned else "planning")
                    yield from link.halt()
                    self._halted, self._ended = True, max(self._ended, self._senses.now - 0.1)
                yield from self._advance()
            except Setback as setback:
                if link.busy():
                    link.order(STOP)
                self._say(setback.status, setback.reason, setback.over is not None)
                hope = " (work goes on once that is put right)" * self.waiting
                self.course.say("give_up", setback.reason + hope)
                if setback.over is None:
                    return
                while not setback.over():
                    yield
                self._halted = False

    def _advance(self) -> Procedure[None]:
        """Look, and do one thing: make a move, get a plan, get a better view or finish."""
        scene = yield from self._lookout.settled(self._ended, CALM * self._shaken)
        self.course.observed = scene.atoms
        try:
            step = yield from self._choose(scene, (yield from self._read_goal()))
        except LookAgain as again:
            step = again.step
        if step is not None and self._may_move():
            yield from self._carry_out(step, scene)
        elif step is not None:
            self._say("executing", f"next: {step.order.label}")
            while not self._may_move():
                yield
            self._halted = False

    def _read_goal(self) -> Procedure[State]:
        """The goal, spelt as the blocks are. Those not yet identified may change that."""
        tracker = self._senses.tracker
        known = {*tracker.tracks, *tracker.invalid, *self._senses.sought, *self._link.gone}
        if self._goal is not None and known.issuperset(blocks_of(self._goal)):
            return self._goal
        try:
            self._goal = parse_goal(self.text, sorted(known))
        except InputError as error:
            # A block may be missing from the very first frames.
            if tracker.first is not None and tracker.stamp - tracker.first > 1.0:
                raise Setback("invalid_goal", str(error)) from None
            self._ended = self._senses.now
            yield from self._link.wait()
            raise LookAgain from None
        return self._goal

    def _choose(self, scene: Scene, goal: State) -> Procedure[Step | None]:
        last, repairs, lookout = self._last, self._strategy.repairs, self._lookout
        if scene.held:
            order = self._recovery.free_hand(scene, last.order if last else None)
            return last if last and order is last.order else Step(order)
        if repairs:
            # After a mishap the hand may be propping blocks up, or be caught among them.
            if self._shaken or scene.askew or scene.implausible:
                self._stand_clear(scene)
            if last and last.order.block in self._senses.tracker.tracks:
                yield from self._confirm([last.order.block], self._ended)
            if not goal <= scene.atoms and (chore := self._recovery.chore(scene)):
                return Step(chore)
        place = self.course.next_step()
        if place == len(self.course.plan) or (goal <= scene.atoms and (repairs or place is None)):
            return (yield from self._finish(scene, goal))
        needed = blocks_of(goal) if place is None else list(self.course.plan[place].args)
        if unidentified(scene.poses):
            needed = [block for block in needed if block in scene.poses]
        if repairs:
            tops = [scene.top(block) for block in needed if block in scene.below]
            yield from self._confirm(needed + tops, self._senses.now - 1.0)
        if place is not None:
            return self._step(scene, place)
        lookout.require_present(scene, needed)
        if chore := tidy.untangle(scene, needed):
            lookout.require_reach(scene, [chore.block or ""])
            return Step(chore)
        yield from self._search(goal)
        return None

    def _step(self, scene: Scene, place: int) -> Step:
        """The plan's step at ``place``, or the chore that must come before it."""
        plan, repairs = self.course.plan, self._strategy.repairs
        action, target = plan[place], target_of(plan[place])
        if repairs:
            self._lookout.require_reach(scene, [b for later in plan[place:] for b in later.args])
        self.course.decide(place)
        self._recovery.progress(len(plan) - place)
        if repairs and target is not None and (chores := tidy.straighten(scene, target)):
            self._recovery.chores = chores[::-1]
            return Step(chores[0])
        return Step(Order("move", action.args[0], target, str(action)), place)

    def _finish(self, scene: Scene, goal: State) -> Procedure[Step | None]:
        """Claim the goal only when it has been seen to stand, with the hand away."""
        placed = self._last.order if self._last else PARK
        if self._strategy.repairs and placed.target and clear(placed.block or "") in scene.atoms:
            if len(chores := tidy.straighten(scene, placed.block or "")) == 1:
                return Step(chores[0])
        self._stand_clear(scene)
        yield from self._confirm(blocks_of(goal), self._ended)
        if self.motions:
            scene = yield from self._lookout.settled(self._ended + CALM, FINAL)
            self.course.observed = scene.atoms
        if goal <= scene.atoms:
            self.course.finish()
            self._say("goal_reached")
        elif not self._strategy.repairs:
            missing = ", ".join(sorted(map(str, goal - scene.atoms)))
            raise Setback("goal_not_reached", f"the plan has ended without {missing}")
        else:
            self._recovery.spend(len(scene.poses))
        return None

    def _stand_clear(self, scene: Scene) -> None:
        if self._posture is None and self._lookout.among_blocks(scene):
            raise LookAgain(Step(PARK))

    def _confirm(self, blocks: Collection[str], after: float) -> Procedure[None]:
        """Go on only if ``blocks`` have been seen since ``after``. One that never shows is gone."""
        if self._lookout.hidden(blocks, after):
            withdrawn = self._posture == LOOK
            shown = yield from self._lookout.await_sight(blocks, after, give_up=withdrawn)
            raise LookAgain(None if shown or withdrawn else Step(LOOK))

    def _search(self, goal: State) -> Procedure[None]:
        self.course.abandon()
        self._recovery.spend(len(self._senses.tracker.tracks))
        self._say("planning")
        answer = yield from self._link.search(goal_text(goal))
        self.course.searches += answer.searched
        if answer.status == "limit":
            raise Setback("planning_limit", answer.reason)
        if answer.status != "solved":
            reason = answer.reason or "no plan reaches the goal"
            status = "invalid_plan" if answer.planner == "given" else "no_plan"
            raise Setback(status, reason, self._lookout.changed())
        self.course.adopt(answer, goal)

    def _carry_out(self, step: Step, scene: Scene) -> Procedure[None]:
        link, course, (order, place) = self._link, self.course, step
        self._recovery.spend(len(scene.poses))
        self._say("executing", order.label)
        link.order(order, place, tidy.final_heights(scene.atoms, course.plan[course.done :]))
        self.motions += 1
        posture, self._posture = self._posture, None
        if order.block is not None:
            self._last = step
        if place is not None:
            course.begin(place)
        # These stand if a pause drops this procedure.
        mishap, course.mishap, self._shaken = course.mishap, "the move was interrupted", True
        alarm = Alarm(self._senses, course, order, place) if self._strategy.watchful else None
        outcome = yield from link.finish(alarm)
        self._ended, self._shaken = self._senses.now, outcome.state != "done"
        course.mishap = outcome.reason or mishap
        if outcome.remedy is not None:
            self._posture, self._shaken, course.mishap = posture, False, mishap
            if place is not None:
                course.take_back(place)
        elif order.block is None and outcome.cause != "stopped":
            self._posture = order
        if self._strategy.repairs or outcome.cause in FATAL:
            self._recovery.note(order, outcome, scene, self._lookout.changed())
        self._halted = outcome.cause in ("", "stopped") or outcome.remedy is not None

    def _say(self, status: str, reason: str = "", waiting: bool = False) -> None:
        self.status, self.reason, self.waiting = status, reason, waiting
