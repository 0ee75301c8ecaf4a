"""The entry points. They import little, so that a signal during start-up leaves no traceback."""

import os
import signal
import sys
from importlib import import_module
from threading import Thread
from types import FrameType

NODES = {
    "sim_node": "sim_node:build",
    "planner_node": "planner_node:build",
    "monitor_node": "monitor_node:build",
    "executor_node": "executor_node:build",
    "bridge_node": "drivers.bridge_node:build",
    "view_node": "view_node:build",
    "camera_node": "camera_node:build",
}
"""Each executable's module in this folder, and the function there that builds it on a node."""
MACHINES = ("planner_node", "monitor_node", "executor_node")


def main(name: str | None = None) -> int:
    """Run the node ``name``, by default the one that the program is named after."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _leave)
    # The matrices are small, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    name = name or os.path.basename(sys.argv[0])
    module, function = NODES[name].split(":")
    from blocks_planner.ros.process import serve

    return serve(name, getattr(import_module(f"blocks_planner.ros.{module}"), function))


def _leave(number: int, frame: FrameType | None) -> None:
    """Before a node spins and after it has closed, there is nothing to put right."""
    os._exit(0)


def _follow_parent() -> None:
    while os.read(0, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    # A tethered node ends when its standard input does, so it cannot outlive its parent.
    if sys.argv[1] == "--tethered":
        del sys.argv[1]
        Thread(target=_follow_parent, daemon=True).start()
    sys.exit(main(sys.argv.pop(1)))
