"""Plans that are not one fixed sequence: a policy, a plan with branches, and a user's own plan.

Each is a ``Solver`` that remembers what it has worked out. A ``stepwise`` answer holds only the
next move, since the one after depends on what is then observed.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from blocks_planner.blocks.domain import blocks_of, supports_of, towers_of, transfer
from blocks_planner.blocks.room import Room
from blocks_planner.names import unidentified
from blocks_planner.planning.result import Limits, Result
from blocks_planner.planning.strips import Action, Atom, State, applicable

if TYPE_CHECKING:
    from blocks_planner.planning.methods.belief import ConditionalPlan
    from blocks_planner.planning.pddl.plans import Step

Solver = Callable[[State, State, Limits, Room], Result]
"""Plans from a state to a goal, within the room that the arm and the table leave."""


def _next_move(planner: str, action: Action, search: Result | None) -> Result:
    details = {"stepwise": True, "searched": search is not None}
    optimal, expanded = (search.optimal, search.expanded) if search else (True, 0)
    return Result("solved", planner, (action,), optimal, expanded=expanded, details=details)


class Policy:
    """The move with the fewest expected moves to go, when each is dropped with chance ``drop``."""

    def __init__(self, drop: float) -> None:
        self._drop = drop
        self._goal: State | None = None
        self._moves: dict[State, Action] = {}

    def __call__(self, state: State, goal: State, limits: Limits, room: Room) -> Result:
        """The moves that the policy makes from this state if nothing is dropped."""
        from blocks_planner.blocks.slippery import drop_policy

        search = None
        if goal != self._goal or state not in self._moves:
            search, moves = drop_policy(state, goal, self._drop, limits)
            if state not in moves:
                return search._replace(details={})
            self._goal, self._moves = goal, moves
        return _next_move("mdp", self._moves[state], search)


MOST_CONTINGENT = 6
"""Among more blocks, a contingent plan can take gigabytes, so hidden ones are just uncovered."""


class Branching:
    """Follows a contingent plan while blocks are unidentified, and otherwise asks ``known``."""

    def __init__(self, known: Solver) -> None:
        self._known = known
        self._goal: State | None = None
        self._plan: ConditionalPlan | None = None
        self._step: int | None = None

    def __call__(self, state: State, goal: State, limits: Limits, room: Room) -> Result:
        """The next moves, along the branch that the last observation chose."""
        if goal == self._goal and self._plan is not None and self._step is not None:
            operator, branches = self._plan.steps[self._step]
            self._step = branches.get(state & operator.observes)
            if action := self._action(state):
                return _next_move("contingent", action, None)
        self._plan = None
        blocks = blocks_of(state)
        places, sought = unidentified(blocks), sorted(set(blocks_of(goal)) - set(blocks))
        if not sought:
            return self._known(state, goal, limits, room)

        from blocks_planner.blocks.hidden import hidden_task
        from blocks_planner.planning.methods.belief import contingent

        if places and len(blocks) > MOST_CONTINGENT:
            return self._uncover(state, None)
        guess = dict(zip(places, sought, strict=False))
        world = frozenset(Atom(p, tuple(guess.get(b, b) for b in args)) for p, args in state)
        hidden = [guess.get(place, place) for place in places]
        search, plan = contingent(hidden_task(towers_of(world), goal, hidden), limits)
        if plan is None:
            return search._replace(details={})
        self._goal, self._plan, self._step = goal, plan, plan.first
        # The plan may infer a block that it never uncovers, but success has to be seen.
        action = self._action(state)
        return _next_move("contingent", action, search) if action else self._uncover(state, search)

    def _uncover(self, state: State, search: Result | None) -> Result:
        """Take the top off a tower that has an unidentified block."""
        top = next(tower for tower in towers_of(state) if unidentified(tower))[-1]
        if (support := supports_of(state)[top]) is None:
            return Result("unsolvable", "contingent", reason=f"{top} cannot be identified")
        return _next_move("contingent", transfer(top, support, None), search)

    def _action(self, state: State) -> Action | None:
        """The move of the present step, if the world still allows it."""
        from blocks_planner.blocks.hidden import ordinary_action

        if self._plan is None or self._step is None:
            return None
        try:
            action = ordinary_action(self._plan.steps[self._step].operator, state)
        except (KeyError, ValueError):
            return None
        return action if action and applicable(state, action) else None


class Given:
    """Answers with ``steps``, if they are valid, and leaves every later repair to ``repair``."""

    def __init__(self, steps: "Sequence[Step]", repair: Solver) -> None:
        self._steps, self._repair, self._used = steps, repair, False

    def __call__(self, state: State, goal: State, limits: Limits, room: Room) -> Result:
        """The given plan the first time, and a search after that."""
        from blocks_planner.blocks.pddl import check_plan

        if self._used:
            return self._repair(state, goal, limits, room)
        verdict, plan = check_plan(state, goal, self._steps)
        if not verdict.valid:
            return Result("unsolvable", "given", reason=f"the plan is invalid: {verdict.reason}")
        if not room.fits(towers_of(state), plan):
            reason = f"the plan needs more than {room.spots} spots or a height of {room.height}"
            return Result("unsolvable", "given", reason=reason)
        self._used = True
        return Result("solved", "given", plan)
