"""Which pages to check, and which package each belongs to."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from docagent.check.reading import text_or_none
from docagent.errors import InputError
from docagent.languages import detect, workspace_of
from docagent.languages.layout import is_history, role_of
from docagent.page.site import site_of
from docagent.repo import Repo
from docagent.repo.stamped import stamped_library
from docagent.repo.surroundings import checkout_folders
from docagent.repo.userfile import UserFile
from docagent.settings import Options

_MARKUP = (".md", ".markdown", ".mdx", ".rst", ".rest", ".ipynb")
_SOURCES = (".py", ".ts", ".tsx", ".mts", ".js", ".jsx", ".mjs", ".cjs")  # Their doc comments are checked.
_JUPYTEXT = re.compile(r"---\r?\n(?:(?!---).*\n)*? *jupytext:")  # The front matter of a notebook in Markdown.
# Copies for earlier releases, dated posts, and designs that may never have been built.
_OF_ITS_TIME = re.compile(
    r"(?i)(?:^|/)(?:versioned_docs|blog|_?posts|rfcs?|adrs?|proposals|archived?|versions/v?\d[^/]*)/"
    r"|(?:^|/)deprecated\.\w+$"
)


def find_pages(options: Options, named: Sequence[Path]) -> list[Path]:
    """Absolute paths. With nothing named: the README, the tutorial and the documentation."""
    if not named:
        pages = _pages_in(options.root, everything=False)
        pages += [tutorial for tutorial in [options.root / options.output] if tutorial.is_file()]
    else:
        pages = [page for path in named for page in _pages_at(path)]
    pages = [page for page in pages if page in map(Path.resolve, named) or not is_excluded(page, options)]
    if not pages:
        raise InputError(f"{options.root} has no README, tutorial or docs folder. Name the pages to check.")
    # A page and a link to it are one page, and its relative links work from the README's place.
    readme_last = sorted(pages, key=lambda page: page.stem.lower() == "readme")
    kept = {os.path.realpath(page): page for page in readme_last}
    return [page for page in dict.fromkeys(pages) if page in kept.values()]


def pages_of_other_versions(options: Options, named: Sequence[Path]) -> list[Path]:
    """Those that `find_pages` leaves out, unless they are named themselves."""
    folders = [each.resolve() for each in named if each.is_dir()] if named else [options.root]
    pages = (page for each in folders for page in _pages_in(each, everything=bool(named), current=False))
    return [page for page in pages if not (is_excluded(page, options) or page in map(Path.resolve, named))]


class Packages:
    def __init__(self, base: Path) -> None:
        self._base = base
        self._names: dict[Path, str | None] = {}
        self._members: dict[Path, list[Path]] = {}

    def root_of(self, page: Path) -> Path:
        """The nearest folder above the page that declares a package, or else the top of its project."""
        if page.is_file() and (library := stamped_library(page)):
            return library
        top = next((folder for folder in page.parents if (folder / ".git").exists()), None)
        if top is None:
            top = self._base if page.is_relative_to(self._base) else _above_docs(page)
        inside = (folder for folder in page.parents if folder.is_relative_to(top) and folder != top)
        above = (folder for folder in inside if self._is_library(folder, top))
        return next(above, None) or self._member_for(page, top) or top

    def _member_for(self, page: Path, top: Path) -> Path | None:
        """Where the top is only a workspace: the package that the page names most, or else the README does."""
        if top not in self._members:
            folders = [top / folder for folder in workspace_of(Repo(top))] if self._name_of(top) is None else []
            self._members[top] = [each for each in folders if self._is_library(each, top)]
        if not (members := self._members[top]):
            return None
        texts = [UserFile(each, top).text for each in (page, top / "README.md") if each.is_file()]

        def weight(folder: Path) -> list[int]:
            name = re.escape(self._name_of(folder) or "").replace(r"\-", "[-_]")
            imports = rf"""(?:from|import|require)[ ("']+{name}(?![\w-])"""
            return [*(len(re.findall(imports, text)) for text in texts), folder.name == top.name]

        return max(members, key=weight)

    def _is_library(self, folder: Path, top: Path) -> bool:
        return not _is_docs(folder.relative_to(top)) and bool(self._name_of(folder))

    def _name_of(self, folder: Path) -> str | None:
        """Of the package that the folder declares. "" if it has only loose source files, and None for neither."""
        if folder not in self._names:
            try:
                manifest = detect(Repo(folder))[1]
                self._names[folder] = manifest.name if manifest.file else ""
            except InputError:
                self._names[folder] = None
        return self._names[folder]


def is_excluded(page: Path, options: Options) -> bool:
    if not (options.exclude and page.is_relative_to(options.root)):
        return False
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(options.exclude).match_file(page.relative_to(options.root).as_posix())


def _pages_at(path: Path) -> Iterator[Path]:
    if path.is_dir():
        pages = _pages_in(path.resolve(), everything=True)
        if not pages:
            raise InputError(f"{path} holds no Markdown or reStructuredText page.")
        yield from pages
    elif not path.is_file():
        raise InputError(f"{path} does not exist." if not path.exists() else f"{path} is not a regular file.")
    elif path.suffix.lower() not in (*_MARKUP, *_SOURCES, ".txt", ""):
        raise InputError(f"{path} is not a page. Give Markdown or reStructuredText files, or folders that hold them.")
    else:
        yield path.parent.resolve() / path.name


def _pages_in(folder: Path, everything: bool, current: bool = True) -> list[Path]:
    repo = Repo(folder)
    pages = []
    own = repo.own_pages
    read = cache(partial(text_or_none, repo))
    for file in sorted({*repo.files, *own}):
        role = role_of(file)
        sphinx_text = file.endswith(".txt") and _is_sphinx_text(folder / file)
        is_current = not (is_history(file) or _OF_ITS_TIME.search(file))
        if not (file.lower().endswith(_MARKUP) or sphinx_text) or is_current != current:
            continue
        is_wanted = (
            role == "doc"
            or file in own
            or (role == "example" and file.endswith(".ipynb"))
            or (role in ("example", "source") and file.endswith(".md") and _JUPYTEXT.match(read(file) or ""))
            or re.fullmatch(r"(?i)(?:\.github/)?readme\.\w+", file)
            or (everything and role not in ("other", "test"))
            or (role not in ("other", "test") and "/" in file and site_of(file, read))
        )
        if is_wanted:
            pages.append(folder / file)
    return [*pages, *_tutorials_elsewhere(folder)] if current else pages


def _tutorials_elsewhere(folder: Path) -> list[Path]:
    """Those about the folder's package that lie outside it, as in a monorepo's docs."""
    top = checkout_folders(folder)[-1]
    pages = [top / name for name in sorted(Repo(top).own_pages)] if top != folder else []
    return [page for page in pages if not page.is_relative_to(folder) and stamped_library(page) == folder]


def _is_sphinx_text(path: Path) -> bool:
    """Some Sphinx projects give their pages the ending `.txt`."""
    return any((folder / "conf.py").exists() and (folder / "index.txt").exists() for folder in path.parents[:4])


def _is_docs(folder: Path) -> bool:
    """A documentation site may have a manifest of its own, but its pages are about the package above it."""
    return role_of(f"{folder.as_posix()}/") == "doc" or folder.name in ("site", "website")


def _above_docs(page: Path) -> Path:
    return next((folder.parent for folder in page.parents if _is_docs(Path(folder.name))), page.parent)
