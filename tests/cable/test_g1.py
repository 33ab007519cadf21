"""The G1's driver on loopback: against our emulator, and a robot written here in full types."""

import contextlib
import os
import re
import signal
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import make_idl_struct, types
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from trimesh.transformations import euler_matrix, rotation_matrix, translation_matrix

from programs import BUILD, ROOT

pytestmark = pytest.mark.skipif(
    not (BUILD / "libthreadplan_g1.so").exists(), reason="needs Cyclone DDS"
)
DOMAIN = 30 + os.getpid() % 50
LOOPBACK = (
    '<General><Interfaces><NetworkInterface name="lo"/></Interfaces>'
    "<AllowMulticast>false</AllowMulticast></General>"
    "<Discovery><ParticipantIndex>auto</ParticipantIndex>"
    '<Peers><Peer address="127.0.0.1"/></Peers></Discovery>'
)
G1 = ("g1", "--interface", "lo", "--domain", DOMAIN)
MOVE = ("--empty-world", "--yes", "--joints")
GAINS = [0] * 12 + [300] * 3 + 2 * ([80] * 4 + [40] * 3) + [0] * 6
STAND_IN = ROOT / "configs/g1/stand-in.yaml"
ARM = [
    "shoulder_pitch",
    "shoulder_roll",
    "shoulder_yaw",
    "elbow",
    "wrist_roll",
    "wrist_pitch",
    "wrist_yaw",
]
DRIVEN = [f"right_{name}" for name in ARM]
u8, u32, f32, i16, array = types.uint8, types.uint32, types.float32, types.int16, types.array


def message(name, **fields):
    return make_idl_struct(name, f"unitree_hg::msg::dds_::{name}", fields)


Motor = message(
    "MotorState_",
    mode=u8,
    q=f32,
    rates=array[f32, 3],
    heat=array[i16, 2],
    vol=f32,
    sensor=array[u32, 2],
    fault=u32,
    reserve=array[u32, 4],
)
Order = message("MotorCmd_", mode=u8, q=f32, dq=f32, tau=f32, kp=f32, kd=f32, reserve=u32)
Imu = message("IMUState_", values=array[f32, 13], heat=i16)
Touch = message("PressSensorState_", values=array[f32, 24], lost=u32, reserve=u32)
State = message(
    "LowState_",
    version=array[u32, 2],
    mode_pr=u8,
    machine=u8,
    tick=u32,
    imu=Imu,
    motors=array[Motor, 35],
    remote=array[u8, 40],
    rest=array[u32, 5],
)
Command = message(
    "LowCmd_", mode_pr=u8, machine=u8, motors=array[Order, 35], reserve=array[u32, 4], crc=u32
)
HandState = message(
    "HandState_",
    motors=types.sequence[Motor],
    touch=types.sequence[Touch],
    imu=Imu,
    rest=array[u32, 8],
)
HandCommand = message("HandCmd_", motors=types.sequence[Order], reserve=array[u32, 4])


def checksum(command):
    """CRC-32/MPEG-2, by long division."""
    data = struct.pack("<BB2x", command.mode_pr, command.machine) + b"".join(
        struct.pack("<B3x5fI", *vars(motor).values()) for motor in command.motors
    )
    words = np.frombuffer(data + bytes(16), "<u4").astype(">u4").tobytes()
    rest = (int.from_bytes(words) ^ 0xFFFFFFFF << 8 * len(words) - 32) << 32
    while rest >> 32:
        rest ^= 0x104C11DB7 << rest.bit_length() - 33
    return rest


@pytest.fixture(scope="module")
def participant():
    domain = Domain(DOMAIN, LOOPBACK)
    yield DomainParticipant(DOMAIN)
    del domain


