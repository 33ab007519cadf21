import ctypes
import subprocess

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import cable_masks
import threadplan as tp
from programs import BUILD
from threadplan import routing, routing_environment


def test_the_structures_are_laid_out_as_the_header_says(root):
    lines = ["#include <stddef.h>", "#include <threadplan/routing.h>"]
    kinds = (
        routing._Image,
        routing._Masker,
        routing._Settings,
        routing._Facts,
        routing_environment._Outcome,
    )
    for kind in kinds:
        name = kind.__name__
        lines.append(f"static_assert(sizeof({name}) == {ctypes.sizeof(kind)});")
        lines += [
            f"static_assert(offsetof({name}, {field}) == {getattr(kind, field).offset});"
            for field, _ in kind._fields_
        ]
    compiler = ["c++", "-std=c++17", "-Wall", "-pedantic", "-Werror", "-fsyntax-only", "-xc++", "-"]
    subprocess.run([*compiler, f"-I{root}/include"], input="\n".join(lines).encode(), check=True)


def test_a_route_is_the_commands(thread):
    result = thread.json("route", "--setting", "clips", "--seed", 3)
    score = routing.Board("clips").route(3)
    skills = [routing.describe(number).split()[0] for number in score.decisions]
    assert skills == [text.split(",")[0] for text in result["decisions"]]
    assert (score.success, score.failed_insertions) == (True, result["failed_inserts"])


def test_your_own_planner_sees_the_board_and_is_scored():
    board, seen = routing.Board("given", planner="oracle", view_width=128), []

    def give_up(observation):
        seen.append(observation)
        return routing.DONE if observation.decisions else routing.decision("flatten", 0)

    score = board.route(0, give_up)
    assert (score.success, score.reason, score.decisions) == (False, "stopped_early", (4, 15))
    first, second = seen
    assert first.hint == ("stiff" if score.stiff else "flexible")
    assert first.views.shape == (4, 64, 128, 3) and (first.views[1] == first.views[3]).all()
    assert (second.views[1] != second.views[3]).any() and (first.camera != second.camera).any()
    assert np.linalg.norm(second.cable[0] - second.clips[0] * [1, 1, 0]) < 0.08
    assert (np.diff(first.clips[:, 0]) > 0.05).all()


def test_an_outside_models_masks_take_the_segmenters_place():
    assert routing.Board("given", masks=cable_masks.label).route(2).success
    blank = routing.Board(masks=lambda _, depth: np.zeros_like(depth))
    assert blank.route(2).reason == "not_seen"
    with pytest.raises(ZeroDivisionError):
        routing.Board(masks=lambda *_: 1 / 0).reset()


def test_mistakes_are_named(tmp_path):
    for make, words in [
        (lambda: routing.Board("hiden"), "hidden"),
        (lambda: routing.Board(view_width=33), "even"),
        (lambda: routing.Board(planner="oracle").step(0), "reset"),
        (lambda: routing.Board(masks=lambda colour, _: colour).reset(), r"expected \(192, 384\)"),
        (lambda: routing.decision("push", 0), "insert-stiff"),
        (lambda: gymnasium.make("ThreadInsertion-v0", skill="pull"), "insert-lift"),
    ]:
        with pytest.raises(tp.BadInputError, match=words):
            make()
    board = routing.Board(planner="oracle", record=True)
    board.reset()
    with pytest.raises(tp.BadInputError, match="0 to 15"):
        board.step(2**32)
    board.step(routing.DONE)
    with pytest.raises(tp.BadInputError, match="has ended"):
        board.step(0)
    (tmp_path / "mine.html").write_text("mine")
    with pytest.raises(tp.BadInputError):
        board.save(tmp_path / "mine.html")
    assert (tmp_path / "mine.html").read_text() == "mine"


@pytest.mark.skipif(not (BUILD / "libthreadplan_g1.so").exists(), reason="needs Cyclone DDS")
def test_two_emulated_robots_do_not_hear_each_other(root, tmp_path):
    one, other = (routing.Board(planner="oracle", rig="emulated") for _ in range(2))
    start = one.reset(0)
    other.reset(0)
    moved = one.step(routing.decision("flatten", 0))
    assert abs(moved.cable - start.cable).max() > 0.01
    np.testing.assert_array_equal(other.step(routing.decision("flatten", 0)).cable, moved.cable)

    shipped = (root / "configs/g1/rigs/emulated.yaml").read_text()
    real = shipped.replace("emulated: true", "interface: lo")
    (tmp_path / "rig.yaml").write_text(real.replace("camera:", "camera:\n  info: k\n  command: c"))
    (tmp_path / "k").write_text(
        "image_width: 4\nimage_height: 2\ncamera_matrix: {data: [4, 0, 2, 0, 4, 1, 0, 0, 1]}"
    )
    with pytest.raises(tp.BadInputError, match="a real G1"):
        routing.Board(rig=tmp_path / "rig.yaml")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["ThreadRouting-v0", "ThreadInsertion-v0"])
def test_gymnasiums_checker_passes(name):
    check_env(gymnasium.make(name).unwrapped)


def test_the_oracle_earns_the_whole_reward():
    env = gymnasium.make("ThreadRouting-v0", render_mode="rgb_array", width=200)
    env.reset(options={"scene_seed": 1})
    before, total, ended = env.render(), 0, False
    while not ended:
        advice = env.unwrapped.board.advise()
        seen, reward, ended, truncated, info = env.step(advice)
        total += reward
        assert seen["last_decision"] == advice and not truncated
    assert total == 4 and info["is_success"]
    assert before.shape == (100, 200, 3) and (env.render() != before).any()


def test_a_straight_push_earns_more_than_a_crooked_one():
    env = gymnasium.make("ThreadInsertion-v0")

    def returns(action):
        for seed in range(6):
            env.reset(seed=seed)
            while True:
                _, reward, terminated, truncated, _ = env.step(np.array(action, np.float32))
                yield reward
                if terminated or truncated:
                    break

    assert sum(returns([0, 0, 0, 1])) > sum(returns([0, 1, 1, 1])) + 6
    with pytest.raises(tp.BadInputError, match="not finite"):
        sum(returns([np.nan, 0, 0, 0]))
