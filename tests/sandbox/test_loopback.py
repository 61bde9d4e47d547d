"""A job's own localhost. Each server here is one that the test starts, and "another host" is on loopback too."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from docagent.repo import Repo
from docagent.sandbox import Sandbox
from tests.sandbox.programs import eventually, permitted, python
from tests.support import write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has a private loopback.")

PRELUDE = """
import errno, os, socket, subprocess, sys, threading, time
from socket import AF_INET6, create_connection, create_server

def outcome(action, *arguments, **options):
    try:
        action(*arguments, **options)
        return "ok"
    except OSError as error:
        return errno.errorcode.get(error.errno, type(error).__name__)

def notices():
    return os.read(int(os.environ["DOCAGENT_NOTICES"]), 9999).decode().replace(str(os.getpid()), "ME").splitlines()

def wait_for(name):
    while not os.path.exists(name):
        time.sleep(0.01)
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("loopback"), {"lib.py": ""})


@pytest.fixture(scope="module")
def sandbox(root):
    with Sandbox(Repo(root)) as sandbox:
        yield sandbox


def lines(sandbox, code, **options):
    result = python(sandbox, PRELUDE + textwrap.dedent(code), **options)
    assert (result.exit_code, result.stopped) == (0, ""), result.output
    return result.output.splitlines()


def assert_never_called(server):
    server.setblocking(False)
    with pytest.raises(BlockingIOError):
        server.accept()


def test_both_ends_see_the_addresses_that_they_asked_for(sandbox):
    code = """
        server = create_server(("0.0.0.0", 8000))
        client = create_connection(("localhost", 8000), timeout=5)
        accepted, peer = server.accept()
        print(server.getsockname(), accepted.getsockname(), client.getpeername(), peer[0])
        print(peer == client.getsockname() == accepted.getpeername())
        client.sendall(b"hello")
        client.close()
        print(accepted.makefile().read())
    """
    assert lines(sandbox, code) == [
        "('0.0.0.0', 8000) ('127.0.0.1', 8000) ('127.0.0.1', 8000) 127.0.0.1",
        "True",
        "hello",
    ]


@pytest.mark.parametrize(
    ("server", "expected"),
    [
        ("('127.0.0.1', 8000)", "127.0.0.1 ok ECONNREFUSED ok ok"),
        ("('::1', 8000), family=AF_INET6", "::1 ECONNREFUSED ok ECONNREFUSED ECONNREFUSED"),
        ("('::', 8000), family=AF_INET6", ":: ECONNREFUSED ok ECONNREFUSED ECONNREFUSED"),
        ("('::', 8000), family=AF_INET6, dualstack_ipv6=True", ":: ok ok ok ok"),
    ],
)
def test_a_server_answers_on_the_versions_of_ip_that_it_chose(sandbox, server, expected):
    code = f"""
        server = create_server({server})
        hosts = "127.0.0.1", "::1", "0.0.0.0", "::ffff:127.0.0.1"
        print(server.getsockname()[0], *(outcome(create_connection, (host, 8000)) for host in hosts))
    """
    assert lines(sandbox, code) == [expected]


@pytest.mark.parametrize("start", ["server.bind(('127.0.0.1', 0))", "pass"])
def test_a_free_port_is_chosen(sandbox, start):
    code = f"""
        server = socket.socket()
        {start}
        server.listen()
        print(outcome(create_connection, ("127.0.0.1", server.getsockname()[1])))
    """
    assert lines(sandbox, code) == ["ok"]


