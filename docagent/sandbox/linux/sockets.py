"""The keeper's answers to calls on sockets. A program never gives the kernel an address: the keeper does it instead.

So the keeper makes each socket, and keeps a handle on it until it listens or connects. Taking a handle later, with
pidfd_getfd, is refused in most containers.
"""

import errno
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from ipaddress import ip_address
from pathlib import Path
from threading import Thread

from docagent.sandbox import processes
from docagent.sandbox.linux.calls import Call, failure
from docagent.sandbox.linux.files import Files
from docagent.sandbox.linux.loopback import Address, Loopback

_ANY_HOST: dict[int, str] = {socket.AF_INET: "0.0.0.0", socket.AF_INET6: "::"}
_IP_VERSIONS = {b"TCP\0": 4, b"TCPv6\0": 6}
_LONGEST_ADDRESS = 128
_HANDLES_BETWEEN_SWEEPS = 128


class Kind(Enum):
    TCP = auto()
    UNIX = auto()
    UDP = auto()  # Carries nothing. It is there so that a look-up of a name can be noticed.


@dataclass
class Socket:
    kind: Kind
    family: int
    name: Address | str | None = None
    peer: Address | str | None = None
    listens: bool = False


class Sockets:
    def __init__(self, session: int, loopback: Loopback, files: Files) -> None:
        self._session = session
        self._loopback = loopback
        self._files = files
        self._sockets: dict[int, Socket] = {}  # By inode, as are the handles.
        self._handles: dict[int, socket.socket] = {}

    def create(self, call: Call) -> int:
        family, flags, protocol = call.numbers[:3]
        style = flags & ~(socket.SOCK_NONBLOCK | socket.SOCK_CLOEXEC)
        waiting = flags & socket.SOCK_NONBLOCK
        if family in _ANY_HOST and style == socket.SOCK_DGRAM and protocol in (0, socket.IPPROTO_UDP):
            return self._create_udp(call, family, flags)
        if family in _ANY_HOST and style == socket.SOCK_STREAM and protocol in (0, socket.IPPROTO_TCP):
            kind = Kind.TCP
        elif family == socket.AF_UNIX and style == socket.SOCK_STREAM:
            kind = Kind.UNIX
        else:
            raise failure(errno.ENETUNREACH)
        if len(self._handles) % _HANDLES_BETWEEN_SWEEPS == _HANDLES_BETWEEN_SWEEPS - 1:
            self._drop_abandoned_handles()
        handle = socket.socket(family, style | waiting)
        number = call.give(handle.fileno(), flags)
        inode = os.fstat(handle.fileno()).st_ino
        self._sockets[inode], self._handles[inode] = Socket(kind, family), handle
        return number

    def bind(self, call: Call) -> int:
        inode, known = self._find(call)
        address = _read_address(call, 1, known.family)
        if known.kind is Kind.UDP:
            if isinstance(address, str) or address.port:
                raise failure(errno.ENETUNREACH)
            return 0
        if known.name is not None:
            raise failure(errno.EINVAL)
        with self._handle(inode, errno.EINVAL) as handle:
            if isinstance(address, Address):
                known.name = self._loopback.claim(handle, address, call.group)
            else:
                with self._files.find(call, str(Path(address).parent)) as folder:
                    handle.bind(f"{folder}/{Path(address).name}")
                known.name = address
        return 0

    def listen(self, call: Call) -> int:
        inode, known = self._find(call)
        if not known.listens:  # A reloader's workers each listen again on the socket that they inherit.
            with self._handle(inode, errno.EINVAL) as handle:
                if known.kind is Kind.UNIX:
                    handle.listen(call.numbers[1])
                else:
                    wanted = known.name if isinstance(known.name, Address) else _anywhere(known.family)
                    known.name = self._loopback.claim(handle, wanted, call.group)
                    self._loopback.listen(handle, known.name, call.numbers[1], call.group)
                known.listens = True
                handle.close()
        if isinstance(known.name, Address):
            self._loopback.notify("listen", known.name.port, call.group)
        return 0

    def connect(self, call: Call) -> int:
        inode, known = self._find(call)
        address = _read_address(call, 1, known.family)
        if known.kind is Kind.UDP and isinstance(address, Address):
            # Resolvers also connect just to rank addresses, so a look-up counts only once it is sent.
            if not (address.is_local and address.is_outside):
                return self._refuse(call, address)
            known.name = known.peer = address.specific()
            return 0
        with self._handle(inode, errno.EISCONN) as handle:
            if isinstance(address, Address):
                error, found = self._loopback.connect(handle, address, call.group)
            else:
                with self._files.find(call, address) as file:
                    error, found = handle.connect_ex(str(file)), True
            if found and error in (0, errno.EINPROGRESS):
                known.peer = address.specific() if isinstance(address, Address) else address
                known.name = None if known.kind is Kind.TCP else known.name
                handle.close()
        return -error

    def send_to(self, call: Call) -> int:
        """With an address: a datagram, or TCP Fast Open."""
        return self._refuse(call, _read_address(call, 4, self._find(call)[1].family))

    def get_name(self, call: Call) -> int | None:
        link = call.descriptor(call.numbers[0])
        inode = link.stat().st_ino
        if not link.is_socket():
            return None
        if known := self._sockets.get(inode):
            address = known.peer if call.name == "getpeername" else known.name
        elif call.name == "getsockname" and (version := _IP_VERSIONS.get(os.getxattr(link, "system.sockprotoname"))):
            address = self._loopback.accepted_at(inode, version)
        else:
            address = None
        if address is None:
            return None
        packed = _pack(address)
        (room,) = struct.unpack("I", call.read(call.pointers[2], 4))
        call.write(call.pointers[1], packed[:room])
        call.write(call.pointers[2], struct.pack("I", len(packed)))
        return 0

    def _create_udp(self, call: Call, family: int, flags: int) -> int:
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            theirs.setblocking(not flags & socket.SOCK_NONBLOCK)
            known = self._sockets[os.fstat(theirs.fileno()).st_ino] = Socket(Kind.UDP, family, _anywhere(family))
            Thread(target=self._await_datagram, args=(ours, known, call.group), daemon=True).start()
            return call.give(theirs.fileno(), flags)

    def _await_datagram(self, ours: socket.socket, known: Socket, group: int) -> None:
        with ours:  # Closing it with the datagram unread makes the sender's next call fail.
            if ours.recv(1, socket.MSG_PEEK):
                self._loopback.notify("outside", known.peer.port if isinstance(known.peer, Address) else 0, group)

    def _refuse(self, call: Call, address: Address | str) -> int:
        if isinstance(address, Address) and address.is_outside:
            self._loopback.notify("outside", address.port, call.group)
        return -errno.ENETUNREACH

    def _find(self, call: Call) -> tuple[int, Socket]:
        link = call.descriptor(call.numbers[0])
        if not link.is_socket():
            raise failure(errno.ENOTSOCK)
        inode = link.stat().st_ino
        if inode not in self._sockets:  # Half of a pair, or one that was accepted.
            raise failure(errno.EINVAL if call.name in ("bind", "listen") else errno.EISCONN)
        return inode, self._sockets[inode]

    @contextmanager
    def _handle(self, inode: int, otherwise: int) -> Iterator[socket.socket]:
        """Lends it to one thread at a time. It is kept for further calls unless that thread closes it."""
        handle = self._handles.pop(inode, None)
        if not handle:
            raise failure(otherwise)
        try:
            yield handle
        finally:
            if handle.fileno() >= 0:
                self._handles[inode] = handle

    def _drop_abandoned_handles(self) -> None:
        in_use = {status.st_ino for status in processes.open_files(processes.members(self._session))}
        for inode in set(self._handles) - in_use:
            with suppress(KeyError):
                self._handles.pop(inode).close()


