"""A route's replay shows the pictures that each decision was made on."""

import base64
import io
import itertools
import sys

import numpy as np
from PIL import Image, ImageSequence
from selenium.webdriver.support.wait import WebDriverWait

from programs import ROOT

sys.path.append(str(ROOT / "tests/cli"))
from test_page import Page, browser  # noqa: F401


def shown_pictures(page, step):
    WebDriverWait(page.browser, 60).until(
        lambda _: page["#pictures"].get_attribute("data-step") == str(step)
    )
    script = "return [...pictures.querySelectorAll('canvas')].map((one) => one.toDataURL())"
    files = (base64.b64decode(url.split(",")[1]) for url in page.browser.execute_script(script))
    return [np.array(Image.open(io.BytesIO(file)).convert("RGB"), int) for file in files]


def test_the_page_shows_each_decisions_pictures(browser, thread):  # noqa: F811
    page = Page(browser, thread, "--seed", 2, command="route")
    decisions = int(page[".outcome"].text.split()[-2])
    assert f"Decision {decisions}: done" in page[".readings"].text
    last = shown_pictures(page, decisions - 1)
    page.browser.execute_script("slider.value = 0; slider.oninput()")
    first = shown_pictures(page, 0)
    assert page[".readings"].text.startswith("Decision 1: ")
    assert [picture.shape[1] for picture in first] == [384, 64, 64, 64, 64]
    assert (first[2] == first[4]).all() and (last[2] != last[4]).any()  # before the skill, and now
    assert (abs(first[0] - last[0]).max(axis=2) > 60)[:, 192:].sum() > 200


def test_the_animation_pauses_at_each_decision_with_new_pictures(thread):
    decisions = thread.json("route", "--seed", 2, "-o", "route.gif")["decisions"]
    gif = Image.open(thread.folder / "route.gif")
    pauses = [
        np.array(frame.convert("RGB"), int)
        for frame in ImageSequence.Iterator(gif)
        if frame.info["duration"] == 800
    ]
    assert len(pauses) == len(decisions) and gif.n_frames > 5 * len(decisions)
    for before, after in itertools.pairwise(pauses):
        changed = abs(after - before).max(axis=2) > 60
        board, text, pictures = np.split(changed, [320, 348])
        assert board.any() and text.any() and pictures.any()
    thread("route", "--planner", "oracle", "-o", "route.png", code=2)
