"""A clock that is moved, so that a second run shows which output depends on the time."""

from __future__ import annotations

import datetime
import gc
import sys
import time
from typing import Any


class _Clock:
    """It runs at the true speed, so timeouts still expire. Bound methods, like C functions, suit class attributes."""

    def __init__(self, offset: float) -> None:
        self._offset = offset
        self._counted = 0.0
        self._real = dict(vars(time))

    def time(self) -> Any:
        return self._real["time"]() + self._offset

    def time_ns(self) -> int:
        return int(self.time() * 1e9)

    def hurried_counter(self) -> Any:
        self._counted += 1.2345
        return self._real["perf_counter"]() + self._counted

    def gmtime(self, seconds: float | None = None) -> Any:
        return self._real["gmtime"](self.time() if seconds is None else seconds)

    def localtime(self, seconds: float | None = None) -> Any:
        return self._real["localtime"](self.time() if seconds is None else seconds)

    def ctime(self, seconds: float | None = None) -> Any:
        return self._real["ctime"](self.time() if seconds is None else seconds)

    def strftime(self, pattern: str, moment: Any = None) -> Any:
        return self._real["strftime"](pattern, moment or self.localtime())


def move_clock(offset: float) -> None:
    clock = _Clock(offset)
    for name in ("time", "time_ns", "gmtime", "localtime", "ctime", "strftime"):
        setattr(time, name, getattr(clock, name))
    time.perf_counter = clock.hurried_counter  # Two runs often take equally long, and a duration must be seen to vary.
    # A subclass would show in output and upset compiled extensions, so the built-in types are changed in place.
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
    moments, days = (gc.get_referents(vars(kind))[0] for kind in (datetime.datetime, datetime.date))
    utc = datetime.timezone(datetime.timedelta())
    moments["now"] = classmethod(lambda kind, tz=None: kind.fromtimestamp(time.time(), tz))
    moments["utcnow"] = classmethod(lambda kind: kind.fromtimestamp(time.time(), utc).replace(tzinfo=None))
    days["today"] = classmethod(lambda kind: kind.fromtimestamp(time.time()))
