"""`thread route --rig`: on the emulator in its own process, and on one that is served."""

import os
import signal
import subprocess

import numpy as np
import pytest
import yaml
from PIL import Image

from programs import BUILD, ROOT

pytestmark = pytest.mark.skipif(
    not (BUILD / "libthreadplan_g1.so").exists(), reason="needs Cyclone DDS"
)
DOMAIN = 150 + os.getpid() % 50
STAND_IN = ROOT / "configs/g1/stand-in.yaml"
LENS = """image_width: 64
image_height: 32
camera_matrix: {rows: 3, cols: 3, data: [60, 0, 31.5, 0, 60, 15.5, 0, 0, 1]}
"""


def write_rig(folder, **changes):
    rig = yaml.safe_load((ROOT / "configs/g1/rigs/emulated.yaml").read_text())
    rig = rig | {"robot": str(STAND_IN)} | changes
    (folder / "rig.yaml").write_text(yaml.dump({k: v for k, v in rig.items() if v is not None}))
    return "route", "--rig", "rig.yaml"


def test_the_arm_routes_a_cable_from_its_cameras_images(thread):
    result = thread.json("route", "--rig", "emulated", "--setting", "given", "--seed", 2)
    assert result["routed"] == 3 and result["pinches"] >= 5
    assert 0 < result["least_clearance"] < 0.004 and result["least_joint_room"] > 0


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"emulated": None}, "interface"),
        ({"board": {"at": [110, -290, -200], "yaw": 0}}, "at: 110"),
        ({"board": {"at": [0.7, -0.7, -0.2], "yaw": 0}}, "cannot work on the board"),
        ({"table": {"from": [0.3, 0], "to": [0.8, 0.5]}}, "under the board"),
        ({"closed_hand": [-0.35, -0.67, -0.55, 0.9, 1.2, 1.5, 1.5]}, "right_hand_index_0_joint"),
        ({"camera": {"pose": [0, 0, 0.6, 0, 0, 0, 1]}}, "does not look down"),
        ({"robot": str(ROOT / "configs/robots/ur5.yaml")}, "no arm of a G1"),
    ],
)
def test_a_mistake_in_the_rig_is_named(thread, changes, words):
    assert words in thread.json(*write_rig(thread.folder, **changes), code=2)["message"]


def test_a_real_rig_moves_only_once_all_is_in_order(thread):
    folder = thread.folder
    (folder / "lens.yaml").write_text(LENS)
    Image.new("RGB", (64, 32), "white").save(folder / "colour.png")
    Image.fromarray(np.full((32, 64), 600, np.uint16)).save(folder / "depth.png")
    (folder / "shoot").write_text(f'#!/bin/sh\ncp "{folder}"/*.png "$1"\n')
    (folder / "shoot").chmod(0o755)
    camera = {"pose": [0, 0, 0.6, 1, 0, 0, 0], "info": "lens.yaml", "command": "shoot"}
    elsewhere = write_rig(folder, emulated=None, interface="absent0", camera=camera)
    for command in elsewhere, ("g1", "--interface", "absent0", "--robot", STAND_IN):
        assert "stand-in cannot check" in thread.json(*command, code=2)["message"]
    route = write_rig(folder, emulated=None, interface="lo", domain=DOMAIN, camera=camera)
    g1 = ("g1", "--interface", "lo", "--domain", DOMAIN)
    serve = [thread.path, "g1", "--emulate", "--robot", STAND_IN, "--domain", str(DOMAIN)]
    with subprocess.Popen(serve) as emulator:
        try:
            home = thread.json(*g1)["joints"]
            away = np.add(home, [0, 0, 0, -0.1, 0, 0, 0])
            thread(*g1, "--empty-world", "--yes", "--joints", ",".join(map(str, away)))
            assert "true state" in thread.json(*route, "--planner", "oracle", code=2)["message"]
            assert "--cable" in thread.json(*route, "--setting", "given", code=2)["message"]
            assert thread.json(*route, code=3, input="n\n")["status"] == "not_confirmed"
            (folder / "depth.png").rename(folder / "depth")
            assert "depth.png" in thread.json(*route, "--yes", code=4)["message"]
            np.testing.assert_allclose(thread.json(*g1)["joints"], away, atol=0.02)

            (folder / "depth").rename(folder / "depth.png")
            assert thread.json(*route, "--yes", code=3)["status"] == "not_seen"
            np.testing.assert_allclose(thread.json(*g1)["joints"], home, atol=0.02)
        finally:
            emulator.send_signal(signal.SIGINT)
