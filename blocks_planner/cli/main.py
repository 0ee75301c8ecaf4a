"""The ``blocks-planner`` command. Only the chosen command's module is imported."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module

from blocks_planner import __version__
from blocks_planner.errors import InputError

COMMANDS = {
    "run": "play one episode in PyBullet",
    "campaign": "play many seeded episodes, and report rates and intervals",
    "replay": "show a recording in the browser, or make a GIF of it",
    "plan": "plan for a scenario, or for a PDDL domain and problem",
    "htn": "decompose a task by hierarchical methods",
    "conformant": "plan one sequence for a start that is partly unknown",
    "contingent": "plan with sensing and branches for a start that is partly unknown",
    "mdp": "find the policy of least expected cost",
    "schedule": "fit a plan to durations, deadlines and resources",
    "validate": "check a plan from any source",
    "explain": "show the atoms, heuristics, search and kernels of a task, and draw them",
    "lab": "start, check, run and grade the course's labs",
    "export": "write a scenario as a PDDL domain and problem",
    "goal": "give a running ROS system a new goal",
    "status": "say what a running ROS system is doing, and what is wrong",
    "pause": "brake the arm, keep the grip and wait",
    "resume": "go on after a pause, or try a failed goal again",
    "step": "make one move, and pause",
    "cancel": "brake the arm, keep the grip and forget the goal",
    "home": "pause, and take the arm to its home",
    "open": "pause, and open the fingers",
    "close": "pause, and close the fingers",
    "speed": "set the share of the arm's limits that a running system uses",
    "profile": "measure an arm profile from a URDF, and try it",
    "check-arm": "check a profile against the running drivers, without moving anything",
    "detect": "find the blocks in a saved pair of colour and depth images",
    "calibrate": "measure the camera's pose and the table's plane with one block, and store them",
}
"""Each is a module of this folder, with ``configure(parser)`` and ``main(args) -> int``."""

INSTALL = {
    "pybullet": "pip install pybullet",
    "rclpy": "source a ROS 2 installation, or run pip install '.[ros]' in the checkout",
    "pysat": "pip install python-sat",
    "viser": "pip install viser",
    "collada": "pip install pycollada",
    "PIL": "pip install pillow",
    "yaml": "pip install PyYAML",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 the answer is no, 2 bad input, 3 a limit, 4 a planner crashed."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="blocks-planner", description="Plan block towers and build them with a robot arm."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    # Each parser takes a tenth of a millisecond to build, and only the help needs them all.
    offered = words[:1] if words and words[0] in COMMANDS else COMMANDS
    try:
        for name in offered:
            summary = COMMANDS[name]
            command = commands.add_parser(name, help=summary, description=summary)
            if words[:1] == [name]:
                module = import_module(f"blocks_planner.cli.{name.replace('-', '_')}")
                module.configure(command)
                command.set_defaults(main=module.main)
        args, strays = parser.parse_known_args(words)
        if strays:
            _refuse(strays, commands.choices.get(words[0], parser))
        return int(args.main(args))
    except InputError as error:
        complaint = str(error)
    except ModuleNotFoundError as error:
        missing = (error.name or "").partition(".")[0]
        missing = "rclpy" if missing.endswith(("_msgs", "_srvs", "_interfaces")) else missing
        complaint = f"this needs {missing}: {INSTALL.get(missing, f'pip install {missing}')}"
    except MemoryError:
        print("error: out of memory", file=sys.stderr)
        return 3
    except BrokenPipeError:
        # The reader has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        complaint = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    print(f"error: {complaint}", file=sys.stderr)
    return 2


def _refuse(words: list[str], command: argparse.ArgumentParser) -> None:
    from difflib import get_close_matches

    flags = re.findall(r"--[\w-]+", command.format_usage())
    typed = [word.partition("=")[0].lower() for word in words if word.startswith("-")]
    nearest = [flag for word in typed for flag in get_close_matches(word, flags, n=1, cutoff=0.7)]
    hint = f"; did you mean {' and '.join(nearest)}?" if nearest else ""
    command.error(f"unrecognized arguments: {' '.join(words)}{hint}")
