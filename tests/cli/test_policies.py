"""Training the residual policy and the baselines, and running them."""

import numpy as np
import pytest
from PIL import Image

from training import small_sac, weights

TIGHT = ("run", "--family", "tight", "--seed", 3)


def test_a_trained_residual_policy_runs_and_its_log_is_drawn(thread):
    result = thread.json(*small_sac("residual", 300))
    assert (result["observations"], result["actions"], result["trained_steps"]) == (28, 3, 300)
    assert thread.json("info", "policy.h5")["policy"] == "residual"
    assert thread.json(*TIGHT, "--policy", "policy.h5")["success"]
    assert "residual" in thread(*TIGHT, "--method", "rl", "--policy", "policy.h5", code=2).stderr
    thread("view", "policy.h5.csv", "-o", "curves.png")
    with Image.open(thread.folder / "curves.png") as image:
        assert (0, 0x72, 0xB2) in {colour for _, colour in image.convert("RGB").getcolors(10**6)}


def test_a_policy_does_not_depend_on_the_threads(thread):
    for threads in 1, 2:
        thread(*small_sac("rl", 90, f"{threads}.h5"), "--threads", threads)
    assert np.array_equal(weights(thread.folder / "1.h5"), weights(thread.folder / "2.h5"))


def test_cloning_learns_and_starts_reinforcement(thread):
    thread("demos", "--family", "size", "--count", 4, "--points", 256, "-o", "demos.h5")
    arms = ("--arms", 2, "--scenes", 8, "--batch", 32)
    updates = ("--cloning-updates", 180, "--dagger-updates", 20)
    thread("train", "bc", "--demos", "demos.h5", *arms, *updates, "--hidden", 32, "-o", "bc.h5")
    log = np.genfromtxt(thread.folder / "bc.h5.csv", delimiter=",", names=True)
    assert log["loss"][85] < 0.3 * log["loss"][0]
    assert log["lessons"][[0, -1]].tolist() == [4 * 32, 4 * 32 + 20 * 2]
    # These few steps all warm the critics up, so the actor is still the cloned one.
    thread("train", "bc-rl", "--init", "bc.h5", *arms, "--steps", 20, "-o", "both.h5")
    assert np.array_equal(weights(thread.folder / "both.h5"), weights(thread.folder / "bc.h5"))
    assert thread.json("info", "both.h5")["policy"] == "bc-rl"


def test_the_default_refuses_a_correction_that_would_collide(thread):
    push = ("--constant-residual", "0,0,-0.02")
    assert thread.json(*TIGHT, *push, "--method", "paper", code=3)["collision"]
    assert thread.json(*TIGHT, *push)["success"]


def test_the_shipped_residual_policy_removes_most_of_the_sag(thread):
    def misses(*flags):
        tables = ("bench", "tables", "--family", "size", "--episodes", 4, "--seed", 0)
        return thread.json(*tables, "--method", *flags)["rows"][0]["tip_distance"]

    assert misses("paper") < 0.6 * misses("zero-residual")


def test_the_papers_tokens_follow_a_moved_wall_and_those_from_the_goal_do_not(thread):
    tables = ("bench", "tables", "--family", "distance", "--episodes", 3, "--seed", 0)
    tables += ("--method", "paper")
    (own,) = thread.json(*tables)["rows"]
    (compact,) = thread.json(*tables, "--model", "compact")["rows"]
    assert own["success"]["rate"] == 1
    assert own["sample_error"] < 0.005 < compact["sample_error"]


LOG = "step,seconds,loss,success\n10,0.5,2.5,\n20,1,1.25,0.5\n30,1.5,0.75,1\n"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + LOG.replace("\n", "\r\n"),
        LOG.replace(",", ";").replace(".", ","),
        "Run 3, second try\n\n" + LOG.replace(",", "\t").replace("step", "Step") + "\t\t\t\n",
        LOG + "40,2",
    ],
)
def test_a_log_is_read_as_it_was_saved(thread, saved):
    for name, text in ("clean", LOG), ("saved", saved):
        (thread.folder / f"{name}.csv").write_bytes(text.encode())
        thread("view", f"{name}.csv", "-o", f"{name}.png", "--width", 400)
    assert (thread.folder / "saved.png").read_bytes() == (thread.folder / "clean.png").read_bytes()


@pytest.mark.parametrize(
    ("text", "words"),
    [("x,y\n1,2\n", "step"), ("step,loss\n", "no values"), ("step,loss\n1,high\n", "log.csv:2")],
)
def test_a_bad_log_is_refused(thread, text, words):
    (thread.folder / "log.csv").write_text(text)
    assert words in thread("view", "log.csv", "-o", "curves.png", code=2).stderr
