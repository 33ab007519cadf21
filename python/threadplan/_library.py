"""The C library's types and functions, as include/threadplan/ declares them."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import BadInputError, ThreadError, error_for

MAX_JOINTS, MAX_SEGMENTS, MAX_BACKBONE_POINTS = 12, 16, 256
SAMPLE_WAYPOINTS, SAMPLE_POINTS = 32, 64
CONTROL_PERIOD = 0.05
DEVICE_FAILED = 4
FAILED = b"device_failed"  # an error's reason must outlive it
NATIVE = Path(__file__).parent / "native"

Floats: TypeAlias = NDArray[np.float32]
Name: TypeAlias = str | os.PathLike[str]
Vec3 = c_float * 3


def _struct(name: str, *declarations: tuple[Any, str]) -> Any:
    """Each declaration is a type and the names of the fields that have it, as in C."""
    fields = [(field, kind) for kind, names in declarations for field in names.split()]
    return type(name, (Structure,), {"_fields_": fields})


Error = _struct("tp_error", (c_char_p, "reason"), (ctypes.c_char * 640, "message"))
View = _struct("tp_view", (Vec3, "origin"), (c_int, "first count"))
Cloud = _struct(
    "tp_cloud",
    (c_void_p, "points"),
    (c_int, "count"),
    (POINTER(View), "views"),
    (c_int, "view_count"),
    (c_float, "deviation"),
)
Hole = _struct(
    "tp_found_hole",
    (Vec3, "centre axis goal"),
    (c_float, "diameter depth"),
    (c_bool, "proven fits"),
)
State = _struct(
    "tp_state",
    (c_double, "time"),
    (c_float * MAX_JOINTS, "joints"),
    (Vec3 * 4, "tip"),
    (Vec3 * MAX_BACKBONE_POINTS, "backbone"),
)
Command = _struct("tp_command", (c_float * MAX_JOINTS, "joints"), (Vec3 * MAX_SEGMENTS, "soft"))
Finding = _struct(
    "tp_finding",
    (c_char_p, "key"),
    (c_int, "kind"),
    (c_char_p, "text"),
    (c_double, "number"),
    (c_void_p, "values"),
    (c_int, "count"),
    (c_char_p, "format"),
)
Hear = CFUNCTYPE(None, c_void_p, POINTER(Finding))
Listener = _struct("tp_listener", (Hear, "hear"), (c_void_p, "self progress"))
Settings = _struct(
    "tp_settings",
    (c_char_p, "robot model method device rig"),
    (c_int, "threads candidates steps"),
    (c_float, "margin floor"),
    (c_void_p, "keep_out"),
    (c_int, "keep_out_count"),
    (c_bool, "empty_world raw complete declare_open"),
    (c_void_p, "free_boxes"),
    (c_int, "free_box_count"),
    (c_float, "sensor_noise timeout"),
    (c_bool, "exact_margin fp32 no_camera"),
    (c_char_p, "plan policy"),
    (c_void_p, "constant_residual"),
    (c_float, "tracking_error"),
    (c_char_p, "scene family"),
    (c_uint64, "seed"),
    (Listener, "listener"),
    (c_bool, "force"),
    (c_float, "max_jerk"),
    (c_char_p, "dynamics"),
)
SceneOptions = _struct(
    "tp_scene_options",
    (POINTER(c_char_p), "paths"),
    (c_int, "count"),
    (c_char_p, "units"),
    (POINTER(c_double), "pose"),
    (c_bool, "from_sensor"),
    (c_char_p, "camera_info"),
    (c_void_p, "crop seen_at"),
    (c_char_p, "depth_model columns rectified"),
    (c_bool, "opengl_frame"),
    (c_char_p, "topics base_frame"),
)
RobotFacts = _struct(
    "tp_robot_facts",
    (c_char_p, "name"),
    (c_char_p * MAX_JOINTS, "joint_names"),
    (c_int, "joint_count segment_count dof"),
    (c_void_p, "home lower upper"),
    (c_double, "control_period"),
    (c_bool * MAX_JOINTS, "slides"),
    (c_int, "backbone_count"),
)
Request = _struct("tp_request", (Vec3, "goal direction"), (c_void_p, "start"), (c_uint64, "seed"))
TaskStep = _struct(
    "tp_task_step",
    (c_int, "action count"),
    (c_void_p, "points directions x_axes joints"),
    (c_char_p, "file"),
    (Vec3, "direction x_axis tool"),
    (c_float, "tolerance angle_tolerance speed max_gap seconds"),
    (c_int, "moves"),
)
TaskRequest = _struct(
    "tp_task_request",
    (POINTER(TaskStep), "steps"),
    (c_int, "step_count"),
    (c_char_p, "file"),
    (c_void_p, "start"),
    (c_uint64, "seed"),
)
StepRecord = _struct(
    "tp_step_record",
    (c_int, "action first_frame last_frame trace_frame goal"),
    (Vec3, "aim tool"),
    (c_float, "deviation least_speed"),
)
Motion = _struct(
    "tp_motion",
    (c_int, "frame_count"),
    (c_void_p, "configs"),
    (Vec3, "goal direction"),
    (c_float, "clearance confidence"),
    (c_bool, "unproven"),
    (c_float, "unseen_depth"),
    (c_char_p, "found_by"),
    (c_uint64, "seal"),
    (POINTER(StepRecord), "steps"),
    (c_int, "step_count"),
)
Problem = _struct(
    "tp_problem",
    (Request, "request"),
    (POINTER(TaskRequest), "task"),
    (POINTER(Cloud), "cloud"),
    (POINTER(SceneOptions), "files"),
    (c_char_p, "output"),
)
Answer = _struct("tp_answer", (c_int, "status"), (Motion, "motion"), (Error, "error"))
Briefing = _struct("tp_briefing", (Cloud, "cloud"), (Request, "request"))
Result = _struct(
    "tp_result",
    (c_bool, "success collision stopped"),
    (c_float, "tip_distance clearance"),
    (c_int, "steps"),
    (c_float, "path_deviation"),
)
Batch = _struct(
    "tp_batch",
    (c_void_p, "simulators"),
    (c_int, "count threads"),
    (c_char_p, "scene"),
    (c_void_p, "seeds actions observations rewards diverged"),
)
Read = CFUNCTYPE(c_int, c_void_p, POINTER(State), POINTER(Error))
Send = CFUNCTYPE(c_int, c_void_p, POINTER(Command), POINTER(Error))
Look = CFUNCTYPE(c_int, c_void_p, POINTER(Cloud), POINTER(Error))
Act = CFUNCTYPE(None, c_void_p)
Confirm = CFUNCTYPE(c_bool, c_void_p, POINTER(Motion))
Driver = _struct(
    "tp_driver",
    (c_void_p, "self"),
    (Read, "read"),
    (Send, "send"),
    (Act, "stop"),
    (c_void_p, "look"),
    (Act, "vent close"),
)
DepthFrame = _struct(
    "tp_depth_frame",
    (c_double, "time"),
    (c_int, "width height"),
    (c_float, "fx fy cx cy"),
    (c_void_p, "depths"),
)
Take = CFUNCTYPE(c_int, c_void_p, POINTER(DepthFrame), POINTER(Error))
DepthCamera = _struct("tp_depth_camera", (c_void_p, "self"), (Take, "take"), (Act, "close"))
Operator = _struct(
    "tp_operator",
    (Confirm, "confirm"),
    (c_void_p, "self"),
    (POINTER(Driver), "driver"),
    (POINTER(c_int), "stop"),
    (c_bool, "declared_open"),
    (POINTER(DepthCamera), "depth_cameras"),
    (c_int, "depth_camera_count"),
)
RunRequest = _struct(
    "tp_run_request",
    (c_void_p, "goal direction"),
    (POINTER(Motion), "motion"),
    (c_uint64, "seed"),
    (POINTER(Operator), "person"),
    (c_char_p, "episode adapt"),
    (POINTER(TaskRequest), "task"),
    (c_bool, "withdraw"),
)
PluginRequest = _struct(
    "tp_plugin_request",
    (c_void_p, "start"),
    (Vec3, "goal direction"),
    (c_void_p, "goal_config"),
    (POINTER(Cloud), "cloud"),
    (c_int, "image_count"),
    (c_uint64, "seed"),
    (c_int, "round most"),
    (c_bool, "through_hidden moving"),
)
Seeds = _struct("tp_seeds", (c_int, "count waypoints points"), (c_void_p, "configs backbones"))
CostBatch = _struct(
    "tp_cost_batch",
    (c_int, "count"),
    (c_void_p, "configs backbones costs config_gradients backbone_gradients"),
)
Frames = _struct("tp_frames", (c_int, "frame_count"), (c_void_p, "configs"))
Seed = CFUNCTYPE(c_int, c_void_p, POINTER(PluginRequest), POINTER(Seeds), POINTER(Error))
Cost = CFUNCTYPE(c_int, c_void_p, POINTER(CostBatch), POINTER(Error))
PlanAll = CFUNCTYPE(c_int, c_void_p, POINTER(PluginRequest), POINTER(Frames), POINTER(Error))
Plugin = _struct(
    "tp_plugin",
    (c_void_p, "self"),
    (Seed, "seed"),
    (Cost, "cost"),
    (PlanAll, "plan"),
    (Look, "see"),
)
Samples = _struct(
    "tp_samples",
    (Vec3, "goal"),
    (c_void_p, "start"),
    (c_uint64, "seed"),
    (c_bool, "unguided"),
    (c_void_p, "backbones configs"),
)
ResidualSettings = _struct(
    "tp_residual_arms_settings",
    (c_char_p, "robot"),
    (c_int, "count scenes threads"),
    (c_uint64, "seed"),
)
ResidualStep = _struct(
    "tp_residual_step", (c_void_p, "actions observations reached rewards terminated truncated")
)

# A call through CDLL lets other Python threads run.
# The library reads bags through a Python, and this is the one in which a user installs rosbags.
os.environ.setdefault("THREAD_PYTHON", sys.executable or "python3")
library = ctypes.CDLL(os.environ.get("THREAD_LIBRARY") or str(NATIVE / "lib" / "libthreadplan.so"))
library.malloc.restype = c_void_p
library.tp_version.restype = library.tp_net_describe.restype = c_char_p
library.tp_data_folder.restype = c_char_p
library.tp_net_weights.restype = c_void_p
library.tp_default_settings.restype = Settings
library.tp_robot_of.restype = library.tp_simulator_robot.restype = RobotFacts

_thread = threading.local()  # `raised` is what a plug-in raised, until the call returns


def call(function: Any, *arguments: object) -> None:
    """Structures go by reference, and a failure becomes an exception."""
    error = Error()
    passed = [ctypes.byref(a) if isinstance(a, Structure) else a for a in (*arguments, error)]
    status = function(*passed)
    if raised := _thread.__dict__.pop("raised", None):
        raise raised
    if status:
        raise failure_of(status, error)


def failure_of(status: int, error: Any) -> ThreadError:
    return error_for(status, error.reason.decode(), error.message.decode(errors="replace"))


def fail(error: Any, failure: BaseException, culprit: str = "the driver") -> int:
    """No exception may cross the library, so a callback returns this."""
    error[0].reason = FAILED
    error[0].message = f"{culprit} raised {failure!r}".encode(errors="replace")[:600]
    return DEVICE_FAILED


def guarded(function: Callable[..., None]) -> Callable[..., int]:
    """A plug-in's callback of structures. What it raises, the call that led to it raises."""

    def callback(_: object, *pointers: Any) -> int:
        try:
            function(*(pointer[0] for pointer in pointers[:-1]))
        except BaseException as failure:
            _thread.raised = failure
            return fail(pointers[-1], failure, "it")
        return 0

    return callback


