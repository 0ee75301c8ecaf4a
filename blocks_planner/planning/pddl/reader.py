"""Reads PDDL domains and problems. Whatever is not understood is refused, with file and line."""

from collections.abc import Mapping
from os import PathLike

from blocks_planner.errors import InputError
from blocks_planner.planning.pddl.formulas import OBJECT, Scope, amount, refusal, typed_list
from blocks_planner.planning.pddl.model import Domain, Problem, Schema, Types, literals
from blocks_planner.planning.pddl.syntax import Group, parse, read_text, shown
from blocks_planner.planning.strips import Atom

SECTIONS = {
    "domain": [":requirements", ":types", ":constants", ":predicates", ":functions", ":action"],
    "problem": [":domain", ":requirements", ":objects", ":init", ":goal", ":metric"],
}
MAX_TYPES = 2000


def read_problem(domain: str | PathLike[str], problem: str | PathLike[str]) -> Problem:
    """The problem in one file, with its domain from the other."""
    parsed = parse_domain(read_text(domain), str(domain))
    return parse_problem(read_text(problem), parsed, str(problem))


def parse_domain(text: str, file: str = "domain") -> Domain:
    """Requirement lines are ignored: what counts is what the domain uses."""
    name, sections, actions = _definition(text, file, "domain")
    types = _types(sections[":types"])
    constants = _objects(sections[":constants"], types, {})
    predicates = _signatures(sections[":predicates"], types)
    functions = {"total-cost": (), **_signatures(sections[":functions"], types)}
    schemas: dict[str, Schema] = {}
    for group in actions:
        schema = _schema(group, types, Scope(predicates, functions, constants, {}))
        if schemas.setdefault(schema.name, schema) is not schema:
            first = schemas[schema.name].line
            raise group.error(f"the action '{schema.name}' is already defined on line {first}")
    domain = Domain(name, file, types, constants, predicates, functions, schemas)
    fluents = domain.fluents()
    for effect in (effect for schema in schemas.values() for effect in schema.effects):
        for atom, _ in literals(effect.condition):
            if atom.predicate in fluents:
                cause = (
                    "'when' is not supported (conditional effects) unless its condition is "
                    f"static, and actions change '{atom.predicate}'"
                )
                raise InputError(cause, file, effect.line)
    return domain


def parse_problem(text: str, domain: Domain, file: str = "problem") -> Problem:
    name, sections, _ = _definition(text, file, "problem")
    named, goal, metric = sections[":domain"], sections[":goal"], sections[":metric"]
    if named and named.operands(1, "(:domain NAME)") != [domain.name]:
        raise named.error(f"this is for the domain {shown(named[1])}, not for '{domain.name}'")
    objects = _objects(sections[":objects"], domain.types, domain.constants)
    scope = Scope(domain.predicates, domain.functions, objects, {})
    init, values = _init(sections[":init"], scope)
    if not goal:
        raise goal.error("the problem has no (:goal ...)")
    condition = scope.condition(goal, goal.operands(1, "one goal, such as (:goal (and ...))")[0])
    if metric and metric[1:] != ["minimize", ["total-cost"]]:
        raise metric.error("this :metric is not supported; only 'minimize (total-cost)' is")
    return Problem(name, file, domain, objects, frozenset(init), values, condition, bool(metric))


def _definition(text: str, file: str, kind: str) -> tuple[str, dict[str, Group], list[Group]]:
    """The name, the sections (empty where absent) and the actions of a ``(define ...)``."""
    root, form = parse(text, file), f"(define ({kind} NAME) ...)"
    if not root:
        raise root.error(f"the file is empty; expected {form}")
    define = root[0]
    if not isinstance(define, Group) or define.head != "define" or len(define) < 2:
        raise root.error(f"expected {form}, found {shown(define)}", define)
    if len(root) > 1:
        raise root.error(f"{shown(root[1])} comes after the end of the definition", root[1])
    title = define.group(define[1], f"'{kind} NAME'")
    if title.head != kind:
        hint = "; give the domain first, then the problem" * (title.head in SECTIONS)
        raise title.error(f"expected ({kind} NAME), found {shown(title)}{hint}")
    name = title.word(title.operands(1, f"({kind} NAME)")[0], "a name")
    absent = Group()
    absent.file, absent.line = file, define.line
    sections, actions = dict.fromkeys(SECTIONS[kind], absent), []
    for item in define[2:]:
        section = define.group(item, "a section")
        if section.head not in sections:
            raise refusal(section, "section", section.head, sections)
        if section.head == ":action":
            actions.append(section)
        elif sections[section.head]:
            first = sections[section.head].line
            raise section.error(f"'{section.head}' is already given on line {first}")
        else:
            sections[section.head] = section
    for item in sections[":requirements"][1:]:
        sections[":requirements"].word(item, "a requirement")
    return str(name), sections, actions


