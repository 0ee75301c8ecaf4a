"""The figures that courses quote for the blocks world."""

from itertools import permutations

import pytest

from blocks_planner.blocks.domain import ground, on, state_of
from blocks_planner.planning.heuristics import atom_costs, estimator
from blocks_planner.planning.planners import solve
from blocks_planner.planning.strips import Atom

SUSSMAN = ground(state_of(["AC", "B"]), frozenset({on("A", "B"), on("B", "C")}))
TWO_TOWERS = ground(state_of(["ABC", "DEF"]), frozenset(map(on, "ABCDE", "BCDEF")))


def reachable(blocks):
    """Search for a goal that cannot hold, which visits every state."""
    seen = []
    task = ground(state_of(blocks), frozenset({on("A", "B"), on("B", "A")}))
    result = solve(task, "bfs", on_expand=lambda expansion: seen.append(expansion.state))
    assert result.status == "unsolvable"
    assert result.expanded == len(seen) == len(set(seen))
    return seen, result.ground_actions


@pytest.mark.parametrize(
    ("blocks", "actions", "states"),
    [("ABC", 18, 13), ("ABCD", 48, 73), ("ABCDE", 100, 501), ("ABCDEF", 180, 4051)],
)
def test_sizes(blocks, actions, states):
    seen, ground_actions = reachable(blocks)
    assert (ground_actions, len(seen)) == (actions, states)


@pytest.mark.parametrize(("task", "values"), [(SUSSMAN, [2, 3, 2]), (TWO_TOWERS, [3, 15, 5])])
def test_estimates_at_the_start(task, values):
    names = ["hmax", "hadd", "goalcount"]
    assert [solve(task, "astar", name).initial_h for name in names] == values
    assert [estimator(task, name)(task.init) for name in names] == values
    assert max(atom_costs(task, "hmax")[atom] for atom in task.goal) == values[0]
    assert sum(atom_costs(task, "hadd")[atom] for atom in task.goal) == values[1]


@pytest.mark.parametrize(
    ("task", "planner", "heuristic", "length", "expanded"),
    [
        (SUSSMAN, "bfs", None, 3, 13),
        (SUSSMAN, "astar", "hmax", 3, 5),
        (SUSSMAN, "astar", "goalcount", 3, 7),
        (TWO_TOWERS, "bfs", None, 6, 2132),
        (TWO_TOWERS, "astar", "hmax", 6, 136),
        (TWO_TOWERS, "astar", "goalcount", 6, 19),
    ],
)
def test_expansions(task, planner, heuristic, length, expanded):
    result = solve(task, planner, heuristic, ties="fifo")
    assert (len(result.plan), result.expanded, result.optimal) == (length, expanded, True)


@pytest.mark.parametrize(("task", "length"), [(SUSSMAN, 3), (TWO_TOWERS, 7)])
def test_hadd_can_miss_the_optimum(task, length):
    result = solve(task, "astar", "hadd", ties="fifo")
    assert (len(result.plan), result.optimal) == (length, False)


@pytest.mark.parametrize(("first", "second"), permutations(sorted(SUSSMAN.goal)))
def test_sussmans_goals_cannot_be_solved_one_after_the_other(first, second):
    state = SUSSMAN.init
    for atom in (first, second):
        path = []
        solve(SUSSMAN._replace(init=state, goal=frozenset({atom})), "bfs", on_expand=path.append)
        state = path[-1].state
    assert second in state
    assert first not in state


def test_astar_with_hmax_matches_breadth_first_search_on_all_four_block_tasks():
    states, _ = reachable("ABCD")
    task = ground(states[0], frozenset())
    impossible = frozenset({on("A", "B"), on("B", "A")})
    for start in states:
        visits = []
        solve(task._replace(init=start, goal=impossible), "bfs", on_expand=visits.append)
        assert len(visits) == 73
        for visit in visits:
            result = solve(task._replace(init=start, goal=visit.state), "astar", "hmax")
            assert len(result.plan) == visit.g


def test_expansions_are_shown_with_g_h_and_f():
    seen = []
    result = solve(SUSSMAN, "astar", "hmax", ties="fifo", on_expand=seen.append)
    h = estimator(SUSSMAN, "hmax")
    assert [(e.g, e.h, e.f) for e in seen] == [
        (len(e.path), h(e.state), len(e.path) + h(e.state)) for e in seen
    ]
    assert (len(seen), seen[-1].path) == (5, result.plan)


def test_atom_costs_by_layer():
    costs = atom_costs(SUSSMAN, "hmax")
    assert {atom for atom, cost in costs.items() if cost == 0} == SUSSMAN.init
    assert (costs[Atom("clear", ("A",))], costs[on("A", "B")]) == (1, 2)
