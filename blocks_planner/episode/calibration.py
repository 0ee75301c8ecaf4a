"""Calibrates a simulated cell, by ``calibrate`` or from the file of a real one."""

from blocks_planner.control.messages import Command
from blocks_planner.episode.report import Report
from blocks_planner.episode.runner import Episode
from blocks_planner.episode.scenario import Scenario
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion.arm import Arm
from blocks_planner.perception.calibration import Calibration
from blocks_planner.sim.faults import CELL_ERRORS, Faults

CUBE = "cube"
LASTING = (
    *CELL_ERRORS,
    "noise",
    "dropout",
    "occlusion",
    "lag",
    "slider",
    "late",
    "lost",
    "reorder",
)
"""The faults that belong to the cell, and not to the work in it."""
SETTLE = 0.5
"""Seconds for which the operator waits before each command."""
LONGEST = 1800.0
"""Seconds after which a command that has not ended counts as a hang."""


def rehearsed(profile: str, arm: Arm) -> Calibration | None:
    """As certain as the calibration that is stored with ``profile``, if there is one.

    Its correction is left out, since that is for the real camera and table.
    """
    from blocks_planner.episode.calibration_file import stored_calibration  # SciPy starts slowly

    stored = stored_calibration(profile, arm)
    return Calibration(stored.middle, residual=stored.residual) if stored else None


def bare_cell(scenario: Scenario) -> Scenario:
    """The cell of ``scenario``, with nothing on its table but one cube."""
    faults = Faults(**{name: getattr(scenario.faults, name) for name in LASTING})
    return Scenario(
        ((CUBE,),),
        frozenset(),
        faults,
        block_size=scenario.block_size,
        table=scenario.table,
        obstacles=scenario.obstacles,
    )


def calibrate(episode: Episode) -> Report:
    """Hand the arm the cube of a ``bare_cell``, and let it calibrate.

    The report has a reason only if that fails. Otherwise the episode's status has the calibration.
    """
    episode.simulator.hand_over(CUBE)
    if reason := _carry_out(episode, Command("close")) or _carry_out(episode, Command("calibrate")):
        return episode.report()._replace(status=Cause.SKILL_FAILED, reason=f"calibrate: {reason}")
    return episode.report()._replace(reason="")


def _carry_out(episode: Episode, command: Command) -> str:
    """Why ``command`` has failed, or nothing."""
    simulator, before = episode.simulator, episode.status.manual
    start = simulator.time + SETTLE
    while simulator.time < start:
        episode.send(*simulator.advance())
    episode.send(command)
    while simulator.time < start + LONGEST:
        episode.send(*simulator.advance())
        if (manual := episode.status.manual) and manual != before and manual.state != "running":
            return manual.reason
    return "it never ended"
