"""An object of the library's."""

import threading
import weakref
from ctypes import byref, c_void_p
from typing import Any

from . import _library as c


class Handle:
    """Threads that share one take turns."""

    def __init__(self, opener: Any, closer: Any, settings: object) -> None:
        self._handle = c_void_p()
        self._turn = threading.Lock()
        c.call(opener, settings, byref(self._handle))
        # At exit another thread may still be using it.
        weakref.finalize(self, closer, self._handle).atexit = False

    def _call(self, function: Any, *arguments: object) -> None:
        with self._turn:
            c.call(function, self._handle, *arguments)
