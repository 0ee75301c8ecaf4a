"""``step``: make one move, and pause."""

from argparse import Namespace

from blocks_planner.cli.operate import command, configure

__all__ = ["configure", "main"]


def main(args: Namespace) -> int:
    return command(args, "step")
