"""An episode as ROS 2 messages in an MCAP file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

FRAME = "base_link"
FLOAT32 = 7  # in a PointField
STORE = get_typestore(Stores.ROS2_HUMBLE)


def make(kind: str, *fields: Any) -> Any:
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def header(stamp: int) -> Any:
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp, 10**9)), FRAME)


def joint_state(stamp: int, names: list[str], positions: Any) -> Any:
    nothing = np.zeros(0)
    values = np.array(positions, np.float64)
    return make("sensor_msgs/JointState", header(stamp), names, values, nothing, nothing)


def point(stamp: int, place: Any) -> Any:
    at = make("geometry_msgs/Point", *map(float, place))
    return make("geometry_msgs/PointStamped", header(stamp), at)


def cloud(stamp: int, points: Any) -> Any:
    fields = [make("sensor_msgs/PointField", "xyz"[i], 4 * i, FLOAT32, 1) for i in range(3)]
    data = np.ascontiguousarray(points, "<f4").view(np.uint8).ravel()
    layout = 1, len(points), fields, False, 12, len(data)
    return make("sensor_msgs/PointCloud2", header(stamp), *layout, data, True)


def messages(request: dict[str, Any], folder: Path) -> Iterator[tuple[str, int, Any]]:
    """Each with its topic and its time in nanoseconds."""
    names, joints = request["coordinates"], request["joint_count"]
    # A rig's soft commands may be pressures, so they are not named as a shape.
    channels = names[:joints] + [
        f"segment{i // 3 + 1}_command{i % 3 + 1}" for i in range(len(names) - joints)
    ]
    shapes = {
        "joints": (joints,),
        "backbone": (request["backbone_points"], 3),
        "command": (len(names),),
    }
    frames = np.fromfile(folder / "frames", [(name, "f4", shapes[name]) for name in shapes])
    yield "goal", 0, point(0, np.fromfile(folder / "goal", "f4"))
    if len(scene := np.fromfile(folder / "scene", "f4").reshape(-1, 3)):
        yield "scene", 0, cloud(0, scene)
    for number, frame in enumerate(frames):
        stamp = number * round(request["period"] * 1e6) * 1000
        yield "joint_states", stamp, joint_state(stamp, names[:joints], frame["joints"])
        yield "backbone", stamp, cloud(stamp, frame["backbone"])
        yield "tip", stamp, point(stamp, frame["backbone"][-1])
        if number + 1 < len(frames):
            yield "commands", stamp, joint_state(stamp, channels, frame["command"])


def write(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Leaves episode.mcap in the folder."""
    bag = folder / "bag"
    links: dict[str, Any] = {}
    with Writer(bag, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        for topic, stamp, message in messages(request, folder):
            kind = message.__msgtype__
            if topic not in links:
                links[topic] = writer.add_connection(f"/thread/{topic}", kind, typestore=STORE)
            writer.write(links[topic], stamp, STORE.serialize_cdr(message, kind))
    next(bag.glob("*.mcap")).rename(folder / "episode.mcap")
    return {}
