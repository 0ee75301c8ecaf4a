"""Checks a plan on the schemas. It shares nothing with the grounder or the search."""

from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from blocks_planner.errors import unknown
from blocks_planner.planning.pddl.model import Condition, Junction, Literal, Problem, atom_text
from blocks_planner.planning.pddl.plans import Step
from blocks_planner.planning.strips import Action, Atom


class Validation(NamedTuple):
    """``failed_step`` counts from 1. It is None if every step applies, even if the goal is unmet.

    ``missing`` has the parts of that step's precondition, or of the goal, that do not hold.
    """

    valid: bool
    cost: int | None = None
    failed_step: int | None = None
    missing: tuple[Condition, ...] = ()
    reason: str = ""


def validate(problem: Problem, steps: Iterable[Step | Action]) -> Validation:
    """Apply the steps in turn, deletes before adds, and test the goal at the end."""
    state, total = set(problem.init), 0
    for number, step in enumerate(steps, 1):
        failure = Validation(False, failed_step=number, reason=f"step {number}, {step}: ")
        if cause := _misuse(problem, step):
            return failure._replace(reason=failure.reason + cause)
        schema = problem.domain.schemas[step.name]
        binding = dict(zip(schema.parameters, step.args, strict=True))
        if missing := _unmet(schema.precondition, binding, state):
            return failure._replace(missing=missing, reason=failure.reason + _needs(missing))
        effects = [one for one in schema.effects if not _unmet(one.condition, binding, state)]
        for cost in [c for effect in effects for c in effect.costs] if problem.metric else [1]:
            if isinstance(cost, Atom):
                term = _bound(cost, binding)
                if term not in problem.values:
                    return failure._replace(
                        reason=f"{failure.reason}{atom_text(term)} has no value"
                    )
                cost = problem.values[term]
            total += cost
        state -= {_bound(atom, binding) for effect in effects for atom in effect.delete}
        state |= {_bound(atom, binding) for effect in effects for atom in effect.add}
    if missing := _unmet(problem.goal, {}, state):
        return Validation(False, missing=missing, reason=f"the goal still {_needs(missing)}")
    return Validation(True, total)


def _misuse(problem: Problem, step: Step | Action) -> str:
    """Why the step is no instance of a schema, if it is not."""
    if step.name not in problem.domain.schemas:
        return unknown("action", step.name, problem.domain.schemas)
    parameters = problem.domain.schemas[step.name].parameters
    if len(step.args) != len(parameters):
        return f"'{step.name}' takes the arguments ({' '.join(parameters)})"
    for arg, types in zip(step.args, parameters.values(), strict=True):
        if arg not in problem.objects:
            return unknown("object", arg, problem.objects)
        if types.isdisjoint(problem.objects[arg]):
            return f"'{arg}' is not of type {' or '.join(sorted(types))}"
    return ""


def _bound(atom: Atom, binding: Mapping[str, str]) -> Atom:
    return Atom(atom.predicate, tuple(binding.get(term, term) for term in atom.args))


def _unmet(
    condition: Condition, binding: Mapping[str, str], state: Set[Atom]
) -> tuple[Condition, ...]:
    if isinstance(condition, Literal):
        atom = _bound(condition.atom, binding)
        true = atom.args[0] == atom.args[1] if atom.predicate == "=" else atom in state
        return () if true == condition.positive else (Literal(atom, condition.positive),)
    parts = [_unmet(part, binding, state) for part in condition.parts]
    if condition.connective == "and":
        return tuple(dict.fromkeys(missing for part in parts for missing in part))
    if not all(parts):
        return ()
    return (Junction("or", tuple(p[0] if len(p) == 1 else Junction("and", p) for p in parts)),)


def _needs(missing: tuple[Condition, ...]) -> str:
    return "needs " + ", ".join(map(str, missing))
