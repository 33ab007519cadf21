import csv
import ctypes
import os
import pickle
import subprocess
import sys
import threading

import h5py
import numpy as np
import pytest
import yaml

import scans
import threadplan as tp
from threadplan import _library


@pytest.fixture(scope="module")
def task():
    return tp.Simulator().reset("position", 3)


@pytest.fixture
def planner(task):
    planner = tp.Planner()
    planner.set_cloud(task.cloud)
    return planner


def test_the_structures_are_laid_out_as_the_headers_say(root):
    lines = [
        f"#include <{name}.h>"
        for name in (
            "stddef",
            "threadplan/plugin",
            "threadplan/run",
            "threadplan/environment",
            "threadplan/many",
        )
    ]
    kinds = [kind for kind in vars(_library).values() if hasattr(kind, "_fields_")]
    for kind in kinds:
        lines.append(f"static_assert(sizeof({kind.__name__}) == {ctypes.sizeof(kind)});")
        for name, _ in kind._fields_:
            lines.append(
                f"static_assert(offsetof({kind.__name__}, {name}) == {getattr(kind, name).offset});"
            )
    assert len(kinds) == 34
    compiler = ["c++", "-std=c++17", "-Wall", "-pedantic", "-Werror", "-fsyntax-only", "-xc++", "-"]
    subprocess.run([*compiler, f"-I{root}/include"], input="\n".join(lines).encode(), check=True)


def test_a_plan_is_the_commands(thread, task):
    np.save(thread.folder / "scan.npy", task.cloud.points)
    goal = ",".join(map(repr, task.goal.tolist()))
    result = thread.json("plan", "scan.npy", "--goal", goal, "--seed", 4, "-o", "plan.h5")
    stored = scans.read(thread.folder / "plan.h5")
    planner = tp.Planner()
    for cloud in (thread.folder / "scan.npy", np.asfortranarray(task.cloud.points, float)):
        planner.set_cloud(cloud)
        plan = planner.plan(task.goal, seed=4)
        for name in ("joints", "soft", "time"):
            np.testing.assert_array_equal(getattr(plan, name), stored[name])
        assert (plan.clearance, plan.confidence) == pytest.approx(
            (result["clearance"], result["confidence"])
        )
    np.testing.assert_allclose(planner.backbone(plan.configs), stored["backbone"], atol=1e-6)
    np.testing.assert_array_equal(planner.load(thread.folder / "plan.h5").configs, plan.configs)
    planner.save(plan, thread.folder / "again.h5")
    thread("check", "again.h5", "scan.npy")


def test_the_first_hole_leads_to_the_goal(planner, task):
    (hole,) = planner.holes()
    assert hole.proven and hole.fits
    np.testing.assert_allclose(hole.goal, task.goal, atol=0.003)  # a bore reads a little deep


def test_failures_carry_the_librarys_message(planner, task):
    with pytest.raises(tp.UnsafeError, match="reach") as caught:
        planner.plan([5, 0, 0.3])
    assert pickle.loads(pickle.dumps(caught.value)).reason == "goal_out_of_reach"
    plan = planner.plan(task.goal)
    bad = {
        "shape": lambda: planner.plan([1, 2]),
        "goal or its direction": lambda: planner.plan([np.nan, 0, 0]),
        "start is not finite": lambda: planner.plan(task.goal, start=np.full(12, np.inf)),
        "seed": lambda: planner.plan(task.goal, seed=-1),
        "millimetres": lambda: planner.set_cloud(1000 * task.cloud.points),
        "no valid point": lambda: planner.set_cloud(np.full((9, 3), np.inf)),
        "cover its points": lambda: planner.set_cloud(
            tp.Cloud(task.cloud.points, [0, 0, 1], [10**6])
        ),
        "absent": lambda: planner.set_cloud("absent.ply"),
        "frames": lambda: planner.check(np.zeros((0, 12))),
        "not finite": lambda: planner.check(plan.configs * np.nan),
        "no scene": lambda: tp.Planner().plan(task.goal),
        "no planner": lambda: tp.Planner(method="bc").plan(task.goal),
        "margin": lambda: tp.Planner(margin=np.nan),
        "device": lambda: tp.Planner(device="gpu"),
        "NUL": lambda: tp.Planner("ur5-soft2\0"),
        "reset": lambda: tp.Simulator().sense(),
    }
    for words, attempt in bad.items():
        with pytest.raises(tp.BadInputError, match=words):
            attempt()
    np.testing.assert_array_equal(planner.plan(task.goal).configs, plan.configs)


