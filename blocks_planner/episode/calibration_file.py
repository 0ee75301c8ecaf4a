"""The file beside a profile in which ``calibrate`` stores its result."""

import json
import zlib
from pathlib import Path

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from blocks_planner.document import read_document
from blocks_planner.episode.wiring import load_wiring
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.profile import profile_path, read_frame
from blocks_planner.motion.table import EXTENT
from blocks_planner.output import write_whole
from blocks_planner.perception.calibration import Calibration

VERSION = 1
HEADER = """\
# Measured by blocks-planner calibrate, and used with the profile of this name. Delete it to go
# without. `camera` takes a reported pose to the true one. Metres and radians.
"""
HIGHEST, STEEPEST = 0.1, 0.1
"""Metres, and metres a metre. No table that ``calibrate`` finds is further off."""
DIGITS = 6


def calibration_path(profile: str) -> Path:
    """``my_arm.calibration.yaml`` for ``my_arm.yaml``."""
    path = profile_path(profile)
    return path.with_name(f"{path.stem}.calibration.yaml")


def store_calibration(profile: str, arm: Arm, calibration: Calibration) -> Path:
    """Replace the file whole, and return it."""

    def plain(numbers: object) -> object:
        return np.round(np.asarray(numbers, float), DIGITS).tolist()

    position, orientation = calibration.camera
    rpy = Rotation.from_quat(orientation).as_euler("xyz")
    document = {
        "version": VERSION,
        "camera": {"position": plain(position), "rpy": plain(rpy)},
        "table": {key: plain(getattr(calibration, key)) for key in ("middle", "height", "slope")},
        "residual": plain(calibration.residual),
        "frames": _fingerprint(profile, arm),
    }
    path = calibration_path(profile)
    write_whole({path: HEADER + yaml.safe_dump(document, sort_keys=False, default_flow_style=None)})
    return path


def stored_calibration(profile: str, arm: Arm) -> Calibration | None:
    """None if there is no file. One that was measured with other frames is refused."""
    if not (path := calibration_path(profile)).exists():
        return None
    fields = read_document(path).mapping(["version", "camera", "table", "residual", "frames"])
    if fields["version"].integer(1) > VERSION:
        raise fields["version"].error("this calibration needs a later release of blocks_planner")
    if fields["frames"].integer(0) != _fingerprint(profile, arm):
        raise fields["frames"].error(
            "the profile's base, tool, cameras or blocks' offset have changed since this was "
            "measured; delete this file, and run blocks-planner calibrate again"
        )
    table = fields["table"].mapping(["middle", "height", "slope"])
    x, y = table["middle"].vector(2, -EXTENT, EXTENT)
    along_x, along_y = table["slope"].vector(2, -STEEPEST, STEEPEST)
    return Calibration(
        (x, y),
        read_frame(fields["camera"].mapping(["position", "rpy"])),
        table["height"].number(-HIGHEST, HIGHEST),
        (along_x, along_y),
        residual=fields["residual"].number(0.0),
    )


def _fingerprint(profile: str, arm: Arm) -> int:
    """Of the poses that the correction comes on top of."""
    wiring = load_wiring(profile)
    poses = [arm.base, arm.tool, *(pose for _, pose in sorted(wiring.cameras.items()))]
    numbers = [*wiring.blocks.offset, *(n for pose in poses for part in pose for n in part)]
    return zlib.crc32(json.dumps([round(n * 10**DIGITS) for n in numbers]).encode())
