"""Failures, with the library's own messages."""


class ThreadError(Exception):
    """`reason` is a word for programs, such as "goal_out_of_reach"."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason, self.message = reason, message

    def __str__(self) -> str:
        return self.message


class BadInputError(ThreadError, ValueError):
    """An argument or a file is wrong."""


class UnsafeError(ThreadError):
    """There is no safe plan, or a motion was stopped or missed its goal."""


class DeviceError(ThreadError):
    """A device failed, and the robot was stopped."""


def error_for(status: int, reason: str, message: str) -> ThreadError:
    kinds = {2: BadInputError, 3: UnsafeError, 4: DeviceError}
    return kinds.get(status, ThreadError)(reason, message)
