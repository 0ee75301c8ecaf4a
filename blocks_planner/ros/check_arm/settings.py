"""What the parameters of a ros2_control controller mean for the loop. It needs no ROS.

They are those of ros2_controllers from Humble on, by their dotted names. Any may be absent.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from blocks_planner.motion.arm import Arm
from blocks_planner.ros.check_arm.finding import Finding

Parameters = Mapping[str, Any]
FROM_DESIRED = ("interpolate_from_desired_state", "open_loop_control")
"""One setting, under its present name and under Humble's."""
NAMES = (
    *FROM_DESIRED,
    "allow_partial_joints_goal",
    "command_interfaces",
    "constraints",
    "interpolation_method",
    "joint",
    "joints",
    "max_effort_interface",
    "max_velocity_interface",
    "state_interfaces",
    "update_rate",
)
"""The parameters that are read, with all that are below them."""
LEAST_RATE = 50


def arm_findings(name: str, parameters: Parameters, arm: Arm) -> Iterator[Finding]:
    """On the arm's controller, which is the node ``name``."""
    yield from _joints("arm", name, parameters, arm.joints)
    yield from _rate(name, parameters)
    yield from _restart(name, parameters)
    yield from _tolerances(name, parameters, arm)
    if parameters.get("interpolation_method") == "none":
        text = f"{name} jumps from point to point of a trajectory"
        yield Finding("fault", "arm", f"{text}; set its interpolation_method to splines")


def gripper_findings(name: str, parameters: Parameters, arm: Arm) -> Iterator[Finding]:
    """On the gripper's controller, which is the node ``name``."""
    joint = arm.gripper.joint
    yield from _joints("gripper", name, parameters, (joint,))
    if parameters.get("max_velocity_interface") == "":
        text = f"{name} has no max_velocity_interface, so gripper.speed has no effect"
        yield Finding("warning", "gripper", f"{text}; set the fingers' speed in the driver")
    if any(_aborting(parameters, kind, (joint,)) for kind in ("trajectory", "goal")):
        text = f"the 'constraints' of {name} abort when a block stops the fingers"
        advice = f"that loosens the grip, so set those of {joint} to 0"
        yield Finding("warning", "gripper", f"{text}; {advice}")


def _joints(
    subject: str, name: str, parameters: Parameters, wanted: tuple[str, ...]
) -> Iterator[Finding]:
    driven = parameters.get("joints") or list(filter(None, [parameters.get("joint")]))
    extra = set() if parameters.get("allow_partial_joints_goal") else set(driven) - set(wanted)
    if driven and (extra or set(wanted) - set(driven)):
        text = f"{name} drives {', '.join(driven)}; it must have exactly {', '.join(wanted)}"
        yield Finding("fault", subject, text)


def _rate(name: str, parameters: Parameters) -> Iterator[Finding]:
    rate, commands = parameters.get("update_rate"), parameters.get("command_interfaces")
    if rate and commands:
        text = f"{name} commands {' and '.join(commands)} at {rate} Hz"
        if rate < LEAST_RATE:
            text += f", so a brake can start {1 / rate:.2g} s late"
            yield Finding("warning", "arm", f"{text}; raise update_rate to {LEAST_RATE} or more")
        else:
            yield Finding("ok", "arm", text)


def _restart(name: str, parameters: Parameters) -> Iterator[Finding]:
    """Where the controller starts a trajectory that replaces a running one, as a brake does."""
    settings = [setting for setting in FROM_DESIRED if setting in parameters]
    if chosen := [setting for setting in settings if parameters[setting]]:
        yield Finding("ok", "arm", f"a brake starts from the last command, by {chosen[0]}")
    elif settings and "velocity" in parameters.get("state_interfaces", ()):
        text = f"a brake starts from the measured state; if the servos lag, set {settings[0]}"
        yield Finding("ok", "arm", text)
    elif settings:
        text = f"{name} reads no velocity, so it starts a brake as if the arm stood still"
        advice = f"add velocity to its state_interfaces, or set {settings[0]}"
        yield Finding("warning", "arm", f"{text}; {advice}")


def _tolerances(name: str, parameters: Parameters, arm: Arm) -> Iterator[Finding]:
    """A controller that is stricter than the profile stops the arm before the executor would."""
    if not any(key.startswith("constraints.") for key in parameters):
        return
    strict = False
    for kind, place, key, allowed in (
        ("trajectory", "path", "path_tolerance", arm.path_tolerance),
        ("goal", "target", "goal_tolerance", arm.goal_tolerance),
    ):
        tolerance, joint = min(_aborting(parameters, kind, arm.joints), default=(allowed, ""))
        if tolerance < allowed:
            strict = True
            text = f"{name} aborts once {joint} is {tolerance:g} rad off its {place}"
            advice = f"raise constraints.{joint}.{kind} to the profile's {key}, {allowed:g}"
            yield Finding("warning", "arm", f"{text}; {advice}")
    if not strict:
        yield Finding(
            "ok", "arm", "its 'constraints' are no stricter than the profile's tolerances"
        )


def _aborting(
    parameters: Parameters, kind: str, joints: tuple[str, ...]
) -> list[tuple[float, str]]:
    """The tolerances in force. Zero turns one off, and those of the goal need a goal_time."""
    if kind == "goal" and not parameters.get("constraints.goal_time"):
        return []
    tolerances = ((parameters.get(f"constraints.{joint}.{kind}", 0.0), joint) for joint in joints)
    return [(tolerance, joint) for tolerance, joint in tolerances if tolerance > 0]
