"""Plans, episodes and demonstrations, from h5py through the library and back to h5py."""

import resource
import time

import h5py
import numpy as np
import pytest

NAMES = [
    f"{name}_joint"
    for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
]


def save(path, datasets, attributes=None, **options):
    with h5py.File(path, "w") as file:
        file.attrs.update(attributes or {})
        for name, value in datasets.items():
            if value is not None:
                numeric = np.asarray(value).dtype.kind == "f"
                file.create_dataset(name, data=value, **(options if numeric else {}))


def load(path):
    """Datasets by path, and attributes as GROUP@NAME."""
    content = {}

    def visit(name, item):
        content.update({f"{name}@{key}": value for key, value in item.attrs.items()})
        if isinstance(item, h5py.Dataset):
            content[name] = item[()]

    with h5py.File(path) as file:
        visit("", file)
        file.visititems(visit)
    return content


@pytest.fixture
def through(rewrite, tmp_path):
    """Saves a file, and returns what the library makes of it."""

    def run(kind, datasets, attributes=None, **options):
        save(tmp_path / "in.h5", datasets, attributes, **options)
        rewrite(kind, "in.h5", "out.h5")
        return load(tmp_path / "out.h5")

    return run


@pytest.fixture
def refusal(rewrite, tmp_path):
    """Saves a file, and returns the message that rejects it."""

    def run(kind, datasets, attributes=None, **options):
        save(tmp_path / "in.h5", datasets, attributes, **options)
        message = rewrite(kind, "in.h5", "out.h5", code=2).stderr
        assert message.startswith("in.h5: ") and message.count("\n") == 1
        return message

    return run


def motion(*frames):
    random = np.random.default_rng(1)
    return {
        "joints": random.uniform(-1, 1, (*frames, 6)).astype("f4").astype("f8"),
        "soft": random.uniform(-0.1, 0.1, (*frames, 2, 3)).astype("f4").astype("f8"),
    }


@pytest.mark.parametrize("text", [str, np.bytes_])
@pytest.mark.parametrize("options", [{}, {"compression": "gzip", "shuffle": True, "dtype": ">f8"}])
def test_plan_layout(through, text, options):
    given = motion(5) | {"goal": [1.0, 2.0, 3.0], "time": 1.7e9 + 0.05 * np.arange(5)}
    attributes = {"format": text("thread.plan"), "version": 1, "margin": 0.25, "floor": -1}
    plan = through("plan", given, attributes, **options)
    assert (plan["@format"], plan["@version"]) == ("thread.plan", 1)
    assert (plan["@margin"], plan["@floor"]) == (0.25, -1) and np.isnan(plan["@clearance"])
    for name in ("joints", "soft", "goal"):
        np.testing.assert_array_equal(plan[name], given[name])
    np.testing.assert_array_equal(plan["start/soft"], given["soft"][0])
    np.testing.assert_array_equal(plan["start/joints"], given["joints"][0])
    np.testing.assert_allclose(plan["time"], 0.05 * np.arange(5))
    velocities = np.gradient(given["joints"], 0.05, axis=0)
    velocities[[0, -1]] = 0
    np.testing.assert_allclose(plan["joint_velocities"], velocities, atol=1e-5)
    assert plan["backbone"].shape == (5, 64, 3)
    assert plan["robot/name"] == b"ur5-soft2"
    assert [name.decode() for name in plan["joint_names"]] == NAMES


def test_a_plan_needs_no_other_file_and_repeats_exactly(through, rewrite, tmp_path, monkeypatch):
    plan = through("plan", motion(3))
    np.testing.assert_allclose(plan["goal"], plan["backbone"][-1, -1], atol=1e-6)
    monkeypatch.setenv("THREAD_DATA", "nowhere")
    time.sleep(1 - time.time() % 1)  # HDF5 can stamp its objects with the second
    rewrite("plan", "out.h5", "again.h5")
    assert (tmp_path / "again.h5").read_bytes() == (tmp_path / "out.h5").read_bytes()


