"""What a sandboxed program can and cannot do. Every target is a file, socket or process that the test made."""

import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path

import pytest

from docagent.errors import RefusedError
from docagent.repo import Repo
from docagent.sandbox import Sandbox, available, system
from tests.sandbox.programs import eventually, permitted, python
from tests.support import commit_all, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These expect Landlock and seccomp.")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {"lib.py": "VALUE = 1\n", ".gitignore": "private.txt\n", "private.txt": "hidden"}
    return commit_all(write_files(tmp_path_factory.mktemp("isolation") / "repo", files))


@pytest.fixture(scope="module")
def sandbox(root):
    with Sandbox(Repo(root)) as sandbox:
        yield sandbox


def test_the_sandbox_is_available():
    assert available()


def test_only_the_copy_is_readable(sandbox, root, tmp_path):
    (tmp_path / "outside.txt").write_text("outside")
    allowed = f"open('{sandbox.library}/lib.py')"
    other_scratch = write_files(sandbox.scratch(), {"theirs.txt": "x"})
    assert permitted(
        sandbox,
        allowed,
        f"open('{sandbox.library}/private.txt')",
        f"open('{root}/private.txt')",
        f"open('{root}/lib.py')",
        f"os.listdir('{root}')",
        f"open('{tmp_path}/outside.txt')",
        f"open('{other_scratch}/theirs.txt')",
        f"os.symlink('{root}/private.txt', 'link'); open('link')",
        f"os.link('{root}/private.txt', 'hard')",
    ) == [allowed]


@pytest.mark.parametrize("place", ["library", "original", "granted"])
def test_nothing_outside_the_scratch_folder_changes(sandbox, root, tmp_path, place):
    sandbox.allow(write_files(tmp_path, {"lib.py": "VALUE = 1\n"}))
    file = {"library": sandbox.library, "original": root, "granted": tmp_path}[place] / "lib.py"
    before, neighbours = file.stat(), sorted(file.parent.iterdir())
    permitted(
        sandbox,
        f"open('{file}', 'a').write('x')",
        f"open('{file}.new', 'w')",
        f"os.truncate('{file}', 0)",
        f"os.open('{file}', os.O_RDONLY | os.O_TRUNC)",
        f"os.chmod('{file}', 0o777)",
        f"os.fchmod(os.open('{file}', os.O_RDONLY), 0o777)",
        f"os.chown('{file}', 1, 1)",
        f"os.utime('{file}', (0, 0))",
        f"os.symlink('{file}', 'link'); os.utime('link', (0, 0), follow_symlinks=False); os.chmod('link', 0o777)",
        "os.utime('link', (0, 0))",
        "os.lchown('link', os.getuid(), os.getgid())",
        "os.chmod(f\"/proc/self/fd/{os.open('link', os.O_PATH | os.O_NOFOLLOW)}\", 0o777)",
        f"os.utime('lib.py', (0, 0), dir_fd=os.open('{file.parent}', os.O_PATH))",
        f"os.chmod(os.path.relpath('{file}'), 0o777)",
        f"os.setxattr('{file}', 'user.mark', b'x')",
        f"os.link('{file}', 'hard'); open('hard', 'a').write('x')",
        f"os.rename('{file}', 'moved')",
        f"os.unlink('{file}')",
    )
    assert file.stat().st_ctime_ns == before.st_ctime_ns
    assert file.read_text() == "VALUE = 1\n"
    assert sorted(file.parent.iterdir()) == neighbours


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
@pytest.mark.parametrize("place", ["loopback", "path", "abstract"])
def test_no_socket_is_reached(sandbox, tmp_path_factory, place, kind):
    family = "AF_INET" if place == "loopback" else "AF_UNIX"
    folder = tmp_path_factory.mktemp("s")
    sandbox.allow(folder)
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as server:
        server.bind({"loopback": ("127.0.0.1", 0), "path": f"{folder}/s", "abstract": f"\0test-{os.getpid()}"}[place])
        server.setblocking(False)
        if kind == "SOCK_STREAM":
            server.listen()
        address = server.getsockname()
        assert not permitted(
            sandbox,
            f"socket.socket(socket.{family}, socket.{kind}).connect({address!r})",
            f"socket.socket(socket.{family}, socket.{kind}).sendto(b'x', {address!r})",
            f"socket.socketpair(socket.{family}, socket.{kind})[0].sendto(b'x', {address!r})",
        )
        with pytest.raises(BlockingIOError):
            server.accept() if kind == "SOCK_STREAM" else server.recv(1)


