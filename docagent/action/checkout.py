"""The workflow's checkout and its remote. Commits are built aside, so its HEAD, index and settings never change."""

import os
from base64 import b64encode
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from git import Git, GitCommandError

from docagent.errors import InputError
from docagent.model.endpoint import setting
from docagent.repo.git import GitError, work_tree

NAME = "docagent"
EMAIL = "41898282+github-actions[bot]@users.noreply.github.com"


class Checkout:
    def __init__(self, root: Path, token: str) -> None:
        top = work_tree(root)
        if top is None:
            raise InputError(f"{root} is not in a git checkout. Run actions/checkout first.")
        self.top = top
        self._token = token
        self._git = Git(top)
        self._git.set_persistent_git_options(c=[f"core.hooksPath={os.devnull}", "core.fsmonitor=false"])
        self._git.update_environment(GIT_LITERAL_PATHSPECS="1", GIT_TERMINAL_PROMPT="0")
        self.head = self._run("rev_parse", "HEAD")
        self.branch = self._run("branch", "--show-current")  # Empty when HEAD is detached.

    def path_of(self, file: Path) -> str:
        """As git names it. A page that is a link stands for its target, which is what gets written."""
        real = Path(os.path.realpath(file))
        if not real.is_relative_to(self.top):
            raise InputError(f"{file} is outside the checkout. Name a file in it.")
        return real.relative_to(self.top).as_posix()

    def is_ours(self, commit: str) -> bool:
        """The committer tells, since amending keeps the author."""
        return self._run("show", "--no-patch", "--no-show-signature", "--format=%cn %ce", commit) == f"{NAME} {EMAIL}"

    def changed(self, old: str, new: str, paths: Collection[str]) -> list[str]:
        return self._run("diff_tree", "-r", "-z", "--name-only", old, new, "--", *paths).split("\0")[:-1]

    def change_in(self, commit: str) -> str:
        """Equal for two commits that turn the same files into the same files."""
        return self._run("diff_tree", "-r", f"{commit}^", commit)

    def carry(self, old: str, new: str, paths: Collection[str]) -> list[str]:
        """Repeats in the working tree what changed between two commits, and returns the files where that fitted."""
        carried = []
        with TemporaryDirectory() as folder:
            patch = Path(folder, "patch")
            for path in self.changed(old, new, paths):
                self._run("diff_tree", "--patch", "--binary", f"--output={patch}", old, new, "--", path)
                try:
                    self._run("apply", "--whitespace=nowarn", str(patch))
                except GitError:
                    continue
                carried.append(path)
        return carried

    def commit(self, parent: str, paths: Collection[str], message: str) -> str | None:
        """A commit of these working files alone, or None if `parent` already holds them."""
        with TemporaryDirectory() as folder:
            env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            self._run("read_tree", parent, env=env)
            self._run("update_index", "--add", "--", *paths, env=env)
            tree = self._run("write_tree", env=env)
        if tree == self._run("rev_parse", f"{parent}^{{tree}}"):
            return None
        identity = {"GIT_AUTHOR_NAME": NAME, "GIT_COMMITTER_NAME": NAME}
        identity |= {"GIT_AUTHOR_EMAIL": EMAIL, "GIT_COMMITTER_EMAIL": EMAIL}
        return self._run("commit_tree", tree, "-p", parent, "-m", message, env=identity)

    def fetch(self, branch: str) -> str | None:
        """The remote branch's newest commit, fetched with its parent; None if there is no such branch."""
        ref = f"refs/heads/{branch}"
        if not self._remote("ls_remote", "origin", ref):
            return None
        shallow = self._run("rev_parse", "--is-shallow-repository") == "true"
        self._remote("fetch", "--no-tags", "--no-recurse-submodules", *["--depth=2"] * shallow, "origin", ref)
        return self._run("rev_parse", "FETCH_HEAD")

    def require_write_access(self, branch: str) -> None:
        """Even a dry run has to sign in for writing."""
        try:
            self._remote("push", "--dry-run", "--force", "origin", f"{self.head}:refs/heads/{branch}")
        except GitError as error:
            raise InputError(f"{error}\nGive the job `contents: write`, or use `mode: check`.") from None

    def push(self, commit: str, branch: str, *, replacing: str | None) -> None:
        """Fails unless the branch is still at `replacing`, so nobody's commit is lost. No commit deletes it."""
        ref = f"refs/heads/{branch}"
        self._remote("push", f"--force-with-lease={ref}:{replacing or ''}", "origin", f"{commit}:{ref}")

    def _remote(self, command: str, *arguments: str) -> str:
        """The token goes only to GitHub, only for this command, and is in no file or command line."""
        key = f"http.{setting('GITHUB_SERVER_URL')}/.extraheader"
        header = f"Authorization: Basic {b64encode(f'x-access-token:{self._token}'.encode()).decode()}"
        first = int(setting("GIT_CONFIG_COUNT") or 0)
        env = {"GIT_CONFIG_COUNT": str(first + 2)}
        # The empty value clears a header that actions/checkout left, since GitHub rejects two.
        for index, value in enumerate(("", header), first):
            env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return self._run(command, *arguments, env=env if self._token else None)

    def _run(self, command: str, *arguments: str, env: dict[str, str] | None = None) -> str:
        try:
            return str(getattr(self._git, command)(*arguments, env=env))
        except GitCommandError as error:
            reason = " ".join(error.stderr.split()).removeprefix("stderr: '").removesuffix("'")
            raise GitError(f"git {command.replace('_', '-')} failed: {reason}") from None
