"""Totally ordered hierarchical task networks, with methods written in Python."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from blocks_planner.errors import InputError, unknown
from blocks_planner.planning.methods.effort import Effort
from blocks_planner.planning.result import NO_LIMITS, Limits, Result
from blocks_planner.planning.strips import Action, State, progress

EMPTY = -1


class Compound(NamedTuple):
    """A task that methods break into subtasks. Primitive tasks are plain actions."""

    name: str
    args: tuple[Hashable, ...] = ()

    def __str__(self) -> str:
        return f"({' '.join(map(str, (self.name, *self.args)))})"


class Method(NamedTuple):
    """One way to do a compound task: where ``pre`` holds, do ``subtasks`` in order."""

    name: str
    subtasks: Sequence[Action | Compound]
    pre: State = frozenset()


class Hierarchy(NamedTuple):
    """Do ``tasks`` in order from ``init``, and end in a state that includes ``goal``.

    ``methods[name](state, *args)`` gives the methods for a compound task, best first.
    """

    methods: Mapping[str, Callable[..., Iterable[Method]]]
    init: State
    tasks: Sequence[Action | Compound]
    goal: State = frozenset()


class Entry(NamedTuple):
    """One task of a decomposition, which lists its tree depth first. An action has no method."""

    depth: int
    task: Action | Compound
    method: Method | None


class Node(NamedTuple):
    """A state and the tasks left to do, after ``method`` was used on node number ``parent``."""

    state: State
    agenda: int
    parent: int
    method: Method | None


def decompose(hierarchy: Hierarchy, limits: Limits = NO_LIMITS) -> tuple[Result, list[Entry]]:
    """Depth-first search through the methods, always working on the first task that is left.

    An action is applied, and a compound task is replaced by a method's subtasks. No state and
    agenda are searched twice. A task that turns up inside itself in the same state waits until
    all else has failed, so such recursion cannot hide a solution. The plan is only as good as
    the methods, and "unsolvable" means that they allow none.
    """
    with Effort("htn", limits, 0) as effort:
        search = _Search(hierarchy)
        if not search.run(effort):
            return effort.unsolvable("no choice of methods gives a plan"), []
        entries = search.decomposition()
        plan = [entry.task for entry in entries if isinstance(entry.task, Action)]
        tree = [
            {"depth": depth, "task": str(task), "method": method.name if method else None}
            for depth, task, method in entries
        ]
        return effort.solved(plan, False, decomposition=tree), entries
    return effort.stopped(), []


class _Search:
    """Nodes and agendas point to each other by number, so that depth needs no recursion."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self.hierarchy = hierarchy
        self.nodes: list[Node] = []
        self.agendas: list[tuple[Action | Compound, int]] = []  # first task, and the rest
        self.lengths = {EMPTY: 0}
        self.numbers: dict[tuple[Action | Compound, int], int] = {}

    def run(self, effort: Effort) -> bool:
        """Search until the last node is a solution."""
        root = Node(self.hierarchy.init, self.push(self.hierarchy.tasks, EMPTY), EMPTY, None)
        stack = deque([iter([root])])
        seen = set()
        first_length: dict[tuple[State, Action | Compound], int] = {}
        while stack:
            if (node := next(stack[-1], None)) is None:
                stack.pop()
                continue
            effort.expand()
            if node[:2] in seen:
                continue
            seen.add(node[:2])
            self.nodes.append(node)
            if node.agenda == EMPTY:
                if self.hierarchy.goal <= node.state:
                    return True
                continue
            children = self.children(len(self.nodes) - 1)
            task, length = self.agendas[node.agenda][0], self.lengths[node.agenda]
            # Only an agenda that keeps growing can make the search endless.
            grew = length > first_length.setdefault((node.state, task), length)
            if grew and isinstance(task, Compound) and self.inside_itself(node):
                stack.appendleft(children)
            else:
                stack.append(children)
        return False

    def children(self, number: int) -> Iterator[Node]:
        state, agenda, _, _ = self.nodes[number]
        task, rest = self.agendas[agenda]
        if isinstance(task, Action):
            if task.pre <= state:
                yield Node(progress(state, task), rest, number, None)
            return
        if task.name not in self.hierarchy.methods:
            raise InputError(unknown("compound task", task.name, self.hierarchy.methods))
        for method in self.hierarchy.methods[task.name](state, *task.args):
            if method.pre <= state:
                yield Node(state, self.push(method.subtasks, rest), number, method)

    def push(self, tasks: Sequence[Action | Compound], agenda: int) -> int:
        """The agenda of ``tasks`` followed by ``agenda``. Equal agendas get equal numbers."""
        for task in reversed(tasks):
            cell = (task, agenda)
            agenda = self.numbers.setdefault(cell, len(self.agendas))
            if agenda == len(self.agendas):
                self.agendas.append(cell)
                self.lengths[agenda] = self.lengths[cell[1]] + 1
        return agenda

    def inside_itself(self, node: Node) -> bool:
        """Whether the first task is part of an unfinished copy that began in the same state."""
        state, task, finished = node.state, self.agendas[node.agenda][0], {node.agenda}
        while node.parent != EMPTY:
            node = self.nodes[node.parent]
            first, rest = self.agendas[node.agenda]
            if first == task and rest not in finished and node.state == state:
                return True
            finished.add(node.agenda)
        return False

    def decomposition(self) -> list[Entry]:
        path = [self.nodes[-1]]
        while path[-1].parent != EMPTY:
            path.append(self.nodes[path[-1].parent])
        entries, depths = [], [0] * len(self.hierarchy.tasks)
        for node in reversed(path[:-1]):
            task, _ = self.agendas[self.nodes[node.parent].agenda]
            entries.append(Entry(depth := depths.pop(), task, node.method))
            depths += [depth + 1] * len(node.method.subtasks) if node.method else []
        return entries


def check_decomposition(hierarchy: Hierarchy, entries: Sequence[Entry]) -> str | None:
    """Why ``entries`` is no solution, or None. It replays them on a plain list of tasks."""
    state, agenda = hierarchy.init, list(reversed(hierarchy.tasks))
    for _, task, method in entries:
        if not agenda or agenda.pop() != task:
            return f"{task} is not the next task"
        if isinstance(task, Action):
            if not task.pre <= state:
                return f"{task} is not applicable"
            state = progress(state, task)
        elif method is None or method not in hierarchy.methods[task.name](state, *task.args):
            return f"{task} has no such method"
        elif not method.pre <= state:
            return f"the method {method.name} of {task} is not applicable"
        else:
            agenda += reversed(method.subtasks)
    if agenda:
        return f"{agenda[-1]} is left undone"
    return None if hierarchy.goal <= state else "the goal does not hold at the end"
