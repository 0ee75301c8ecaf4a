"""The life of a node's process: discovery, signals, spinning and a clean end."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Protocol

import rclpy
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import get_rmw_implementation_identifier
from rclpy.validate_namespace import validate_namespace

from blocks_planner.errors import InputError
from blocks_planner.resources import share
from blocks_planner.ros.parameters import parameter, trusts_simulator
from blocks_planner.text import require_utf8

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
LAST_SECONDS = 10
PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
FAST_DDS_2 = ("humble", "iron", "jazzy")
"""The distributions that know only the first of those names."""
KEEP_TO_RANGE = ("rmw_fastrtps", "rmw_cyclonedds", "rmw_connextdds")


class Service(Protocol):
    """What a process runs: an ``Adapter``, or anything else with these."""

    exit_status: int | None

    def close(self) -> None:
        """Leave things safe. It is called before the node is destroyed."""


def confined(setting: str | None) -> str:
    """The discovery range for a simulation. A sourced ROS sets SUBNET without being asked."""
    return "OFF" if setting == "OFF" else "LOCALHOST"


def unconfined(middleware: str, reach: str) -> str:
    """A warning if this ``middleware`` may discover more than the range ``reach``, or nothing."""
    if reach != confined(reach) or middleware.startswith(KEEP_TO_RANGE):
        return ""
    return (
        f"{middleware} may ignore {RANGE}={reach} and reach other computers, as rmw_zenoh does "
        "through its routers; use a ROS_DOMAIN_ID that no real arm has"
    )


def in_namespace(namespace: str) -> list[str]:
    """The ROS arguments that put a node in ``namespace``, with or without its slashes."""
    absolute = "/" + require_utf8(namespace, "the namespace").strip("/")
    try:
        validate_namespace(absolute)
    except InvalidNamespaceException:
        rule = "letters, digits and _, with a letter first"
        raise InputError(f"'{namespace}' is no ROS namespace; use {rule}") from None
    return ["--ros-args", "-r", f"__ns:={absolute}"]


@contextmanager
def started(name: str, args: Sequence[str] | None = None, local: bool = True) -> Iterator[Node]:
    """A node that leaves signals to us, as rclpy's handlers would cut it off before it braked.

    A ``local`` one discovers only this computer, unless its parameter ``network`` is true, which
    it is by default where simulators are not trusted, or its middleware is ``unconfined``.
    """
    wanted = os.environ.get(RANGE)
    node = _create(name, args, confined(wanted) if local else wanted)
    try:
        if local:
            about = "whether to discover other computers, as far as the environment allows"
            network = parameter(node, "network", not trusts_simulator(node), about)
            if network and wanted != confined(wanted):
                node.destroy_node()
                rclpy.shutdown()
                node = _create(name, args, wanted)
        yield node
    finally:
        node.destroy_node()
        rclpy.try_shutdown()


def _create(name: str, args: Sequence[str] | None, reach: str | None) -> Node:
    os.environ[RANGE] = reach or "SUBNET"
    # Images are too large for UDP's usual buffers, and a camera that hangs only stops the arm.
    with nullcontext() if name == "camera_node" else _without_shared_memory():
        try:
            rclpy.init(args=args, signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise InputError(f"ROS did not start: {error}") from None
        # Each endpoint adds to the burst of discovery, and one lost packet of that costs a second.
        public = not name.startswith("_")
        return Node(name, start_parameter_services=public, enable_rosout=public)


@contextmanager
def _without_shared_memory() -> Iterator[None]:
    """Fast DDS's locks there outlive a process that is killed, and would block a brake for ever.

    A profile of the user's own is left alone.
    """
    ours = {}
    if not any(map(os.environ.get, PROFILES)):
        variable = PROFILES[0 if os.environ.get("ROS_DISTRO") in FAST_DDS_2 else 1]
        ours[variable] = str(share() / "config" / "fastdds_udp.xml")
    os.environ.update(ours)
    try:
        yield
    finally:
        for variable in ours:
            del os.environ[variable]


@contextmanager
def signals() -> Iterator[list[int]]:
    """A list that gains each SIGINT, SIGTERM and SIGHUP, which then interrupt nothing."""
    caught: list[int] = []
    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    before = [signal.signal(n, lambda number, _: caught.append(number)) for n in numbers]
    try:
        yield caught
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


@contextmanager
def spinner(node: Node) -> Iterator[Callable[[Callable[[], object]], None]]:
    """What runs the node's callbacks until a condition holds."""
    executor = SingleThreadedExecutor()
    executor.add_node(node)

    def spin(until: Callable[[], object]) -> None:
        while not until():
            executor.spin_once(0.1)

    try:
        yield spin
    finally:
        executor.shutdown()


def serve(name: str, build: Callable[[Node], Service]) -> int:
    """Run what ``build`` puts on a new node until a signal comes. Returns the exit status.

    The service is closed however it ends, a bug included, so the executor always brakes.
    """
    try:
        with started(name) as node:
            service = build(node)
            # The first line that rclpy logs takes a tenth of a second, and so would a garbage
            # collection of all that has been imported. Neither may come during a motion.
            node.get_logger().info(f"ready; discovery range {os.environ[RANGE]}")
            if warning := unconfined(get_rmw_implementation_identifier(), os.environ[RANGE]):
                node.get_logger().warning(warning)
            gc.freeze()
            with signals() as caught, spinner(node) as spin:
                try:
                    spin(lambda: caught or service.exit_status is not None)
                finally:
                    service.close()
                    # Fast DDS can hang as it shuts down, holding the interpreter.
                    signal.alarm(LAST_SECONDS)
            return service.exit_status or 0
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
