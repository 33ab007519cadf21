"""`thread teleop`, by keys and by gamepad."""

import os
import pty
import struct
import termios

import h5py
import numpy as np

import rigs
import scans

SCENE = (
    "walls: [{distance: 0.7, holes: [{y: 0.3, z: 0.38, diameter: 0.1}]}]\ngoal: [0.8, 0.3, 0.38]\n"
)
TELEOP = ("teleop", "scene.yaml", "-o", "demos.h5")


def travel(thread, demo=-1):
    tips = scans.read(thread.folder / "demos.h5")["backbone"][demo, :, -1]
    return tips[-1] - tips[0]


def frames_so_far(thread):
    journal = thread.folder / "demos.h5.journal"
    return journal.stat().st_size // 845 if journal.exists() else 0


def wait_for_frames(thread, count):
    rigs.wait_until(lambda: frames_so_far(thread) > 1000)  # the cloud comes first
    first = frames_so_far(thread)
    rigs.wait_until(lambda: frames_so_far(thread) > first + count)


def test_keys_record_demonstrations_that_train_a_planner(thread):
    (thread.folder / "scene.yaml").write_text(SCENE)
    assert thread.json(*TELEOP, input="\n", code=3)["status"] == "no_motion"
    thread(*TELEOP, input="aaa\n")
    assert thread.json(*TELEOP, input="fff")["demonstrations"] == 2
    assert np.argmax(np.abs(travel(thread, 0))) == 1
    assert travel(thread, 0)[1] > 0.015
    assert travel(thread, 1)[2] < -0.015
    demos = scans.read(thread.folder / "demos.h5")
    np.testing.assert_array_equal(demos["goal"], demos["backbone"][:, -1, -1])
    thread("train", "planner", "--demos", "demos.h5", "--steps", 1, "-o", "model.h5")


def test_the_arm_stops_short_of_a_wall(thread):
    (thread.folder / "scene.yaml").write_text(SCENE)
    result = thread.json(*TELEOP, input="w" * 10)
    assert not result["collision"]
    assert 0.66 < result["tip"][0] < 0.7 - 0.019


def test_another_programs_recordings_are_not_rewritten(thread):
    (thread.folder / "scene.yaml").write_text(SCENE)
    with h5py.File(thread.folder / "demos.h5", "w") as file:
        file["joints"], file["soft"] = np.tile(scans.HOME, (1, 90, 1)), np.zeros((1, 90, 2, 3))
        file["goal"], file["cloud"] = np.ones((1, 3)), scans.wall()[None, :500]
    before = (thread.folder / "demos.h5").read_bytes()
    assert "another program" in thread.json(*TELEOP, input="aaa\n", code=2)["message"]
    assert (thread.folder / "demos.h5").read_bytes() == before


def test_a_terminal_is_restored_and_a_cut_off_recording_is_recovered(thread):
    (thread.folder / "scene.yaml").write_text(SCENE)
    keyboard, terminal = pty.openpty()
    before = termios.tcgetattr(terminal)
    with rigs.running(thread, *TELEOP, stdin=terminal) as process:
        rigs.wait_until(lambda: termios.tcgetattr(terminal) != before)
        for _ in range(4):
            os.write(keyboard, b"r")
            wait_for_frames(thread, 2)
        process.terminate()
        assert process.wait() == 3
    assert termios.tcgetattr(terminal) == before
    assert thread.json("recover", "demos.h5.journal")["demonstrations"] == 1
    assert travel(thread)[2] > 0.015


def test_a_gamepad_moves_a_rig_only_while_its_bumper_is_held(thread):
    rig = rigs.calibrated(thread.folder, "ur5", {"speed": 1})
    os.mkfifo(thread.folder / "pad")
    pad = os.open(thread.folder / "pad", os.O_RDWR)
    with rigs.running(
        thread,
        "teleop",
        "--rig",
        rig,
        "--family",
        "size",
        "--gamepad",
        "pad",
        "--yes",
        "-o",
        "demos.h5",
    ) as process:
        os.write(pad, struct.pack("IhBB", 0, -32767, 2, 0))  # the left stick to the left
        wait_for_frames(thread, 80)
        assert np.ptp(rigs.Log(thread.folder).joints, axis=0).max() < 1e-3
        os.write(pad, struct.pack("IhBB", 0, 1, 1, 4))
        wait_for_frames(thread, 10)
        os.write(pad, struct.pack("IhBB", 0, 1, 1, 0))
        assert process.wait() == 0, process.stderr.read()
    mounts = scans.read(thread.folder / "demos.h5")["backbone"][0, :, 52]
    assert mounts[-1, 1] - mounts[0, 1] > 0.015