def test_a_port_is_taken_until_its_server_closes(sandbox):
    code = """
        address = "127.0.0.1", 8000
        with create_server(address):
            print(outcome(create_server, ("", 8000)), outcome(create_server, ("::1", 8000), family=AF_INET6))
        client = socket.socket()
        print(outcome(client.connect, address))
        server = create_server(address)
        print(outcome(client.connect, address))
    """
    assert lines(sandbox, code) == ["EADDRINUSE ok", "ECONNREFUSED", "ok"]


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
def test_the_hosts_server_neither_clashes_nor_is_reached(sandbox, host):
    with socket.create_server((host, 0)) as hosts:
        code = f"""
            address = "127.0.0.1", {hosts.getsockname()[1]}
            print(outcome(create_connection, address))
            with create_server(({host!r}, address[1])) as server:
                create_connection(address).sendall(b"mine")
                print(server.accept()[0].recv(9))
            print(outcome(create_connection, address))
        """
        assert lines(sandbox, code) == ["ECONNREFUSED", "b'mine'", "ECONNREFUSED"]
        assert_never_called(hosts)


def test_another_host_is_not_reached_in_any_way(sandbox):
    with socket.create_server(("127.0.0.2", 0)) as other:
        address = other.getsockname()
        assert not permitted(
            sandbox,
            f"socket.create_connection({address})",
            f"own = socket.create_server(('', {address[1]})); socket.create_connection({address})",
            f"socket.create_connection(('::ffff:127.0.0.2', {address[1]}))",
            f"socket.socket().sendto(b'x', socket.MSG_FASTOPEN, {address})",
            f"socket.socket().sendmsg([b'x'], [], socket.MSG_FASTOPEN, {address})",
            f"socket.socket().sendmsg([b'x'], [], 0, {address})",
            "socket.create_server(('127.0.0.2', 8000))",
            "socket.socket().setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b'lo')",
            "socket.socket().setsockopt(socket.IPPROTO_IP, socket.IP_OPTIONS, b'')",
            "socket.socket(socket.AF_NETLINK, socket.SOCK_RAW)",
        )
        assert_never_called(other)


def test_no_datagram_arrives(sandbox):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        permitted(sandbox, f"socket.socket(type=socket.SOCK_DGRAM).sendmsg([b'x'], [], 0, {server.getsockname()})")
        with pytest.raises(BlockingIOError):
            server.recv(1, socket.MSG_DONTWAIT)


def listening_sockets():
    family = psutil.Process().children(recursive=True)
    return [each.laddr for child in family for each in child.net_connections() if each.status == psutil.CONN_LISTEN]


def test_two_runs_at_once_do_not_see_each_other(sandbox):
    first = sandbox.scratch()
    code = """
        server = create_server(("0.0.0.0", 8000))
        open("begun", "w")
        wait_for("done")
        server.setblocking(False)
        print(outcome(server.accept))
    """
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(lines, sandbox, code, cwd=first)
        assert eventually((first / "begun").exists)
        (real,) = listening_sockets()
        assert real.ip.startswith("127.") and real.port != 8000
        second = f"""
            for address in ("127.0.0.1", 8000), ("127.0.0.1", {real.port}), {tuple(real)}:
                print(outcome(create_connection, address))
            print(outcome(create_server, ("0.0.0.0", 8000)))
        """
        assert lines(sandbox, second) == ["ECONNREFUSED", "ECONNREFUSED", "ENETUNREACH", "ok"]
        (first / "done").touch()
        assert waiting.result() == ["EAGAIN"]


