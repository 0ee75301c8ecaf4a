"""``calibrate PROFILE``: measure the camera's pose and the table's plane with one block."""

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from blocks_planner.cli.operate import next_line, operate, prompt, say
from blocks_planner.control.messages import Message, Outcome
from blocks_planner.errors import InputError
from blocks_planner.motion.profile import profile_path
from blocks_planner.output import check_output
from blocks_planner.resources import share
from blocks_planner.ros.terminal import printable

if TYPE_CHECKING:
    from blocks_planner.ros.client import Operator

HAND_OVER = (
    "Take every block off the table. Hold one between the fingers, squarely and about their tips' "
    "middle,\nby the faces that they do not touch. Enter closes the fingers; Ctrl-C ends this."
)
STAND_CLEAR = (
    "Let go, and stand clear with the emergency stop in your hand. The arm will set the block down "
    "at five\nsites, and feel for the table. Enter starts it; Ctrl-C stops it at any time."
)


def configure(parser: ArgumentParser) -> None:
    """Add the profile, and where its drivers are."""
    option = parser.add_argument
    option("profile", metavar="PROFILE", help="a file; the result is stored beside it")
    option("--urdf", default="", metavar="FILE", help="the arm's model, in place of the profile's")
    option("--namespace", default="", metavar="NS", help="as for arm.launch.py")


def main(args: Namespace) -> int:
    """The exit status is 1 if nothing was stored."""
    from blocks_planner.episode.calibration_file import calibration_path, store_calibration
    from blocks_planner.ros.calibration import nodes_for
    from blocks_planner.ros.drivers.description import ADVICE, PATIENCE, described_arm

    if profile_path(args.profile).is_relative_to(share() / "config"):
        raise InputError(
            f"the result is stored beside the profile; write a file with 'extends: {args.profile}'"
        )
    check_output(calibration_path(args.profile), [profile_path(args.profile)], replace=True)

    def work(operator: "Operator") -> int:
        if (arm := described_arm(operator.node, args.profile, args.urdf, PATIENCE)) is None:
            raise InputError(f"the URDF has not arrived; {ADVICE}")
        with nodes_for(operator, args.profile, args.urdf):
            operator.observers.append(_Sites())
            reason = (
                _hand_over(operator)
                or _confirm(operator, STAND_CLEAR)
                or operator.move("calibrate")
            )
            if reason or (found := operator.status.calibration) is None or found.residual is None:
                print(printable(f"error: {reason}; nothing was stored"), file=sys.stderr)
                return 1
            path = store_calibration(args.profile, arm, found)
        say("measured", found.describe())
        say("residual", f"{found.residual * 1e3:.1f} mm")
        say("stored", str(path))
        return 0

    return operate(args, work)


def _hand_over(operator: "Operator") -> str:
    """Why there is no block in the hand, or nothing. One that is there already stays."""
    operator.command("pause")
    reason = "" if operator.status.holding else operator.move("open")
    if reason := reason or _confirm(operator, HAND_OVER) or operator.move("close"):
        return reason
    return "" if operator.status.holding else "the fingers closed on no block"


def _confirm(operator: "Operator", text: str) -> str:
    """Why the operator has not agreed, or nothing."""
    prompt(text)
    line = next_line(operator)
    return "" if line and line.strip().lower() in ("", "y", "yes") else "it was not confirmed"


class _Sites:
    """An observer that tells of each site, since the whole takes minutes."""

    def __init__(self) -> None:
        self._count, self._phase = 0, ""

    def __call__(self, message: Message) -> None:
        if isinstance(message, Outcome):
            if message.phase == "release" != self._phase:
                self._count += 1
                say("site", f"{self._count}: the block is down")
            self._phase = message.phase
