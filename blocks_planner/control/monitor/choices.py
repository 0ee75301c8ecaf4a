"""What the arm should do next for one goal: a step of the plan, a repair, or a look."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from blocks_planner.control import repairs
from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import Outcome, SkillCall
from blocks_planner.control.monitor.calls import preview
from blocks_planner.control.monitor.doubts import camera_doubts
from blocks_planner.control.monitor.executor_client import ExecutorClient, GoalFailure
from blocks_planner.control.monitor.learned_facts import LearnedFacts
from blocks_planner.control.monitor.loans import Loans
from blocks_planner.control.monitor.recovery import Recovery
from blocks_planner.control.monitor.replanning import Replanner
from blocks_planner.control.monitor.scene_observer import PARK, SceneObserver
from blocks_planner.control.monitor.seating import Seating
from blocks_planner.control.monitor.survey import Survey, is_survey
from blocks_planner.domains.motions import Layout
from blocks_planner.domains.robot_domain import Objective
from blocks_planner.errors import InputError
from blocks_planner.execution.progress import PlanProgress
from blocks_planner.execution.statuses import Cause
from blocks_planner.names import unidentified
from blocks_planner.perception.scene import Scene
from blocks_planner.planning.pddl.situation import Changes, Situation
from blocks_planner.planning.strips import State

CALM, FINAL = 0.25, 0.6
"""Seconds that the scene must be still after a mishap, and before the goal counts as reached."""
RECENT = 1.0
"""Seconds within which the blocks of a step must have been seen."""


class Choice(NamedTuple):
    """A call. For a step of the plan, also its ``position`` there and the ``changes`` to expect."""

    call: SkillCall
    position: int | None = None
    changes: Changes | None = None


class Verdicts(Enum):
    """What may come of a look instead of a ``Choice``."""

    LOOK_AGAIN = auto()
    REACHED = auto()


Next = Choice | Verdicts


class Before(NamedTuple):
    """How things stood before a call, in case it turns out never to have started."""

    posture: SkillCall | None
    mishap: str


class Chooser:
    """``shaken`` says that the last call went wrong. ``planning`` is called before each search."""

    def __init__(self, link: ExecutorClient, text: str, planning: Callable[[], None]) -> None:
        self._link, self._text, self._planning = link, text, planning
        self._world, self._domain, self._memory = link.belief, link.belief.domain, link.memory
        strategy = link.belief.settings.strategy
        self._repairs = strategy.repairs
        self.observer = SceneObserver(link)
        self.progress = PlanProgress(strategy.choose, link.verdict, self._memory.situation(()))
        self.seating, self._facts = Seating(link.belief), LearnedFacts(link.belief)
        self._loans, self._survey = Loans(), Survey(link)
        self._replanner = Replanner(
            link, self.observer, self.progress, self.seating, self._facts, self._survey
        )
        self.restart()
        self.goal: Objective | None = None
        self.heights: dict[str, int] = {}
        self.shaken = self._moved = False
        self._last: Choice | None = None
        """The last call that was to move a block."""

    def restart(self) -> None:
        """Forget the failures so far."""
        self.recovery = Recovery(self._world.settings.attempts)

    def known(self) -> set[str]:
        """The blocks that have been seen or looked for, and those that this goal names."""
        return self.observer.known() | set(self.goal.blocks if self.goal else ())

    def choose(self, scene: Scene) -> Procedure[Next]:
        """What to do in ``scene``, which has come to rest."""
        goal, observer, last = self._read_goal(), self.observer, self._last
        scene = self._domain.focus(scene, goal)
        self._loans.review(scene)
        situation = self._observe(scene)
        if scene.held and not self._may_hold(scene):
            call = self.recovery.free_hand(scene, last.call if last else None)
            return last if last and call is last.call else Choice(call)
        if self._repairs and not scene.held:
            # After a mishap the hand may be propping blocks up, or be caught among them.
            if (self.shaken or scene.askew or scene.implausible) and observer.in_the_way(scene):
                return Choice(PARK)
            if last and last.call.block in self._world.tracker.tracks:
                if look := (yield from self._look_for([last.call.block], observer.last_motion)):
                    return look
        holds = situation.holds(goal.condition)
        if holds:
            self.seating.forget()
            self._facts.forget()
        if self._repairs and not holds and (repair := self._pending_repair(scene)):
            return self._repair(scene, repair)
        if self._repairs and scene.places and self._survey.call(scene):
            return (yield from self._prepare_search(scene, goal))
        index = self.progress.next_step()
        ended = index == len(self.progress.plan) or (holds and (self._repairs or index is None))
        if self._loans.seats and (ended or index is None or (self._loans.due and not scene.held)):
            return self._repair(scene, self._loans.recall())
        if ended:
            return (yield from self._finish(scene, goal))
        if index is None:
            return (yield from self._prepare_search(scene, goal))
        return (yield from self._step(scene, index))

    def begin(self, choice: Choice, step_id: int) -> Before:
        """``choice`` has been sent. What is noted here stands if a pause cuts it short."""
        before = Before(self.observer.posture, self.progress.mishap)
        if choice.call.do != "act" or choice.call.action[0] in self._domain.skills:
            self.observer.posture, self._moved = None, True
        if choice.call.block is not None:
            self._last = choice
        if choice.position is not None and choice.changes is not None:
            self.progress.begin(choice.position, choice.changes)
            self._link.expect(step_id, choice.changes, choice.call.do == "act")
        self.progress.mishap, self.shaken = "the move was interrupted", True
        return before

    def end(self, choice: Choice, outcome: Outcome, scene: Scene, before: Before) -> None:
        """``choice``, which was made in ``scene``, has ended."""
        call, observer, progress = choice.call, self.observer, self.progress
        self.shaken, progress.mishap = outcome.state != "done", outcome.reason or before.mishap
        # Closing the fingers changes nothing that a later frame would have to show.
        instant = call.do == "act" and call.action[0] not in self._domain.skills
        if self.shaken or not (instant or call.do == "pick"):
            observer.moved(self._world.now)
        if outcome.cause == Cause.MISSED and call.block in observer.behind_blocks(scene.unseen):
            self._link.taken.add(call.block or "")
            observer.give_up_on(self._link.taken)
        if outcome.state == "done" and call.do in ("move", "push"):
            self.seating.moved(call)
            self._facts.moved(call)
        self._survey.note(call, outcome)
        if is_survey(call) and not progress.mishap:
            progress.mishap = f"{call.block} was moved to measure the camera's error"
        if self._repairs and self._domain.name:
            self._loans.note(call, choice.position is not None, outcome, scene)
        if outcome.remedy is not None:
            observer.posture, progress.mishap, self.shaken = *before, False
            if choice.position is not None:
                progress.take_back(choice.position)
                self._memory.expect(None)
        elif call.do in ("park", "look") and outcome.cause != Cause.STOPPED:
            observer.posture = call

    def learns(self, choice: Choice, outcome: Outcome) -> bool:
        """Whether what kept a step from starting is now a fact for the planner, or is on loan."""
        remedy, block = outcome.remedy, choice.call.block
        if remedy is not None and remedy.block in self._loans.seats:
            if remedy not in self.recovery.repairs:
                self.recovery.repairs.append(remedy)
            return True
        if choice.position is None or remedy is None or remedy.do != "move":
            return False
        if not self._facts.obstructed(block or "", by=remedy.block or ""):
            return False
        self.progress.mishap = outcome.reason
        self.progress.abandon()
        return True

    def still_next(self, choice: Choice) -> Callable[[bool], bool] | None:
        """For a step of the plan: whether it is still right, with or without a new look."""
        index, before = choice.position, self.progress.observed
        if index is None:
            return None
        seen = frozenset(filter(self._domain.is_observed, before.atoms))

        def check(look: bool) -> bool:
            atoms = self._atoms(self._world.scene()) if look else seen
            return self.progress.still_next(index, before, self._memory.situation(atoms))

        return check

    def loss(self) -> str:
        """Why the goal cannot be said to hold any more, or nothing."""
        goal, scene = self._read_goal(), self._world.scene(self._link.holding)
        if scene.held and not self._world.gripping():
            scene = self._world.scene()
        if lost := self.observer.out_of_sight(set(goal.blocks) - {scene.held}):
            return f"{', '.join(sorted(lost))} can no longer be seen"
        if not self._world.tracker.tracks.keys() >= set(goal.blocks):
            return ""
        missing = self._unmet(self._observe(scene), goal)
        return f"the goal no longer holds; it lacks {missing}" if missing else ""

    def caveat(self) -> str:
        """What of the goal cannot be confirmed by sight, if anything."""
        if self.goal is None:
            return ""
        doubts = camera_doubts(self._world, self.progress.observed.atoms, self.goal, self._memory)
        return "; ".join(filter(None, [self._domain.unconfirmed(self.goal), *doubts]))

    def _read_goal(self) -> Objective:
        """The goal, spelt as the blocks are. Those not yet seen or identified may change that."""
        known = self.observer.known()
        if self.goal is None or not known.issuperset(self.goal.blocks):
            try:
                self.goal = self._domain.read_goal(self._text, known)
            except InputError as error:
                raise GoalFailure(Cause.INVALID_GOAL, str(error)) from None
        return self.goal

    def _observe(self, scene: Scene) -> Situation:
        atoms = self._atoms(scene)
        self._memory.confirm(atoms, self._link.completed)
        self.progress.observed = self._memory.situation(atoms)
        return self.progress.observed

    def _atoms(self, scene: Scene) -> State:
        scene = self._loans.as_returned(scene)
        scene = self._domain.focus(scene, self.goal) if self.goal else scene
        return self._domain.observe(scene) | self._facts.holding()

    def _unmet(self, situation: Situation, goal: Objective) -> str:
        return ", ".join(sorted(map(self._domain.wording, situation.unmet(goal.condition))))

    def _may_hold(self, scene: Scene) -> bool:
        """Whether the domain has the block in the hand, so that its own actions can put it down."""
        if self.recovery.cannot_place(scene.held) or scene.held not in self.known():
            return False
        if scene.held in self._loans.seats:
            return False
        picked = self._last is not None and self._last.call.do in ("pick", "lift")
        return self._domain.describes_holding or picked

    def _pending_repair(self, scene: Scene) -> SkillCall | None:
        return self.recovery.repair(scene) or self._replanner.restoration(
            scene, self._loans.as_returned
        )

    def _repair(self, scene: Scene, call: SkillCall) -> Choice:
        """``call``, once the hand is free for it."""
        if scene.held not in (None, call.block):
            return Choice(repairs.set_aside(scene.held or "", "the hand is needed"))
        return Choice(call)

    def _look_for(self, blocks: list[str], after: float) -> Procedure[Next | None]:
        """None if ``blocks`` have been seen since ``after``, or if other blocks hide them."""
        held = self._link.holding
        # With a block in the hand, the arm goes by memory rather than carry it out of the way.
        sought = set() if held else self.observer.hidden_by_arm(blocks, after)
        if not sought:
            return None
        look = yield from self.observer.look_for(sought, after)
        return Choice(look) if look else Verdicts.LOOK_AGAIN

    def _look_at(self, scene: Scene, blocks: list[str]) -> Procedure[Next | None]:
        """Make sure of ``blocks``, and of what stands on them."""
        if not self._repairs:
            return None
        tops = [scene.top(block) for block in blocks if block in scene.below]
        return (yield from self._look_for(blocks + tops, self._world.now - RECENT))

    def _step(self, scene: Scene, index: int) -> Procedure[Next]:
        """The plan's step at ``index``, or the repair that must come before it."""
        progress, observer = self.progress, self.observer
        start = progress.start_of(index)
        described = self._loans.as_returned(scene)
        ahead = preview(self._domain, described, start, progress.plan[index:], self.known())
        if ahead is None:
            raise GoalFailure(Cause.GOAL_NOT_REACHED, f"{progress.plan[index]} does not apply")
        call, self.heights = ahead.call, ahead.heights
        named = [*filter(None, (call.block, call.target)), *call.action[1:]]
        if look := (yield from self._look_at(scene, [b for b in named if b in scene.poses])):
            return look
        if self._repairs:
            observer.require_reach(scene, ahead.blocks)
            survey = self._survey.call(scene, call.block) if call.block else None
            # A step that only takes the same block to the table serves as well.
            if survey and (survey.block, "move", None) != (call.block, call.do, call.target):
                return Choice(survey)
        progress.decide(index)
        self._replanner.described = Layout.of(described)
        self.recovery.progress(len(progress.plan) - index)
        # An open loop stacks towers whatever has happened, so the scene is nothing to design from.
        designs = self._repairs or scene.places or self._facts.usable
        if call.block is not None and self.goal is not None and designs:
            call, *first = self.seating.seated(scene, call, ahead.motions, self.goal.relations)
            if first and self._facts.replans(call.block or "", first[-1].block or ""):
                progress.mishap = first[-1].label
                progress.abandon()
                return Verdicts.LOOK_AGAIN
            if first:
                self.recovery.repairs = first
                return self._repair(scene, first[-1])
        # A block that is to go back on its own support is no part of the tower to straighten.
        onto_top = call.target in scene.below and not scene.above(call.target or "")
        if self._repairs and onto_top and call.seat is None:
            if calls := self._straighten(scene, call.target or ""):
                self.recovery.repairs = calls[::-1]
                return self._repair(scene, calls[0])
        return Choice(call, index, ahead.changes)

    def _straighten(self, scene: Scene, top: str) -> list[SkillCall]:
        calls = repairs.straighten(scene, top)
        if calls and calls[-1].target is not None:
            self.recovery.off_centre(scene, calls[-1].block or "", calls[-1].target)
        return calls

    def _finish(self, scene: Scene, goal: Objective) -> Procedure[Next]:
        """Claim the goal only when it has been seen to stand, with the hand away."""
        observer, placed = self.observer, self._last.call if self._last else PARK
        block = placed.block or ""
        stacked = placed.target and placed.seat is None
        if self._repairs and stacked and block in scene.below and not scene.above(block):
            if len(calls := self._straighten(scene, block)) == 1:
                return Choice(calls[0])
        if not scene.held and observer.in_the_way(scene):
            return Choice(PARK)
        if self._moved:
            scene = yield from observer.settled(FINAL, later=CALM)
            if scene.held and not self._world.gripping():
                return Verdicts.LOOK_AGAIN
        blocks = [name for name in goal.blocks if name != scene.held]
        recently = max(observer.last_motion, self._world.tracker.stamp - CALM)
        if look := (yield from self._look_for(blocks, recently)):
            return look
        if hidden := sorted(observer.hidden(blocks, recently) & scene.below.keys()):
            if scene.held or not self._repairs:
                reason = f"{hidden[0]} is hidden, so it cannot be confirmed"
                raise GoalFailure(Cause.BLOCK_MISSING, reason, observer.changed())
            self.recovery.repairs = repairs.bring_into_view(scene, hidden[0])[::-1]
            return Choice(self.recovery.repairs[-1])
        if missing := self._unmet(self._observe(scene), goal):
            if not self._repairs:
                raise GoalFailure(Cause.GOAL_NOT_REACHED, f"the plan has ended without {missing}")
            self.recovery.spend(len(scene.poses))
            return Verdicts.LOOK_AGAIN
        # A goal that holds for want of a block, as "none is on the table" does, is not reached.
        if repair := observer.uncover(scene, blocks):
            return self._repair(scene, repair)
        observer.require_present(scene, blocks)
        self.progress.finish()
        return Verdicts.REACHED

    def _prepare_search(self, scene: Scene, goal: Objective) -> Procedure[Next]:
        """Make the scene one that the domain can describe, and then ask for a plan."""
        needed = [block for block in self._domain.to_describe(scene, goal) if block != scene.held]
        if covered := unidentified(scene.below):
            uncovered = [block for block in covered if not scene.above(block)]
            if look := (yield from self._look_for(uncovered, self.observer.last_motion)):
                return look
            # Only towers have a plan with branches.
            if self._domain.plans_geometry(goal) and not scene.poses.keys() >= set(needed):
                why = "the blocks under it are not identified"
                return self._repair(scene, repairs.set_aside(scene.top(covered[0]), why))
            needed = [block for block in needed if block in scene.poses]
        if look := (yield from self._look_at(scene, needed)):
            return look
        if self._repairs and (call := self.observer.second_look(scene, needed)):
            return Choice(call)
        if repair := self._replanner.preparation(scene, goal, needed):
            return self._repair(scene, repair)
        self.progress.abandon()
        self.recovery.spend(len(self._world.tracker.tracks))
        self._planning()
        yield from self._replanner.search(scene, goal, self._observe)
        return Verdicts.LOOK_AGAIN
