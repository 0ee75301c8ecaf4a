"""Getting a plan: the repairs before a search, the search, and the way back if there is none."""

from collections.abc import Callable

from blocks_planner.control import repairs
from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import SkillCall
from blocks_planner.control.monitor.executor_client import ExecutorClient, GoalFailure
from blocks_planner.control.monitor.learned_facts import LearnedFacts
from blocks_planner.control.monitor.scene_observer import SceneObserver
from blocks_planner.control.monitor.seating import Seating
from blocks_planner.control.monitor.survey import Survey
from blocks_planner.domains.motions import Layout, way_back
from blocks_planner.domains.robot_domain import Cell, Objective
from blocks_planner.errors import InputError
from blocks_planner.execution.progress import PlanProgress
from blocks_planner.execution.statuses import SEARCH_FAILURES, Cause
from blocks_planner.perception.scene import Scene
from blocks_planner.planning.pddl.logic import conjunction


class Replanner:
    """``described`` is the last layout from which the plan was known to work."""

    def __init__(
        self,
        link: ExecutorClient,
        observer: SceneObserver,
        progress: PlanProgress,
        seating: Seating,
        facts: LearnedFacts,
        survey: Survey,
    ) -> None:
        self._link, self._observer, self._progress = link, observer, progress
        self._seating, self._facts, self._survey = seating, facts, survey
        self._world, self._domain = link.belief, link.belief.domain
        self._repairs = link.belief.settings.strategy.repairs
        self.described: Layout | None = None
        self._restoring = False

    def preparation(self, scene: Scene, goal: Objective, needed: list[str]) -> SkillCall | None:
        """The next repair, until the domain can describe the ``needed`` blocks."""
        if self._repairs and (repair := self._observer.uncover(scene, needed)):
            self._vet(scene, goal)
            return repair
        self._observer.require_present(scene, needed)
        # Which blocks are at places cannot be told by a camera that may be far off.
        if self._repairs and scene.places and (repair := self._survey.call(scene)):
            self._vet(scene, goal)
            return repair
        if (before := self._survey.layout_before(scene)) and scene.places and self._domain.name:
            self.described, self._restoring = before, True
            if repair := self.restoration(scene, lambda scene: scene):
                return repair
        if self._link.unchecked_start:
            if reason := self._domain.contradiction(self._progress.observed.atoms):
                raise GoalFailure(Cause.INVALID_START, reason, self._observer.changed())
            self._link.unchecked_start = False
        strangers = self._domain.strangers(scene)
        untangle = repairs.untangle(scene, needed, self._domain.tidy(scene))
        if repair := untangle or repairs.separate(scene, strangers):
            self._vet(scene, goal)
            self._observer.require_reach(scene, [repair.block or ""])
            if reason := self._seating.cannot_right(scene, repair.block or "", needed):
                raise GoalFailure(Cause.NO_GRASP, reason, self._observer.changed())
            return repair
        return None

    def search(
        self, scene: Scene, goal: Objective, observe: Callable[[Scene], object]
    ) -> Procedure[None]:
        """Adopt a plan, or begin a ``restoration``. ``observe`` takes in the plan's facts."""
        domain, progress = self._domain, self._progress
        if not domain.plans_geometry(goal):
            self._require_buildable(scene, goal)
        answer = yield from self._link.search(goal.text, self._facts.for_request())
        if answer.searched:
            progress.searches += 1
        if answer.status == "unsolvable":
            if answer.planner != "given" and self._can_restore(scene):
                self._restoring = True
                return
            status = Cause.INVALID_PLAN if answer.planner == "given" else Cause.NO_PLAN
            reason = answer.reason or "no plan reaches the goal"
            raise GoalFailure(status, reason, self._observer.changed())
        if answer.status != "solved":
            raise GoalFailure(SEARCH_FAILURES[answer.status], answer.reason)
        try:
            plan = answer.actions() or domain.read_plan(answer.steps)
        except InputError as error:
            raise GoalFailure(Cause.INVALID_PLAN, str(error)) from None
        # A plan with seats has been checked against the geometry, which knows better than atoms.
        layout = domain.layout(scene)
        if not answer.seats and (reason := domain.impossibility(progress.observed, layout, plan)):
            raise GoalFailure(Cause.IMPOSSIBLE_ACTION, reason)
        self._link.memory.expect(None)
        self._seating.adopt(answer, scene)
        ended = self._facts.adopt(answer, plan)
        observe(scene)
        progress.adopt(plan, conjunction(goal.condition, *ended), answer.stepwise)

    def restoration(self, scene: Scene, as_returned: Callable[[Scene], Scene]) -> SkillCall | None:
        """The next repair towards ``described``, while the domain is stuck without it."""
        if not self._restoring or self.described is None:
            return None
        # The way back is read from the atoms, and a block that is askew has none.
        blocks = self.described.bearers().keys() & scene.below.keys()
        if repair := repairs.untangle(scene, sorted(blocks), scene.tidy()):
            return repair
        if motion := way_back(Layout.of(as_returned(scene)), self.described):
            return self._seating.seated(scene, repairs.restore(motion), [motion], frozenset())[-1]
        self._restoring, self.described = False, None
        return None

    def _vet(self, scene: Scene, goal: Objective) -> None:
        """No block is moved, even by a repair, for a goal that cannot be built."""
        if not self._progress.planned:
            self._require_buildable(scene, goal)

    def _require_buildable(self, scene: Scene, goal: Objective) -> None:
        cell = Cell(scene, self._world.workspace, seconds=self._world.settings.time_limit)
        if reason := self._domain.unbuildable(goal, cell):
            raise GoalFailure(Cause.NO_PLAN, reason, self._observer.changed())

    def _can_restore(self, scene: Scene) -> bool:
        """Whether the domain is stuck in ``scene``, and the last one that it knew is to be had."""
        if not (self._repairs and self._domain.name and self.described):
            return False
        return way_back(Layout.of(scene), self.described) is not None
