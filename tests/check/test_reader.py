"""What a reader can do beyond the conformance suite: shells, edits to made files, servers that change, and pictures."""

import struct
import zlib

import pytest

from docagent.check import images
from docagent.run.installs import packages_in, without_setup
from docagent.run.reader.edits import EditError, edited
from tests.check.pages import TRIP, block, console, said, saved, shows

SERVER = """
from http.server import BaseHTTPRequestHandler, HTTPServer
from splitbill import split

class Shares(BaseHTTPRequestHandler):
    def do_GET(self):
        ways = int(self.path[1:])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(str(split("{amount}", ways)[0]).encode())

print("Serving")
HTTPServer(("localhost", 8000), Shares).serve_forever()
"""


def all_pass(gate, *steps):
    verdicts = gate.judge(steps, once=True)
    assert list(map(said, verdicts)) == [""] * len(steps) and not any(each.not_run for each in verdicts)
    return verdicts


def test_a_file_that_a_command_made_is_edited_from_the_current_folder(gate):
    make = console("$ mkdir site && cd site", "$ printf 'APPS = [\\n    1,\\n]\\n' > settings.py")
    change = "In `settings.py`:\n\n" + block(" APPS = [\n+    2,\n     1,", "diff file=settings.py")
    add = "End `settings.py` with:\n\n" + block("APPS.append(3)", "python file=settings.py append")
    all_pass(gate, make, change, add, block("import settings\nprint(settings.APPS)") + shows("[2, 1, 3]"))


def test_variables_last_but_only_exported_ones_reach_code(gate):
    setting = console("$ WHO=$(printf Ana)", "$ export PAID=9", "$ splitbill $WHO=$PAID Ben=1", "Ben pays Ana 4.00")
    reading = block("import os\nprint(os.environ.get('WHO'), os.environ['PAID'])") + shows("None 9")
    all_pass(gate, block(TRIP), setting, reading)


def test_a_command_sees_the_status_of_the_one_before(gate):
    failing = saved("import splitbill, sys\nprint('Refused')\nsys.exit(3)", "stop.py")
    [verdict] = all_pass(gate, failing + console("$ python stop.py", "Refused", "$ echo $?", "$ echo $?"))
    assert "$ echo $?\n3\n$ echo $?\n0\n" in verdict.text


def test_a_programs_own_prompt_lasts_across_steps_and_commands(gate):
    shell = saved(TRIP + "import code\ncode.interact(banner='Hello', local=globals())", "shell.py")
    first = console("$ python shell.py", ">>> for name in trip.members:", "...     print(name)", "Ana", "Ben")
    later = block(">>> trip.add('Zoe', '1')\n>>> trip.total()", "pycon raises")
    *_, last = all_pass(gate, shell + first, console("$ splitbill Ana=1 Ben=1"), later)
    assert (
        "  ...\nsplitbill.group.UnknownMemberError: Zoe is not in the group\n>>> trip.total()\nDecimal('9.00')"
        in last.text
    )


def test_a_prompt_has_the_names_of_its_program_also_where_a_line_raises(gate):
    start = saved(TRIP, "trip.py") + console("$ python -i trip.py", ">>> len(trip.members)", "2")
    error = "Traceback (most recent call last):\n  ...\nsplitbill.group.UnknownMemberError: Zoe is not in the group"
    all_pass(gate, start, block(f">>> trip.add('Zoe', '1')\n{error}", "pycon"))
    [_, wrong] = gate.judge([start, block(">>> tirp.total()", "pycon")], once=True)
    assert "tirp" in said(wrong)


def test_a_relative_path_to_a_package_shows_nothing_of_this_machine(gate):
    relative = '$ python -c "import os, splitbill; print(os.path.relpath(splitbill.__file__))"'
    [verdict] = all_pass(gate, block(TRIP) + console(relative))
    assert verdict.unseen == ("/path/to/site-packages/splitbill/__init__.py\n",)


def test_a_password_is_typed_and_not_shown(gate):
    ask = saved("import getpass, splitbill\nprint(len(getpass.getpass()), input('Name [Ana]: ') or 'Ana')", "ask.py")
    [verdict] = all_pass(gate, ask + block("$ python ask.py", 'console stdin="secret\\n\\n"'))
    assert verdict.unseen == ("Password:\nName [Ana]:\n6 Ana\n",)


