"""Reads the parts that domains and problems share: typed lists, atoms, conditions and effects."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from blocks_planner.errors import InputError, unknown
from blocks_planner.planning.pddl.model import TRUE, Condition, Effect, Junction, Literal, Types
from blocks_planner.planning.pddl.syntax import Group, shown
from blocks_planner.planning.strips import MAX_COST, Atom

OBJECT = frozenset({"object"})
UNSUPPORTED = {
    word: feature
    for feature, words in {
        "quantifiers": "forall exists",
        "numeric fluents": "assign decrease increase scale-up scale-down < <= > >= + - * /",
        "preferences and constraints": "preference :constraints always sometime is-violated",
        "derived predicates": ":derived :axiom",
        "durative actions": ":durative-action",
        "processes and events": ":process :event",
        "uncertainty; try conformant, contingent or mdp": "probabilistic oneof unknown :observe",
        "task hierarchies": ":task :method :htn",
    }.items()
    for word in words.split()
}
DASHES = "\u2010\u2011\u2012\u2013\u2014\u2212"
"""What slides and word processors make of a hyphen. It would pass for one more name."""


def refusal(group: Group, kind: str, word: str, choices: Any) -> InputError:
    """Name the feature that ``word`` belongs to, or else the nearest of ``choices``."""
    if word in UNSUPPORTED:
        return group.error(f"'{word}' is not supported ({UNSUPPORTED[word]})", word)
    if not choices:
        return group.error(f"unknown {kind} '{word}'; none is declared", word)
    return group.error(unknown(kind, word, choices), word)


def typed_list(
    group: Group, items: Sequence[Any], known: Mapping[str, object] | None, variables: bool = False
) -> Iterator[tuple[str, Types]]:
    """Read ``a b - t c - (either u v) d``. Types must be ``known``, unless that is None."""
    names: list[str] = []
    rest = iter(items)
    for item in rest:
        word = group.word(item, "a name")
        if word[0] in DASHES:
            raise group.error(f"write the hyphen '-' before a type, not the dash '{word[0]}'", word)
        if not word.startswith("-"):
            if word.startswith("?") != variables or word == "?" or word.startswith(":"):
                expected = "a ?variable" if variables else "a name"
                raise group.error(f"expected {expected}, found {shown(word)}", word)
            names.append(word)
            continue
        kind = word[1:] or next(rest, None)
        if kind is None:
            raise group.error("expected a type after '-'", word)
        either = isinstance(kind, Group) and kind.head == "either" and len(kind) > 1
        types = [group.word(one, "a type") for one in (kind[1:] if either else [kind])]
        for one in types:
            if known is not None and one not in known:
                raise group.error(unknown("type", one, known), one)
        yield from ((name, frozenset(types)) for name in names)
        names = []
    yield from ((name, OBJECT) for name in names)


def amount(group: Group, item: object) -> int:
    """A cost: ``5`` or ``5.0``."""
    whole, _, fraction = group.word(item, "a number").partition(".")
    if not whole.isdecimal() or fraction.strip("0") or len(whole) > 20 or int(whole) > MAX_COST:
        cause = f"a cost must be a whole number from 0 to {MAX_COST:,}, not {shown(item)}"
        raise group.error(cause, item)
    return int(whole)


class Scope(NamedTuple):
    """The names that a formula may use."""

    predicates: Mapping[str, tuple[Types, ...]]
    functions: Mapping[str, tuple[Types, ...]]
    objects: Mapping[str, frozenset[str]]
    variables: Mapping[str, Types]

    def atom(self, group: Group, kind: str = "predicate") -> Atom:
        """An atom or, if ``kind`` is ``function``, a function's term."""
        declared = self.predicates if kind == "predicate" else self.functions
        name = group.head
        if name not in declared:
            if not name or name in ("and", "or", "not", "imply", "when", "="):
                raise group.error(f"expected a {kind} and its arguments, found {shown(group)}")
            raise refusal(group, kind, name, declared)
        args, signature = self.terms(group), declared[name]
        if len(args) != len(signature):
            count = f"{len(signature)} argument{'s' * (len(signature) != 1)}"
            raise group.error(f"'{name}' takes {count}, but {shown(group)} has {len(args)}")
        for arg, types in zip(args, signature, strict=True):
            if arg in self.objects and types.isdisjoint(self.objects[arg]):
                wanted = " or ".join(sorted(types))
                raise group.error(f"in {shown(group)}, '{arg}' is not of type {wanted}", arg)
        return Atom(str(name), args)

    def terms(self, group: Group) -> tuple[str, ...]:
        terms = group[1:]
        for term in terms:
            if isinstance(term, Group):
                if term.head in self.functions:
                    raise group.error(f"{shown(group)} is not supported (numeric fluents)")
                group.word(term, f"an argument of '{group.head}'")
            if term not in self.variables and term not in self.objects:
                if term.startswith("?"):
                    raise refusal(group, "variable", term, self.variables)
                if f"?{term}" in self.variables:
                    raise group.error(f"unknown object '{term}'; did you mean '?{term}'?", term)
                raise refusal(group, "object", term, self.objects)
        return tuple(map(str, terms))

    def condition(self, parent: Group, item: object, positive: bool = True) -> Condition:
        group = parent.group(item, "a condition")
        head = group.head if group else "and"
        if head == "not":
            return self.condition(group, group.operands(1, "(not CONDITION)")[0], not positive)
        if head == "=":
            group.operands(2, "(= A B)")
            return Literal(Atom("=", self.terms(group)), positive)
        if head == "imply":
            cause, result = group.operands(2, "(imply CONDITION CONDITION)")
            parts = [
                self.condition(group, cause, not positive),
                self.condition(group, result, positive),
            ]
        elif head in ("and", "or"):
            parts = [self.condition(group, part, positive) for part in group[1:]]
        else:
            return Literal(self.atom(group), positive)
        return Junction("and" if (head == "and") == positive else "or", tuple(parts))

    def effects(self, parent: Group, item: object, condition: Condition = TRUE) -> list[Effect]:
        """The effect under ``condition``, followed by one for each ``when`` inside it."""
        add: list[Atom] = []
        delete: list[Atom] = []
        costs: list[int | Atom] = []
        nested: list[Effect] = []
        todo = [parent.group(item, "an effect")]
        for group in todo:
            head = group.head if group else "and"
            if head == "and":
                todo += [group.group(part, "an effect") for part in group[1:]]
            elif head == "not":
                delete.append(self.atom(group.group(group.operands(1, "(not ATOM)")[0], "an atom")))
            elif head == "when":
                guard, effect = group.operands(2, "(when CONDITION EFFECT)")
                both = Junction("and", (condition, self.condition(group, guard)))
                nested += self.effects(group, effect, both)
            elif head == "increase" and group[1:2] == [["total-cost"]]:
                costs.append(self.cost(group))
            else:
                add.append(self.atom(group))
        return [Effect(condition, tuple(add), tuple(delete), tuple(costs), parent.line), *nested]

    def cost(self, group: Group) -> int | Atom:
        value = group.operands(2, "(increase (total-cost) COST)")[1]
        if not isinstance(value, Group):
            return amount(group, value)
        if value.head == "total-cost":
            raise value.error("a cost that depends on total-cost is not supported")
        return self.atom(value, "function")
