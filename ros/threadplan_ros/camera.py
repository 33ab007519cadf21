"""A rig's depth camera that is a topic of images."""

import time
from typing import Any

import numpy as np

from threadplan import BadInputError, DepthFrame

from . import sensor_messages as sensors
from .cell import Cell
from .transforms import stamp_of
from .views import is_rectified

MILLIMETRE, NO_RETURN = 0.001, 65535  # of an image of integers


class TopicCamera:
    """The rig places its images, by its own calibration and not by TF, and tells a stale one."""

    def __init__(self, cell: Cell, topic: str, rectified: str) -> None:
        self._cell = cell
        self._images, self._info = cell.watch(topic)
        self._rectified = rectified == "yes" if rectified else is_rectified(self._images.topic)
        self._taken = 0  # how many messages had come when the last was

    def take(self) -> DepthFrame | None:
        if self._images.count == self._taken or self._info.count == 0:
            return None
        self._taken = self._images.count
        kind, image = self._images.get()
        try:
            if kind != sensors.IMAGE:
                raise sensors.MessageError("a rig's camera must be a topic of raw images")
            depths, intrinsics = sensors.depths(image), self._intrinsics(image)
        except sensors.MessageError as error:
            raise BadInputError("bad_message", f"{self._images.topic}: {error}") from None
        if depths.dtype.kind == "u":
            depths = np.where(depths == NO_RETURN, 0, depths) * np.float32(MILLIMETRE)
        age = self._cell.age(stamp_of(image.header), self._images.topic)
        return DepthFrame(time.monotonic() - age, depths, intrinsics)

    def _intrinsics(self, image: Any) -> list[float]:
        info = self._info.get()[1]
        if (image.width, image.height) != (info.width, info.height):
            raise sensors.MessageError("it is not of the size that its camera_info gives")
        if any(info.d) and not self._rectified:
            raise sensors.MessageError("its lens distorts it; give the rectified topic")
        matrix = np.reshape(info.p if self._rectified and any(info.p) else info.k, (3, -1))
        return [matrix[0, 0], matrix[1, 1], matrix[0, 2], matrix[1, 2]]
