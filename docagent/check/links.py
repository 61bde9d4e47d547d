"""Whether links lead somewhere. Nothing is fetched."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from unicodedata import normalize
from urllib.parse import unquote

from docagent.check.findings import Finding
from docagent.errors import InputError
from docagent.languages.files import text_of
from docagent.languages.layout import role_of
from docagent.page import parse
from docagent.page.document import Mention
from docagent.page.site import Site, site_of
from docagent.repo import Repo
from docagent.repo.userfile import UserFile
from docagent.survey import Survey

_EXTERNAL = re.compile(r"[a-zA-Z][\w+.-]*:|//")
_NEEDS_NO_SOURCE = re.compile(
    r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|(?:[\w-]+\.)*example\.(?:com|org|net))(?:[:/]|$)"
)
_LINE_ANCHOR = re.compile(r"L(\d+)(?:C\d+)?(?:-L(\d+)(?:C\d+)?)?")
# A site generator adds headings to such a page.
_GENERATED = re.compile(
    r"(?m)^(?::::+ \w|\s*\.\. (?:auto|include|py:|class|function)|```\{(?:include|eval-rst)|-+8<-+)"
)
_CITING = (".md", ".rst", ".txt", ".mdx", "-tpl", ".jinja", ".html")  # Pages, and the templates of new projects.
_SITE_SUFFIXES = (".md", ".rst", ".txt", ".mdx", "/index.md", "/index.rst")


class LinkCheck:
    def __init__(self, repo: Repo, survey: Survey, destination: Path | None = None) -> None:
        """`destination` is the folder that the page goes to, if that is not the repository."""
        self._destination = destination
        self._repo = repo
        self._survey = survey

    def findings(
        self, links: Iterable[Mention], page: str, anchors: Collection[str], is_persons: bool
    ) -> Iterator[Finding]:
        """`page` is the path that links start from, and `anchors` are those of its new text."""
        for link in links:
            if _EXTERNAL.match(link.text):
                message = (
                    "" if is_persons or self._is_known(link.text) else "is not an address that the repository gives"
                )
                near = _suggest(link.text, self._survey.doc_addresses) if message else ""
            else:
                message, near = self._fault(link.text, page, anchors, is_persons)
            if message:
                yield Finding(link.line, f"the link `{unquote(link.text)}` {message}", detail=near)

    def _fault(self, link: str, page: str, anchors: Collection[str], is_persons: bool) -> tuple[str, str]:
        path, _, anchor = link.partition("#")
        path, anchor = unquote(path.partition("?")[0]), unquote(anchor)
        target = posixpath.normpath(path[1:] if path[:1] == "/" else posixpath.join(posixpath.dirname(page), path))
        if not path or target == page:
            return ("", "") if anchor.lower() in anchors else self._anchor_fault(page, anchor, is_persons, anchors)
        if self._destination:
            is_there = os.path.lexists(self._destination / target)
            # A file of the same name there is not the repository's.
            is_right = is_there and (is_persons or not self._repo.exists(target))
            return (
                "" if is_right else "cannot work outside the repository: give a full address or no link",
                "",
            )
        if not is_persons and (site := self._site_of(page)) and not site.holds(target):
            return f"leads out of the {site.builder} site, which stops its build: give a full address or no link", ""
        if self._repo.exists(target):
            return self._anchor_fault(target, anchor, is_persons)
        if is_persons and self._may_exist(path, target, page):
            return "", ""
        return "leads to no file in the repository", _suggest(target, self._repo.files)

    def _site_of(self, page: str) -> Site | None:
        return site_of(page, lambda file: text_of(self._repo, file) if self._repo.exists(file) else None)

    def _may_exist(self, path: str, target: str, page: str) -> bool:
        """People also link out of the package, into their forge, and to pages that their site generator makes."""
        if re.search(r"[{}<>$]", path) or target.startswith("../") or self._is_on_disk(target):
            return not target.startswith("../") or self._is_on_disk(target) or not PurePosixPath(target).suffix
        in_site = role_of(page) == "doc" and "/" in page
        generated = path.startswith("/") or not re.search(r"\.(?:md|rst|mdx|txt|py|png|jpe?g|gif|svg|pdf)$", path)
        return (in_site and generated) or any(self._repo.exists(target + suffix) for suffix in _SITE_SUFFIXES)

    def _is_on_disk(self, target: str) -> bool:
        try:
            return (self._repo.root / target).exists()
        except (OSError, ValueError):
            return False

    def _anchor_fault(self, file: str, anchor: str, is_persons: bool, others: Collection[str] = ()) -> tuple[str, str]:
        if anchor.lower() in ("", "top", "readme") or self._repo.is_dir(file):
            return "", ""
        being_rewritten = file == self._repo.output and others and not is_persons
        text, suffix = "" if being_rewritten else self._read(file), PurePosixPath(file).suffix.lower()
        if lines := _LINE_ANCHOR.fullmatch(anchor):
            count = len(text.splitlines())
            inside = all(1 <= int(number) <= count for number in lines.groups() if number)
            return "" if inside else f"points past the end of a file of {count} lines", ""
        if suffix not in (".md", ".markdown", ".rst") or (is_persons and _GENERATED.search(text)):
            return "", ""
        anchors = {*others, *_anchors_in(text, suffix, file)}
        spell = _collapsed if is_persons else str.lower
        if spell(anchor.removeprefix("user-content-")) in map(spell, anchors):
            return "", ""
        return "leads to no heading", _suggest(anchor, anchors)

    def _read(self, file: str) -> str:
        try:
            return UserFile(self._repo.root / file, self._repo.root).text
        except InputError:
            return ""

    def _is_known(self, url: str) -> bool:
        address = unquote(url).partition("#")[0].rpartition("://")[2].removeprefix("mailto:").rstrip("/")
        if any(address == known.rpartition("://")[2].rstrip("/") for known in self._survey.doc_addresses):
            return True
        # A page that the repository cites in one version of its docs is there in the current one.
        site, *page = re.split(r"/(?:stable|latest)(?=/)", address, maxsplit=1)
        whole = re.compile(r"/[^/\n]+".join(map(re.escape, (site, *page))) + r"(?![\w-])")
        texts = (text_of(self._repo, file, quietly=True) for file in self._files_with_links)
        return bool(_NEEDS_NO_SOURCE.match(address)) or any(site in text and whole.search(text) for text in texts)

    @cached_property
    def _files_with_links(self) -> list[str]:
        """The likeliest first."""
        library = self._survey.library
        pages = (file for file in self._repo.files if file.lower().endswith(_CITING))
        return [*filter(None, [library.manifest.file, self._survey.readme]), *pages, *library.sources]


@lru_cache(maxsize=32)
def _anchors_in(text: str, suffix: str, file: str) -> set[str]:
    return {anchor.lower() for anchor in parse(text, suffix, file=file).anchors}


def _collapsed(anchor: str) -> str:
    """Site generators disagree about punctuation and accents in a heading."""
    return re.sub(r"[\W_]+", "", normalize("NFKD", anchor.lower()))


def _suggest(wanted: str, known: Iterable[str]) -> str:
    return "".join(f"Did you mean `{near}`" for near in get_close_matches(wanted, list(known), n=1, cutoff=0.75))
