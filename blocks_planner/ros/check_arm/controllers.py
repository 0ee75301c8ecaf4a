"""check-arm's look at what takes the commands for the arm and for the gripper."""

from collections.abc import Iterator
from posixpath import join
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

from blocks_planner.episode.wiring import Port, Wiring
from blocks_planner.errors import InputError
from blocks_planner.motion.arm import Arm
from blocks_planner.ros.check_arm import graph, settings
from blocks_planner.ros.check_arm.finding import Finding
from blocks_planner.ros.drivers.controllers import Managers, receivers
from blocks_planner.ros.drivers.description import wait
from blocks_planner.ros.drivers.grippers import action_type, force_caveat
from blocks_planner.ros.interlock import named_as_driver

ATTEMPTS, PATIENCE = 4, 1.0
"""A service is asked so often, for so many seconds each: a new client may miss an answer."""


class ControllerCheck:
    """It asks the controller manager where there is one, and otherwise goes by the ROS graph."""

    def __init__(self, node: Node, arm: Arm, wiring: Wiring) -> None:
        self._node, self._arm, self._wiring = node, arm, wiring
        self._managers = Managers(node, (wiring.arm_port, wiring.gripper))

    def findings(self) -> Iterator[Finding]:
        """On the manager, and then on each controller's state, connection and parameters."""
        node, arm, wiring = self._node, self._arm, self._wiring
        yield from self._ask_managers()

        name, found = self._identify("arm", wiring.arm_port, graph.arm_port(node, wiring.arm_port))
        yield from found
        yield from settings.arm_findings(name, self._parameters(name, wiring.arm_port), arm)

        port = wiring.gripper
        name, found = self._identify("gripper", port, graph.gripper_port(node, port))
        yield from found
        parameters = self._parameters(name, port)
        yield from settings.gripper_findings(name, parameters, arm)
        caveat = force_caveat(node, port, arm.gripper)
        if caveat and not parameters.get("max_effort_interface"):
            yield Finding("warning", "gripper", caveat)

    def _ask_managers(self) -> Iterator[Finding]:
        managers = self._managers
        try:
            for _ in range(ATTEMPTS):
                managers.ask()
                if wait(self._node, lambda: not managers.silent(), PATIENCE):
                    return
        except InputError as error:  # The arm works without the manager's messages.
            yield Finding("warning", "manager", f"it cannot be asked what is active: {error}")
        else:
            for manager in managers.silent():
                yield Finding("fault", "manager", f"{manager} does not answer; see its log")

    def _identify(
        self, subject: str, port: Port, connection: Iterator[Finding]
    ) -> tuple[str, list[Finding]]:
        """The node that takes the commands, if any does, and what is to be said of that."""
        found = list(connection)
        if controller := self._managers.controller(port):
            if fault := controller.fault():  # That is also why it may not be connected.
                return controller.name, [Finding("fault", subject, fault)]
            text = f"{controller.name} is an active {controller.kind}"
            return controller.name, [Finding("ok", subject, text), *found]
        if any(finding.level == "fault" for finding in found):
            return min(receivers(self._node, port), default=""), found
        topic, ends = self._node.resolve_topic_name(port.name), sorted(receivers(self._node, port))
        drivers = [name for name in ends if port.kind == "action" or self._drives(name, topic)]
        if not drivers:
            text = f"only {', '.join(ends)} listens on {topic}, and that seems to be no controller"
            return "", [Finding("fault", subject, f"{text}; is the controller loaded?"), *found]
        text = f"{drivers[0]} takes {action_type(self._node, topic) or 'commands'} on {topic}"
        text += "; no controller manager says whether it is active"
        return drivers[0], [Finding("ok", subject, text), *found]

    def _drives(self, name: str, topic: str) -> bool:
        """Whether a subscriber is more than a recorder, a plot or an echo."""
        node = self._node
        topics = map(node.resolve_topic_name, self._wiring.joint_states)
        ends = (end for each in topics for end in node.get_publishers_info_by_topic(each))
        reports = any(join(end.node_namespace, end.node_name) == name for end in ends)
        return reports or named_as_driver(name.rpartition("/")[2], topic)

    def _parameters(self, name: str, port: Port) -> dict[str, Any]:
        """On Humble, a controller that runs at its manager's rate has an ``update_rate`` of 0."""
        parameters, controller = self._read(name) if name else {}, self._managers.controller(port)
        if controller and not parameters.get("update_rate"):
            parameters["update_rate"] = self._read(controller.manager).get("update_rate")
        return parameters

    def _read(self, name: str) -> dict[str, Any]:
        """They are listed first, since one unknown name would empty the whole answer."""
        listed = self._call(ListParameters, f"{name}/list_parameters")
        if listed is None:
            return {}
        names = [key for key in listed.result.names if key.split(".")[0] in settings.NAMES]
        answer = self._call(GetParameters, f"{name}/get_parameters", names=names)
        values = map(parameter_value_to_python, answer.values if answer else ())
        return dict(zip(names, values, strict=False))

    def _call(self, kind: Any, service: str, **request: Any) -> Any:
        node = self._node
        client = node.create_client(kind, service)
        try:
            if wait(node, client.service_is_ready, PATIENCE):
                for _ in range(ATTEMPTS):
                    reply = client.call_async(kind.Request(**request))
                    if wait(node, reply.done, PATIENCE):
                        return reply.result()
            return None
        finally:
            node.destroy_client(client)
