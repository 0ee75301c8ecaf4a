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
    """Probabilities, but for ``noise``, which is a standard deviation in metres."""

    drop: float = 0.0
    miss: float = 0.0
    misplace: float = 0.0
    disturb: float = 0.0
    noise: float = 0.0
    dropout: float = 0.0
    events: tuple[Event, ...] = ()
