"""The documentation site that a page lies in, if any, and how the page gets into its navigation."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from docagent.page.includes import ReadFile

_SCRIPT_ENDINGS = ("js", "ts", "mjs", "mts", "cjs")


@dataclass(frozen=True)
class Site:
    builder: str
    source: str  # The folder of its pages. Like all paths here it is relative to the repository, with "" for the root.
    navigation: str  # The file that lists the pages.
    nests_code: bool = True  # Whether it shows a fence that stands inside a list or a quote.
    include_folders: tuple[str, ...] = ()  # Where its settings say that included files lie.

    def holds(self, path: str) -> bool:
        """A link from one of its pages to anything else stops the build, and must be a full URL."""
        return PurePosixPath(posixpath.normpath(path)).is_relative_to(self.source) and not path.startswith("../")

    def navigation_line(self, page: str, title: str) -> str:
        name = PurePosixPath(page).relative_to(self.source)
        bare, quoted = name.with_suffix(""), json.dumps(title, ensure_ascii=False)
        if self.builder == "MkDocs":
            return f"- {quoted}: {name}"
        if self.builder == "Sphinx":
            return str(bare)
        if self.builder == "Docusaurus":  # It drops a number that only orders the files.
            return '"{}",'.format(re.sub(r"(^|/)\d+[-_.]+(?=\D)", r"\1", str(bare)))
        return f'{{ text: {quoted}, link: "/{bare}" }},'

    def navigation_advice(self, page: str, title: str) -> str:
        place = {"MkDocs": "`nav`", "Sphinx": "a toctree"}.get(self.builder, "the sidebar")
        line = self.navigation_line(page, title)
        return f"To list the page in your {self.builder} site, add this line to {place} in {self.navigation}: {line}"


def site_of(page: str, read: ReadFile) -> Site | None:
    """The nearest site whose source folder holds the page. Its settings are read as text, and never run."""
    finders: list[Callable[[str, ReadFile], Iterator[Site]]] = [_sphinx, _vitepress, _mkdocs, _docusaurus]
    folders = ["" if folder.name == "" else str(folder) for folder in PurePosixPath(page).parents]
    # Docusaurus often lives in a folder beside the docs that it builds.
    folders += [_path(folder, "website") for folder in folders]
    sites = (site for folder in folders for finder in finders for site in finder(folder, read))
    return next((site for site in sites if site.holds(page)), None)


def _sphinx(folder: str, read: ReadFile) -> Iterator[Site]:
    if (settings := read(_path(folder, "conf.py"))) is not None:
        root = _setting(settings, "(?:root|master)_doc") or "index"
        for index, _ in _files(read, folder, root, ("rst", "md", "txt")):
            yield Site("Sphinx", folder, index)


def _mkdocs(folder: str, read: ReadFile) -> Iterator[Site]:
    for file, settings in _files(read, folder, "mkdocs", ("yml", "yaml")):
        source = re.search(r"""(?m)^docs_dir: *["']?([^\s"'#]+)""", settings)
        nests_code = re.search(r"(?m)^[^#\n]*(?:pymdownx\.(?:superfences|extra)|INHERIT)", settings)
        values = re.findall(
            r"(?m)^( *)base_path:(.*(?:\n\1 *- .*)*)", re.sub(r"#.*|!relative|\$config_dir/?", "", settings)
        )
        bases = tuple(_path(folder, each) for _, value in values for each in re.findall(r"[\w.][\w./-]*", value))
        yield Site("MkDocs", _path(folder, source[1] if source else "docs"), file, bool(nests_code), bases)


def _docusaurus(folder: str, read: ReadFile) -> Iterator[Site]:
    for file, settings in _files(read, folder, "docusaurus.config", _SCRIPT_ENDINGS):
        source = _setting(settings, r"docs\s*:\s*\{[^{}]*?\bpath") or "docs"
        sidebars = (name for name, _ in _files(read, folder, "sidebars", (*_SCRIPT_ENDINGS, "json")))
        yield Site("Docusaurus", _path(folder, source), next(sidebars, file))


def _vitepress(folder: str, read: ReadFile) -> Iterator[Site]:
    for name in (".vitepress/config", ".vitepress/config/index"):
        for file, settings in _files(read, folder, name, _SCRIPT_ENDINGS):
            yield Site("VitePress", _path(folder, _setting(settings, "srcDir")), file)


def _files(read: ReadFile, folder: str, name: str, endings: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    paths = (_path(folder, f"{name}.{ending}") for ending in endings)
    return ((path, text) for path in paths if (text := read(path)) is not None)


def _setting(settings: str, name: str) -> str:
    found = re.search(rf"""\b{name}\s*[:=]\s*["']([^"'\n]+)["']""", re.sub(r"(?m)^\s*(?:#|//).*", "", settings))
    return found[1] if found else ""


def _path(folder: str, name: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, name))
    return "" if path == "." else path
