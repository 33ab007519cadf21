"""Placed images and clouds, as a views file that the library reads."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import sensor_messages as sensors
from .transforms import Pose, frame_name


@dataclass
class View:
    topic: str
    kind: str
    message: Any
    pose: Pose  # of the message's frame, in the base's
    camera: Any = None  # an image's CameraInfo
    config: Sequence[float] | None = None  # the robot's at that moment, if it is known


def camera_topic(image_topic: str) -> str:
    """Where image_transport puts an image's CameraInfo."""
    return image_topic.removesuffix("/compressedDepth").rpartition("/")[0] + "/camera_info"


def is_rectified(topic: str) -> bool:
    return "rect" in topic


def write_view(view: View, number: int, joint_count: int, folder: Path) -> dict[str, Any]:
    """Writes its files, and returns its entry in the views file."""
    stem = f"view{number}_" + re.sub(r"\W", "_", frame_name(view.topic), flags=re.ASCII)[-100:]
    extension, content = sensors.as_file(view.kind, view.message)
    (folder / (stem + extension)).write_bytes(content)
    entry: dict[str, Any] = {"file": stem + extension, "pose": view.pose.tolist()}
    if view.config is not None:
        entry["joints"] = view.config[:joint_count]
        entry["soft"] = np.reshape(view.config[joint_count:], (-1, 3)).tolist()
    if view.kind == sensors.CLOUD:
        # A cloud in any other frame may have been moved or merged, and its rays are then unknown.
        return entry | ({"from_sensor": True} if "optical" in view.message.header.frame_id else {})
    (folder / f"{stem}.json").write_text(json.dumps(sensors.intrinsics(view.camera)))
    entry["camera_info"] = f"{stem}.json"
    return entry | ({"rectified": True} if is_rectified(view.topic) else {})


def write_views_file(entries: list[Any], folder: Path) -> None:
    (folder / "views.yaml").write_text(json.dumps({"views": entries}))
