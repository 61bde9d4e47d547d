"""Runaway programs are stopped, and nothing is left behind. Each would also end by itself, well past its cap."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from docagent.errors import InputError
from docagent.repo import Repo
from docagent.sandbox import Limits, Sandbox, client, reader_python, system
from docagent.sandbox.jobs import MIB
from tests.sandbox.programs import eventually
from tests.support import write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These expect Landlock and seccomp.")

SMALL = Limits(memory=100 * MIB, processes=8, output=MIB, disk=4 * MIB, files=50)


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    return Repo(write_files(tmp_path_factory.mktemp("limits"), {"lib.py": ""}))


@pytest.fixture
def sandbox(repo):
    with Sandbox(repo, limits=SMALL) as sandbox:
        yield sandbox


def python(sandbox, code, **options):
    return sandbox.run([reader_python(), "-S", "-c", f"import os, time\n{code}"], cwd=sandbox.scratch(), **options)


def running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("for _ in range(50_000): print('x' * 999)", "printed more than 1 MB"),
        ("data = b'x' * (150 << 20)", "more than 100 MB of memory"),
        ("os.fork(); os.fork(); data = b'x' * (40 << 20)", "more than 100 MB of memory"),
        ("for _ in range(4): os.fork()", "more than 8 processes"),
        ("for _ in range(12): os.system('setsid sleep 30 &')", "more than 8 processes"),
        ("for _ in range(12): os.posix_spawnp('sleep', ['sleep', '30'], {}, setpgroup=0)", "more than 8 processes"),
        ("open('big', 'wb').write(bytes(20 << 20))", "more than 4 MB to disk"),
        ("for n in range(8): open(f'{n}', 'wb').write(bytes(1 << 20))", "more than 4 MB to disk"),
        ("for n in range(8): os.write(os.memfd_create('m'), bytes(1 << 20))", "more than 4 MB to disk"),
        ("for n in range(99): os.mkdir(f'{n}')", "more than 50 files"),
    ],
)
def test_a_runaway_is_stopped_and_reported(sandbox, code, reason):
    result = python(sandbox, f"{code}\ntime.sleep(30)")
    assert reason in result.stopped
    assert len(result.output) <= SMALL.output


def test_a_loop_is_stopped_with_what_it_printed(sandbox):
    script = "trap '' TERM; echo begun; exec >&- 2>&-; sleep 30"
    result = sandbox.run(["sh", "-c", script], cwd=sandbox.scratch(), timeout=0.5)
    assert result == (-signal.SIGKILL, "begun\n", "it ran for more than 0.5 seconds")


def test_one_run_can_have_caps_of_its_own(sandbox):
    assert python(sandbox, "open('big', 'wb').write(bytes(5 << 20))", limits=Limits()) == (0, "", "")


def test_one_huge_allocation_fails_at_once(sandbox):
    assert "MemoryError" in python(sandbox, "bytes(16 << 30)").output


@pytest.mark.parametrize("detach", ["os.setsid()", "os.setpgid(0, 0)"])
def test_a_detached_child_ends_with_the_run(sandbox, detach):
    code = f"if child := os.fork(): print(child); time.sleep(0.1)\nelse: {detach}; time.sleep(30)"
    result = python(sandbox, code)
    assert (result.exit_code, result.stopped) == (0, "")
    assert not psutil.pid_exists(int(result.output))


def test_runs_in_several_threads_keep_apart(sandbox):
    def echo(text):
        return sandbox.run(["cat"], cwd=sandbox.scratch(), stdin=text).output

    texts = [letter * 200_000 for letter in "abcdefgh"]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(echo, texts)) == texts


def test_closing_cancels_runs_and_removes_even_awkward_folders(repo, request):
    request.addfinalizer(partial(sys.setrecursionlimit, sys.getrecursionlimit()))
    sys.setrecursionlimit(150)  # So that a folder too deep for `shutil.rmtree` is quick to make.
    code = "os.mkdir('locked', 0o300); open('locked/f', 'w')\nfor _ in range(160): os.mkdir('d'); os.chdir('d')"
    with ThreadPoolExecutor(1) as pool:
        with Sandbox(repo) as sandbox:
            python(sandbox, code)
            folder = sandbox.scratch()
            slow = pool.submit(sandbox.run, ["sh", "-c", ": > begun; sleep 30"], cwd=folder)
            assert eventually((folder / "begun").exists)
        assert slow.result().stopped == "it was cancelled"
    assert not sandbox.library.parent.exists()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_nothing_outlives_docagent(repo, tmp_path, number):
    program = (
        "import pathlib, sys; from docagent.repo import Repo; from docagent.sandbox import Sandbox\n"
        "with Sandbox(Repo(pathlib.Path(sys.argv[1]))) as box:\n"
        "    box.run(['sh', '-c', 'setsid sleep 30 & : > begun; sleep 30'], cwd=box.scratch())"
    )
    env = os.environ | {"TMPDIR": str(tmp_path)}
    argv = [sys.executable, "-c", program, repo.root]
    with subprocess.Popen(argv, env=env, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        assert eventually(lambda: list(tmp_path.glob("*/*/scratch/*/begun")))
        family = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, number)
    assert len(family) >= 4
    assert eventually(lambda: not any(map(running, family)))
    assert not list(tmp_path.iterdir())


def test_it_fails_closed_when_the_system_refuses(repo, tmp_path):
    program = (
        "import errno, pathlib, sys, pyseccomp; from docagent.repo import Repo; from docagent.sandbox import *\n"
        "rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)\n"
        "rules.add_rule(pyseccomp.ERRNO(errno.EPERM), 'landlock_restrict_self'); rules.load()\n"
        "print(available())\n"
        "with Sandbox(Repo(pathlib.Path(sys.argv[1]))) as box:\n"
        "    box.run(['touch', sys.argv[2]], cwd=box.scratch())"
    )
    done = subprocess.run([sys.executable, "-c", program, repo.root, tmp_path / "ran"], capture_output=True, text=True)
    assert done.stdout == "False\n"
    assert "there is no sandbox" in done.stderr
    assert not (tmp_path / "ran").exists()


def test_there_is_no_sandbox_if_python_cannot_start_in_it(monkeypatch):
    monkeypatch.setattr(system, "_python_files", list)
    monkeypatch.setattr(system, "_PROGRAMS", "")
    assert "a trial program failed" in client.why_unavailable.__wrapped__()


def test_with_no_sandbox_only_static_or_accepted_runs_happen(repo, monkeypatch):
    monkeypatch.setattr(client, "why_unavailable", lambda: "it needs Linux or macOS")
    with Sandbox(repo) as sandbox:
        with pytest.raises(InputError, match="--no-run"):
            sandbox.run(["true"], cwd=sandbox.scratch())
        assert sandbox.run(["echo", "checked"], cwd=sandbox.scratch(), static=True).output == "checked\n"
    with Sandbox(repo, unsandboxed=True) as sandbox:
        assert "seconds" in sandbox.run(["sleep", "30"], cwd=sandbox.scratch(), timeout=0.1).stopped


def test_accepting_the_risk_does_not_switch_off_a_sandbox_that_works(repo):
    with Sandbox(repo, unsandboxed=True) as sandbox:
        assert "Permission denied" in sandbox.run(["cat", repo.root / "lib.py"], cwd=sandbox.scratch()).output
