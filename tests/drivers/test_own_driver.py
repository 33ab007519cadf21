"""examples/driver.c under the guards, against a controller written here."""

import contextlib
import socket
import threading
import time

import h5py
import numpy as np
import pytest

import rigs
import scans
from programs import BUILD

READ, MOVE, STOP, VENT = range(4)


def tip_of(joints):
    """Rows: the axes and origin of a straight soft arm's end."""
    pose = np.diag([-1.0, -1, 1, 1])
    for angle, (d, a, alpha) in zip(joints, scans.DH, strict=True):
        c, s, ca, sa = np.cos(angle), np.sin(angle), np.cos(alpha), np.sin(alpha)
        pose = pose @ [
            [c, -s * ca, s * sa, a * c],
            [s, c * ca, -c * sa, a * s],
            [0, sa, ca, d],
            [0, 0, 0, 1],
        ]
    pose[:3, 3] += 0.3 * pose[:3, 2]
    return pose[:3].T


def control(listener, fault, received):
    link, _ = listener.accept()
    joints = np.array(scans.HOME)
    with link:
        while packet := link.recv(1024):
            kind, *values = np.frombuffer(packet)
            received.append((kind, values))
            failing = fault if abs(joints[0] - scans.HOME[0]) > 0.05 else None
            if kind == MOVE and failing != "jam":
                joints = np.array(values[:6])
            reply = np.r_[
                time.monotonic() - 5 * (failing == "stale"), joints, tip_of(joints).ravel()
            ]
            reply[-1] += np.nan if failing == "absurd" else 0
            if kind == READ:
                with contextlib.suppress(BrokenPipeError):
                    link.send(reply.tobytes())


@pytest.mark.parametrize(
    ("fault", "code", "status"),
    [
        (None, 0, "ok"),
        ("stale", 4, "stale_reading"),
        ("absurd", 4, "absurd_reading"),
        ("jam", 3, "off_plan"),
    ],
)
def test_every_guard_applies(thread, fault, code, status):
    driver = {"library": str(BUILD / "tests" / "libexample_driver.so"), "argument": "socket"}
    replaced = dict.fromkeys(["arm", "regulators", "tip_sensor", "emulator"])
    limits = rigs.PATIENT | {"joint_error": 0.2, "speed": 0.5, "safe_state": "vent"}
    rigs.calibrated(thread.folder, "ur5", limits, driver=driver, **replaced)
    with h5py.File(thread.folder / "calibration.h5", "r+") as file:
        file.attrs["emulated"] = 0
        file["frames/source"][:] = file["frames/sensor"][:] = np.eye(4, 3)
    with h5py.File(thread.folder / "plan.h5", "w") as file:
        turn = 0.2 * (1 - np.cos(np.linspace(0, np.pi, 31)))
        file["joints"], file["soft"] = (
            scans.HOME + np.outer(turn, np.eye(6)[0]),
            np.zeros((31, 2, 3)),
        )
    received = []
    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener,
        contextlib.chdir(thread.folder),
    ):
        listener.bind("socket")
        listener.listen()
        controller = threading.Thread(target=control, args=(listener, fault, received), daemon=True)
        controller.start()
        result = thread.json(
            "run",
            "--rig",
            "rig.yaml",
            "--plan",
            "plan.h5",
            "--empty-world",
            "--yes",
            "-o",
            "episode.h5",
            code=code,
        )
        controller.join()
    assert result["status"] == status
    moves = np.array([values for kind, values in received if kind == MOVE])
    assert np.abs(np.diff(moves[:, :6], axis=0)).max() <= 0.5 * 0.05
    assert 0 <= moves[:, 6:].min() < moves[:, 6:].max() <= 200
    assert [kind for kind, _ in received[-2:]] == ([STOP, VENT] if fault else [READ, STOP])
