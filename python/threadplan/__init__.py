"""Plans a hybrid rigid and soft arm through narrow openings."""

from ._library import CONTROL_PERIOD, library
from .errors import BadInputError, DeviceError, ThreadError, UnsafeError
from .planner import Planner
from .rig import Driver, Reading, Rig
from .simulator import Result, Simulator, Task
from .values import Cloud, Command, Hole, Plan, Robot, State

__version__: str = library.tp_version().decode()
__all__ = [
    "CONTROL_PERIOD",
    "BadInputError",
    "Cloud",
    "Command",
    "DeviceError",
    "Driver",
    "Hole",
    "Plan",
    "Planner",
    "Reading",
    "Result",
    "Rig",
    "Robot",
    "Simulator",
    "State",
    "Task",
    "ThreadError",
    "UnsafeError",
]
