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
from docagent.check.reading import text_or_none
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
_MAIL = re.compile(r"[\w.+-]+@[\w.-]+")  # reStructuredText adds "mailto:".
_NEEDS_NO_SOURCE = re.compile(
    r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|(?:[\w-]+\.)*example\.(?:com|org|net))(?:[:/]|$)"
)
_LINE_ANCHOR = re.compile(r"L(\d+)(?:C\d+)?(?:-L(\d+)(?:C\d+)?)?")
# A site generator adds headings to such a page.
_GENERATED = re.compile(
    r"(?m)^(?::::+ \w|\s*\.\. (?:auto|include|py:|class|function)|```\{(?:include|eval-rst)|-+8<-+)"
)
_CITING = (".md", ".rst", ".txt", ".mdx", "-tpl", ".jinja", ".html")  # Pages, and the templates of new projects.
_MAKES_PAGES = re.compile(r"gen-files|api-autonav|multirepo|mkdocs-jupyter")
_BUILD_SCRIPT = re.compile(r"(?i)^\.github/workflows/|(?:^|/)(?:makefile|justfile|noxfile\.py|tox\.ini)$")
_PAGE_SUFFIXES = (".md", ".rst", ".mdx")
_SITE_SUFFIXES = (*_PAGE_SUFFIXES, ".txt", ".ipynb", "/index.md", "/index.mdx", "/index.rst")
_SOURCE_FILE = re.compile(r"\.(?:md|rst|mdx|txt|py|png|jpe?g|gif|svg|pdf)$")
_NO_FILE = "leads to no file in the repository"


class LinkCheck:
    """For one page."""

    def __init__(self, repo: Repo, survey: Survey, page: str, destination: Path | None = None) -> None:
        """`destination` is the folder that the page goes to, if that is not the repository."""
        self._repo, self._survey, self._page, self._destination = repo, survey, page, destination

    def check(
        self, links: Iterable[Mention], anchors: Collection[str], is_persons: bool
    ) -> tuple[list[Finding], list[Finding]]:
        """The links that are wrong, and those that only a build could judge. `anchors` are those of the new text."""
        findings, unchecked = [], []
        for link in links:
            message, near = self._fault(link.text, anchors, is_persons)
            why = self._why_unknown(link.text) if is_persons and message == _NO_FILE else ""
            if why:
                unchecked.append(Finding(link.line, f"the link `{unquote(link.text)}` was not followed: {why}"))
            elif message:
                findings.append(Finding(link.line, f"the link `{unquote(link.text)}` {message}", detail=near))
        return findings, unchecked

    def _fault(self, link: str, anchors: Collection[str], is_persons: bool) -> tuple[str, str]:
        if _EXTERNAL.match(link) or (self._page.endswith(".rst") and _MAIL.fullmatch(link)):
            if is_persons or self._is_known(link):
                return "", ""
            return "is not an address that the repository gives", _suggest(link, self._survey.doc_addresses)
        path, anchor, page = _path_of(link), unquote(link.partition("#")[2]), self._page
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
        if not is_persons and self._site and not self._site.holds(target):
            return (
                f"leads out of the {self._site.builder} site, which stops its build: give a full address or no link",
                "",
            )
        if self._repo.exists(target):
            return self._anchor_fault(target, anchor, is_persons)
        if is_persons and any(map(self._is_on_disk, self._built_from(path, target))):
            return "", ""
        return _NO_FILE, _suggest(target, self._repo.files)

    @cached_property
    def _site(self) -> Site | None:
        return site_of(self._page, lambda file: text_or_none(self._repo, file))

    def _built_from(self, path: str, target: str) -> Iterator[str]:
        """The files from which a site's builder would make what the link leads to."""
        targets = [target]
        if site := self._site:
            own_folder = posixpath.dirname(site.navigation)
            name = path.removeprefix("@site").lstrip("/")
            folders = [(site.source,), (site.source, "public"), (own_folder,), (own_folder, "static")]
            if path.startswith(("/", "@site/")) or site.builder == "Docusaurus":
                targets += [posixpath.join(*folder, name) for folder in folders]
            if not path.endswith(_PAGE_SUFFIXES):  # A page is served as a folder, and a browser starts from there.
                targets.append(posixpath.join(posixpath.splitext(self._page)[0], path))
        for each in map(posixpath.normpath, targets):
            yield from (each.removesuffix(".html") + suffix for suffix in _SITE_SUFFIXES)
            yield each

    def _why_unknown(self, link: str) -> str:
        """People also link into their forge, and to what their site's builder makes."""
        path, folder = _path_of(link), posixpath.dirname(self._page)
        if re.search(r"[{}<>$]", path):
            return "a template fills it in"
        if posixpath.normpath(posixpath.join(folder, path)).startswith("../") and not PurePosixPath(path).suffix:
            return "it leads out of the repository"
        if not (self._site or (folder and role_of(self._page) == "doc")):
            return ""
        if path.startswith(("/", "~", "@")) or not _SOURCE_FILE.search(path):
            return "the site's builder may make it"
        if self._site and _MAKES_PAGES.search(text_or_none(self._repo, self._site.navigation) or ""):
            return "a plugin of the site may make it"
        scripts = (text_of(self._repo, file, quietly=True) for file in self._repo.files if _BUILD_SCRIPT.search(file))
        if not path.endswith(_PAGE_SUFFIXES) and any(f"/{posixpath.basename(path)}" in text for text in scripts):
            return "a script of the project may make it"
        pages = (file for file in self._repo.files if file.startswith(f"{folder}/") and file.endswith(_PAGE_SUFFIXES))
        is_alone = self._site and self._site.source == folder and list(pages) == [self._page]
        return (
            "its site has no other page, so it may be built into another"
            if is_alone and path.endswith(_PAGE_SUFFIXES)
            else ""
        )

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
        given = (*self._survey.doc_addresses, *self._survey.library.manifest.links.values())
        if any(address == known.rpartition("://")[2].rstrip("/") for known in given):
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


def _path_of(link: str) -> str:
    return unquote(link.partition("#")[0].partition("?")[0])


@lru_cache(maxsize=32)
def _anchors_in(text: str, suffix: str, file: str) -> set[str]:
    return {anchor.lower() for anchor in parse(text, suffix, file=file).anchors}


def _collapsed(anchor: str) -> str:
    """Site generators disagree about punctuation and accents in a heading."""
    return re.sub(r"[\W_]+", "", normalize("NFKD", anchor.lower()))


def _suggest(wanted: str, known: Iterable[str]) -> str:
    return "".join(f"Did you mean `{near}`" for near in get_close_matches(wanted, list(known), n=1, cutoff=0.75))
