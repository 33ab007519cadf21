"""The node as colcon builds it, in a process of its own, against a client in rclpy."""

import contextlib
import os
import signal
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml
from trimesh import transformations

import depth_views as views
import rigs
import scans
import threadplan as tp

pytest.importorskip("rclpy", reason="needs scripts/ros.sh")
import ros_lab

HOLE = np.array([0.1, 0.35, 0.08])
CAMERA = views.moved(0.1)
UNTURNED = [0, 0, 0, 1]
ALONG_X = [0, 0.5**0.5, 0, 0.5**0.5]  # turns z into x
STRAIGHT = {f"segment{s}_{part}": 0 for s in (1, 2) for part in ("kx", "ky", "strain")}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return ros_lab.build_package(tmp_path_factory.mktemp("workspace"))


@pytest.fixture
def lab():
    with ros_lab.open_lab() as opened:
        yield opened


def bound_addresses(process):
    """Of its UDP sockets, in the kernel's hexadecimal."""
    sockets = set()
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            sockets.add(os.readlink(link))
    rows = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
    return {row[1].split(":")[0] for row in rows if f"socket:[{row[9]}]" in sockets}


def refusal(lab, *goal):
    status = lab.ask(*goal)
    assert status["state"] == "refused"
    return status["reason"], status["message"]


def test_a_cloud_and_a_goal_give_a_trajectory_that_passes_check(program, lab, thread):
    depths = views.cast(CAMERA, [views.BACKDROP], HOLE)
    turn = transformations.quaternion_matrix(np.roll(CAMERA[3:], 1))[:3, :3]
    lab.cloud("/points", "optical", (depths[..., None] * views.rays(CAMERA) @ turn)[depths < 6])
    # The base stands at (3, 2, 1) in the world, turned half round, and the camera is on a slide.
    lab.transform("world", "base_link", [3, 2, 1, 0, 0, 1, 0], static=True)
    lab.transform("slide", "optical", [0, 0, 0, *CAMERA[3:]], static=True)
    goal = [3 - 0.9, 2 - 0.1, 1.35, *(np.array(ALONG_X) * [1, -1, 1, 1])], "world"
    with ros_lab.running_node(program, thread.folder, topics=["/points"], max_age=2) as process:
        lab.wait_for_listeners(process)
        assert bound_addresses(process) == {"0100007F"}
        reason, message = refusal(lab, *goal)
        assert reason == "no_transform" and "does not join optical to base_link" in message
        lab.sources["tf"] = lambda: lab.transform("base_link", "slide", [*CAMERA[:3], *UNTURNED])
        time.sleep(0.5)
        reason, message = refusal(lab, *goal)
        assert reason == "no_joint_state" and "segment1_kx" in message
        lab.soft = STRAIGHT
        time.sleep(0.5)
        assert not lab.trajectories and lab.ask(*goal)["state"] == "planned"
        rigs.wait_until(lambda: lab.trajectories and len(lab.markers[-1].markers) > 2)
        drawn = {marker.ns: marker.points for marker in lab.markers[-1].markers}
        assert not lab.call("execute")

        assert refusal(lab, [0.95, -0.2, 0.35])[0] == "unseen"
        rigs.wait_until(lambda: "unseen" in {marker.ns for marker in lab.markers[-1].markers})
        assert refusal(lab, [0.5, 0, 0.3, 0, 0, 0, 0])[0] == "bad_goal"
        del lab.sources["tf"]
        time.sleep(2)
        reason, message = refusal(lab, *goal)
        assert reason == "stale_transform" and "slide" in message
        process.terminate()
        assert process.wait() == 0

    (trajectory,) = lab.trajectories
    assert trajectory.joint_names == [*ros_lab.JOINTS, *STRAIGHT] and not lab.controller.commands
    configs = np.array([point.positions for point in trajectory.points])
    with h5py.File(thread.folder / "heard.h5", "w") as file:
        file["time"] = list(map(ros_lab.seconds, trajectory.points))
        file["joints"], file["soft"] = configs[:, :6], configs[:, 6:].reshape(-1, 2, 3)
    scene = views.write(thread.folder, [(CAMERA, depths)])
    thread("check", "heard.h5", scene, "-o", "exported.yaml")
    exported = yaml.safe_load((thread.folder / "exported.yaml").read_text())["points"]
    np.testing.assert_allclose(
        [point.velocities for point in trajectory.points],
        [point["velocities"] for point in exported],
        atol=1e-4,
    )
    np.testing.assert_allclose(configs[0], [*scans.HOME, *[0] * 6], atol=1e-6)
    before, tip = tp.Planner(method="no-prior").backbone(configs[-1])[-2:]
    np.testing.assert_allclose(tip, [0.9, 0.1, 0.35], atol=0.005)
    assert (tip - before)[0] / np.linalg.norm(tip - before) > 0.95
    np.testing.assert_allclose([getattr(drawn["tip"][-1], axis) for axis in "xyz"], tip, atol=1e-5)


def test_a_misspelt_parameter_ends_the_node(program, tmp_path, capfd):
    with ros_lab.running_node(program, tmp_path, keepout=[0.0] * 6) as process:
        assert process.wait() == 2
    assert "there is no parameter keepout" in capfd.readouterr().err


def rigid_rig(folder, **changes):
    limits = {
        "speed": 0.25,
        "stale_after": 1,
        "joint_error": 0.5,
        "tip_error": 0.2,
        "patience": 0.5,
    }
    own = {"arm": None, "emulator": None, "driver": {"supplied": True}}
    rig = rigs.write(folder, "ur5-rigid", limits, **own | changes)
    return {"rig": rig, "controller": "/arm", "method": "no-prior", "max_age": 3}


