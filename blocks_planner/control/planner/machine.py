"""The planner: turns the perceived poses into atoms, and searches when the monitor asks."""

from collections.abc import Mapping
from functools import partial
from threading import Event
from typing import cast

from blocks_planner.control.machine import Machine, Procedure, advance
from blocks_planner.control.messages import (
    Definition,
    Message,
    Outcome,
    Plan,
    Poses,
    Request,
    Search,
    Searched,
    Shutdown,
    Simulated,
    Status,
    Tick,
)
from blocks_planner.control.settings import Settings, solver
from blocks_planner.domains.plugin import PluginError
from blocks_planner.domains.robot_domain import Cell
from blocks_planner.errors import InputError
from blocks_planner.names import unidentified
from blocks_planner.perception.pose import Pose
from blocks_planner.planning.result import Limits, Result

PATIENCE = 2.0
"""How long to wait for a settled view of the goal's blocks, which the monitor has just had."""
MEGABYTES = 2000


class Planner(Machine):
    """Answers each ``Request`` with a ``Plan``, and leaves the ``Search`` to the transport."""

    inputs = (Tick, Poses, Simulated, Request, Searched, Outcome, Status, Shutdown)
    outputs = (Search, Plan)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._solve = settings.solver or solver()
        self._answer = Plan(0, 0, "limit")
        self._request: Request | None = None
        self._cancelled = Event()
        self._procedure: Procedure[None] | None = None

    def _react(self, message: Message) -> None:
        match message:
            case Request() if message == self._request:
                self.send(self._answer)
            # An older number is only a late message while the present request is being worked on.
            case Request() if message.plan_id > self._answer.plan_id or not self._busy:
                self._cancelled.set()
                self._request, self._cancelled = message, Event()
                self._answer = Plan(message.goal_id, message.plan_id, "searching")
                self._procedure = self._prepare(message, self._cancelled)
            case Searched(plan_id, result) if plan_id == self._answer.plan_id and self._busy:
                self._reply(result)
            case Status() if self._busy and message.serial > self._answer.plan_id:
                if message.goal_id != self._answer.goal_id or message.status == "cancelled":
                    self._cancel()
            case Shutdown():
                self._cancel()
        self._procedure = advance(self._procedure)

    @property
    def _busy(self) -> bool:
        return self._answer.status == "searching" and not self._cancelled.is_set()

    def _cancel(self) -> None:
        self._cancelled.set()
        self._request = self._procedure = None

    def _prepare(self, request: Request, cancelled: Event) -> Procedure[None]:
        belief, domain = self.belief, self.belief.domain
        deadline = belief.awake + PATIENCE
        while True:
            belief.tracker.forget(request.gone)
            late = belief.awake > deadline
            if (belief.tracker.settled(but=request.holding) and not belief.catching_up) or late:
                scene = belief.scene(request.holding)
                tidy = {*domain.tidy(scene), *filter(None, [request.holding])}
                try:
                    goal = domain.read_goal(request.goal, tidy, strict=True)
                    if late or tidy.issuperset(goal.blocks) or unidentified(tidy):
                        break
                except InputError as error:
                    if late:
                        self._reply(Result("unsolvable", "", reason=f"the planner sees {error}"))
                        return
            yield
        memory, scene = domain.memory(), domain.focus(scene, goal)
        memory.restore(request.facts)
        try:
            start = memory.situation(domain.observe(scene))
        except PluginError as error:
            self._reply(Result("error", "", reason=str(error)))
            return
        cell = Cell(scene, belief.workspace, frozenset(request.learned))
        limits = Limits(self.settings.time_limit, MEGABYTES, cancelled=cancelled.is_set)
        search = partial(domain.solve, self._solve, start, goal, limits, cell)
        self.send(Search(request.plan_id, search))

    def _reply(self, result: Result) -> None:
        self._answer = Plan(
            self._answer.goal_id,
            self._answer.plan_id,
            result.status,
            tuple((action.name, *action.args) for action in result.plan),
            result.reason,
            result.planner,
            result.optimal,
            result.expanded,
            bool(result.details.get("stepwise")),
            bool(result.details.get("searched", True)),
            tuple(
                Definition(*(tuple(sorted(atoms)) for atoms in (a.pre, a.add, a.delete)))
                for a in self.belief.domain.definitions(result.plan)
            ),
            cast(Mapping[str, Pose], result.details.get("seats", {})),
        )
        self.send(self._answer)
