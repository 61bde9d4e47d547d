"""Real repositories and the real command, for tests."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from docagent import sandbox

PROJECT = Path(__file__).parent.parent


def git(folder, *arguments):
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True, check=True)
    return done.stdout


def write_files(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def commit_all(root):
    git(root, "init", "-q", "-b", "main")
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "Save")
    return root


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def require_sandbox():
    if reason := sandbox.why_unavailable():
        pytest.skip(f"There is no sandbox: {reason}")


def docagent(*arguments, cwd=None, env=None, stdin=""):
    if {"tutorial", "check", "refresh", "fix"} & set(arguments[:1]) and "--no-run" not in arguments:
        require_sandbox()
    return subprocess.run(
        [sys.executable, "-m", "docagent", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=240,
    )
