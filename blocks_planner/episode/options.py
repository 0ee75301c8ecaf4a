"""The choices for an episode, by name, as the command line and the ROS parameters give them."""

from pathlib import Path
from typing import NamedTuple

from blocks_planner.control.settings import Settings, solver, strategy
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.profile import load_arm


class Options(NamedTuple):
    arm: str = "default"
    planner: str = "auto"
    heuristic: str | None = None
    monitor: str = "planex"
    perception: str = "poses"
    time_limit: float = 30.0
    urdf: str = ""

    def settings(self, arm: Arm | None = None) -> Settings:
        """Raises ``InputError`` for a wrong name. ``arm`` is the profile, if already loaded."""
        return Settings(
            arm or load_arm(self.arm, Path(self.urdf) if self.urdf else None),
            solver(self.planner, self.heuristic),
            strategy(self.monitor),
            time_limit=self.time_limit,
        )
