"""Passes the executor's gripper commands to a driver that takes no trajectories.

Whether a block is held is judged from joint states alone, since drivers disagree on whether a
stall is a success, and some take a slow move for a stall. No goal is ever cancelled: that would let
go of the block.
"""

import math
import time
from collections.abc import Callable
from functools import partial

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.action.client import ClientGoalHandle
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from blocks_planner.episode.wiring import GRIPPER, Port, Wiring
from blocks_planner.errors import InputError
from blocks_planner.motion.arm import Gripper
from blocks_planner.ros.adapter import UNHEARD
from blocks_planner.ros.drivers.controllers import FEEDBACK
from blocks_planner.ros.drivers.optional import interface
from blocks_planner.ros.health import every
from blocks_planner.ros.topics import RELIABLE

ACTIONS = ("control_msgs/action/GripperCommand", "control_msgs/action/ParallelGripperCommand")
SLACK = 0.5
"""Seconds that the fingers have to open, beyond what their speed needs."""
Complain = Callable[[str], None]


def action_type(node: Node, name: str) -> str | None:
    """The type of the action that is served at ``name``, if one is."""
    servers = node.get_publishers_info_by_topic(node.resolve_topic_name(name) + FEEDBACK)
    return servers[0].topic_type.removesuffix("_FeedbackMessage") if servers else None


def force_caveat(node: Node, port: Port, gripper: Gripper) -> str:
    """What the user should know of ``gripper.force``. Nothing, until an action's type is known."""
    if port.kind != "action":
        why = "has no effect, since the driver's topic carries only positions"
    elif (served := action_type(node, port.name)) == ACTIONS[0]:
        why = "is sent, but ros2_control's position_controllers/GripperActionController ignores it"
    elif served == ACTIONS[1]:
        why = "is sent, but has no effect unless the controller has a max_effort_interface"
    else:
        return ""
    grasp = f"to close {gripper.squeeze:g} m into the block"
    if gripper.squeeze >= gripper.widest:
        grasp = "to shut, for want of a smaller gripper.squeeze"
    return (
        f"gripper.force ({gripper.force:g} N) {why}; a grasp tells the fingers {grasp}, "
        "so limit their force in the driver"
    )


def finger_speed(gripper: Gripper, of: str) -> float:
    """``gripper.speed`` as a driver takes it: ``of`` the width, or else of the joint on average."""
    (shut, narrowest), (wide, widest) = gripper.widths[0], gripper.widths[-1]
    return gripper.speed * (1.0 if of == "width" else abs(wide - shut) / (widest - narrowest))


class Forward:
    """A forward command controller, which takes the joint's position as it is."""

    def __init__(self, node: Node, name: str) -> None:
        self._publisher = node.create_publisher(Float64MultiArray, name, RELIABLE)

    def ready(self) -> bool:
        """Whether the controller has subscribed."""
        return bool(self._publisher.get_subscription_count())

    def send(self, position: float, aborted: Callable[[], None]) -> None:
        """Publish the joint's position. Such a controller gives no answer."""
        self._publisher.publish(Float64MultiArray(data=[position]))


