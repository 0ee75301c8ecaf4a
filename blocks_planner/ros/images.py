"""Between a camera's ROS messages and arrays. Bad input raises ``InputError``."""

import array
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from blocks_planner.control.images import Images
from blocks_planner.control.messages import Message
from blocks_planner.errors import InputError, unknown
from blocks_planner.perception.image_files import in_metres
from blocks_planner.perception.optics import Camera
from blocks_planner.perception.pose import Pose
from blocks_planner.ros.conversions import to_time

COLOUR, DEPTH, INFO = "camera/color/image_raw", "camera/depth/image_raw", "camera/color/camera_info"
PICTURE = "camera/blocks/image"
SIMULATED_FRAME = "sim_camera_optical_frame"
FRAME_GAP = 0.25
"""The simulator's longest pause. Fast DDS resends a lost piece of an image only with the next."""
QUEUE = 8
"""How many images are kept: for resending, and while one stream runs ahead of the other."""
MAX_PIXELS = 4096 * 3072
_CHANNELS = {"rgb8": (3, 1), "bgr8": (3, -1), "rgba8": (4, 1), "bgra8": (4, -1)}
"""For each encoding, the bytes in a pixel and the direction from red to blue."""
_DEPTHS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
"""For each encoding, the type of a pixel."""
_MODELS = ("plumb_bob", "rational_polynomial")


def colour_of(image: Image) -> NDArray[np.uint8]:
    """Red, green and blue."""
    if image.encoding not in _CHANNELS:
        raise InputError(unknown("colour encoding", image.encoding[:40], _CHANNELS))
    channels, direction = _CHANNELS[image.encoding]
    return np.ascontiguousarray(_pixels(image, "u1", channels)[..., :3][..., ::direction])


def depth_of(image: Image, unit: float | None = None) -> NDArray[np.float32]:
    """Metres, or NaN for none. Without a ``unit``, integers are millimetres."""
    if image.encoding not in _DEPTHS:
        raise InputError(unknown("depth encoding", image.encoding[:40], _DEPTHS))
    return in_metres(_pixels(image, _DEPTHS[image.encoding], 1)[..., 0], unit)


def camera_of(info: CameraInfo, pose: Pose, rectified: bool = False) -> Camera:
    """The camera of the raw images, or of the ``rectified`` ones, as binned and cropped."""
    matrix = np.reshape(info.p if rectified else info.k, (3, -1))
    distortion = () if rectified else tuple(info.d)
    focal, centre = matrix.diagonal()[:2], matrix[:2, 2]
    if not (focal.min() > 0 and math.isfinite(matrix.sum() + sum(distortion))):
        raise InputError("the camera is not calibrated: it gives no focal length")
    if any(distortion) and (info.distortion_model not in _MODELS or any(distortion[8:])):
        raise InputError(
            f"only {' and '.join(_MODELS)} distortion of up to 8 coefficients is undone, not "
            f"'{info.distortion_model[:40]}'; give rectified images, and rectified:=true"
        )
    roi, bins = info.roi, np.maximum((info.binning_x, info.binning_y), 1)
    width, height = ((roi.width or info.width, roi.height or info.height) // bins).tolist()
    (fx, fy), (cx, cy) = focal / bins, (centre - (roi.x_offset, roi.y_offset) + 0.5) / bins - 0.5
    return Camera(width, height, (fx, fy), (cx, cy), pose, distortion)


def to_messages(images: Images, frame: str = SIMULATED_FRAME) -> dict[str, Any]:
    """By topic, as a driver gives them: rgb8, millimetres, and the calibration."""
    camera = images.camera
    header = Header(stamp=to_time(images.stamp), frame_id=frame)
    common = {"header": header, "width": camera.width, "height": camera.height}
    (fx, fy), (cx, cy) = camera.focal, camera.centre
    matrix = np.array([[fx, 0, cx, 0], [0, fy, cy, 0], [0, 0, 1, 0]], dtype=float)
    info = CameraInfo(k=matrix[:, :3].ravel(), r=np.eye(3).ravel(), p=matrix.ravel(), **common)
    info.distortion_model, info.d = "rational_polynomial", [*camera.distortion, *[0.0] * 8][:8]
    millimetres = np.rint(1000 * np.fmax(images.depth, 0)).astype("<u2")
    colour, depth = to_image(images.colour, "rgb8", header), to_image(millimetres, "16UC1", header)
    return {INFO: info, COLOUR: colour, DEPTH: depth}


def to_image(pixels: NDArray[Any], encoding: str, header: Header) -> Image:
    """Rows and columns of pixels, which must be of that ``encoding``."""
    height, width = pixels.shape[:2]
    image = Image(header=header, encoding=encoding, height=height, width=width)
    image.step, image.data = pixels[0].nbytes, array.array("B", pixels.tobytes())
    return image


class ImagePublisher:
    """An observer of an adapter that publishes the ``Images`` it sees."""

    def __init__(self, node: Node) -> None:
        kinds = {INFO: CameraInfo, COLOUR: Image, DEPTH: Image}
        self._publishers = {name: node.create_publisher(kinds[name], name, QUEUE) for name in kinds}

    def __call__(self, message: Message) -> None:
        """Publish ``Images`` as a camera driver would, and ignore other messages."""
        if isinstance(message, Images):
            for name, data in to_messages(message).items():
                self._publishers[name].publish(data)


def _pixels(image: Image, kind: str, channels: int) -> NDArray[Any]:
    """A view of the image as rows, columns and channels, without the padding of its rows."""
    dtype = np.dtype((">" if image.is_bigendian else "<") + kind)
    height, width, step, pixel = image.height, image.width, image.step, channels * dtype.itemsize
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(f"an image has 1 to {MAX_PIXELS:,} pixels, not {width}x{height}")
    if step < width * pixel or len(image.data) < step * height:
        raise InputError(
            f"{len(image.data)} bytes in rows of {step} are no {width}x{height} {image.encoding}"
        )
    strides = (step, pixel, dtype.itemsize)
    return np.ndarray((height, width, channels), dtype, image.data, strides=strides)
