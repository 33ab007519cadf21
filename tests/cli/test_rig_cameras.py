"""Depth cameras on an emulated rig: looking, the watched cell, and users' own cameras."""

import contextlib
import os
import socket
import struct
import threading
import time

import h5py
import numpy as np
import pytest
import yaml

import rigs
from programs import BUILD, ROOT

NAME = "ur5-depth"
CAMERAS = yaml.safe_load((ROOT / "configs/rigs/ur5-depth.yaml").read_text())["depth_cameras"]
SCENE = """
walls: [{distance: 0.85, holes: [{y: 0.15, z: 0.45, diameter: 0.12}]}]
goal: [0.93, 0.15, 0.45]
"""
BALL = {"centre": [0.76, 0.1, 0.43], "radius": 0.04, "at": 1.3}
RUN = ("run", "--rig", "rig.yaml", "--yes", "-o", "episode.h5", "--force")


def write(thread, limits=(), cameras=CAMERAS, **emulator):
    (thread.folder / "scene.yaml").write_text(SCENE)
    limits = {"speed": 0.5} | dict(limits)
    rigs.calibrated(thread.folder, NAME, limits, emulator=emulator, depth_cameras=cameras)


def test_the_tip_camera_finds_a_way_that_the_scan_hides(thread):
    write(thread, cameras=CAMERAS[:1])
    hook = (*RUN, "--family", "two-walls", "--seed", 0)
    assert thread.json(*hook, "--no-camera", code=3)["status"] == "unseen"
    assert thread.json(*hook)["collision"] is False


def test_the_arm_waits_for_a_ball_that_it_would_have_hit(thread):
    write(thread, intruders=[BALL | {"lasts": 2.5}])
    blind = thread.json(*RUN, "scene.yaml", "--no-camera", code=3)
    assert blind["collision"]
    watched = thread.json(*RUN, "scene.yaml")
    assert watched["collision"] is False


def test_a_given_plan_waits_too_and_stops_if_the_ball_stays(thread):
    write(thread)
    thread("scan", "scene.yaml", "-o", "scan")
    seen = ("--cloud", "scan/views.yaml")
    thread("plan", seen[1], "--rig", "rig.yaml", "--goal", "0.93,0.15,0.45", "-o", "plan.h5")
    given = (*RUN, "scene.yaml", "--plan", "plan.h5", *seen)
    with h5py.File(thread.folder / "plan.h5") as file:
        tips = file["backbone"][:, -1]
    ball = {"centre": tips[len(tips) // 2].tolist(), "radius": 0.04, "at": 1.5, "lasts": 3}
    write(thread, intruders=[ball])
    assert thread.json(*given)["collision"] is False
    write(thread, {"patience": 0.3}, intruders=[ball])
    stopped = thread.json(*given, code=3)
    assert stopped["collision"] is False
    assert "scene has changed" in stopped["message"]


def test_the_cell_is_watched_while_the_soft_arm_fills(thread):
    write(thread, intruders=[{"centre": [0.61, 0, 0.44], "radius": 0.05, "at": 0}])
    result = thread.json(*RUN, "scene.yaml", code=3)
    assert "being filled" in result["message"]
    assert result["collision"] is False


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("drop", "stale_reading"),
        ("freeze", "stale_reading"),
        ("delay", "stale_reading"),
        ("cut", "link_lost"),
        ("garble", "absurd_reading"),
    ],
)
def test_a_lost_camera_stops_the_arm(thread, kind, reason):
    write(thread, cameras=CAMERAS[:1], faults=[{"part": "depth_cameras", "kind": kind, "at": 1.4}])
    result = thread.json(*RUN, "scene.yaml", code=4)
    assert result["status"] == reason
    assert "depth camera 1" in result["message"]
    assert result["duration"] < 2.4


def test_a_few_lost_frames_do_not(thread):
    lost = {"part": "depth_cameras", "kind": "drop", "at": 1.4, "lasts": 0.08}
    write(thread, cameras=CAMERAS[:1], faults=[lost, {"part": "depth_cameras", "kind": "split"}])
    assert thread.json(*RUN, "scene.yaml")["success"]


