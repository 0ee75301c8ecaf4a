"""The ways in which an episode can perceive its blocks."""

from collections import Counter

from blocks_planner.control.camera import Perceiver
from blocks_planner.control.messages import Message
from blocks_planner.episode.runner import Perception
from blocks_planner.episode.scenario import Scenario
from blocks_planner.errors import InputError, unknown
from blocks_planner.motion.arm import Arm
from blocks_planner.perception.detector import Detector
from blocks_planner.sim.camera import SLOW, CameraSensor, overhead, overlooking
from blocks_planner.sim.layout import palette
from blocks_planner.sim.simulator import Simulator

CAMERAS = {
    "camera": (overlooking, False),
    "oblique": (overlooking, True),
    "overhead": (overhead, True),
}
"""For each name, the mount and whether the images have a real camera's flaws."""
PERCEPTIONS = ("poses", *CAMERAS)


def perception_of(name: str, scenario: Scenario, arm: Arm, gap: float = SLOW) -> Perception:
    """A new one for each episode. Raises ``InputError`` for a wrong name.

    ``gap`` is the longest time between a camera's frames.
    """
    if name not in PERCEPTIONS:
        raise InputError(unknown("perception", name, PERCEPTIONS))
    if name == "poses":
        return Perception()
    colours = palette(scenario.blocks, scenario.colours)
    detector = Detector(colours, scenario.block_size, sizes=scenario.sizes)
    mount, flawed = CAMERAS[name]
    sensor, looks = CameraSensor(mount(arm), gap, flawed), Counter(colours.values())
    alike = [block for block, colour in colours.items() if looks[colour] > 1]

    def sense(simulator: Simulator) -> list[Message]:
        # No image says which of two alike blocks the scenario calls A. Its start does.
        detector.expect({block: simulator.world.poses()[block].position for block in alike})
        alike.clear()
        return sensor(simulator)

    return Perception(sense, (Perceiver(detector),))
