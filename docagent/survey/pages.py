"""The repository's README, documentation and notebooks, without anything that docagent wrote."""

import json
import logging
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from docagent.errors import InputError
from docagent.languages.layout import is_history, role_of
from docagent.page import parse
from docagent.page.document import Block, Document
from docagent.page.sections import without_sections
from docagent.repo import Repo

_PAGE_SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".txt")
_README = re.compile(r"(?:\.github/|docs/)?readme(?:\.(?:md|markdown|rst|txt|rdoc|adoc|org))?", re.I)
_ABOUT_THE_PROJECT = re.compile(
    r"(?:^|/)(?:contribut(?:e|ing|ors)|licen[cs]es?|copying|code.of.conduct|internals|requirements)[./]"
    r"|^(?:security|notice|authors|agents|claude)\.",
    re.I,
)
_TEMPLATE = re.compile(
    r"(.*(?:template|scaffold)[^/]*)/.*"
    r"(?:(?<!__init__)\.(?:py|[jt]sx?|toml)[-._](?:tm?pl|template|j2|jinja|mako|hbs|ejs)|package\.json)$"
)
_INTRODUCTORY = re.compile(r"quick.?start|get(?:ting)?.?started|tutorial|intro|usage|basics|overview|first.steps", re.I)


def find_readme(repo: Repo) -> str | None:
    found = [file for file in repo.files if _README.fullmatch(file)]
    return min(found, key=lambda file: ("/" in file, not file.lower().endswith((".md", ".rst")), file), default=None)


def find_docs(repo: Repo, readme: str | None) -> list[str]:
    """Pages that teach, the introductory ones first."""
    pages = [file for file in repo.files if file.lower().endswith(_PAGE_SUFFIXES) and file != readme]
    teaching = [
        file
        for file in pages
        if not (is_history(file) or _ABOUT_THE_PROJECT.search(file))
        and (role_of(file) in ("doc", "example") or ("/" not in file and not file.endswith(".txt")))
    ]
    return sorted(teaching, key=lambda file: (not is_introductory(file), file.count("/"), file))


def find_notebooks(repo: Repo) -> list[str]:
    return [file for file in repo.files if file.endswith(".ipynb") and role_of(file) in ("doc", "example")]


def find_templates(files: Iterable[str]) -> dict[str, str]:
    """The files from which a library's command starts a new project, each with its template's folder."""
    found = (_TEMPLATE.match(file) for file in files if "template" in file or "scaffold" in file)
    return {each.string: each[1] for each in found if each and role_of(each.string) == "source"}


def is_introductory(file: str) -> bool:
    return bool(_INTRODUCTORY.search(file))


def authored(file: str, text: str) -> str:
    """What people wrote in a file: a notebook's code, or a page with docagent's sections left as empty lines."""
    if file.endswith(".ipynb"):
        return "\n\n".join(code_cells(text))
    return without_sections(text, file) if file.lower().endswith(_PAGE_SUFFIXES) else text


def code_cells(notebook: str) -> list[str]:
    try:
        cells = ["".join(cell["source"]) for cell in json.loads(notebook)["cells"] if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return []
    return [code for cell in cells if (code := re.sub(r"(?m)^[%!].*\n?", "", cell).strip())]


def read_page(file: str, text: str, *, prose: bool) -> Document | None:
    try:
        return parse(text, PurePosixPath(file).suffix, file=file, prose=prose)
    except InputError as error:
        logging.getLogger(__name__).info("Skipped: %s", error)
        return None


def blocks_of(file: str, text: str, tag: str) -> tuple[Block, ...]:
    """A page's blocks, or a notebook's cells under `tag`, with their lines in the authored text."""
    if not file.endswith(".ipynb"):
        page = read_page(file, authored(file, text), prose=False)
        return page.blocks if page else ()
    blocks, line = [], 1
    for code in code_cells(text):
        blocks.append(Block(f"{code}\n", tag, line, range(line, line + code.count("\n") + 1)))
        line = blocks[-1].span.stop + 1
    return tuple(blocks)