def test_another_process_is_out_of_reach(sandbox):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"PATH": os.defpath, "TOKEN": "x"}) as other:
        assert not permitted(
            sandbox,
            f"open('/proc/{other.pid}/environ').read()",
            f"open('/proc/{other.pid}/cmdline').read()",
            f"open('/proc/{other.pid}/fd/0')",
            f"os.kill({other.pid}, 15)",
            f"import signal; signal.pidfd_send_signal(os.pidfd_open({other.pid}), 15)",
            f"fcntl.fcntl(1, fcntl.F_SETOWN, {other.pid})",
            f"resource.prlimit({other.pid}, resource.RLIMIT_NOFILE, (1, 1))",
            f"os.setpriority(os.PRIO_PROCESS, {other.pid}, 19)",
            f"os.sched_setaffinity({other.pid}, [0])",
        )
        assert other.poll() is None


def test_modes_and_times_change_inside_and_fail_outside(sandbox):
    code = """
        import os, shutil, subprocess, time
        def show(name):
            print(oct(os.stat(name).st_mode & 0o777), int(os.stat(name).st_mtime))
        os.mkdir("folder"); os.chdir("folder")
        with open("a", "w") as file:
            os.chmod("a", 0o600); os.utime("a", (1, 2)); show("a")
            os.fchmod(file.fileno(), 0o640); os.utime(file.fileno(), (3, 4)); show("a")
        shutil.copy2("a", "b"); show("b")
        subprocess.run("chmod +x b && touch -a b && cp -p b c", shell=True, check=True); show("c")
        os.utime("c"); print(abs(os.stat("c").st_mtime - time.time()) < 5)
    """
    assert python(sandbox, code).output == "0o600 2\n0o640 4\n0o640 4\n0o751 4\nTrue\n"
    file = sandbox.library / "lib.py"
    assert not permitted(sandbox, f"os.chmod('{file}', 0o600)", f"os.utime('{file}')", "os.chown('.', 12345, -1)")


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_process_pools_work(sandbox, method):
    code = f"""
        import multiprocessing
        with multiprocessing.get_context({method!r}).Pool(2) as pool:
            print(pool.map(abs, [-1, -2]))
    """
    assert python(sandbox, code) == (0, "[1, 2]\n", "")


def test_shared_memory_is_the_jobs_own(sandbox):
    with closing(SharedMemory(create=True, size=1)) as hosts:
        code = f"""
            from multiprocessing.shared_memory import SharedMemory
            first = SharedMemory({hosts.name!r}, create=True, size=1)
            first.buf[0] = 7
            second = SharedMemory(first.name)
            print(second.buf[0])
            first.unlink()
        """
        result = python(sandbox, code)
        hosts.unlink()
        assert (result.output, hosts.buf[0]) == ("7\n", 0)


def test_a_watch_sees_only_the_scratch_folder(sandbox, tmp_path):
    folder = sandbox.scratch()
    code = f"""
        import ctypes, os, re, time
        libc = ctypes.CDLL(None)
        watcher = libc.inotify_init()
        os.symlink({str(tmp_path)!r}, "link")
        print([libc.inotify_add_watch(watcher, path, 0x100) > 0 for path in (b".", b"link", {bytes(tmp_path)})])
        os.mkdir("watching")
        while not os.path.exists("inside.txt"):
            time.sleep(0.01)
        print(re.findall(rb"[a-z]+[.]txt", os.read(watcher, 9999)))
    """
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(python, sandbox, code, cwd=folder)
        assert eventually((folder / "watching").exists)
        (tmp_path / "outside.txt").touch()
        (folder / "inside.txt").touch()
    assert run.result().output == "[True, True, True]\n[b'inside.txt']\n"


def test_the_readers_python_runs_without_docagents_packages(sandbox):
    assert permitted(sandbox, "import ctypes, json, ssl, termios", f"open('{pytest.__file__}')") == [
        "import ctypes, json, ssl, termios"
    ]


def test_on_macos_a_link_is_granted_with_its_target(tmp_path, monkeypatch):
    (tmp_path / "python-3.12.4").mkdir()
    (tmp_path / "python-3.12").symlink_to("python-3.12.4")
    monkeypatch.setattr(system, "_PROGRAMS", f"{tmp_path}/python-3.12")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert {f"{tmp_path}/python-3.12", f"{tmp_path}/python-3.12.4"} <= set(system.system_paths())


