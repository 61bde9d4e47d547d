"""What a documentation page holds, whichever markup it is written in. Lines count from 1."""

from dataclasses import dataclass, field
from enum import StrEnum

Origin = tuple[str | None, int]  # An included file, or None for the page, and a line of it.


class Author(StrEnum):
    """Who wrote a text. docagent's own must be exactly true; a person's may leave things out."""

    DOCAGENT = "docagent"
    PERSON = "person"
    BOTH = "both"  # docagent's code and output, under prose that a person edited.


class Mark(StrEnum):
    SKIP = "skip"
    RAISES = "raises"  # The block shows an error on purpose.
    SETUP = "setup"  # Hidden from readers.
    FRESH = "fresh"  # Starts a new program; saved files stay.
    APPEND = "append"  # The reader adds these lines to the end of the block's file.
    SHOWN = "shown"  # Checked as far as it can be, and not run.


@dataclass(frozen=True)
class ShownOutput:
    """A block of its own that shows what the code before it prints."""

    text: str
    line: int
    span: range
    needs_no_mark: bool = field(default=False, compare=False)  # Its place alone says that it is output.


@dataclass(frozen=True)
class Block:
    code: str
    tag: str  # The fence's language in lower case, or "". An output fence that follows no code has "output".
    line: int = 1  # Where the code starts.
    span: range = range(0)  # The lines of the whole block, fences included.
    filename: str | None = None  # The reader saves the block under this name.
    marks: frozenset[Mark] = frozenset()
    stdin: str = ""
    shown: ShownOutput | None = None
    before: str = ""  # The caption, or else the paragraph just above the block.
    hidden_name: bool = False  # Only a mark gives `filename`, so no reader sees it.
    suggested_name: str | None = None  # A guess from the prose or a first-line comment, where no mark names a file.
    file: str | None = None  # The included file that holds the code. `line` counts in it, and `span` in the page.
    group: str = ""  # Blocks of one group share a program, apart from the rest of the page.
    options: tuple[str, ...] = ()  # Other tools' words, such as `twoslash` or `+ELLIPSIS`. A notebook's has `cell`.
    value: ShownOutput | None = None  # What a notebook shows for the cell's last expression.
    scope: tuple[str, ...] = ()  # Imports that its surroundings make for it, as a module does for its docstrings.
    data_files: tuple[tuple[str, str], ...] = ()  # Those that it names, each with its path in the repository.
    above: str = ""  # The reader adds the block to its file, above the line that holds this text.
    replacing: str = ""  # The block takes the place of the statement or definition that holds this text.
    origins: tuple[Origin, ...] = ()  # Of each line of the code, if includes put some there.

    def place_of(self, line: int) -> Origin:
        """The file and line that hold a line of the code, which counts from 1."""
        file, number = self.origins[line - 1] if 0 < line <= len(self.origins) else (None, self.line + line - 1)
        return file or self.file, number


@dataclass(frozen=True)
class Mention:
    """Inline code, or a link's target."""

    text: str
    line: int
    is_reference: bool = field(default=False, compare=False)  # A site's builder is to link it to a definition.


@dataclass(frozen=True)
class Heading:
    text: str
    level: int
    line: int


@dataclass(frozen=True)
class Document:
    text: str
    blocks: tuple[Block, ...]
    names: tuple[Mention, ...]
    links: tuple[Mention, ...]
    headings: tuple[Heading, ...]
    anchors: frozenset[str]
    unknown_marks: tuple[Mention, ...] = ()  # Words in a `docagent:` comment that mean nothing, such as a typo.
    images: tuple[Mention, ...] = ()  # They are among the links too.
    unread: tuple[Mention, ...] = ()  # Examples that could not be read. The text is the reason.
