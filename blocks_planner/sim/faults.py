"""What may go wrong in a simulated episode."""

from typing import Literal, NamedTuple


class Event(NamedTuple):
    """A scripted fault. ``move`` counts picks from 1.

    ``drop`` and ``miss`` happen during that move and the others before it. ``block`` is the one
    relocated, toppled or removed, and ``to`` is where it is relocated: a block, or None for the
    table. A drop with ``to`` lets go over that block.
    """

    move: int
    do: Literal["drop", "miss", "relocate", "topple", "remove"]
    block: str | None = None
    to: str | None = None


class Faults(NamedTuple):
    """Each rate is described in ``RATES``."""

    drop: float = 0.0
    miss: float = 0.0
    misplace: float = 0.0
    disturb: float = 0.0
    noise: float = 0.0
    dropout: float = 0.0
    events: tuple[Event, ...] = ()
    occlusion: float = 0.0
    lag: float = 0.0
    slider: float = 1.0
    late: float = 0.0
    lost: float = 0.0
    reorder: float = 0.0
    stall: float = 0.0
    operator: float = 0.0
    camera_offset: float = 0.0
    camera_turn: float = 0.0
    table_height: float = 0.0
    table_slope: float = 0.0
    latency: float = 0.0
    size_tolerance: float = 0.0
    sag: float = 0.0
    encoder: float = 0.0
    dead_band: float = 0.0
    efforts: float = 1.0
    safeguard: float = 0.0

    @property
    def calibrated(self) -> bool:
        """Whether the cell comes with a calibration, as it does unless it has a cell error."""
        return self.given().keys().isdisjoint(CELL_ERRORS)

    def given(self) -> dict[str, float]:
        """The rates that differ from those of a perfect cell."""
        rates = {name: float(getattr(self, name)) for name in RATES}
        return {name: rate for name, rate in rates.items() if rate != self._field_defaults[name]}


class Rate(NamedTuple):
    """How a fault is set: in which ``unit``, and within which bounds."""

    unit: str
    about: str
    most: float = 1.0
    least: float = 0.0


RATES = {
    "drop": Rate("P", "a carried block slips out of the closed fingers"),
    "miss": Rate("P", "a grasp comes up empty"),
    "misplace": Rate("P", "a block is released off its target"),
    "disturb": Rate("P", "a person moves a block before a move"),
    "noise": Rate("METRES", "standard deviation of perceived positions", 0.1),
    "dropout": Rate("P", "a block is missing from a frame"),
    "occlusion": Rate("METRES", "the hand hides the blocks this near the tool", 0.3),
    "lag": Rate("SECONDS", "the servos trail their set points", 0.2),
    "slider": Rate("SHARE", "the controller's speed slider", least=0.05),
    "safeguard": Rate("PER_SECOND", "a safeguard stop holds the speed scaling at 0 for up to 4 s"),
    "late": Rate("SECONDS", "each message is delayed by up to this"),
    "lost": Rate("P", "a message is lost"),
    "reorder": Rate("P", "a message is overtaken by later ones"),
    "stall": Rate("PER_SECOND", "a node stalls for up to 4 s"),
    "operator": Rate("PER_SECOND", "the operator pauses, steps, cancels or sends a goal"),
    "camera_offset": Rate("METRES", "the camera is this far from where it is thought to be", 0.2),
    "camera_turn": Rate("RADIANS", "the camera is turned by this", 0.35),
    "table_height": Rate("METRES", "the table is this much too high", 0.03, -0.03),
    "table_slope": Rate("RADIANS", "the table slopes by this", 0.05),
    "latency": Rate("SECONDS", "the camera's frames come this late", 0.5),
    "size_tolerance": Rate("METRES", "each block's edges are off by up to this", 0.002),
    "sag": Rate("METRES", "the servos hold the hand this much too low", 0.005),
    "encoder": Rate("RADIANS", "joint positions are reported in these steps", 0.005),
    "dead_band": Rate("RADIANS", "a servo ignores this much error, either way", 0.01),
    "efforts": Rate("UNITS", "efforts come in this many units a newton metre; 0 for none", 1e6),
}
CELL_ERRORS = tuple(RATES)[tuple(RATES).index("camera_offset") :]
"""With any of these, the cell starts without a calibration."""
LOCK_STEP_ONLY = ("late", "lost", "reorder", "stall", "operator")
"""The faults that the lock-step runner injects, rather than the simulator."""