def rests(lab):
    """The last command, once no more come."""
    time.sleep(0.5)
    count = len(lab.controller.commands)
    time.sleep(0.3)
    assert len(lab.controller.commands) == count and not lab.controller.refused
    return lab.controller.commands[-1]


def test_an_arm_moves_only_when_told_and_stops_when_a_topic_is_lost(program, lab, tmp_path):
    arm = tp.Planner("ur5", method="no-prior")
    home = arm.backbone(scans.HOME)[-1]
    near, far = home + np.array([0, 0.08, 0]), home + np.array([0, 0.55, 0])
    above = np.array([0.2, 0.1, 1.6, 1, 0, 0, 0])
    box, shoulder = (near - 0.03, near + 0.03), ((-0.03, -0.03, 0), (0.03, 0.03, 0.1))
    lab.transform("base_link", "optical", above, static=True)
    lab.camera("/top", "optical", views.cast(above, [shoulder]))
    camera = {"kind": "supplied", "mount": "base", "at": above[:3].tolist(), "rpy": [np.pi, 0, 0]}
    camera |= {"position_error": 0.001, "angle_error": 0.001, "noise": 0.001, "stale_after": 1}
    settings = rigid_rig(tmp_path, depth_cameras=[camera])
    settings["topics"] = settings["cameras"] = "/top/image_rect_raw"
    with ros_lab.running_node(program, tmp_path, **settings) as process:
        lab.wait_for_listeners(process)
        assert not lab.call("execute") and lab.ask(near)["state"] == "planned"
        since = len(lab.statuses)
        assert int(lab.statuses[-1]["robot_points"]) > 0
        assert lab.call("stop") and lab.next_status(since, "refused") and not lab.call("execute")

        assert lab.ask(near)["state"] == "planned"
        lab.camera("/top", "optical", views.cast(above, [box]))
        time.sleep(1)
        assert lab.execute()["reason"] == "collision" and not lab.controller.commands
        lab.camera("/top", "optical", views.cast(above))
        time.sleep(1)

        assert lab.ask(near)["state"] == "planned" and not lab.controller.commands
        status = lab.execute()
        assert status["state"] == "done" and (tmp_path / status["episode"]).exists()
        np.testing.assert_allclose(arm.backbone(rests(lab))[-1], near, atol=0.002)

        assert lab.ask(far)["state"] == "planned"
        status = lab.execute(lambda: setattr(lab, "gives_joints", False))
        assert (status["state"], status["reason"]) == ("stopped", "stale_reading")
        assert np.linalg.norm(arm.backbone(rests(lab))[-1] - far) > 0.05

        lab.gives_joints = True
        time.sleep(0.5)
        assert lab.ask(far)["state"] == "planned"
        status = lab.execute(lambda: lab.sources.pop("/top"))
        assert (status["state"], status["reason"]) == ("stopped", "stale_reading")
        assert "camera" in status["message"]
        assert np.linalg.norm(arm.backbone(rests(lab))[-1] - far) > 0.05

        # Something comes to stand at the goal while the arm is on its way there.
        lab.camera("/top", "optical", views.cast(above))
        time.sleep(0.5)
        assert lab.ask(near)["state"] == "planned"
        sent = len(lab.controller.commands)
        status = lab.execute(lambda: lab.camera("/top", "optical", views.cast(above, [box])))
        assert (status["state"], status["reason"]) == ("stopped", "blocked")
        tips = arm.backbone(lab.controller.commands[sent:])[:, -1]
        assert np.linalg.norm(tips - near, axis=1).min() > 0.06

        # On a signal it brakes through its topics before it ends.
        lab.camera("/top", "optical", views.cast(above))
        time.sleep(0.5)
        assert lab.ask(far)["state"] == "planned"
        sent = len(lab.controller.commands)
        assert lab.execute(lambda: process.send_signal(signal.SIGINT))["reason"] == "interrupted"
        assert process.wait() == 0
        assert np.linalg.norm(arm.backbone(rests(lab))[-1] - far) > 0.05
        speeds = np.abs(np.diff(lab.controller.commands[sent:-1], axis=0)).max(axis=1) / 0.05
        assert speeds.max() > 0.12 and speeds[-1] < 0.05


def test_a_controllers_arm_carries_a_soft_arm_on_the_shipped_drivers(program, lab, thread):
    snake = tp.Planner("ur5-snake8", method="no-prior")
    goal = snake.backbone(snake.robot.home)[-1] + [-0.03, 0.08, 0]
    lab.controller.points = [snake.robot.home[:6]]
    with rigs.served(thread, "ur5-snake8") as served:
        rig = {key: value for key, value in served.items() if key not in ("arm", "emulator")}
        (thread.folder / "own.yaml").write_text(
            yaml.safe_dump(rig | {"driver": {"supplied": True}})
        )
        with h5py.File(rig["calibration"], "r+") as file:
            file.attrs["emulated"] = 0
        settings = {"rig": "own.yaml", "controller": "/arm", "method": "no-prior", "max_age": 3}
        with ros_lab.running_node(program, thread.folder, empty_world=True, **settings) as process:
            lab.wait_for_listeners(process)
            assert lab.ask(goal)["state"] == "planned"
            status = lab.execute()
    assert status["state"] == "done"
    with h5py.File(thread.folder / status["episode"]) as file:
        np.testing.assert_allclose(file["backbone"][-1, -1], goal, atol=0.005)
        np.testing.assert_allclose(file["joints"][-1], rests(lab), atol=0.002)
        assert np.ptp(file["joints"], axis=0).max() > 0.02
