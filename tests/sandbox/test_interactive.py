"""What a job needs in order to drive other programs: a terminal, process groups and signals."""

import subprocess
import sys
import textwrap

import pytest

from docagent.repo import Repo
from docagent.sandbox import Sandbox, client
from tests.sandbox.programs import python
from tests.support import write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These expect Landlock and seccomp.")

TYPING = """
    import os, subprocess, sys, termios
    master, slave = map(int, os.environ["DOCAGENT_TERMINAL"].split(","))
    settings = termios.tcgetattr(slave)
    settings[3] &= ~termios.ECHO
    termios.tcsetattr(slave, termios.TCSAFLUSH, settings)
    os.write(master, b"forgotten\\n")
    termios.tcflush(slave, termios.TCIFLUSH)
    os.write(master, b"Ana\\n")
    subprocess.run([sys.executable, "-S", "-c", "import os; print(input(), *os.get_terminal_size(0))"], stdin=slave)
    print("DOCAGENT_NOTICES" in os.environ)
"""
STOPPING_A_GROUP = """
    import os, signal, subprocess, time
    shell = subprocess.Popen("sleep 30 & echo; sleep 30", shell=True, stdout=subprocess.PIPE, process_group=0)
    shell.stdout.readline()
    os.killpg(shell.pid, signal.SIGTERM)
    print(shell.wait())
    try:
        while True:
            os.killpg(shell.pid, 0)
            time.sleep(0.01)
    except ProcessLookupError:
        print("gone")
"""


@pytest.fixture
def sandbox(tmp_path):
    with Sandbox(Repo(write_files(tmp_path, {"lib.py": ""})), unsandboxed=True) as sandbox:
        yield sandbox


def test_a_program_reads_what_is_typed_into_the_terminal(sandbox):
    assert python(sandbox, TYPING, interactive=True).output == "Ana 80 24\nTrue\n"


def test_with_no_sandbox_there_is_a_terminal_but_no_notices(sandbox, monkeypatch):
    monkeypatch.setattr(client, "why_unavailable", lambda: "it needs Linux or macOS")
    assert python(sandbox, TYPING, interactive=True).output == "Ana 80 24\nFalse\n"


def test_the_terminal_leads_to_no_other(sandbox):
    code = """
        import fcntl, os, termios
        master, slave = map(int, os.environ["DOCAGENT_TERMINAL"].split(","))
        for attempt in lambda: fcntl.ioctl(slave, termios.TIOCSTI, b"x"), lambda: open(os.ttyname(slave)), os.openpty:
            try:
                attempt()
            except OSError:
                print("refused")
    """
    assert python(sandbox, code, interactive=True).output == "refused\n" * 3


def test_a_group_can_be_stopped_and_is_then_gone(sandbox):
    assert python(sandbox, STOPPING_A_GROUP).output == "-15\ngone\n"


def on_another_system(tmp_path, change, code):
    """What an interactive job prints under a keeper that `change` has altered."""
    keeper = f"""
import os, sys, landlockpy, pyseccomp
from docagent.sandbox import Limits, confinement, reader_python, system, watchdog
from docagent.sandbox.jobs import Job
{textwrap.dedent(change)}
argv, folder = [str(reader_python()), "-S", "-c", sys.argv[1]], sys.argv[2]
job = Job(argv, folder, {{"PATH": os.defpath}}, "", 20, Limits(), folder, system.system_paths(), interactive=True)
print(watchdog.execute(job, lambda: False, confinement.for_this_system()).output, end="")
"""
    return subprocess.check_output([sys.executable, "-c", keeper, textwrap.dedent(code), tmp_path], text=True)


def test_signals_stay_inside_the_job_where_landlock_does_not_see_to_it(tmp_path):
    change = """
        landlockpy.abi_version = lambda: 5
        confinement._restrict = lambda *_: None
    """
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, process_group=0) as other:
        code = f"""{STOPPING_A_GROUP}
    for target in {other.pid}, -{other.pid}:
        try:
            os.kill(target, signal.SIGTERM)
        except OSError:
            print("refused")
        """
        assert on_another_system(tmp_path, change, code) == "-15\ngone\nrefused\nrefused\n"
        assert other.poll() is None


SERVING = """
    import os, socket
    try:
        server = socket.create_server(("127.0.0.1", 8000))
        print(socket.create_connection(("127.0.0.1", 8000)).getpeername())
    except OSError as error:
        print(error.strerror)
    print("DOCAGENT_NOTICES" in os.environ)
"""


def test_the_loopback_works_in_a_container_that_refuses_to_debug(tmp_path):
    change = """
        rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
        for call in "pidfd_getfd", "process_vm_readv", "process_vm_writev", "ptrace", "unshare":
            rules.add_rule(pyseccomp.ERRNO(1), call)
        rules.load()
    """
    assert on_another_system(tmp_path, change, SERVING) == "('127.0.0.1', 8000)\nTrue\n"


def test_sockets_are_refused_where_calls_cannot_be_mediated(tmp_path):
    change = """
        rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
        rules.add_rule(pyseccomp.NOTIFY, "acct")  # A process can have only one listener.
        rules.load()
    """
    assert on_another_system(tmp_path, change, SERVING) == "Network is unreachable\nFalse\n"
