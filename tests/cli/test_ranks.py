"""Commands under mpirun, against the same commands in one process."""

import json
import os
import signal
import subprocess
import time

import numpy as np
import pytest

import scans
from training import small_sac, tiny, weights, write_inputs

EXACT = ("--precision", "fp32")


@pytest.fixture(autouse=True)
def inputs(tmp_path, root):
    write_inputs(tmp_path, root)
    config = tmp_path / "tiny.yaml"
    config.write_text(config.read_text().replace(" batch: 2", " batch: 5"))  # shared unevenly


def launch(thread, ranks, *arguments, env=os.environ, launcher=(), fault=""):
    """Each rank leaves its process number in rank0.pid and so on. Rank 1's GPU has the fault."""
    noting = 'echo $$ >rank$OMPI_COMM_WORLD_RANK.pid; exec "$@"'
    if fault:
        noting = f"[ $OMPI_COMM_WORLD_RANK = 1 ] && export TP_SHIM_FAULT={fault}; {noting}"
    command = ["mpirun", "--oversubscribe", *launcher, "-n", ranks, "sh", "-c", noting, "sh"]
    settings = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI keeps memory until the end
    }
    return subprocess.Popen(
        [*map(str, [*command, thread.path, *arguments, "--json"])],
        cwd=thread.folder,
        env=env | settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def on_ranks(thread, ranks, *arguments, code=0, **options):
    with launch(thread, ranks, *arguments, **options) as job:
        output, messages = job.communicate()
    assert job.returncode == code, output + messages
    return json.JSONDecoder().raw_decode(output)[0] | {"stderr": messages}


def finish(job):
    """Its output and messages. A job that hangs is ended, so that the test can fail."""
    try:
        return job.communicate(timeout=60)
    finally:
        job.terminate()


def assert_same_weights(thread, *names):
    found, wanted = (weights(thread.folder / name) for name in names)
    # Adam magnifies the rounding of the few gradients that are zero but for it.
    assert np.quantile(np.abs(found - wanted), 0.98) <= 2e-6


def wait_for_checkpoint(thread, job, name):
    while not (thread.folder / f"{name}.checkpoint").exists():
        assert job.poll() is None, job.communicate()
        time.sleep(0.02)


def signal_rank(thread, rank, number):
    os.kill(int((thread.folder / f"rank{rank}.pid").read_text()), number)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_two_ranks_train_the_planner_as_one_does(thread, shim_environment, device):
    alone = thread.json(*tiny(6, "alone.h5"), *EXACT)
    flags = (*tiny(6, "shared.h5"), *EXACT, "--device", device)
    shared = on_ranks(thread, 2, *flags, env=shim_environment)
    assert shared["backend"].startswith(device)
    for key in "loss", "validation_loss":
        assert shared[key] == pytest.approx(alone[key], rel=1e-4)
    assert_same_weights(thread, "shared.h5", "alone.h5")


def test_ranks_never_share_a_gpu(thread, shim_environment):
    env = shim_environment | {"TP_SHIM_FAULT": "one_gpu"}
    refused = on_ranks(thread, 2, *tiny(2), "--device", "cuda", env=env, code=4)
    assert "ranks 0 and 1 would share a GPU" in refused["message"]
    chosen = on_ranks(thread, 2, *tiny(2), env=env)
    assert chosen["backend"].startswith("cpu")
    assert chosen["why_cpu"] == refused["message"]


def test_ranks_pass_over_their_gpus_together(thread, shim_environment):
    result = on_ranks(thread, 2, *tiny(2), env=shim_environment, fault="full_memory")
    assert result["backend"].startswith("cpu")
    assert result["why_cpu"].startswith("rank 1: cannot use the GPU")


def test_two_ranks_learn_by_sac_as_one_does(thread):
    thread(*small_sac("residual", 90, "alone.h5"))
    on_ranks(thread, 2, *small_sac("residual", 90, "shared.h5"))
    assert_same_weights(thread, "shared.h5", "alone.h5")
    alone, shared = (
        np.genfromtxt(thread.folder / f"{name}.h5.csv", delimiter=",", names=True)
        for name in ("alone", "shared")
    )
    assert shared["critic_loss"][-1] == pytest.approx(alone["critic_loss"][-1], rel=1e-3)


def test_demonstrations_and_tables_are_split_without_changing(thread):
    demos = ("demos", "--family", "size,number", "--count", 5, "--points", 128, "-o")
    thread(*demos, "alone.h5")
    on_ranks(thread, 3, *demos, "shared.h5")
    alone, shared = (scans.read(thread.folder / name) for name in ("alone.h5", "shared.h5"))
    for name in "backbone", "goal", "cloud", "time", "joints", "soft":
        assert np.array_equal(shared[name], alone[name])
    tables = ("bench", "tables", "--method", "default", "--family", "size", "--episodes", 3)
    assert on_ranks(thread, 2, *tables, "-o", "tables")["rows"] == thread.json(*tables)["rows"]


def test_bad_input_is_reported_once(thread):
    result = on_ranks(thread, 2, "train", "planner", "--demos", "no.h5", "-o", "x.h5", code=2)
    assert "no.h5" in result["message"]
    assert result["stderr"].count("no.h5") == 1


# A stopped rank stands for one on a machine that has failed, of which no launcher hears.
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_lost_rank_ends_the_job_and_its_checkpoint_resumes_on_other_ranks(thread, blow):
    endless = tiny(10**8)
    with launch(thread, 2, *endless, env=os.environ | {"THREAD_RANK_TIMEOUT": "3"}) as job:
        wait_for_checkpoint(thread, job, "model.h5")
        signal_rank(thread, 1, blow)
        _, messages = finish(job)
    assert job.returncode != 0
    assert blow == signal.SIGKILL or "no answer from another rank" in messages
    assert not (thread.folder / "model.h5").exists()

    with launch(thread, 3, *endless, "--resume") as job:
        # Open MPI's own notices, as where a machine has no /sys, begin with a bracket.
        news = next(line for line in job.stderr if not line.startswith("["))
        signal_rank(thread, 2, signal.SIGUSR1)
        output, _ = finish(job)
    assert "Resuming after step" in news
    assert '"interrupted"' in output


def test_a_rank_that_is_blocked_on_a_file_ends_the_job(thread):
    os.mkfifo(thread.folder / "model.h5.csv")  # the log, which nobody reads
    with launch(thread, 2, *tiny(10**8), env=os.environ | {"THREAD_RANK_TIMEOUT": "1"}) as job:
        messages = finish(job)[1]
    assert job.returncode == 1
    assert "rank 0: it has been blocked" in messages


@pytest.mark.parametrize(
    ("fault", "training", "words"),
    [
        (
            "lost_gpu",
            tiny(10**8),
            "rank 1: CUDA failed at an earlier operation: the GPU has fallen",
        ),
        ("lost_link", tiny(10**8), "rank 1: CUDA failed at a sum over ranks: a link is down"),
        ("hung_gpu", tiny(10**8), "its GPU has hung, or has waited for another rank's, for 2 s"),
        ("lost_gpu", small_sac("rl", 10**8, "model.h5"), "rank 1: CUDA failed"),
    ],
)
def test_a_failing_gpu_ends_the_job_and_leaves_its_checkpoint(
    thread, shim_environment, fault, training, words
):
    env = shim_environment | {"TP_SHIM_FAULT_AFTER": "model.h5.checkpoint"}
    env["THREAD_RANK_TIMEOUT"] = "2" if fault == "hung_gpu" else "600"
    with launch(thread, 2, *training, "--device", "cuda", env=env, fault=fault) as job:
        messages = finish(job)[1]
    assert job.returncode == 1
    assert words in messages
    command = [*map(str, [thread.path, *training, "--device", "cpu", "--resume"])]
    with subprocess.Popen(command, cwd=thread.folder, stderr=subprocess.PIPE, text=True) as resumed:
        news = resumed.stderr.readline()
        resumed.kill()
    assert "Resuming after step" in news


def test_sac_stopped_on_two_ranks_resumes_on_one(thread):
    steps = 3 * 200
    with launch(thread, 2, *small_sac("rl", steps, "shared.h5")) as job:
        log = thread.folder / "shared.h5.csv"
        while not log.exists() or log.read_text().count("\n") < 15:
            assert job.poll() is None, job.communicate()
            time.sleep(0.001)
        signal_rank(thread, 0, signal.SIGTERM)
        assert '"interrupted"' in finish(job)[0]
    assert "Resuming" in thread(*small_sac("rl", steps, "shared.h5"), "--resume").stderr
    thread(*small_sac("rl", steps, "alone.h5"))
    found, wanted = (weights(thread.folder / name) for name in ("shared.h5", "alone.h5"))
    assert np.abs(found - wanted).max() <= 1e-3


def test_threads_keep_to_the_allocation(thread):
    env = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    command = ("train", "planner", "--demos", "demos.h5", "--config", "tiny.yaml", "--steps", 1)
    command += ("--device", "cpu", "--force", "-o", "model.h5")
    assert "1 thread)" in thread.json(*command, env=env | {"SLURM_CPUS_PER_TASK": "1"})["backend"]
    shared = on_ranks(thread, 2, *command, env=env, launcher=("--bind-to", "none"))
    assert int(shared["backend"].split()[-2]) <= max(os.cpu_count() // 2, 1)