def test_nothing_unchecked_gets_through(planner, task, tmp_path):
    plan = planner.plan(task.goal)
    aside = plan.configs + 0.3 * np.eye(12)[0]
    for use in (planner.check, planner.follow):
        with pytest.raises(tp.UnsafeError):
            use(aside)
    fenced = tp.Planner(keep_out=[[[-1, -1, 1.5], [1, 1, 2]]])
    fenced.set_cloud(task.cloud)
    fenced.save(fenced.plan(task.goal), tmp_path / "fenced.h5")
    planner.save(planner.load(tmp_path / "fenced.h5"), tmp_path / "again.h5")
    with h5py.File(tmp_path / "again.h5", "r+") as file:
        file["keep_out"][0, 0, 2] = 0.1
    with pytest.raises(tp.UnsafeError, match="keep-out"):
        planner.load(tmp_path / "again.h5")
    points = task.cloud.points
    face = points[abs(points[:, 0] - 0.8) < 0.003]
    trusting, wary = tp.Planner(declare_open=True), tp.Planner(timeout=0.1)
    trusting.set_cloud(face)
    wary.set_cloud(face)
    with pytest.raises(tp.UnsafeError, match="dark patch"):
        wary.plan(task.goal)
    dark = trusting.plan(task.goal)
    assert dark.unproven
    with pytest.raises(tp.UnsafeError, match="no view shows"):
        wary.follow(dark)
    wary.follow(dark, declared_open=True)


def test_other_threads_run_during_a_plan(planner, task):
    # With so long an interval, only a call that lets go of the lock gives the others a turn.
    usual, planning, seen = sys.getswitchinterval(), threading.Event(), []
    watcher = threading.Thread(target=lambda: (planning.wait(), seen.append(True)))
    watcher.start()
    sys.setswitchinterval(100)
    try:
        planning.set()
        for _ in range(100):
            if not seen:
                planner.plan(task.goal)
        assert seen
    finally:
        sys.setswitchinterval(usual)
        watcher.join()


def test_exports_hold_the_plan(thread, planner, task):
    plan = planner.plan(task.goal)
    for name in ("plan.h5", "own.csv", "own.yaml"):
        planner.save(plan, thread.folder / name)
    for kind in ("csv", "yaml"):
        thread("export", "plan.h5", "-o", f"plan.{kind}")
        assert (thread.folder / f"plan.{kind}").read_text() == (
            thread.folder / f"own.{kind}"
        ).read_text()
    header, *rows = csv.reader((thread.folder / "plan.csv").read_text().splitlines())
    assert header[:8] == ["time", *plan.robot.joint_names, "segment1_kx"]
    np.testing.assert_allclose(np.array(rows, float), np.c_[plan.time, plan.configs], atol=1e-8)
    message = yaml.safe_load((thread.folder / "plan.yaml").read_text())
    assert message["joint_names"] == header[1:]
    points = message["points"]
    np.testing.assert_allclose([point["positions"] for point in points], plan.configs, atol=1e-8)
    speeds = np.gradient(plan.configs, 0.05, axis=0)
    np.testing.assert_allclose(
        [point["velocities"] for point in points[1:-1]], speeds[1:-1], atol=1e-5
    )
    assert points[23]["time_from_start"] == {"sec": 1, "nanosec": 150_000_000}


def test_a_changed_plan_is_unchecked_and_no_other_file_is_replaced(planner, task, tmp_path):
    plan = planner.plan(task.goal)
    plan.configs[5:-5, 5] += 1e-4
    for unchecked in (plan, plan.configs):
        with pytest.raises(tp.UnsafeError, match="passed the check"):
            planner.save(unchecked, tmp_path / "plan.csv")
        planner.save(unchecked, tmp_path / "plan.h5")
        assert np.isnan(scans.read(tmp_path / "plan.h5")["clearance"])
    planner.save(planner.check(plan), tmp_path / "plan.csv")
    (tmp_path / "thesis.docx").write_text("precious")
    simulator = tp.Simulator()
    simulator.reset()
    for save in (simulator.save, lambda path: planner.save(plan, path)):
        with pytest.raises(tp.BadInputError, match="exists already"):
            save(tmp_path / "thesis.docx")
    assert (tmp_path / "thesis.docx").read_text() == "precious"
    tp.Planner(force=True).save(plan, tmp_path / "thesis.docx")
    assert h5py.is_hdf5(tmp_path / "thesis.docx")


def test_a_locale_with_a_decimal_comma_changes_nothing(tmp_path, root):
    (tmp_path / "source").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    )
    subprocess.run(
        ["localedef", "-c", "-i", tmp_path / "source", tmp_path / "comma"],
        check=False,
        capture_output=True,
    )
    if not (tmp_path / "comma" / "LC_NUMERIC").exists():
        pytest.skip("no locale can be made here")
    script = f"""
import locale, threadplan as tp
locale.setlocale(locale.LC_NUMERIC, "comma")
assert locale.localeconv()["decimal_point"] == ","
simulator, planner = tp.Simulator(), tp.Planner()
task = simulator.reset("{root}/configs/scenes/demo.yaml")
assert simulator.run(planner).clean_success
planner.set_cloud(task.cloud)
planner.save(planner.plan(task.goal), "plan.csv")
"""
    environment = os.environ | {"LOCPATH": str(tmp_path), "PYTHONPATH": str(root / "python")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert np.loadtxt(tmp_path / "plan.csv", delimiter=",", skiprows=1).shape[1] == 13
