"""Puts a sensor's stamps on the node's clock, which the sensor's own may miss by years."""

from collections.abc import Hashable

TRUSTED = 1.0
"""A stamp is believed if it lies within this many seconds before the node's time."""
MAX_SOURCES = 64


class Stamps:
    """Any other stamp gives way to the time of arrival.

    A source whose stamps have been moving and then repeat has frozen, and is sending its last
    reading again. That reading keeps its first time, so that it goes stale.
    """

    def __init__(self) -> None:
        self._last: dict[Hashable, tuple[float, float, bool]] = {}

    def local(self, source: Hashable, stamp: float, now: float) -> float:
        before, given, moving = self._last.get(source, (stamp, now, False))
        if stamp and moving and stamp == before:
            return min(given, now)
        if len(self._last) > MAX_SOURCES:
            self._last.clear()
        given = stamp if stamp and now - TRUSTED <= stamp <= now else now
        self._last[source] = stamp, given, stamp != before
        return given
