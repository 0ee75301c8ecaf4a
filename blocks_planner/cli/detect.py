"""``detect COLOUR DEPTH`` finds the blocks in a saved pair of images."""

import io
import json
import math
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from PIL.Image import Image

from blocks_planner.episode.parameter_text import pose_text, read_cylinder, read_edges
from blocks_planner.errors import InputError
from blocks_planner.output import check_output, write_whole
from blocks_planner.perception.colours import colour_name
from blocks_planner.perception.cube import Array
from blocks_planner.perception.detector import Detector
from blocks_planner.perception.image_files import load_colour, load_depth
from blocks_planner.perception.optics import Camera
from blocks_planner.perception.overlay import overlay
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.scene import ground
from blocks_planner.perception.snapshot import Crop, Snapshot, snapshot, top_pixel

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
SQUARE = 0.15
"""The share by which the focal lengths may differ. More means numbers in another order."""
T = TypeVar("T")


def configure(parser: ArgumentParser) -> None:
    """Add the command's arguments."""
    option = parser.add_argument
    option("colour", metavar="COLOUR", type=Path, help="the colour image")
    option("depth", metavar="DEPTH", type=Path, help="its depth: a 16-bit PNG, a TIFF or a .npy")
    option(
        "--intrinsics",
        metavar=("FX", "FY", "CX", "CY"),
        nargs=4,
        type=float,
        required=True,
        help="the colour camera's focal lengths and centre, in pixels",
    )
    option(
        "--size",
        metavar="EDGE|LxWxH",
        nargs="+",
        default=[],
        help="the boxes to look for, in metres",
    )
    option(
        "--cylinder",
        metavar="DIAMETERxHEIGHT",
        nargs="+",
        default=[],
        help="the upright cylinders to look for, in metres",
    )
    option(
        "--crop",
        metavar=("X0", "Y0", "X1", "Y1"),
        nargs=4,
        type=int,
        help="look only in this part of the image",
    )
    option(
        "--depth-unit",
        metavar="METRES",
        type=float,
        help="of a value of the depth (default: 0.001, or 1 for floating point)",
    )
    option("--arm", metavar="NAME|FILE", help="an arm in view, which gives the camera's pose")
    option("--urdf", metavar="FILE", type=Path, help="in place of that arm's own")
    option("--joints", metavar="Q", nargs="+", type=float, help="of that arm (default: its home)")
    option("--picture", metavar="FILE", type=Path, help="draw the result: .png or .jpg")
    option("--overwrite", action="store_true", help="replace that file if it exists")
    option("--json", action="store_true", help="print one JSON object")


def main(args: Namespace) -> int:
    """Run the command, and return its exit status."""
    if not (args.size or args.cylinder):
        raise InputError("say what to look for, as with --size 0.025 0.038")
    detector = Detector(
        kinds=[_read("--size", read_edges, text) for text in args.size],
        cylinders=[_read("--cylinder", read_cylinder, text) for text in args.cylinder],
    )
    if args.depth_unit is not None and not 0 < args.depth_unit <= 1:
        raise InputError("--depth-unit is in metres, above 0 and at most 1: 0.001 for millimetres")
    if args.picture:
        if args.picture.suffix.lower() not in FORMATS:
            raise InputError(f"--picture writes a .png or a .jpg file, not {args.picture}")
        check_output(args.picture, [args.colour, args.depth], args.overwrite)
    colour, depth = load_colour(args.colour), load_depth(args.depth, args.depth_unit)
    if colour.shape[:2] != depth.shape:
        raise InputError(
            f"the colour image is {colour.shape[1]}x{colour.shape[0]} and the depth "
            f"{depth.shape[1]}x{depth.shape[0]}; give depth that is aligned to the colour"
        )
    camera = _camera(args.intrinsics, depth.shape[1], depth.shape[0])
    found = snapshot(camera, colour, depth, detector, _crop(args.crop, camera), _arm(args))
    if args.picture:
        _save(overlay(found.camera, colour, found.blocks), args.picture)
    result = _described(found)
    print(json.dumps(result) if args.json else _text(result))
    if not found.blocks:
        height = f"the table seems to be {found.camera.pose.position[2]:.3f} m away"
        print(
            f"{height}; if that is wrong, set --depth-unit, or else check --size", file=sys.stderr
        )
    if args.arm and not args.json:
        print(f"the camera is at about {pose_text(found.camera.pose)}")
    return 0


