"""The pull requests of one branch, through GitHub's REST API."""

from typing import Any, NamedTuple

import httpx2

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
        self._repository = setting("GITHUB_REPOSITORY")
        self._branch, self._base = branch, base
        self._headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}

    def latest(self) -> Pull | None:
        """The open one, or else the newest."""
        owner = self._repository.partition("/")[0]
        found = self._ask("GET", params={"head": f"{owner}:{self._branch}", "state": "all"})
        return max(map(_pull, found), key=lambda pull: (pull.is_open, pull.number), default=None)

    def open(self, title: str, body: str) -> Pull:
        return _pull(self._ask("POST", json={"head": self._branch, "base": self._base, "title": title, "body": body}))

    def edit(self, pull: Pull, **fields: str) -> None:
        self._ask("PATCH", f"/{pull.number}", json=fields)

    def _ask(self, method: str, path: str = "", **content: Any) -> Any:
        url = f"{setting('GITHUB_API_URL')}/repos/{self._repository}/pulls{path}"
        try:
            return httpx2.request(method, url, headers=self._headers, timeout=30, **content).raise_for_status().json()
        except httpx2.HTTPStatusError as error:
            status, said = error.response.status_code, " ".join(error.response.text.split())[:300]
            remedy = _REMEDY if status in (401, 403, 404) else "Run the job again."
            raise InputError(f"GitHub's API answered {status}: {said}\n{remedy}") from None
        except (httpx2.HTTPError, ValueError) as error:
            raise InputError(f"GitHub's API gave no answer ({type(error).__name__}). Run the job again.") from None


def _pull(found: dict[str, Any]) -> Pull:
    is_open, is_merged = found["state"] == "open", bool(found.get("merged_at"))
    return Pull(found["number"], found["html_url"], found["head"]["sha"], is_open, is_merged)
