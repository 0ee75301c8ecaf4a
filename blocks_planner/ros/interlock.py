"""Tells whether a node has its topics to itself, and a simulation the arm's.

The simulator signs its joint states in their ``frame_id``, which that message has no use for.
"""

import time
from uuid import uuid4

from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import JointState

from blocks_planner.episode.wiring import JOINTS
from blocks_planner.errors import InputError
from blocks_planner.ros.process import spinner
from blocks_planner.ros.topics import LATCHED, LATCHED_HEARD

SIGNATURE = "simulated_"
RECENT, USUAL_DISCOVERY = 1.0, 0.5


def signature() -> str:
    """A new ``frame_id`` by which one simulator's joint states differ from all others."""
    return SIGNATURE + uuid4().hex[:8]


def named_as_driver(listener: str, topic: str) -> bool:
    """A ros2_control controller listens below its own name. Others may be a recorder or a plot."""
    return listener == topic.split("/")[-2] or listener.endswith(("controller", "driver"))


def require_alone(node: Node, role: str) -> None:
    """Of two nodes in one ``role``, which would fight for the arm, the later raises ``InputError``.

    It does so here or, if discovery is slow, while it spins. The graph cannot tell them apart: it
    lists a node that was killed for another 20 s, whereas a latched claim ends with its process.
    """
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)

    def compare(claim: Time) -> None:
        if (0, 0) < (claim.sec, claim.nanosec) < (seconds, nanoseconds):
            twin = f"another {role}_node is running in {node.get_namespace()}"
            raise InputError(f"{twin}; end it, or use another namespace or ROS_DOMAIN_ID")

    topic = f"claims/{role}"
    node.create_subscription(Time, topic, compare, LATCHED_HEARD)
    node.create_publisher(Time, topic, LATCHED).publish(Time(sec=seconds, nanosec=nanoseconds))
    deadline = time.monotonic() + USUAL_DISCOVERY
    with spinner(node) as spin:
        spin(lambda: time.monotonic() > deadline)


class Interlock:
    """``topics`` are those that carry trajectories."""

    def __init__(self, node: Node, topics: list[str]) -> None:
        self._node, self._topics = node, [node.resolve_topic_name(topic) for topic in topics]
        self._heard: dict[str, float] = {}

    def hear(self, state: JointState) -> None:
        """Note who has just published joint states. Empty and malformed ones do not count."""
        if state.name and len(state.name) == len(state.position):
            source = state.header.frame_id
            self._heard[source if source.startswith(SIGNATURE) else ""] = time.monotonic()

    def sources(self) -> set[str]:
        """The signatures on recent joint states. A real arm's is empty."""
        now = time.monotonic()
        self._heard = {source: when for source, when in self._heard.items() if now - when < RECENT}
        return set(self._heard)

    def stray(self, state: JointState) -> bool:
        """Whether ``state`` comes from a simulator although a real arm is there."""
        return state.header.frame_id.startswith(SIGNATURE) and "" in self.sources()

    def rival(self, own: str | None = None) -> str:
        """Who is there besides one simulator, or besides the one that signs as ``own``."""
        sources = self.sources()
        if "" in sources:
            return "a robot that is not the simulator publishes joint_states"
        if len(sources | {own} if own else sources) > 1:
            return "another simulator publishes joint_states"
        # Its drivers may have any names, but it would take the simulator's goal and blocks.
        if self._node.count_publishers(self._node.resolve_topic_name(JOINTS)):
            return "the bridge_node of a real arm is running"
        for topic in self._topics:
            for listener in self._node.get_subscriptions_info_by_topic(topic):
                if named_as_driver(listener.node_name, topic):
                    return f"the node {listener.node_name} listens on {topic}"
        return ""
