"""GitHub's REST API: the pull requests of one branch, and commits that GitHub signs."""

from base64 import b64encode
from collections.abc import Iterable
from typing import Any, NamedTuple

import httpx2

from docagent.action.checkout import File
from docagent.errors import InputError
from docagent.model.endpoint import setting

_REMEDY = (
    "Give the job `pull-requests: write`, and let GitHub Actions create pull requests in the repository's settings."
)


class Pull(NamedTuple):
    number: int
    url: str
    head: str
    is_open: bool
    is_merged: bool


class Pulls:
    def __init__(self, token: str, *, branch: str, base: str) -> None:
        self._token, self._branch, self._base = token, branch, base

    def latest(self) -> Pull | None:
        """The open one, or else the newest."""
        owner = setting("GITHUB_REPOSITORY").partition("/")[0]
        found = _ask(self._token, "GET", "pulls", params={"head": f"{owner}:{self._branch}", "state": "all"})
        return max(map(_pull, found), key=lambda pull: (pull.is_open, pull.number), default=None)

    def open(self, title: str, body: str) -> Pull:
        fields = {"head": self._branch, "base": self._base, "title": title, "body": body}
        return _pull(_ask(self._token, "POST", "pulls", json=fields))

    def edit(self, pull: Pull, **fields: str) -> None:
        _ask(self._token, "PATCH", f"pulls/{pull.number}", json=fields)


def signed_commit(token: str, files: Iterable[File], *, parent: str, parents_tree: str, message: str) -> str:
    """A new commit, on no branch yet. GitHub signs it for the token's bot, as long as it names no author."""

    def make(kind: str, **fields: object) -> str:
        match _ask(token, "POST", f"git/{kind}", json=fields):
            case {"sha": str(made)} if made.isalnum():
                return made
        raise InputError("GitHub's API gave an answer without an id.")

    def blob(data: bytes | None) -> str | None:
        return None if data is None else make("blobs", content=b64encode(data).decode(), encoding="base64")

    entries = [{"path": file.path, "mode": file.mode, "type": "blob", "sha": blob(file.data)} for file in files]
    return make("commits", message=message, parents=[parent], tree=make("trees", base_tree=parents_tree, tree=entries))


def _ask(token: str, method: str, path: str, **content: Any) -> Any:
    url = f"{setting('GITHUB_API_URL')}/repos/{setting('GITHUB_REPOSITORY')}/{path}"
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}
    try:
        return httpx2.request(method, url, headers=headers, timeout=30, **content).raise_for_status().json()
    except httpx2.HTTPStatusError as error:
        status, said = error.response.status_code, " ".join(error.response.text.split())[:300]
        remedy = _REMEDY if status in (401, 403, 404) else "Run the job again."
        raise InputError(f"GitHub's API answered {status}: {said}\n{remedy}") from None
    except (httpx2.HTTPError, ValueError) as error:
        raise InputError(f"GitHub's API gave no answer ({type(error).__name__}). Run the job again.") from None


def _pull(found: dict[str, Any]) -> Pull:
    is_open, is_merged = found["state"] == "open", bool(found.get("merged_at"))
    return Pull(found["number"], found["html_url"], found["head"]["sha"], is_open, is_merged)
