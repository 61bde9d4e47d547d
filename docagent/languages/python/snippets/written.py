"""Examples that the authors wrote for readers: in the README and docs, in example files and in docstrings."""

import ast
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from docagent.languages.api import Definition, Origin, Snippet
from docagent.languages.files import text_of
from docagent.languages.python.snippets.asserts import with_prints
from docagent.languages.python.snippets.imports import Importer, imports_in
from docagent.languages.python.snippets.printing import readings
from docagent.languages.python.snippets.program import Program
from docagent.languages.python.snippets.source import Source, UnfitError, without_docstring, words
from docagent.page.document import Block, Mark
from docagent.repo import Repo

_TAGS = {"", "default", "python", "python3", "py", "py3", "pycon", "pycon3", "doctest", "ipython", "ipython3"}
_LONGEST_BLOCK = 24
_LONGEST_DOCSTRING_EXAMPLE = 12
_LONGEST_FILE = 60
_REMEMBERED_STATEMENTS = 60
_DOCSTRING_CODE = re.compile(
    r"^ *```.*\n(?P<fenced>(?:.*\n)+?) *```"
    r"|^(?P<margin> *)(?:\S.*::|::|\.\. \S+:: \w+|Examples?:|Usage:) *\n(?P<indented>(?:(?P=margin) .*\n|\n)+)",
    re.MULTILINE,
)


def from_pages(documented: Iterable[tuple[Origin, str, Block]], importer: Importer) -> Iterator[Snippet]:
    """A block may lean on the blocks above it in the same page."""
    above: dict[str, Program] = {}
    for origin, file, block in documented:
        if block.tag not in _TAGS or block.marks & {Mark.SKIP, Mark.RAISES}:
            continue
        context, programs = above.get(file, Program()), _programs(block.code)
        if Mark.SETUP not in block.marks:
            for code in _standalone(programs, context, importer, _LONGEST_BLOCK):
                yield Snippet(code, origin, file, block.line)
        if programs:
            context += programs[-1 if ">>> " in block.code else 0]  # What a session showed is not set-up.
            above[file] = Program(context.imports, context.statements[-_REMEMBERED_STATEMENTS:])


def from_example_files(repo: Repo, files: Iterable[str], importer: Importer) -> Iterator[Snippet]:
    for file in files:
        with suppress(UnfitError):
            source = Source(text_of(repo, file))
            text = source.block(without_docstring(source.tree.body))
            if text.count("\n") < _LONGEST_FILE:
                title = " ".join(word for word in words(PurePosixPath(file).stem) if not word.isdigit())
                for code in _standalone(_programs(text), Program(), importer, _LONGEST_FILE):
                    yield Snippet(code, "example", file, 1, title, ast.get_docstring(source.tree) or "")


def from_docstrings(repo: Repo, definitions: Sequence[Definition], importer: Importer) -> Iterator[Snippet]:
    modules: dict[str, Program] = {}
    for definition in definitions:
        for text in _examples_in(definition.doc):
            if definition.file not in modules:
                modules[definition.file] = _outside_imports(repo, definition.file, importer)
            for code in _standalone(_programs(text), modules[definition.file], importer, _LONGEST_DOCSTRING_EXAMPLE):
                yield Snippet(code, "docstring", definition.file, definition.start)


def _examples_in(docstring: str) -> list[str]:
    if ">>> " in docstring:
        session = re.sub(r"(?m)^ *```.*$", "", docstring)
        # Its opening is tried too, since a long session often ends with something that cannot run.
        return [session, *re.findall(r"\A(?s:.*?)^ *>>> .*\n(?:.+\n)+", session, re.MULTILINE)]
    found = _DOCSTRING_CODE.finditer(docstring + "\n")
    return [textwrap.dedent(match["fenced"] or match["indented"]) for match in found]


def _outside_imports(repo: Repo, file: str, importer: Importer) -> Program:
    """A docstring's example sees its module's imports, as it does under doctest."""
    with suppress(UnfitError):
        lines = re.findall(r"(?m)^(?:from \w[\w.]* )?import [\w., ]+$", text_of(repo, file))
        imports = imports_in(Source("\n".join(lines)).tree.body)
        return Program(tuple(each for each in imports if each.package not in importer.packages))
    return Program()


def _programs(text: str) -> list[Program]:
    programs = []
    with suppress(UnfitError):
        for source in readings(text):
            programs.append(Program.of(with_prints(source)))
    return programs


def _standalone(programs: Sequence[Program], context: Program, importer: Importer, longest: int) -> Iterator[str]:
    for program in programs:
        with suppress(UnfitError):
            yield program.shortened(longest).standalone(context, importer, extras=True)
