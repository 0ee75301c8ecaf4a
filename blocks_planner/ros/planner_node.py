"""planner_node: searches on a worker thread, and goes on answering meanwhile."""

from functools import partial
from importlib import import_module

from rclpy.node import Node

from blocks_planner.blocks.room import Room
from blocks_planner.control.planner import Planner
from blocks_planner.control.settings import solver
from blocks_planner.control.solvers import Solver
from blocks_planner.planning.result import Limits, Result
from blocks_planner.planning.strips import State
from blocks_planner.ros.machines import MachineAdapter, settings_of
from blocks_planner.ros.parameters import bounded, parameter


def build(node: Node) -> MachineAdapter:
    name = parameter(node, "planner", "auto", "as for blocks-planner plan").lower()
    heuristic = parameter(node, "heuristic", "", "as for blocks-planner plan").lower()
    drop = parameter(node, "expected_drop", 0.2, "the chance of a drop, for the planner mdp")
    plan = parameter(node, "plan", "", "a plan file to start with")
    settings = settings_of(node)._replace(
        solver=partial(_solve, solver(name, heuristic or None, drop, plan)),
        time_limit=bounded(node, "time_limit", 30.0, 1e6, "seconds for each search"),
    )
    import_module("blocks_planner.blocks.hitting")  # A hard goal would wait for SciPy.
    return MachineAdapter(node, Planner(settings))


def _solve(solve: Solver, state: State, goal: State, limits: Limits, room: Room) -> Result:
    """Whatever goes wrong on the worker thread, the monitor gets an answer."""
    try:
        return solve(state, goal, limits, room)
    except Exception as error:
        cause = str(error) or type(error).__name__
        return Result("unsolvable", "", reason=f"the planner failed: {cause}")
