"""The keeper's thread that answers the system calls that the filter holds back."""

import errno
import os
import select
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

from docagent.sandbox import processes
from docagent.sandbox.linux import syscalls
from docagent.sandbox.linux.calls import Call
from docagent.sandbox.linux.files import Files
from docagent.sandbox.linux.loopback import Loopback
from docagent.sandbox.linux.shared_memory import SharedMemory
from docagent.sandbox.linux.sockets import Sockets
from docagent.sandbox.linux.watches import Watches


class Mediator:
    def __init__(self, session: int, scratch: str, notices: int | None, *, has_loopback: bool) -> None:
        self._session = session
        files = Files(scratch)
        watches, shared_memory = Watches(files), SharedMemory()
        answers: dict[str, Callable[[Call], int | None]] = {
            syscalls.CHMOD: files.chmod,
            syscalls.CHOWN: files.chown,
            syscalls.UTIME: files.utime,
            syscalls.SIGNALS: self._signal,
            "inotify_init inotify_init1": watches.create,
            "inotify_add_watch": watches.add,
            "open openat": shared_memory.open,
            "link linkat": shared_memory.link,
            "unlink unlinkat": shared_memory.unlink,
        }
        if has_loopback:
            sockets = Sockets(session, Loopback(session, notices), files)
            answers |= {
                "socket": sockets.create,
                "bind": sockets.bind,
                "listen": sockets.listen,
                "connect": sockets.connect,
                "sendto": sockets.send_to,
                "getsockname getpeername": sockets.get_name,
            }
        self._answers = {name: answer for names, answer in answers.items() for name in names.split()}

    def serve(self, listener: int) -> None:
        """Returns when the job's last process has gone."""
        calls = select.poll()
        calls.register(listener, select.POLLIN)
        while calls.poll()[0][1] & select.POLLIN:
            with suppress(FileNotFoundError, InterruptedError):  # A signal came first.
                call = Call(listener)
                if call.name == "connect":  # It can wait for a busy server, whose own calls need answers meanwhile.
                    Thread(target=self._answer, args=(call,), daemon=True).start()
                else:
                    self._answer(call)

    def _answer(self, call: Call) -> None:
        try:
            result = self._answers[call.name](call)
        except OSError as error:
            result = -(error.errno or errno.EINVAL)
        except (OverflowError, ValueError):  # An argument that the kernel would refuse too.
            result = -errno.EINVAL
        call.answer(result)

    def _signal(self, call: Call) -> int | None:
        """For kernels whose Landlock cannot tell the job's processes from others."""
        target = call.numbers[0]
        if target > 0:
            return None if os.getsid(target) == self._session else -errno.EPERM
        return None if target == 0 or -target in processes.groups(self._session) else -errno.ESRCH
