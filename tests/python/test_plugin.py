"""Seeds, costs and whole planners from Python, raw samples, and the method network-only."""

import numpy as np
import pytest

import threadplan as tp
from threadplan import benchmark


@pytest.fixture(scope="module")
def task():
    return tp.Simulator().reset("position", 3)


def planner_for(task, **settings):
    planner = tp.Planner(threads=1, **settings)
    planner.set_cloud(task.cloud)
    return planner


def in_the_open(**settings):
    return tp.Planner(threads=1, empty_world=True, method="network-only", **settings)


def test_raw_samples_are_the_seeds_of_a_plan(task):
    planner = planner_for(task, method="network-only", candidates=3)
    samples = planner.sample(task.goal, start=task.start, seed=5)
    assert samples.backbones.shape == (3, 32, 64, 3)
    np.testing.assert_allclose(samples.backbones[1, 0], planner.backbone(task.start), atol=1e-4)
    assert np.abs(planner.backbone(samples.configs) - samples.backbones)[:, :, -1].max() < 0.02
    assert np.linalg.norm(samples.backbones[:, -1, -1] - task.goal, axis=-1).max() < 0.05
    assert (planner.sample(task.goal, start=task.start, seed=6).configs != samples.configs).any()
    guide = planner_for(task, model="varied")
    walled = [guide.sample([0.84, 0.3, 0.6], guided=guided).configs for guided in (False, True)]
    assert (walled[0] != walled[1]).any()

    own = planner.plan(task.goal, start=task.start, seed=5)
    for seeds in (samples.backbones, samples.configs):
        planner.plug_in(seeds=lambda _, seeds=seeds: seeds)
        plan = planner.plan(task.goal, start=task.start, seed=5)
        np.testing.assert_allclose(plan.configs, own.configs, atol=1e-4)
        assert plan.found_by == "network"
    with pytest.raises(tp.BadInputError, match="no network"):
        planner_for(task, method="no-prior").sample(task.goal)


def test_seeds_of_any_size_are_resampled_and_told_the_request(task):
    planner = planner_for(task, method="network-only")
    way = planner.plan(task.goal, start=task.start).configs
    requests = []
    for seeds in (way[None], planner.backbone(way[::-3][::-1])[None, :, ::3]):
        planner.plug_in(seeds=lambda request, seeds=seeds: requests.append(request) or seeds)
        assert planner.plan(task.goal, start=task.start, seed=9).clearance > 0.002
    assert [(each.seed, each.round, each.most) for each in requests] == [(9, 0, 4)] * 2
    np.testing.assert_array_equal(requests[0].start, task.start)
    np.testing.assert_array_equal(requests[0].goal, task.goal)
    assert len(requests[0].cloud.points) > 0.9 * len(task.cloud.points)


def test_seeds_through_a_wall_give_no_plan_unless_the_search_may_help(task):
    through = tp.Planner(empty_world=True).plan([0.9, -0.4, 0.7], start=task.start).configs
    goal = tp.Planner().backbone(through[-1])[-1]
    planner = planner_for(task, method="network-only", complete=True)
    planner.plug_in(seeds=lambda request: through[None] if request.round < 2 else None)
    for aim in (goal, task.goal):
        with pytest.raises(tp.UnsafeError):
            planner.plan(aim, start=task.start)
    planner = planner_for(task)
    planner.plug_in(seeds=lambda _: through[None])
    assert planner.plan(task.goal, start=task.start).found_by == "search"


@pytest.mark.parametrize("robot", ["ur5", "ur5-snake8"])
def test_network_only_uses_the_network_on_any_arm(robot):
    planner = in_the_open(robot=robot)
    goal = planner.backbone(planner.robot.home)[-1] + [0.03, 0.1, 0.05]
    assert planner.plan(goal).found_by == "network"
    assert tp.Planner(robot, empty_world=True).plan(goal).found_by == "search"


def test_a_task_is_the_networks_only_if_every_move_is():
    steps = [tp.Reach([0.6, 0.2, 0.35]), tp.Reach([0.62, 0.22, 0.37])]
    assert tp.Planner(empty_world=True).plan(steps).found_by == "search"  # which hops straight
    assert in_the_open().plan(steps).found_by == "network"


