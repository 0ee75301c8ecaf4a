"""view_node: the browser view of a running system, simulated or real."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, get_args, get_type_hints

import numpy as np
from numpy.typing import NDArray
from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.subscription import Subscription
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from blocks_planner.control.messages import Command, Goal, Message, Simulated
from blocks_planner.episode.visual_model import visual_model_of
from blocks_planner.errors import InputError
from blocks_planner.ros.adapter import Adapter
from blocks_planner.ros.drivers.description import arm_of
from blocks_planner.ros.health import every
from blocks_planner.ros.images import PICTURE, colour_of
from blocks_planner.ros.parameters import bounded, parameter, trusts_simulator
from blocks_planner.ros.sim_node import MEDDLE
from blocks_planner.ros.task import facts_of
from blocks_planner.view import PORT
from blocks_planner.view.controls import Controls

if TYPE_CHECKING:
    from blocks_planner.view.live import LiveView

STALE = 3.0
"""Seconds after which a picture is taken off the page, lest it pass for a live one."""


class Remote:
    """The operator's commands and the simulator's speed, which go by services and not topics."""

    def __init__(self, node: Node) -> None:
        commands = get_args(get_type_hints(Command)["do"])
        self._clients = {do: node.create_client(Trigger, do) for do in commands}
        self._parameters = node.create_client(SetParameters, "sim_node/set_parameters")

    def obey(self, message: Message) -> None:
        """Pass a button's command to the monitor's service, or drop it if that is not there."""
        # A request that waited for a monitor would move the arm at some later moment. The
        # controls repeat a pause, and report any other command that the status does not confirm.
        if isinstance(message, Command) and self._clients[message.do].service_is_ready():
            self._clients[message.do].call_async(Trigger.Request())

    def set_speed(self, speed: float) -> None:
        """Ask the simulator for this many simulated seconds a second, and do not wait."""
        setting = Parameter("speed", value=speed).to_parameter_msg()
        self._parameters.call_async(SetParameters.Request(parameters=[setting]))

    def beside(self, simulator: Adapter, controls: Controls) -> Callable[[Message], None]:
        """An observer that joins ``controls`` to the simulator's own node."""

        def observe(message: Message) -> None:
            for answer in controls.observe(message):
                self.obey(answer)
                if isinstance(answer, Goal | Command):
                    simulator.emit([answer])
                else:
                    simulator.post(answer)

        return observe


class PictureFeed:
    """Shows camera_node's picture on the page. It is large, so it is heard only while watched."""

    def __init__(self, node: Node, view: "LiveView") -> None:
        self._node, self._page = node, view.page
        self._ear: Subscription | None = None
        self._picture: NDArray[np.uint8] | None = None
        self._heard = 0.0
        view.camera = lambda: self._picture if time.monotonic() - self._heard < STALE else None
        every(node, 1.0, self._listen)

    def _listen(self) -> None:
        if self._page.watched and self._ear is None:
            self._ear = self._node.create_subscription(Image, PICTURE, self._hear, 1)
        elif self._ear is not None and not self._page.watched:
            self._node.destroy_subscription(self._ear)
            self._ear = None

    def _hear(self, image: Image) -> None:
        with suppress(InputError):  # Another node has published it.
            self._picture, self._heard = colour_of(image), time.monotonic()


class ViewAdapter(Adapter):
    """Feeds the topics to the page, and the page's controls to the topics and services."""

    def __init__(self, node: Node, view: "LiveView", remote: Remote) -> None:
        self._view, self._trusting = view, trusts_simulator(node)
        super().__init__(node, view.controls, MEDDLE)
        self.observers.append(remote.obey)
        PictureFeed(node, view)

    def feed(self, message: Message, now: float | None = None) -> None:
        """Beside a real arm, the page never has a simulator's controls."""
        if self._trusting or not isinstance(message, Simulated):
            super().feed(message, now)

    def close(self) -> None:
        """Stop the page's server, which frees its port."""
        self._view.page.close()


def build(node: Node) -> ViewAdapter:
    """The node from its parameters, with the page already served on 127.0.0.1."""
    try:
        from blocks_planner.view.live import LiveView
    except ModuleNotFoundError as error:
        raise InputError(f"the view needs {error.name}: pip install viser") from None
    port = parameter(node, "port", PORT, "on 127.0.0.1; the next free one is taken, and 0 is any")
    if port and not 1024 <= port <= 65000:
        raise InputError(f"the parameter port must be from 1024 to 65000, or 0, not {port}")
    speed = bounded(node, "speed", 1.0, 100, "that the simulator starts with")
    remote, own_time = Remote(node), node.get_parameter("use_sim_time").value
    title = f"blocks_planner {node.get_namespace().strip('/')}"
    model, facts = visual_model_of(arm_of(node)), facts_of(node)
    menu = speed if own_time else None
    view = LiveView(model, port, title, menu, remote.set_speed, facts, remote=True)
    node.get_logger().info(f"the view is at {view.page.server.url}")
    return ViewAdapter(node, view, remote)
