"""Partial-order planning: search through plans, ordering steps only where that is needed."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple

from blocks_planner.planning.methods.effort import Effort
from blocks_planner.planning.methods.mutexes import Mutexes
from blocks_planner.planning.methods.packed import Packed, members
from blocks_planner.planning.methods.partial_order import CausalLink, PartialOrderPlan, assemble
from blocks_planner.planning.result import NO_LIMITS, Limits, Result
from blocks_planner.planning.strips import Task

START, FINISH = 0, 1
Link = tuple[int, int, int]
"""Producer, atom and consumer."""


class Draft(NamedTuple):
    """A plan that may have flaws: open preconditions, and steps that threaten a link."""

    steps: tuple[int, ...]
    """The action of each step."""
    later: tuple[int, ...]
    """For each step, the bit set of all steps that must come after it."""
    links: tuple[Link, ...]
    needs: tuple[tuple[int, int], ...]
    """Open preconditions, as atom and consumer."""
    threats: tuple[tuple[int, Link], ...]


def pop(task: Task, limits: Limits = NO_LIMITS) -> Result:
    """``plan_partial_order`` for callers that want only a sequence."""
    return plan_partial_order(task, limits)[0]


def plan_partial_order(
    task: Task, limits: Limits = NO_LIMITS
) -> tuple[Result, PartialOrderPlan | None]:
    """Repair one flaw at a time until none is left. Complete, but not optimal.

    An open precondition gets a causal link from an old or a new step. A step that could end a
    link's atom between its two ends is a threat: demotion puts it before the producer, and
    promotion after the consumer. With no flaw left, every linearisation is a valid plan.
    """
    with Effort("pop", limits, len(task.actions)) as effort:
        space = PlanSpace(task, effort)
        states = space.task.sweep()
        order = count()
        queue = [(0.0, 0.0, 0, draft) for draft in space.roots]
        while queue:
            draft = heappop(queue)[-1]
            effort.expand()
            if not draft.needs and not draft.threats:
                plan = space.finished(task, draft)
                return effort.solved(plan.plan, False, **plan.details()), plan
            if not effort.expanded % 8 and not next(states, False):
                return effort.unsolvable("no reachable state is a goal state"), None
            for child in space.repairs(draft):
                if (h := space.estimate(child)) < inf:
                    heappush(queue, (len(child.steps) + h, h, -next(order), child))
        return effort.unsolvable("every partial plan has a flaw that cannot be repaired"), None
    return effort.stopped(), None


class PlanSpace:
    """The drafts of one task. Start and finish are two more actions, after the task's own."""

    def __init__(self, task: Task, effort: Effort) -> None:
        self.task = packed = Packed(task, effort.check)
        mutexes = Mutexes(packed, effort)
        self.pre = [members(pre) for pre in (*packed.pre, 0, packed.goal)]
        self.add = [*packed.add, packed.init, 0]
        # A step that needs or adds an atom's mutex is as much a threat as one that deletes it.
        self.ends = [*mutexes.ends, 0, 0]
        self.adders: list[list[int]] = [[] for _ in packed.atoms]
        for a in mutexes.usable:
            for p in members(packed.add[a] & ~packed.pre[a]):
                self.adders[p].append(a)
        self.price = self._prices(mutexes.usable)
        needs = tuple((p, FINISH) for p in self.pre[-1])
        root = Draft((len(packed.pre), len(packed.pre) + 1), (1 << FINISH, 0), (), needs, ())
        self.roots = [root] if mutexes.cost(packed.goal) < inf else []

    def _prices(self, usable: list[int]) -> list[float]:
        """For each atom, h_add of making it true with a new step."""
        price = [inf] * len(self.adders)
        changed = True
        while changed:
            changed = False
            for a in usable:
                cost = 1 + sum(price[p] for p in self.pre[a] if not self.task.init >> p & 1)
                for p in members(self.add[a]):
                    if cost < price[p]:
                        price[p], changed = cost, True
        return price

    def producers(self, draft: Draft, atom: int, consumer: int) -> list[int]:
        """The steps that add ``atom`` and are not surely cut off from ``consumer``."""
        later, bit, add, ends = draft.later, 1 << atom, self.add, self.ends
        found, enders = [], 0
        for step, action in enumerate(draft.steps):
            if add[action] & bit:
                if step != consumer and not later[consumer] >> step & 1:
                    found.append(step)
            elif ends[action] & bit and later[step] >> consumer & 1:
                enders |= 1 << step
        return [step for step in found if not later[step] & enders]

    def estimate(self, draft: Draft) -> float:
        """The price of the open preconditions that no step of the draft can supply."""
        lacking = {p for p, consumer in draft.needs if not self.producers(draft, p, consumer)}
        return sum(self.price[p] for p in lacking)

    def repairs(self, draft: Draft) -> Iterator[Draft]:
        """Every way to repair one flaw. Any flaw would do, so the choice is only for speed."""
        if draft.needs:
            need = min(reversed(draft.needs), key=lambda need: self._urgency(draft, *need))
            rest = draft._replace(needs=tuple(other for other in draft.needs if other != need))
            for step in self.producers(draft, *need):
                yield from self._link(rest, (step, *need))
            for action in self.adders[need[0]]:
                yield from self._link(self._with_step(rest, action), (len(draft.steps), *need))
        else:
            threat, (producer, _, consumer) = draft.threats[-1]
            yield from _ordered(draft, threat, producer)  # demotion
            yield from _ordered(draft, consumer, threat)  # promotion

    def _urgency(self, draft: Draft, atom: int, consumer: int) -> tuple[float, ...]:
        """First what leaves no choice, then what needs a new step, the newest, the dearest."""
        old = len(self.producers(draft, atom, consumer))
        return (old + len(self.adders[atom]) > 1, old > 0, -consumer, -self.price[atom])

    def _with_step(self, draft: Draft, action: int) -> Draft:
        step, ends = len(draft.steps), self.ends[action]
        return Draft(
            (*draft.steps, action),
            (draft.later[START] | 1 << step, *draft.later[1:], 1 << FINISH),
            draft.links,
            (*draft.needs, *[(p, step) for p in self.pre[action]]),
            (*draft.threats, *[(step, link) for link in draft.links if ends >> link[1] & 1]),
        )

    def _link(self, draft: Draft, link: Link) -> Iterator[Draft]:
        producer, atom, consumer = link
        steps, later, links, needs, threats = draft
        threats += tuple(
            (step, link)
            for step, action in enumerate(steps)
            if self.ends[action] >> atom & 1 and step != consumer
        )
        return _ordered(Draft(steps, later, (*links, link), needs, threats), producer, consumer)

    def finished(self, task: Task, draft: Draft) -> PartialOrderPlan:
        """A flawless draft, with its steps renumbered in a valid order."""
        order = sorted(range(len(draft.steps)), key=lambda step: -draft.later[step].bit_count())
        number = {step: i for i, step in enumerate(order)}
        plan = [task.actions[draft.steps[step]] for step in order[1:-1]]
        source = {(self.task.atoms[p], number[j]): number[i] for i, p, j in draft.links}
        links = [
            CausalLink(source.get((atom, j), START), atom, j)  # start supplies what never changes
            for j, pre in enumerate([*(action.pre for action in plan), task.goal], 1)
            for atom in pre
        ]
        orderings = [(number[i], number[j]) for i in order for j in members(draft.later[i])]
        return assemble(task, plan, orderings, links)


def _ordered(draft: Draft, first: int, second: int) -> Iterator[Draft]:
    """``draft`` with ``first`` before ``second``, unless that leaves a threat with no way out.

    A threat that has only one way out is resolved at once.
    """
    later, threats = draft.later, draft.threats
    forced = [(first, second)]
    while forced:
        for first, second in forced:
            if later[second] >> first & 1:
                return
            if not later[first] >> second & 1:
                gain = later[second] | 1 << second
                later = tuple(
                    [a | gain if i == first or a >> first & 1 else a for i, a in enumerate(later)]
                )
        forced, undecided = [], []
        for threat in threats:
            step, (producer, _, consumer) = threat
            if later[step] >> producer & 1 or later[consumer] >> step & 1:
                continue
            if later[producer] >> step & 1:
                forced.append((consumer, step))  # promotion
            elif later[step] >> consumer & 1:
                forced.append((step, producer))  # demotion
            else:
                undecided.append(threat)
        threats = tuple(undecided)
    yield Draft(draft.steps, later, draft.links, draft.needs, threats)