@contextlib.contextmanager
def robot(participant, hand=False, fault=None, start=None, torques=(0,) * 35):
    """Gives the commands that it receives. A fault sets in after five. Its joints go straight to
    their targets."""
    names = ("rt/dex3/left/state", "rt/dex3/left/cmd") if hand else ("rt/lowstate", "rt/arm_sdk")
    writer = DataWriter(participant, Topic(participant, names[0], HandState if hand else State))
    reader = DataReader(
        participant,
        Topic(participant, names[1], HandCommand if hand else Command),
        Qos(Policy.History.KeepAll),
    )
    received, over = [], threading.Event()

    def live():
        angles, tick, imu = np.zeros(7) if hand else np.arange(35) / 100, 0, Imu([0] * 13, 0)
        angles = angles if start is None else start
        while not over.wait(0.004):
            received.extend(sample for sample in reader.take(100) if sample.sample_info.valid_data)
            failing = fault if len(received) > 5 else None
            if received and failing != "jam":
                angles = np.array([motor.q for motor in received[-1].motors])
            tick += failing != "freeze"
            shown = angles + (failing == "leap")
            motors = [
                Motor(1, q, [0, 0, torque], [0] * 2, 48, [0] * 2, int(failing == "fault"), [0] * 4)
                for q, torque in zip(shown, torques, strict=False)
            ]
            if hand:
                writer.write(HandState(motors, [Touch([0] * 24, 0, 0)] * 9, imu, [0] * 8))
            elif failing != "silence":
                writer.write(State([0, 0], 0, 6, tick, imu, motors, [0] * 40, [0] * 5))

    thread = threading.Thread(target=live)
    thread.start()
    try:
        yield received
    finally:
        time.sleep(0.05)
        over.set()
        thread.join()


def test_a_jog_is_smooth_and_holds_the_rest(thread, participant):
    target = np.arange(22, 29) / 100 + [0.1, 0, 0, -0.1, 0, 0, 0]
    with robot(participant) as received:
        result = thread.json(*G1, *MOVE, ",".join(map(str, target)))
    np.testing.assert_allclose(result["joints"], target, atol=1e-6)
    angles = np.array([[motor.q for motor in command.motors] for command in received])
    assert abs(np.diff(angles, axis=0)).max() <= 0.25 * 0.05 and (angles[:, 29] == 1).all()
    np.testing.assert_allclose(angles[0, 12:29], np.arange(12, 29) / 100)
    assert np.ptp(angles[:, :22], axis=0).max() == 0
    for command in received:
        assert (command.crc, command.machine) == (checksum(command), 6)
        assert [motor.kp for motor in command.motors] == GAINS


def test_the_hand_is_driven(thread, participant):
    with robot(participant, hand=True) as received:
        assert thread.json(*G1, "--left", "--hand", *MOVE, "0,0,0.1,-0.1,0,0,0")["joints"][
            3
        ] == pytest.approx(-0.1)
    assert [motor.mode for motor in received[-1].motors] == list(range(16, 23))


def test_nothing_moves_unasked(thread, participant):
    near = ("--joints", "0.2,0.2,0.2,0.2,0.2,0.2,0.2")
    with robot(participant) as received:
        thread(*G1)
        assert "--empty-world" in thread.json(*G1, *near, "--yes", code=2)["message"]
        assert (
            thread.json(*G1, *near, "--empty-world", code=3, input="n\n")["status"]
            == "not_confirmed"
        )
        assert "at most" in thread.json(*G1, *MOVE, "1,0,0,0,0,0,0", code=2)["message"]
    assert not received
    assert "--interface" in thread.json("g1", code=2)["message"]


@pytest.mark.parametrize(
    ("fault", "code", "status"),
    [
        ("silence", 4, "stale_reading"),
        ("freeze", 4, "stale_reading"),
        ("leap", 4, "absurd_reading"),
        ("fault", 4, "device_failed"),
        ("jam", 3, "off_plan"),
    ],
)
def test_a_fault_brakes_the_arm(thread, participant, fault, code, status):
    with robot(participant, fault=fault) as received:
        assert (
            thread.json(*G1, *MOVE, "0.55,0.23,0.24,0.25,0.26,0.27,0.28", code=code)["status"]
            == status
        )
    shoulder = [command.motors[22].q for command in received]
    assert shoulder[-1] < 0.42 and abs(shoulder[-1] - shoulder[-2]) < 0.004


def test_each_motor_goes_on_with_its_torque_and_a_blocked_one_does_not_wind_up(thread, participant):
    torques = np.linspace(-2, 2, 35)
    torques[[15, 28]] = -30, 30  # more than any arm weighs
    with robot(participant, fault="jam", torques=torques) as received:
        thread(*G1, *MOVE, "0.31,0.23,0.24,0.25,0.26,0.27,0.28")
    first, last = ([motor.tau for motor in received[i].motors[12:29]] for i in (0, -1))
    torques[[15, 28]] = -10, 2.5
    np.testing.assert_allclose(first, torques[12:29], atol=1e-3)
    torques[22] += 2
    np.testing.assert_allclose(last, torques[12:29], atol=1e-3)


