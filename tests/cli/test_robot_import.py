"""A maker's model is honoured as it is shipped."""

import os

import h5py
import numpy as np
import pytest

from arm_models import (
    QUARTER,
    arm,
    box_triangles,
    check_pose,
    draft,
    part,
    plan,
    rod,
    shape,
    write_stl,
)

LEVEL = [0, 0, 0, 0]
MJCF = """<mujoco><compiler angle="radian"/><worldbody>
<geom type="plane" size="2 2 0.1"/><geom type="box" size="0.02 1 1" pos="-0.5 0 1"/>
<body name="base"><geom type="cylinder" size="0.05 0.15" pos="0 0 0.15"/>
 <body name="turret" pos="0 0 0.35"><joint name="pan"/><geom size="0.04"/>
  <body name="upper" pos="0 0 0.05"><joint name="lift" axis="0 1 0" range="-2 2"/>
   <geom type="capsule" fromto="0 0 0 0.4 0 0" size="0.03"/>
   <body name="fore" pos="0.4 0 0"><joint name="elbow" axis="0 1 0" range="-2.5 2.5"/>
    <geom type="capsule" fromto="0 0 0 0.28 0 0" size="0.02"/>
    <site name="attachment_site" pos="0.3 0 0" zaxis="1 0 -1"/>
    <body name="left" pos="0.2 0.03 0"><joint name="a" type="slide" axis="0 1 0" range="0 0.1"/>
     <geom size="0.01"/></body>
    <body name="right" pos="0.2 -0.03 0"><joint name="b" type="slide" axis="0 -1 0" range="0 0.1"/>
     <geom size="0.01"/></body>
</body></body></body></body></worldbody>
<equality><joint joint1="b" joint2="a"/></equality>
<keyframe><key name="zero"/><key name="home" qpos="%s 0.08 0.08"/></keyframe></mujoco>"""


def planned(thread, *arguments):
    plan(thread, *arguments)
    with h5py.File(thread.folder / "plan.h5") as file:
        return file["joints"][:]


def limit(velocity=2, lower=-3, upper=3):
    return f'<limit lower="{lower}" upper="{upper}" effort="100" velocity="{velocity}"/>'


def test_a_draft_runs_as_it_is(thread):
    draft(thread, arm())
    found = thread.json("run", "--robot", "arm.yaml")
    assert (found["success"], found["collision"]) == (True, False)


def test_the_models_speed_limit_holds_whatever_the_robot_file_says(thread):
    text = draft(thread, arm(turret={"more": limit(0.1)}), home=LEVEL)
    (thread.folder / "arm.yaml").write_text(text.replace("max_speed: 0.1", "max_speed: 3"))
    speeds = np.diff(planned(thread, "--goal", "0.7,0.45,0.4")[:, 0]) / 0.05
    assert 0.08 <= speeds.max() <= 0.10001


def test_a_continuous_joint_takes_the_short_way_past_half_a_turn(thread):
    draft(thread, arm(turret={"kind": "continuous", "more": limit(1, -1, 1)}), home=LEVEL)
    for start in 3, 3 + 4 * np.pi:
        joints = planned(thread, "--joints", f"{start},0,0,0", "--goal", "-0.85,-0.3,0.4")
        assert start < joints[-1, 0] < start + 0.6
        assert np.abs(joints[:, 1]).max() < 0.6


def test_a_gripper_is_frozen_with_its_shapes(thread):
    slide = {"kind": "prismatic", "shapes": rod(0.06, 0.008), "xyz": "0.08 0 0"}
    follows = limit(1, 0, 0.2) + '<mimic joint="left_joint" multiplier="2" offset="0.01"/>'
    gripper = part("left", "hand", axis="0 1 0", more=limit(1, 0, 0.1), **slide)
    gripper += part("right", "hand", axis="0 -1 0", more=follows, **slide)
    text = draft(thread, arm(gripper), home=LEVEL)
    (thread.folder / "arm.yaml").write_text(text.replace("_joint', at: 0}", "_joint', at: 0.06}"))
    facts = thread.json("info", "arm.yaml")
    assert facts["joints"] == 4
    assert facts["tip_at_home"] == pytest.approx([0.69 + 0.3, 0, 0.4], abs=1e-4)  # past the fingers
    for y, code in (0.06, 3), (-0.13, 3), (0.13, 0):
        check_pose(thread, LEVEL, [(0.66, y, 0.4)], code=code)
    (thread.folder / "arm.yaml").write_text(text.replace("_joint', at: 0}", "_joint', at: 0.2}"))
    assert "outside its range" in thread("info", "arm.yaml", code=2).stderr


def test_a_mimic_joint_is_ignored_if_fixed_and_refused_in_the_arm(thread):
    follows = '<mimic joint="upper_joint"/>'
    draft(thread, arm(part("tab", "hand", more=follows), fore={"more": f"<!-- {follows} -- -->"}))
    assert thread.json("info", "arm.yaml")["joints"] == 4
    for link in "fore", "hand":
        (thread.folder / "arm.urdf").write_text(arm(**{link: {"more": follows}}))
        assert f"'{link}_joint' mimics 'upper_joint'" in thread("info", "arm.urdf", code=2).stderr


def test_a_part_that_mimics_the_arm_is_covered_wherever_it_swings(thread):
    follows = '<mimic joint="upper_joint" multiplier="0.2"/>'
    bar = shape('box size="0.2 0.02 0.02"', "-0.1 0 0")
    draft(thread, arm(part("spring", "turret", bar, "-0.1 0.2 0.3", kind="revolute", more=follows)))
    end = (-0.1 - 0.2 * np.cos(0.4), 0.2, 0.65 - 0.2 * np.sin(0.4))
    check_pose(thread, [0, -2, 2, 0], [end], code=3)


