"""Plan files, as planners write them and as people and language models type them."""

import re
from os import PathLike
from typing import NamedTuple

from blocks_planner.errors import InputError
from blocks_planner.planning.pddl.syntax import code_lines, read_text, shown
from blocks_planner.planning.strips import Plan

_LABEL = re.compile(r"(?:step )?(\d{1,12}(?:\.\d+)?) ?[:.)] ?|[-*] ")
_STEP = re.compile(r"([^\s(),]*) ?\(([^()]*)\) ?(?:\[[^\]]*\])?,? ?")


class Step(NamedTuple):
    """An action as a plan file names it, in lower case."""

    name: str
    args: tuple[str, ...]
    line: int | None = None

    def __str__(self) -> str:
        return f"({' '.join((self.name, *self.args))})"


def read_plan(path: str | PathLike[str]) -> list[Step]:
    """The steps in a plan file."""
    return parse_plan(read_text(path), str(path))


def parse_plan(text: str, file: str = "plan") -> list[Step]:
    """Steps are ``(move a b c)`` or ``move(a, b, c)``, and ``;`` starts a comment.

    A line may start with a bullet, or with a number or time, after which the parentheses are
    optional. Durations in square brackets and the fences of a code block are ignored.
    """
    steps, latest = [], 0.0
    for line, code in code_lines(text, file):
        if code.startswith("```"):
            continue
        label = _LABEL.match(code)
        at = label.end() if label else 0
        if label and label[1]:
            if float(label[1]) < latest:
                raise InputError("the steps are numbered out of order", file, line)
            latest = float(label[1])
            if "(" not in code:
                code, at = f"({code[at:]})", 0
        while at < len(code):
            match = _STEP.match(code, at)
            words = f"{match[1]} {match[2]}".replace(",", " ").split() if match else []
            if not match or not words:
                cause = f"expected a step such as (move a b c), found {shown(code[at:])}"
                raise InputError(cause, file, line)
            steps.append(Step(words[0], tuple(words[1:]), line))
            at = match.end()
    return steps


def plan_text(plan: Plan) -> str:
    """The usual plan file: an action on each line, and the cost in a comment."""
    cost = sum(action.cost for action in plan)
    kind = "unit" if all(action.cost == 1 for action in plan) else "general"
    return "".join(f"{action}\n" for action in plan) + f"; cost = {cost} ({kind} cost)\n"
