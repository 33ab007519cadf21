"""`thread bench tables` and `thread bench speed`."""

import csv
import json

import numpy as np
import pytest
from PIL import Image

import scans
from training import write_inputs

TABLES = ("bench", "tables")
TIGHT = (*TABLES, "--family", "tight", "--seed", 11)


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_every_method_has_a_row_that_agrees_with_single_runs(thread):
    rows = thread.json(*TIGHT, "--episodes", 2, "--timeout", 1)["rows"]
    names = ["default", "no-prior", "network-only", "paper", "diffusion"]
    names += ["bc", "rl", "bc-rl", "expert"]
    assert [row["method"] for row in rows] == names
    assert all(row["episodes"] == 2 for row in rows)
    single = ("run", "--family", "tight", "--timeout", 1, "--seed")
    runs = [thread.json(*single, seed) for seed in (11, 12)]
    assert rows[0]["clean_success"]["rate"] == 1
    assert rows[0]["tip_distance"] == pytest.approx(np.mean([run["tip_distance"] for run in runs]))
    assert rows[0]["model"]["config"] == "varied"


def test_the_files_agree_and_a_second_run_goes_on_from_the_first(thread):
    command = (*TIGHT, "--method", "diffusion", "-o", "out", "--episodes")
    thread(*command, 2)
    (kept,) = (thread.folder / "out" / "episodes").iterdir()
    lines = kept.read_text().splitlines()
    cells = lines[2].split(",")
    cells[lines[0].split(",").index("tip_distance")] = "0.125"  # shows that it is not run again
    kept.write_text("\n".join([*lines[:2], ",".join(cells), ""]))
    (row,) = thread.json(*command, 3)["rows"]

    out = thread.folder / "out"
    episodes = read_rows(out / "episodes.csv")
    assert [episode["seed"] for episode in episodes] == ["11", "12", "13"]
    assert episodes[1]["tip_distance"] == "0.125"
    mean = np.mean([float(episode["tip_distance"]) for episode in episodes])
    assert row["tip_distance"] == pytest.approx(mean)
    listed = [line for line in read_rows(out / "tables.csv") if line["episodes"]]
    assert float(listed[0]["tip_distance"]) == pytest.approx(mean)
    assert f"{1000 * mean:.1f} ±" in (out / "tables.md").read_text()
    tables = json.loads((out / "tables.json").read_text())["tables"]
    paper = next(row["paper"] for row in tables[0]["rows"] if row["method"] == "paper")
    assert paper["success"] == pytest.approx(0.924)
    for table in tables:
        with Image.open(out / f"{table['name']}.png") as chart:
            assert chart.width == 1600


def test_an_ablation_trains_its_own_model_without_the_loss(thread, root):
    write_inputs(thread.folder, root)
    budget = ("--config", "tiny.yaml", "--train-steps", 2, "--demos", 3, "--episodes", 1)
    (row,) = thread.json(*TIGHT, *budget, "--method", "no-rigid-loss", "-o", "out")["rows"]
    assert (row["model"]["steps"], row["model"]["demonstrations"]) == (2, 3)
    config = scans.read(thread.folder / "out" / "models" / row["model"]["file"])["config"]
    assert b"temporal: 0.05, rigid: 0," in config


def test_a_refusal_is_no_collision(thread, root):
    robot = (root / "configs" / "robots" / "ur5-soft2.yaml").read_text()
    robot += "tools: [{radius: 0.03, mass: 0}]\n"
    robot = robot.replace("ur5-soft2.xml", str(root / "configs" / "robots" / "ur5-soft2.xml"))
    (thread.folder / "thick.yaml").write_text(robot)
    flags = ("--method", "expert", "--episodes", 1, "--robot", "thick.yaml", "--timeout", 0.1)
    (row,) = thread.json(*TIGHT, *flags)["rows"]
    assert [row[key]["rate"] for key in ("collision", "success")] == [0, 0]
    assert row["refusal"]["rate"] + row["guard_stop"]["rate"] == 1


def test_exported_scenes_can_be_planned_in_and_scored(thread):
    thread(*TIGHT, "--episodes", 1, "--export", "scenes")
    (task,) = read_rows(thread.folder / "scenes" / "tight" / "tasks.csv")
    start = [f"--{name}={task[name]}" for name in ("goal", "joints", "soft")]
    thread("plan", "scenes/tight/11.ply", *start, "-o", "plan.h5")
    result = thread.json("run", "scenes/tight/11.yaml", "--plan", "plan.h5", "--seed", 11)
    assert result["success"]
    assert not result["collision"]


