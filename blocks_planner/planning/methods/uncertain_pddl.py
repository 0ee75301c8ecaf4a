"""Reads PDDL with ``when``, ``probabilistic``, ``oneof``, ``unknown`` and ``:observe``.

The classical reader gets the files with those parts cut out, and checks all the rest.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from typing import Any

from blocks_planner.errors import InputError
from blocks_planner.planning.methods.uncertain import (
    Condition,
    Effect,
    Operator,
    Outcome,
    UncertainTask,
)
from blocks_planner.planning.methods.uncertain_formulas import Formulas, Lottery
from blocks_planner.planning.pddl import model
from blocks_planner.planning.pddl.grounding import ground
from blocks_planner.planning.pddl.reachability import alternatives
from blocks_planner.planning.pddl.reader import parse_domain, parse_problem
from blocks_planner.planning.pddl.syntax import Group, parse, read_text
from blocks_planner.planning.strips import Atom, State

MAX_OPERATORS = 20_000


def read_uncertain(
    domain: str | PathLike[str],
    problem: str | PathLike[str],
    check: Callable[[], None] = lambda: None,
) -> UncertainTask:
    """The ground task in a domain file and a problem file. ``check`` may raise to end the work."""
    domain_tree, problem_tree = (parse(read_text(path), str(path)) for path in (domain, problem))
    bodies = [(action, _cut_body(action)) for action in _sections(domain_tree, ":action")]
    doubts = [item for init in _sections(problem_tree, ":init") for item in _cut_doubts(init)]
    goals = [(part, part.pop()) for part in _sections(problem_tree, ":goal") if len(part) == 2]
    for section, _ in goals:
        section.append("(and)")
    classical = parse_problem(
        _text(problem_tree), parse_domain(_text(domain_tree), str(domain)), str(problem)
    )

    formulas = Formulas(classical, {})
    worlds = formulas.worlds(doubts, check)
    schemas = {}
    for action, body in bodies:
        local = Formulas(classical, classical.domain.schemas[action[1]].parameters)
        schemas[action[1]] = (
            local.condition(action, body[":precondition"]),
            local.lottery(action, body[":effect"]),
            local.observed(action, body[":observe"]),
        )
    grounder = _Grounder(classical, worlds, schemas)
    goal = grounder.single(formulas.condition(*goals[0]), {}, goals[0][0].file, goals[0][0].line)
    impossible = frozenset({Atom("the goal")})
    return UncertainTask(list(grounder.operators(check)), worlds, goal or Condition(impossible))


def _sections(tree: Group, head: str) -> list[Group]:
    define = tree[0] if tree and isinstance(tree[0], Group) else []
    return [item for item in define if isinstance(item, Group) and item.head == head]


def _cut_body(action: Group) -> dict[str, Any]:
    body = {}
    for key in (":precondition", ":effect", ":observe"):
        body[key] = Group()
        if action.count(key) > 1:
            raise action.error(f"'{key}' is given twice")
        if key in action[:-1]:
            at = action.index(key)
            body[key] = action[at + 1]
            del action[at : at + 2]
    return body


def _cut_doubts(init: Group) -> list[Group]:
    """Leave in ``init`` only what holds in every world."""
    items, doubts = init[1:], []
    del init[1:]
    for item in items:
        head = item.head if isinstance(item, Group) else ""
        if head == "and":
            items += item[1:]
        elif head in ("oneof", "or", "not", "unknown"):
            doubts.append(item)
        else:
            init.append(item)
    return doubts


def _text(tree: Group) -> str:
    """``tree`` as text with everything on its old line, so that errors point to the right one."""
    lines: dict[int, list[str]] = {}

    def write(item: Any, line: int) -> int:
        line = max(line, getattr(item, "line", line))
        lines.setdefault(line, []).append("(" if isinstance(item, Group) else item)
        if isinstance(item, Group):
            for part in item:
                line = write(part, line)
            lines[line].append(")")
        return line

    last = 1
    for item in tree:
        last = write(item, last)
    return "\n".join(" ".join(lines.get(line, ())) for line in range(1, last + 1))


class _Grounder:
    def __init__(
        self,
        problem: model.Problem,
        worlds: list[State],
        schemas: Mapping[str, tuple[model.Condition, Lottery, list[Atom]]],
    ) -> None:
        self.problem, self.schemas = problem, schemas
        self.possible, self.certain = frozenset().union(*worlds), frozenset.intersection(*worlds)
        self.effects = {
            name: [effect for _, effects in lottery for effect in effects]
            for name, (_, lottery, _) in schemas.items()
        }
        changes = (e.add + e.delete for effects in self.effects.values() for e in effects)
        self.fluents = {atom.predicate for atoms in changes for atom in atoms}

    def operators(self, check: Callable[[], None]) -> Iterator[Operator]:
        domain, values = self.problem.domain, self.problem.values
        for name, args in self.candidates(check):
            check()
            precondition, lottery, observed = self.schemas[name]
            schema = domain.schemas[name]
            binding = dict(zip(schema.parameters, args, strict=True))
            pre = self.single(precondition, binding, domain.file, schema.line)
            costs: list[Any] = [
                values.get(_bound(cost, binding)) if isinstance(cost, Atom) else cost
                for effect in (lottery[0][1] if self.problem.metric else ())
                for cost in effect.costs
            ]
            if pre is not None and None not in costs:
                outcomes = tuple(
                    Outcome(float(chance), tuple(self.bound_effects(effects, binding)))
                    for chance, effects in lottery
                )
                cost = sum(costs) if self.problem.metric else 1
                yield Operator(name, args, pre, outcomes, _all_bound(observed, binding), cost)

    def candidates(self, check: Callable[[], None]) -> list[tuple[str, tuple[str, ...]]]:
        """What the classical grounder reaches if every world holds and every effect happens."""
        domain, schemas = self.problem.domain, {}
        for name, schema in domain.schemas.items():
            options = alternatives(self.schemas[name][0], domain.file, schema.line)
            needed = [x for x in options[0] if all(x in o for o in options)] if options else []
            pre = model.Junction("and", tuple(literal for literal in needed if literal.positive))
            adds = tuple(dict.fromkeys(a for effect in self.effects[name] for a in effect.add))
            effect = model.Effect(model.TRUE, adds, (), (), schema.line)
            schemas[name] = schema._replace(precondition=pre, effects=(effect,))
        relaxed = self.problem._replace(domain=domain._replace(schemas=schemas), init=self.possible)
        return [action[:2] for action in ground(relaxed, check, MAX_OPERATORS).actions]

    def bound_effects(
        self, effects: Iterable[model.Effect], binding: Mapping[str, str]
    ) -> Iterator[Effect]:
        for condition, add, delete, _, line in effects:
            for when in self.options(condition, binding, self.problem.domain.file, line):
                yield Effect(_all_bound(add, binding), _all_bound(delete, binding), when)

    def options(
        self, condition: model.Condition, binding: Mapping[str, str], file: str, line: int
    ) -> Iterator[Condition]:
        """The alternatives that can hold, without the literals that always do."""
        for literals in alternatives(condition, file, line):
            sides: dict[bool, set[Atom]] = {True: set(), False: set()}
            for lifted, positive in literals:
                atom = _bound(lifted, binding)
                if atom.predicate == "=":
                    holds = atom.args[0] == atom.args[1]
                elif atom.predicate in self.fluents:
                    holds = None
                else:
                    holds = atom in self.certain or (None if atom in self.possible else False)
                if holds is None:
                    sides[positive].add(atom)
                elif holds != positive:
                    break
            else:
                yield Condition(frozenset(sides[True]), frozenset(sides[False]))

    def single(
        self, condition: model.Condition, binding: Mapping[str, str], file: str, line: int
    ) -> Condition | None:
        """One operator for each alternative would be wrong: an agent may know only "p or q"."""
        options = set(self.options(condition, binding, file, line))
        if Condition() in options:
            return Condition()
        if len(options) > 1:
            cause = "under uncertainty, only the condition of a 'when' may have alternatives"
            raise InputError(cause, file, line)
        return options.pop() if options else None


def _bound(atom: Atom, binding: Mapping[str, str]) -> Atom:
    return Atom(atom.predicate, tuple(binding.get(term, term) for term in atom.args))


def _all_bound(atoms: Iterable[Atom], binding: Mapping[str, str]) -> State:
    return frozenset(_bound(atom, binding) for atom in atoms)
