"""ROS 2 bags from Foxglove's MCAP writer, which shares no code with our reader."""

import numpy as np
from mcap_ros2.writer import Writer
from trimesh import transformations

import depth_views as views

SECOND = 10**9
EPOCH = 1_700_000_000 * SECOND
TYPES = {
    "builtin_interfaces/Time": "int32 sec,uint32 nanosec",
    "std_msgs/Header": "builtin_interfaces/Time stamp,string frame_id",
    "geometry_msgs/Vector3": "float64 x,float64 y,float64 z",
    "geometry_msgs/Quaternion": "float64 x,float64 y,float64 z,float64 w",
    "geometry_msgs/Transform": "geometry_msgs/Vector3 translation,"
    "geometry_msgs/Quaternion rotation",
    "geometry_msgs/TransformStamped": "std_msgs/Header header,string child_frame_id,"
    "geometry_msgs/Transform transform",
    "tf2_msgs/TFMessage": "geometry_msgs/TransformStamped[] transforms",
    "sensor_msgs/Image": "std_msgs/Header header,uint32 height,uint32 width,string encoding,"
    "uint8 is_bigendian,uint32 step,uint8[] data",
    "sensor_msgs/CompressedImage": "std_msgs/Header header,string format,uint8[] data",
    "sensor_msgs/RegionOfInterest": "uint32 x_offset,uint32 y_offset,uint32 height,uint32 width,"
    "bool do_rectify",
    "sensor_msgs/CameraInfo": "std_msgs/Header header,uint32 height,uint32 width,"
    "string distortion_model,float64[] d,float64[9] k,float64[9] r,float64[12] p,uint32 binning_x,"
    "uint32 binning_y,sensor_msgs/RegionOfInterest roi",
    "sensor_msgs/PointField": "string name,uint32 offset,uint8 datatype,uint32 count",
    "sensor_msgs/PointCloud2": "std_msgs/Header header,uint32 height,uint32 width,"
    "sensor_msgs/PointField[] fields,bool is_bigendian,uint32 point_step,uint32 row_step,"
    "uint8[] data,bool is_dense",
    "sensor_msgs/JointState": "std_msgs/Header header,string[] name,float64[] position,"
    "float64[] velocity,float64[] effort",
}


def needs(kind):
    direct = [other for other in TYPES if f"{other} " in TYPES[kind].replace("[]", "")]
    return list(dict.fromkeys(direct + [deeper for other in direct for deeper in needs(other)]))


def definition(kind):
    parts = [TYPES[kind]] + [f"{'=' * 80},MSG: {other},{TYPES[other]}" for other in needs(kind)]
    return "\n".join(parts).replace(",", "\n") + "\n"


def matrix(pose):
    result = transformations.quaternion_matrix(np.roll(pose[3:], 1))
    result[:3, 3] = pose[:3]
    return result


def stamp(seconds):
    return EPOCH + round(seconds * SECOND)


def header(seconds, frame):
    whole, rest = divmod(stamp(seconds), SECOND)
    return {"stamp": {"sec": whole, "nanosec": rest}, "frame_id": frame}


class Bag:
    """Takes messages in any order of time, and writes them as its `with` ends."""

    def __init__(self, path):
        self.path, self.messages = path, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.path.open("wb") as stream, Writer(stream) as writer:
            schemas = {
                kind: writer.register_msgdef(kind.replace("/", "/msg/"), definition(kind))
                for kind in {message[2] for message in self.messages}
            }
            for seconds, topic, kind, fields in sorted(self.messages, key=lambda item: item[0]):
                writer.write_message(topic, schemas[kind], fields, stamp(seconds), stamp(seconds))

    def add(self, topic, kind, seconds, frame, **fields):
        fields["header"] = header(seconds, frame)
        self.messages.append((seconds, topic, f"sensor_msgs/{kind}", fields))

    def transform(self, parent, child, pose, seconds=None):
        """`pose` is a matrix. With no time it is static."""
        turn = transformations.quaternion_from_matrix(pose).tolist()
        placed = {
            "translation": dict(zip("xyz", pose[:3, 3].tolist(), strict=True)),
            "rotation": dict(zip("wxyz", turn, strict=True)),
        }
        one = {"header": header(seconds or 0, parent), "child_frame_id": child, "transform": placed}
        topic = "/tf_static" if seconds is None else "/tf"
        self.messages.append((seconds or 0, topic, "tf2_msgs/TFMessage", {"transforms": [one]}))

    def camera(self, topic="/camera/depth/camera_info", frame="optical"):
        k = np.array(
            [[views.FOCAL, 0, views.WIDTH - 1], [0, views.FOCAL, views.HEIGHT - 1], [0, 0, 2]]
        )
        k = k * [1, 1, 0.5]
        p = np.column_stack([k, np.zeros(3)])
        lens = {"k": k.ravel().tolist(), "r": [0.0] * 9, "p": p.ravel().tolist(), "d": [0.0] * 5}
        size = {"height": views.HEIGHT, "width": views.WIDTH}
        self.add(topic, "CameraInfo", 0, frame, distortion_model="plumb_bob", **size, **lens)

    def image(
        self, seconds, values, topic="/camera/depth/image_rect_raw", frame="optical", spare=0
    ):
        """Each row ends with so many `spare` values."""
        rows = np.pad(values, ((0, 0), (0, spare)), constant_values=7).astype(values.dtype)
        self.add(
            topic,
            "Image",
            seconds,
            frame,
            height=len(rows),
            width=values.shape[1],
            encoding={"u": "16UC1", "f": "32FC1"}[rows.dtype.kind],
            is_bigendian=int(rows.dtype.byteorder == ">"),
            step=rows[0].nbytes,
            data=rows.tobytes(),
        )


def millimetres(depths):
    return np.round(1000 * np.where(depths < 6, depths, 0)).astype(np.uint16)
