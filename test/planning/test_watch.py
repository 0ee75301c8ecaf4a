"""Limits across stages, and what a watch does to the interpreter."""

import gc

import pytest

from blocks_planner.blocks.domain import ground, state_of
from blocks_planner.planning import watch
from blocks_planner.planning.methods.planning_graph import PlanningGraph
from blocks_planner.planning.planners import solve
from blocks_planner.planning.result import NO_LIMITS, Limits
from blocks_planner.planning.watch import Watch


def test_a_later_stage_has_what_is_left_and_names_the_whole_limit(monkeypatch):
    now = [0]
    monkeypatch.setattr(watch, "perf_counter", lambda: now[0])
    first = Watch(Limits(seconds=5))
    now[0] = 3
    with Watch(first.remaining()) as second:
        while True:
            second.check()
            now[0] += 1
    assert (now[0], second.reason) == (5, "time limit of 5 s reached")


def test_running_out_of_memory_is_a_limit_and_other_errors_pass():
    with Watch(NO_LIMITS) as block:
        bytearray(2**62)
    assert block.reason == "out of memory"
    with pytest.raises(KeyError), Watch(NO_LIMITS):
        raise KeyError


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_full_collections_come_back_however_threads_overlap(order):
    before = gc.get_threshold()
    blocks = [Watch(NO_LIMITS).__enter__() for _ in order]
    assert gc.get_threshold()[:2] == before[:2]
    for i in order:
        blocks[i].__exit__(None, None, None)
    assert gc.get_threshold() == before


def test_setlevel_is_cancelled_within_one_estimate(monkeypatch):
    grown, grow = [], PlanningGraph.grow
    monkeypatch.setattr(watch, "PERIOD", 0)
    monkeypatch.setattr(PlanningGraph, "grow", lambda graph: grown.append(grow(graph)))
    task = ground(state_of(["ABCD"]), state_of(["BCDA"]))
    result = solve(task, heuristic="setlevel", limits=Limits(cancelled=lambda: bool(grown)))
    assert (result.reason, len(grown)) == ("cancelled", 1)
