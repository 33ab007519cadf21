"""From a URDF with meshes to a first plan, and the shipped robots."""

import re

import h5py
import numpy as np
import pytest

import scans
from arm_models import box_triangles, write_stl

# An L, as two boxes: each is its least corner and its greatest.
ELBOW = [((-0.03, -0.03, -0.03), (0.03, 0.03, 0.33)), ((-0.03, 0.03, 0.27), (0.03, 0.1, 0.33))]
CHAIN = [  # type, axis, height above the joint before, shape
    ("prismatic", "0 1 0", 0.03, '<box size="0.2 0.2 0.04"/>'),
    ("continuous", "0 0 1", 0.1, '<cylinder radius="0.04" length="0.1"/>'),
    ("revolute", "0 1 0", 0.12, '<mesh filename="package://arm/meshes/elbow.stl" scale="1 1 1"/>'),
    ("revolute", "0 1 0", 0.36, '<mesh filename="package://arm/meshes/elbow.stl" scale="1 1 1"/>'),
    ("revolute", "0 1 0", 0.36, '<sphere radius="0.03"/>'),
]


@pytest.fixture
def robot_file(thread):
    """What `thread info` drafts for a package's URDF, with a home filled in."""
    package = thread.folder / "arm"
    write_stl(package / "meshes" / "elbow.stl", box_triangles(*ELBOW))
    (package / "urdf").mkdir()
    parts = ['<link name="l0"/>']
    for i, (kind, axis, height, shape) in enumerate(CHAIN, 1):
        parts.append(
            f'<link name="l{i}"><collision><geometry>{shape}</geometry></collision></link>'
            f'<joint name="j{i}" type="{kind}"><parent link="l{i - 1}"/><child link="l{i}"/>'
            f'<origin xyz="0 0 {height}"/><axis xyz="{axis}"/>'
            + ('<limit lower="-2.4" upper="2.4" effort="200"/>' if kind != "continuous" else "")
            + "</joint>"
        )
    (package / "urdf" / "arm.urdf").write_text(f'<robot name="arm">{"".join(parts)}</robot>')
    homes = iter([0, 0, -0.3, 2.1, -0.23])
    draft = thread("info", "arm/urdf/arm.urdf").stdout
    draft = re.sub(r"home: [^,]+", lambda _: f"home: {next(homes)}", draft)
    path = thread.folder / "arm.yaml"
    path.write_text(re.sub(r"mount: .*", "mount: {link: l5, at: [0, 0, 0.04]}", draft))
    return path


def test_the_capsules_cover_the_meshes_and_the_arm_threads(thread, robot_file):
    holes = [(0.3, 0.4, 0.07)]
    scans.write_ply(thread.folder / "scan.ply", scans.wall(holes))
    thread("plan", "scan.ply", "--goal", "0.88,0.3,0.4", "--robot", robot_file, "-o", "plan.h5")
    soft = scans.read(thread.folder / "plan.h5")["backbone"][:, -15:].reshape(-1, 3)
    in_wall = soft[np.abs(soft[:, 0] - 0.81) <= 0.015]
    assert np.linalg.norm(in_wall[:, 1:] - [0.3, 0.4], axis=1).max() <= 0.035 - 0.019

    with h5py.File(thread.folder / "plan.h5") as file:
        link = file["robot/rigid_model"][()].decode().split('<body name="l3"')[1].split("<body")[0]
    found = re.findall(r'size="(\S+)" (?:fromto|pos)="([^"]+)"', link)
    weights = np.random.default_rng(0).dirichlet([0.3] * 3, 200)
    points = (weights @ box_triangles(*ELBOW)).reshape(-1, 3)
    gaps = []
    for radius, ends in found:
        first, last = np.array(ends.split(), float).reshape(-1, 3)[[0, -1]]
        along = np.clip(
            (points - first) @ (last - first) / (np.sum((last - first) ** 2) + 1e-12), 0, 1
        )
        gaps.append(
            np.linalg.norm(points - first - along[:, None] * (last - first), axis=1) - float(radius)
        )
    assert np.min(gaps, axis=0).max() <= 1e-5
    assert min(float(radius) for radius, _ in found) <= 0.05  # the slim part stays slim

    # The plan needs no other file.
    (thread.folder / "arm" / "meshes" / "elbow.stl").unlink()
    thread("check", "plan.h5", "scan.ply")
    assert "elbow.stl was not found" in thread.json("info", robot_file, code=2)["message"]


def test_a_home_in_the_floor_is_named(thread, robot_file):
    assert thread.json("info", robot_file)["capsules"] >= 8
    robot_file.write_text(robot_file.read_text().replace("home: -0.3", "home: 1.2"))
    assert "the floor" in thread.json("info", robot_file, code=3)["message"]


@pytest.mark.parametrize("robot", ["ur5e-soft2", "mycobot280-soft1", "seven-tendon2"])
def test_the_shipped_model_threads_each_shipped_robot(thread, robot):
    assert thread.json("run", "--family", "scaled", "--robot", robot)["tip_distance"] <= 0.002


def test_one_command_trains_for_a_new_robot(thread):
    robot = ["--robot", "mycobot280-soft1"]
    thread("train", "planner", *robot, "--count", 4, "--steps", 2, "-o", "model.h5")
    facts = thread.json("info", "model.h5")
    assert (facts["robot"], facts["config"]) == ("mycobot280-soft1", "varied")
    assert thread.json("run", *robot, "--model", "model.h5")["success"]


def test_a_rigid_arm_needs_no_centre_line(thread, root):
    draft = thread("info", root / "examples" / "my-arm.urdf").stdout
    (thread.folder / "rigid.yaml").write_text(
        draft[: draft.index("\nsegments:")] + "\nsegments: []\n"
    )
    (thread.folder / "scene.yaml").write_text(
        "boxes: [{at: [0.75, 0, 0.3], size: [0.02, 1, 0.6]}]\ngoal: [0.4, 0.25, 0.35]\n"
    )
    result = thread.json("run", "scene.yaml", "--robot", "rigid.yaml")
    assert result["success"]
    assert result["collision"] is False
