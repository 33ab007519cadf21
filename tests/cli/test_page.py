"""The replay page, in a real browser."""

import ast
import base64
import io
import re
import shutil
import tarfile

import h5py
import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.webdriver import ActionChains

import arm_models as models

INERTIA = '<inertial pos="0 0 0" mass="1" diaginertia="0.01 0.01 0.01"/>'
MJCF = f"""<mujoco><asset><mesh file="hull.stl"/><mesh file="skin.stl"/></asset><worldbody>
<body name="turret" pos="0 0 0.35"><joint name="a"/>{INERTIA}
<geom type="capsule" fromto="0 0 -0.25 0 0 0" size="0.05"/>
<body name="upper" pos="0 0 0.05"><joint name="b" axis="0 1 0"/>{INERTIA}
<geom type="mesh" mesh="hull"/>
<body name="fore" pos="0.3 0 0"><joint name="c" axis="0 1 0"/>{INERTIA}
<geom type="mesh" mesh="hull"/><geom type="mesh" mesh="skin" contype="0" conaffinity="0"/>
<body name="hand" pos="0.25 0 0"><joint name="d" axis="0 1 0"/>{INERTIA}
<geom type="capsule" fromto="0 0 0 0.08 0 0" size="0.03"/>
<site name="attachment_site" pos="0.08 0 0" zaxis="1 0 0"/>
</body></body></body></body></worldbody></mujoco>"""


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromedriver"):
        pytest.skip("needs the packages chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    for flag in (
        "headless",
        "no-sandbox",
        "enable-unsafe-swiftshader",
        "window-size=1100,860",
        "host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as opened:
        yield opened


class Page:
    def __init__(self, browser, thread, *arguments, command="view"):
        thread(command, *arguments, "-o", "page.html")
        browser.get((thread.folder / "page.html").as_uri())
        self.browser = browser
        assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def picture(self, panel=0):
        """Of the scene alone, without what lies over it."""
        script = "requestAnimationFrame(() => arguments[1](arguments[0].toDataURL()))"
        url = self.browser.execute_async_script(script, self.all(".view")[panel])
        return np.array(
            Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("RGB"), int
        )

    def area(self, layer):
        """The pixels that it changes."""
        before = self.picture()
        self[f"[name={layer}]"].click()
        changed = (self.picture() != before).any(axis=2).sum()
        self.browser.execute_script("arguments[0].click()", self[f"[name={layer}]"])
        return changed

    def soft_arm(self, panel=0):
        """Its area and its middle column, in pixels."""
        red, green, blue = self.picture(panel).transpose(2, 0, 1)
        columns = np.nonzero((red > green + 30) & (green > blue + 30))[1]
        return len(columns), columns.mean()

    def clearances(self):
        script = """return [...Array(Number(slider.max) + 1).keys()].map((frame) => {
            slider.value = frame; slider.oninput();
            return document.querySelector(".readings").textContent; })"""
        return [
            float(re.search(r"(-?[\d.]+) mm", text)[1])
            for text in self.browser.execute_script(script)
        ]


def test_an_episode_can_be_explored(browser, thread):
    result = thread.json("run", "--family", "tight", "-o", "episode.h5")
    page = Page(browser, thread, "episode.h5")
    assert "no collision" in page[".outcome"].text and not page[".reason"].text
    for layer in ("Cloud", "Scene", "Candidates", "Planned", "Executed", "Goal"):
        before = page.picture()
        page[f"[name={layer}]"].click()
        assert (page.picture() != before).any(), layer
    area, at_end = page.soft_arm()
    page["#slider"].send_keys(webdriver.Keys.HOME)
    assert page["#clock"].text == "0.00 s" and page.soft_arm()[1] < at_end - 50
    page["#slider"].send_keys(webdriver.Keys.END)
    for _ in range(2):
        ActionChains(browser).scroll_from_origin(
            webdriver.common.actions.wheel_input.ScrollOrigin(page[".view"], 0, 0), 0, 100
        ).perform()
    assert page.soft_arm()[0] < 0.75 * area
    ActionChains(browser).drag_and_drop_by_offset(page[".view"], 400, 0).perform()
    assert abs(page.soft_arm()[1] - at_end) > 100
    assert min(page.clearances()) == pytest.approx(1000 * result["clearance"], abs=0.6)
    page["#play"].click()
    assert page["#play"].text == "Pause"


def test_the_camera_and_the_map_are_seen_as_they_were_at_each_moment(browser, thread):
    (thread.folder / "scene.yaml").write_text(
        "walls: [{distance: 0.8, holes: [{y: 0.1, z: 0.35, diameter: 0.07}]}, {distance: 1.1}]\n"
        "goal: [0.9, 0.1, 0.35]\n"
    )
    thread("run", "scene.yaml", "-o", "episode.h5")
    with h5py.File(thread.folder / "episode.h5") as file:
        images = {name: data[()] for name, data in file["images"].items()}
        hidden, returns, tips = (
            file["map/hidden"][()],
            file["map/returns"][()],
            file["backbone"][:, -1],
        )
    np.testing.assert_allclose(images["pose"][:, 3], tips[images["frame"].astype(int)], atol=0.002)
    # Through the hole the camera sees only the second wall, and the floor.
    (*axes, origin), depths = images["pose"][-1], images["depth"][-1]
    rows, columns = (np.mgrid[:60, :80] - np.array([29.5, 39.5])[:, None, None]) / images["focal"][
        -1
    ]
    points = origin + depths[..., None] * (np.stack([columns, rows, 0 * rows + 1], axis=-1) @ axes)
    assert np.all(np.abs(points[..., 0] - 1.1) < 0.01)
    # Between the walls, a place stays hidden until the tip has it in sight through the hole.
    between = hidden[np.abs(hidden[:, 0] - 0.95) < 0.1]
    freed = between[between[:, 4] < len(tips)]
    eyes = tips[freed[:, 4].astype(int)]
    share = np.maximum((0.81 - eyes[:, :1]) / (freed[:, :1] - eyes[:, :1]), 0)
    crossings = (eyes + share * (freed[:, :3] - eyes))[:, 1:] - [0.1, 0.35]
    assert np.all(between[:, 3] == 0) and 100 < len(freed) < len(between) / 2
    assert np.all(np.linalg.norm(crossings, axis=1) < 0.037)
    assert np.all(np.abs(returns[:, :1] - [0.81, 1.1]).min(axis=1) < 0.02)

    page = Page(browser, thread, "episode.h5")
    assert f"{depths.min():.2f} to {depths.max():.2f} m" in page["figcaption"].text
    at_end, picture = (
        (page.area("Seen"), page.area("Hidden")),
        page["figure canvas"].screenshot_as_png,
    )
    page["#slider"].send_keys(webdriver.Keys.HOME)
    assert page["figcaption"].text.startswith("Depth at 0.0 s")
    assert page["figure canvas"].screenshot_as_png != picture
    assert page.area("Seen") < at_end[0] / 2 and page.area("Hidden") > at_end[1]


def test_two_runs_share_a_clock_and_their_joints_are_plotted(browser, thread):
    thread("run", "--family", "size", "--no-camera", "-o", "a.h5")
    thread("run", "--family", "position", "--no-camera", "--seed", 3, "-o", "b.h5")
    page = Page(browser, thread, "a.h5", "--beside", "b.h5")
    assert [title.text for title in page.all(".title")] == ["a.h5", "b.h5"]
    at_end = [page.soft_arm(panel)[1] for panel in (0, 1)]
    page["#plots canvas"].click()
    now, elbows = float(page["#clock"].text.split()[0]), []
    for name in ("a.h5", "b.h5"):
        with h5py.File(thread.folder / name) as file:
            elbows.append(np.interp(now, file["time"], file["joints"][:, 2]))
    label = page.all("#plots canvas")[2].get_attribute("aria-label")
    shown = re.fullmatch(r"elbow_joint: (.*), (.*) rad", label).groups()
    assert now > 0.5 and np.allclose(np.array(shown, float), elbows, atol=0.001)
    page["#slider"].send_keys(webdriver.Keys.HOME)
    assert all(page.soft_arm(panel)[1] < at_end[panel] - 20 for panel in (0, 1))
    assert "for a page" in thread("view", "a.h5", "--beside", "b.h5", "-o", "a.png", code=2).stderr


def test_an_episode_keeps_its_robots_meshes(browser, thread):
    bar = [0, -0.02, -0.03], [0.25, 0.02, 0.03]
    models.write_stl(thread.folder / "fore.stl", models.box_triangles(bar))
    model = models.arm(fore={"shapes": models.shape('mesh filename="fore.stl"')})
    (thread.folder / "arm.urdf").write_text(model)
    (thread.folder / "arm.yaml").write_text(thread("info", "arm.urdf").stdout)
    thread("run", "--robot", "arm.yaml", "--method", "no-prior", "--no-camera", "-o", "episode.h5")
    (thread.folder / "fore.stl").unlink()
    page = Page(browser, thread, "episode.h5")
    assert page.area("Meshes") > 1000 and page.area("Capsules") > 1000
    with h5py.File(thread.folder / "episode.h5") as file:
        corners, (turret, upper, fore, _) = (
            file["link_meshes/3"][()].reshape(-1, 3),
            file["joints"][-1],
        )
    np.testing.assert_allclose([corners.min(axis=0), corners.max(axis=0)], bar, atol=1e-6)
    links = re.findall(r"links:\[(.*?),\],clearance", (thread.folder / "page.html").read_text())[-1]
    *axes, origin = 1e-5 * np.reshape(ast.literal_eval(links)[3], (4, 3))
    heading, down = np.array([np.cos(turret), np.sin(turret), 0]), np.array([0, 0, -1])
    np.testing.assert_allclose(
        origin, 0.3 * (np.cos(upper) * heading + np.sin(upper) * down) - 0.4 * down, atol=1e-4
    )
    np.testing.assert_allclose(
        axes[0], np.cos(upper + fore) * heading + np.sin(upper + fore) * down, atol=1e-4
    )


@pytest.mark.parametrize("kind", ["urdf", "mjcf"])
def test_visual_meshes_are_drawn_where_there_are_any(thread, kind):
    boxes = {
        "hull": [[0, -0.03, -0.03], [0.25, 0.03, 0.03]],
        "skin": [[0, 0, 0], [0.2, 0.01, 0.02]],
    }
    for name, box in boxes.items():
        models.write_stl(thread.folder / f"{name}.stl", models.box_triangles(box))
    hull, skin = 'mesh filename="hull.stl"', 'mesh filename="skin.stl"'
    model = models.arm(
        upper={"shapes": models.shape(hull)},
        fore={"shapes": models.shape(hull) + models.shape(skin, tag="visual")},
    )
    (thread.folder / "arm.xml").write_text(model if kind == "urdf" else MJCF)
    (thread.folder / "arm.yaml").write_text(thread("info", "arm.xml").stdout)
    for fore in ("skin", "hull"):
        thread("run", "--robot", "arm.yaml", "--method", "no-prior", "--no-camera", "-o", "run.h5")
        with h5py.File(thread.folder / "run.h5") as file:
            for link, name in ((2, "hull"), (3, fore)):
                corners = file[f"link_meshes/{link}"][()].reshape(-1, 3)
                np.testing.assert_allclose([corners.min(0), corners.max(0)], boxes[name], atol=1e-6)
        (thread.folder / "skin.stl").unlink(missing_ok=True)


def test_a_plan_shows_its_clearance_from_its_cloud(browser, thread):
    thread("scan", "--family", "position", "-o", "scan")
    result = thread.json("plan", "scan", "--goal", "hole:1", "-o", "plan.h5")
    page = Page(browser, thread, "plan.h5")
    assert min(page.clearances()) == pytest.approx(1000 * result["clearance"], abs=0.6)


def test_a_contact_is_placed_on_the_wall(browser, thread):
    thread("run", "--family", "tight", "--method", "rl", "-o", "episode.h5", code=3)
    page = Page(browser, thread, "episode.h5")
    x = float(re.search(r"s, at ([\d.]+),", page[".reason"].text)[1])
    assert 0.797 <= x <= 0.823 and page["[name=Contact]"].is_selected()


def test_a_refusal_gives_its_reason_and_text_stays_text(browser, thread):
    name = '<img src=x onerror="document.title=1"><!--<script>é.h5'
    result = thread.json("run", "--family", "tight", "--margin", 0.02, "-o", name, code=3)
    assert result["message"] in Page(browser, thread, name)[".reason"].text
    attack = "</script><script>document.title=1</script>\u2028\\"
    with h5py.File(thread.folder / name, "r+") as file:
        del file["stopped"]
        file["stopped"] = attack
    (thread.folder / "<").mkdir()
    shutil.copy(thread.folder / name, thread.folder / "</script>.h5")
    assert Page(browser, thread, "</script>.h5")[".title"].text == "script>.h5"
    page = Page(browser, thread, name)
    assert browser.title == name and attack in page[".reason"].get_attribute("textContent")
    assert len(browser.find_elements("css selector", "script, img")) == 1


def test_a_refusal_plays_its_best_attempt_in_its_map(browser, thread):
    (thread.folder / "scene.yaml").write_text(
        "walls: [{distance: 1.4}]\n"
        "boxes: [{at: [0.8, 0, 0.15], size: [0.1, 0.2, 0.3]}]\n"
        "goal: [0.89, -0.03, 0.2]\n"
    )
    thread("scan", "scene.yaml", "-o", "scan")
    goal = ("--goal", "0.89,-0.03,0.2")
    refusal = thread.json("plan", "scan", *goal, "-o", "plan.h5", code=3)
    page = Page(browser, thread, "ur5-soft2", "--cloud", "scan", *goal)
    assert page[".reason"].text == f"Refused: {refusal['message']}."
    assert "best attempt" in page[".outcome"].text and page["#slider"].is_displayed()
    for layer in ("Frontier", "Hidden", "Unseen", "Camera"):
        before = page.picture()
        page[f"[name={layer}]"].click()
        assert (page.picture() != before).any(), layer


def test_an_episode_and_a_plan_of_release_0_1_0_are_shown(browser, thread, root):
    with tarfile.open(root / "tests" / "data" / "written-by-0.1.0.tar.xz") as archive:
        for name in ("episode.h5", "plan.h5"):
            (thread.folder / name).write_bytes(archive.extractfile(name).read())
    page = Page(browser, thread, "episode.h5", "--beside", "plan.h5")
    assert "no collision" in page[".outcome"].text and page.all("#plots canvas")
    assert page.soft_arm(0)[0] > 100 and page.soft_arm(1)[0] > 100 and not page.all("figure")


def test_a_robot_and_a_scene_are_shown(browser, thread, root):
    for name in ("seven-tendon2", root / "configs/scenes/duct.yaml"):
        page = Page(browser, thread, name)
        assert page.soft_arm()[0] > 100 and not page["#slider"].is_displayed()
    assert Page(browser, thread, "ur5")[".outcome"].text == "ur5 at home"


def test_a_cable_is_seen_to_move_through_its_clips(browser, thread):
    page = Page(browser, thread, command="route")
    assert "3 of 3 clips" in page[".outcome"].text and "blue clip" in page[".readings"].text
    at_end = page.soft_arm()[1]
    page["#slider"].send_keys(webdriver.Keys.HOME)
    assert page.soft_arm()[1] < at_end - 50