def _types(section: Group) -> dict[str, frozenset[str]]:
    parents: dict[str, set[str]] = {"object": set()}
    for name, above in typed_list(section, section[1:], None):
        parents.setdefault(name, set()).update(above - {name})
        for parent in sorted(above):
            parents.setdefault(parent, set())
    if len(parents) > MAX_TYPES:
        raise section.error(f"there are more than {MAX_TYPES:,} types")
    closed = {}
    for name in parents:
        found, fresh = {name}, parents[name]
        while fresh:
            if name in fresh:
                raise section.error(f"the type '{name}' is its own supertype", name)
            found |= fresh
            fresh = {above for one in fresh for above in parents[one]} - (found - {name})
        closed[str(name)] = OBJECT | found
    return closed


def _objects(
    section: Group, types: Mapping[str, frozenset[str]], constants: Mapping[str, frozenset[str]]
) -> dict[str, frozenset[str]]:
    objects = dict(constants)
    for name, declared in typed_list(section, section[1:], types):
        if len(declared) > 1:
            raise section.error(f"the object '{name}' needs one type, not 'either'", name)
        closure = types[min(declared)]
        if objects.setdefault(str(name), closure) != closure:
            raise section.error(f"'{name}' is already declared with another type", name)
    return objects


def _signatures(section: Group, types: Mapping[str, object]) -> dict[str, tuple[Types, ...]]:
    signatures: dict[str, tuple[Types, ...]] = {}
    items = iter(section[1:])
    for item in items:
        if section.head == ":functions" and isinstance(item, str) and item.startswith("-"):
            if (item[1:] or next(items, None)) != "number":
                raise section.error("object fluents are not supported; expected '- number'", item)
            continue
        group = section.group(item, "a declaration")
        if not group.head or group.head[0] in "?:=" or group.head in ("and", "or", "not"):
            raise group.error(f"expected (NAME ?variable ...), found {shown(group)}")
        signature = tuple(kinds for _, kinds in typed_list(group, group[1:], types, True))
        if signatures.setdefault(group.head, signature) != signature:
            raise group.error(f"'{group.head}' is already declared with other arguments")
    return signatures


def _schema(group: Group, types: Mapping[str, object], scope: Scope) -> Schema:
    if len(group) < 2 or group.word(group[1], "the action's name").startswith(":"):
        raise group.error("the action has no name")
    absent = Group()
    fields = dict.fromkeys([":parameters", ":precondition", ":effect"], absent)
    items = iter(group[2:])
    for item in items:
        key = group.word(item, ":parameters, :precondition or :effect")
        if key not in fields:
            raise refusal(group, "part of an action", key, fields)
        if fields[key] is not absent:
            raise group.error(f"'{key}' is given twice", key)
        value = next(items, None)
        if not isinstance(value, Group):
            raise group.error(f"expected parentheses after '{key}'", key)
        fields[key] = value
    parameters: dict[str, Types] = {}
    for name, kinds in typed_list(fields[":parameters"], fields[":parameters"], types, True):
        if name in parameters:
            raise fields[":parameters"].error(f"the parameter '{name}' is repeated", name)
        parameters[str(name)] = kinds
    scope = scope._replace(variables=parameters)
    precondition = scope.condition(group, fields[":precondition"])
    effects = tuple(scope.effects(group, fields[":effect"]))
    return Schema(str(group[1]), parameters, precondition, effects, group.line)


def _init(section: Group, scope: Scope) -> tuple[set[Atom], dict[Atom, int]]:
    true: set[Atom] = set()
    false: dict[Atom, Group] = {}
    values: dict[Atom, int] = {}
    for item in section[1:]:
        group = section.group(item, "an atom")
        if group.head == "=":
            term, number = group.operands(2, "(= (FUNCTION ...) NUMBER)")
            atom = scope.atom(group.group(term, "a function"), "function")
            value = amount(group, number)
            if values.setdefault(atom, value) != value:
                raise group.error(f"{shown(term)} already has the value {values[atom]}")
            if atom.predicate == "total-cost" and value:
                raise group.error("total-cost must start at 0")
        elif group.head == "at" and isinstance(group[-1], Group):
            raise group.error(f"{shown(group)} is not supported (timed literals)")
        elif group.head == "not":
            negated = group.group(group.operands(1, "(not ATOM)")[0], "an atom")
            false[scope.atom(negated)] = negated
        else:
            true.add(scope.atom(group))
    for atom, group in false.items():
        if atom in true:
            raise group.error(f"{shown(group)} is given as both true and false")
    return true, values
