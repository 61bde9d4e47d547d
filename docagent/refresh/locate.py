"""Which pages to refresh, and the package that each describes."""

from collections.abc import Sequence
from pathlib import Path

from docagent.errors import InputError
from docagent.repo.git import is_checkout
from docagent.repo.userfile import UserFile

_MARKDOWN = (".md", ".markdown")


def by_package(paths: Sequence[Path]) -> dict[Path, list[Path]]:
    """Pages grouped by their package's folder. A folder stands for its README."""
    packages: dict[Path, list[Path]] = {}
    pages = (readme_in(path) if path.is_dir() else path for path in paths)
    for page in dict.fromkeys(page.parent.resolve() / page.name for page in pages):
        packages.setdefault(_package_root(page), []).append(page)
    return packages


def _package_root(page: Path) -> Path:
    if is_checkout(page.parent):  # The usual case, answered without importing a parser.
        return page.parent
    from docagent.check.discovery import Packages

    return Packages(Path.cwd()).root_of(page)


def readme_in(folder: Path) -> Path:
    """In whatever letter case it was saved."""
    found = (path for path in folder.iterdir() if path.stem.lower() == "readme" and path.suffix.lower() in _MARKDOWN)
    return min(found, default=folder / "README.md")


def open_page(file: Path, root: Path) -> UserFile:
    if file.suffix.lower() not in _MARKDOWN:
        raise InputError(f"{file} is not a Markdown file, and only those can hold sections. Name a .md file.")
    page = UserFile(file, root)
    if not page.exists:
        raise InputError(f"{file} does not exist. Name a Markdown file, or run `docagent init`.")
    return page
