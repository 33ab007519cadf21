import json
import tarfile

import h5py
import numpy as np
import pytest
import yaml
from PIL import Image

import cable_masks
from programs import BUILD

FLATTEN, DONE, DROPPED = 4, 15, -1


@pytest.mark.parametrize("setting", ["given", "hidden", "clips"])
def test_the_shipped_planner_routes(thread, setting):
    result = thread.json("route", "--setting", setting, "--episodes", 10, "--seed", 0)
    assert result["success"] >= 0.8


def test_the_tables_repeat_on_any_threads_and_a_mismatch_does_worse(thread):
    flags = ("bench", "tables", "--routing", "--episodes", 3, "--seed", 5, "--threads")
    one, two = thread.json(*flags, 1), thread.json(*flags, 2)
    assert (one["insertion"], one["routing"]) == (two["insertion"], two["routing"])
    for row in one["routing"][:3]:
        marks = row["open_loop"]
        assert marks["decisions"] >= 10
        assert 0.7 <= marks["exact"] <= min(marks["done"], marks["clip"], marks["skill"]) <= 1
    steps = [row["steps"] for row in one["insertion"]]
    assert steps[0] < steps[1] and steps[4] < steps[5] and steps[7] < steps[6]


def test_relabelling_follows_its_rules(thread):
    thread("rollouts", "--count", 42, "-o", "rollouts.h5")
    with h5py.File(thread.folder / "rollouts.h5") as file:
        data = {name: file[name][:] for name in file}
    decision, label, successful = (
        data[name].astype(int) for name in ("decision", "label", "successful")
    )
    skill, inserts = decision % 5, (decision % 5 < 3) & (decision != DONE)
    clips = data["clips"][np.arange(len(skill)), np.minimum(decision // 5, 2)]
    wrong = inserts & (skill != np.where(clips[:, 3] > 0, 2, data["stiff"]))
    assert wrong.any() and data["misled"][wrong].all() and not (wrong & (data["hint"] == 1)).any()
    assert (label[wrong | (skill == FLATTEN)] == DROPPED).all()
    kept = ~inserts & (skill != FLATTEN)
    assert (label[kept] == decision[kept]).all()
    assert np.mean((label == decision)[inserts & ~wrong & (successful == 1)]) > 0.98
    failed = inserts & ~wrong & (successful == 0)
    flattened = label == decision - skill + FLATTEN
    assert (flattened | (label == DROPPED))[failed].all() and not flattened[~failed].any()
    front = data["particles"][:, 2, 0] - data["particles"][:, 2, 1]
    bend = np.abs(np.angle((front[:, 0] + 1j * front[:, 1]) / np.exp(1j * clips[:, 2])))
    assert np.mean(bend[flattened]) > 2 * np.mean(bend[inserts & (successful == 1)])


def test_training_learns_and_exports(thread):
    thread("rollouts", "--count", 3, "-o", "rollouts.h5")
    thread("train", "router", "--rollouts", "rollouts.h5", "--steps", 30, "-o", "router.h5")
    assert np.loadtxt(thread.folder / "router.h5.csv", delimiter=",", skiprows=1)[
        -1, 2
    ] < 0.9 * np.log(16)
    assert thread.json("route", "--model", "router.h5", code=3)["decisions"]
    assert thread.json("info", "router.h5")["trained_steps"] == 30
    thread("rollouts", "rollouts.h5", "--export", "data", "--examples", 5)
    folder = thread.folder / "data"
    trl, factory = (
        [json.loads(line) for line in (folder / f"{name}.jsonl").read_text().splitlines()]
        for name in ("trl", "llama_factory")
    )
    assert len(trl) == 5 and json.loads((folder / "dataset_info.json").read_text())
    for one, other in zip(trl, factory, strict=True):
        assert other["messages"][1]["content"].count("<image>") == len(one["images"]) == 4
        assert json.loads(one["completion"][0]["content"][0]["text"]) == json.loads(
            other["messages"][2]["content"]
        )
        assert Image.open(folder / one["images"][3]).size == (512, 256)
    assert "exists" in thread.json("rollouts", "rollouts.h5", "--export", "data", code=2)["message"]
    with h5py.File(thread.folder / "rollouts.h5", "r+") as file:
        file["label"][1] = 16
    assert "label[1]" in thread.json("rollouts", "rollouts.h5", "-o", "copy.h5", code=2)["message"]


def test_a_segmenter_trains_and_is_described(thread):
    thread("train", "segmenter", "--steps", 2, "-o", "segmenter.h5")
    facts = {"format": "thread.segmenter", "parameters": 3462, "trained_steps": 2}
    assert facts.items() <= thread.json("info", "segmenter.h5").items()


def test_released_routers_and_rollouts_are_still_used(thread, root):
    with tarfile.open(root / "tests" / "data" / "written-by-0.1.0.tar.xz") as archive:
        for name in ("router.h5", "rollouts.h5"):
            (thread.folder / name).write_bytes(archive.extractfile(name).read())
    assert thread.json("route", "--model", "router.h5", code=3)["decisions"]
    thread("rollouts", "rollouts.h5", "-o", "again.h5")
    with (
        h5py.File(thread.folder / "rollouts.h5") as old,
        h5py.File(thread.folder / "again.h5") as new,
    ):
        for name in old:
            np.testing.assert_array_equal(new[name], old[name])
        assert (new["colours"][:] == [0, 1, 2]).all()


def test_a_skill_trains_alike_on_any_threads(thread):
    for threads in (1, 2):
        thread(
            "train",
            "skill",
            "insert-lift",
            "--steps",
            64,
            "--warm-up",
            32,
            "--threads",
            threads,
            "-o",
            f"{threads}.h5",
        )
    with h5py.File(thread.folder / "1.h5") as one, h5py.File(thread.folder / "2.h5") as two:
        np.testing.assert_array_equal(one["weights/actor.0.weight"], two["weights/actor.0.weight"])
    (thread.folder / "1.h5").rename(thread.folder / "insert-flexible.h5")
    assert "not a policy for" in thread.json("route", "--skills", ".", code=2)["message"]


@pytest.mark.parametrize("seed", range(3))
def test_a_mask_or_a_colour_image_and_a_depth_image_give_the_board(thread, seed):
    """From 0.6 m straight above, as heights over a grid."""
    random = np.random.default_rng(seed)
    wave = random.uniform(0.01, 0.03), random.uniform(12, 20), random.uniform(0, 6)
    xs = np.linspace(0.25, -0.25, 1001)
    line = np.c_[xs, wave[0] * np.sin(wave[1] * xs + wave[2])]
    yaws = np.arctan(wave[0] * wave[1] * np.cos(wave[1] * xs + wave[2]))
    clips = np.array([[*line[at], yaws[at], 0] for at in (700, 400, 120)])
    clips[2] = [0.2, 0.09, -0.4, 0.01]
    rays = np.stack(np.meshgrid(np.arange(640) - 319.5, 159.5 - np.arange(320)), -1) / 600
    mask, height = np.zeros((320, 640), np.uint8), np.zeros((320, 640))
    for point in line:
        column, row = (np.array([1, -1]) * point * 600 / 0.594 + [319.5, 159.5]).astype(int)
        near = np.s_[row - 8 : row + 8, column - 8 : column + 8]
        # Where each ray first meets a ball of the cable.
        a, b = 1 + (rays[near] ** 2).sum(-1), rays[near] @ point + 0.596
        room = b**2 - a * (point @ point + 0.596**2 - 0.004**2)
        met = np.where(room > 0, 0.6 - (b - np.sqrt(abs(room))) / a, 0)
        height[near] = np.maximum(height[near], met)
    mask[height > 0] = 1
    for label, (x, y, yaw, base) in enumerate(clips, 2):
        local = (rays * (0.579 - base) - [x, y]) @ [1, 1j] * np.exp(-1j * yaw)
        roof = (abs(local.real - 0.0075) < 0.0075) & (abs(local.imag) < 0.012)
        mask[roof], height[roof] = label, 0.021 + base
    depth = 600 - 1000 * height + random.normal(0, 0.5, height.shape)
    Image.fromarray(depth.round().astype(np.uint16)).save(thread.folder / "depth.png")
    Image.fromarray(mask).save(thread.folder / "mask.png")
    matrix = {"rows": 3, "cols": 3, "data": [600, 0, 319.5, 0, 600, 159.5, 0, 0, 1]}
    (thread.folder / "camera.yaml").write_text(
        yaml.dump({"image_width": 640, "image_height": 320, "camera_matrix": matrix})
    )
    command = (
        "cable",
        "mask.png",
        "depth.png",
        "--camera-info",
        "camera.yaml",
        "--pose",
        "0,0,0.6,1,0,0,0",
    )
    result = thread.json(*command)
    assert (abs(result["clips"] - clips) < [0.001, 0.001, 0.05, 1e-6]).all()
    assert result["routed"] == 2
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=1))]
    true = np.c_[line[np.searchsorted(along, 0.015 * np.arange(11))], np.full(11, 0.004)]
    np.testing.assert_allclose(result["particles"][:11], true, atol=0.003)
    palette = np.array([[225, 215, 190], [60, 50, 90], [200, 50, 45], [40, 150, 70], [50, 90, 210]])
    colour = palette[mask] + random.normal(0, 4, (*mask.shape, 3))
    Image.fromarray(colour.astype(np.uint8)).save(thread.folder / "colour.png")
    segmented = thread.json("cable", "colour.png", *command[2:])
    assert segmented["labels"] == result["labels"] == [2, 3, 4]
    assert (abs(segmented["clips"] - clips) < [0.001, 0.001, 0.05, 1e-6]).all()
    np.testing.assert_allclose(segmented["particles"][:11], true, atol=0.003)
    Image.fromarray(np.array([0, 1, 4, 2, 3], np.uint8)[mask]).save(thread.folder / "mask.png")
    shuffled = thread.json(*command)
    assert (shuffled["labels"], shuffled["clips"]) == ([4, 2, 3], result["clips"])
    Image.fromarray(mask * (mask != 3)).save(thread.folder / "mask.png")
    assert "clip 2" in thread.json(*command, code=3)["message"]


