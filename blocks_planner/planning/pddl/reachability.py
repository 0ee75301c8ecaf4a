"""Which instances of the schemas can ever apply, if deletes are ignored.

Each alternative of a precondition is a rule. New atoms are joined with those already reached, so
no binding is tried unless its positive preconditions can hold. Negations of atoms that actions
change are taken to be satisfiable.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, islice, product
from math import prod
from typing import cast

from blocks_planner.errors import InputError
from blocks_planner.planning.pddl.joins import Check, Join, Pattern, Relation, Row, picker
from blocks_planner.planning.pddl.model import Condition, Literal, Problem, Schema, Types, literals
from blocks_planner.planning.strips import Atom

MAX_ACTIONS = 2_000_000
MAX_BINDINGS = 30_000_000
MAX_ALTERNATIVES = 4096


def alternatives(condition: Condition, file: str, line: int | None) -> list[list[Literal]]:
    """Disjunctive normal form: the condition holds if all the literals of one list do."""
    if isinstance(condition, Literal):
        return [[condition]]
    parts = [alternatives(part, file, line) for part in condition.parts]
    either = condition.connective == "or"
    if (sum if either else prod)(map(len, parts)) > MAX_ALTERNATIVES:
        raise InputError(f"a condition has more than {MAX_ALTERNATIVES:,} alternatives", file, line)
    return list(chain(*parts)) if either else [list(chain(*pick)) for pick in product(*parts)]


class View(Relation):
    """The atoms that fit a literal's repeated variables and types, with its variables' values."""

    def __init__(
        self, columns: list[int], same: list[tuple[int, int]], allowed: list[tuple[int, set[str]]]
    ) -> None:
        super().__init__(len(columns))
        self.pick, self.same, self.allowed = picker(columns), same, allowed
        self.readers: list[tuple[Rule, int]] = []

    def admit(self, rows: list[Row]) -> list[Row]:
        for i, j in self.same:
            rows = [row for row in rows if row[i] == row[j]]
        for i, names in self.allowed:
            rows = [row for row in rows if row[i] in names]
        rows = list(map(self.pick, rows))
        self.extend(rows)
        return rows


class Rule:
    """One way for a schema to apply, and the bindings of ``join.terms`` found for it so far."""

    def __init__(self, schema: Schema, body: list[Literal], join: Join, patterns: int) -> None:
        self.schema, self.body, self.join = schema, body, join
        self.place = {term: i for i, term in enumerate(join.terms)}
        self.rows: set[Row] = set()
        self.unmet = set(range(patterns))
        self.pickers: dict[Atom, Callable[[Row], Row]] = {}

    def args(self, atom: Atom, rows: Iterable[Row]) -> Iterable[Row]:
        """The atom's arguments under each binding."""
        if atom not in self.pickers:
            self.pickers[atom] = picker([self.place[term] for term in atom.args])
        return map(self.pickers[atom], rows)