def weight_of_arm(angles):
    """The slope of the stand-in's potential energy, from its URDF. `angles` go by joint."""
    model = ElementTree.parse(STAND_IN.with_suffix(".urdf"))

    def numbers(element, name):
        return np.array(element.get(name, "0 0 0").split(), float)

    def energy(angles):
        frames, total = {"pelvis": np.eye(4)}, 0
        for joint in model.findall("joint"):
            origin, axis = joint.find("origin"), joint.find("axis")
            frame = frames[joint.find("parent").get("link")]
            frame = frame @ translation_matrix(numbers(origin, "xyz"))
            frame = frame @ euler_matrix(*numbers(origin, "rpy"))
            if axis is not None:
                turn = angles.get(joint.get("name").removesuffix("_joint"), 0)
                frame = frame @ rotation_matrix(turn, numbers(axis, "xyz"))
            frames[joint.find("child").get("link")] = frame
        for link in model.findall("link"):
            centre = frames[link.get("name")] @ [*numbers(link.find("inertial/origin"), "xyz"), 1]
            total += 9.81 * float(link.find("inertial/mass").get("value")) * centre[2]
        return total

    return np.array(
        [(energy(angles | {name: angles[name] + 1e-6}) - energy(angles)) / 1e-6 for name in DRIVEN]
    )


def test_a_planned_move_sends_the_weight_of_the_model(thread, participant):
    frozen = re.findall(r"name: (\w+)_joint, at: (\S+)}", STAND_IN.read_text())
    frozen = {name: float(at) for name, at in frozen}
    start, torques = np.zeros(35), np.zeros(35)
    start[15:29] = *(frozen[f"left_{name}"] for name in ARM), 0, -0.6, 0, 0.5, 0, 0, 0
    end = [-0.4, -0.7, 0.1, 0.3, -0.3, 0.2, 0.3]
    torques[22:29] = weight_of_arm(frozen | dict(zip(DRIVEN, start[22:29], strict=True)))
    planned = (*G1, "--robot", STAND_IN, *MOVE)
    with robot(participant, start=start, torques=torques) as received:
        inside = thread.json(*planned, "0,0.6,0,1.4,0,0,0", code=3)
        assert inside["status"] == "goal_blocked" and not received
        thread(*planned, ",".join(map(str, end)))
    weight = weight_of_arm(frozen | dict(zip(DRIVEN, end, strict=True)))
    assert abs(weight - torques[22:29]).max() > 0.8
    # A late reading leaves a little in the trim, but not on a joint that stands still.
    sent = np.array([motor.tau for motor in received[-1].motors[22:29]])
    np.testing.assert_allclose(sent, weight, atol=0.02)

    start[18] = 0  # the other forearm now sticks out
    with robot(participant, start=start) as received:
        refusal = thread.json(*planned, ",".join(map(str, end)), code=3)
    assert "left_elbow_joint is at 0.000" in refusal["message"] and not received
    assert "no arm of a G1" in thread.json(*G1, "--robot", "ur5", code=2)["message"]


def test_the_emulator_can_be_rehearsed_on(thread):
    elsewhere = ("--domain", DOMAIN + 60)
    with subprocess.Popen([thread.path, "g1", "--emulate", *map(str, elsewhere)]) as emulator:
        try:
            g1 = ("g1", "--interface", "lo", *elsewhere)

            def move(*part):
                return thread.json(*g1, *part, *MOVE, "0.05,0,0,0,0,0,0")["joints"][0]

            with ThreadPoolExecutor() as pool:  # a hand has topics of its own
                hand = pool.submit(move, "--hand")
                moved = move(), move("--left"), hand.result()
            assert moved == pytest.approx([0.05] * 3, abs=0.004)
            assert thread.json(*g1)["joints"][0] == pytest.approx(0.05, abs=0.004)
            assert abs(thread.json(*g1, "--release", "--empty-world", "--yes")["joints"][0]) < 0.01
        finally:
            emulator.send_signal(signal.SIGINT)
    assert emulator.returncode == 0
