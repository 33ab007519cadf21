"""Routing a simulated cable through three clips. docs/routing-python.md has examples."""

import ctypes
import operator
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_float, c_int, c_void_p
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _library as c
from ._handle import Handle
from ._library import Floats, Name, library
from .errors import BadInputError

SKILLS = ("insert-flexible", "insert-stiff", "insert-lift", "pull", "flatten")
HINTS = (None, "flexible", "stiff")
CLIPS, POINTS, VIEWS = 3, 19, 4
DONE = CLIPS * len(SKILLS)

Pixels: TypeAlias = NDArray[np.uint8]
Masks: TypeAlias = Callable[[Pixels, Floats], ArrayLike]

_Image = c._struct("tp_cable_image", (c_int, "width height"), (c_void_p, "colour depth mask"))
_Label = CFUNCTYPE(c_int, c_void_p, POINTER(_Image), POINTER(c.Error))
_Masker = c._struct("tp_cable_masker", (c_void_p, "self"), (_Label, "label"))
_Settings = c._struct(
    "tp_cable_task_settings",
    (c_char_p, "setting planner model skills rig"),
    (c_int, "view_width"),
    (c_bool, "records"),
    (_Masker, "masker"),
)
_Facts = c._struct(
    "tp_cable_facts",
    (c_int, "hint decisions"),
    (c.Vec3 * POINTS, "cable"),
    (c_float * 3 * CLIPS, "clips"),
    (c_void_p * VIEWS, "views"),
    (c_void_p, "camera"),
    (c_int, "view_width camera_width camera_height"),
    (c_bool, "stiff ended"),
    (c_int, "routed failed_insertions"),
    (c_char_p, "reason message"),
)


def decision(skill: str, clip: int) -> int:
    """The number of the decision to use a skill at a clip, which counts from 0 along the route."""
    if skill not in SKILLS or clip not in range(CLIPS):
        raise BadInputError(
            "bad_input", f"the skills are {', '.join(SKILLS)}, and the clips 0 to {CLIPS - 1}"
        )
    return len(SKILLS) * clip + SKILLS.index(skill)


def describe(number: int) -> str:
    clip, skill = divmod(number, len(SKILLS))
    return "done" if number == DONE else f"{SKILLS[skill]} at clip {clip}"


class Observation(NamedTuple):
    """All that a planner may know. It comes from the camera's images."""

    views: Pixels  # [4, height, width, 3]: the board, then the last clip before, held and now
    camera: Pixels  # [height, width, 3]
    cable: Floats  # [19, 3], from the head
    clips: Floats  # [3, 3]: x, y and yaw
    hint: str | None  # "flexible" or "stiff", where the setting tells
    decisions: tuple[int, ...]  # so far


@dataclass(frozen=True)
class Score:
    """The truth. `reason` and `message` say why a route has ended as a failure."""

    ended: bool
    success: bool
    routed: int
    failed_insertions: int
    stiff: bool
    decisions: tuple[int, ...]
    reason: str | None
    message: str | None


def _pixels(address: int, height: int, width: int) -> Pixels:
    pixels = np.empty((height, width, 3), np.uint8)
    ctypes.memmove(pixels.ctypes.data, address, pixels.nbytes)
    return pixels


def _label(masks: Masks, image: Any) -> None:
    shape = image.height, image.width
    depth = np.empty(shape, np.float32)
    ctypes.memmove(depth.ctypes.data, image.depth, depth.nbytes)
    mask = np.asarray(c.detached(masks(_pixels(image.colour, *shape), depth)))
    if mask.shape != shape:
        raise BadInputError("bad_input", f"a mask has the shape {mask.shape}; expected {shape}")
    labels = np.zeros(shape, np.uint8)
    for label in range(1, CLIPS + 2):
        labels[mask == label] = label
    ctypes.memmove(image.mask, labels.ctypes.data, labels.nbytes)


def drawn(task: Handle, function: Any, width: int) -> Pixels:
    pixels = np.empty((max(width, 0) // 2, max(width, 0), 3), np.uint8)
    task._call(function, width, c_void_p(pixels.ctypes.data))
    return pixels


class Board(Handle):
    """A board, a camera and a hand, or with `rig` an emulated G1. `planner` gives the advice.

    `masks(colour, depth)` labels each image in place of the shipped segmenter: 1 on the cable, and
    2, 3 and 4 on the red, the green and the blue clip."""

    def __init__(
        self,
        setting: str = "hidden",
        *,
        planner: str = "vision",
        model: Name | None = None,
        skills: Name | None = None,
        rig: Name | None = None,
        view_width: int = 64,
        record: bool = False,
        masks: Masks | None = None,
    ) -> None:
        names = map(c.encode, (setting, planner, model, skills, rig))
        settings = _Settings(*names, view_width, record)
        if masks is not None:  # the library calls it for as long as the board lives
            self._label = _Label(c.guarded(lambda image: _label(masks, image)))
            settings.masker.label = self._label
        super().__init__(library.tp_cable_task_open, library.tp_cable_task_close, settings)
        self._score: Score | None = None

    def _advance(self, function: Any, argument: object, decisions: tuple[int, ...]) -> Observation:
        facts = _Facts()
        with self._turn:  # the pictures hold only until the next call
            c.call(function, self._handle, argument, facts)
            width, reason = facts.view_width, facts.reason.decode() or None
            self._score = Score(
                facts.ended,
                facts.ended and not reason,
                facts.routed,
                facts.failed_insertions,
                facts.stiff,
                decisions,
                reason,
                facts.message.decode(errors="replace") or None,
            )
            return Observation(
                np.stack([_pixels(view, width // 2, width) for view in facts.views]),
                _pixels(facts.camera, facts.camera_height, facts.camera_width),
                np.array(facts.cable, np.float32),
                np.array(facts.clips, np.float32),
                HINTS[facts.hint],
                decisions,
            )

    def reset(self, seed: int = 0) -> Observation:
        """Lays the board of `thread route --seed`."""
        return self._advance(library.tp_cable_task_reset, c.seed_of(seed), ())

    def step(self, number: int) -> Observation:
        """Carries out a decision, and looks again."""
        number = operator.index(number)
        if not 0 <= number <= DONE:
            raise BadInputError("bad_input", f"a decision is from 0 to {DONE}, not {number}")
        return self._advance(library.tp_cable_task_step, number, (*self.score.decisions, number))

    @property
    def score(self) -> Score:
        if self._score is None:
            raise BadInputError("bad_input", "reset the board first")
        return self._score

    def advise(self) -> int:
        number = c_int()
        self._call(library.tp_cable_task_advise, ctypes.byref(number))
        return number.value

    def route(self, seed: int = 0, decide: Callable[[Observation], int] | None = None) -> Score:
        """A whole route, by your own planner or else by the board's."""
        seen = self.reset(seed)
        while not self.score.ended:
            seen = self.step(decide(seen) if decide else self.advise())
        return self.score

    def draw(self, width: int = 640) -> Pixels:
        """The true board and the robot, in a picture half as high as it is wide."""
        return drawn(self, library.tp_cable_task_draw, width)

    def save(self, path: Name) -> None:
        """The replay so far, of a board that was opened to `record`."""
        self._call(library.tp_cable_task_write, c.encode(path))
