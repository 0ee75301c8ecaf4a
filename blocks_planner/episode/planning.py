"""Planning for a scenario, with no simulator."""

from blocks_planner.blocks.domain import state_of
from blocks_planner.blocks.solve import plan_blocks
from blocks_planner.episode.scenario import Scenario
from blocks_planner.planning.result import NO_LIMITS, Limits, Result


def plan_scenario(
    scenario: Scenario,
    planner: str = "auto",
    heuristic: str | None = None,
    *,
    limits: Limits = NO_LIMITS,
    ties: str = "low-h",
) -> Result:
    """Plan from the scenario's start to its goal. Faults play no part."""
    state = state_of(scenario.start)
    return plan_blocks(state, scenario.goal, planner, heuristic, limits=limits, ties=ties)
