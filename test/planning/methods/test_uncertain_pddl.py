import pytest

from blocks_planner.errors import InputError
from blocks_planner.planning.methods.belief import check_conditional_plan, conformant, contingent
from blocks_planner.planning.methods.mdp import optimal_policy
from blocks_planner.planning.methods.uncertain_pddl import read_uncertain

VACUUM = """(define (domain vacuum) (:requirements :adl)
  (:types room) (:constants left right - room)
  (:predicates (in ?r - room) (dirty ?r - room) (locked ?r - room))
  (:action go :parameters (?to - room)
    :precondition (not (locked ?to))
    :effect (and (forall (?r - room) (not (in ?r))) (in ?to)))
  (:action suck
    :effect (and (increase (total-cost) 2)
                 (forall (?r - room) (when (in ?r) (not (dirty ?r)))))))"""
ROOMS = """(define (problem rooms) (:domain vacuum)
  (:init (and (oneof (in left) (in right))
              (unknown (dirty left)) (unknown (dirty right))))
  (:goal (forall (?r - room) (not (dirty ?r)))))"""
SUCK = "(not (dirty ?r))"


@pytest.fixture
def read(tmp_path):
    def read(domain=VACUUM, problem=ROOMS):
        (tmp_path / "d.pddl").write_text(domain)
        (tmp_path / "p.pddl").write_text(problem)
        return read_uncertain(tmp_path / "d.pddl", tmp_path / "p.pddl")

    return read


def test_the_sensorless_vacuum_cleans_all_eight_worlds(read):
    task = read()
    result, plan = conformant(task)
    assert len(task.worlds) == 8
    assert result.details["plan"] == ["(go left)", "(suck)", "(go right)", "(suck)"]
    assert check_conditional_plan(task, plan) is None


def test_costs_count_only_under_a_metric(read):
    metric = ROOMS[:-1] + "(:metric minimize (total-cost)))"
    assert [o.cost for o in read().operators] == [1, 1, 1]
    assert [o.cost for o in read(problem=metric).operators] == [0, 0, 2]


@pytest.mark.parametrize(
    ("doubts", "worlds"),
    [
        ("", 1),
        ("(or (dirty left) (dirty right))", 3),
        ("(oneof (dirty left) (not (dirty right)))", 2),
        ("(dirty left) (oneof (dirty left) (dirty right))", 1),
        ("(not (in left)) (oneof (in left) (in right) (dirty left))", 2),
    ],
)
def test_worlds(read, doubts, worlds):
    problem = f"(define (problem p) (:domain vacuum) (:init {doubts}) (:goal (and)))"
    assert len(set(read(problem=problem).worlds)) == worlds


def test_an_unknown_atom_that_never_changes_is_not_taken_as_true(read):
    doubt = "(oneof (locked left) (locked right))"
    problem = f"(define (problem p) (:init {doubt}) (:goal (not (locked left))))"
    task = read(problem=problem)
    assert [str(o) for o in task.operators] == ["(go left)", "(go right)", "(suck)"]
    assert contingent(task)[0].status == "unsolvable"


@pytest.mark.parametrize(
    ("effect", "cost"),
    [
        (f"(probabilistic 1/4 {SUCK})", 4),
        (f"(probabilistic .1 {SUCK} 0.2 (and) 0.7 {SUCK})", 1.25),
        (f"(oneof {SUCK} (and))", 2),
        (f"(and (probabilistic 0.5 {SUCK}) (probabilistic 0.5 {SUCK}))", 4 / 3),
    ],
)
def test_chance(read, effect, cost):
    problem = "(define (problem p) (:init (in left) (dirty left)) (:goal (not (dirty left))))"
    task = read(VACUUM.replace(SUCK, effect), problem)
    assert optimal_policy(task)[0].cost == pytest.approx(cost)
    assert contingent(task)[0].status == "unsolvable"  # it may fail any number of times


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (SUCK, "(not (dirt ?r))", "d.pddl:9: unknown predicate 'dirt'"),
        (SUCK, "(probabilistic 0.6 (and) 0.6 (and))", "d.pddl:9: .* more than 1"),
        (SUCK, "(probabilistic 80% (and))", "d.pddl:9: expected a probability"),
        (SUCK, "(probabilistic 0.5)", "d.pddl:9: expected"),
        (SUCK, "(increase (total-cost) 1)", "d.pddl:9: a cost must not depend"),
        ("(:action suck", "(:action suck :observes (in left)", "d.pddl:7: .*':observes'"),
        ("(:action suck", "(:action go", "d.pddl:7: .* already defined on line 4"),
        ("(not (locked ?to))", "(or (in left) (in right))", "d.pddl:4: .* alternatives"),
        ("(unknown (dirty left))", "(unknown (dirty hall))", "p.pddl:3: unknown object 'hall'"),
        ("(unknown (dirty left))", "(in left) (in right)", "p.pddl:2: no world fits"),
        ("(unknown (dirty left))", "(oneof (and (in left)))", "p.pddl:3: expected atoms"),
        ("(:goal (forall", "(:goal (exists", "p.pddl:4: .* alternatives"),
        ("(:goal", "(:gaol", "p.pddl:4: unknown section"),
    ],
)
def test_mistakes_are_told_with_their_line(read, old, new, message):
    problem = ROOMS if old == SUCK else ROOMS.replace(old, new)
    with pytest.raises(InputError, match=message):
        read(VACUUM.replace(old, new), problem)
