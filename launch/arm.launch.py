"""The planner, the monitor and the executor on a real arm. They start paused and slow."""

from blocks_planner.errors import InputError, unknown
from blocks_planner.ros import launching
from blocks_planner.ros.drivers.nodes import BRIDGE, CAMERA, camera_setup, setup_of
from blocks_planner.ros.executables import MACHINES
from blocks_planner.ros.launching import flag, number
from launch import LaunchDescription

PARTS = {
    "all": (BRIDGE, CAMERA, *MACHINES),
    "robot": (BRIDGE, CAMERA, "monitor_node", "executor_node"),
    "planner": ("planner_node",),
}
ARGUMENTS = {
    "profile": ("", "a profile file, or a built-in name such as ur5e_2f85"),
    "scenario": ("", "a scenario to take the places, obstacles, facts and domain from"),
    "speed": ("", "the share of the arm's limits to use, up to 1 (default: 0.25)"),
    "part": ("all", "all; or robot on one computer and planner on another"),
    "auto_resume": ("", "true goes on unasked after a failure: only for a fenced cell"),
    "use_sim_time": ("false", "follow /clock, for an arm in another simulator"),
    **launching.ARGUMENTS,
    "rviz": ("false", "start RViz"),
}


def start(given):
    if not given["profile"]:
        raise InputError("name the arm: ros2 launch blocks_planner arm.launch.py profile:=FILE")
    if given["part"] not in PARTS:
        raise InputError(unknown("part", given["part"], PARTS))
    parameters, remappings = setup_of(given["profile"], given["urdf"], given["scenario"])
    parameters["use_sim_time"] = flag(given, "use_sim_time")
    chosen = {"speed": number(given, "speed")} if given["speed"] else {}
    if given["auto_resume"]:
        chosen["auto_resume"] = flag(given, "auto_resume")
    machines = launching.machine_nodes(given, parameters | chosen, remappings)
    nodes = dict(zip(MACHINES, machines, strict=True))
    nodes[BRIDGE] = launching.node(BRIDGE, given, parameters, respawn=True)
    if camera := camera_setup(given["profile"], given["urdf"], given["scenario"]):
        own = camera.parameters | {"use_sim_time": parameters["use_sim_time"]}
        nodes[CAMERA] = launching.node(CAMERA, given, own, camera.remappings, respawn=True)
    return [
        *(nodes[name] for name in PARTS[given["part"]] if name in nodes),
        *launching.viewers(given, parameters, remappings),
    ]


def generate_launch_description():
    return LaunchDescription(launching.declared(ARGUMENTS, start))
