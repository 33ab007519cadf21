"""The node's parameters."""

import inspect
import math
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from threadplan import BadInputError, Planner

from .transforms import USUAL_BASE

# The first two would put a simulated scene in place of the real one.
NOT_PASSED_ON = {"scene", "family", "listener", "force"}
ROS_PARAMETERS = {"use_sim_time", "start_type_description_service", "qos_overrides"}
ORIENTATIONS = ("none", "direction", "full")


@dataclass
class Settings:
    topics: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    base_frame: str = USUAL_BASE
    max_age: float = 1.0
    orientation: str = "direction"
    crop: list[float] = field(default_factory=list)
    units: str = ""
    rectified: str = ""
    from_sensor: bool = False
    controller: str = ""
    cameras: list[str] = field(default_factory=list)
    episodes: str = "."
    planner: dict[str, Any] = field(default_factory=dict)  # the arguments of a Planner


def _reject(message: str) -> BadInputError:
    return BadInputError("bad_parameter", message)


def _as(name: str, value: Any, usual: Any) -> Any:
    """The value, with the type of the parameter's default."""
    if isinstance(usual, list) and isinstance(value, str):
        return [value]
    if isinstance(usual, float) and type(value) is int:
        return float(value)
    if name == "rectified" and isinstance(value, bool):
        return "yes" if value else "no"
    if name == "units" and type(value) in (int, float):
        return str(value)
    if not isinstance(value, type(usual)):
        raise _reject(f"{name} must be a {type(usual).__name__}, and not {value!r}")
    return value


def read_settings(parameters: dict[str, Any]) -> Settings:
    """A name that is not known is refused: a misspelt `keep_out` must not be passed over."""
    settings = Settings()
    own = {entry.name for entry in fields(settings)} - {"planner"}
    passed = inspect.signature(Planner).parameters
    known = own | passed.keys() - NOT_PASSED_ON
    for name, value in parameters.items():
        if name.partition(".")[0] in ROS_PARAMETERS:
            continue
        if name not in known:
            raise _reject(f"there is no parameter {name}; there are {', '.join(sorted(known))}")
        value = value if np.isscalar(value) else list(value)
        if name in own:
            setattr(settings, name, _as(name, value, getattr(settings, name)))
        elif name in ("keep_out", "free"):
            if np.size(value) % 6:
                raise _reject(f"{name} takes six numbers for each box: two opposite corners")
            settings.planner[name] = np.reshape(value, (-1, 2, 3))
        else:
            usual = passed[name].default
            settings.planner[name] = value if usual is None else _as(name, value, usual)
    if settings.orientation not in ORIENTATIONS:
        raise _reject(f"orientation must be one of {', '.join(ORIENTATIONS)}")
    if not 0 < settings.max_age < math.inf:
        raise _reject("max_age must be a number of seconds above 0")
    if settings.rectified not in ("", "yes", "no"):
        raise _reject("rectified must be true or false")
    if (settings.controller or settings.cameras) and "rig" not in settings.planner:
        raise _reject("a controller and cameras are parts of a rig, so give `rig` too")
    if settings.cameras and settings.units:
        raise _reject("a rig's cameras must have ROS's own units, so leave out `units`")
    return settings