@pytest.mark.parametrize("names", [sorted(NAMES), np.array(sorted(NAMES), "S")])
def test_joints_are_matched_by_name(through, names):
    given = motion(4)
    shuffled = given["joints"][:, np.argsort(NAMES)]
    plan = through("plan", given | {"joints": shuffled, "joint_names": names})
    np.testing.assert_array_equal(plan["joints"], given["joints"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"soft": None}, "has no dataset 'soft'"),
        ({"soft": np.zeros((4, 6))}, "soft has shape [4, 6]; expected [4, 2, 3]"),
        ({"joints": np.zeros((4, 7))}, "joints has shape [4, 7]; expected [N, 6]"),
        ({"joints": np.zeros((0, 6))}, "joints has shape [0, 6]"),
        ({"joints": np.full((4, 6), b"1")}, "joints does not hold numbers"),
        ({"goal": [0, np.nan, 0]}, "goal[1] is not a finite number"),
        ({"goal": [0, 0, 1e300]}, "goal[2] is not a finite number"),
        ({"time": [0, 0.05, 0.11, 0.15]}, "time[2] is 0.11, not 0.1"),
        ({"time": [0, np.nan, 0.1, 0.15]}, "time[1] is nan"),
        ({"joint_names": [*NAMES[:5], "hand"]}, "lacks 'wrist_3_joint'"),
        ({"joint_names": NAMES[:5]}, "holds 5 strings; expected 6"),
        ({"robot/description": "a: 1", "robot/rigid_model": ""}, "its robot"),
    ],
)
def test_bad_plans(refusal, change, words):
    assert words in refusal("plan", motion(4) | change)


def test_a_backbone_must_follow_from_the_frames(through, refusal):
    backbone = through("plan", motion(4))["backbone"]
    backbone[2, 60, 1] += 0.001
    assert "backbone[2, 60] is 1.0 mm" in refusal("plan", motion(4) | {"backbone": backbone})


def test_bad_containers(refusal):
    assert "newer release" in refusal("plan", motion(4), {"version": 2})
    assert "version is not one number" in refusal("plan", motion(4), {"version": [1, 1]})
    assert "format is 'thread.demos'" in refusal("plan", motion(4), {"format": "thread.demos"})
    assert "'lzf'" in refusal("plan", motion(400), compression="lzf")


