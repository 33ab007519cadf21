"""`--device cuda`, with the shim standing in for a GPU."""

import json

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
    assert "no GPU" in thread.json("tune", env=env, code=4)["message"]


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


def pretend_the_gpu_is_fast(thread, start=0):
    """The shim is far slower than the CPU, so its timings are replaced."""
    records = list((thread.folder / "cache").rglob("*.json"))
    assert records
    for path in records:
        record = json.loads(path.read_text())
        path.write_text(json.dumps(record | {"cpu": 1, "gpu": 0.1, "setup": 0, "start": start}))


@pytest.mark.parametrize("training", [tiny(4), small_sac("rl", 45), small_sac("residual", 33)])
def test_training_takes_a_gpu_that_matched_the_cpu_and_was_faster(
    thread, root, shim_environment, training
):
    write_inputs(thread.folder, root)
    slow = thread.json(*training, env=shim_environment)
    assert slow["backend"].startswith("cpu")
    assert "times the CPU's time" in slow["why_cpu"]
    pretend_the_gpu_is_fast(thread)
    fast = thread.json(*training, "--force", env=shim_environment)
    assert fast["backend"].startswith("cuda")
    assert "why_cpu" not in fast


def test_training_passes_over_a_gpu_with_wrong_answers(thread, root, shim_environment):
    write_inputs(thread.folder, root)
    thread(*tiny(4), env=shim_environment | {"TP_SHIM_FAULT": "wrong_copies"})
    pretend_the_gpu_is_fast(thread)
    result = thread.json(*tiny(4), "--force", env=shim_environment)
    assert result["backend"].startswith("cpu")
    assert "answers differed" in result["why_cpu"]


def test_a_large_network_takes_cudnn_only_if_its_trial_did(thread, root, shim_environment):
    write_inputs(thread.folder, root)
    config = thread.folder / "tiny.yaml"
    wide = config.read_text().replace(" width: 16", " width: 64")
    config.write_text(wide.replace(" feedforward: 16", " feedforward: 3072"))
    cpu = thread.json(*tiny(2), env=shim_environment | {"TP_SHIM_FAULT": "no_cudnn_engine"})
    (path,) = (thread.folder / "cache").rglob("*.json")
    record = json.loads(path.read_text())
    assert record["cudnn"] is False
    on_gpu = (*tiny(2), "--force", "--device", "cuda")
    own = thread.json(*on_gpu, env=shim_environment)["loss"]
    path.write_text(json.dumps(record | {"cudnn": True}))
    by_cudnn = thread.json(*on_gpu, env=shim_environment)["loss"]
    assert by_cudnn != own
    assert by_cudnn == pytest.approx(cpu["loss"], rel=2e-2)


def test_plans_and_batches_take_a_tuned_gpu_once_they_repay_its_start(thread, shim_environment):
    def run(*arguments):
        return thread.json(*arguments, "--threads", 1, env=shim_environment)

    scans.write_ply(thread.folder / "scan.ply", scans.wall([HOLE]))
    (thread.folder / "goals.csv").write_text("x,y,z\n" + "0.9,0.1,0.35\n" * 2)
    plan = ("plan", "scan.ply", "--goal", "0.9,0.1,0.35", "-o", "plan.h5")
    batch = ("batch", "scan.ply", "--goals", "goals.csv")
    assert "run 'thread tune'" in run(*plan)["why_cpu"]
    rows = run("tune", "--only", "plan,batch")["jobs"]
    assert [(row["matched"], row["gpu_from"]) for row in rows] == [(True, None)] * 2
    assert "times the CPU's time" in run(*batch)["why_cpu"]
    pretend_the_gpu_is_fast(thread, start=1)
    assert "too short to repay" in run(*plan)["why_cpu"]
    assert "why_cpu" not in run(*batch)
    pretend_the_gpu_is_fast(thread)
    assert run(*plan)["backend"].startswith("cuda")


def test_sac_on_arms_matches_the_cpu(thread, shim_environment):
    for device in "cpu", "cuda":
        thread(*small_sac("rl", 45, f"{device}.h5"), "--device", device, env=shim_environment)
    found, wanted = (weights(thread.folder / f"{device}.h5") for device in ("cuda", "cpu"))
    np.testing.assert_allclose(found, wanted, atol=1e-4, equal_nan=False)
