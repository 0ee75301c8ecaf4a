"""What the ROS graph tells check-arm: who has which topic, and which other would fit."""

from collections.abc import Iterator

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy

from blocks_planner.episode.wiring import Port
from blocks_planner.ros.check_arm.finding import Finding
from blocks_planner.ros.drivers.arm_action import ACTION
from blocks_planner.ros.drivers.controllers import FEEDBACK
from blocks_planner.ros.drivers.grippers import ACTIONS, action_type

TRAJECTORY, FORWARD = "trajectory_msgs/msg/JointTrajectory", "std_msgs/msg/Float64MultiArray"


def others(node: Node, kind: str, published: bool) -> list[str]:
    """The topics of this type that somebody else publishes, or else subscribes to."""
    ends = node.get_publishers_info_by_topic if published else node.get_subscriptions_info_by_topic
    return [
        name
        for name, kinds in node.get_topic_names_and_types()
        if kind in kinds and "/bridge/" not in name
        if any(end.topic_type == kind and end.node_name != node.get_name() for end in ends(name))
    ]


def instead(choices: list[str], key: str) -> str:
    """Advice for a wrong name: what the profile's ``key`` could be, if the graph has any."""
    if choices:
        return f"set {key} to {' or '.join(sorted(choices)[:6])}"
    return "is the driver running, with the same ROS_DOMAIN_ID?"


def unpublished(node: Node, topic: str, kind: str, key: str) -> str:
    """Why nothing arrives on a sensor's ``topic``, which the profile's ``key`` names."""
    name = node.resolve_topic_name(topic)
    types = {end.topic_type for end in node.get_publishers_info_by_topic(name)}
    if kind in types:
        return f"{name} has a publisher, but nothing arrives"
    cause = f"{name} carries {min(types)}, not {kind}" if types else f"nobody publishes {name}"
    return f"{cause}; {instead(others(node, kind, True), key)}"


def _topic(node: Node, subject: str, topic: str, kind: str, hint: str) -> Iterator[Finding]:
    """What keeps commands of type ``kind`` from arriving on ``topic``, and who else sends any."""
    name = node.resolve_topic_name(topic)
    listeners = [e for e in node.get_subscriptions_info_by_topic(name) if e.topic_type == kind]
    deaf = [
        listener.node_name
        for listener in listeners
        if listener.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
    ]
    if not listeners:
        yield Finding("fault", subject, f"nobody takes {kind} on {name}; {hint}")
    elif deaf:
        text = f"the QoS of {deaf[0]} on {name} refuses a reliable, volatile publisher"
        yield Finding("fault", subject, f"{text}; make its subscription volatile")
    senders = {end.node_name for end in node.get_publishers_info_by_topic(name)}
    if intruders := ", ".join(sorted(senders - {"executor_node", "bridge_node"})):
        yield Finding("warning", subject, f"{intruders} can also send commands on {name}; stop it")


def arm_port(node: Node, port: Port) -> Iterator[Finding]:
    """What is wrong with the arm's action or topic, and which others could be it."""
    if port.kind == "action":
        hint = instead(_actions(node, (ACTION,)), "ros.arm")
        yield from _action(node, "arm", port.name, (ACTION,), hint)
    else:
        hint = instead(others(node, TRAJECTORY, False), "ros.arm")
        yield from _topic(node, "arm", port.name, TRAJECTORY, hint)


def gripper_port(node: Node, port: Port) -> Iterator[Finding]:
    """What is wrong with the gripper's action or topic, and which others could be it."""
    choices = _actions(node, ACTIONS)
    for key, kind in (("trajectory", TRAJECTORY), ("forward", FORWARD)):
        named = (name for name in others(node, kind, False) if _sounds_like_a_gripper(name))
        choices += [f"{{{key}: {name}}}" for name in named]
    hint = instead(choices, "ros.gripper")
    if port.kind == "action":
        yield from _action(node, "gripper", port.name, ACTIONS, hint)
    else:
        kind = FORWARD if port.kind == "forward" else TRAJECTORY
        yield from _topic(node, "gripper", port.name, kind, hint)


def _action(
    node: Node, subject: str, action: str, kinds: tuple[str, ...], hint: str
) -> Iterator[Finding]:
    name, served = node.resolve_topic_name(action), action_type(node, action)
    if served not in kinds:
        cause = f"{name} serves {served}" if served else f"nobody serves the action {name}"
        yield Finding("fault", subject, f"{cause}; {hint}")


def _actions(node: Node, kinds: tuple[str, ...]) -> list[str]:
    topics = (name for name, _ in node.get_topic_names_and_types() if name.endswith(FEEDBACK))
    actions = (name.removesuffix(FEEDBACK) for name in topics)
    return [f"{{action: {name}}}" for name in actions if action_type(node, name) in kinds]


def _sounds_like_a_gripper(topic: str) -> bool:
    return any(word in topic.lower() for word in ("grip", "hand", "finger", "jaw", "claw"))