def encode(name: Name | None) -> bytes | None:
    encoded = None if name is None else os.fsencode(name)
    if encoded and b"\0" in encoded:
        raise BadInputError("bad_input", f"{name!r} holds a NUL")
    return encoded


def detached(given: Any) -> Any:
    """A PyTorch tensor may be on a GPU, or part of a graph."""
    return given.detach().float().cpu() if hasattr(given, "detach") else given


def floats(values: ArrayLike, what: str, *shape: int) -> Floats:
    """Contiguous float32 of this shape, in which -1 takes any size."""
    array = np.ascontiguousarray(values, np.float32)
    fits = all(wanted in (-1, size) for size, wanted in zip(array.shape, shape, strict=False))
    if array.ndim != len(shape) or not fits or array.size >= 2**31:
        wanted = str(shape).replace("-1", "N")
        raise BadInputError("bad_input", f"{what} has the shape {array.shape}; expected {wanted}")
    return array


def point(raw: Any, field: str, values: ArrayLike | None, *shape: int) -> int:
    """Points a structure's field at floats, which it keeps alive, and returns their length."""
    if values is None:
        return 0
    array = floats(values, field, *shape)
    setattr(raw, f"kept_{field}", array)
    setattr(raw, field, array.ctypes.data)
    return len(array)


def vec3(values: ArrayLike | None, what: str) -> Any:
    return Vec3() if values is None else Vec3(*floats(values, what, 3).tolist())


def copied(address: int, *shape: int) -> Floats:
    """Of floats that the library holds."""
    array = np.empty(shape, np.float32)
    ctypes.memmove(array.ctypes.data, address, array.nbytes)
    return array


def allocated(source: Any, size: int) -> Any:
    """A copy from malloc."""
    block = library.malloc(ctypes.c_size_t(size + 1))
    if not block:
        raise MemoryError
    return ctypes.memmove(block, source, size)


def seed_of(seed: int) -> Any:
    if not 0 <= seed < 2**64:
        raise BadInputError("bad_input", f"the seed {seed} is not from 0 to 2**64 - 1")
    return c_uint64(seed)
