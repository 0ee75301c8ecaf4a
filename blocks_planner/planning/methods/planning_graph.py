"""The planning graph, and the set-level heuristic that is read from it."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from blocks_planner.planning.methods.packed import Packed, members, transpose, union
from blocks_planner.planning.strips import Action, Atom, State, Task


class Level(NamedTuple):
    """A layer of atoms, and the steps that lead to it from the layer before, all as bit sets."""

    steps: int
    atoms: int
    mutex: list[int]
    """For each atom, those that cannot hold with it yet."""
    spoilers: list[int]
    """For each atom, the steps that delete it or that need an atom which is mutex with it."""

    def allows(self, atoms: int) -> bool:
        """Whether all of ``atoms`` are here, and no two are mutex."""
        return not atoms & ~self.atoms and not atoms & union(self.mutex, atoms)


class Layer(NamedTuple):
    """A level spelled out for reading and drawing. No-ops are left out."""

    actions: tuple[Action, ...]
    action_mutexes: tuple[tuple[Action, Action], ...]
    atoms: tuple[Atom, ...]
    atom_mutexes: tuple[tuple[Atom, Atom], ...]


class PlanningGraph:
    """Alternating layers of atoms and of steps. A step is an action, or a no-op that keeps an atom.

    Two steps are mutex if one deletes a precondition or an add of the other, or if they have
    mutex preconditions. Two atoms are mutex if all pairs of steps that add them are. Whatever k
    rounds of parallel actions can reach is in level k and free of mutexes there.

    Step p is the no-op of atom p, and step ``len(atoms) + a`` is action a.
    """

    def __init__(self, task: Task, check: Callable[[], None] = lambda: None) -> None:
        """``check`` is called often, and may raise to end the work."""
        self.task = packed = Packed(task, check)
        self.check = check
        size = len(packed.atoms)
        noops = [1 << p for p in range(size)]
        self.pre, self.add = noops + packed.pre, noops + packed.add
        delete = [0] * size + packed.delete
        self.users, self.adders = transpose(self.pre, size), transpose(self.add, size)
        self.deleters = transpose(delete, size)
        self._parts = []
        for pre, add, gone in zip(self.pre, self.add, delete, strict=True):
            check()
            self._parts.append((members(pre), members(add), members(gone)))
        self.restart(task.init)

    def restart(self, state: State) -> None:
        """Keep only level 0, and make it ``state``, which must be reachable in the task."""
        self.levels = [Level(0, self.task.pack(state), [0] * len(self.users), self.deleters)]
        self.levelled_off: int | None = None
        """The first level whose atoms and mutexes all later levels repeat, once that is seen."""

    def conflicts(self, step: int, level: Level) -> int:
        """The steps that are mutex with ``step`` on the way to ``level``."""
        pre, add, delete = self._parts[step]
        found = 0
        for p in pre:
            found |= level.spoilers[p]
        for p in add:
            found |= self.deleters[p]
        for p in delete:
            found |= self.users[p] | self.adders[p]
        return found & ~(1 << step)

    def grow(self) -> None:
        """Add one level."""
        self.check()
        last = self.levels[-1]
        if self.levelled_off is not None:
            self.levels.append(last)
            return
        blocked = [union(self.users, rivals) for rivals in last.mutex]
        steps = (1 << len(self.pre)) - 1
        for p, users in enumerate(self.users):
            steps &= ~(users & blocked[p] if last.atoms >> p & 1 else users)
        spoilers = [a | b for a, b in zip(blocked, self.deleters, strict=True)]
        adders = [steps & candidates for candidates in self.adders]
        atoms = sum(1 << p for p, some in enumerate(adders) if some)
        level = Level(steps, atoms, [0] * len(adders), spoilers)

        hostile = [steps] * len(adders)  # for each atom, the steps mutex with all of its adders
        for step in members(steps):
            if not step % 256:
                self.check()
            conflicts = self.conflicts(step, level)
            for p in self._parts[step][1]:
                hostile[p] &= conflicts
        new = atoms & ~last.atoms
        for p in members(atoms):
            # Mutexes only ever go away, so an old pair that was free needs no test.
            suspects = atoms if new >> p & 1 else last.mutex[p] | new
            for q in members(suspects & ((1 << p) - 1)):
                if adders[q] & hostile[p] == adders[q]:
                    level.mutex[p] |= 1 << q
                    level.mutex[q] |= 1 << p
        if not new and level.mutex == last.mutex:
            self.levelled_off = len(self.levels) - 1
        self.levels.append(level)

    def grow_to_goal(self) -> bool:
        """Grow until the last level allows the goal. False means that none ever will."""
        while not self.levels[-1].allows(self.task.goal):
            if self.levelled_off is not None:
                return False
            self.grow()
        return True

    def actions(self, steps: int) -> tuple[Action, ...]:
        """The actions among ``steps``."""
        return tuple(self.task.actions[a] for a in members(steps >> len(self.users)))

    def layer(self, k: int) -> Layer:
        """Level ``k`` in atoms and actions."""
        level, atoms, size = self.levels[k], self.task.atoms, len(self.users)
        return Layer(
            self.actions(level.steps),
            tuple(
                (other, self.task.actions[a])
                for a in members(level.steps >> size)
                for other in self.actions(
                    self.conflicts(size + a, level) & level.steps & ((1 << size + a) - 1)
                )
            ),
            tuple(atoms[p] for p in members(level.atoms)),
            tuple(
                (atoms[p], atoms[q])
                for p, rivals in enumerate(level.mutex)
                for q in members(rivals)
                if p < q
            ),
        )


def set_level(task: Task, check: Callable[[], None] = lambda: None) -> Callable[[State], float]:
    """The first level that has all goal atoms with no mutex, times the least cost of an action.

    Admissible: a plan needs at least that many rounds, and each round at least one action.
    """
    graph = PlanningGraph(task, check)
    cheapest = min((action.cost for action in task.actions), default=0)

    def estimate(state: State) -> float:
        graph.restart(state)
        return (len(graph.levels) - 1) * cheapest if graph.grow_to_goal() else inf

    return estimate