def test_an_absurd_size_is_not_allocated(rewrite, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("goal", (2 * 10**9, 3), "f4", chunks=(10, 3))
    assert "far more than the file holds" in rewrite("demos", "in.h5", "out.h5", code=2).stderr


def test_a_cut_file(through, rewrite, tmp_path):
    through("plan", motion(4))
    whole = (tmp_path / "out.h5").read_bytes()
    for size in (8, 50, 1000, len(whole) - 1):
        (tmp_path / "cut.h5").write_bytes(whole[:size])
        assert "cut off" in rewrite("plan", "cut.h5", "out.h5", code=2).stderr


def test_a_file_that_is_being_written(rewrite, tmp_path, monkeypatch):
    monkeypatch.delenv("HDF5_USE_FILE_LOCKING", raising=False)
    save(tmp_path / "in.h5", motion(4))
    with h5py.File(tmp_path / "in.h5", "a", locking=True):
        assert "open for writing" in rewrite("plan", "in.h5", "out.h5", code=2).stderr


def test_a_full_disk_leaves_the_old_file(rewrite, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    save(tmp_path / "in.h5", motion(40))
    (tmp_path / "out.h5").write_text("old")
    assert "cannot write" in rewrite("plan", "in.h5", "out.h5", code=1, preexec_fn=limit).stderr
    assert (tmp_path / "out.h5").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.h5", "out.h5"]


@pytest.mark.parametrize(("frames", "plans"), [(1, 0), (7, 2)])
def test_episode(through, thread, frames, plans):
    given = {
        "time": 1 + 0.05 * np.arange(frames),
        "joints": -motion(frames)["joints"],
        "backbone": np.arange(frames * 192.0).reshape(frames, 64, 3),
        "goal": [1.0, 2.0, 3.0],
        "scene": "goal: [1, 2, 3]  # é".encode(),
    }
    given |= {f"commands/{name}": value for name, value in motion(frames - 1).items()}
    for i in range(plans):
        given |= {f"plans/{i}/{name}": value for name, value in motion(3 + i).items()}
    episode = through("episode", given, {"success": True, "collision": False, "tip_distance": 0.5})
    for name, value in given.items():
        np.testing.assert_array_equal(episode[name], value, err_msg=name)
    found = thread.json("info", "out.h5")
    assert (found["kind"], found["frames"], found["plans"]) == ("episode", frames, plans)
    assert (found["success"], found["collision"], found["tip_distance"]) == (True, False, 0.5)


def scenes(count):
    return {"goal": np.ones((count, 3)), "cloud": np.ones((count, 5, 3))}


def resample(values, times):
    wanted = np.linspace(times[0], times[-1], 32)
    return np.apply_along_axis(lambda column: np.interp(wanted, times, column), 0, values)


@pytest.mark.parametrize("frames", [2, 31, 189])
@pytest.mark.parametrize("timed", [False, True])
def test_demos_are_resampled(through, frames, timed):
    steps = np.random.default_rng(2).uniform(0.01, 0.1, (2, frames))
    times = 1.7e9 + steps.cumsum(1) if timed else np.tile(np.arange(frames), (2, 1))
    given = motion(2, frames) | scenes(2) | {"time": times if timed else None}
    demos = through("demos", given)
    assert ("time" in demos) == timed
    for i in range(2):
        elapsed = times[i] - times[i, 0]
        for name in ("joints", "soft"):
            np.testing.assert_allclose(demos[name][i], resample(given[name][i], elapsed), atol=1e-6)
        if timed:
            np.testing.assert_allclose(demos["time"][i], np.linspace(0, elapsed[-1], 32), 1e-6)
    plan = through("plan", {name: demos[name][1] for name in ("joints", "soft")})
    np.testing.assert_allclose(demos["backbone"][1], plan["backbone"], atol=1e-6)


def test_backbones_of_unequal_length(through):
    backbones = np.stack([through("plan", motion(50))["backbone"]] * 2)
    backbones[1, 20:] = np.nan
    given = scenes(2) | {"backbone": backbones}
    given["cloud"][1, 0, 2] = np.nan
    demos = through("demos", given)
    assert "joints" not in demos
    for i, frames in enumerate((50, 20)):
        wanted = resample(backbones[i, :frames].astype(float), np.arange(frames))
        np.testing.assert_allclose(demos["backbone"][i], wanted, atol=1e-6)
    np.testing.assert_array_equal(demos["cloud"][1], [[1, 1, 1]] * 4 + [[np.nan] * 3])


def test_32_frames_are_kept(through, thread):
    given = motion(3, 32) | scenes(3) | {"time": np.tile(np.arange(32.0) ** 2, (3, 1))}
    demos = through("demos", given)
    for name, value in given.items():
        np.testing.assert_array_equal(demos[name], value)
    found = thread.json("info", "in.h5")
    assert (found["kind"], found["count"], found["cloud_size"]) == ("demos", 3, 5)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"soft": None}, "needs 'backbone', or 'joints' and 'soft'"),
        ({"goal": np.ones((2, 3))}, "joints has shape [1, 3, 6]; expected [2, N, 6]"),
        (motion(1, 1), "demonstration 0 has under two frames"),
        ({"soft": np.full((1, 3, 2, 3), np.nan)}, "frame 0 of demonstration 0 is not finite"),
        ({"time": [[0, 2, 1]]}, "time[0, 2] is not finite, or goes backwards"),
        ({"time": [[1, 1, 1]]}, "time[0] stands still"),
        ({"cloud": np.full((1, 4, 3), np.nan)}, "cloud[0] has no finite point"),
        ({"backbone": 5 * np.arange(576.0).reshape(1, 3, 64, 3)}, "is it in metres?"),
    ],
)
def test_bad_demos(refusal, change, words):
    assert words in refusal("demos", motion(1, 3) | scenes(1) | change)
