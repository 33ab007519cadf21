"""`plan_many`, against a loop of `plan`."""

import numpy as np
import pytest

import threadplan as tp


@pytest.fixture(scope="module")
def tasks():
    simulator = tp.Simulator()
    return [simulator.reset("position", seed=seed) for seed in (1, 2)]


def test_goals_starts_and_scenes_come_one_for_each_or_one_for_all(tasks, tmp_path):
    planner = tp.Planner(threads=2)
    goals, clouds = [task.goal for task in tasks], [task.cloud for task in tasks]
    files = [tmp_path / "a.h5", tmp_path / "b.h5"]
    plans = planner.plan_many(goals, scenes=clouds, seeds=range(2), outputs=files)
    for seed, (task, plan) in enumerate(zip(tasks, plans, strict=True)):
        planner.set_cloud(task.cloud)
        np.testing.assert_array_equal(plan.configs, planner.plan(task.goal, seed=seed).configs)
        np.testing.assert_allclose(planner.load(files[seed]).configs, plan.configs, atol=1e-6)
    starts = planner.robot.home + np.outer([0.05, -0.05], np.eye(12)[0])
    plans = planner.plan_many(goals[1], starts=starts)
    np.testing.assert_allclose([plan.configs[0] for plan in plans], starts, atol=1e-6)
    far, task = planner.plan_many([[3, 0, 0.3], [tp.Reach([0.6, 0, 0.4]), tp.Dwell(1)]])
    assert isinstance(far, tp.UnsafeError)
    assert far.reason == "goal_out_of_reach"
    assert [step.action for step in task.steps] == ["reach", "dwell"]
    assert planner.plan_many(np.empty((0, 3))) == []
    with pytest.raises(tp.BadInputError, match="2 goals, 3 seeds"):
        planner.plan_many(goals, seeds=[1, 2, 3])
    with pytest.raises(tp.BadInputError, match="output of its own"):
        planner.plan_many(goals, outputs=files[:1])


def test_what_a_plug_in_raises_ends_the_batch(tasks):
    planner = tp.Planner(threads=2)
    planner.plug_in(seeds=lambda request: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        planner.plan_many([tasks[0].goal] * 4, scenes=tasks[0].cloud)
