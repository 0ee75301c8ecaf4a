"""Finds the node behind a command topic or action, and asks ros2_control whether it is active."""

from collections.abc import Collection
from functools import partial
from posixpath import basename, dirname, join
from typing import NamedTuple

from rclpy.client import Client
from rclpy.node import Node
from rclpy.task import Future

from blocks_planner.episode.wiring import Port
from blocks_planner.ros.drivers.optional import interface

LIST = "controller_manager_msgs/srv/ListControllers"
FEEDBACK = "/_action/feedback"


class Controller(NamedTuple):
    """An entry in a controller manager's list. ``name`` and ``manager`` are full names of nodes."""

    name: str
    manager: str
    state: str
    kind: str

    def fault(self) -> str:
        """Why it would ignore a command, and the remedy; or nothing."""
        if self.state == "active":
            return ""
        remedy = f"the log of {self.manager} says whether it failed to start"
        if self.state == "inactive":
            command = f"set_controller_state {basename(self.name)} active -c {self.manager}"
            remedy = f"run ros2 control {command}"
        return f"the controller {self.name} is {self.state}; {remedy}"


def receivers(node: Node, port: Port) -> set[str]:
    """The full names of the nodes that serve the action, or that subscribe to the topic."""
    name = node.resolve_topic_name(port.name)
    if port.kind == "action":
        ends = node.get_publishers_info_by_topic(name + FEEDBACK)
    else:
        ends = node.get_subscriptions_info_by_topic(name)
    return {join(end.node_namespace, end.node_name) for end in ends}


class Managers:
    """The controller managers that may have a controller for one of ``ports``. It only reads."""

    def __init__(self, node: Node, ports: Collection[Port]) -> None:
        self._node, self._ports = node, ports
        self._clients: dict[str, Client] = {}
        self._asked: dict[str, Future] = {}
        self._lists: dict[str, list[Controller]] = {}

    def present(self) -> list[str]:
        """Their full names. A controller is in the namespace of its manager."""
        namespaces = {dirname(name) for port in self._ports for name in self._suspects(port)}
        services = self._node.get_service_names_and_types()
        managers = (dirname(service) for service, kinds in services if LIST in kinds)
        return [manager for manager in managers if dirname(manager) in namespaces]

    def silent(self) -> list[str]:
        """Those that have not answered."""
        return [manager for manager in self.present() if manager not in self._lists]

    def ask(self) -> None:
        """Ask each for its list, and do not wait. Raises ``InputError`` without their messages."""
        present = self.present()
        self._lists = {name: listed for name, listed in self._lists.items() if name in present}
        for manager in present:
            service = interface(LIST)
            if manager not in self._clients:
                name = join(manager, "list_controllers")
                self._clients[manager] = self._node.create_client(service, name)
            client = self._clients[manager]
            if manager in self._asked:  # It never answered, so its last list may be out of date.
                client.remove_pending_request(self._asked.pop(manager))
                self._lists.pop(manager, None)
            if client.service_is_ready():
                self._asked[manager] = client.call_async(service.Request())
                self._asked[manager].add_done_callback(partial(self._hear, manager))
            else:
                self._lists.pop(manager, None)

    def controller(self, port: Port) -> Controller | None:
        """The one that was last listed for ``port``. Of several, an active one comes first."""
        suspects = self._suspects(port)
        found = [c for listed in self._lists.values() for c in listed if c.name in suspects]
        return min(found, key=lambda controller: controller.state != "active", default=None)

    def _suspects(self, port: Port) -> set[str]:
        """A controller that has never run receives nothing, but its ports are below its name."""
        return receivers(self._node, port) | {dirname(self._node.resolve_topic_name(port.name))}

    def _hear(self, manager: str, answer: Future) -> None:
        self._asked.pop(manager, None)
        self._lists[manager] = [
            Controller(join(dirname(manager), entry.name), manager, entry.state, entry.type)
            for entry in answer.result().controller
        ]
