"""Rigs with tendons and a shape sensor, and rigs with no soft arm."""

import subprocess

import h5py
import numpy as np
import pytest

import rigs
import scans
from programs import BUILD
from snake_rig import SNAKE, recalibrate, with_own_driver, write_wave

RUN = ("run", "--rig", "rig.yaml", "--plan", "plan.h5", "--empty-world", "--yes")
CURVATURES = {"shape_sensor": {"kind": "curvatures", "host": "unused", "port": 1}, "frames": None}


def final_miss(folder):
    """Of any point. An emulated rig's episode has the true backbone."""
    with h5py.File(folder / "episode.h5") as file:
        planned = file[f"plans/{len(file['plans']) - 1}/backbone"][-1]
        return np.linalg.norm(file["backbone"][-1] - planned, axis=1).max()


def test_a_calibrated_snake_truly_takes_its_shape(thread):
    result = thread.json("doctor", rigs.calibrated(thread.folder, SNAKE))
    assert all(result[part].startswith("ok") for part in ("tendons", "shape_sensor", "reading"))
    assert len(rigs.Log(thread.folder).targets("ur5")[0]) == 0
    write_wave(thread.folder)
    thread(*RUN, "-o", "episode.h5")
    assert final_miss(thread.folder) < 0.001
    # With the fibre's frame as the rig file has it, feedback holds the arm well off its plan.
    recalibrate(thread.folder)
    thread(*RUN, "-o", "episode.h5", "--force")
    assert final_miss(thread.folder) > 0.005


def test_encoders_serve_as_well(thread):
    rigs.calibrated(thread.folder, SNAKE, **CURVATURES)
    write_wave(thread.folder)
    assert "another kind of sensor" in thread.json(*RUN, code=2)["message"]
    recalibrate(thread.folder, sensing=2)
    thread(*RUN, "-o", "episode.h5")
    assert final_miss(thread.folder) < 0.002


@pytest.mark.parametrize(
    ("part", "kind", "code", "reason"),
    [
        ("shape_sensor", "freeze", 4, "stale_reading"),
        ("shape_sensor", "garble", 4, "stale_reading"),
        ("shape_sensor", "absurd", 4, "absurd_reading"),
        ("shape_sensor", "cut", 4, "link_lost"),
        ("shape_sensor", "split", 0, "ok"),
        ("tendons", "drop", 4, "stale_reading"),
        ("tendons", "freeze", 3, "touched"),
    ],
)
def test_a_fault_stops_the_snake(thread, part, kind, code, reason):
    fault = {"part": part, "kind": kind, "at": 2}
    rigs.calibrated(thread.folder, SNAKE, emulator={"log": "wire.log", "faults": [fault]})
    write_wave(thread.folder)
    assert thread.json(*RUN, "-o", "episode.h5", code=code)["status"] == reason
    turned = rigs.Log(thread.folder).joints[:, 0] - scans.HOME[0]
    assert turned[-1] == pytest.approx(turned[-3], abs=1e-4)
    assert (turned[-1] < 0.19) == (code != 0)


def test_a_tendon_that_does_not_pull_fails_the_calibration(thread):
    faults = [{"part": "tendons", "kind": "jam"}]
    rig = rigs.write(
        thread.folder, SNAKE, {"speed": 1}, robot="ur5-soft2", emulator={"faults": faults}
    )
    assert "segment 1's kx" in thread.json("calibrate", rig, "--yes", code=4)["message"]
    assert not (thread.folder / "calibration.h5").exists()


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("ur5", {"robot": SNAKE}, "at most 2 soft segments, and the robot has 8"),
        ("ur5", {"robot": "ur5"}, "no soft arm"),
        ("ur5-rigid", {"robot": SNAKE}, "needs `regulators` or `tendons`"),
        (SNAKE, {"shape_sensor": None, "frames": None}, "is missing"),
        (SNAKE, {"shape_sensor": {"kind": "points", "count": 9, "host": "a", "port": 1}}, "25"),
        (SNAKE, {"limits": {"pressure": 100}}, "no chambers"),
        (SNAKE, {"limits": {"safe_state": "vent"}}, "no chambers"),
        (SNAKE, {}, "thread calibrate"),
    ],
)
def test_a_rig_must_suit_its_robot(thread, name, change, words):
    rigs.write(thread.folder, name, **change)
    flags = ("--empty-world", "--goal", "1,0,0.4", "--yes")
    assert words in thread.json("run", "--rig", "rig.yaml", *flags, code=2)["message"]
    assert not (thread.folder / "wire.log").exists()


def test_a_rigid_arm_needs_no_calibration_and_is_guarded(thread):
    write_wave(thread.folder, segments=0)
    rig = rigs.write(thread.folder, "ur5-rigid")
    assert "nothing to calibrate" in thread.json("calibrate", rig, "--yes", code=2)["message"]
    assert thread.json(*RUN[:-1], code=3, input="no\n")["status"] == "not_confirmed"
    thread(*RUN, "-o", "episode.h5")
    assert final_miss(thread.folder) < 0.0005
    rigs.write(
        thread.folder, "ur5-rigid", emulator={"faults": [{"part": "arm", "kind": "jam", "at": 1}]}
    )
    assert thread.json(*RUN, code=3)["status"] == "off_plan"


def test_a_library_gives_curvatures_to_the_command_and_to_c(thread):
    library = {"library": str(BUILD / "tests" / "libtendon_driver.so")}
    with_own_driver(thread.folder, library, {"kind": "curvatures"})
    thread(*RUN, "-o", "episode.h5")
    assert final_miss(thread.folder) < 0.003
    (thread.folder / "calibration.h5.rest").unlink()  # its arm starts straight again
    program = [BUILD / "tests" / "follow", "plan.h5", "rig.yaml"]
    assert subprocess.check_output(program, cwd=thread.folder) == b"ok\n"
