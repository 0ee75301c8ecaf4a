"""The blocks world when a block can be identified only while nothing is on it."""

from collections.abc import Callable, Collection
from itertools import permutations

from blocks_planner.blocks.domain import (
    Towers,
    clear,
    ground,
    on,
    ontable,
    state_of,
    supports_of,
    transfer,
)
from blocks_planner.errors import InputError, unknown
from blocks_planner.planning.methods.uncertain import (
    Condition,
    Effect,
    Operator,
    Outcome,
    UncertainTask,
)
from blocks_planner.planning.strips import Action, State

UNKNOWN = "?"
"""Stands for the support of a block that is taken off one not yet identified."""
MAX_BLOCKS = 8


def hidden_task(
    towers: Towers,
    goal: State,
    hidden: Collection[str] | None = None,
    check: Callable[[], None] = lambda: None,
) -> UncertainTask:
    """The task in which the ``hidden`` blocks fill their places in ``towers`` in any order.

    By default those are all the covered blocks. After each move the agent sees which blocks are
    clear. ``(look)`` does only that, for free, and is of use when a top block is hidden too.
    ``check`` may raise to end the work.
    """
    blocks = sorted(block for tower in towers for block in tower)
    if len(blocks) > MAX_BLOCKS:
        raise InputError(f"hidden orders are planned for at most {MAX_BLOCKS} blocks")
    names = sorted({b for tower in towers for b in tower[:-1]} if hidden is None else set(hidden))
    for name in names:
        if name not in blocks:
            raise InputError(unknown("block", name, blocks))
    worlds = []
    for order in permutations(names):
        check()
        swap = dict(zip(names, order, strict=True))
        worlds.append(state_of([swap.get(b, b) for b in tower] for tower in towers))

    operators = [Operator("look", (), Condition(), cost=0)]
    # Ties go to the earlier operator, so a support is named wherever it is known.
    operators += map(Operator.of, ground(worlds[0], goal).actions)
    operators += [_off_unknown(a, c, blocks) for a in blocks for c in (None, *blocks) if a != c]
    tops = frozenset(map(clear, blocks))
    return UncertainTask([o._replace(observes=tops) for o in operators], worlds, Condition(goal))


def ordinary_action(operator: Operator, state: State) -> Action | None:
    """The move that ``operator`` is in ``state``, whatever that calls the support; None to look."""
    if operator.name == "look":
        return None
    block = operator.args[0]
    target = None if operator.name == "to-table" else operator.args[-1]
    return transfer(block, supports_of(state)[block], target)


def _off_unknown(block: str, target: str | None, blocks: list[str]) -> Operator:
    """``to-table`` or ``move``, with one conditional effect for each support that it may have."""
    cases = {b: transfer(block, b, target) for b in blocks if b not in (block, target)}
    effects = (
        Effect(case.add, case.delete, Condition(frozenset({on(block, support)})))
        for support, case in cases.items()
    )
    shape = transfer(block, UNKNOWN, target)
    pre = Condition(shape.pre - {on(block, UNKNOWN)}, frozenset({ontable(block)}))
    return Operator(shape.name, shape.args, pre, (Outcome(1.0, tuple(effects)),))
