"""The package's own uses of its API, rewritten to stand alone and print something."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from docagent.languages.api import Definition, Library, Origin, Snippet
from docagent.languages.files import text_of
from docagent.languages.typescript import syntax
from docagent.languages.typescript.api.names import Names
from docagent.languages.typescript.api.package import package_at
from docagent.languages.typescript.scripts import is_script
from docagent.languages.typescript.snippets.cases import from_tests
from docagent.languages.typescript.snippets.standalone import Completer
from docagent.languages.typescript.snippets.tour import tour
from docagent.page.document import Block
from docagent.repo import Repo

_LONGEST_EXAMPLE = 50
_MOST_EXAMPLES, _MOST_DOCUMENTED, _MOST_DEFINITIONS = 40, 300, 150
_FENCED = re.compile(r"^[ \t]*```[a-z]*\n(.*?)^[ \t]*```", re.M | re.S)
_TAGGED = re.compile(r"^@example\b[ \t]*(?:<caption>.*</caption>)?(.*?)(?=^@\w|\Z)", re.M | re.S)


def snippets(
    repo: Repo, library: Library, ranked: Sequence[Definition], documented: Sequence[tuple[Origin, str, Block]]
) -> Iterator[Snippet]:
    completer = Completer(Names(library, package_at(repo)))
    yield from _from_pages(documented, completer)
    for file in library.examples[:_MOST_EXAMPLES]:
        source = text_of(repo, file)
        title = re.sub(r"[-_]", " ", file.rpartition("/")[2].partition(".")[0])
        if source.count("\n") <= _LONGEST_EXAMPLE:
            yield from (Snippet(code, "example", file, 1, title) for code in completer.readings(source, file))
    for definition in ranked[:_MOST_DEFINITIONS]:
        for example in _examples_in(definition.doc):
            for code in completer.readings(example, definition.file):
                yield Snippet(code, "docstring", definition.file, definition.start)
    yield from from_tests(repo, library, ranked, completer)
    for definition, call in tour(ranked):
        for code in completer.readings(call, definition.file):
            yield Snippet(code, "tour", definition.file, definition.start)


def _from_pages(documented: Sequence[tuple[Origin, str, Block]], completer: Completer) -> Iterator[Snippet]:
    earlier: dict[str, list[Node]] = defaultdict(list)
    for origin, file, block in [each for each in documented if is_script(each[2])][:_MOST_DOCUMENTED]:
        for code in completer.readings(block.code, file, earlier[file]):
            yield Snippet(code, origin, file, block.line)
        earlier[file] += syntax.parts(syntax.parse(block.code))


def _examples_in(doc: str) -> list[str]:
    examples = _FENCED.findall(doc) or _TAGGED.findall(doc)
    return [textwrap.dedent(example).strip() for example in examples]
