"""`thread view`, read back with Pillow."""

import h5py
import numpy as np
import pytest
from PIL import Image

HOME = np.array([-0.456, -1.982, 1.992, -0.01, 1.114, 0])


def pixels(image):
    return np.asarray(image.convert("RGB"), dtype=int)


def soft_arm(image):
    red, _, blue = np.moveaxis(pixels(image), -1, 0)
    return red > blue + 60


def goal(image):
    red, green, blue = np.moveaxis(pixels(image), -1, 0)
    return (green > red + 50) & (green > blue + 15)


def bluish(image):
    red, _, blue = np.moveaxis(pixels(image), -1, 0)
    return (blue > red + 25) & (blue > 150)


@pytest.fixture
def draw(thread, tmp_path):
    def run(*arguments, name="out.png"):
        thread("view", *arguments, "-o", name, "--width", 400)
        image = Image.open(tmp_path / name)
        assert image.size == (400, 180)
        return image

    return run


@pytest.fixture
def plan(tmp_path):
    with h5py.File(tmp_path / "plan.h5", "w") as file:
        file["joints"] = HOME + np.outer(np.linspace(0, 1, 8), [0, 0.4, -0.3, 0, 0, 0])
        file["soft"] = np.zeros((8, 2, 3))
    return "plan.h5"


def test_each_shipped_scene_shows_its_wall_goal_and_arm(draw, root):
    scenes = sorted((root / "configs/scenes").glob("*.yaml"))
    assert scenes
    for scene in scenes:
        image = draw(scene)
        assert bluish(image).mean() > 0.2
        assert goal(image).sum() > 30
        assert soft_arm(image).sum() > 30


def test_a_robot_has_no_wall_or_goal(draw, root):
    image = draw(root / "tests/data/seven-soft3.yaml", name="OUT.PNG")
    assert soft_arm(image).sum() > 300
    assert not goal(image).any()
    assert bluish(image).mean() < 0.01


def test_a_gif_plays_in_real_time_and_ends_as_the_png(draw, plan):
    still = pixels(draw(plan))
    gif = draw(plan, name="out.gif")
    frames, delays = [], []
    for frame in range(gif.n_frames):
        gif.seek(frame)
        frames.append(pixels(gif))
        delays.append(gif.info["duration"])
    assert delays == [100, 100, 100, 50, 2000]
    assert gif.info["loop"] == 0
    assert np.abs(frames[-1] - still).mean() < 2.5
    assert np.abs(frames[0] - still).mean() > 5


def test_a_cloud_is_drawn_as_points(draw, plan, tmp_path):
    y, z = np.mgrid[-0.3:0.3:0.005, 0.1:0.6:0.005].reshape(2, -1)
    header = f"ply\nformat ascii 1.0\nelement vertex {y.size}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz") + "end_header"
    np.savetxt(tmp_path / "wall.ply", np.c_[0.7 + 0 * y, y, z], header=header, comments="")
    without = bluish(draw(plan)).mean()
    assert bluish(draw(plan, "--cloud", "wall.ply")).mean() > without + 0.05


def test_an_episode_shows_its_scene_and_its_own_backbone(draw, root, tmp_path):
    def episode(height):
        with h5py.File(tmp_path / "episode.h5", "w") as file:
            file.attrs["format"] = "thread.episode"
            file["time"] = [0.0]
            file["joints"] = [HOME]
            file["backbone"] = [np.linspace([-1.1, 0, height], [0.63, 0, height], 64)]
            file["commands/joints"] = np.zeros((0, 6))
            file["commands/soft"] = np.zeros((0, 2, 3))
            file["goal"] = [0.9, -0.14, 0.42]
            file["scene"] = (root / "configs/scenes/demo.yaml").read_text()
        image = draw("episode.h5")
        assert bluish(image).mean() > 0.1
        return np.nonzero(soft_arm(image)[:, :220])[0].mean()

    assert episode(0.2) > episode(0.5) + 10


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["ur5-soft2", "-o", "out.jpg"], "must end in .html, .png or .gif"),
        (["scan.ply", "-o", "out.png"], "give it as --cloud"),
        (["absent.yaml", "-o", "out.png"], "absent.yaml"),
        (["ur5-soft2", "--cloud", "absent.ply", "-o", "out.png"], "absent.ply"),
    ],
)
def test_refusals_leave_the_output_as_it_was(thread, tmp_path, arguments, words):
    output = tmp_path / arguments[-1]
    output.write_text("old")
    assert words in thread("view", *arguments, code=2).stderr
    assert output.read_text() == "old"
    assert list(tmp_path.iterdir()) == [output]
