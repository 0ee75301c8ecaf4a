"""The blocks world when a carried block may fall: an MDP, and its policy in ordinary actions."""

from collections.abc import Mapping

from blocks_planner.blocks.domain import blocks_of, clear, ground, on, ontable, target_of
from blocks_planner.errors import InputError
from blocks_planner.planning.methods.mdp import optimal_policy
from blocks_planner.planning.methods.uncertain import (
    Condition,
    Effect,
    Operator,
    Outcome,
    UncertainTask,
)
from blocks_planner.planning.result import NO_LIMITS, Limits, Result
from blocks_planner.planning.strips import Action, Plan, State, progress

MAX_BLOCKS = 7
"""A policy covers every arrangement: 37,633 for seven blocks, and 394,353 for eight."""
STRAY = 0.1


def slippery_task(state: State, goal: State, drop: float) -> UncertainTask:
    """Each move drops its block with probability ``drop``, and a dropped block ends on the table.

    The share ``STRAY`` of drops heads for one of the other blocks instead, each as likely as the
    next, and lands on it if it was clear before the move.
    """
    blocks = blocks_of(state)
    if len(blocks) > MAX_BLOCKS:
        raise InputError(f"a policy is computed for at most {MAX_BLOCKS} blocks")
    if not 0 <= drop < 1:
        raise InputError(f"the drop probability must be at least 0 and below 1, not {drop:g}")

    def slippery(action: Action) -> Operator:
        block, target = action.args[0], target_of(action)
        lift = Effect(
            action.add & {clear(b) for b in blocks},
            action.delete - {clear(target)} if target else action.delete,
        )
        table = frozenset({ontable(block)})
        outcomes = [
            Outcome(1 - drop, (Effect(action.add, action.delete),)),
            Outcome(drop * (1 - STRAY), (lift, Effect(table))),
        ]
        for other in blocks:
            if other != block:
                free = frozenset({clear(other)})
                lands = Effect(frozenset({on(block, other)}), free, when=Condition(true=free))
                misses = Effect(table, when=Condition(false=free))
                outcomes.append(Outcome(drop * STRAY / (len(blocks) - 1), (lift, lands, misses)))
        return Operator(action.name, action.args, Condition(action.pre), tuple(outcomes))

    operators = [slippery(action) for action in ground(state, goal).actions]
    return UncertainTask(operators, [state], Condition(goal))


def drop_policy(
    state: State, goal: State, drop: float, limits: Limits = NO_LIMITS
) -> tuple[Result, dict[State, Action]]:
    """The move with the fewest expected moves to go, for every arrangement that is not a goal.

    The result's plan is what the policy intends from ``state``.
    """
    result, policy = optimal_policy(slippery_task(state, goal, drop), limits)
    if policy is None:
        return result, {}
    actions = {action[:2]: action for action in ground(state, goal).actions}
    moves = {s: actions[operator.name, operator.args] for s, operator in policy.operators.items()}
    return result._replace(plan=intended_plan(moves, state)), moves


def intended_plan(policy: Mapping[State, Action], state: State) -> Plan:
    """What ``drop_policy`` does from ``state`` if nothing falls. Each move lowers the value."""
    plan = []
    while state in policy:
        plan.append(policy[state])
        state = progress(state, plan[-1])
    return tuple(plan)
