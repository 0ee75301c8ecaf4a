"""Partial-order plans: the type, how a sequence becomes one, and their check."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from blocks_planner.planning.methods.packed import members, union
from blocks_planner.planning.strips import Action, Atom, Plan, Task


class CausalLink(NamedTuple):
    """Step ``producer`` makes ``atom`` true for step ``consumer``, and nothing between ends it."""

    producer: int
    atom: Atom
    consumer: int


class PartialOrderPlan(NamedTuple):
    """Steps, numbered by their position in one valid order, and the orderings that matter.

    ``steps[0]`` is ``(start)``, which adds the initial state. ``steps[-1]`` is ``(finish)``,
    which needs the goal. An ordering (i, j) puts step i before step j, and always has i < j.
    Orderings that follow from others are left out.
    """

    steps: tuple[Action, ...]
    orderings: tuple[tuple[int, int], ...]
    links: tuple[CausalLink, ...]

    @property
    def plan(self) -> Plan:
        """One linearisation."""
        return self.steps[1:-1]

    def linearisations(self) -> Iterator[Plan]:
        """Every sequence that respects the orderings. There can be factorially many."""
        earlier = _predecessors(len(self.steps), self.orderings)
        stack: list[tuple[Plan, int]] = [((), 0)]
        while stack:
            sequence, done = stack.pop()
            if len(sequence) == len(self.steps):
                yield sequence[1:-1]
            for i in reversed(range(len(self.steps))):
                if not done >> i & 1 and not earlier[i] & ~done:
                    stack.append(((*sequence, self.steps[i]), done | 1 << i))

    def details(self) -> dict[str, object]:
        """The links and orderings, ready for JSON."""
        return {
            "causal_links": [{**link._asdict(), "atom": str(link.atom)} for link in self.links],
            "orderings": [list(pair) for pair in self.orderings],
        }


def assemble(
    task: Task,
    plan: Sequence[Action],
    orderings: Iterable[tuple[int, int]],
    links: Iterable[CausalLink],
) -> PartialOrderPlan:
    """Put ``plan`` between start and finish, and drop the orderings that others imply."""
    steps = _framed(task, plan)
    last = len(steps) - 1
    ends = [(0, j) for j in range(1, last + 1)] + [(i, last) for i in range(last)]
    earlier = _predecessors(len(steps), [*orderings, *ends])
    direct = [(i, j) for j, e in enumerate(earlier) for i in members(e & ~union(earlier, e))]
    return PartialOrderPlan(steps, tuple(sorted(direct)), tuple(sorted(links)))


def deorder(task: Task, plan: Sequence[Action]) -> PartialOrderPlan:
    """Keep only the orderings of a valid ``plan`` that its causal links and their threats need.

    Each precondition is linked to its earliest producer with no deleter in between.
    """
    steps = _framed(task, plan)
    producer: dict[Atom, int] = {}
    deleters: dict[Atom, list[int]] = {}
    links = []
    for i, step in enumerate(steps):
        links += [CausalLink(producer[atom], atom, i) for atom in step.pre]
        for atom in step.delete - step.add:
            producer.pop(atom, None)
            deleters.setdefault(atom, []).append(i)
        for atom in step.add:
            producer.setdefault(atom, i)
    orderings = [(link.producer, link.consumer) for link in links]
    for first, atom, last in links:
        threats = (i for i in deleters.get(atom, ()) if i != last)
        orderings += [(i, first) if i < first else (last, i) for i in threats]
    return assemble(task, plan, orderings, links)


def check_partial_order(task: Task, plan: PartialOrderPlan) -> str | None:
    """Why some linearisation fails, or None if all are valid. It does not trust the links.

    An atom holds before a step in every linearisation exactly if some earlier step adds it,
    and each deleter that is not after the step is followed by such an adder.
    """
    steps = _framed(task, plan.plan)
    if any(i >= j for i, j in plan.orderings):
        return "an ordering runs against the numbering of the steps"
    earlier = _predecessors(len(steps), plan.orderings)
    adding: dict[Atom, int] = defaultdict(int)
    deleting: dict[Atom, list[int]] = defaultdict(list)
    for i, step in enumerate(steps):
        for atom in step.add:
            adding[atom] |= 1 << i
        for atom in step.delete - step.add:
            deleting[atom].append(i)
    for j, step in enumerate(steps):
        for atom in sorted(step.pre):
            if not (adders := adding[atom] & earlier[j]):
                return f"no step that must come before step {j}, {step}, adds {atom}"
            undone = union(earlier, adders)
            for i in deleting[atom]:
                if i != j and not earlier[i] >> j & 1 and not undone >> i & 1:
                    return f"step {i}, {steps[i]}, can delete {atom} before step {j}, {step}"
    return None


def _framed(task: Task, plan: Sequence[Action]) -> tuple[Action, ...]:
    none: frozenset[Atom] = frozenset()
    start = Action("start", (), none, task.init, none, cost=0)
    return (start, *plan, Action("finish", (), task.goal, none, none, cost=0))


def _predecessors(size: int, orderings: Iterable[tuple[int, int]]) -> list[int]:
    """For each step, the bit set of all steps that must come before it."""
    earlier = [0] * size
    for i, j in sorted(orderings):
        earlier[j] |= earlier[i] | 1 << i
    return earlier
