"""The workflow's checkout and its remote. Commits are built aside, so its HEAD, index and settings never change."""

import os
import re
from base64 import b64encode
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from docagent.cache import digest
from docagent.errors import InputError
from docagent.model.endpoint import setting
from docagent.repo.git import GitError, git_text, run_git, work_tree

NAME = "docagent"
EMAIL = "41898282+github-actions[bot]@users.noreply.github.com"

# GitHub names itself as the committer of what it signs or rebases, so the message has to say whose a commit is.
_TRAILER = re.compile(r"(?m)^Docagent: (?P<parent>\w+) (?P<change>\w+)$")
# How far a shallow clone looks back: along docagent's branch, and along the base for what was merged from it.
_BRANCH_DEPTH = 30
_BASE_DEPTH = 500
_VARIABLES = {"GIT_LITERAL_PATHSPECS": "1", "GIT_NO_LAZY_FETCH": "0"}  # The checkout may be a partial clone.


class Change(NamedTuple):
    old: str
    new: str


class File(NamedTuple):
    path: str
    mode: str
    data: bytes | None  # None for one that is removed.


class Checkout:
    def __init__(self, root: Path, token: str) -> None:
        top = work_tree(root)
        if top is None:
            raise InputError(f"{root} is not in a git checkout. Run actions/checkout first.")
        self.top = top
        self._token = token
        self.head = self._run("rev-parse", "HEAD")
        self.branch = self._run("branch", "--show-current")  # Empty when HEAD is detached.

    def path_of(self, file: Path) -> str:
        """As git names it. A page that is a link stands for its target, which is what gets written."""
        real = Path(os.path.realpath(file))
        if not real.is_relative_to(self.top):
            raise InputError(f"{file} is outside the checkout. Name a file in it.")
        return real.relative_to(self.top).as_posix()

    def is_at_our_commit(self) -> bool:
        """Whether HEAD is docagent's commit, on top of the very commit that it was made for."""
        text = self._run("cat-file", "commit", self.head)
        trailer = _TRAILER.search(text)
        return self._was_committed_here(self.head) or bool(trailer and f"\nparent {trailer['parent']}" in text)

    def our_change(self, tip: str) -> Change | None:
        """What docagent proposed on a branch, or None if the branch holds a person's work.

        GitHub's "Update branch" button is not such work: it merges or rebases, and leaves the change as it was.
        """
        with suppress(GitError):  # A shallow history ends somewhere.
            commit, bases = tip, []
            while len(parents := self._run("rev-parse", f"{commit}^@").split()) == 2:
                commit = parents[0]
                bases.append(parents[1])
            made = self.edits_in(Change(f"{commit}^", commit))
            trailer = _TRAILER.search(self.message_of(commit))
            if self._was_committed_here(commit) or (trailer and trailer["change"] == made):
                change = Change(bases[0] if bases else f"{commit}^", tip)
                if self.edits_in(change) == made and self._are_on_base_branch(bases):
                    return change
        return None

    def _was_committed_here(self, commit: str) -> bool:
        """The committer tells, since amending keeps the author."""
        return self._shown(commit, "%cn %ce") == f"{NAME} {EMAIL}"

    def _are_on_base_branch(self, commits: list[str]) -> bool:
        if not commits:
            return True
        tip = self._fetch(self.branch, _BASE_DEPTH)
        return all(self._run("merge-base", commit, tip) == commit for commit in commits)

    def edits_in(self, change: Change) -> str:
        """Equal for two changes that add and remove the same lines and pictures, wherever in their files."""
        patch = self._run("diff-tree", "-r", "--patch", "--binary", "--unified=0", *change)
        return digest([line for line in patch.split("\n") if not line.startswith(("@@", "index "))])

    def message_of(self, commit: str) -> str:
        return self._shown(commit, "%B")

    def tree_of(self, commit: str) -> str:
        return self._shown(commit, "%T")

    def files_in(self, change: Change) -> list[File]:
        fields = self._run("diff-tree", "-r", "-z", *change).split("\0")[:-1]
        files = []
        for record, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, mode, _, blob, status = record.removeprefix(":").split()
            if status == "D":
                files.append(File(path, old_mode, None))
            else:
                files.append(File(path, mode, run_git(self.top, "cat-file", "blob", blob, env=_VARIABLES)))
        return files

    def changed(self, old: str, new: str, paths: Collection[str]) -> list[str]:
        return self._run("diff-tree", "-r", "-z", "--name-only", old, new, "--", *paths).split("\0")[:-1]

    def carry(self, change: Change, groups: Iterable[Collection[str]]) -> list[str]:
        """Repeats a change in the working tree, for each group of paths whole or not at all. Returns those files."""
        carried = []
        with TemporaryDirectory() as folder:
            patch = Path(folder, "patch")
            for paths in groups:
                self._run("diff-tree", "-r", "--patch", "--binary", f"--output={patch}", *change, "--", *paths)
                with suppress(GitError):
                    self._run("apply", "--whitespace=nowarn", str(patch))
                    carried += self.changed(*change, paths)
        return carried

    def commit(self, parent: str, paths: Collection[str], message: str) -> str | None:
        """A commit of these working files alone, or None if `parent` already holds them."""
        with TemporaryDirectory() as folder:
            env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            self._run("read-tree", parent, env=env)
            self._run("update-index", "--add", "--remove", "--", *paths, env=env)
            tree = self._run("write-tree", env=env)
        if tree == self.tree_of(parent):
            return None
        identity = {"GIT_AUTHOR_NAME": NAME, "GIT_COMMITTER_NAME": NAME}
        identity |= {"GIT_AUTHOR_EMAIL": EMAIL, "GIT_COMMITTER_EMAIL": EMAIL}
        trailer = f"Docagent: {parent[:12]} {self.edits_in(Change(parent, tree))}"
        return self._run("commit-tree", tree, "-p", parent, "-m", message, "-m", trailer, env=identity)

    def fetch(self, branch: str) -> str | None:
        """The remote branch's newest commit, fetched with its parent; None if there is no such branch."""
        if not self._remote("ls-remote", "origin", f"refs/heads/{branch}"):
            return None
        tip = self._fetch(branch, 2)
        is_merge = len(self._run("rev-parse", f"{tip}^@").split()) > 1
        return self._fetch(branch, _BRANCH_DEPTH) if is_merge and branch != self.branch else tip

    def fetch_commit(self, commit: str) -> None:
        self._remote("fetch", "--no-tags", "--no-recurse-submodules", "origin", commit)

    def _fetch(self, branch: str, depth: int) -> str:
        """`depth` applies to a shallow clone. It would make a whole one shallow."""
        limits = [f"--depth={depth}"] if self._run("rev-parse", "--is-shallow-repository") == "true" else []
        self._remote("fetch", "--no-tags", "--no-recurse-submodules", *limits, "origin", f"refs/heads/{branch}")
        return self._run("rev-parse", "FETCH_HEAD")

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

    def _shown(self, commit: str, fields: str) -> str:
        return self._run("show", "--no-patch", "--no-show-signature", f"--format={fields}", commit)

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

    def _run(self, *arguments: str, env: dict[str, str] | None = None) -> str:
        return git_text(self.top, *arguments, env=_VARIABLES | (env or {}), timeout=None)
