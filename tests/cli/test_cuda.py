"""`--device cuda`, with the shim standing in for a GPU."""

import numpy as np
import pytest

import scans
from training import small_sac, tiny, weights, write_inputs

HOLE = (0.1, 0.35, 0.06)


def plan_on_shim(thread, env, code=0):
    scans.write_ply(thread.folder / "scan.ply", scans.wall([HOLE]))
    flags = ["--goal", "0.9,0.1,0.35", "--device", "cuda", "-o", "plan.h5"]
    return thread.json("plan", "scan.ply", *flags, code=code, env=env)


def test_a_plan_threads_the_hole(thread, shim_environment):
    result = plan_on_shim(thread, shim_environment)
    assert result["goal_error"] <= 0.001
    assert scans.wall_clearance(scans.read(thread.folder / "plan.h5"), [HOLE]) >= 0.002
    checked = thread.json("check", "plan.h5", "scan.ply", "--device", "cpu")
    assert checked["clearance"] == pytest.approx(result["clearance"], abs=1e-4)


@pytest.mark.parametrize(
    ("fault", "words"),
    [("no_driver", "no GPU"), ("old_gpu", "sm_70"), ("full_memory", "out of memory")],
)
def test_an_unusable_gpu_is_named_and_nothing_is_written(thread, shim_environment, fault, words):
    env = shim_environment | {"TP_SHIM_FAULT": fault}
    assert words in plan_on_shim(thread, env, code=4)["message"]
    assert not (thread.folder / "plan.h5").exists()


def test_with_no_gpu_the_command_runs_on_the_cpu_and_says_so(thread, shim_environment):
    env = shim_environment | {"TP_SHIM_FAULT": "no_driver"}
    assert thread.json("run", env=env)["backend"].startswith("cpu")


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("auto", 2e-2)])
def test_training_steps_replayed_as_a_graph_match_the_cpu(
    thread, root, shim_environment, precision, tolerance
):
    write_inputs(thread.folder, root)
    cpu = thread.json(*tiny(4, "cpu.h5"), "--device", "cpu", "--precision", "fp32")
    flags = ("--device", "cuda", "--precision", precision)
    gpu = thread.json(*tiny(4, "gpu.h5"), *flags, env=shim_environment)
    assert gpu["backend"].endswith("fp32)" if precision == "fp32" else "bf16)")
    for key in "loss", "validation_loss":
        assert gpu[key] == pytest.approx(cpu[key], rel=tolerance)
    difference = weights(thread.folder / "gpu.h5") - weights(thread.folder / "cpu.h5")
    assert np.abs(difference).mean() <= 0.01 * tolerance


def test_sac_on_arms_matches_the_cpu(thread, shim_environment):
    for device in "cpu", "cuda":
        thread(*small_sac("rl", 45, f"{device}.h5"), "--device", device, env=shim_environment)
    found, wanted = (weights(thread.folder / f"{device}.h5") for device in ("cuda", "cpu"))
    np.testing.assert_allclose(found, wanted, atol=1e-4, equal_nan=False)
