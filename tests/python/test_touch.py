"""Meeting glass, which no camera shows."""

import h5py
import numpy as np
import pytest

import rigs
import threadplan as tp

GLASS = """
boxes:
  - {at: [0.76, 0, 0.38], size: [0.006, 0.3, 0.3], glass: true}
  - {at: [1.2, 0, 0.5], size: [0.02, 2, 1]}
goal: [0.84, 0, 0.38]
"""
FACE, TIP_RADIUS = 0.757, 0.019


@pytest.mark.parametrize("where", ["ordinary", "rough", "rig"])
def test_the_arm_stops_at_glass_and_backs_off(thread, where):
    (thread.folder / "glass.yaml").write_text(GLASS)
    flags = ("--dynamics", where)
    if where == "rig":
        flags = ("--yes", "--rig", rigs.calibrated(thread.folder, "ur5", {"speed": 0.5}))
    result = thread.json("run", "glass.yaml", "-o", "episode.h5", *flags, code=3)
    assert result["status"] == "touched"
    assert result["touched"][0] == pytest.approx(FACE, abs=0.006)
    with h5py.File(thread.folder / "episode.h5") as file:
        gaps = FACE - TIP_RADIUS - file["backbone"][:, -1, 0]
    assert gaps.min() > -0.003
    assert gaps[-1] > 0.03


def test_the_touched_place_stays_solid(tmp_path):
    (tmp_path / "glass.yaml").write_text(GLASS)
    rigs.calibrated(tmp_path, "ur5", emulator={"scene": "glass.yaml"})
    planner = tp.Planner(rig=tmp_path / "rig.yaml")
    y, z = np.mgrid[-1:1:0.01, 0:1:0.01].reshape(2, -1)
    planner.set_cloud(np.stack([np.full_like(y, 1.19), y, z], axis=1))
    straight = planner.plan([0.84, 0, 0.38])
    with pytest.raises(tp.UnsafeError, match="backed off"):
        tp.Rig(planner, lambda plan: True).run(straight, tmp_path / "episode.h5")
    with pytest.raises(tp.UnsafeError):
        planner.check(straight)
