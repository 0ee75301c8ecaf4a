import pytest
from small_tasks import action, atoms

from blocks_planner.errors import InputError
from blocks_planner.planning.methods.htn import (
    Compound,
    Hierarchy,
    Method,
    check_decomposition,
    decompose,
)
from blocks_planner.planning.result import Limits

GO = Compound("go")
CALL, RIDE, PAY = (
    action("call", "", "t"),
    action("ride", "t", "p", "h"),
    action("pay", "m", "", "m"),
)
WALK = action("walk", "h", "p", "h")
TRAVEL = [
    Method("fly", [], atoms("w")),
    Method("taxi", [CALL, RIDE, PAY]),
    Method("on-foot", [WALK], atoms("h")),
]


def going(methods, init="", goal=""):
    return Hierarchy({"go": lambda state: methods}, atoms(init), [GO], atoms(goal))


@pytest.mark.parametrize(("init", "plan"), [("hm", (CALL, RIDE, PAY)), ("h", (WALK,)), ("w", ())])
def test_takes_the_first_method_that_works_to_the_end(init, plan):
    hierarchy = going(TRAVEL, init)
    result, entries = decompose(hierarchy)
    assert (result.status, result.plan) == ("solved", plan)
    assert [entry.depth for entry in entries] == [0] + [1] * len(plan)
    assert check_decomposition(hierarchy, entries) is None


def test_the_check_refuses_what_the_methods_do_not_allow():
    hierarchy = going(TRAVEL, "hm")
    _, entries = decompose(hierarchy)
    assert "left undone" in check_decomposition(hierarchy, entries[:-1])
    assert "not the next" in check_decomposition(hierarchy, entries[1:])
    assert "(pay) is not applicable" in check_decomposition(going(TRAVEL, "h"), entries)
    assert "no such method" in check_decomposition(going(TRAVEL[2:], "hm"), entries)
    assert "goal" in check_decomposition(going(TRAVEL, "hm", "m"), entries)


def test_depth_is_not_bounded_by_the_call_stack():
    def countdown(state, n):
        yield Method("again", [Compound("count", (n - 1,)), CALL] if n else [])

    hierarchy = Hierarchy({"count": countdown}, atoms(""), [Compound("count", (20_000,))])
    result, entries = decompose(hierarchy)
    assert len(result.plan) == max(entry.depth for entry in entries) == 20_000


def test_left_recursion_does_not_hide_a_solution():
    steps = [Method(name, [GO, action(name, a, b)]) for name, a, b in ("xab", "ybc", "zcd")]
    hierarchy = going([*steps, Method("stay", [])], "a", "d")
    result, entries = decompose(hierarchy, Limits(expansions=100_000))
    assert result.status == "solved"
    assert check_decomposition(hierarchy, entries) is None


def test_a_loop_is_unsolvable_and_endless_growth_meets_the_limit():
    assert decompose(going([Method("loop", [CALL, GO])]))[0].status == "unsolvable"
    result, _ = decompose(going([Method("grow", [GO, CALL])]), Limits(expansions=200))
    assert result.status == "limit"


def test_a_misspelt_task_is_named():
    with pytest.raises(InputError, match="'goo'; did you mean 'go'"):
        decompose(going([Method("typo", [Compound("goo")])]))