class Reachability:
    """After construction, ``rules`` hold every reachable binding. ``poll`` may raise to stop it."""

    def __init__(self, problem: Problem, poll: Callable[[], None], most: int) -> None:
        self.problem, self.poll, self.most = problem, poll, most
        self.fluents = problem.domain.fluents()
        self.facts: dict[str, set[Row]] = defaultdict(set)
        self.news: dict[str, list[Row]] = {}
        self.members: dict[Types, set[str]] = {}
        self.shapes: dict[object, View] = {}
        # By predicate, then by the places of the constants, then by those constants.
        self.views: dict[str, dict[tuple[int, ...], dict[Row, list[View]]]] = defaultdict(dict)
        self.actions = self.bindings = 0
        self.rules: list[Rule] = []
        for schema in problem.domain.schemas.values():
            for body in alternatives(schema.precondition, problem.domain.file, schema.line):
                self.rules.append(self._rule(schema, body))
                poll()
        given: dict[str, list[Row]] = defaultdict(list)
        given["="] = [(name, name) for name in problem.objects]
        for atom in chain(problem.init, map(valued, problem.values)):
            given[atom.predicate].append(atom.args)
        for predicate in sorted(given):
            self._learn(predicate, given[predicate])
        for rule in self.rules:
            if not rule.unmet:
                self._fire(rule, None)
        while self.news:
            predicate = next(iter(self.news))
            self._spread(predicate, self.news.pop(predicate))

    def where(self, condition: Condition, rule: Rule, rows: set[Row]) -> set[Row]:
        """The bindings under which a static condition holds."""
        if isinstance(condition, Literal):
            true = self.facts[condition.atom.predicate]
            pairs = zip(rows, rule.args(condition.atom, rows), strict=True)
            return {row for row, args in pairs if (args in true) is condition.positive}
        if condition.connective == "or":
            return set().union(*(self.where(part, rule, rows) for part in condition.parts))
        for part in condition.parts:
            rows = self.where(part, rule, rows)
        return rows

    def _rule(self, schema: Schema, body: list[Literal]) -> Rule:
        variables = tuple(schema.parameters)
        atoms = [literal.atom for literal in body]
        for effect in schema.effects:
            atoms += [atom for atom, _ in literals(effect.condition)]
            atoms += [*effect.add, *effect.delete]
            atoms += [cost for cost in effect.costs if isinstance(cost, Atom)]
        constants = tuple(sorted({term for atom in atoms for term in atom.args} - {*variables}))
        needed = [atom for atom, positive in body if positive]
        if self.problem.metric:  # an action whose cost has no value does not apply
            needed += [valued(cost) for cost in schema.effects[0].costs if isinstance(cost, Atom)]
        patterns = [self._pattern(atom, schema) for atom in dict.fromkeys(needed)]
        bound = {variable for pattern in patterns for variable in pattern.variables}
        patterns += [self._pattern(Atom("=", (v, v)), schema) for v in variables if v not in bound]
        checks = [
            Check(atom.args, self.facts[atom.predicate])
            for atom, positive in body
            if not positive and atom.predicate not in self.fluents
        ]
        patterns.sort(key=lambda pattern: not pattern.variables)
        joined = [pattern for pattern in patterns if pattern.variables]  # the rest only start it
        rule = Rule(schema, body, Join(variables, constants, joined, checks), len(patterns))
        for i, pattern in enumerate(patterns):
            cast(View, pattern.relation).readers.append((rule, i))
        return rule

    def _pattern(self, atom: Atom, schema: Schema) -> Pattern:
        args, typed = atom.args, schema.parameters
        variables = tuple(dict.fromkeys(term for term in args if term in typed))
        form = tuple((args.index(term), typed[term]) if term in typed else term for term in args)
        if (atom.predicate, form) not in self.shapes:
            columns = [args.index(variable) for variable in variables]
            same = [(args.index(t), i) for i, t in enumerate(args) if t in typed and t in args[:i]]
            allowed = [(i, self._members(typed[args[i]])) for i in columns]
            narrow = [(i, names) for i, names in allowed if len(names) < len(self.problem.objects)]
            view = self.shapes[atom.predicate, form] = View(columns, same, narrow)
            fixed = tuple(i for i, term in enumerate(args) if term not in typed)
            by_constants = self.views[atom.predicate].setdefault(fixed, {})
            by_constants.setdefault(picker(fixed)(args), []).append(view)
        return Pattern(self.shapes[atom.predicate, form], variables)

    def _members(self, types: Types) -> set[str]:
        if types not in self.members:
            objects = self.problem.objects.items()
            self.members[types] = {name for name, own in objects if not types.isdisjoint(own)}
        return self.members[types]

    def _learn(self, predicate: str, rows: Iterable[Row]) -> None:
        if fresh := set(rows) - self.facts[predicate]:
            self.facts[predicate] |= fresh
            self.news.setdefault(predicate, []).extend(fresh)

    def _spread(self, predicate: str, rows: list[Row]) -> None:
        """Show new atoms to the rules. One starts only once each of its patterns has a match."""
        for fixed, by_constants in self.views[predicate].items():
            groups, key = defaultdict(list), picker(fixed)
            for row in rows:
                groups[key(row)].append(row)
            for constants, group in groups.items():
                for view in by_constants.get(constants, ()):
                    admitted = view.admit(group)
                    for rule, i in view.readers if admitted else ():
                        started = not rule.unmet
                        rule.unmet.discard(i)
                        if not rule.unmet:
                            self._fire(rule, (i, admitted) if started else None)

    def _fire(self, rule: Rule, news: tuple[int, list[Row]] | None) -> None:
        def poll(bindings: int) -> None:
            self.bindings += bindings
            if self.bindings > MAX_BINDINGS:
                raise self._too_large(rule, f"{MAX_BINDINGS:,} partial bindings")
            self.poll()

        rows = set(islice(rule.join.run(poll, news), self.most + 1))
        rows -= rule.rows
        self.actions += len(rows)
        if self.actions > self.most:
            raise self._too_large(rule, f"{self.most:,} ground actions")
        rule.rows |= rows
        for effect in rule.schema.effects if rows else ():
            chosen = self.where(effect.condition, rule, rows)
            for atom in effect.add:
                self._learn(atom.predicate, rule.args(atom, chosen))

    def _too_large(self, rule: Rule, limit: str) -> InputError:
        cause = f"'{rule.schema.name}' takes the task past the limit of {limit}"
        return InputError(cause, self.problem.domain.file, rule.schema.line)


def valued(term: Atom) -> Atom:
    """The static fact that a function's term has a value."""
    return Atom(f"value of {term.predicate}", term.args)
