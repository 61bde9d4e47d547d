"""Reads a person's page, or a source file's doc comments, with what the repository around it adds."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from textwrap import dedent

from docagent.check.conventions import NO_DETAIL, ROUNDED
from docagent.check.old_code import current_names
from docagent.languages.files import text_of
from docagent.languages.layout import is_history
from docagent.languages.notation import Notation
from docagent.page import parse, parse_comment
from docagent.page.document import Block, Document, Mark
from docagent.repo import Repo
from docagent.repo.surroundings import checkout_folders
from docagent.run.parts import is_safe
from docagent.survey import Survey

_TEST_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py", "conf.py")
_FLAGS = {ROUNDED: re.compile(r"\b(?:NUMBER|FLOAT_CMP|scipy.doctest)\b"), NO_DETAIL: re.compile(NO_DETAIL[1:])}
_FILE_NAME = re.compile(r"(?<![\w./-])(?:\./)?(\w[\w./-]*\.\w+)")
# That tool links each badge to an anchor that it never makes.
_CONTRIBUTORS = re.compile(r"(?s)ALL-CONTRIBUTORS-LIST:START.*ALL-CONTRIBUTORS-LIST:END")
_MOST_NAMES = 200


def in_checkout(repo: Repo, page: str) -> tuple[Repo, str]:
    """A page above its package is seen from the top of their checkout."""
    top = checkout_folders(repo.root)[-1]
    path = posixpath.normpath(f"{repo.root.relative_to(top).as_posix()}/{page}")
    return (Repo(top), path) if page.startswith("../") and not path.startswith("../") else (repo, page)


def text_or_none(repo: Repo, file: str) -> str | None:
    return text_of(repo, file) if repo.exists(file) and not repo.is_dir(file) else None


class PageReader:
    def __init__(self, repo: Repo, survey: Survey) -> None:
        self._repo, self._survey = repo, survey

    def document(self, path: str, text: str, unsaved: Mapping[str, str]) -> Document:
        document = (
            self.doc_comments(path, text) if path in self._survey.library.sources else self._page(path, text, unsaved)
        )
        settings = self._settings_above(path)
        flags = [flag for flag, pattern in _FLAGS.items() if any(map(pattern.search, settings))]
        scope = [line for each in settings for line in self._imports_for_examples(each)]
        scope += self._imports_in_prose(document)
        blocks = [
            replace(
                block,
                options=(*block.options, *flags),
                scope=(*block.scope, *scope),
                data_files=tuple(self._data_files(block, path)),
            )
            for block in document.blocks
        ]
        return replace(document, blocks=_in_groups(blocks))

    def doc_comments(self, path: str, text: str) -> Document:
        """Each comment is a program of its own."""
        blocks = [
            replace(block, group=f"{comment.line} {block.group}", scope=comment.scope)
            for comment in self._notation.doc_comments(path, text)
            for block in parse_comment(comment.text, path, comment.line, self._survey.language.tags[0]).blocks
        ]
        return Document("", tuple(blocks), (), (), (), frozenset())

    @cached_property
    def _notation(self) -> Notation:
        return self._survey.language.notation(self._survey.library)

    def _page(self, path: str, text: str, unsaved: Mapping[str, str]) -> Document:
        repo, file = in_checkout(self._repo, path)

        def from_root(name: str) -> str:
            return Path(os.path.relpath(repo.root / name, self._repo.root)).as_posix()

        def included(name: str) -> str | None:
            return unsaved.get(from_root(name)) or text_or_none(repo, name)

        document = parse(text, PurePosixPath(path).suffix, file=file, include=included)
        blocks = (
            replace(
                block,
                file=block.file and from_root(block.file),
                origins=tuple((name and from_root(name), line) for name, line in block.origins),
            )
            for block in document.blocks
            if not (block.file and is_history(block.file))
        )
        credits = _CONTRIBUTORS.search(text)
        lines = range(*(text.count("\n", 0, at) + 1 for at in credits.span())) if credits else ()
        links = (link for link in document.links if not (link.line in lines and link.text.startswith("#")))
        links = (link for link in links if not re.search(rf"(?<!!)\[\]\({re.escape(link.text)}\)", text))  # Invisible.
        return replace(document, blocks=tuple(blocks), links=tuple(links))

    def _settings_above(self, path: str) -> list[str]:
        """The files in which a project says how its own tools test its examples."""
        files = (f"{folder / name}" for folder in PurePosixPath(path).parents for name in _TEST_SETTINGS)
        texts = (text_or_none(self._repo, file) or "" for file in files)
        return [text for text in texts if "doctest" in text or "Sybil" in text]

    def _imports_in_prose(self, document: Document) -> list[str]:
        """As in "the examples assume `import shop as s`"."""
        syntax, modules = self._survey.language.syntax, self._survey.library.manifest.modules
        texts = [
            each.text for each in current_names(document) if " " in each.text and any(m in each.text for m in modules)
        ]
        statements = [each for text in texts for each in syntax.statements(text)] if syntax else []
        return [
            one.source
            for each in statements
            for one in each.imports
            if one.module in modules and one.path == one.module
        ]

    def _imports_for_examples(self, settings: str) -> list[str]:
        syntax = self._survey.language.syntax
        if not (syntax and ("doctest_global_setup" in settings or "doctest_namespace" in settings)):
            return []
        statements = syntax.statements(settings)
        if setup := next((each for each in statements if "doctest_global_setup" in each.defines), None):
            code = syntax.value(setup.source.partition("=")[2].strip())
            statements = syntax.statements(dedent(code)) if isinstance(code, str) else []
        elif "doctest_namespace" not in settings:
            return []
        whole = {f"import {name}": f"from {name} import *" for name in re.findall(r"\bvars\((\w+)\)", settings)}
        return [whole.get(each.source, each.source) for each in statements if each.is_import]

    def _data_files(self, block: Block, page: str) -> Iterator[tuple[str, str]]:
        """Those beside the page, or else at the package's top. Code and settings would change how examples run."""
        syntax = self._survey.language.syntax
        not_data = (*syntax.suffixes, *syntax.manifests, "config.json") if syntax else ()
        for name in list(dict.fromkeys(_FILE_NAME.findall(block.code)))[:_MOST_NAMES]:
            if is_safe(name) and not name.endswith(not_data) and name != self._survey.library.manifest.file:
                places = (posixpath.join(posixpath.dirname(block.file or page), name), name)
                if file := next((place for place in places if place in self._files), None):
                    yield name, file

    @cached_property
    def _files(self) -> frozenset[str]:
        return frozenset(self._repo.files)


def _in_groups(blocks: list[Block]) -> tuple[Block, ...]:
    """Blocks of one group are a program of their own."""
    groups: dict[str, list[Block]] = {}
    for block in blocks:
        groups.setdefault(block.group, []).append(block)
    if len(groups) < 2:
        return tuple(blocks)
    ordered: list[Block] = []
    for group in groups.values():
        first = next((block for block in group if Mark.SKIP not in block.marks), None)
        ordered += [replace(block, marks=block.marks | {Mark.FRESH}) if block is first else block for block in group]
    return tuple(ordered)
