"""Documentation pages: reading and writing them in each format, and docagent's stamped sections."""

from docagent.page.document import Document
from docagent.page.includes import ReadFile


def parse(
    text: str,
    suffix: str = ".md",
    *,
    file: str = "The page",
    prose: bool = True,
    ours: bool = False,
    include: ReadFile | None = None,
) -> Document:
    """Read a page. `prose=False` is quicker, and finds only the blocks.

    `ours` says that docagent wrote the text, as it did what stands between its markers. There a plain fence that
    follows code is that code's output.

    Included files come only through `include`, and `file` must then be the page's path in the repository.

    A page past the limits on size or nesting raises InputError, which names it as `file`.
    """
    from docagent.page.collector import Collector
    from docagent.page.formats import format_of
    from docagent.page.limits import check_size

    check_size(text, file, suffix)
    collector = Collector(file, prose, ours, include)
    format_of(suffix).read(text, collector)
    return collector.document(text)


def parse_comment(text: str, file: str, line: int, language: str) -> Document:
    """Read the examples of a doc comment that starts at this line of a source file."""
    from docagent.page.collector import Collector
    from docagent.page.formats import read_comment

    collector = Collector(file, wants_prose=False)
    read_comment.read(text, collector, line, language)
    return collector.document(text)