def test_the_environment_is_fixed(sandbox, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-examples")
    home = sandbox.scratch()
    lines = sandbox.run(["env"], cwd=home, env={"EXTRA": "1"}).output.splitlines()
    assert dict(line.split("=", 1) for line in lines) == system.environment(home, {"EXTRA": "1"})
    assert {"TZ=UTC", "COLUMNS=80", "PYTHONHASHSEED=0", "LC_ALL=C.UTF-8", f"HOME={home}", "EXTRA=1"} <= set(lines)


def test_no_capability_or_descriptor_is_inherited(sandbox):
    assert "CapEff:\t0000000000000000" in python(sandbox, "print(open('/proc/self/status').read())").output
    assert permitted(sandbox, *(f"os.fstat({number})" for number in range(2, 30))) == ["os.fstat(2)"]


def test_ordinary_python_works(sandbox):
    code = """
        import asyncio, mimetypes, os, shutil, sqlite3, ssl, subprocess, tempfile, zoneinfo
        from concurrent.futures import ThreadPoolExecutor

        with sqlite3.connect("data.db") as db:
            db.execute("create table t as select 7 as n")
        os.mkdir("folder")
        shutil.copy("data.db", "folder")
        shutil.copytree("folder", "again")
        shutil.move("again/data.db", "moved.db")
        with tempfile.TemporaryDirectory(), tempfile.NamedTemporaryFile(), ThreadPoolExecutor() as pool:
            print(pool.submit(lambda: sqlite3.connect("moved.db").execute("select n from t").fetchone()).result())
        ssl.create_default_context()
        print(zoneinfo.ZoneInfo("Asia/Tokyo"), mimetypes.guess_type("a.html")[0])
        print(asyncio.run(asyncio.to_thread(subprocess.getoutput, "echo 日本語")))
        child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True)
        print(child.communicate(b""), input())
    """
    expected = "(7,)\nAsia/Tokyo text/html\n日本語\n(None, None) Ana\n"
    assert python(sandbox, code, stdin="Ana\n") == (0, expected, "")


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed.")
def test_node_and_its_child_pipes_work(sandbox):
    node = Path(shutil.which("node")).resolve()
    sandbox.allow(node)
    code = 'console.log(require("child_process").execSync("echo hi").toString().trim(), process.memoryUsage().rss > 0)'
    assert sandbox.run([node, "-e", code], cwd=sandbox.scratch()) == (0, "hi true\n", "")


def test_output_is_merged_in_order_without_terminal_codes(sandbox):
    code = r"""
        import os, sys
        print("\x1b[1;31mone\x1b[0m")
        print("\x1b]0;title\x07two", file=sys.stderr, end="\r\n")
        os.write(1, b"\xff\n")
        sys.exit(3)
    """
    assert python(sandbox, code) == (3, "one\ntwo\n\ufffd\n", "")


def test_a_missing_program_is_a_result(sandbox):
    assert sandbox.run(["no-such-program"], cwd=sandbox.scratch()).exit_code == 127


def test_a_folder_that_holds_the_root_is_never_granted(sandbox, root, tmp_path):
    (tmp_path / "link").symlink_to(root)
    for folder in (root, root.parent, tmp_path / "link", Path.home()):
        with pytest.raises(RefusedError):
            sandbox.allow(folder)


def test_a_root_among_the_system_folders_is_left_out(tmp_path, monkeypatch):
    write_files(tmp_path, {"tool": "", "src/app/.env": "", "src/other/data": ""})
    (tmp_path / "alias").symlink_to(tmp_path / "src/app")
    monkeypatch.setattr(system, "_PROGRAMS", str(tmp_path))
    granted = {path for path in system.system_paths([tmp_path / "src/app"]) if path.startswith(str(tmp_path))}
    assert granted == {f"{tmp_path}/tool", f"{tmp_path}/src/other"}


def test_links_left_in_a_scratch_folder_do_not_lead_docagent_out(sandbox, root):
    folder = sandbox.scratch()
    code = f"import os; os.symlink('{root}/private.txt', 'file'); os.symlink('{root}', 'dir'); os.mkfifo('pipe')"
    assert python(sandbox, code, cwd=folder).exit_code == 0
    assert [sandbox.read(folder / name) for name in ("file", "dir/private.txt", "pipe", "absent")] == [None] * 4
    assert sandbox.read_bytes(folder / "file") is None
    sandbox.write(folder / "file", "new")
    for name in ("dir/private.txt", "../beside.txt"):
        with pytest.raises(RefusedError):
            sandbox.write(folder / name, "new")
    assert sandbox.read(folder / "file") == "new"
    assert (root / "private.txt").read_text() == "hidden"
