"""The loop's messages in words, for the terminal and the ROS log."""

from typing import Literal, NamedTuple

from blocks_planner.control.messages import (
    Command,
    Dispatch,
    Message,
    Plan,
    Refusal,
    Status,
    Verdict,
)

Tone = Literal["plain", "good", "warning", "bad"]
_TONES: dict[str, Tone] = {"continue": "plain", "done": "good", "give_up": "bad"}


class Line(NamedTuple):
    """One line of an episode's account."""

    topic: str
    text: str
    tone: Tone = "plain"


class Narrator:
    """Says each thing once, though messages are repeated."""

    def __init__(self) -> None:
        self._goal: tuple[int, str] = (0, "")
        self._status, self._plan_id, self._step_id = "idle", 0, 0
        self._stepwise, self._unit, self._domain = False, "move", ""
        self._refused: Refusal | None = None

    def lines(self, message: Message) -> list[Line]:
        """What there is to tell of the message."""
        match message:
            case Status():
                return self._of_status(message)
            case Command():
                return [Line("operator", message.do)]
            case Plan(status="solved") if message.plan_id != self._plan_id:
                self._plan_id, count = message.plan_id, len(message.steps)
                self._stepwise = message.stepwise
                if message.stepwise:
                    text = f"{message.planner}: a move for each observation, from one search"
                    return [Line("plan", text)] if message.searched else []
                how = message.planner
                if message.optimal or message.reason:
                    how += ", optimal" if message.optimal else f"; {message.reason}"
                unit = self._unit if count == 1 else f"{self._unit}s"
                steps = " ".join(f"({' '.join(step)})" for step in message.steps)
                return [Line("plan", f"{count} {unit} ({how}): {steps}")]
            case Dispatch() if message.step_id != self._step_id and message.order.do != "stop":
                self._step_id = message.step_id
                number = "" if message.index is None or self._stepwise else f"{message.index + 1}. "
                repair = message.index is None and message.order.block is not None
                return [Line("repair" if repair else "arm", number + message.order.label)]
            case Verdict():
                tone = _TONES.get(message.decision, "warning")
                lines = [Line(message.decision.replace("_", " "), message.reason, tone)]
                for word, atoms in (
                    ("expected", message.missing),
                    ("observed", message.unexpected),
                ):
                    if atoms:
                        lines.append(Line("", f"{word} {', '.join(atoms)}", tone))
                return lines
        return []

    def _of_status(self, status: Status) -> list[Line]:
        lines, self._unit = [], "step" if status.domain else "move"
        if status.domain != self._domain:
            self._domain = status.domain
            listed = {kind: names for kind, names in status.predicates.items() if names}
            lines += [Line(kind, ", ".join(names)) for kind, names in listed.items()]
        if status.goal and (status.goal_id, status.goal) != self._goal:
            self._goal = status.goal_id, status.goal
            lines.append(Line("goal", status.goal))
        if status.refused and status.refused != self._refused:
            self._refused = status.refused
            lines.append(Line("refused", f"{status.refused.goal}: {status.refused.reason}", "bad"))
        if status.status != self._status and status.status in ("paused", "cancelled"):
            lines.append(Line(status.status, status.reason, "warning"))
        elif self._status == "paused" and status.status in ("planning", "executing"):
            lines.append(Line("resumed", ""))
        learned = status.calibration if status.status == "goal_reached" != self._status else None
        if learned and learned.residual is None:
            lines.append(Line("cell", learned.describe()))
        self._status = status.status
        return lines
