import os
import signal
import time

import h5py
import numpy as np
import pytest

import rigs
import scans
import threadplan as tp


class StiffArm:
    """Its joints go where they are told, and its soft arm stays straight."""

    def __init__(self, fault=None):
        self.joints, self.fault, self.calls = np.array(scans.HOME), fault, []

    def read(self):
        late = self.fault == "stale" and self.calls.count("send") > 20
        return tp.Reading(time.monotonic() - 5 * late, self.joints, scans.straight_tip(self.joints))

    def send(self, command):
        self.calls.append("send")
        if self.calls.count("send") == 20 and self.fault == "raises":
            raise OSError("the cable is out")
        if self.calls.count("send") == 20 and self.fault == "interrupt":
            os.kill(os.getpid(), signal.SIGINT)
        self.joints = command.joints

    def stop(self):
        self.calls.append("stop")


@pytest.fixture
def planner(tmp_path):
    rigs.with_own_driver(tmp_path, {"supplied": True}, {"speed": 1, "tip_error": 0.2})
    return tp.Planner(rig=tmp_path / "rig.yaml", empty_world=True, threads=1, method="no-prior")


GOAL = scans.straight_tip(scans.HOME)[:3, 3] + [0.04, 0, 0]


def test_a_python_driver_moves_once_confirmed(planner, tmp_path):
    arm, asked = StiffArm(), []
    for answer in (False, "yes", None):
        with pytest.raises(tp.UnsafeError, match="not confirmed"):
            tp.Rig(planner, lambda _, said=answer: said, arm).run(GOAL, tmp_path / "episode.h5")
    assert "send" not in arm.calls and not list(tmp_path.glob("episode*"))
    tp.Rig(planner, lambda plan: asked.append(plan) is None, arm).run(GOAL, tmp_path / "episode.h5")
    np.testing.assert_allclose(asked[0].goal, GOAL, atol=1e-6)
    with h5py.File(tmp_path / "episode.h5") as file:
        assert file.attrs["success"] == 1
        np.testing.assert_array_equal(file["commands/joints"][-1], arm.joints)
    with pytest.raises(tp.BadInputError, match="none was given"):
        tp.Rig(planner, lambda _: True).run(GOAL, tmp_path / "other.h5")


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("stale", tp.DeviceError, "old"),
        ("raises", tp.DeviceError, "cable is out"),
        ("interrupt", KeyboardInterrupt, None),
    ],
)
def test_a_fault_stops_the_arm_and_keeps_the_episode(planner, tmp_path, fault, kind, words):
    arm = StiffArm(fault)
    with pytest.raises(kind, match=words):
        tp.Rig(planner, lambda _: True, arm).run(GOAL, tmp_path / "episode.h5")
    assert arm.calls[-1] == "stop"
    with h5py.File(tmp_path / "episode.h5") as file:
        assert file["stopped"][()] and len(file["time"]) >= 19


def test_an_emulated_rig_is_calibrated_and_threaded(tmp_path, root):
    (tmp_path / "scene.yaml").write_text((root / "configs/scenes/demo.yaml").read_text())
    rigs.write(tmp_path, "ur5", {"speed": 0.5}, emulator={"scene": "scene.yaml"})
    planner = tp.Planner(rig=tmp_path / "rig.yaml", empty_world=True)
    rig, task = tp.Rig(planner, lambda _: True), tp.Simulator().reset(tmp_path / "scene.yaml")
    with pytest.raises(tp.BadInputError, match="calibrate"):
        rig.run(task.goal, tmp_path / "episode.h5")
    rig.calibrate(samples=2000)
    planner.set_cloud(task.cloud)
    rig.run(task.goal, tmp_path / "episode.h5")
    with h5py.File(tmp_path / "episode.h5") as file:
        assert file.attrs["tip_distance"] < 0.005 and not file.attrs["collision"]
