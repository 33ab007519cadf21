"""`--device cuda`, with the shim standing in for a GPU."""

import os

import pytest
import scans

HOLE = (0.1, 0.35, 0.06)


def plan_on_shim(thread, fault="", code=0):
    scans.write_ply(thread.folder / "scan.ply", scans.wall([HOLE]))
    folders = [str(thread.path.parent / "tests" / "cuda_shim"), os.environ.get("LD_LIBRARY_PATH")]
    env = os.environ | {"LD_LIBRARY_PATH": ":".join(filter(None, folders)), "TP_SHIM_FAULT": fault}
    flags = ["--goal", "0.9,0.1,0.35", "--device", "cuda", "-o", "plan.h5"]
    return thread.json("plan", "scan.ply", *flags, code=code, env=env)


def test_a_plan_threads_the_hole(thread):
    result = plan_on_shim(thread)
    assert result["goal_error"] <= 0.001
    assert scans.wall_clearance(scans.read(thread.folder / "plan.h5"), [HOLE]) >= 0.002
    checked = thread.json("check", "plan.h5", "scan.ply", "--device", "cpu")
    assert checked["clearance"] == pytest.approx(result["clearance"], abs=1e-4)


@pytest.mark.parametrize(
    ("fault", "words"),
    [("no_driver", "no GPU"), ("old_gpu", "sm_70"), ("full_memory", "out of memory")],
)
def test_an_unusable_gpu_is_named_and_nothing_is_written(thread, fault, words):
    assert words in plan_on_shim(thread, fault, code=4)["message"]
    assert not (thread.folder / "plan.h5").exists()
