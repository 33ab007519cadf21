"""What `thread plan` and `thread check` make of space that no view shows, and the flags for it."""

import h5py
import numpy as np
import pytest
import yaml

import depth_views as views
import scans
from depth_views import AHEAD, BACKDROP, text

HOLE = (0.05, 0.4, 0.07)
BEHIND_HOLE = "0.9,0.05,0.4"
SLANTED = [views.moved(y) for y in (-0.1, 0.05, 0.2)]
# The goal lies in this plate's shadow.
PLATE = ((0.8, 0.1, 0.3), (0.81, 0.2, 0.5))
SHADED = "0.92,0.18,0.4"


def plan(thread, scene, goal, *flags, name="plan.h5"):
    result = thread.json("plan", scene, "--goal", goal, *flags, "-o", name)
    return result, scans.read(thread.folder / name)


def refusal(thread, scene, goal, *flags, code=3):
    flags = ("--goal", goal, "--timeout", 0.1, *flags, "-o", "refused.h5")
    result = thread.json("plan", scene, *flags, code=code)
    assert not (thread.folder / "refused.h5").exists()
    return result


def test_the_hidden_side_of_a_deep_box_is_not_entered(thread):
    box = ((0.75, -0.05, 0), (1.1, 0.25, 0.55))
    scene = views.write_scene(thread.folder, [box, BACKDROP], poses=SLANTED[1:])
    for goal in ("0.85,0.1,0.4", "0.95,-0.06,0.3"):
        assert refusal(thread, scene, goal)["status"] == "unseen"
    assert views.box_clearance(plan(thread, scene, "0.85,-0.2,0.4")[1], box) >= 0.002


