"""Gymnasium's environments for cable routing, one for each level. Importing this registers
"ThreadRouting-v0" and "ThreadInsertion-v0"."""

from ctypes import byref, c_bool, c_float, c_int, c_void_p
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete

from . import _library as c
from . import routing
from ._handle import Handle
from ._library import Floats, Name, library
from ._viewer import MODES
from .environment import _scene_seed
from .errors import BadInputError
from .residual import spaces

METADATA = {"render_modes": MODES, "render_fps": 2}
FARTHEST = 2  # m, from the board's origin
NO_DECISION = routing.DONE + 1

_Outcome = c._struct(
    "tp_clip_outcome", (c_float, "reward"), (c_bool, "terminated truncated success")
)


def _render_mode(mode: str | None) -> str | None:
    if mode not in (None, *MODES):
        raise BadInputError("bad_input", f"there is no render mode {mode!r}; use 'rgb_array'")
    return mode


class RoutingEnv(gymnasium.Env[dict[str, Any], Any]):
    """An action is a decision. The reward is the change in the number of routed clips, and 1 more
    for rightly saying that the route is done. An episode is truncated after 50 decisions."""

    metadata: dict[str, Any] = METADATA

    def __init__(
        self,
        setting: str = "hidden",
        skills: Name | None = None,
        rig: Name | None = None,
        view_width: int = 64,
        record: bool = False,
        render_mode: str | None = None,
        width: int = 640,
        masks: routing.Masks | None = None,
    ) -> None:
        self.render_mode, self._width = _render_mode(render_mode), width
        self.board = routing.Board(
            setting,
            planner="oracle",
            skills=skills,
            rig=rig,
            view_width=view_width,
            record=record,
            masks=masks,
        )
        self.action_space = Discrete(routing.DONE + 1)
        self.observation_space = Dict(
            views=Box(0, 255, (view_width // 2, view_width, 3 * routing.VIEWS), np.uint8),
            cable=Box(-FARTHEST, FARTHEST, (routing.POINTS, 3)),
            clips=Box(-np.pi, np.pi, (routing.CLIPS, 3)),
            hint=Discrete(len(routing.HINTS)),
            last_decision=Discrete(NO_DECISION + 1),
        )

    def _observe(self, seen: routing.Observation) -> dict[str, Any]:
        return {
            "views": np.concatenate(tuple(seen.views), axis=-1),
            "cable": seen.cable.clip(-FARTHEST, FARTHEST),
            "clips": seen.clips,
            "hint": np.int64(routing.HINTS.index(seen.hint)),
            "last_decision": np.int64(seen.decisions[-1] if seen.decisions else NO_DECISION),
        }

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The option `scene_seed` picks a board. Otherwise none of the benchmark's is drawn."""
        super().reset(seed=seed)
        drawn = _scene_seed(self.np_random, options)
        self._first = self.board.reset(drawn)
        return self._observe(self._first), {"scene_seed": drawn}

    def step(self, action: int) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        before = self.board.score
        if before.ended and not before.decisions:  # the first look did not find the board
            return self._observe(self._first), 0.0, True, False, self._summary()
        seen = self.board.step(action)
        score = self.board.score
        reward = float(score.routed - before.routed + score.success)
        truncated = score.reason == "out_of_decisions"
        info = self._summary() if score.ended else {}
        return self._observe(seen), reward, score.ended and not truncated, truncated, info

    def _summary(self) -> dict[str, Any]:
        score = self.board.score
        return {
            "is_success": score.success,
            "routed": score.routed,
            "failed_insertions": score.failed_insertions,
            "reason": score.reason or "",
        }

    def render(self) -> Any:
        return self.board.draw(self._width) if self.render_mode else None


class InsertionEnv(gymnasium.Env[Floats, Floats]):
    """An action is one pinch. An episode is terminated once the clip is routed or the hand strikes
    something, and truncated after six pinches."""

    metadata: dict[str, Any] = METADATA

    def __init__(
        self, skill: str = "insert-stiff", render_mode: str | None = None, width: int = 640
    ) -> None:
        self.render_mode, self._width = _render_mode(render_mode), width
        self._task = Handle(library.tp_clip_task_open, library.tp_clip_task_close, c.encode(skill))
        sizes = c_int(), c_int()
        library.tp_clip_task_sizes(self._task._handle, *map(byref, sizes))
        self._observations, self._actions = (size.value for size in sizes)
        self.observation_space, self.action_space = spaces(self._observations, self._actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        drawn = _scene_seed(self.np_random, options)
        seen = np.empty(self._observations, np.float32)
        self._task._call(library.tp_clip_task_reset, c.seed_of(drawn), c_void_p(seen.ctypes.data))
        return seen, {"scene_seed": drawn}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        given = np.clip(c.floats(action, "the action", self._actions), -1, 1)
        seen, outcome = np.empty(self._observations, np.float32), _Outcome()
        arrays = (c_void_p(array.ctypes.data) for array in (given, seen))
        self._task._call(library.tp_clip_task_step, *arrays, outcome)
        info = {"is_success": outcome.success} if outcome.terminated or outcome.truncated else {}
        return seen, outcome.reward, outcome.terminated, outcome.truncated, info

    def render(self) -> Any:
        if not self.render_mode:
            return None
        return routing.drawn(self._task, library.tp_clip_task_draw, self._width)


gymnasium.register("ThreadRouting-v0", f"{__name__}:RoutingEnv")
gymnasium.register("ThreadInsertion-v0", f"{__name__}:InsertionEnv")