def test_a_snakes_scene_is_exported_with_its_cad(thread):
    thread(*TABLES, "--family", "wing-box", "--seed", 11, "--episodes", 1, "--export", "scenes")
    (task,) = read_rows(thread.folder / "scenes" / "wing-box" / "tasks.csv")
    start = [f"--{name}={task[name]}" for name in ("goal", "joints", "soft")]
    snake = ("--robot", "ur5-snake8")
    thread("plan", "scenes/wing-box/11.stl", *snake, *start, "-o", "plan.h5")
    for scene in (("scenes/wing-box/11.yaml", *snake), ("--family", "wing-box")):
        result = thread.json("run", *scene, "--plan", "plan.h5", "--seed", 11)
        assert (result["success"], result["collision"]) == (True, False)


def test_each_family_takes_its_robot_and_snakes_are_timed_against_two_segments(thread):
    few = ("--family", "deep", "--episodes", 1, "--seed", 11)
    rows = thread.json(*TABLES, *few, "--given", "cad", "--segments", 3)["map"]
    assert [(row["family"], row["robot"], row["segments"]) for row in rows] == [
        ("grown", "ur5-soft2", 2),
        ("deep", "ur5-snake8", 8),
        ("deep", "ur5-snake3", 3),
    ]
    for row in rows[1:]:
        assert row["time_ratio"] == pytest.approx(row["plan_ms"] / rows[0]["plan_ms"])
    for flags in (("--segments", 17), ("--segments", 2.5), ("--segments", 4, "--robot", "ur5")):
        assert "--segments" in thread(*TABLES, *flags, code=2).stderr


def test_methods_stand_side_by_side_and_noise_for_weights_solves_fewer(thread):
    methods = ["default", "no-prior", "network-only", "noise-weights"]
    flags = ("--family", "tight", "--given", "five-views", "--episodes", 4, "--seed", 11)
    rows = thread.json(*TABLES, *flags, "--method", ",".join(methods), "--timeout", 0.001)["map"]
    assert [row["method"] for row in rows] == methods
    _, no_prior, network, noise = rows
    assert no_prior["by_network"] in (0, None) and network["by_network"] == 1
    assert network["solved"] >= 0.75 > noise["solved"]
    assert network["upper_quartile_ms"] >= network["plan_ms"]
    assert noise["upper_quartile_ms"] is None
    assert "not scored" in thread(*TABLES, *flags, "--method", "no-tip-loss", code=2).stderr


@pytest.mark.parametrize("family", ["grown-tight", "deep"])
def test_one_round_of_the_shipped_prior_threads_clutter_that_noise_does_not(thread, family):
    flags = ("--family", family, "--given", "cad", "--episodes", 4, "--seed", 500000)
    methods = ("--method", "default,network-only,noise-weights", "--timeout", 0.001)
    default, network, noise = thread.json(*TABLES, *flags, *methods)["map"][-3:]
    assert default["by_network"] >= 0.5
    assert network["solved"] >= 0.75 and noise["solved"] <= 0.25


def test_the_snakes_model_serves_shorter_and_longer_snakes(thread):
    flags = ("--segments", "4,12", "--episodes", 3, "--seed", 500000, "--timeout", 0.001)
    rows = thread.json(*TABLES, *flags, "--method", "network-only")["map"][-2:]
    assert [row["robot"] for row in rows] == ["ur5-snake4", "ur5-snake12"]
    assert all(row["solved"] > 0.6 for row in rows)


def test_the_search_alone_threads_the_tightest_hole(thread):
    flags = ("--family", "tight", "--given", "cad,five-views", "--episodes", 2, "--seed", 900000)
    rows = thread.json(*TABLES, *flags, "--method", "no-prior")["map"]
    assert [row["solved"] for row in rows if row["family"] == "tight"] == [1, 1]


def test_the_default_threads_a_snake_through_a_box_and_a_pipe(thread):
    flags = ("--family", "wing-box,duct", "--given", "cad", "--episodes", 2, "--seed", 500000)
    rows = thread.json(*TABLES, *flags, "--method", "default")["map"][-2:]
    assert [row["solved"] for row in rows] == [1, 1]


def test_a_snake_that_looks_must_also_withdraw(thread):
    flags = ("--family", "wing-box", "--given", "looking", "--episodes", 1, "--seed", 500000)
    (row,) = thread.json(*TABLES, *flags)["map"]
    assert (row["solved"], row["withdrawn"], row["failures"]) == (1, 1, [])