def test_a_server_is_replaced_when_its_port_is_wanted_and_stopped_when_told(gate):
    start, call = console("$ python app.py", "Serving"), "$ curl -s localhost:8000/2"
    first = saved(SERVER.format(amount=8), "app.py") + start + console(call, "4.00")
    second = saved(SERVER.format(amount=6), "app.py") + start + console(call, "3.00")
    by_code = block("import urllib.request as web\nprint(web.urlopen('http://localhost:8000/3').read())")
    all_pass(gate, first, second, by_code + shows("b'2.00'"))
    for stop in (console("$ python app.py", "Serving", "^C"), start + "Stop the server.\n\n"):
        [verdict] = gate.judge([saved(SERVER.format(amount=8), "app.py") + stop + console(call, "4.00")], once=True)
        assert "exited with status 7" in said(verdict)


def test_prose_restarts_a_server(gate):
    call = "$ curl -s localhost:8000/2"
    start = saved(SERVER.format(amount=8), "app.py") + console("$ python app.py", "Serving") + console(call, "4.00")
    change = saved(SERVER.format(amount=6), "app.py")
    kept = change + "There is no need to restart it.\n\n" + console(call, "4.00")
    all_pass(gate, start, kept, "Restart the server, and ask again:\n\n" + console(call, "3.00"))
    broken = saved("import splitbill\nint('nine')", "app.py") + "Restart it:\n\n" + console(call, "3.00")
    assert "ValueError" in said(gate.judge([start, broken], once=True)[1])


@pytest.mark.parametrize("prose", ["It changes when you restart the server.", "If you restart it, all is lost."])
def test_a_remark_about_restarting_restarts_nothing(gate, prose):
    call = console("$ curl -s localhost:8000/2", "4.00")
    start = saved(SERVER.format(amount=8), "app.py") + console("$ python app.py", "Serving") + call
    verdicts = gate.judge([start, saved(SERVER.format(amount=6), "app.py") + f"{prose}\n\n{call}"], once=True)
    assert list(map(said, verdicts)) == ["", ""]


def test_an_error_in_a_handler_fails_the_step_that_calls_it(gate):
    start = saved(SERVER.format(amount=8), "app.py") + console("$ python app.py &")
    started, called = gate.judge([start, console("$ curl -s localhost:8000/two || true")], once=True)
    assert started.passed and "ValueError" in said(called)
    assert "ValueError" not in "".join(map(str, gate.review("README.md", start + console("$ curl localhost:8000/2"))))


def test_a_server_that_the_page_never_starts_is_its_mistake(gate):
    call = console("$ curl localhost:8000/", "Hello")
    assert "exited with status 7" in said(gate.judge([call], once=True)[0]) and gate.review("README.md", call) == []


def test_a_reloader_whose_program_crashed_is_not_waited_for(gate):
    reloader = "import subprocess, sys, time\nsubprocess.run([sys.executable, 'app.py'])\ntime.sleep(600)"
    step = (
        saved("import splitbill\nsplitbill.serve()", "app.py") + saved(reloader, "dev.py") + console("$ python dev.py")
    )
    [verdict] = gate.judge([step], once=True)
    assert "serve" in said(verdict) and "stopped" not in said(verdict)


def test_a_call_that_meets_a_silent_restart_is_made_again(gate):
    reloader = """
import os, subprocess, sys, time
while True:
    saved_at, server = os.stat("app.py").st_mtime, subprocess.Popen([sys.executable, "-u", "app.py"])
    while os.stat("app.py").st_mtime == saved_at:
        time.sleep(0.1)
    server.kill()
    time.sleep(5)
"""
    start = saved(SERVER.format(amount=8), "app.py") + saved(reloader, "dev.py") + console("$ python dev.py", "Serving")
    call = "$ curl -s localhost:8000/2"
    all_pass(gate, start + console(call, "4.00"), saved(SERVER.format(amount=6), "app.py") + console(call, "3.00"))


def test_a_block_that_serves_for_ever_does_not_stop_the_page(gate):
    page = (
        block(SERVER.format(amount=8)) + console("$ curl localhost:8000/2", "5.00") + block("print(split('1', 1))  # 3")
    )
    assert len(gate.review("README.md", page)) == 2


def png(shade, note):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes([0, shade])))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"tEXt", note) + pixels + chunk(b"IEND", b"")


def test_a_picture_is_replaced_only_when_it_shows_something_else(open_gate, splitbill):
    def step(shade, note):
        return block(f"import pathlib\npathlib.Path('chart.png').write_bytes({png(shade, note)!r})")

    with open_gate(splitbill) as gate:
        [first] = all_pass(gate, step(1, b"Monday"))
        image = "![Chart](tutorial-images/chart.png)\n\n"
        assert first.text == step(1, b"Monday") + image
        (splitbill / "tutorial-images").mkdir()
        (splitbill / "tutorial-images/chart.png").write_bytes(first.pictures["tutorial-images/chart.png"])
        assert all_pass(gate, step(1, b"Tuesday") + image)[0].pictures == first.pictures
        [changed] = gate.judge([step(2, b"Monday") + image])
        assert changed.output_only and changed.pictures == {"tutorial-images/chart.png": png(2, b"Monday")}
        assert "no example above it makes" in said(gate.judge([block("import splitbill") + image])[0])
        large = block("import os\nopen('big.png', 'wb').write(b'\\x89PNG\\r\\n\\x1a\\n' + os.urandom(1_100_000))")
        assert "larger than 1,000 kB" in said(gate.judge([large], once=True)[0])