def _read(flag: str, read: Callable[[str], T], text: str) -> T:
    try:
        return read(text)
    except InputError as error:
        raise InputError(f"{flag} {text[:40]}: {error.cause}") from None


def _arm(args: Namespace) -> Array | None:
    if args.arm is None:
        if args.joints or args.urdf:
            raise InputError("--joints and --urdf go with --arm")
        return None
    from blocks_planner.episode.arm_surface import ArmSurface
    from blocks_planner.motion.profile import load_arm

    arm = load_arm(args.arm, args.urdf)
    joints = args.joints or arm.home
    if len(joints) != len(arm.joints) or not all(abs(q) < 4 * math.pi for q in joints):
        raise InputError(f"--joints takes radians, one for each of {', '.join(arm.joints)}")
    return ArmSurface(arm).at(dict(zip(arm.joints, joints, strict=True)))


def _camera(intrinsics: list[float], width: int, height: int) -> Camera:
    fx, fy, cx, cy = intrinsics
    if not (width / 10 < fx < math.inf and abs(fy - fx) < SQUARE * fx):
        raise InputError("--intrinsics begins with two focal lengths in pixels, such as 910 910")
    if not (0 < cx < width and 0 < cy < height):
        raise InputError(
            f"--intrinsics puts the centre at {cx:g}, {cy:g}, outside the {width}x{height} image; "
            "are they for another resolution?"
        )
    return Camera(width, height, (fx, fy), (cx, cy), Pose((0.0, 0.0, 0.0)))


def _crop(crop: list[int] | None, camera: Camera) -> Crop | None:
    if crop is None:
        return None
    left, top, right, bottom = crop
    if not (0 <= left < right <= camera.width and 0 <= top < bottom <= camera.height):
        raise InputError(
            f"--crop is the left, top, right and bottom of a part of the "
            f"{camera.width}x{camera.height} image"
        )
    return left, top, right, bottom


def _save(picture: Image, path: Path) -> None:
    data = io.BytesIO()
    picture.save(data, FORMATS[path.suffix.lower()])
    write_whole({path: data.getvalue()})


def _described(found: Snapshot) -> dict[str, Any]:
    boxes = {name: block.box for name, block in found.blocks.items()}
    poses, sizes = {n: box.pose for n, box in boxes.items()}, {n: b.size for n, b in boxes.items()}
    blocks = {
        name: {
            "position": _rounded(block.box.pose.position, 5),
            "orientation": _rounded(block.box.pose.orientation, 6),
            "size": block.box.size,
            "shape": "cylinder" if block.round else "box",
            "colour": block.colour and colour_name(block.colour),
            "pixel": _rounded(top_pixel(found.camera, block.box), 1),
            "seen": not block.covered,
            "inferred": block.inferred,
        }
        for name, block in sorted(found.blocks.items())
    }
    position, orientation = found.camera.pose
    return {
        "atoms": sorted(map(str, ground(poses, 0.0, sizes=sizes).atoms)),
        "blocks": blocks,
        "camera": {"position": _rounded(position, 5), "orientation": _rounded(orientation, 6)},
    }


def _rounded(values: tuple[float, ...], digits: int) -> list[float]:
    return [round(value, digits) + 0.0 for value in values]


def _text(result: dict[str, Any]) -> str:
    blocks, height = result["blocks"], result["camera"]["position"][2]
    lines = [f"the table is {height:.3f} m below the camera; blocks found: {len(blocks)}"]
    if not blocks:
        return lines[0]
    row = "{:10} {:>17} {:>7} {:>7} {:>6} {:>11}  {}".format
    lines.append(row("block", "size", "x", "y", "z", "pixel", ""))
    for name, block in blocks.items():
        size = "x".join(f"{edge:g}" for edge in block["size"])
        if block["shape"] == "cylinder":
            size = "round {1:g}x{2:g}".format(*block["size"])
        position = (f"{value:.3f}" for value in block["position"])
        note = "inferred" if block["inferred"] else "" if block["seen"] else "covered"
        lines.append(row(name, size, *position, "{:.0f}, {:.0f}".format(*block["pixel"]), note))
    lines += [atom for atom in result["atoms"] if atom.startswith("on(")]
    return "\n".join(line.rstrip() for line in lines)