class Action:
    """Either of ACTIONS. One driver serves one or the other, depending on the ROS release."""

    def __init__(self, node: Node, wiring: Wiring, gripper: Gripper, complain: Complain) -> None:
        interface(ACTIONS[0])
        self._node, self._gripper, self._complain = node, gripper, complain
        self._name, self._speed = wiring.gripper.name, finger_speed(gripper, wiring.gripper_speed)
        self._type = ""
        self._client: ActionClient | None = None
        self._goals = 0

    def ready(self) -> bool:
        """Whether the server is there. The client is made once the graph shows its type."""
        if self._client and self._client.server_is_ready():
            return True
        served = action_type(self._node, self._name)
        if served and served != self._type:
            if served not in ACTIONS:
                raise InputError(f"its type is {served}, and not {' or '.join(ACTIONS)}")
            kind = interface(served)
            if self._client:
                self._client.destroy()
            self._type, self._client = served, ActionClient(self._node, kind, self._name)
        return False

    def send(self, position: float, aborted: Callable[[], None]) -> None:
        """Send a goal with the profile's force and, if it can carry one, speed. Do not wait."""
        assert self._client is not None
        goal, gripper = interface(self._type).Goal(), self._gripper
        if self._type == ACTIONS[0]:
            goal.command.position, goal.command.max_effort = position, gripper.force
        else:
            goal.command.name, goal.command.position = [gripper.joint], [position]
            goal.command.velocity, goal.command.effort = [self._speed], [gripper.force]
        self._goals += 1
        answer = partial(self._on_answer, self._goals, position, aborted)
        self._client.send_goal_async(goal).add_done_callback(answer)

    def _on_answer(
        self, number: int, position: float, aborted: Callable[[], None], answer: Future
    ) -> None:
        def on_result(result: Future) -> None:
            # A newer goal may abort this one.
            if result.result().status == GoalStatus.STATUS_ABORTED and number == self._goals:
                aborted()

        handle: ClientGoalHandle = answer.result()
        if not handle.accepted:
            self._complain(f"the driver rejected the position {position:g}")
        else:
            handle.get_result_async().add_done_callback(on_result)


class GripperBridge:
    """A command waits a moment for the driver. Later it would be a surprise."""

    def __init__(self, node: Node, wiring: Wiring, gripper: Gripper, complain: Complain) -> None:
        self._gripper, self._complain = gripper, complain
        forward, name = wiring.gripper.kind == "forward", wiring.gripper.name
        self._driver = Forward(node, name) if forward else Action(node, wiring, gripper, complain)
        self._waiting: tuple[float, float] | None = None
        self._width = math.nan
        self._aborted: tuple[float, float] | None = None
        """By when the fingers should be at which position, though the driver has given up."""
        self._retry = every(node, 0.05, self._deliver)
        self._retry.cancel()
        node.create_subscription(JointTrajectory, GRIPPER, self._hear, RELIABLE)

    def fault(self) -> str:
        """Why a command could not be delivered now, or nothing."""
        try:
            return "" if self._driver.ready() else "no gripper driver answers there"
        except InputError as error:
            return str(error)

    def measure(self, position: float) -> None:
        """Take in the joint's position. An abort counts only if the fingers stay too narrow."""
        gripper = self._gripper
        self._width = gripper.width(position)
        if self._aborted and time.monotonic() > self._aborted[0]:
            (_, wanted), self._aborted = self._aborted, None
            if self._width < gripper.width(wanted) - gripper.tolerance:
                text = f"the driver gave up opening to {wanted:g}, and stopped at {position:g}"
                self._complain(f"{text}; check gripper.widths, and what is in the fingers' way")

    def _on_abort(self, position: float) -> None:
        left = (self._gripper.width(position) - self._width) / self._gripper.speed
        if left > 0:
            self._aborted = time.monotonic() + left + SLACK, position

    def _hear(self, trajectory: JointTrajectory) -> None:
        joint, ends = self._gripper.joint, [position for position, _ in self._gripper.widths]
        last = trajectory.points[-1].positions if trajectory.points else []
        if list(trajectory.joint_names) != [joint] or len(last) != 1:
            self._complain(f"ignored a command that is not one position of {joint}")
        elif not min(ends) <= last[0] <= max(ends):
            self._complain(f"ignored the position {last[0]:g}, which is outside gripper.widths")
        else:
            self._waiting = time.monotonic(), last[0]
            self._retry.reset()
            self._deliver()

    def _deliver(self) -> None:
        if self._waiting:
            (since, position), fault = self._waiting, self.fault()
            if not fault:
                self._aborted = None
                self._driver.send(position, partial(self._on_abort, position))
            elif time.monotonic() - since < UNHEARD:
                return
            else:
                self._complain(f"dropped a command: {fault}")
        self._waiting = None
        self._retry.cancel()
