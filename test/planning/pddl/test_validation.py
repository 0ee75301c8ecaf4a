import pytest
from pddl_examples import COST, PLAN, courier

from blocks_planner.errors import InputError
from blocks_planner.planning.pddl.grounding import solve_problem
from blocks_planner.planning.pddl.plans import Step, parse_plan, plan_text
from blocks_planner.planning.pddl.validation import validate


def test_a_valid_plan_has_its_cost():
    assert validate(courier(), parse_plan(PLAN)) == (True, COST, None, (), "")
    assert validate(courier(), parse_plan(plan_text(solve_problem(courier()).plan))).cost == COST


@pytest.mark.parametrize(
    ("old", "new", "step", "missing", "reason"),
    [
        ("(unlock)", "", 2, ["(or (not (= depot depot)) (open))"], "step 2, (load box b depot)"),
        ("(go b farm depot)", "", 2, ["(at b depot)"], "needs (at b depot)"),
        ("(go b depot town)", "(go b town town)", 4, None, "(at b town), (not (= town town))"),
        ("(unload box b town)\n(go v town farm)", "", None, None, "(at box town), (not (at v town"),
        ("(unlock)", "(unlok)", 1, [], "did you mean 'unlock'"),
        ("(unlock)", "(wash)", 1, [], "'wash' takes the arguments (?v)"),
        ("(unlock)", "(wash b)", 1, [], "'b' is not of type van"),
        ("(unlock)", "(wash car)", 1, [], "unknown object 'car'"),
    ],
)
def test_the_first_fault_is_named(old, new, step, missing, reason):
    verdict = validate(courier(), parse_plan(PLAN.replace(old, new)))
    assert (verdict.valid, verdict.cost, verdict.failed_step) == (False, None, step)
    assert missing in (None, list(map(str, verdict.missing)))
    assert reason in verdict.reason


@pytest.mark.parametrize(
    "text",
    [
        "(go a b)\n(stop)\n; cost = 2 (unit cost)",
        "( GO  A B ) ; first\n(stop )",
        "0.000: (go a b) [1.000]\n0.001: (stop) [1.000]",
        "step 0: GO A B\n     1: STOP",
        "1. go(A, B)\n2) stop()",
        "- (go a b)\n* stop()",
    ],
)
def test_plan_files_as_they_are_written(text):
    assert parse_plan(text) == [Step("go", ("a", "b"), 1), Step("stop", (), 2)]


def test_steps_keep_their_lines():
    assert [step.line for step in parse_plan("```lisp\n(a) (b)\n\n(c)\n```")] == [2, 2, 4]


@pytest.mark.parametrize(
    "line", ["(go a", "()", "(go (a))", "here is the plan", "0: (go)", "(go) x"]
)
def test_what_is_not_a_step_is_refused(line):
    with pytest.raises(InputError, match=r"^plan:2: "):
        parse_plan(f"1: (stop)\n{line}")
