"""Long use, kills, a full disk and damaged files. scripts/soak.sh runs these at full length."""

import os
import random
import resource
import shutil
import subprocess
import time

import h5py
import pytest

import threadplan as tp
from programs import BUILD, Program

FULL = "THREAD_SOAK" in os.environ
TRAIN = ("train", "planner", "--demos", "demos.h5", "--resume", "--steps", 10**6, "-o", "model.h5")


def test_memory_stays_flat():
    simulator, planner, count = tp.Simulator(), tp.Planner(timeout=0.05), 10_000 if FULL else 120
    tasks = [simulator.reset("tight,posts,two-walls", seed) for seed in range(12)]
    resident, refusals = [], 0
    for seed in range(count):
        task = tasks[seed % len(tasks)]
        planner.set_cloud(task.cloud)
        try:
            planner.follow(
                planner.plan(task.goal * (3 if seed % 12 == 0 else 1), start=task.start, seed=seed),
                declared_open=True,
            )
        except tp.UnsafeError:
            refusals += 1
        resident.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    print(f"peak MB after a third, and at the end: {resident[count // 3]:.1f}, {resident[-1]:.1f}")
    assert 0 < refusals < count / 2 and resident[-1] - resident[count // 3] < 8


def stored(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        assert all(
            file[name][()] is not None for name in names if isinstance(file[name], h5py.Dataset)
        )
        return file.attrs["denoiser.steps"]


def test_kills_leave_the_last_good_file(thread):
    thread("demos", "--family", "size", "--count", 8, "-o", "demos.h5")
    command = [thread.path, *map(str, TRAIN)]
    checkpoint, chance, steps = thread.folder / "model.h5.checkpoint", random.Random(0), []
    for kill in range(50 if FULL else 3):
        unfinished = set(thread.folder.glob(".thread-*"))
        with subprocess.Popen(command, cwd=thread.folder, stderr=subprocess.PIPE) as process:
            time.sleep(chance.uniform(0.3, 1.8))
            # The first waits for a checkpoint, and every other one falls within a write.
            while process.poll() is None and not (
                set(thread.folder.glob(".thread-*")) - unfinished
                if kill % 2
                else checkpoint.exists()
            ):
                pass
            assert process.poll() is None, process.stderr.read()
            process.kill()
        steps.append(stored(checkpoint))
    assert steps == sorted(steps) and steps[0] > 0 and (steps[-1] > steps[0] or not FULL)


def test_a_full_disk_leaves_the_last_good_file(thread):
    if subprocess.run(["unshare", "-rm", "true"], check=False, capture_output=True).returncode:
        pytest.skip("no small disk can be mounted here")
    thread("demos", "--family", "size", "--count", 8, "-o", "demos.h5")
    (thread.folder / "disk").mkdir()
    script = f"""mount -t tmpfs -o size=40m none disk && cd disk && ln -s ../demos.h5 . || exit
        timeout 100 {thread.path} {" ".join(map(str, TRAIN))} &
        while kill -0 $! && [ ! -e model.h5.checkpoint ]; do sleep 0.01; done
        cat /dev/zero >filler 2>/dev/null
        wait $!; echo "status $?"; cp model.h5.checkpoint .."""
    done = subprocess.run(
        ["unshare", "-rm", "bash", "-c", script],
        cwd=thread.folder,
        capture_output=True,
        text=True,
        check=True,
    )
    assert "status 1\n" in done.stdout and "No space left" in done.stderr
    assert stored(thread.folder / "model.h5.checkpoint") > 0


@pytest.fixture(scope="module")
def sound_files(tmp_path_factory, root):
    thread = Program(BUILD / "thread", tmp_path_factory.mktemp("sound"))
    thread("scan", "--family", "size", "-o", "views")
    thread("cloud", "views", "--voxel", 0.006, "-o", "scan.ply")
    thread("plan", "scan.ply", "--goal", "0.6,0,0.3", "--crop", "0,0,0,1,0.1,0.1", "-o", "plan.h5")
    thread("run", "--method", "expert", "-o", "episode.h5")
    thread("demos", "--family", "size", "--count", 4, "-o", "demos.h5")
    shutil.copy(root / "configs/robots/ur5-soft2.xml", thread.folder)
    return thread.folder


@pytest.mark.parametrize(
    ("source", "command"),
    [
        ("models/varied.h5", "plan scan.ply --goal 0.9,0,0.3 -o out.h5 --model"),
        ("models/residual.h5", "info"),
        ("plan.h5", "check {} scan.ply"),
        ("episode.h5", "view -o out.html"),
        (
            "configs/models/compact.yaml",
            "train planner --demos demos.h5 --steps 1 -o /dev/null --config",
        ),
        ("configs/robots/ur5-soft2.yaml", "run --family size --method no-prior --robot"),
        ("configs/scenes/duct.yaml", "run"),
        ("configs/rigs/ur5.yaml", "info"),
    ],
)
def test_a_damaged_file_is_refused_or_read(thread, root, sound_files, source, command):
    shutil.copytree(sound_files, thread.folder, dirs_exist_ok=True)
    whole = (root / source if "/" in source else thread.folder / source).read_bytes()
    name, chance, codes = "damaged" + os.path.splitext(source)[1], random.Random(source), set()
    words = (command if "{}" in command else command + " {}").format(name).split()
    for trial in range(500 if FULL else 12):
        damaged = bytearray(whole[: chance.randrange(len(whole))] if trial % 4 == 0 else whole)
        for _ in range(trial % 4):
            # The ends of an HDF5 file hold most of its structure.
            at = chance.randrange(
                min(len(whole), chance.choice([4096, 16384, 10**9]))
            ) * chance.choice([1, -1])
            damaged[at] = chance.choice([chance.randrange(256), chance.choice(b"0123456789-e")])
        (thread.folder / name).write_bytes(damaged)
        done = subprocess.run(
            [thread.path, *words], cwd=thread.folder, capture_output=True, timeout=60, check=False
        )
        assert done.returncode in (0, 2, 3) and b"Sanitizer" not in done.stderr, (
            trial,
            done.stderr,
        )
        codes.add(done.returncode)
    assert 2 in codes
