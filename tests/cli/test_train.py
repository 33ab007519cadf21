"""`thread train planner`, as a user runs it."""

import signal
import subprocess

import h5py
import numpy as np
import pytest

from programs import BUILD, Program
from training import TRAIN, tiny, weights, write_demos, write_inputs

RESUMED_STEPS = 600


@pytest.fixture(autouse=True)
def inputs(tmp_path, root):
    write_inputs(tmp_path, root)


def test_the_model_file_stands_alone(thread, tmp_path):
    result = thread.json(*tiny(5))
    assert result["validation_scenes"] == 1
    assert result["median_tip_error"] > 0
    assert weights(tmp_path / "model.h5").size == result["parameters"]
    with h5py.File(tmp_path / "model.h5") as file:
        assert (file.attrs["format"], file.attrs["trained_steps"]) == ("thread.model", 5)
        assert file["config"].asstr()[()] == (tmp_path / "tiny.yaml").read_text()
        assert file["normaliser/deviation"].shape == (63, 3)
        assert "robot" in file
    assert not (tmp_path / "model.h5.checkpoint").exists()


def test_a_model_is_replaced_only_by_force(thread, tmp_path):
    (tmp_path / "model.h5").write_text("precious")
    assert "--force" in thread(*tiny(1), "--resume", code=2).stderr
    assert (tmp_path / "model.h5").read_text() == "precious"
    thread(*tiny(1), "--force")
    assert h5py.is_hdf5(tmp_path / "model.h5")


@pytest.fixture(scope="module")
def unbroken_run(tmp_path_factory, root):
    thread = Program(BUILD / "thread", tmp_path_factory.mktemp("unbroken"))
    write_inputs(thread.folder, root)
    assert "afresh" in thread(*tiny(RESUMED_STEPS), "--resume").stderr
    return thread.folder


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_an_interrupted_run_resumes_exactly(thread, tmp_path, stop, unbroken_run):
    steps = RESUMED_STEPS
    command = [thread.path, *map(str, tiny(steps))]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        next(line for line in run.stderr if "validation loss" in line)
        run.send_signal(stop)
        assert "--resume" in run.stderr.read()
    assert run.returncode == 1
    assert not (tmp_path / "model.h5").exists()

    assert "unfinished run" in thread(*tiny(steps), code=2).stderr
    assert "another seed" in thread(*tiny(steps), "--resume", "--seed", 1, code=2).stderr
    assert "Resuming" in thread(*tiny(steps), "--resume").stderr
    assert np.array_equal(weights(tmp_path / "model.h5"), weights(unbroken_run / "model.h5"))
    resumed, unbroken = (
        np.genfromtxt(folder / "model.h5.csv", delimiter=",", names=True)
        for folder in (tmp_path, unbroken_run)
    )
    assert resumed["step"].tolist() == list(range(10, steps + 1, 10))
    assert np.all(np.diff(resumed["seconds"]) >= 0)
    assert np.isfinite(resumed["tip_error"]).sum() == steps // 100
    for column in "loss", "validation_loss", "tip_error":
        assert np.array_equal(resumed[column], unbroken[column], equal_nan=True)


def test_init_goes_on_from_a_model(thread, tmp_path):
    first = thread.json(*tiny(100, "first.h5"))
    second = thread.json(*TRAIN, "--init", "first.h5", "--steps", 1, "-o", "second.h5")
    assert second["parameters"] == first["parameters"]
    change = weights(tmp_path / "second.h5") - weights(tmp_path / "first.h5")
    assert 0 < np.abs(change).max() < 0.01
    with h5py.File(tmp_path / "second.h5") as file:
        assert file.attrs["trained_steps"] == 101
    other = thread(*TRAIN, "--init", "first.h5", "--config", "compact", "-o", "x.h5", code=2)
    assert "`network` differs" in other.stderr


def test_mining_changes_what_a_model_goes_on_to_learn(thread, tmp_path):
    thread(*tiny(20, "first.h5"))
    again = (*TRAIN, "--init", "first.h5", "--steps", 3)
    thread(*again, "-o", "plain.h5")
    thread(*again, "--mine", "-o", "mined.h5")
    mined = weights(tmp_path / "mined.h5")
    assert np.isfinite(mined).all() and not np.array_equal(mined, weights(tmp_path / "plain.h5"))
    assert "--init" in thread(*tiny(3), "--mine", code=2).stderr


def test_one_demonstration_trains_with_no_validation(thread, tmp_path):
    write_demos(tmp_path / "demos.h5", 1)
    result = thread.json(*tiny(3))
    assert (result["validation_scenes"], result["validation_loss"]) == (0, None)
