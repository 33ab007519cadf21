"""`thread info` on robots, scenes and plans. Clouds, episodes and demos are in tests/core."""

import h5py
import numpy as np
import pytest


def test_robot_by_name_and_by_path(thread, root):
    found = thread.json("info", "ur5-soft2")
    assert found == thread.json("info", root / "configs/robots/ur5-soft2.yaml")
    assert (found["kind"], found["joints"], found["segments"]) == ("robot", 6, 2)
    assert found["length"] == pytest.approx(1.7319, abs=1e-4)
    assert "did you mean 'ur5-soft2'?" in thread("info", "ur5-soft", code=2).stderr


def test_scene(thread, tmp_path):
    text = "walls: [{distance: 0.8, holes: [{y: 0, z: 0.3, diameter: 0.1}]}]\ngoal: [0.9, 0, 0.3]"
    (tmp_path / "a.YAML").write_text(text)
    found = thread.json("info", "a.YAML")
    assert (found["walls"], found["holes"], found["posts"]) == (1, 1, 0)
    assert found["goal"] == [0.9, 0, 0.3]
    (tmp_path / "a.YAML").write_text(text.replace("goal", "gaol"))
    assert "a.YAML:2: unknown key 'gaol'" in thread("info", "a.YAML", code=2).stderr


def test_plan(thread, tmp_path):
    with h5py.File(tmp_path / "plan", "w") as file:
        file["joints"] = np.full((21, 6), 0.1)
        file["soft"] = np.zeros((21, 2, 3))
    found = thread.json("info", "plan")
    assert (found["kind"], found["frames"], found["duration"]) == ("plan", 21, 1)
    assert (found["start_joints"], found["clearance"]) == ([0.1] * 6, None)


def test_other_files(thread, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.attrs["format"] = "other"
    assert "'other'" in thread("info", "a.h5", code=2).stderr
    (tmp_path / "a.h5").write_text("text")
    assert "not an HDF5 file" in thread("info", "a.h5", code=2).stderr
    assert thread.json("info", "absent.ply", code=2)["status"] == "bad_path"
