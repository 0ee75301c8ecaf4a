"""Message packages that only some robots need."""

from importlib import import_module
from typing import Any

from blocks_planner.errors import InputError


def interface(name: str) -> Any:
    """The class that ROS calls ``name``, such as ``tf2_msgs/msg/TFMessage``."""
    package, folder, kind = name.split("/")
    try:
        return getattr(import_module(f"{package}.{folder}"), kind)
    except (ImportError, AttributeError):
        debian = f"ros-$ROS_DISTRO-{package.replace('_', '-')}"
        raise InputError(f"this needs {name}: sudo apt install {debian}") from None