def test_an_mjcf_gives_its_site_its_keyframe_and_its_wall(thread):
    draft(thread, MJCF % "7 -0.5 0.5", path="arm.xml")
    facts = thread.json("info", "arm.yaml")
    assert facts["home"] == pytest.approx([7, -0.5, 0.5])
    reach, height = 0.4 * np.cos(0.5) + 0.3 + 0.3 / 2**0.5, 0.4 + 0.4 * np.sin(0.5) - 0.3 / 2**0.5
    tip = [reach * np.cos(7), reach * np.sin(7), height]
    assert facts["tip_at_home"] == pytest.approx(tip, abs=1e-4)
    check_pose(thread, [0, 0, 0], [(0.6, -0.11, 0.4)], code=3)  # a finger, as the keyframe has it
    assert "furniture" in check_pose(thread, [3, 0, 0], code=3)["message"]

    assert "keyframe collides" in draft(thread, MJCF % "0 0.3 0.5", path="arm.xml")
    thread("info", "arm.yaml")


@pytest.mark.parametrize("axis", ["0 1 0", "1 0 0"])
def test_with_no_flange_the_mount_is_the_end_of_the_last_link(thread, axis):
    camera = part("camera", "hand", xyz="0.02 0 0.06")
    unmarked = {"name": "mark", "xyz": "0 0 0"}
    draft(thread, arm(camera, hand={"axis": axis}, tool0=unmarked), home=LEVEL)
    facts = thread.json("info", "arm.yaml")
    assert facts["tip_at_home"] == pytest.approx([0.93, 0, 0.4], abs=1e-4)
    assert facts["direction_at_home"] == pytest.approx([1, 0, 0], abs=1e-4)


@pytest.mark.parametrize(
    "place",
    [
        {"base": {"xyz": "0 0 2", "rpy": "3.14159265 0 0"}},
        {"base": {"xyz": "-0.6 0 2", "rpy": f"0 {QUARTER} 0"}},
        {"base": {"shapes": ""}, "turret": {"xyz": "0 0 2", "rpy": "3.14159265 0 0"}},
    ],
    ids=["ceiling", "wall", "ceiling with no base"],
)
def test_an_arm_off_the_floor_grows_no_pole(thread, place):
    draft(thread, arm(**place), home=[0, -0.5, 0, 0])
    assert thread.json("info", "arm.yaml")["length"] < 1.4
    foot = np.array(place["base"].get("xyz", "0 0 2").split(), float)
    check_pose(thread, [0, -0.5, 0, 0], np.linspace(0.1, 0.6, 20)[:, None] * foot)


def test_a_mesh_is_found_though_meshdir_repeats_its_folder(thread):
    bar = box_triangles(((0, -0.06, -0.02), (0.08, 0.06, 0.02)))
    write_stl(thread.folder / "meshes" / "part.stl", bar)
    hint = '<mujoco><compiler meshdir="meshes"/></mujoco>'
    draft(thread, arm(hint, hand={"shapes": shape('mesh filename="meshes/part.stl"')}), home=LEVEL)
    check_pose(thread, LEVEL, [(0.59, 0.058, 0.4)], code=3)


@pytest.mark.parametrize("folder", ["src/tools", "src/vendor/tools-2.1", "elsewhere/share/tools"])
def test_a_mesh_comes_from_its_own_package(thread, folder):
    for place, name, half in ("src/arm", "arm", 0.02), (folder, "tools", 0.06):
        bar = box_triangles(((0, -half, -0.02), (0.08, half, 0.02)))
        write_stl(thread.folder / place / "meshes" / "part.stl", bar)
        manifest = f"<package><name> {name} </name></package>"
        (thread.folder / place / "package.xml").write_text(manifest)
    own, other = (shape(f'mesh filename="package://{p}/meshes/part.stl"') for p in ("arm", "tools"))
    model = arm(turret={"shapes": own}, hand={"shapes": other})
    with pytest.MonkeyPatch.context() as patch:
        if folder.startswith("elsewhere"):
            patch.setenv("AMENT_PREFIX_PATH", f"/absent{os.pathsep}{thread.folder / 'elsewhere'}")
        draft(thread, model, home=LEVEL, path="src/arm/urdf/arm.urdf")
        check_pose(thread, LEVEL, [(0.59, 0.058, 0.4)], code=3)
        (thread.folder / folder / "meshes" / "part.stl").unlink()
        assert "tools/meshes/part.stl was not found" in thread("info", "arm.yaml", code=2).stderr


@pytest.mark.parametrize(
    "mass, moments",
    [(1, 'ixx="1" iyy="0" izz="1"'), (1, 'ixx="1" iyy="1" izz="1" ixy="2"'), (-1, 'ixx="nan"')],
)
def test_an_impossible_inertia_is_replaced(thread, mass, moments):
    inertial = f'<inertial><mass value="{mass}"/><inertia {moments}/></inertial>'
    assert "takes a ball's: fore" in draft(thread, arm(fore={"shapes": rod(0.25) + inertial}))
    assert thread.json("info", "arm.yaml")["joints"] == 4


def test_a_model_that_is_not_whole_is_refused(thread):
    for model, words in [
        (arm('<xacro:include filename="hand.xacro"/>'), "expand it with xacro"),
        (arm("<link>"), "line 14: mismatched tag"),
        (arm(upper={"more": limit("1,5")}), "velocity of the joint 'upper_joint' is '1,5'"),
    ]:
        (thread.folder / "arm.urdf").write_text(model)
        assert words in thread("info", "arm.urdf", code=2).stderr
