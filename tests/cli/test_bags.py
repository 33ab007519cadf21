"""ROS bags as scenes, against the files that they were made from; and an episode as MCAP."""

import io
import os

import h5py
import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from PIL import Image
from rosbags.convert import convert
from trimesh import transformations

import depth_views as views
import scans
from bags import Bag, matrix, millimetres

HOLE = np.array([0.1, 0.35, 0.08])
MOUNT = transformations.compose_matrix(angles=(0.3, -0.2, 1), translate=(0.02, -0.03, 0.05))
AHEAD = matrix(views.AHEAD)
WALL = views.cast(views.AHEAD, [views.BACKDROP], HOLE)


def fixed_camera(bag):
    bag.transform("base_link", "optical", AHEAD)
    bag.camera()


def points_of(thread, depths):
    return views.as_read(thread, views.write(thread.folder, [(views.AHEAD, depths)]))


def test_a_moving_cameras_bag_gives_the_plan_of_its_images_in_every_format(thread):
    seen = [
        (pose, views.cast(pose, [views.BACKDROP], HOLE)) for pose in map(views.moved, (0, 0.1, 0.2))
    ]
    base = transformations.compose_matrix(angles=(0, 0, 2), translate=(30, -4, 0.7))
    with Bag(thread.folder / "scan.mcap") as bag:
        bag.transform("world", "base_link", base)
        bag.transform("tool0", "optical", MOUNT)
        bag.camera()
        bag.image(0.5, millimetres(WALL / 2))  # before TF begins
        for second, (pose, depths) in enumerate(seen, start=1):
            bag.image(second, millimetres(depths))
            bag.image(second, millimetres(depths / 2), topic="/camera/infra/image_raw")
            # The tool turns and slides at a steady rate, and TF misses the image's own moment.
            for late in (-0.01, 0.03):
                off = transformations.rotation_matrix(9 * late, (1, 2, 3))
                off[:3, 3] = late
                tool = base @ matrix(pose) @ np.linalg.inv(MOUNT) @ off
                bag.transform("/world", "tool0", tool, second + late)
    goal = "--goal", "0.9,0.1,0.35"
    thread("plan", views.write(thread.folder, seen), *goal, "-o", "files.h5")
    result = thread.json("plan", "scan.mcap", *goal, "-o", "bag.h5")
    assert (result["bag_views"], result["unplaced_messages"]) == (3, 1)
    assert (result["base_frame"], result["topics"]) == ("base_link", "/camera/depth/image_rect_raw")
    wanted, made = (scans.read(thread.folder / name) for name in ("files.h5", "bag.h5"))
    np.testing.assert_allclose(made["backbone"], wanted["backbone"], atol=1e-4)

    points = views.as_read(thread, "views.yaml")
    for name, storage in (("one.bag", None), ("folder", "sqlite3")):
        convert(
            [thread.folder / "scan.mcap"],
            thread.folder / name,
            storage,
            8,
            None,
            "file",
            None,
            None,
            (),
            (),
            (),
            (),
        )
        np.testing.assert_allclose(views.as_read(thread, name), points, atol=1e-5)
    assert thread.json("holes", "folder")["holes"] == thread.json("holes", "views.yaml")["holes"]


def test_every_encoding_gives_the_same_points_and_a_fixed_camera_its_last_image(thread):
    whole = millimetres(WALL)
    png = io.BytesIO()
    Image.fromarray(whole).save(png, "PNG")
    wanted = points_of(thread, WALL)
    records = np.zeros(len(wanted), [("rgb", "<u4"), ("z", "<f8"), ("y", "<f4"), ("x", "<f4")])
    local = transformations.transform_points(wanted, np.linalg.inv(AHEAD))
    records["x"], records["y"], records["z"] = local.T
    fields = [
        {
            "name": name,
            "offset": offset,
            "datatype": {"u4": 6, "f4": 7, "f8": 8}[kind.str[1:]],
            "count": 1,
        }
        for name, (kind, offset) in records.dtype.fields.items()
    ]
    with Bag(thread.folder / "ALL.MCAP") as bag:
        fixed_camera(bag)
        for second in range(3):
            bag.image(second, millimetres(WALL / 2))
        bag.image(3, whole.astype(">u2"), spare=3)
        bag.image(4, np.where(whole, whole / 1000, np.nan).astype("f4"), topic="/metres/depth")
        compressed = {"format": "16UC1; compressedDepth png", "data": bytes(12) + png.getvalue()}
        bag.add(
            "/camera/depth/image/compressedDepth", "CompressedImage", 5, "optical", **compressed
        )
        layout = {"height": 1, "width": len(records), "fields": fields, "point_step": 20}
        bag.add("/points", "PointCloud2", 6, "optical", **layout, data=records.tobytes())
    np.testing.assert_allclose(
        views.as_read(thread, "ALL.MCAP"), np.tile(wanted, (4, 1)), atol=1e-5
    )
    assert len(views.as_read(thread, "ALL.MCAP", "--topics", "points, /metres/depth")) == 2 * len(
        wanted
    )


