"""Seeing a region or a surface with a camera at the tip, as `thread inspect` does."""

import ctypes
import os
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_float, c_int, c_uint64, c_void_p
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _library as c
from . import values
from ._library import Floats, Name, library
from .planner import Planner
from .rig import Rig
from .values import Cloud, Plan

RawCamera = c._struct(
    "tp_tip_camera", (c_float * 2, "field"), (c_float, "min_range max_range incidence")
)
RawRequest = c._struct(
    "tp_inspect_request",
    (c_void_p, "region"),
    (POINTER(c.Cloud), "surface"),
    (c_char_p, "surface_file"),
    (RawCamera, "camera"),
    (c_float, "spacing"),
    (c_uint64, "seed"),
    (c_void_p, "start"),
    (c_int, "attempts max_views"),
    (POINTER(c.Operator), "person"),
    (c_char_p, "output missed episode"),
)
RawInspection = c._struct(
    "tp_inspection",
    (c_float, "area seen"),
    (c.Cloud, "missed"),
    (c_int, "viewpoint_count"),
    (c_void_p, "viewpoints"),
    (POINTER(c_int), "viewpoint_frames"),
    (c.Motion, "motion"),
    (c.Cloud, "cloud"),
)


@dataclass(frozen=True)
class Camera:
    """It looks along the tip. Angles are in radians, and 0 takes each default."""

    across: float = 0  #: the field's width; by default 90 degrees
    down: float = 0  #: its height; by default that of a 4:3 image
    min_range: float = 0  #: 0.02 m
    max_range: float = 0  #: 0.3 m
    incidence: float = 0  #: the most between a line of sight and the normal: 70 degrees


@dataclass(frozen=True, eq=False)
class Inspection:
    """What a tour or an exploration saw."""

    area: float  #: of the surface; an exploration adds the edge of what is still hidden
    seen: float  #: the share of that
    missed: Floats = field(repr=False)  #: [N, 3]
    viewpoints: Floats = field(repr=False)  #: [V, 4, 4], where the camera rests to look
    frames: NDArray[np.int64] = field(repr=False)  #: [V], of the plan or of the episode
    plan: Plan | None  #: of a tour
    cloud: Cloud | None = field(repr=False)  #: of an exploration


def plan_tour(
    planner: Planner,
    region: ArrayLike | None = None,
    *,
    surface: ArrayLike | Name | None = None,
    camera: Camera | None = None,
    start: ArrayLike | None = None,
    spacing: float = 0,
    attempts: int = 0,
    seed: int = 0,
    output: Name | None = None,
    missed: Name | None = None,
) -> Inspection:
    """Plans a tour that sees `region`, given by two corners, or `surface`: points or a file."""
    request = _request(region, camera, spacing, seed, output, missed)
    request.attempts = _count(attempts)
    c.point(request, "start", start, planner.robot.dof)
    if isinstance(surface, str | os.PathLike):
        request.surface_file = c.encode(surface)
    elif surface is not None:
        request.surface = ctypes.pointer(values.cloud_to(surface))
    return _take(planner, lambda raw: planner._call(library.tp_plan_tour, request, raw))


def explore(
    arm: Planner | Rig,
    region: ArrayLike | None = None,
    *,
    camera: Camera | None = None,
    spacing: float = 0,
    views: int = 0,
    seed: int = 0,
    output: Name | None = None,
    missed: Name | None = None,
    episode: Name | None = None,
) -> Inspection:
    """Moves a rig whose driver can `look`, or the simulated arm of a planner with a scene."""
    request = _request(region, camera, spacing, seed, output, missed)
    request.max_views, request.episode = _count(views), c.encode(episode)
    if isinstance(arm, Planner):
        return _take(arm, lambda raw: arm._call(library.tp_explore_region, request, raw))

    def drive(raw: Any) -> None:
        def call(person: Any) -> tuple[Any, ...]:
            request.person = ctypes.pointer(person)
            return library.tp_explore_region, request, raw

        arm._drive(False, call)

    return _take(arm.planner, drive)


def _count(number: int) -> int:
    """One that would wrap round in C is out of range there too."""
    return max(-1, min(number, 2**31 - 1))


def _request(
    region: ArrayLike | None,
    camera: Camera | None,
    spacing: float,
    seed: int,
    output: Name | None,
    missed: Name | None,
) -> Any:
    lens = camera or Camera()
    request = RawRequest(
        camera=RawCamera((lens.across, lens.down), lens.min_range, lens.max_range, lens.incidence),
        spacing=spacing,
        seed=c.seed_of(seed),
        output=c.encode(output),
        missed=c.encode(missed),
    )
    c.point(request, "region", None if region is None else np.ravel(region), 6)
    return request


def _take(planner: Planner, fill: Callable[[Any], None]) -> Inspection:
    raw = RawInspection()
    try:
        fill(raw)
        count = raw.viewpoint_count
        poses = np.tile(np.eye(4, dtype=np.float32), (count, 1, 1))
        poses[:, :3] = c.copied(raw.viewpoints, count, 4, 3).transpose(0, 2, 1)
        return Inspection(
            raw.area,
            raw.seen,
            c.copied(raw.missed.points, raw.missed.count, 3),
            poses,
            np.array(raw.viewpoint_frames[:count], np.int64),
            values.plan_from(raw.motion, planner.robot) if raw.motion.frame_count else None,
            values.cloud_from(raw.cloud) if raw.cloud.view_count else None,
        )
    finally:
        library.tp_inspection_free(ctypes.byref(raw))
