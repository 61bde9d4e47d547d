"""Which pages to check, and which package each belongs to."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from docagent.errors import InputError
from docagent.languages import detect
from docagent.languages.layout import is_history, role_of
from docagent.repo import Repo
from docagent.settings import Options

_MARKUP = (".md", ".markdown", ".mdx", ".rst", ".rest", ".ipynb")


def find_pages(options: Options, named: Sequence[Path]) -> list[Path]:
    """Absolute paths. With nothing named: the README, the tutorial and the documentation."""
    if not named:
        pages = _pages_in(options.root, everything=False)
        pages += [tutorial for tutorial in [options.root / options.output] if tutorial.is_file()]
    else:
        pages = [page for path in named for page in _pages_at(path)]
    pages = [page for page in pages if page in map(Path.resolve, named) or not _is_excluded(page, options)]
    if not pages:
        raise InputError(f"{options.root} has no README, tutorial or docs folder. Name the pages to check.")
    # A page and a link to it are one page, and its relative links work from the README's place.
    readme_last = sorted(pages, key=lambda page: page.stem.lower() == "readme")
    kept = {os.path.realpath(page): page for page in readme_last}
    return [page for page in dict.fromkeys(pages) if page in kept.values()]


class Packages:
    def __init__(self, base: Path) -> None:
        self._base = base
        self._declared: dict[Path, bool] = {}

    def root_of(self, page: Path) -> Path:
        """The nearest folder above the page that declares a package, or else the top of its project."""
        top = next((folder for folder in page.parents if (folder / ".git").exists()), None)
        if top is None:
            top = self._base if page.is_relative_to(self._base) else _above_docs(page)
        inside = (folder for folder in page.parents if folder.is_relative_to(top) and folder != top)
        return next(
            (folder for folder in inside if not _is_docs(folder.relative_to(top)) and self._declares(folder)), top
        )

    def _declares(self, folder: Path) -> bool:
        if folder not in self._declared:
            try:
                self._declared[folder] = bool(detect(Repo(folder))[1].file)
            except InputError:
                self._declared[folder] = False
        return self._declared[folder]


def _is_excluded(page: Path, options: Options) -> bool:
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
    elif path.suffix.lower() not in (*_MARKUP, ".txt", ""):
        raise InputError(f"{path} is not a page. Give Markdown or reStructuredText files, or folders that hold them.")
    else:
        yield path.parent.resolve() / path.name


def _pages_in(folder: Path, everything: bool) -> list[Path]:
    repo = Repo(folder)
    pages = []
    own = repo.own_pages
    for file in sorted({*repo.files, *own}):
        role = role_of(file)
        sphinx_text = file.endswith(".txt") and _is_sphinx_text(folder / file)
        wanted = (
            role == "doc"
            or re.fullmatch(r"(?i)(?:\.github/)?readme\.\w+", file)
            or (everything and role not in ("other", "test"))
        )
        if (wanted or file in own) and (file.lower().endswith(_MARKUP) or sphinx_text) and not is_history(file):
            pages.append(folder / file)
    return pages


def _is_sphinx_text(path: Path) -> bool:
    """Some Sphinx projects give their pages the ending `.txt`."""
    return any((folder / "conf.py").exists() and (folder / "index.txt").exists() for folder in path.parents[:4])


def _is_docs(folder: Path) -> bool:
    """A documentation site may have a manifest of its own, but its pages are about the package above it."""
    return role_of(f"{folder.as_posix()}/") == "doc" or folder.name in ("site", "website")


def _above_docs(page: Path) -> Path:
    return next((folder.parent for folder in page.parents if _is_docs(Path(folder.name))), page.parent)
