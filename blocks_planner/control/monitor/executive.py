"""The monitor's work on one goal: observe, decide by the plan's kernels, act, and again."""

from collections.abc import Callable
from dataclasses import replace

from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import SLIPPED
from blocks_planner.control.monitor.choices import CALM, Choice, Chooser, Verdicts
from blocks_planner.control.monitor.executor_client import STOP, ExecutorClient, GoalFailure
from blocks_planner.control.monitor.recovery import FATAL
from blocks_planner.control.monitor.step_monitor import StepMonitor
from blocks_planner.domains.plugin import PluginError
from blocks_planner.execution.statuses import Cause, Decision, GoalState
from blocks_planner.perception.scene import Scene

RESTED = 0.1
"""Seconds for which the arm has stood still by the time that a stop is done."""


class Executive:
    """``run`` may be dropped at any point and started again, as a pause does.

    ``may_move`` is asked before each motion, and ``failed`` is called on each failure that stops
    the work. ``status`` and ``reason`` say how it stands, and ``move`` what the arm does next.
    """

    def __init__(
        self,
        link: ExecutorClient,
        text: str,
        may_move: Callable[[], bool],
        failed: Callable[[], None],
    ) -> None:
        self.text, self._link, self._may_move, self._failed = text, link, may_move, failed
        self._world = link.belief
        self.chooser = Chooser(link, text, lambda: self._say(GoalState.PLANNING))
        self.progress, self._observer = self.chooser.progress, self.chooser.observer
        self.status: str = GoalState.PLANNING
        self.reason, self.waiting, self.motions = "", False, 0
        self.move: tuple[str, ...] = ()
        self._halted = False
        self._setback = ""
        """Why the last move of a block has failed, unless something else was in its way."""

    def run(self) -> Procedure[None]:
        """Work until the goal is reached, and then watch over it."""
        self._halted = False
        self.chooser.restart()
        while self.status != GoalState.GOAL_REACHED:
            try:
                yield from self._advance()
            except PluginError as error:
                self._give_up(GoalFailure(Cause.PLUGIN_ERROR, str(error)))
                return
            except GoalFailure as failure:
                self._give_up(failure)
                if failure.over is None:
                    return
                yield
                while not failure.over():
                    yield
                self._halted = False
        yield from self.watch(GoalState.GOAL_REACHED, self.chooser.caveat())

    def watch(self, status: str, reason: str = "") -> Procedure[None]:
        """Say whether the goal that was reached still holds. It moves nothing."""
        self._say(status, reason)
        while True:
            yield from self._observer.next_look()
            try:
                loss = self.chooser.loss()
            except PluginError as error:
                self._give_up(GoalFailure(Cause.PLUGIN_ERROR, str(error)))
                return
            except GoalFailure as failure:
                self._give_up(failure)
                return
            if loss and self.status != Cause.GOAL_LOST:
                self._failed()
                self.progress.say(Decision.GIVE_UP, f"{loss} (resume builds it again)")
            self._say(
                Cause.GOAL_LOST if loss else GoalState.GOAL_REACHED, loss or self.chooser.caveat()
            )

    def _give_up(self, failure: GoalFailure) -> None:
        if self._link.busy():
            self._link.order(STOP)
        if failure.status != Cause.INVALID_GOAL:
            self._failed()
        self._say(failure.status, failure.reason, failure.over is not None)
        reason = failure.reason
        if failure.over is not None:
            then = "goes on" if self._may_move() else "can be resumed"
            reason += f" (work {then} once that is put right)"
        self.progress.say(Decision.GIVE_UP, reason)

    def _advance(self) -> Procedure[None]:
        """Look, and do one thing: make a move, get a plan, get a better view or finish."""
        link, chooser = self._link, self.chooser
        # A block can slip between two steps, when nothing else watches the fingers.
        if not self._halted or (link.holding and not self._world.gripping()):
            self._say(GoalState.EXECUTING if self.progress.planned else GoalState.PLANNING)
            yield from link.halt()
            self._halted = True
            self._observer.moved(self._world.now - RESTED)
        scene = yield from self._observer.settled(CALM if chooser.shaken else 0.0)
        choice = yield from chooser.choose(scene)
        if choice is Verdicts.REACHED:
            self._say(GoalState.GOAL_REACHED, chooser.caveat())
        if not isinstance(choice, Choice):
            return
        self.move = tuple(filter(None, (choice.call.block, choice.call.target)))
        if self._may_move():
            yield from self._carry_out(choice, scene)
        else:
            self._say(GoalState.EXECUTING, f"next: {choice.call.label}")
            while not self._may_move():
                yield
            self._halted = False
        self.move = ()

    def _carry_out(self, choice: Choice, scene: Scene) -> Procedure[None]:
        link, chooser, world = self._link, self.chooser, self._world
        chooser.recovery.spend(len(scene.poses))
        why_again = f" (the last try failed: {self._setback})" if self._setback else ""
        self._say(GoalState.EXECUTING, choice.call.label + why_again)
        dispatch = link.order(
            choice.call, choice.position, chooser.heights, chooser.seating.reserved
        )
        self.motions += 1
        before = chooser.begin(choice, dispatch.step_id)
        alarm = None
        if world.settings.strategy.watchful:
            still_next, memory = chooser.still_next(choice), link.memory
            alarm = StepMonitor(world, still_next, lambda: memory.revisions)
        outcome = yield from link.finish(alarm)
        if outcome.cause == Cause.STOPPED and link.holding and outcome.reason.endswith(SLIPPED):
            outcome = replace(outcome, reason=f"the fingers gave a little, but kept {link.holding}")
        if outcome.remedy is not None and outcome.phase == "approach":
            self.motions -= 1  # It was declined, so an operator's step goes to the remedy.
        if choice.call.block is not None:
            self._setback = "" if outcome.remedy else outcome.reason
        chooser.end(choice, outcome, scene, before)
        if world.settings.strategy.repairs and chooser.learns(choice, outcome):
            chooser.recovery.spend(len(scene.poses))
        elif world.settings.strategy.repairs or outcome.cause in FATAL:
            chooser.recovery.note(choice.call, outcome, scene, self._observer.changed())
        self._halted = outcome.cause in ("", Cause.STOPPED) or outcome.remedy is not None

    def _say(self, status: str, reason: str = "", waiting: bool = False) -> None:
        self.status, self.reason, self.waiting = status, reason, waiting
