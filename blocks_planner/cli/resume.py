"""``resume``: go on after a pause, or try a failed goal again."""

from argparse import Namespace

from blocks_planner.cli.operate import command, configure

__all__ = ["configure", "main"]


def main(args: Namespace) -> int:
    return command(args, "resume")
