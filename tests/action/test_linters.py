"""actionlint and zizmor, where installed, on the Action and on every workflow that docagent has or offers."""

import re
import shutil
import subprocess
import sysconfig
import tomllib

import pytest

from docagent.adopt.source import Source
from docagent.adopt.workflow import workflow_text
from tests.support import PROJECT, commit_all, write_files

COMMIT = "0123456789abcdef0123456789abcdef01234567"


@pytest.fixture(scope="module")
def workflows(tmp_path_factory):
    root = commit_all(
        write_files(tmp_path_factory.mktemp("lint"), {"docagent/action.yml": (PROJECT / "action.yml").read_text()})
    )
    (root / "libs/core").mkdir(parents=True)
    texts = [
        workflow_text(root, Source("https://github.com/OWNER/docagent", COMMIT), ".", offline=False),
        workflow_text(root, Source("/home/me/docagent", COMMIT), "libs/core", offline=True),
        workflow_text(root, Source("/home/me/docagent", COMMIT), ".", offline=True, build="make", python="3.12"),
    ]
    texts += [file.read_text("utf-8") for file in (PROJECT / ".github/workflows").iterdir()]
    documented = re.findall(r"(?s)```yaml\n(name:.*?)```", (PROJECT / "docs/action.md").read_text("utf-8"))
    assert documented
    texts += [text.replace("@COMMIT", f"@{COMMIT}") for text in documented]
    return write_files(root, {f".github/workflows/{number}.yml": text for number, text in enumerate(texts)})


@pytest.mark.parametrize("command", [["actionlint"], ["zizmor", "--offline", "--strict-collection", "."]], ids=max)
def test_the_linter_finds_nothing(workflows, command):
    program = shutil.which(command[0], path=sysconfig.get_path("scripts")) or shutil.which(command[0])
    if program is None:
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run([program, *command[1:]], cwd=workflows, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_action_pins_every_dependency():
    declared = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    pinned = re.findall(r"(?m)^([\w-]+)==", (PROJECT / "constraints.txt").read_text("utf-8"))
    assert {re.match(r"[\w-]+", each)[0] for each in declared} - set(pinned) == set()