def _anywhere(family: int) -> Address:
    return Address(ip_address(_ANY_HOST[family]), 0)


def _read_address(call: Call, at: int, family: int) -> Address | str:
    size = call.numbers[at + 1]
    if not 2 <= size <= _LONGEST_ADDRESS:
        raise failure(errno.EINVAL)
    packed = call.read(call.pointers[at], size).ljust(_LONGEST_ADDRESS, b"\0")
    if struct.unpack_from("H", packed) != (family,):
        raise failure(errno.EAFNOSUPPORT)
    if family != socket.AF_UNIX:
        return Address(
            ip_address(packed[4:8] if family == socket.AF_INET else packed[8:24]), packed[2] << 8 | packed[3]
        )
    if path := packed[2:].partition(b"\0")[0]:
        return os.fsdecode(path)
    raise failure(errno.EPERM)  # An abstract name, which the whole machine shares.


def _pack(address: Address | str) -> bytes:
    if isinstance(address, str):
        return struct.pack("H", socket.AF_UNIX) + os.fsencode(address) + b"\0"
    if address.host.version == 4:
        return struct.pack("H", socket.AF_INET) + struct.pack("!H4s8x", address.port, address.host.packed)
    return struct.pack("H", socket.AF_INET6) + struct.pack("!H4x16s4x", address.port, address.host.packed)
