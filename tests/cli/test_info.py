"""`thread info` on all but clouds, episodes and demos, which tests/core covers."""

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


def test_model_and_its_config(thread, root, tmp_path):
    with h5py.File(tmp_path / "demos.h5", "w") as file:
        random = np.random.default_rng(0)
        for name, shape in {
            "joints": (2, 6),
            "soft": (2, 2, 3),
            "goal": (3,),
            "cloud": (9, 3),
        }.items():
            file[name] = random.uniform(0, 0.1, (4, *shape))
    thread("train", "planner", "--demos", "demos.h5", "--steps", 1, "-o", "model.h5")
    found = thread.json("info", "model.h5")
    with h5py.File(tmp_path / "model.h5") as file:
        assert found["parameters"] == sum(weights.size for weights in file["weights"].values())
    assert (found["kind"], found["robot"], found["trained_steps"]) == ("model", "ur5-soft2", 1)
    config = thread.json("info", root / "configs/models/compact.yaml")
    assert (config["kind"], config["width"]) == ("config", found["width"])

    (tmp_path / "cut.h5").write_bytes((tmp_path / "model.h5").read_bytes()[:100000])
    assert thread.json("info", "cut.h5", code=2)["status"] == "cut_off"


def test_other_files(thread, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.attrs["format"] = "other"
    assert "'other'" in thread("info", "a.h5", code=2).stderr
    (tmp_path / "a.h5").write_text("text")
    assert "not an HDF5 file" in thread("info", "a.h5", code=2).stderr
    assert thread.json("info", "absent.ply", code=2)["status"] == "bad_path"
