"""Conformant plans, contingent plans and policies, against plain fixed points."""

import random
from math import inf

import pytest
from small_tasks import atoms, some

from blocks_planner.planning.methods.belief import (
    ConditionalPlan,
    Step,
    check_conditional_plan,
    conformant,
    contingent,
)
from blocks_planner.planning.methods.mdp import check_policy, optimal_policy
from blocks_planner.planning.methods.uncertain import (
    Condition,
    Effect,
    Operator,
    Outcome,
    UncertainTask,
    successors,
)
from blocks_planner.planning.result import Limits


def random_uncertain(seed):
    rng = random.Random(seed)

    def few(most):
        return atoms(some(rng, 0, most)) & atoms("abcde")

    def effects():
        return (Effect(few(2), few(2)), Effect(few(2), few(2), Condition(few(1), few(1))))

    operators = [
        Operator(
            f"o{i}",
            (),
            Condition(few(1), few(1)),
            tuple(Outcome(p, effects()) for p in rng.choice([[1.0], [1.0], [0.25, 0.75]])),
            few(2),
            rng.randint(1, 3),
        )
        for i in range(6)
    ]
    worlds = list(dict.fromkeys(few(4) for _ in range(3)))
    return UncertainTask(operators, worlds, Condition(few(3), few(1)))


def within(task, belief, budget, sensing, known):
    """Whether some plan costs at most ``budget`` on every branch, by the definition."""
    if budget < 0 or all(map(task.goal.holds, belief)):
        return budget >= 0
    if (belief, budget) not in known:
        known[belief, budget] = False
        for o in task.operators:
            if all(map(o.pre.holds, belief)):
                after = {s for state in belief for s in successors(state, o)}
                seen = o.observes if sensing else frozenset()
                parts = {frozenset(t for t in after if t & seen == s & seen) for s in after}
                if all(within(task, part, budget - o.cost, sensing, known) for part in parts):
                    known[belief, budget] = True
                    break
    return known[belief, budget]


@pytest.mark.parametrize("planner", [conformant, contingent])
def test_belief_plans_are_valid_in_every_world_and_cheapest(planner):
    solved = 0
    for seed in range(150):
        task = random_uncertain(seed)
        result, plan = planner(task)
        start, sensing = frozenset(task.worlds), planner is contingent
        if plan is None:
            assert result.status == "unsolvable"
            assert not within(task, start, 9, sensing, {}), seed
        else:
            solved += 1
            assert check_conditional_plan(task, plan) is None, seed
            assert within(task, start, result.cost, sensing, {}), seed
            assert not within(task, start, result.cost - 1, sensing, {}), seed
    assert 30 < solved < 130


def test_the_check_of_conditional_plans_finds_each_kind_of_fault():
    look = Operator("look", (), Condition(), observes=atoms("a"))
    task = UncertainTask([look], [atoms("ag"), atoms("")], Condition(atoms("g")))

    def fault(operator, then):
        return check_conditional_plan(task, ConditionalPlan((Step(operator, then),)))

    assert "world 2, the plan ends short" in fault(look, {atoms("a"): None, atoms(""): None})
    assert "world 2, no branch" in fault(look, {atoms("a"): None})
    assert "world 2, the plan can loop" in fault(look, {atoms("a"): None, atoms(""): 0})
    assert "world 1, (look) is not" in fault(look._replace(pre=Condition(atoms("b"))), {})


def value_iteration(task):
    states, moves = list(task.worlds), {}
    for s in states:
        moves[s] = [(o.cost, successors(s, o)) for o in task.operators if o.pre.holds(s)]
        states += {t for _, following in moves[s] for t in following} - set(states)
    values = dict.fromkeys(states, 0.0)
    for _ in range(300):
        for s in (s for s in states if not task.goal.holds(s)):
            options = (c + sum(p * values[t] for t, p in to.items()) for c, to in moves[s])
            values[s] = min(options, default=inf)
    return sum(values[world] for world in task.worlds) / len(task.worlds)


def test_policies_agree_with_value_iteration():
    solved = 0
    for seed in range(100):
        task = random_uncertain(seed)
        result, policy = optimal_policy(task)
        if policy is None:
            assert result.status == "unsolvable"
            assert value_iteration(task) > 20, seed  # it grows without bound
        else:
            solved += 1
            assert check_policy(task, policy) is None, seed
            assert result.cost == pytest.approx(value_iteration(task), rel=1e-3), seed
    assert 20 < solved < 90


def chancy(name, cost, chance, otherwise=""):
    good, bad = (Effect(atoms("g")),), (Effect(atoms(otherwise)),)
    outcomes = (Outcome(chance, good), Outcome(1 - chance, bad))
    return Operator(name, (), Condition(false=atoms("x")), outcomes, cost=cost)


def test_a_policy_shuns_dead_ends_and_free_loops():
    wait, leap, climb = chancy("wait", 0, 0), chancy("leap", 1, 0.99, "x"), chancy("climb", 2, 0.25)
    task = UncertainTask([wait, leap, climb], [atoms("")], Condition(atoms("g")))
    result, policy = optimal_policy(task)
    assert (policy.operators[atoms("")], result.cost) == (climb, pytest.approx(8))
    assert optimal_policy(task._replace(operators=[wait, leap]))[0].status == "unsolvable"
    assert "never ends" in check_policy(task, policy._replace(operators={atoms(""): wait}))
    assert "not the best" in check_policy(task, policy._replace(operators={atoms(""): leap}))
    wrong = {**policy.values, atoms(""): 7}
    assert "not the best" in check_policy(task, policy._replace(values=wrong))


@pytest.mark.parametrize("planner", [conformant, contingent, optimal_policy])
def test_honours_limits(planner):
    result, answer = planner(random_uncertain(0), Limits(cancelled=lambda: True))
    assert (result.status, result.reason, answer) == ("limit", "cancelled", None)
