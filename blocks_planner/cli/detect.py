"""``detect COLOUR DEPTH`` finds the blocks in a saved pair of images."""

import io
import json
import math
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from PIL.Image import Image

from blocks_planner.episode.parameter_text import read_edges
from blocks_planner.errors import InputError
from blocks_planner.output import check_output, write_whole
from blocks_planner.perception.colours import colour_name
from blocks_planner.perception.image_files import load_colour, load_depth
from blocks_planner.perception.optics import Camera
from blocks_planner.perception.overlay import overlay
from blocks_planner.perception.pose import Pose, Vector
from blocks_planner.perception.scene import ground
from blocks_planner.perception.snapshot import Crop, Snapshot, snapshot, top_pixel

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}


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
        required=True,
        help="the blocks to look for, in metres",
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
    option("--picture", metavar="FILE", type=Path, help="draw the result: .png or .jpg")
    option("--overwrite", action="store_true", help="replace that file if it exists")
    option("--json", action="store_true", help="print one JSON object")


def main(args: Namespace) -> int:
    """Run the command, and return its exit status."""
    kinds = [_edges(text) for text in args.size]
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
    found = snapshot(camera, colour, depth, kinds, _crop(args.crop, camera))
    if args.picture:
        _save(overlay(found.camera, colour, found.blocks), args.picture)
    result = _described(found)
    print(json.dumps(result) if args.json else _text(result))
    return 0


def _edges(text: str) -> Vector:
    try:
        return read_edges(text)
    except InputError as error:
        raise InputError(f"--size {text[:40]}: {error.cause}") from None


def _camera(intrinsics: list[float], width: int, height: int) -> Camera:
    fx, fy, cx, cy = intrinsics
    if not (width / 10 < fx < math.inf and fx / 2 < fy < 2 * fx):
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
        return f"{lines[0]}\nif that height is wrong, set --depth-unit; else check --size"
    row = "{:10} {:>17} {:>7} {:>7} {:>6} {:>11}  {}".format
    lines.append(row("block", "size", "x", "y", "z", "pixel", ""))
    for name, block in blocks.items():
        size = "x".join(f"{edge:g}" for edge in block["size"])
        position = (f"{value:.3f}" for value in block["position"])
        note = "inferred" if block["inferred"] else "" if block["seen"] else "covered"
        lines.append(row(name, size, *position, "{:.0f}, {:.0f}".format(*block["pixel"]), note))
    lines += [atom for atom in result["atoms"] if atom.startswith("on(")]
    return "\n".join(line.rstrip() for line in lines)
