"""Which pages to refresh, and the package that each describes."""

import os
from collections.abc import Sequence
from pathlib import Path

from docagent.errors import InputError
from docagent.repo import Repo
from docagent.repo.git import is_checkout
from docagent.repo.names import MARKDOWN, PAGES, as_saved
from docagent.repo.stamped import stamped_library
from docagent.repo.surroundings import checkout_folders
from docagent.repo.userfile import UserFile


def by_package(paths: Sequence[Path]) -> dict[Path, list[Path]]:
    """Pages grouped by their package's folder. A folder stands for its README. A linked page counts once."""
    pages: dict[str, Path] = {}
    for path in paths:
        page = _require_page(readme_in(path) if path.is_dir() else as_saved(path))
        pages.setdefault(os.path.realpath(page), page.parent.resolve() / page.name)
    packages: dict[Path, list[Path]] = {}
    for page in pages.values():
        packages.setdefault(_package_root(page), []).append(page)
    return packages


def kept_pages(folder: Path, *, tracked_only: bool = False) -> list[Path]:
    """Every tutorial and page with marked sections in the folder, and those elsewhere that describe a package in it."""
    from docagent.languages.layout import role_of
    from docagent.page.sections import Section, split

    folder = folder.resolve()
    repo = Repo(checkout_folders(folder)[-1], tracked_only=tracked_only)
    pages = []
    for name in sorted({*repo.files, *repo.own_pages}):
        page = repo.root / name
        if page.suffix.lower() not in PAGES or b"docagent" not in page.read_bytes().replace(b"\0", b"").lower():
            continue
        if page.is_relative_to(folder):
            inside = page.relative_to(folder).as_posix()
            is_wanted = role_of(inside) not in ("test", "other") or page == readme_in(folder)
        else:
            is_wanted = bool((library := stamped_library(page)) and library.is_relative_to(folder))
        text = UserFile(page, repo.root).text if is_wanted else ""
        # A page with a conflict cannot be split yet.
        if "<<<<<<< " in text or any(isinstance(part, Section) for part in split(text, name) if text):
            pages.append(page)
    return pages


def _package_root(page: Path) -> Path:
    if library := stamped_library(page):
        return library
    if is_checkout(page.parent):  # The usual case, answered without importing a parser.
        return page.parent
    from docagent.check.discovery import Packages

    return Packages(Path.cwd()).root_of(page)


def readme_in(folder: Path) -> Path:
    """The README in any letter case, Markdown first, wherever GitHub looks for one; else where a new one goes."""
    found = (
        as_saved(folder / place / f"README{suffix}")
        for place in ("", ".github", "docs")
        for suffix in (*MARKDOWN, ".rst", ".txt", ".adoc", ".mdx", "")
    )
    return next(filter(os.path.lexists, found), folder / "README.md")


def open_page(file: Path, root: Path) -> UserFile:
    return UserFile(_require_page(root / file), root)


def _require_page(file: Path) -> Path:
    if not os.path.lexists(file):
        raise InputError(f"{file} does not exist. Name a page, or run `docagent init`.")
    if file.suffix.lower() not in PAGES:
        raise InputError(f"{file} cannot hold sections. Name a file that ends in {', '.join(PAGES)}.")
    return file