def test_an_svg_keeps_nothing_that_runs_and_its_ids_are_no_change():
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" onload="go()"><metadata>{0}</metadata><g id="{0}">'
        '<script>go()</script><a href="javascript:go()"><use href="#{0}"/></a><foreignObject/>'
        '<set attributeName="href" to="go()"/></g></svg>'
    )
    assert b"go()" not in images.safe(svg.format("a1").encode(), ".svg")
    assert images.look(svg.format("a1").encode(), ".svg") == images.look(svg.format("b2").encode(), ".svg")
    assert images.safe(b"<html/>", ".svg") is images.safe(b"<html/>", ".png") is None


@pytest.mark.parametrize(
    ("diff", "result"),
    [
        ("--- a/f\n+++ b/f\n@@ -9,2 +9,2 @@\n a\n-b\n+B\n@@\n c\n+d", "a\nB\nx\nc\nd\nx\n"),
        ("+end", "a\nb\nx\nc\nx\nend\n"),
        ("-x\n+y", "stands in 2 places"),
        ("-  'b'\n+y", "has no line `  'b'`, only `b`"),
    ],
)
def test_a_diff_applies_where_its_lines_stand_or_says_why_not(diff, result):
    try:
        assert edited("a\nb\nx\nc\nx\n", diff, "diff").text == result
    except EditError as error:
        assert result in str(error)


@pytest.mark.parametrize(
    ("command", "left", "packages"),
    [
        ("python -m venv .venv && source .venv/bin/activate", "", []),
        ("pip install 'shop[all]>=2' -r more.txt ./local && python app.py", ": && python app.py", ["shop[all]>=2"]),
        ("uv run app.py 'a && b'", "python app.py 'a && b'", []),
    ],
)
def test_setup_is_taken_out_of_a_command(command, left, packages):
    assert (without_setup(command).strip(), packages_in(command, {"pip"})) == (left, packages)


def test_a_file_that_only_the_prose_names_is_saved_as_a_reader_would(gate):
    start = console("$ echo 'print(0)' > shares.py")
    code = "Save this as `shares.py`:\n\n" + block("from splitbill import split\nprint(split('9', 2)[0])")
    all_pass(gate, start + code + console("$ python shares.py", "4.50"))


def test_later_steps_build_on_one_whose_only_fault_is_in_its_prose(gate):
    first = saved("from splitbill import split", "shares.py") + "Then call `splitbill.divide()`."
    second = block("print(split('9', 2)[0])", "python file=shares.py append") + console("$ python shares.py", "4.50")
    wrong, later = gate.judge([first, f"Add a line. A date needs `isoformat()`.\n\n{second}"], once=True)
    assert "splitbill.divide" in said(wrong) and said(later) == ""


def test_a_slow_statement_does_not_end_the_prompt(gate):
    typed = ">>> import splitbill, time\n>>> time.sleep(3.5)\n>>> len(splitbill.split('9', 2))\n2"
    all_pass(gate, console("$ python") + block(typed, "pycon"))


@pytest.mark.parametrize(
    ("old", "how", "change", "new"),
    [
        ("a()\n\nrun(\n  1\n)\n", "above run(", "b()", "a()\n\nb()\n\nrun(\n  1\n)\n"),
        ("@x\ndef f():\n    1\n", "above def f", "b()", "b()\n\n@x\ndef f():\n    1\n"),
        ("@x(\n  1\n)\n@y\ndef f():\n    1\n\n    2\n\ng()\n", "replacing def f", "b()", "b()\n\ng()\n"),
        ("@x('/a')\ndef f():\n    1\n@x('/b')\ndef g(): 2\n", "replacing /a", "b()", "b()\n@x('/b')\ndef g(): 2\n"),
        ("cli\n  .on('a')\n  .do(() => {\n  })\n\ncli.go()\n", "replacing 'a'", "b()", "b()\n\ncli.go()\n"),
        ("fn m() {\n  if a {\n  } else {\n  }\n}\n", "replacing if a", "  b();", "fn m() {\n  b();\n}\n"),
    ],
)
def test_plain_code_goes_above_a_statement_or_in_its_place(old, how, change, new):
    assert edited(old, change, how).text == new


@pytest.mark.parametrize(
    ("first", "second", "passes"),
    [
        ("From here on, add code above the printing:", "Add this too:", True),
        ("Add this above the printing:", "Add this above the last line:", True),
        ("Add this above the printing:", "Add this too:", False),
    ],
)
def test_a_place_that_is_used_again_need_not_be_named_again(gate, first, second, passes):
    start = saved("from splitbill import split\nprint(split('9', 2)[0])", "shares.py")
    added = block("split('9', 3)", 'python file=shares.py above="print("')
    steps = [start, f"{first}\n\n{added}", f"{second}\n\n{added}" + console("$ python shares.py", "4.50")]
    assert ("cannot see where" not in said(gate.judge(steps, once=True)[2])) == passes


def test_the_prose_says_where_plain_code_goes(gate):
    start = saved("from splitbill import split\n\ndef share():\n    return 0\n\nprint(share())", "shares.py")
    change = block("def share():\n    return split('9', 2)[0]", 'python file=shares.py replacing="def share"')
    change += console("$ python shares.py", "4.50")
    all_pass(gate, start, f"Replace `share`:\n\n{change}")
    assert "cannot see where" in said(gate.judge([start, f"Now this:\n\n{change}"], once=True)[1])
    all_pass(gate, start, f"Change the function to:\n\n{change}")
    above = block("print(split('9', 3)[0])", 'python file=shares.py above="print(share())"')
    all_pass(gate, start, f"Before the printing, add:\n\n{above}" + console("$ python shares.py", "3.00", "0"))


def test_a_package_may_be_named_as_its_project_is(gate):
    code = "from splitbill import split\nprint(split('9', 2)[0])"
    start = console("$ mkdir -p shop/tests && cd shop") + saved(code, "shop/cart.py")
    from_top = saved(code, "shop/tests/first.py") + console("$ python tests/first.py", "4.50")
    all_pass(gate, start + console("$ python -m shop.cart", "4.50"), from_top)
    assert "can't open file" in said(gate.judge([start + console("$ python cart.py", "4.50")], once=True)[0])


def test_a_program_that_does_not_listen_is_stopped_with_ctrl_c(gate):
    code = "import time, splitbill\ntry:\n    print('Due:', splitbill.split('9', 2)[0])\n    time.sleep(600)\n"
    start = saved(code + "except KeyboardInterrupt:\n    print('Bye')", "watch.py")
    all_pass(gate, start + console("$ python watch.py", "Due: 4.50", "^C", "Bye"))
    later = code.replace(
        "    time.sleep", "    print(*range(5), sep='\\n')\n    time.sleep(1)\n    print('Paid')\n    time.sleep"
    )
    shortened = console("$ python later.py", "Due: 4.50", "...", "Paid", "^C")
    all_pass(gate, saved(later + "finally:\n    pass", "later.py") + shortened)
    [wrong] = gate.judge([start + console("$ python watch.py", "Due: 3.00", "^C", "Bye")], once=True)
    assert wrong.output_only and "Due: 4.50\n^C\nBye" in wrong.text


def test_a_crash_is_explained_by_what_the_server_logs_after_answering(gate):
    code = SERVER.format(amount=8).replace("send_response(200)", "send_response(500)")
    code = code.replace("self.wfile.write(", "__import__('time').sleep(0.05) or print('Out of', ")
    [verdict] = gate.judge([saved(code, "app.py") + console("$ python app.py") + "Open http://localhost:8000/2."])
    assert "status 500" in said(verdict) and "Out of b'4.00'" in said(verdict)


PROJECT = """[project]
name = "my-shop"
version = "1.2"
dependencies = ["splitbill"]
optional-dependencies = { old = ["six >= 1"] }
scripts = { shop = "shop.cli:main" }
entry-points."shop.tills" = { first = "shop.cli:main" }
"""


@pytest.mark.parametrize(("how", "after_edit"), [("-e ", "3.00"), ("", "4.50")])
def test_the_readers_own_project_is_installed(gate, how, after_edit):
    code = "import six\nfrom splitbill import split\ndef main():\n    print(split('9', 2)[0])"
    start = block(TRIP) + saved(PROJECT, "pyproject.toml", "toml") + saved(code, "src/shop/cli.py")
    install = console(f"$ pip install {how}'.[old]'", "$ shop", "4.50")
    found = "from importlib.metadata import entry_points\nentry_points(group='shop.tills')['first'].load()()"
    edit = saved(code.replace("2", "3"), "src/shop/cli.py") + console("$ shop", after_edit)
    verdicts = gate.judge([start + install, block(found) + shows("4.50"), edit], once=True)
    assert list(map(said, verdicts)) == [""] * 3
    assert "command not found" in said(gate.judge([start + console("$ pip install six", "$ shop")], once=True)[0])