def test_no_process_or_port_is_left_after_a_kill(root, tmp_path):
    server = "import os, socket, time; os.fork() and time.sleep(30); os.setpgid(0, 0)\n"
    server += "server = socket.create_server(('', 8000)); open('begun', 'w'); time.sleep(30)"
    program = (
        "import pathlib, sys; from docagent.repo import Repo; from docagent.sandbox import *\n"
        "with Sandbox(Repo(pathlib.Path(sys.argv[1]))) as box:\n"
        "    box.run([reader_python(), '-S', '-c', sys.argv[2]], cwd=box.scratch(), interactive=True)"
    )
    argv = [sys.executable, "-c", program, root, server]
    with subprocess.Popen(argv, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        assert eventually(lambda: list(tmp_path.glob("*/*/scratch/*/begun")))
        family = psutil.Process(process.pid).children(recursive=True)
        (real,) = listening_sockets()
        process.send_signal(signal.SIGKILL)
    assert eventually(lambda: not any(psutil.pid_exists(each.pid) for each in family[1:]))
    with socket.socket() as again:
        again.bind(real)


def test_network_events_are_noticed(sandbox):
    code = """
        server = create_server(("127.0.0.1", 8000))
        create_connection(("localhost", 8000))
        outcome(create_connection, ("127.0.0.1", 8001))
        outcome(create_connection, ("127.0.0.2", 8002))
        print(*notices(), sep=", ")
        print(outcome(socket.getaddrinfo, "example.invalid", 80), *set(notices()))
    """
    assert lines(sandbox, code, interactive=True) == [
        "listen 8000 ME, closed 8001 ME, outside 8002 ME",
        "gaierror outside 53 ME",
    ]


def test_notices_that_nobody_reads_hold_nothing_up(sandbox):
    code = """
        server = create_server(("127.0.0.1", 8000))
        for _ in range(4500):
            server.listen()
        print("done")
    """
    assert lines(sandbox, code, interactive=True, timeout=60) == ["done"]


def test_a_new_server_ends_the_old_one_of_another_group(sandbox):
    code = """
        program = "import socket, time; s = socket.create_server(('', 8000)); print(flush=True); time.sleep(30)"
        def start():
            server = subprocess.Popen([sys.executable, "-S", "-c", program], stdout=subprocess.PIPE, process_group=0)
            server.stdout.readline()
            print(notices() == [f"listen 8000 {server.pid}"])
            return server
        old, new = start(), start()
        print(old.wait(), new.poll(), outcome(create_connection, ("127.0.0.1", 8000)))
    """
    assert lines(sandbox, code, interactive=True) == ["True", "True", "-9 None ok"]


def test_a_client_that_waits_for_a_full_queue_holds_nobody_else_up(sandbox):
    code = """
        server = create_server(("127.0.0.1", 8000), backlog=0)
        for _ in range(3):
            threading.Thread(target=create_connection, args=[("127.0.0.1", 8000)], daemon=True).start()
        time.sleep(0.2)
        print(server.getsockname())
    """
    assert lines(sandbox, code) == ["('127.0.0.1', 8000)"]


def test_abandoned_sockets_do_not_displace_one_in_use(sandbox):
    code = """
        server = socket.socket()
        server.bind(("127.0.0.1", 8000))
        for _ in range(1100):
            socket.socket().close()
        server.listen()
        print(outcome(create_connection, ("127.0.0.1", 8000)))
    """
    assert lines(sandbox, code, timeout=60) == ["ok"]


def test_unix_sockets_work_inside_the_scratch_folder(sandbox, tmp_path):
    code = f"""
        from multiprocessing.connection import Client, Listener
        with Listener() as server:
            Client(server.address).send("hello")
            print(server.accept().recv())
        for name in "here", "{tmp_path}/outside", "../beside", "\\0abstract":
            print(outcome(socket.socket(socket.AF_UNIX).bind, name))
    """
    assert lines(sandbox, code) == ["hello", "ok", "EPERM", "EPERM", "EPERM"]


@pytest.mark.skipif(not (shutil.which("node") and shutil.which("curl")), reason="Node or curl is not installed.")
def test_node_serves_curl_urllib_and_itself(sandbox):
    node = Path(shutil.which("node")).resolve()
    sandbox.allow(node)
    server = """
        const server = require("http").createServer((request, response) => response.end(request.url + "\\n"));
        server.listen(3000, async () => {
          console.log(server.address().port, await (await fetch("http://localhost:3000/node")).text());
        });
    """
    code = f"""
        import urllib.request
        server = subprocess.Popen([{str(node)!r}, "-e", {server!r}], stdout=subprocess.PIPE, text=True)
        print(server.stdout.readline(), end="")
        subprocess.run(["curl", "-sS", "localhost:3000/curl"])
        print(urllib.request.urlopen("http://localhost:3000/urllib").read().decode(), end="")
    """
    assert lines(sandbox, code) == ["3000 /node", "/curl", "/urllib"]