@pytest.mark.parametrize("rig", [(), ("--rig", "emulated")])
def test_a_program_gives_a_route_its_masks(thread, rig):
    """It keeps the images, and hands over a prepared mask once."""
    if rig and not (BUILD / "libthreadplan_g1.so").exists():
        pytest.skip("needs Cyclone DDS")
    folder, route = thread.folder, ("route", "--masks", "masks", "--seed", 2, *rig)
    (folder / "masks").write_text('#!/bin/sh\ncp "$1"/*.png . && mv mask.png "$1" 2>/dev/null\n')
    (folder / "masks").chmod(0o755)
    assert "masks failed" in thread.json(*route, code=4)["message"]
    colour, depth = (np.array(Image.open(folder / f"{name}.png")) for name in ("colour", "depth"))
    mask = cable_masks.label(colour, depth / 1000)
    faults = [(mask * (mask != 3), 3, "label 3"), (mask[1:], 4, "the mask"), (colour, 4, "is grey")]
    for given, code, words in [*([] if rig else faults), (mask, 4, "masks failed")]:
        Image.fromarray(given).save(folder / "mask.png")
        assert words in thread.json(*route, code=code)["message"]
    # The whole mask led to a pinch, so the hand has come into the last image.
    assert (depth - np.array(Image.open(folder / "depth.png"), int) > 50).sum() > 100


@pytest.mark.parametrize("flags", [["--multi-turn"], ["--planner", "oracle", "--model", "x.h5"]])
def test_a_flag_that_would_do_nothing_is_refused(thread, flags):
    assert flags[-2:][0] in thread("route", *flags, code=2).stderr