def test_the_robot_is_cut_out_only_where_all_of_its_coordinates_are_known(thread):
    scans.write_ply(thread.folder / "wall.ply", scans.wall([HOLE]))
    thread("plan", "wall.ply", "--goal", "0.6,0,0.4", "-o", "plan.h5")
    thread("export", "plan.h5", "-o", "plan.csv")
    names, start = (
        line.split(",")[1:] for line in (thread.folder / "plan.csv").read_text().split()[:2]
    )
    arm = scans.read(thread.folder / "plan.h5")["backbone"][0]
    points = np.vstack([arm[20:], [1, 0.5, 0.5]]).astype("<f4")
    fields = [{"name": "xyz"[i], "offset": 4 * i, "datatype": 7, "count": 1} for i in range(3)]
    for known, left in ((len(names), 1), (6, len(points))):
        with Bag(thread.folder / "arm.mcap") as bag:
            layout = {"height": 1, "width": len(points), "fields": fields, "point_step": 12}
            bag.add("/points", "PointCloud2", 1, "base_link", **layout, data=points.tobytes())
            for late in (-0.1, 0.1):
                positions = [float(value) + late for value in start[:known]]
                bag.add(
                    "/joint_states",
                    "JointState",
                    1 + late,
                    "",
                    name=names[:known][::-1],
                    position=positions[::-1],
                )
        assert len(views.as_read(thread, "arm.mcap")) == left


def test_a_pose_stands_in_for_tf(thread):
    with Bag(thread.folder / "scan.mcap") as bag:
        bag.camera()
        bag.image(1, millimetres(WALL))
    placed = views.as_read(thread, "scan.mcap", "--pose", views.text(views.AHEAD))
    np.testing.assert_array_equal(placed, points_of(thread, WALL))


def stale(bag):
    bag.camera()
    bag.transform("base_link", "optical", AHEAD, 0.5)
    bag.transform("base_link", "optical", matrix(views.moved(0.1)), 1.5)


def on_a_vehicle(bag):
    fixed_camera(bag)
    bag.transform("base_link", "arm_base_link", np.eye(4))


@pytest.mark.parametrize(
    ("fill", "words"),
    [
        (Bag.camera, "no frame base_link; record its TF"),
        (
            lambda bag: bag.transform("base_link", "tool0", AHEAD),
            "does not join optical to base_link",
        ),
        (lambda bag: bag.transform("base_link", "optical", AHEAD, 0.9), "ended 0.100 s earlier"),
        (stale, "optical moved in a gap of 1.00 s"),
        (
            lambda bag: bag.transform("base_link", "optical", AHEAD),
            "record /camera/depth/camera_info",
        ),
        (on_a_vehicle, "either base_link or arm_base_link may be the arm's base"),
    ],
)
def test_an_image_that_cannot_be_placed_is_refused_with_the_cause(thread, fill, words):
    with Bag(thread.folder / "scan.mcap") as bag:
        fill(bag)
        bag.image(1, millimetres(WALL))
    result = thread.json("cloud", "scan.mcap", "-o", "out.ply", code=2)
    assert result["status"] == "bad_bag"
    assert words in result["message"]


def test_damage_and_a_missing_reader_are_named_and_leave_no_file(thread):
    with Bag(thread.folder / "scan.mcap") as bag:
        on_a_vehicle(bag)
        bag.image(1, millimetres(WALL))
    (scratch := thread.folder / "scratch").mkdir()

    def cloud(*flags, code, **variables):
        environment = os.environ | {"TMPDIR": str(scratch)} | variables
        result = thread.json(
            "cloud", *flags, "-o", "out.ply", "--force", code=code, env=environment
        )
        assert not list(scratch.iterdir())
        return result["message"]

    cloud("scan.mcap", "--base-frame", "arm_base_link", code=0)
    (thread.folder / "cut.mcap").write_bytes((thread.folder / "scan.mcap").read_bytes()[:-200])
    assert "cut.mcap: it cannot be read as a bag" in cloud("cut.mcap", code=2)
    assert "set THREAD_PYTHON" in cloud("scan.mcap", code=1, THREAD_PYTHON="false")
    assert "are for a ROS bag" in cloud("out.ply.npy", "--topics", "/points", code=2)


def test_an_episode_exports_as_messages_that_foxgloves_reader_decodes(thread):
    thread("run", "--family", "size", "-o", "episode.h5")
    thread("export", "episode.h5", "-o", "episode.mcap")
    episode, topics = h5py.File(thread.folder / "episode.h5"), {}
    with (thread.folder / "episode.mcap").open("rb") as stream:
        reader = make_reader(stream, decoder_factories=[DecoderFactory()])
        for _, channel, record, message in reader.iter_decoded_messages():
            topics.setdefault(channel.topic.removeprefix("/thread/"), []).append(message)
            assert (
                record.log_time == message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
            )

    def points(message):
        return np.frombuffer(bytes(message.data), "<f4").reshape(message.width, 3)

    states = topics["joint_states"]
    times = [state.header.stamp.sec + state.header.stamp.nanosec / 1e9 for state in states]
    np.testing.assert_allclose(times, episode["time"], atol=1e-6)
    np.testing.assert_array_equal([state.position for state in states], episode["joints"])
    np.testing.assert_array_equal(list(map(points, topics["backbone"])), episode["backbone"])
    np.testing.assert_array_equal(points(topics["scene"][0]), episode["cloud"])
    soft = episode["commands/soft"][()].reshape(len(states) - 1, -1)
    commands = [command.position for command in topics["commands"]]
    np.testing.assert_array_equal(commands, np.hstack([episode["commands/joints"], soft]))
    goal, tip = topics["goal"][0].point, topics["tip"][-1].point
    np.testing.assert_array_equal([goal.x, goal.y, goal.z], episode["goal"])
    np.testing.assert_array_equal([tip.x, tip.y, tip.z], episode["backbone"][-1, -1])
    assert (
        thread.json("export", "episode.h5", "-o", "episode.mcap", code=2)["status"]
        == "output_exists"
    )
