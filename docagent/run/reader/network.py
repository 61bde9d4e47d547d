"""The run's own loopback, as the sandbox reports it."""

import os
import time
from contextlib import suppress

_VISIT_SECONDS = 20


class Network:
    def __init__(self) -> None:
        self._notices = int(os.environ.get("DOCAGENT_NOTICES", -1))
        self._unfinished = b""
        self.listened: dict[int, float] = {}  # When each process group last began to listen.
        self._ports: dict[int, int] = {}  # By process group.
        self.went_outside = False
        self.closed_ports: list[int] = []
        if self.exists:
            os.set_blocking(self._notices, False)

    @property
    def exists(self) -> bool:
        return self._notices >= 0

    def read(self) -> None:
        with suppress(OSError):
            *lines, self._unfinished = (self._unfinished + os.read(self._notices, 65536)).split(b"\n")
            for kind, port, group in map(bytes.split, lines):
                if kind == b"listen":
                    self.listened[int(group)] = time.monotonic()
                    self._ports[int(group)] = int(port)
                elif kind == b"closed":
                    self.closed_ports.append(int(port))
                else:
                    self.went_outside = True

    def accepts(self, group: int) -> bool:
        """Whether the port on which that process group last listened is open."""
        from socket import create_connection

        with suppress(OSError, KeyError), create_connection(("127.0.0.1", self._ports[group]), timeout=1):
            return True
        return False

    def refused(self, group: int) -> bool:
        """Whether a call found that port closed."""
        return self._ports.get(group) in self.closed_ports

    def forget_attempts(self) -> None:
        self.read()
        self.went_outside, self.closed_ports = False, []


def visit(address: str) -> int:
    """The HTTP status that a browser ends up with, or 0 if nothing answers."""
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import HTTPCookieProcessor, Request, build_opener

    request = Request(address, headers={"Accept": "text/html,*/*"})
    try:
        with build_opener(HTTPCookieProcessor).open(request, timeout=_VISIT_SECONDS) as answer:
            return int(answer.status)
    except HTTPError as answer:
        return answer.code
    except (OSError, ValueError, HTTPException):
        return 0