def test_a_scan_by_the_depth_camera_gives_a_plan(thread):
    write(thread, cameras=CAMERAS[:1], scene="scene.yaml")
    thread("scan", "--rig", "rig.yaml", "--empty-world", "--yes", "-o", "scan")
    listed = yaml.safe_load((thread.folder / "scan/views.yaml").read_text())
    assert [view["near_limit"] for view in listed["views"]] == [True] * 5
    hole = thread.json("holes", "scan/views.yaml")["holes"][0]
    assert hole["centre"] == pytest.approx([0.85, 0.15, 0.45], abs=0.008)
    thread(*RUN, "--cloud", "scan/views.yaml", "--goal", "0.93,0.15,0.45")
    thread("cloud", "scan/views.yaml", "-o", "fused.ply")
    thread(*RUN, "--cloud", "fused.ply", "--goal", "0.93,0.15,0.45")


def test_an_explorations_cloud_keeps_the_cameras_near_limit(thread):
    write(thread, cameras=CAMERAS[:1], scene="scene.yaml")
    wall = ("--region", "0.8,-0.1,0.3,0.9,0.3,0.6", "--views", 2)
    thread("inspect", "--explore", "--rig", "rig.yaml", *wall, "--yes", "-o", "seen.ply")
    assert b"comment near_limit\n" in (thread.folder / "seen.ply").read_bytes()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"at": [0.05, 0, 0]}, "added or moved"),
        ({"mount": "flange"}, "added or moved"),
        ({"mount": "wrist"}, "flange"),
        ({"at": [0, 0, 50]}, "metres"),
        ({"range": 0.05}, "beyond `near`"),
        ({"position_error": 0.001}, "both"),
        ({"host": "127.0.0.1"}, "host"),
    ],
)
def test_a_wrong_camera_is_refused(thread, change, words):
    write(thread, cameras=[CAMERAS[0] | change])
    assert words in thread.json(*RUN, "scene.yaml", code=2)["message"]


@contextlib.contextmanager
def beside(work):
    done = threading.Event()
    worker = threading.Thread(target=work, args=[done])
    worker.start()
    try:
        yield
    finally:
        done.set()
        worker.join()


def test_a_bridge_and_a_library_that_follow_the_manual(thread):
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(0.05)
    shared = thread.folder / "depth"

    def bridge(done):
        count = 0
        while not done.is_set():
            with contextlib.suppress(TimeoutError, ConnectionError), listener.accept()[0] as client:
                while request := client.recv(2):
                    count += 1
                    head = (request[1], 64, 48, count, 0.001, 32, 32, 31.5, 23.5, 0.0005)
                    pixels = np.full(64 * 48, 1234, "<u2").tobytes()
                    client.sendall(b"DF" + struct.pack("<BxHHI6f", *head) + pixels)

    def publish(done):
        while not done.wait(0.01):
            depths = np.full(160 * 120, 0.75, "f4").tobytes()
            shared.with_suffix(".new").write_bytes(struct.pack("d", time.monotonic()) + depths)
            os.replace(shared.with_suffix(".new"), shared)

    pose = {"mount": "base", "at": [1, 1, 1], "rpy": [0, 0, 0]}
    pose |= {"position_error": 0.002, "angle_error": 0.002}
    library = str(BUILD / "tests" / "libexample_depth_camera.so")
    cameras = [
        pose | {"kind": "stream", "host": "127.0.0.1", "port": listener.getsockname()[1]},
        pose | {"kind": "library", "library": library, "argument": str(shared)},
    ]
    with listener, beside(bridge), beside(publish), rigs.served(thread, NAME) as rig:
        (thread.folder / "own.yaml").write_text(yaml.safe_dump(rig | {"depth_cameras": cameras}))
        result = thread.json("doctor", "own.yaml")
    assert "at 0.617 m" in result["depth_camera_1"]
    assert "at 0.750 m" in result["depth_camera_2"]