def test_a_refusal_names_a_hidden_place_and_a_view_that_shows_it(thread):
    scene = views.write_scene(thread.folder, [PLATE, BACKDROP])
    result = refusal(thread, scene, SHADED)
    place, pose = np.array(result["unseen_point"]), np.array(result["camera_pose"])
    assert result["status"] == "unseen"
    assert "--free" in result["message"]
    crossing = AHEAD[:3] + (place - AHEAD[:3]) * (0.8 - AHEAD[0]) / (place[0] - AHEAD[0])
    assert place[0] > 0.79
    assert np.linalg.norm(crossing - np.clip(crossing, *PLATE)) < 0.01

    assert np.linalg.norm(pose[3:]) == pytest.approx(1, abs=1e-4)
    middle = np.s_[views.HEIGHT // 2, views.WIDTH // 2]
    reach = np.linalg.norm(place - pose[:3])
    assert views.rays(pose)[middle] @ (place - pose[:3]) / reach > 0.99
    assert views.cast(pose, [PLATE, BACKDROP])[middle] > reach


def test_a_second_view_settles_a_refusal(thread):
    poses = [AHEAD, views.moved(0.35), views.moved(-0.3)]
    scene = views.write_scene(thread.folder, [PLATE, BACKDROP], poses=poses)
    result, made = plan(thread, scene, "0.97,0.22,0.4")
    assert result["unseen_depth"] == 0
    assert views.box_clearance(made, PLATE) >= 0.002
    one = views.write_scene(thread.folder, [PLATE, BACKDROP], name="one")
    assert thread.json("check", "plan.h5", one, code=3)["status"] == "unseen"


def test_a_thing_too_near_to_measure_frees_nothing_behind_it(thread):
    depths = views.cast(AHEAD, [((0.39, -0.012, 0.368), (0.4, 0.012, 0.392)), BACKDROP])
    scene = thread.folder / views.write(thread.folder, [(AHEAD, np.where(depths < 0.1, 0, depths))])
    thread.json("cloud", scene, "-o", "bridged.ply")
    for bridged in (scene, "bridged.ply"):
        plan(thread, bridged, "0.9,0,0.38")
    listed = yaml.safe_load(scene.read_text())
    listed["views"][0]["near_limit"] = True
    scene.write_text(yaml.safe_dump(listed))
    thread.json("cloud", scene, "-o", "fused.ply")
    thread.json("cloud", "fused.ply", "-o", "fused_again.ply")
    for limited in (scene, "fused.ply", "fused_again.ply"):
        assert refusal(thread, limited, "0.9,0,0.38")["status"] == "unseen"
        plan(thread, limited, "0.7,0.2,0.5")  # beside the patch's shadow


def test_a_free_box_is_recorded_and_honoured(thread):
    scene = views.write_scene(thread.folder, [PLATE, BACKDROP])
    box = [0.7, 0, 0.2, 1.1, 0.4, 0.6]
    result, made = plan(thread, scene, SHADED, "--free", text(box))
    np.testing.assert_allclose([result["free"], made["free"].ravel()], [box, box], atol=1e-6)
    assert views.box_clearance(made, PLATE) >= 0.002  # which lies inside it
    assert thread.json("check", "plan.h5", scene)["free"] == result["free"]
    with h5py.File(thread.folder / "plan.h5", "r+") as file:
        del file["free"]
    assert thread.json("check", "plan.h5", scene, code=3)["status"] == "unseen"
    thread("check", "plan.h5", scene, "--free", text(box))
    assert "flat" in refusal(thread, scene, SHADED, "--free", "1,0,0,1,1,1", code=2)["message"]
    assert "six" in refusal(thread, scene, SHADED, "--free", text([*box, 1]), code=2)["message"]


def test_a_complete_scene_hides_nothing(thread):
    scene = views.write_scene(thread.folder, [PLATE, BACKDROP])
    result, made = plan(thread, scene, SHADED, "--complete")
    assert result["unseen_depth"] == 0
    assert views.box_clearance(made, PLATE) >= 0.002
    assert thread.json("check", "plan.h5", scene, code=3)["status"] == "unseen"
    thread("check", "plan.h5", scene, "--complete")


def test_an_empty_world_frees_only_what_no_return_hides(thread):
    scene = views.write_scene(thread.folder, [PLATE, BACKDROP])
    out_of_view = "0.1,-1,0.4"
    assert refusal(thread, scene, out_of_view)["status"] == "unseen"
    plan(thread, scene, out_of_view, "--empty-world")
    assert refusal(thread, scene, SHADED, "--empty-world")["status"] == "unseen"


def test_a_crop_frees_nothing_and_loses_no_ray(thread):
    scene = views.write_scene(thread.folder, [PLATE, BACKDROP])
    crop = ("--crop", "1.4,-1,0,1.7,-0.6,1")  # only a corner of the backdrop
    assert refusal(thread, scene, SHADED, *crop)["status"] == "unseen"
    assert plan(thread, scene, "1,-0.15,0.4", *crop)[0]["cropped_points"] > 10000


def test_a_blind_passage_is_reported_and_paid_for(thread):
    scene = views.write_scene(thread.folder, hole=HOLE, poses=SLANTED)
    blind, made = plan(thread, scene, BEHIND_HOLE)
    assert blind["opening"] == "proven"
    assert scans.wall_clearance(made, [HOLE]) >= 0.002
    # From the wall's face to the end of the tip's ball.
    assert blind["unseen_depth"] == pytest.approx(0.119, abs=0.03)
    assert made["unseen_depth"] == pytest.approx(blind["unseen_depth"])
    assert thread.json("check", "plan.h5", scene)["unseen_depth"] == blind["unseen_depth"]
    for goal in ("0.94,0.05,0.4", "0.9,0.11,0.4"):
        assert refusal(thread, scene, goal)["status"] == "unseen"

    scene = views.write_scene(thread.folder, [BACKDROP], HOLE, poses=SLANTED)
    seen, _ = plan(thread, scene, BEHIND_HOLE)
    assert seen["unseen_depth"] == 0
    assert seen["confidence"] > blind["confidence"] + 0.01


@pytest.mark.parametrize("speckles", [0, 8])
def test_a_dark_patch_is_no_opening_unless_declared(thread, speckles):
    depths = views.to_plane(AHEAD, 0.8)
    dark = np.flatnonzero(views.from_axis(AHEAD, depths, HOLE) < HOLE[2] / 2)
    depths = np.minimum(depths, views.cast(AHEAD))
    depths.flat[dark] = np.inf
    random = np.random.default_rng(5)
    depths.flat[random.choice(dark, speckles)] = random.uniform(0.8, 2.5, speckles)
    scene = views.write(thread.folder, [(AHEAD, depths)])
    assert [hole["proven"] for hole in thread.json("holes", scene)["holes"]] == [False]
    result = refusal(thread, scene, BEHIND_HOLE)
    assert result["status"] == "unseen"
    assert "--declare-open" in result["message"]
    assert plan(thread, scene, BEHIND_HOLE, "--declare-open")[0]["opening"] == "unproven"
    assert thread.json("check", "plan.h5", scene, code=3)["status"] == "unseen"
    assert thread.json("check", "plan.h5", scene, "--declare-open")["opening"] == "unproven"


def test_after_a_plan_its_track_is_free_and_the_cell_stays(thread):
    scene = views.write_scene(thread.folder, [PLATE, BACKDROP])
    _, first = plan(thread, scene, SHADED, "--free", "0.7,0,0.2,1.1,0.4,0.6", name="first.h5")
    # This would be in the cell, if that were laid round the new start.
    assert refusal(thread, scene, "1,0.22,0.4", "--after", "first.h5")["status"] == "unseen"
    _, back = plan(thread, scene, "0.6,0,0.4", "--after", "first.h5")
    assert np.array_equal(back["joints"][0], first["joints"][-1])
    assert views.box_clearance(back, PLATE) >= 0.002
    thread("check", "plan.h5", scene)


def test_the_margin_follows_the_noise(thread):
    depths = views.cast(AHEAD, [((0.9, -4, 0), (1, 4, 3))])
    for noise in (0.001, 0.004):
        noisy = depths + np.random.default_rng(2).normal(0, noise, depths.shape)
        scene = views.write(thread.folder, [(AHEAD, noisy)])
        result, made = plan(thread, scene, "0.75,0.05,0.4")
        assert result["sensor_noise"] == pytest.approx(noise, rel=0.25)
        assert result["margin"] == pytest.approx(0.002 + result["sensor_noise"])
        assert made["margin"] == pytest.approx(result["margin"])
    given = plan(thread, scene, "0.75,0.05,0.4", "--sensor-noise", 0.01)[0]
    assert (given["sensor_noise"], given["margin"]) == pytest.approx((0.01, 0.012))
    exact = plan(thread, scene, "0.75,0.05,0.4", "--margin", 0.003)[0]
    assert exact["margin"] == pytest.approx(0.003)
    refusal(thread, scene, "0.75,0.05,0.4", "--sensor-noise", 1, code=2)


def test_a_cropped_cloud_keeps_the_rays_that_it_left_out(thread):
    scene = views.write_scene(thread.folder, [PLATE, BACKDROP])
    written = thread.json("cloud", scene, "--crop", "1.4,-1,0,1.7,1,1", "-o", "backdrop.ply")
    assert written["min"][0] > 1.4
    assert thread.json("info", "backdrop.ply")["points"] == written["points"]
    assert refusal(thread, "backdrop.ply", SHADED)["status"] == "unseen"
    assert plan(thread, "backdrop.ply", "1,-0.15,0.4")[0]["cropped_points"] > 100


@pytest.mark.parametrize(
    ("family", "seed"),
    [
        ("tight", 500221),  # the end of the blind passage could bend the tip aside
        ("tight", 500042),  # a close image has an outlier inside the bore
        ("hook", 500175),  # the tip has no room to point at what it must see
        ("grown-tight", 500090),  # a shape could lie where the arm sags to
    ],
)
def test_hard_scenes_are_run_cleanly(thread, family, seed):
    result = thread.json("run", "--family", family, "--seed", seed)
    assert result["success"]
    assert not result["collision"]
