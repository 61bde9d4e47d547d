"""A job's own `localhost`. Each port that it listens on stands for a free port on a random address in 127/8.

The keeper holds every such port until the job ends, so no other program can take one over, and it connects to no other.
"""

import errno
import os
import random
import socket
import time
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import NamedTuple

from docagent.sandbox import processes
from docagent.sandbox.linux.calls import failure

_LOCALHOST = {4: ip_address("127.0.0.1"), 6: ip_address("::1")}
_FREE_PORTS = range(32768, 61000)
_DNS = 53
_SECONDS_TO_END = 2


class Address(NamedTuple):
    """As a program sees it."""

    host: IPv4Address | IPv6Address
    port: int

    @property
    def plain_host(self) -> IPv4Address | IPv6Address:
        """An IPv6 socket spells 127.0.0.1 as ::ffff:127.0.0.1."""
        return getattr(self.host, "ipv4_mapped", None) or self.host

    @property
    def is_local(self) -> bool:
        return self.plain_host.is_unspecified or self.plain_host in _LOCALHOST.values()

    @property
    def is_outside(self) -> bool:
        """With no resolv.conf to read, a resolver sends its questions to localhost."""
        return not self.is_local or self.port == _DNS

    def specific(self) -> "Address":
        """Where a connection to this address arrives: 0.0.0.0 means 127.0.0.1."""
        return Address(_LOCALHOST[self.host.version], self.port) if self.host.is_unspecified else self


class Server(NamedTuple):
    address: Address
    versions: set[int]  # Of IP. A server on `::` usually takes both.
    shares_port: bool
    group: int
    inode: int
    reservation: socket.socket

    def is_open(self) -> bool:
        return _real_port(self.inode, self.address.host.version) is not None


class Loopback:
    def __init__(self, session: int, notices: int | None) -> None:
        self._session = session
        self._notices = notices
        self._host = f"127.{random.randrange(1, 255)}.{random.randrange(256)}.{random.randrange(1, 255)}"
        self._servers: list[Server] = []
        self._by_real_port: dict[tuple[int, int], Server] = {}  # Closed ones too, as their connections may live on.
        self._nobody = _reserve(self._host)

    def notify(self, event: str, port: int, group: int) -> None:
        if self._notices is not None:
            with suppress(BlockingIOError, BrokenPipeError):
                os.write(self._notices, f"{event} {port} {group}\n".encode())

    def claim(self, handle: socket.socket, address: Address, group: int) -> Address:
        """What `bind` does, though the socket gets its real address only when it listens."""
        if not address.is_local:
            raise failure(errno.EADDRNOTAVAIL)
        if not address.port:
            taken = {server.address.port for server in self._servers}
            while (port := random.choice(_FREE_PORTS)) in taken:
                pass
            return Address(address.host, port)
        for server in self._open_on(address.port):
            # A reader stops the old server before starting the next. The job's first process is that reader.
            if self._notices is not None and server.group not in (group, self._session):
                self._stop(server)
            elif server.versions & _versions(handle, address) and not (server.shares_port and _shares_port(handle)):
                raise failure(errno.EADDRINUSE)
        return address

    def listen(self, handle: socket.socket, address: Address, backlog: int, group: int) -> None:
        versions, shares_port = _versions(handle, address), _shares_port(handle)
        reservation = _reserve("::1") if versions == {6} and _has_ipv6() else _reserve(self._host)
        host, port = reservation.getsockname()[:2]
        # The option lets the two sockets have one port. Once it is off again, no third can.
        for each in (reservation, handle):
            each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        handle.bind(_spelled_for(handle, host, port))
        handle.listen(backlog)
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, False)
        server = Server(address, versions, shares_port, group, os.fstat(handle.fileno()).st_ino, reservation)
        self._servers.append(server)
        self._by_real_port[address.host.version, port] = server

    def connect(self, handle: socket.socket, address: Address, group: int) -> tuple[int, bool]:
        """The kernel's error number, and whether a server was there."""
        servers = [server for server in self._open_on(address.port) if address.plain_host.version in server.versions]
        if not address.is_local or (address.is_outside and not servers):
            self.notify("outside", address.port, group)
            raise failure(errno.ENETUNREACH)
        if not self._open_on(address.port):
            self.notify("closed", address.port, group)
        # A real refusal comes in the way that the program expects, also on a socket that does not block.
        target = servers[-1].reservation if servers else self._nobody
        return handle.connect_ex(_spelled_for(handle, *target.getsockname()[:2])), bool(servers)

    def accepted_at(self, inode: int, version: int) -> Address | None:
        """The server's end of a connection."""
        server = self._by_real_port.get((version, _real_port(inode, version) or 0))
        if server and len(server.versions) > 1:
            return Address(ip_address("::ffff:127.0.0.1"), server.address.port)
        return server.address.specific() if server else None

    def _open_on(self, port: int) -> list[Server]:
        for server in self._servers[:]:
            if server.address.port == port and not server.is_open():
                with suppress(ValueError):  # Another thread saw it first.
                    self._servers.remove(server)
        return [server for server in self._servers if server.address.port == port]

    def _stop(self, server: Server) -> None:
        processes.kill_group(server.group, self._session)
        deadline = time.monotonic() + _SECONDS_TO_END
        while server.is_open():
            if time.monotonic() > deadline:  # It has passed its socket on to another group.
                raise failure(errno.EADDRINUSE)
            time.sleep(0.005)


def works() -> bool:
    """Not where the machine's loopback is down, or its table of sockets is hidden."""
    with suppress(OSError), _reserve("127.1.1.1") as server:
        server.listen()
        socket.create_connection(server.getsockname(), timeout=1).close()
        return _real_port(os.fstat(server.fileno()).st_ino, 4) is not None
    return False


def _has_ipv6() -> bool:
    with suppress(OSError), _reserve("::1"):
        return True
    return False


def _reserve(host: str) -> socket.socket:
    reservation = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    reservation.bind((host, 0))
    return reservation


def _spelled_for(handle: socket.socket, host: str, port: int) -> tuple[str, int]:
    if handle.family == socket.AF_INET or ":" in host:
        return host, port
    if handle.getsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY):
        handle.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, False)
    return f"::ffff:{host}", port


def _versions(handle: socket.socket, address: Address) -> set[int]:
    if address.host == IPv6Address("::") and not handle.getsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY):
        return {4, 6}
    return {address.plain_host.version}


def _shares_port(handle: socket.socket) -> bool:
    return bool(handle.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT))


def _real_port(inode: int, version: int) -> int | None:
    """None once the socket is closed. A copy of it would tell too, but would keep it open."""
    with Path("/proc/net/tcp" if version == 4 else "/proc/net/tcp6").open() as table:
        for row in table:
            columns = row.split()
            if columns[9] == str(inode):
                return int(columns[1].partition(":")[2], 16)
    return None
