"""A Python repository's own uses of its API, rewritten as programs that stand alone and print something."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from docagent.languages.api import Definition, Library, Origin, Snippet
from docagent.languages.python.snippets.imports import Importer
from docagent.languages.python.snippets.preparation import preparation, prepared
from docagent.languages.python.snippets.source import UnfitError
from docagent.languages.python.snippets.suite import from_tests, read_suite
from docagent.languages.python.snippets.tour import Tour
from docagent.languages.python.snippets.written import from_docstrings, from_example_files, from_pages
from docagent.page.document import Block
from docagent.repo import Repo

_MOST_BLOCKS, _MOST_EXAMPLE_FILES, _MOST_NAMES = 400, 40, 150


def snippets(
    repo: Repo, library: Library, ranked: Sequence[Definition], documented: Sequence[tuple[Origin, str, Block]]
) -> Iterator[Snippet]:
    """Snippets from one file and line are readings of one example: the plainest comes first."""
    importer = Importer(library, ranked)
    set_up = preparation(repo, library, importer)
    for snippet in _found(repo, library, ranked[:_MOST_NAMES], documented[:_MOST_BLOCKS], importer):
        yield snippet
        if set_up:
            with suppress(UnfitError):
                yield replace(snippet, code=prepared(snippet.code, set_up, importer))


def _found(
    repo: Repo,
    library: Library,
    ranked: Sequence[Definition],
    documented: Sequence[tuple[Origin, str, Block]],
    importer: Importer,
) -> Iterator[Snippet]:
    yield from from_pages(documented, importer)
    yield from from_example_files(repo, library.examples[:_MOST_EXAMPLE_FILES], importer)
    packages = [each for each in library.definitions if each.path in library.manifest.modules]
    yield from from_docstrings(repo, [*packages, *ranked], importer)
    suite = read_suite(repo, library.tests, ranked)
    yield from from_tests(suite, ranked, importer)
    uses = [*(block.code for _, _, block in documented), *(file.source.text for file in suite)]
    yield from Tour(ranked, uses).snippets(importer)
