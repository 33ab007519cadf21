"""ROS's depth images, clouds and intrinsics, as the files that `thread` reads."""

import io
from typing import Any

import numpy as np

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED = "sensor_msgs/msg/CompressedImage"
CLOUD = "sensor_msgs/msg/PointCloud2"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
TYPES = {IMAGE, COMPRESSED, CLOUD}  # that may show a scene

DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4", "64FC1": "f8"}
FIELD_TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"], start=1))
PNG_SIGNATURE = b"\x89PNG"
# compressed_depth_image_transport writes its settings in so many bytes before the PNG.
TRANSPORT_HEADER = 12


class MessageError(Exception):
    """A message cannot be read as what its type says."""


def shows_depth(topic: str, kind: str, message: Any) -> bool:
    """Infrared and thermal images are of 16 bits too, so an image's topic must say `depth`."""
    if kind == CLOUD:
        return True
    if kind == COMPRESSED:
        return "compressedDepth" in message.format
    return message.encoding in DEPTH_TYPES and "depth" in topic.lower()


def _grid(message: Any, code: str, offset: int, strides: tuple[int, int]) -> Any:
    stored = np.dtype((">" if message.is_bigendian else "<") + code)
    shape = message.height, message.width
    if strides[0] < message.width * strides[1] or len(message.data) < message.height * strides[0]:
        raise MessageError(f"its {len(message.data)} bytes are not {shape[0]} rows of {shape[1]}")
    if offset + stored.itemsize > strides[1]:
        raise MessageError("a field lies outside its point")
    return np.ndarray(shape, stored, message.data, offset, strides).astype(code)


def depths(image: Any) -> Any:
    """[height, width], as the image stores them."""
    if image.encoding not in DEPTH_TYPES:
        raise MessageError(f"its encoding is {image.encoding}; depths are 16UC1 or 32FC1")
    code = DEPTH_TYPES[image.encoding]
    return _grid(image, code, 0, (image.step, np.dtype(code).itemsize))


def _points(cloud: Any) -> Any:
    fields = {field.name: field for field in cloud.fields if field.datatype in FIELD_TYPES}
    if not set("xyz") <= fields.keys():
        raise MessageError("it lacks the fields x, y and z")
    # Some drivers leave a single row's step unset.
    step = cloud.row_step if cloud.height > 1 else cloud.width * cloud.point_step
    axes = [
        _grid(cloud, FIELD_TYPES[field.datatype], field.offset, (step, cloud.point_step))
        for field in map(fields.__getitem__, "xyz")
    ]
    points = np.stack(axes, axis=-1)
    return points if cloud.height > 1 else points[0]


def _png(image: Any) -> bytes:
    png = image.data[TRANSPORT_HEADER:].tobytes()
    if not (image.format.startswith("16UC1") and png.startswith(PNG_SIGNATURE)):
        raise MessageError(f"it is '{image.format}'; record the raw topic, or 16UC1 as PNG")
    return png


def is_empty(kind: str, message: Any) -> bool:
    return len(message.data) == 0 if kind == COMPRESSED else message.width * message.height == 0


def as_file(kind: str, message: Any) -> tuple[str, bytes]:
    """An extension, and the content."""
    if kind == COMPRESSED:
        return ".png", _png(message)
    content = io.BytesIO()
    np.save(content, _points(message) if kind == CLOUD else depths(message))
    return ".npy", content.getvalue()


def intrinsics(info: Any) -> dict[str, Any]:
    """A CameraInfo as `--camera-info` takes it. ROS 1 names its matrices in capitals."""
    matrices = {
        name: [float(value) for value in getattr(info, name if hasattr(info, name) else capital)]
        for name, capital in zip("kpd", "KPD", strict=True)
    }
    window = {name: getattr(info.roi, name) for name in ("x_offset", "y_offset", "width", "height")}
    scalars = {name: getattr(info, name) for name in ("width", "height", "binning_x", "binning_y")}
    if any(matrices["d"]):
        scalars["distortion_model"] = info.distortion_model
    return scalars | matrices | {"roi": window}
