"""Mutexes, the planning graph and the set-level heuristic."""

from itertools import permutations
from math import inf

from small_tasks import SUSSMAN, distances, least_cost, random_blocks, random_strips, reaches_goal

from blocks_planner.blocks.domain import clear, from_table, on, ontable, to_table
from blocks_planner.planning.methods.effort import Effort
from blocks_planner.planning.methods.mutexes import Mutexes
from blocks_planner.planning.methods.packed import Packed
from blocks_planner.planning.methods.planning_graph import PlanningGraph, set_level
from blocks_planner.planning.planners import solve
from blocks_planner.planning.result import NO_LIMITS


def pair_cost(task):
    packed = Packed(task)
    mutexes = Mutexes(packed, Effort("test", NO_LIMITS, 0))
    return lambda atoms: mutexes.cost(packed.pack(atoms))


def test_a_subgoal_with_a_covered_clear_block_is_impossible():
    cost = pair_cost(SUSSMAN)
    assert cost({on("A", "B"), ontable("B"), clear("B"), clear("C")}) == inf
    assert cost({on("B", "C"), ontable("A"), clear("A"), clear("B")}) == 2
    assert cost(SUSSMAN.goal) == 3


def test_estimates_never_exceed_the_true_cost():
    for seed in range(300):
        task = random_strips(seed)
        cost, estimate = pair_cost(task), set_level(task)
        for state, distance in distances(task).items():
            assert cost(state) <= distance
            rest = least_cost(task._replace(init=state))
            assert rest is None or estimate(state) <= rest


def test_set_level_sees_more_than_hmax():
    result = solve(SUSSMAN, heuristic="setlevel")
    assert (result.initial_h, result.cost, result.optimal) == (3, 3, True)


def test_the_first_layer_of_sussman():
    graph = PlanningGraph(SUSSMAN)
    assert graph.grow_to_goal()
    layer = graph.layer(1)
    assert list(map(str, layer.actions)) == ["(to-table C A)", "(move C A B)", "(from-table B C)"]
    assert (to_table("C", "A"), from_table("B", "C")) in layer.action_mutexes
    assert (clear("A"), on("B", "C")) in layer.atom_mutexes
    assert (clear("A"), ontable("C")) not in layer.atom_mutexes


def test_the_actions_of_a_layer_run_in_any_order():
    task = random_blocks(0, 6)
    named = {str(action): action for action in task.actions}
    layers = [[named[n] for n in layer] for layer in solve(task, "graphplan").details["layers"]]
    assert max(map(len, layers)) > 1
    for k, layer in enumerate(layers):
        for order in permutations(layer):
            shuffled = [*layers[:k], order, *layers[k + 1 :]]
            assert reaches_goal(task, [action for layer in shuffled for action in layer])
