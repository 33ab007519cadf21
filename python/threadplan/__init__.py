"""Plans a hybrid rigid and soft arm through narrow openings."""

from ._library import CONTROL_PERIOD, library
from .errors import BadInputError, DeviceError, ThreadError, UnsafeError
from .inspection import Camera, Inspection, explore, plan_tour
from .planner import Planner
from .plugin import Request, Samples
from .rig import DepthCamera, DepthFrame, Driver, Reading, Rig
from .simulator import Result, Simulator, Task
from .steps import Dwell, Follow, Home, Reach, Retrace
from .values import Cloud, Command, Hole, Plan, Robot, State, StepRecord

__version__: str = library.tp_version().decode()
__all__ = [
    "CONTROL_PERIOD",
    "BadInputError",
    "Camera",
    "Cloud",
    "Command",
    "DepthCamera",
    "DepthFrame",
    "DeviceError",
    "Driver",
    "Dwell",
    "Follow",
    "Hole",
    "Home",
    "Inspection",
    "Plan",
    "Planner",
    "Reach",
    "Reading",
    "Request",
    "Result",
    "Retrace",
    "Rig",
    "Robot",
    "Samples",
    "Simulator",
    "State",
    "StepRecord",
    "Task",
    "ThreadError",
    "UnsafeError",
    "explore",
    "plan_tour",
]
