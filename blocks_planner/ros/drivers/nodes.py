"""The nodes that arm.launch.py starts, as plain data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from blocks_planner.episode.scenario_file import load_scenario, scenario_path
from blocks_planner.episode.wiring import GRIPPER, JOINTS, POSES, SEEN, load_wiring
from blocks_planner.motion.profile import profile_fields, profile_path, profile_places
from blocks_planner.perception.pose import DEFAULT_BLOCK_SIZE

BRIDGE, CAMERA = "bridge_node", "camera_node"


class Setup(NamedTuple):
    """``remappings`` are for every node but the bridge, which reads the profile's names itself."""

    parameters: dict[str, Any]
    remappings: list[tuple[str, str]]


def setup_of(profile: str, urdf: str = "", scenario: str = "") -> Setup:
    """Raises ``InputError`` for a wrong profile or scenario, before any node has started."""
    profile_fields(profile)
    wiring = load_wiring(profile)
    parameters = {
        "arm": str(profile_path(profile).absolute()),
        "urdf": urdf and str(Path(urdf).expanduser().absolute()),
        "world_frame": wiring.world_frame,
        "trust_simulator": False,
    }
    if scenario:
        load_scenario(scenario, profile_places(profile))
        parameters["scenario"] = str(Path(scenario_path(scenario)).absolute())
    direct = wiring.gripper.kind == "trajectory"
    remappings = [
        ("joint_states", JOINTS),
        ("block_poses", POSES),
        ("gripper_controller/joint_trajectory", wiring.gripper.name if direct else GRIPPER),
    ]
    if wiring.arm_action:
        parameters["arm_action"] = wiring.arm
    else:
        remappings.append(("arm_controller/joint_trajectory", wiring.arm))
    return Setup(parameters, remappings)


def camera_setup(profile: str, urdf: str = "", scenario: str = "") -> Setup | None:
    """That of camera_node, if the profile asks for one."""
    wiring = load_wiring(profile)
    detector, camera = wiring.blocks, wiring.blocks.camera
    if camera is None:
        return None
    pose = [x for at, turn in wiring.cameras.values() for x in (*at, *turn)]
    colours = {name: bytes(round(255 * c) for c in rgb) for name, rgb in camera.colours.items()}
    # The scenario's obstacles are known already. Nothing else of it concerns a real camera.
    parameters = setup_of(profile, urdf, scenario if camera.obstacles else "").parameters | {
        "camera_pose": " ".join(map(str, pose)),
        "colours": ", ".join(f"{name}=#{colour.hex()}" for name, colour in colours.items()),
        "block_size": detector.size or DEFAULT_BLOCK_SIZE,
        "sizes": _sizes_text(detector.sizes),
        "kinds": _sizes_text(camera.kinds),
        "cylinders": _sizes_text(camera.kinds, 2),
        "depth_unit": camera.depth_unit or 0.0,
        "obstacles": camera.obstacles,
    }
    remappings = [
        ("camera/color/image_raw", camera.colour),
        ("camera/depth/image_raw", camera.depth),
        ("camera/color/camera_info", camera.info),
        ("block_poses", SEEN),
        ("joint_states", JOINTS),
    ]
    return Setup(parameters, remappings)


def _sizes_text(sizes: Mapping[str, tuple[float, ...]], lengths: int = 3) -> str:
    chosen = (name for name in sizes if len(sizes[name]) == lengths)
    return ", ".join(f"{name}={'x'.join(map(str, sizes[name]))}" for name in chosen)
