"""The choices for an episode, by name, as the command line and the ROS parameters give them."""

from pathlib import Path
from typing import NamedTuple

from blocks_planner.control.settings import Settings, solver, strategy
from blocks_planner.episode.scenario import Scenario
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
    plan: str = ""
    expected_drop: float = 0.2

    def suited(self, scenario: Scenario) -> "Options":
        """With the scenario's own planner in place of ``auto``, and its drop rate for ``mdp``."""
        planner = scenario.planner if self.planner == "auto" and not self.heuristic else None
        drop = scenario.faults.drop or self.expected_drop
        return self._replace(planner=planner or self.planner, expected_drop=drop)

    def settings(self, arm: Arm | None = None) -> Settings:
        """Raises ``InputError`` for a wrong name. ``arm`` is the profile, if already loaded."""
        return Settings(
            arm or load_arm(self.arm, Path(self.urdf) if self.urdf else None),
            solver(self.planner, self.heuristic, self.expected_drop, self.plan),
            strategy(self.monitor),
            time_limit=self.time_limit,
        )
