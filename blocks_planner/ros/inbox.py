"""Takes the fast streams, which are the clock, the joints and the poses, at little cost.

Waking rclpy's executor costs far more than taking a message. So the clock is only read when the
time is wanted, a backlog is cut down to its latest readings, and a node with nothing to do looks
at its sensors only when it is awake anyway.
"""

from collections.abc import Callable, Iterator
from typing import Any

from rclpy.callback_groups import CallbackGroup, ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.subscription import Subscription
from rosgraph_msgs.msg import Clock

from blocks_planner.ros.topics import Topic, sensed


class _Gate(ReentrantCallbackGroup):
    """While it is shut, the executor does not wait on its subscriptions."""

    def __init__(self, shut: bool) -> None:
        super().__init__()
        self.shut = shut

    def can_execute(self, entity: Any) -> bool:
        return not self.shut


class Inbox:
    """A node's clock and sensor subscriptions, read in batches rather than one wake-up each."""

    def __init__(self, node: Node) -> None:
        self._node, self._gate, self._clock = node, _Gate(shut=False), node.get_clock()
        self._sensors: list[tuple[Subscription, Callable[[Any], None]]] = []
        self._clocks = [sub for sub in node.subscriptions if sub.msg_type is Clock]
        for subscription in self._clocks:
            _mute(subscription)

    def now(self) -> float:
        """Seconds on the node's clock, after taking in any ``/clock`` messages that wait."""
        for subscription in self._clocks:
            for message in _queued(subscription):
                subscription.callback(message)
        return self._clock.now().nanoseconds * 1e-9

    def subscribe(self, topic: Topic, callback: Callable[[Any], None]) -> None:
        """Give ``callback`` the messages of ``topic``; of a backlog, only the latest readings."""
        subscription = subscribe_to_latest(
            self._node, topic.type, topic.name, callback, topic.heard, self._gate
        )
        self._sensors.append((subscription, callback))

    def doze(self, dozing: bool) -> None:
        """While dozing, the sensors are heard only through ``catch_up``."""
        self._gate.shut = dozing

    def catch_up(self) -> None:
        """Deliver the messages that have queued while they were kept from waking the node."""
        if self._gate.shut:
            for subscription, callback in self._sensors:
                _deliver(list(_queued(subscription)), callback)


def subscribe_to_latest(
    node: Node,
    kind: type,
    name: str,
    callback: Callable[[Any], None],
    qos: Any,
    group: CallbackGroup | None = None,
) -> Subscription:
    """A subscription that takes its whole backlog at each wake-up, and passes on the latest.

    A node that is short of time would otherwise get only the oldest of a full queue. Of joint
    states that come in two parts, that is always the same part.
    """

    def arrive(first: Any) -> None:
        _deliver([first, *_queued(subscription)], callback)

    subscription = node.create_subscription(kind, name, arrive, qos, callback_group=group)
    return subscription


def subscribe_on_demand(node: Node, kind: type, name: str) -> Callable[[], Any]:
    """A function that gives the latest message, if one is new. None of them wakes the node."""
    subscription = node.create_subscription(kind, name, lambda _: None, sensed(1))
    _mute(subscription)
    return lambda: next(_queued(subscription), None)


def _mute(subscription: Subscription) -> None:
    # Fast DDS wakes a wait on a subscription's events for its unread data too.
    for entity in (subscription, *subscription.event_handlers):
        entity.callback_group = _Gate(shut=True)


def _queued(subscription: Subscription) -> Iterator[Any]:
    for _ in range(subscription.qos_profile.depth):
        with subscription.handle:
            taken = subscription.handle.take_message(subscription.msg_type, False)
        if taken is None:
            return
        yield taken[0]


def _deliver(messages: list[Any], callback: Callable[[Any], None]) -> None:
    """Joint states may be split over several messages, so the latest of each sort counts."""
    for message in {frozenset(getattr(m, "name", ())): m for m in messages}.values():
        callback(message)
