"""`doctor`, `calibrate` and `run --rig`, on emulated rigs."""

import h5py
import numpy as np
import pytest

import rigs
import scans

RUN = ("run", "--rig", "rig.yaml", "--family", "scaled", "-o", "episode.h5")


def assert_unmoved(thread, name="mycobot280"):
    if (thread.folder / "wire.log").exists():
        log = rigs.Log(thread.folder)
        assert len(log.targets(name)[0]) == 0
        assert not log.requests("script")
        assert not log.registers.any()
    assert not list(thread.folder.glob("episode.h5*"))


@pytest.mark.parametrize("name", ["mycobot280", "ur5"])
def test_the_doctor_moves_nothing(thread, name):
    result = thread.json("doctor", rigs.calibrated(thread.folder, name))
    for part in ("arm", "regulators", "tip_sensor", "calibration", "reading"):
        assert result[part].startswith("ok")
    assert_unmoved(thread, name)


def test_the_doctor_names_every_missing_device(thread):
    arm = {"kind": "mycobot", "device": str(thread.folder / "no-arm")}
    sensor = {"kind": "patriot", "device": str(thread.folder / "no-tracker")}
    with rigs.served(thread, "mycobot280") as rig:
        rigs.write(
            thread.folder,
            "mycobot280",
            arm=arm,
            tip_sensor=sensor,
            regulators=rig["regulators"],
            camera=rig["camera"],
            emulator=None,
        )
        result = thread.json("doctor", "rig.yaml", code=4)
    assert "no-arm" in result["arm"]
    assert "no-tracker" in result["tip_sensor"]
    assert result["regulators"].startswith("ok")
    assert result["camera"].startswith("ok")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"arm": {"kind": "ur"}}, "host"),
        ({"arm": {"kind": "mycobot"}}, "device"),
        ({"limit": {}}, "limits"),
        ({"errors": None}, "errors"),
        ({"limits": {"pressure": 900}}, "pressure"),
        ({"limits": {"pressure": 150}}, "another pressure limit"),
        ({"robot": "ur5-soft2"}, "another robot"),
        ({"calibration": "none.h5"}, "thread calibrate"),
    ],
)
def test_a_wrong_rig_file_is_refused(thread, change, words):
    rigs.calibrated(thread.folder, "mycobot280", **change)
    assert words in thread.json(*RUN, "--yes", code=2)["message"]
    assert_unmoved(thread)


@pytest.mark.parametrize("answer", ["", "\n", "n\n", "yesterday\n", "y"])
def test_nothing_moves_unconfirmed(thread, answer):
    rigs.calibrated(thread.folder, "mycobot280")
    assert thread.json(*RUN, code=3, input=answer)["status"] == "not_confirmed"
    assert thread.json("calibrate", "rig.yaml", code=3, input=answer)["status"] == "not_confirmed"
    assert_unmoved(thread)


@pytest.mark.parametrize("name", ["mycobot280", "ur5"])
def test_a_confirmed_run_threads_the_hole_at_a_quarter_of_the_speed(thread, name):
    rigs.calibrated(thread.folder, name)
    result = thread.json(*RUN, input="Y\r\n")
    assert (result["success"], result["collision"], result["late_steps"]) == (True, False, 0)
    assert result["tip_distance"] < 0.003
    log = rigs.Log(thread.folder)
    times, targets = log.targets(name)
    assert 0.1 < (np.abs(np.diff(targets, axis=0)) / 0.05).max() <= 0.255
    assert np.diff(times[-100:]) == pytest.approx(0.05, abs=0.004)
    assert log.registers.max() <= 10000 * 200 / 500
    assert sorted(path.name for path in thread.folder.glob("episode*")) == ["episode.h5"]


def test_adapting_makes_and_then_improves_a_policy_for_the_rig(thread):
    rigs.calibrated(thread.folder, "mycobot280", {"speed": 0.5})
    for updates in (100, 200):
        assert (
            thread.json(*RUN, "--yes", "--adapt", "mine.h5", "--force")["online_updates"] == updates
        )
    assert thread.json("info", "mine.h5")["robot"] == "mycobot280-soft1"
    study = ("bench", "tracking", "--rig", "rig.yaml", "--family", "scaled", "--seed", 20)
    study += ("--episodes", 4, "--no-camera", "--policy", "mine.h5", "--timeout", 1)
    assert thread.json(*study)["rows"][0]["ratio"] < 0.97
    assert (
        thread.json(*RUN, "--yes", "--policy", "mine.h5", "--seed", 5, "--force")["tip_distance"]
        < 0.003
    )