def test_a_cost_on_the_backbone_or_the_configuration_shapes_the_plan():
    planner, goal, ball = in_the_open(), [0.6, 0.3, 0.35], np.zeros(3)

    def off_the_ball(_, backbones):
        away = backbones - ball
        distance = np.linalg.norm(away, axis=-1, keepdims=True)
        depth = np.maximum(0.06 - distance, 0)
        return 50 * (depth**2).sum((1, 2)), -100 * depth * away / distance

    def straight(configs, _):
        bends = configs * (np.arange(12) >= 6)
        return (bends**2).sum(1), 2 * bends

    free = planner.plan(goal)
    ball[:] = planner.backbone(free.configs[len(free.configs) // 2])[-1] + [0.01, 0, 0.01]
    planner.plug_in(cost=off_the_ball)
    assert np.linalg.norm(planner.backbone(planner.plan(goal).configs) - ball, axis=-1).min() > 0.05
    planner.plug_in(cost=straight)
    assert np.abs(planner.plan(goal).soft).max() < 0.1 * np.abs(free.soft).max()
    planner.plug_in()
    np.testing.assert_array_equal(planner.plan(goal).configs, free.configs)


def test_a_cost_ranks_the_seeds():
    planner, goal = in_the_open(), [0.6, 0.3, 0.35]
    way = planner.plan(goal).configs
    roll = np.outer(np.linspace(0, 2, len(way)), np.eye(12)[5])
    for sign in (1, -1):
        batches = []

        def one_way(configs, _, sign=sign, batches=batches):
            batches.append(configs)
            return 1e3 * (sign * configs[:, 5] < -1), 0 * configs

        planner.plug_in(seeds=lambda _: [way + roll, way - roll], cost=one_way)
        planner.plan(goal)
        assert [len(batch) for batch in batches[:2]] == [64, 32]
        assert sign * batches[1][-1, 5] > 1.5  # is refined first


def zeros_but(value, *shape):
    array = np.zeros(shape)
    array.flat[-1] = value
    return array


@pytest.mark.parametrize(
    ("plugin", "words"),
    [
        ({"seeds": lambda _: zeros_but(np.nan, 2, 5, 12)}, "seeds hold nan at seed 1"),
        ({"seeds": lambda _: zeros_but(np.inf, 1, 5, 8, 3)}, "seeds hold inf at seed 0"),
        ({"seeds": lambda _: np.zeros((32, 12))}, r"\(32, 12\); expected configurations"),
        ({"seeds": lambda _: np.zeros((5, 32, 12))}, "gave 5 seeds, and a round takes 4"),
        ({"seeds": lambda _: np.zeros((1, 1, 12))}, "have 1 waypoints"),
        ({"seeds": lambda _: np.zeros((1, 2, 1, 3))}, "have 1 points"),
        ({"cost": lambda q, _: (zeros_but(np.nan, len(q)), 0 * q)}, "nan at waypoint 127"),
        ({"cost": lambda q, _: (zeros_but(-1, len(q)), 0 * q)}, "may not be negative"),
        ({"cost": lambda q, b: (q[:, 0] ** 2, b * np.nan)}, "gradients hold -?nan"),
        ({"cost": lambda q, _: (q[:, 0] ** 2, q[:, :6])}, r"gradient has the shape \(128, 6\)"),
        ({"cost": lambda q, _: (1.0, q)}, "the cost has the shape"),
        ({"cost": lambda q, _: q[:, 0] ** 2}, "its values and their gradient"),
        ({"planner": lambda asked: [asked.start, asked.start * np.nan]}, "nan at frame 1"),
        ({"planner": lambda asked: [asked.start + 0.1]}, "does not begin at the start"),
        ({"planner": lambda asked: asked.start}, "the plan has the shape"),
    ],
)
def test_a_malformed_answer_is_named_and_leaves_the_planner_usable(plugin, words):
    planner = in_the_open()
    planner.plug_in(**plugin)
    with pytest.raises(tp.BadInputError, match=words):
        planner.plan([0.6, 0.3, 0.35])
    planner.plug_in()
    planner.plan([0.6, 0.3, 0.35])


@pytest.mark.parametrize("part", ["seeds", "cost", "planner"])
def test_a_callbacks_exception_reaches_the_caller(part):
    planner = tp.Planner(empty_world=True, threads=1)
    planner.plug_in(**{part: lambda *_: 1 / 0})
    with pytest.raises(ZeroDivisionError):
        planner.plan([0.6, 0.3, 0.35])
    with pytest.raises(ZeroDivisionError):
        benchmark.score_method(planner, "size", 1)
    planner.plug_in(**{part: lambda *_: planner.holes()})
    with pytest.raises(tp.BadInputError, match="open another"):
        planner.plan([0.6, 0.3, 0.35])


def test_a_whole_planners_plan_is_checked(task):
    blind, planner = tp.Planner(empty_world=True), planner_for(task, complete=True)
    safe = planner.plan(task.goal, start=task.start).configs
    detour = blind.plan([0.9, -0.4, 0.7], start=task.start).configs
    planner.plug_in(planner=lambda _: safe)
    assert planner.plan(task.goal, start=task.start).found_by is None
    for configs in (np.r_[detour, detour[::-1], safe], safe[::3], safe[:1]):
        planner.plug_in(planner=lambda _, configs=configs: configs)
        with pytest.raises(tp.UnsafeError):
            planner.plan(task.goal, start=task.start)
