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
                time.monotonic() - 5 * (failing == "stale"),
                joints,
                scans.straight_tip(joints)[:3].T.ravel(),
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
    rigs.with_own_driver(thread.folder, driver, {"speed": 0.5, "safe_state": "vent"})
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
