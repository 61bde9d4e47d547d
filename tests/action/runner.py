"""Stands in for GitHub: a bare remote, its pull request API on loopback, and a runner that reads action.yml."""

import json
import os
import re
import subprocess
import sys
import threading
from base64 import b64decode
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import yaml

from tests.support import PROJECT, commit_all, git

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
REPOSITORY, TOKEN = "owner/library", "ghs_stand-in-token"


@dataclass
class Run:
    status: int
    log: str
    outputs: dict
    summary: str
    workspace: Path

    @property
    def commands(self):
        """The lines of the log that a runner would obey."""
        heard = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", self.log)
        return [line for line in heard.splitlines() if line.lstrip().startswith("::") or "##[" in line]


class GitHub:
    def __init__(self, author, folder):
        self.author, self.folder, self.remote = author, folder, folder / "remote.git"
        self.pulls, self.authorizations = [], []
        self.refuses = ()  # The requests that get a 403, such as "POST pulls".
        self.signed = []
        self._jobs = count()
        git(folder, "clone", "-q", "--bare", author, self.remote)
        git(self.remote, "config", "uploadpack.allowAnySHA1InWant", "true")
        git(author, "remote", "add", "origin", self.remote)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Api)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def push(self, branch="main"):
        """The author commits and pushes whatever they have changed."""
        git(commit_all(self.author), "push", "-q", "origin", f"HEAD:{branch}")

    def show(self, revision, path):
        return git(self.remote, "show", f"{revision}:{path}")

    def tip(self, branch="main"):
        return git(self.remote, "rev-parse", branch).strip()

    def checkout(self):
        """A shallow clone, as actions/checkout makes."""
        workspace = self.folder / f"job{next(self._jobs)}" / "workspace"
        git(self.folder, "clone", "-q", "--depth=1", self.remote.as_uri(), workspace)
        return workspace

    def run(self, workspace=None, *, execute, event=None, env=None, install=None, **inputs):
        """Runs the Action's steps. Unless `install` is a copy of docagent, the tests' own environment is used."""
        workspace = workspace or self.checkout()
        temp = workspace.parent
        files = {name: temp / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_EVENT_PATH")}
        files["GITHUB_EVENT_PATH"].write_text(json.dumps(event or {}))
        context = {"github.token": TOKEN, "github.action_path": str(install or PROJECT), "runner.temp": str(temp)}
        context |= {f"env.{name}": value for name, value in (env or {}).items()}
        assert {name.replace("_", "-") for name in inputs} <= ACTION["inputs"].keys()
        for name, declared in ACTION["inputs"].items():
            context[f"inputs.{name}"] = inputs.get(
                name.replace("-", "_"), _filled(declared.get("default", ""), context)
            )
        runner = {name: str(path) for name, path in files.items()} | self._variables(temp) | (env or {})
        if not install:
            (temp / "docagent").mkdir()
            (temp / "docagent" / "environment").symlink_to(sys.prefix)
        status, log = 0, ""
        for step in ACTION["runs"]["steps"]:
            if status == 0 and (install or step["id"] != "install"):
                own = {name: _filled(value, context) for name, value in step["env"].items()}
                folder = _filled(step.get("working-directory", str(workspace)), context)
                status, log = execute(step["run"], folder, runner | own)
        assert files["GITHUB_OUTPUT"].exists(), log
        written = (line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
        context |= {f"steps.run.outputs.{name}": value for name, value in written}
        outputs = {name: _filled(output["value"], context) for name, output in ACTION["outputs"].items()}
        return Run(status, log, outputs, files["GITHUB_STEP_SUMMARY"].read_text("utf-8"), workspace)

    def _variables(self, temp):
        return {
            "RUNNER_TEMP": str(temp),
            "XDG_CACHE_HOME": str(temp / "cache"),  # Each job has a new machine.
            "GITHUB_EVENT_NAME": "push",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_API_URL": self.url,
        }

    def answer(self, method, url, body):
        if "/git/" in url.path:
            return {"sha": self._make(url.path.rpartition("/")[2], body)}
        path = url.path.removeprefix(f"/repos/{REPOSITORY}/pulls")
        if method == "GET":
            head = parse_qs(url.query)["head"][0]
            return [self._pull(pull) for pull in self.pulls if f"owner:{pull['head']}" == head]
        if method == "POST":
            self.pulls.append(body | {"number": len(self.pulls) + 1, "state": "open"})
            return self._pull(self.pulls[-1])
        self.pulls[int(path[1:]) - 1].update(body)
        return {}

    def _make(self, kind, body):
        """Git's objects, as the API makes them. A commit that names nobody counts as signed, and is GitHub's."""
        env = {"GIT_INDEX_FILE": str(self.folder / "api-index"), "GIT_COMMITTER_NAME": "GitHub"}

        def run(*arguments, given=b""):
            command = ["git", "-C", self.remote, *arguments]
            return subprocess.check_output(command, input=given, env=os.environ | env).decode().strip()

        if kind == "blobs":
            return run("hash-object", "-w", "--stdin", given=b64decode(body["content"]))
        if kind == "trees":
            run("read-tree", body["base_tree"])
            for entry in body["tree"]:
                record = f"{entry['mode']} {entry['sha']}" if entry["sha"] else f"0 {'0' * 40}"
                run("update-index", "-z", "--index-info", given=f"{record}\t{entry['path']}\0".encode())
            return run("write-tree")
        assert body.keys() == {"message", "parents", "tree"}
        self.signed.append(run("commit-tree", body["tree"], "-p", *body["parents"], given=body["message"].encode()))
        return self.signed[-1]

    def _pull(self, pull):
        if pull["state"] == "open":
            pull["sha"] = self.tip(pull["head"])
        return pull | {"html_url": f"{self.url}/pull/{pull['number']}", "head": {"sha": pull["sha"]}}


def in_bash(script, folder, env):
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    done = subprocess.run(command, cwd=folder, env=os.environ | env, timeout=600, **streams)
    return done.returncode, done.stdout


def _filled(text, context):
    def value(expression):
        return next(filter(None, (context.get(name.strip()) for name in expression[1].split("||"))), "")

    return re.sub(r"\$\{\{(.*?)\}\}", value, text)


class _Api(BaseHTTPRequestHandler):
    def do_GET(self):
        github = self.server.github
        github.authorizations += self.headers.get_all("Authorization", [])
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        request = f"{self.command} {self.path.rpartition('/')[2]}"
        allowed = self.headers["Authorization"] == f"Bearer {TOKEN}" and request not in github.refuses
        answer = github.answer(self.command, urlsplit(self.path), body) if allowed else {"message": "Not permitted"}
        self.send_response(200 if allowed else 403)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass
