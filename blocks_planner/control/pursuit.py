"""The monitor's work on one goal: observe, decide by the plan's kernels, act, and again."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Literal, NamedTuple

from blocks_planner.blocks.domain import SCHEMAS, blocks_of, clear, target_of
from blocks_planner.blocks.goals import goal_text, parse_goal
from blocks_planner.control import lookout, tidy
from blocks_planner.control.link import STOP, Link, Setback
from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import Order, Outcome, Verdict
from blocks_planner.control.remedies import set_aside
from blocks_planner.errors import InputError
from blocks_planner.motion.grasps import reachable
from blocks_planner.perception.scene import Scene
from blocks_planner.planning.strips import Action, State, kernels, progress

CALM, FINAL = 0.25, 0.6
"""Seconds that the scene must be still after a mishap, and before the goal counts as reached."""
FATAL = ("tracking_error", "arm_stalled", "arm_moving", "gripper_stalled", "unsafe_motion")
BLOCKED = ("no_grasp", "no_place", "no_path")
PARK = Order("park", label="lift the hand clear")
Decision = Literal["continue", "skip", "repeat", "replan", "done", "give_up"]


class Step(NamedTuple):
    """An order, and its place in the plan unless it is a chore."""

    order: Order
    place: int | None = None


class Pursuit:
    """``run`` may be dropped at any point and started again, as a pause does.

    ``may_move`` is asked before each motion. ``status`` and ``reason`` say how it stands.
    """

    def __init__(self, link: Link, text: str, may_move: Callable[[], bool]) -> None:
        self.text, self._link, self._may_move = text, link, may_move
        self._senses, self._settings = link.senses, link.senses.settings
        self._strategy = self._settings.strategy
        self.status, self.reason, self.waiting = "planning", "", False
        self.plan: tuple[Action, ...] = ()
        self.due = self.done = self.searches = self.motions = 0
        self._goal: State | None = None
        self._kernels: list[State] = []
        self._expected: State = frozenset()
        self._observed: State = frozenset()
        self._judged = True
        self._last: Step | None = None
        self._remedies: list[Order] = []
        self._mishap, self._ended, self._parked = "", link.senses.now, True
        self._failures: Counter[str | None] = Counter()
        self._fewest_left, self._spent = 10**9, 0

    def run(self) -> Procedure[None]:
        link, halted = self._link, False
        self._failures.clear()
        self._spent = 0
        while self.status != "goal_reached":
            try:
                if not halted:
                    self._say("executing" if self._kernels else "planning")
                    yield from link.halt()
                    halted = True
                yield from self._advance()
            except Setback as setback:
                if link.busy():
                    link.order(STOP)
                self._say(setback.status, setback.reason, setback.over is not None)
                self._verdict("give_up", setback.reason)
                if setback.over is None:
                    return
                while not setback.over():
                    yield
                halted, self._ended, self._mishap = False, self._senses.now, "work has resumed"

    def _advance(self) -> Procedure[None]:
        """Look, and do one thing: make a move, get a plan, get a better view or finish."""
        scene = yield from lookout.settled(self._link, self._ended, CALM if self._mishap else 0.0)
        self._observed = scene.atoms
        if self._goal is None:
            self._goal = yield from self._read_goal()
            return
        step = (
            self._with_held(scene) if scene.held else (yield from self._choose(scene, self._goal))
        )
        if step is None:
            return
        if not self._may_move():
            self._say("executing", f"next: {step.order.label}")
            while not self._may_move():
                yield
            self._ended = self._senses.now
            return
        yield from self._carry_out(step, scene)

    def _read_goal(self) -> Procedure[State]:
        tracker = self._senses.tracker
        while True:
            try:
                return parse_goal(
                    self.text, [*tracker.tracks, *self._link.gone - tracker.tracks.keys()]
                )
            except InputError as error:
                # A block may be missing from the very first frames.
                if tracker.first is not None and tracker.stamp - tracker.first > 1.0:
                    raise Setback("invalid_goal", str(error)) from None
            yield from self._link.wait()
            tracker = self._senses.tracker

    def _with_held(self, scene: Scene) -> Step:
        """Finish the move that was interrupted if it still can be, or else free the hand."""
        last = self._last
        if last and last.order.block == scene.held and not self._failures[scene.held]:
            if last.order.target is None or clear(last.order.target) in scene.atoms:
                return last
        return Step(set_aside(scene.held or "", "it is still in the hand"))

    def _choose(self, scene: Scene, goal: State) -> Procedure[Step | None]:
        link, repairs, last = self._link, self._strategy.repairs, self._last
        needed = blocks_of(goal)
        if repairs:
            # After a mishap the hand may be propping blocks up, or be caught among them.
            if (self._mishap or scene.askew or scene.implausible) and not self._parked:
                return Step(PARK)
            moved = [last.order.block] if last and last.order.block in scene.poses else []
            if not (yield from lookout.confirm(link, list(filter(None, moved)), self._ended)):
                return None
            while self._remedies and clear(self._remedies[-1].block or "") not in scene.atoms:
                self._remedies.pop()
            if self._remedies and not goal <= scene.atoms:
                return Step(self._remedies[-1])
        index = None
        if self._kernels:
            index = self._strategy.choose(self._kernels, self.due, self._expected, scene.atoms)
        if index == len(self.plan) or (goal <= scene.atoms and (repairs or index is None)):
            return (yield from self._finish(scene, goal))
        involved = list(self.plan[index].args) if index is not None else needed
        if repairs:
            involved += [scene.top(name) for name in involved if name in scene.below]
            if not (yield from lookout.confirm(link, involved, self._senses.now - 1.0)):
                return None
        if index is None:
            self._require(scene, needed)
            if chore := tidy.untangle(scene, needed):
                return Step(chore)
            yield from self._search(goal)
            return None
        return self._step(scene, index)

    def _step(self, scene: Scene, index: int) -> Step:
        """The plan's step at ``index``, or the chore that must come before it."""
        action, target = self.plan[index], target_of(self.plan[index])
        if self._strategy.repairs:
            self._require_reach(scene, index)
        if not self._judged or index != self.due or scene.atoms != self._expected:
            decision: Decision = "continue" if index == self.due else "skip"
            decision = "repeat" if index < self.due else decision
            self._verdict(decision, self._why(scene, f"step {index + 1} can be taken"), index)
        self.due, self.done, self._expected = index, index, scene.atoms
        if len(self.plan) - index < self._fewest_left:
            self._fewest_left, self._spent = len(self.plan) - index, 0
        if target is not None and self._strategy.repairs:
            if chores := tidy.straighten(scene, target):
                self._remedies = chores[::-1]
                return Step(chores[0])
        return Step(Order("move", action.args[0], target, str(action)), index)

    def _finish(self, scene: Scene, goal: State) -> Procedure[Step | None]:
        """Claim the goal only when it has been seen to stand, with the hand away."""
        placed = self._last.order if self._last else PARK
        if self._strategy.repairs and placed.target and clear(placed.block or "") in scene.atoms:
            if len(chores := tidy.straighten(scene, placed.block or "")) == 1:
                return Step(chores[0])
        if not self._parked:
            return Step(PARK)
        if not (yield from lookout.confirm(self._link, blocks_of(goal), self._ended)):
            return None
        scene = yield from lookout.settled(
            self._link, self._ended + CALM * bool(self.motions), FINAL if self.motions else 0.0
        )
        self._observed = scene.atoms
        if goal <= scene.atoms:
            self.due = self.done = len(self.plan)
            self._verdict("done", "the goal holds", self.due)
            self._say("goal_reached")
        elif not self._strategy.repairs:
            missing = ", ".join(sorted(map(str, goal - scene.atoms)))
            raise Setback("goal_not_reached", f"the plan has ended without {missing}")
        else:
            self._spend()
            yield from self._link.wait()
        return None

    def _search(self, goal: State) -> Procedure[None]:
        if self._kernels:
            self._verdict("replan", self._why(None, "no kernel of the plan holds"))
        self._spend()
        self._say("planning")
        self._kernels, self.plan, self.due, self.done = [], (), 0, 0
        answer = yield from self._link.search(goal_text(goal))
        self.searches += 1
        if answer.status == "limit":
            raise Setback("planning_limit", answer.reason)
        if answer.status != "solved":
            raise Setback("no_plan", answer.reason or "no plan reaches the goal", self._changed())
        self.plan = tuple(SCHEMAS[name][0](*args) for name, *args in answer.steps)
        self._kernels = kernels(goal, self.plan)
        self._expected, self._judged, self._mishap = self._observed, True, ""

    def _carry_out(self, step: Step, scene: Scene) -> Procedure[None]:
        link, (order, index) = self._link, step
        self._spend()
        self._say("executing", order.label)
        heights = tidy.final_heights(scene.atoms, self.plan[self.due :])
        link.order(order, index, heights)
        self.motions += 1
        parked, self._parked = self._parked, order == PARK
        if order != PARK:
            self._last = step
        if index is not None and index == self.due:
            self.due, self._expected = index + 1, progress(self._expected, self.plan[index])
        self._judged = self._judged and index is None
        mishap = self._mishap
        self._mishap, self._ended = "the move was interrupted", self._senses.now
        outcome = yield from link.finish(self._alarm(step))
        self._mishap, self._ended = (
            outcome.reason or (mishap if order == PARK else ""),
            self._senses.now,
        )
        if order in self._remedies and outcome.remedy is None:
            self._remedies.remove(order)
        if outcome.state == "done":
            self._failures[order.block] = 0
        elif outcome.cause in FATAL:
            raise Setback(outcome.cause, outcome.reason)
        elif self._strategy.repairs:
            self._parked = self._parked or (parked and outcome.remedy is not None)
            self._recover(order, outcome, scene)
            if outcome.cause != "stopped" and outcome.remedy is None:
                yield from link.halt()

    def _recover(self, order: Order, outcome: Outcome, scene: Scene) -> None:
        remedy = outcome.remedy
        if remedy is not None:
            # Once a tower has lost its top, the plan would put it back before the blocked move.
            unstacks = remedy.do == "move" and bool(scene.below.get(remedy.block or ""))
            if unstacks and outcome.cause != "no_place" and not self._remedies:
                self._remedies.append(set_aside(order.block or "", "it is hemmed in"))
            if remedy not in self._remedies:
                self._remedies.append(remedy)
            return
        self._failures[order.block] += 1
        if outcome.cause in BLOCKED and self._failures[order.block] > 2:
            self._remedies.clear()
            raise Setback(outcome.cause, outcome.reason, self._changed())
        if self._failures[order.block] >= self._settings.attempts:
            reason = f"{self._settings.attempts} attempts in a row failed; last, {outcome.reason}"
            raise Setback("too_many_attempts", reason)

    def _alarm(self, step: Step) -> Callable[[Outcome], str]:
        """What gives a reason to stop ``step`` while it runs."""
        senses, (order, index) = self._senses, step
        grip: lookout.GripWatch | None = None
        changes, before = senses.tracker.changes, self._observed

        def alarm(outcome: Outcome) -> str:
            nonlocal grip, changes
            if not self._strategy.watchful:
                return ""
            if outcome.phase == "carry" and order.block is not None:
                grip = grip or lookout.GripWatch(senses, order.block)
                return grip.lost()
            tracker = senses.tracker
            if outcome.phase == "approach" and index is not None and tracker.changes != changes:
                if tracker.settled():
                    changes, atoms = tracker.changes, senses.scene().atoms
                    if self._strategy.choose(self._kernels, index, before, atoms) != index:
                        return "the scene changed"
            return ""

        return alarm

    def _require(self, scene: Scene, blocks: list[str]) -> None:
        """Fail, until the scene changes, unless each of ``blocks`` is somewhere believable."""
        for block in blocks:
            if block in scene.implausible:
                raise Setback("bad_perception", scene.implausible[block], self._changed())
            if block not in scene.below:
                raise Setback("block_missing", f"{block} is nowhere to be seen", self._changed())

    def _require_reach(self, scene: Scene, index: int) -> None:
        senses, region = self._senses, self._senses.arm.region
        for block in dict.fromkeys(b for action in self.plan[index:] for b in action.args):
            if (pose := scene.poses.get(block)) is None:
                continue
            radius = math.dist(pose.position[:2], senses.chain.centre)
            usual = (
                region.radius[0] - 0.01 < radius < region.radius[1] + 0.01
                and pose.position[0] > senses.chain.centre[0]
            )
            if not usual and not reachable(senses.arm, pose, scene.size):
                reason = f"{block} is {radius:.2f} m from the base, where the arm cannot take it"
                raise Setback("out_of_reach", reason, self._changed())

    def _changed(self) -> Callable[[], bool]:
        """What says that a person has changed the scene, and has had time to take a hand away."""
        senses = self._senses
        changes = senses.tracker.changes
        return lambda: senses.tracker.changes != changes and senses.tracker.settled(1.0)

    def _spend(self) -> None:
        self._spent += 1
        if self._spent > (budget := 30 + 3 * len(self._senses.tracker.tracks)):
            raise Setback("no_progress", f"{budget} moves and searches brought the goal no nearer")

    def _why(self, scene: Scene | None, conclusion: str) -> str:
        same = self._observed == self._expected
        finding = self._mishap or ("as expected" if same else "the scene is not as expected")
        return finding if same and not self._mishap else f"{finding}; {conclusion}"

    def _say(self, status: str, reason: str = "", waiting: bool = False) -> None:
        self.status, self.reason, self.waiting = status, reason, waiting

    def _verdict(self, decision: Decision, reason: str, index: int | None = None) -> None:
        link, self._judged = self._link, True
        ids = link.goal_id, link.plan_id, link.dispatch.step_id if link.dispatch else 0
        expected = self._expected if self._kernels else self._observed
        atoms = (tuple(sorted(map(str, state))) for state in (expected, self._observed))
        link.send(Verdict(*ids, decision, reason, index, *atoms))
