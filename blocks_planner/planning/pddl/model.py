"""A domain and a problem as they are written, before grounding."""

from collections.abc import Mapping
from typing import NamedTuple

from blocks_planner.planning.strips import Atom, State

Types = frozenset[str]
"""Any one of these types will do, as in ``(either ...)``."""


def atom_text(atom: Atom) -> str:
    """An atom as PDDL writes it."""
    return f"({' '.join((atom.predicate, *atom.args))})"


class Literal(NamedTuple):
    """An atom or its negation. Arguments may be ``?variables``, and the predicate may be ``=``."""

    atom: Atom
    positive: bool = True

    def __str__(self) -> str:
        return atom_text(self.atom) if self.positive else f"(not {atom_text(self.atom)})"


class Junction(NamedTuple):
    """``and`` or ``or``. Negations have been pushed down to the atoms."""

    connective: str
    parts: tuple["Literal | Junction", ...]

    def __str__(self) -> str:
        return f"({' '.join((self.connective, *map(str, self.parts)))})"


Condition = Literal | Junction
TRUE = Junction("and", ())


class Effect(NamedTuple):
    """What happens where ``condition`` holds. A cost is a number, or a function's term."""

    condition: Condition
    add: tuple[Atom, ...]
    delete: tuple[Atom, ...]
    costs: tuple[int | Atom, ...]
    line: int


class Schema(NamedTuple):
    """An action with parameters. Its first effect is the unconditional one."""

    name: str
    parameters: Mapping[str, Types]
    precondition: Condition
    effects: tuple[Effect, ...]
    line: int


class Domain(NamedTuple):
    """``types`` gives each type with all its supertypes, and ``constants`` each object's."""

    name: str
    file: str
    types: Mapping[str, frozenset[str]]
    constants: Mapping[str, frozenset[str]]
    predicates: Mapping[str, tuple[Types, ...]]
    functions: Mapping[str, tuple[Types, ...]]
    schemas: Mapping[str, Schema]

    def fluents(self) -> set[str]:
        """The predicates that some action changes. The others are static."""
        effects = (effect for schema in self.schemas.values() for effect in schema.effects)
        return {atom.predicate for effect in effects for atom in effect.add + effect.delete}


class Problem(NamedTuple):
    """``objects`` includes the constants. Without a ``metric``, every action costs 1."""

    name: str
    file: str
    domain: Domain
    objects: Mapping[str, frozenset[str]]
    init: State
    values: Mapping[Atom, int]
    goal: Condition
    metric: bool


def literals(condition: Condition) -> list[Literal]:
    """Every literal in ``condition``."""
    if isinstance(condition, Literal):
        return [condition]
    return [literal for part in condition.parts for literal in literals(part)]
