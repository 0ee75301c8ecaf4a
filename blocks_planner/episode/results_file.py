"""Keeps a campaign's finished episodes in a JSON or CSV file, whenever it is stopped."""

import json
import time
from pathlib import Path
from typing import Any

from blocks_planner.episode.campaign import HARMS, SETTING, Row, summarise
from blocks_planner.output import write_whole
from blocks_planner.sim.faults import RATES
from blocks_planner.spreadsheet import csv_text

_COLUMNS = ["seed", "monitor", *RATES, "blocks", "status", "reason", "moves", "replans"]
_COLUMNS += ["faults", "sim_seconds", "cpu_seconds", "in_reach", *HARMS]
_COLUMNS += [*SETTING[1:], "repairs", "expanded", "search_seconds", "calibration_seconds"]


def as_json(rows: list[Row]) -> dict[str, Any]:
    """The campaign's document: its summary, and its episodes by setting and seed."""
    ordered = sorted(rows, key=lambda row: (row.setting(), row.seed))
    return {"version": 1, "summary": summarise(rows), "episodes": [r._asdict() for r in ordered]}


class ResultsFile:
    """The file is whole at every moment, and a save that fails leaves the one before."""

    def __init__(self, path: Path | None) -> None:
        self.rows: list[Row] = []
        self._path, self._due = path, 0.0

    def add(self, row: Row) -> None:
        """Keep ``row``, and save unless the last save was too recent."""
        self.rows.append(row)
        if (started := time.monotonic()) >= self._due:
            self.save()
            # However long the file grows, writing it takes a small share of the time.
            self._due = started + 20 * (time.monotonic() - started)

    def save(self) -> None:
        """Replace the file whole. With no path or no rows, nothing is written."""
        if self._path is None or not self.rows:
            return
        if self._path.suffix.lower() == ".csv":
            text = csv_text(_COLUMNS, map(_cells, sorted(self.rows, key=lambda row: row.seed)))
        else:
            text = json.dumps(as_json(self.rows))
        write_whole({self._path: text})


def _cells(row: Row) -> dict[str, Any]:
    return row._asdict() | row.rates | {"faults": sum(row.faults.values())}
