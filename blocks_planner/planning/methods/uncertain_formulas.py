"""The formulas that PDDL for uncertain tasks adds: quantifiers, chance and possible worlds."""

import re
from collections.abc import Callable, Mapping
from copy import copy
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any

from blocks_planner.planning.pddl.formulas import Scope, typed_list
from blocks_planner.planning.pddl.model import (
    TRUE,
    Condition,
    Effect,
    Junction,
    Literal,
    Problem,
    Types,
)
from blocks_planner.planning.pddl.syntax import Group, shown
from blocks_planner.planning.strips import Atom, State

Lottery = list[tuple[Fraction, list[Effect]]]
"""An action's outcomes, each with its probability."""

MAX_CASES = 20_000
"""The most worlds of a problem, outcomes of an action, or instances of quantifiers."""


class Formulas:
    """Reads formulas over the objects of ``problem`` and the parameters of one action."""

    def __init__(self, problem: Problem, parameters: Mapping[str, Types]) -> None:
        self.problem, domain = problem, problem.domain
        self.scope = Scope(domain.predicates, domain.functions, problem.objects, parameters)
        self._instances = 0

    def condition(self, parent: Group, item: object) -> Condition:
        return self.scope.condition(parent, self._expanded(item, {}))

    def observed(self, parent: Group, item: object) -> list[Atom]:
        """An atom, or a conjunction of them."""
        group = parent.group(self._expanded(item, {}), "an atom")
        if not group or group.head == "and":
            return [atom for part in group[1:] for atom in self.observed(group, part)]
        return [self.scope.atom(group)]

    def lottery(self, parent: Group, item: object) -> Lottery:
        return self._lottery(parent, self._expanded(item, {}), TRUE, True)

    def _lottery(self, parent: Group, item: object, when: Condition, sure: bool) -> Lottery:
        group = parent.group(item, "an effect")
        if group.head == "when":
            guard, effect = group.operands(2, "(when CONDITION EFFECT)")
            both = Junction("and", (when, self.scope.condition(group, guard)))
            return self._lottery(group, effect, both, False)
        if group.head == "and":
            parts = [self._lottery(group, part, when, sure) for part in group[1:]]
            if prod(map(len, parts)) > MAX_CASES:
                raise group.error(f"this effect has more than {MAX_CASES:,} outcomes")
            return [
                (Fraction(prod(p for p, _ in pick)), [e for _, effects in pick for e in effects])
                for pick in product(*parts)
            ]
        if group.head == "oneof" and len(group) > 1:
            branches = [(Fraction(1, len(group) - 1), part) for part in group[1:]]
        elif group.head in ("oneof", "probabilistic"):
            if len(group) < 3 or not len(group) % 2:
                raise group.error(
                    "expected (oneof EFFECT ...) or (probabilistic NUMBER EFFECT ...)"
                )
            branches = [(_chance(group, group[i]), group[i + 1]) for i in range(1, len(group), 2)]
        else:
            effects = self.scope.effects(parent, group, when)
            if effects[0].costs and not sure:
                raise group.error("a cost must not depend on a condition or on chance")
            return [(Fraction(1), effects)]
        rest = Fraction(1) - sum(p for p, _ in branches)
        if rest < 0:
            raise group.error("these probabilities add up to more than 1")
        outcomes = [
            (p * q, effects)
            for p, part in branches
            for q, effects in self._lottery(group, part, when, False)
        ]
        return [outcome for outcome in (*outcomes, (rest, [])) if outcome[0]]

    def _expanded(self, item: Any, binding: Mapping[str, str]) -> Any:
        """``item`` with each ``forall`` written out as ``and``, and each ``exists`` as ``or``."""
        if not isinstance(item, Group):
            return binding.get(item, item)
        result = copy(item)
        if item.head not in ("forall", "exists"):
            result[:] = [self._expanded(part, binding) for part in item]
            return result
        variables, body = item.operands(2, f"({item.head} (?variable - type ...) FORMULA)")
        variables = item.group(variables, "variables")
        ranges = {
            name: [one for one, kinds in self.problem.objects.items() if kinds & types]
            for name, types in typed_list(variables, variables, self.problem.domain.types, True)
        }
        self._instances += prod(map(len, ranges.values()))
        if self._instances > MAX_CASES:
            raise item.error(f"the quantifiers here have more than {MAX_CASES:,} instances")
        cases = (dict(zip(ranges, pick, strict=True)) for pick in product(*ranges.values()))
        parts = (self._expanded(body, {**binding, **case}) for case in cases)
        result[:] = ["and" if item.head == "forall" else "or", *parts]
        return result

    def worlds(self, doubts: list[Group], check: Callable[[], None]) -> list[State]:
        """Each way to decide the atoms that ``doubts`` mention, such that all of them hold."""
        rules: dict[Atom, list[tuple[Group, list[Literal]]]] = {}
        for doubt in doubts:
            parts = [doubt] if doubt.head == "not" else doubt[1:]
            literals = [self.scope.condition(doubt, part) for part in parts]
            plain = [x for x in literals if isinstance(x, Literal) and x.atom.predicate != "="]
            if not plain or plain != literals:
                raise doubt.error(f"expected atoms or negated atoms in {shown(doubt)}")
            for atom, _ in plain:
                rules.setdefault(atom, []).append((doubt, plain))

        worlds: list[State] = [frozenset()]
        decided: set[Atom] = set()

        def allows(doubt: Group, literals: list[Literal], world: State) -> bool:
            check()
            known = [(atom in world) == sign for atom, sign in literals if atom in decided]
            if doubt.head == "oneof" and sum(known) > 1:
                return False
            return doubt.head == "unknown" or any(known) or len(known) < len(literals)

        for atom, relevant in rules.items():
            decided.add(atom)
            choices = [{atom}] if atom in self.problem.init else [{atom}, set()]
            both = (world | choice for world in worlds for choice in choices)
            worlds = [world for world in both if all(allows(*rule, world) for rule in relevant)]
            if not 0 < len(worlds) <= MAX_CASES:
                count = f"more than {MAX_CASES:,} worlds fit" if worlds else "no world fits"
                raise relevant[-1][0].error(f"{count} what the problem says at the start")
        return [world | self.problem.init for world in worlds]


def _chance(group: Group, item: object) -> Fraction:
    if isinstance(item, str) and re.fullmatch(r"\d?\.\d{1,20}|\d{1,9}(/[1-9]\d{0,8})?", item):
        return Fraction(item)
    raise group.error(f"expected a probability such as 0.25 or 1/4, found {shown(item)}", item)
