"""Where pre-commit and GitHub can get this docagent."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from docagent.errors import InputError
from docagent.repo.clones import without_password
from docagent.repo.git import GitError, git_text, is_checkout

_GITHUB = re.compile(r"(?:\w+://)?(?:git@)?(?:www\.)?github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    url: str
    revision: str

    @property
    def is_local(self) -> bool:
        return self.url.startswith("file:") or Path(self.url).is_absolute()

    @property
    def github_repository(self) -> str | None:
        match = _GITHUB.fullmatch(self.url)
        return match[1] if match else None


def find_source(url: str | None, revision: str | None) -> Source | None:
    """What the user gave, and for the rest what the installer recorded."""
    if revision is not None and not re.fullmatch(r"\w[\w./+-]*", revision, re.ASCII):
        raise InputError(f"{revision!r} is not a revision. Give a commit id or a tag.")
    if url:
        url = str(Path(url).resolve()) if Path(url).is_dir() else url.removeprefix("git+")
        return Source(without_password(url), revision or _newest_commit(url))
    installed = _installed_from()
    return installed and Source(without_password(installed.url), revision or installed.revision)


def _installed_from() -> Source | None:
    # A checkout on the import path has its own metadata, which records no origin.
    records = (found.read_text("direct_url.json") for found in metadata.distributions(name="docagent"))
    match json.loads(next(filter(None, records), "{}")):
        case {"url": url, "vcs_info": {"vcs": "git", "commit_id": commit}}:
            return Source(url, commit)
        case {"url": url, "dir_info": _} if is_checkout(folder := Path(url2pathname(urlsplit(url).path))):
            with suppress(GitError):
                return _checked_out(folder)
    return None


def _checked_out(folder: Path) -> Source:
    """A clone's origin serves other machines too, if it has the commit."""
    commit = git_text(folder, "rev-parse", "HEAD")
    is_published = git_text(folder, "for-each-ref", "--contains", commit, "refs/remotes/origin")
    return Source(git_text(folder, "config", "remote.origin.url") if is_published else str(folder), commit)


def _newest_commit(url: str) -> str:
    with suppress(GitError, IndexError):
        return git_text(Path.cwd(), "ls-remote", "--", url, "HEAD").split()[0]
    raise InputError(f"Cannot read a git repository at {without_password(url)}. Check --source, or give --revision.")