def test_a_plan_must_be_for_this_robot_this_start_and_this_cloud(thread):
    scans.write_ply(thread.folder / "scan.ply", scans.wall([(0.1, 0.38, 0.12)]))
    scans.write_ply(thread.folder / "sealed.ply", scans.wall())
    plan = ("plan", "scan.ply", "--goal", "0.88,0.1,0.38", "--margin", 0.005, "-o")
    thread(*plan, "plan.h5")
    thread(*plan, "elsewhere.h5", "--joints", "-0.3,-1.982,1.992,-0.01,1.114,0")
    thread(*plan, "other.h5", "--robot", "ur5e-soft2")
    run = (
        "run",
        "--rig",
        rigs.calibrated(thread.folder, "ur5"),
        "--yes",
        "-o",
        "episode.h5",
        "--plan",
    )
    assert thread.json(*run, "other.h5", "--cloud", "scan.ply", code=3)["status"] == "other_robot"
    assert (
        thread.json(*run, "elsewhere.h5", "--cloud", "scan.ply", code=3)["status"] == "other_start"
    )
    assert "collision" in thread.json(*run, "plan.h5", "--cloud", "sealed.ply", code=3)["message"]
    assert "--cloud" in thread.json(*run, "plan.h5", code=2)["message"]
    assert_unmoved(thread, "ur5")
    assert thread.json(*run, "plan.h5", "--cloud", "scan.ply")["tip_distance"] < 0.003
    assert np.abs(np.diff(rigs.Log(thread.folder).targets("ur5")[1], axis=0)).max() <= 0.255 * 0.05


def test_an_unproven_opening_must_be_declared(thread):
    scans.write_ply(thread.folder / "scan.ply", scans.wall([(0.1, 0.38, 0.12)], bore=0))
    rig = rigs.calibrated(thread.folder, "ur5", {"speed": 1})
    run = (
        "run",
        "--rig",
        rig,
        "--yes",
        "--cloud",
        "scan.ply",
        "--goal",
        "0.88,0.1,0.38",
        "-o",
        "episode.h5",
    )
    refusal = thread.json(*run, "--timeout", 0.1, code=3)
    assert refusal["status"] == "unseen"
    assert "--declare-open" in refusal["message"]
    assert_unmoved(thread, "ur5")
    assert thread.json(*run, "--declare-open")["success"]


def test_an_unchecked_method_may_not_drive_a_rig(thread):
    rigs.calibrated(thread.folder, "ur5")
    assert "checked" in thread.json(*RUN, "--yes", "--method", "bc-rl", code=2)["message"]


def test_a_calibration_needs_room_and_replaces_nothing_else(thread):
    wall = scans.wall(y=(-0.3, 0.3), z=(0.02, 0.4)) - [0.55, 0, 0]
    scans.write_ply(thread.folder / "near.ply", wall)
    rig = rigs.write(thread.folder, "mycobot280")
    assert (
        "no room"
        in thread.json("calibrate", rig, "--yes", "--cloud", "near.ply", code=3)["message"]
    )
    with h5py.File(thread.folder / "calibration.h5", "w") as file:
        file["precious"] = 1
    assert "not replaced" in thread.json("calibrate", rig, "--yes", code=2)["message"]
    assert_unmoved(thread)


def test_table_four_is_labelled_as_emulated(thread):
    methods = "emulated-default,emulated-diffusion,emulated-bc-rl"
    rows = thread.json(
        "bench",
        "tables",
        "--quick",
        "--method",
        methods,
        "--family",
        "scaled",
        "--episodes",
        2,
        "-o",
        "out",
    )["rows"]
    assert [row["paper"]["success"] for row in rows] == pytest.approx([0.75, 0.342, 0.416])
    assert rows[0]["clean_success"]["rate"] == 1
    assert "Table IV: another robot, emulated" in (thread.folder / "out" / "tables.md").read_text()