def write_problem(folder, number, block, goal):
    """The base stands at z = 0.9144, and the arm starts upright."""
    names = ["shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3"]
    names = [f"{name}_joint" for name in names]
    box = {"type": "box", "dimensions": [0.2, 0.2, 0.2]}
    pose = {"position": block, "orientation": [0, 0, 0, 1]}
    scene = {"world": {"collision_objects": [{"primitives": [box], "primitive_poses": [pose]}]}}
    joints = [{"joint_name": n, "position": q} for n, q in zip(names, goal, strict=True)]
    request = {
        "start_state": {"joint_state": {"name": names, "position": [0, -1.57, 0, -1.57, 0, 0]}},
        "goal_constraints": [{"joint_constraints": joints}],
    }
    (folder / f"scene{number}.yaml").write_text(json.dumps(scene))
    (folder / f"request{number}.yaml").write_text(json.dumps(request))


def test_public_problems_are_solved_invalid_or_listed(thread):
    folder, level = thread.folder / "problems", [0, 0, 0, -1.57, 0, 0]
    folder.mkdir()
    write_problem(folder, 1, [0, -0.6, 1], level)
    write_problem(folder, 2, [0, 0.6, 1], level)  # the forearm would end inside this block
    flags = ("--motionbenchmaker", "problems")
    rigid, soft = thread.json(*TABLES, *flags, "--timeout", 0.2)["map"]
    assert (rigid["robot"], soft["robot"]) == ("ur5", "ur5-soft2")
    assert (rigid["scenes"], rigid["invalid"], rigid["solved"]) == (1, 1, 1)
    text = thread(*TABLES, *flags, "--robot", "ur5", "--margin", 0.45, "--timeout", 0.2).stdout
    assert "Failures in motionbenchmaker, by ur5" in text
    assert "scene1.yaml (" in text


PEER = """#!/bin/sh
cp "$1/problems.txt" "$1/0.f32" "$(dirname "$0")"
echo '{"name": "slow", "path_ms": [7, null], "cloud_ms": [9, null]}' >"$1/results.json"
"""


def test_the_search_is_timed_on_the_problems_that_its_peer_is_given(thread):
    folder, level = thread.folder / "problems", [0, 0, 0, -1.57, 0, 0]
    folder.mkdir()
    for number, y in enumerate([-0.6, 0.6, -0.7]):  # the second ends in its block
        write_problem(folder, number, [0, y, 1], level)
    peer = thread.folder / "peer.sh"
    peer.write_text(PEER)
    peer.chmod(0o755)
    search = ("bench", "speed", "--only", "search")
    result = thread.json(*search, "--motionbenchmaker", "problems", "--planner", peer)
    assert (result["valid_problems"], result["invalid_problems"]) == (2, 1)
    rows = result["search"]
    assert [rows["path_ms"][key] for key in ("solved", "peer_solved", "peer_median")] == [2, 1, 7]
    assert rows["path_length"]["median"] == pytest.approx(1.57, abs=1e-3)
    assert rows["cloud_ms"]["solved"] == rows["raw_cloud_ms"]["solved"] == 1
    lines = [line.split() for line in (thread.folder / "problems.txt").read_text().split("\n")[1:]]
    boxes = [np.array(line[1:], float) for line in lines if line[0] == "box"]
    points = np.fromfile(thread.folder / "0.f32", np.float32).reshape(-1, 3)
    assert (len(boxes), len(points)) == (2, 10000)
    own = (points - boxes[0][9:12]) @ boxes[0][:9].reshape(3, 3).T
    assert np.abs(own).max(axis=1) == pytest.approx(0.1, abs=1e-5)
    assert "--motionbenchmaker" in thread(*search, code=2).stderr


def test_each_kind_of_input_has_a_row(thread):
    flags = ("--given", "all", "--family", "grown", "--episodes", 2, "--timeout", 1)
    rows = thread.json(*TABLES, *flags, "-o", "out")["map"]
    names = ["cad", "five-views", "one-view", "bare-cloud", "stereo", "looking"]
    assert [(row["family"], row["given"]) for row in rows] == [("grown", name) for name in names]
    table = (thread.folder / "out" / "map.md").read_text()
    for row in rows:
        assert (row["scenes"], row["collisions"]) == (2, 0)
        assert len(row["failures"]) == 2 - 2 * row["solved"]
        assert row["unseen_refusals"] == sum(one["reason"] == "unseen" for one in row["failures"])
        assert (
            f"| grown | ur5-soft2 | {row['given']} | default | {100 * row['solved']:.1f} " in table
        )
    assert rows[0]["solved"] > 0
    assert rows[0]["unseen_refusals"] == 0
    assert "one-view" in thread.json(*TABLES, "--given", "one-veiw", code=2)["message"]


def test_the_speed_benchmark_plans_in_every_family(thread):
    result = thread.json("bench", "speed", "--only", "plans", "--scenes", 1)
    assert (result["scenes"], result["refused"]) == (6, 0)
    assert "steps" in thread("bench", "speed", "--only", "step", code=2).stderr
