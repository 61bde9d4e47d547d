"""Links from a page to the repository's files, which a documentation site allows only among its own pages."""

import os
import posixpath
import re
from pathlib import Path
from urllib.parse import quote

from docagent.errors import RefusedError
from docagent.page.site import site_of
from docagent.repo import Repo
from docagent.repo.surroundings import checkout_folders
from docagent.update.context import RunContext

_ON_GITHUB = re.compile(r"(?:git\+)?(https://github\.com/(?!sponsors/)[\w.-]+/[\w.-]+?)(?:\.git)?(?:[/#].*)?")
_NAMES_THE_SOURCE = re.compile(r"(?i)source|repo|code|github|home")


class Links:
    def __init__(self, page: str, context: RunContext) -> None:
        self._page = page
        self._root = context.repo.root
        self._addresses = context.survey.library.manifest.links
        self._is_elsewhere = bool(context.options.destination)
        top = checkout_folders(self._root)[-1]
        self._checkout = context.repo if top == self._root else Repo(top)
        # A page beside the manifest is in no site, and a hook need not list a whole monorepo to learn that.
        may_be_in_a_site = "/" in page and not self._is_elsewhere
        self._site = site_of(self._from_the_top(page), self._read) if may_be_in_a_site else None

    def can_reach(self, file: str) -> bool:
        """Whether a relative link would work."""
        return not self._is_elsewhere and (not self._site or self._site.holds(self._from_the_top(file)))

    def to(self, file: str) -> str:
        """The address of a file, given from the root. Empty if the page's site could not follow any."""
        if self.can_reach(file):
            relative = os.path.relpath(self._root / file, (self._root / self._page).parent)
            return quote(Path(relative).as_posix())
        addresses = (address for label, address in self._addresses.items() if _NAMES_THE_SOURCE.search(label))
        home = next(filter(None, map(_ON_GITHUB.fullmatch, addresses)), None)
        return f"{home[1]}/blob/HEAD/{quote(self._from_the_top(file))}" if home else ""

    @property
    def site_nests_code(self) -> bool:
        return not self._site or self._site.nests_code

    def navigation_advice(self, title: str) -> list[str]:
        return [self._site.navigation_advice(self._from_the_top(self._page), title)] if self._site else []

    def _from_the_top(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._root.relative_to(self._checkout.root).as_posix(), path))

    def _read(self, path: str) -> str | None:
        try:
            return self._checkout.read(path)
        except RefusedError:
            return None
