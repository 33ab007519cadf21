"""Rough dynamics, and their residual policy."""

import signal

import numpy as np
import pytest

import rigs
from training import weights

ROUGH = ("--dynamics", "rough")
TIGHT = ("run", "--family", "tight", "--seed", 3)
TRAIN = ("train", "residual", *ROUGH, "--hidden", 32)


def test_the_default_threads_a_tight_hole_and_the_tables_say_under_what(thread):
    assert thread.json(*TIGHT, *ROUGH)["success"]
    row = ("--family", "tight", "--method", "default", "--episodes", 1, "--seed", 3)
    tables = thread.json("bench", "tables", *row, *ROUGH)
    assert "Rough dynamics" in tables["notice"]
    assert tables["rows"][0]["smoothness"] != thread.json(*TIGHT)["smoothness"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [(("--dynamics", "ruff"), "ordinary or rough"), ((*ROUGH, "--robot", "ur5-snake8"), "has 8")],
)
def test_dynamics_that_cannot_be_simulated_are_refused(thread, flags, words):
    assert words in thread(*TIGHT, *flags, code=2).stderr


def test_the_shipped_policy_helps_and_runs_only_on_its_own_arm_under_rough_dynamics(thread):
    def row(*flags):
        study = ("bench", "tracking", "--family", "size", "--no-camera", "--seed", 0)
        return thread.json(*study, *flags)["rows"][0]

    rough = row(*ROUGH, "--episodes", 16)
    assert rough["alone"]["rms_error"] < 0.0027
    assert rough["ratio"] < 0.85
    assert "corrected" not in row("--episodes", 1)
    assert "corrected" not in row(*ROUGH, "--episodes", 1, "--robot", "ur5e-soft2")


def test_training_that_is_interrupted_ends_as_an_unbroken_one(thread):
    steps = ("--steps", 160000)
    thread(*TRAIN, *steps, "--threads", 2, "-o", "whole.h5")
    with rigs.running(thread, *TRAIN, *steps, "--threads", 1, "-o", "broken.h5") as process:
        rigs.wait_until((thread.folder / "broken.h5.csv").exists)
        process.send_signal(signal.SIGTERM)
        process.wait()
    assert not (thread.folder / "broken.h5").exists()
    thread(*TRAIN, *steps, "--resume", "-o", "broken.h5")
    assert np.array_equal(weights(thread.folder / "whole.h5"), weights(thread.folder / "broken.h5"))
    log = np.genfromtxt(thread.folder / "whole.h5.csv", delimiter=",", names=True)
    assert log["first_tip_error"][-1] < 0.8 * log["first_tip_error"][0]
    assert "only under those" in thread(*TIGHT, "--policy", "whole.h5", code=2).stderr
    refused = thread(*TIGHT, "--method", "paper", "--policy", "whole.h5", code=2)
    assert "needs feedback" in refused.stderr


def test_a_policy_runs_only_at_the_control_period_that_it_has_learnt(thread):
    (thread.folder / "fast.yaml").write_text(
        "name: fast\nextends: ur5-soft2\ncontrol_period: 0.025\n"
    )
    fast = (*ROUGH, "--robot", "fast.yaml")
    assert thread.json(*TIGHT, *fast)["success"]
    thread(*TRAIN, "--steps", 1, "-o", "slow.h5")
    assert "control period" in thread(*TIGHT, *fast, "--policy", "slow.h5", code=2).stderr
