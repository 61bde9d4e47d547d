"""What a language sees in an example's text. It reports these facts, and the gate judges them. Lines count from 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

NO_VALUE = object()


class Import(NamedTuple):
    line: int
    module: str  # As the code names it: "shop.cart", "@acme/dates/locale".
    name: str  # The name that it binds here, or "".
    path: str  # What that name stands for: the module, or the module, a dot and a member.
    source: str  # A statement that makes just this import.


class Use(NamedTuple):
    """A dotted name. In `load().rows`, whose start has no name, the first part is ""."""

    line: int
    column: int
    parts: tuple[str, ...]
    called: bool = False


class Comment(NamedTuple):
    line: int
    text: str  # Without the comment's sign.
    alone: bool  # No code shares its line.


class Place(NamedTuple):
    """The innermost statement around a position, as a run's `Progress` events name it."""

    function: str
    lines: range


@dataclass(frozen=True)
class Statement:
    """A top-level statement."""

    line: int
    source: str
    defines: frozenset[str] = frozenset()  # Names that later statements can see, imported ones included.
    uses: frozenset[str] = frozenset()  # Names that it takes from outside itself, less the language's own.
    changes: frozenset[str] = frozenset()  # Names whose objects it may change, by a call or an assignment.
    imports: tuple[Import, ...] = ()
    mentions: tuple[Use, ...] = ()
    replaces: tuple[Use, ...] = ()  # What it overwrites with a function or a mock.
    declares: tuple[str, ...] = ()  # Functions and classes that owe nothing to a base class or a decorator.
    words: frozenset[str] = frozenset()  # Every name that it brings into being, in any scope, and those in its strings.
    swallows: tuple[int, ...] = ()  # Lines that catch every error and show none.
    prints: tuple[int, ...] = ()  # The last line of each call that prints.
    is_import: bool = False
    is_expression: bool = False  # It has a value that a comment may give.
    is_binding: bool = False  # It names one value, which a comment may give.
    is_readable: bool = True
    is_elided: bool = False  # `...` or a comment stands in for some of its code.
    is_random: bool = False  # It draws random numbers itself.
    is_seeding: bool = False  # It makes later draws repeatable.
    reads_arguments: bool = False  # Those of its command line. Said only where a program's error does not tell.

    @property
    def lines(self) -> range:
        return range(self.line, self.line + self.source.count("\n") + 1)


@dataclass(frozen=True)
class Source:
    """One block's code, as the gate hands it to a toolchain."""

    index: int  # The block's position on the page.
    text: str  # A session has no prompts or output here. A file is whole, even if the block only changes it.
    tag: str
    statements: Sequence[Statement]
    filename: str = ""
    program: int | None = None  # Blocks with one number share their names. None for a file that is only saved.
    prompts: Sequence[range] = ()  # In a session, the lines that are typed at each prompt.
    supplied: Sequence[Import] = ()  # Imports that its page takes for granted.
    watched: frozenset[int] = frozenset()  # First lines of the statements whose value the gate wants to be told.
    options: Sequence[str] = ()  # Other tools' words on the block, such as `twoslash`.
    is_persons: bool = False  # It may be written for a bundler, a notebook or a test runner.

    @property
    def name(self) -> str:
        """What a run's events call it, unless it runs as a saved file."""
        return f"<block {self.index}>"


class Syntax(Protocol):
    tags: frozenset[str]  # Fence languages that mean this language.
    suffixes: tuple[str, ...]
    manifests: tuple[str, ...]  # Saved files that a toolchain is given too, with no statements: "Cargo.toml".
    prompts: tuple[str, str] | None  # Its interpreter's first prompt, and the one that continues a line.

    def statements(self, code: str) -> list[Statement]:
        """Of code that does not parse, as many as can be read, and the rest as statements that are not readable."""

    def comments(self, code: str) -> list[Comment]: ...

    def value(self, text: str) -> object:
        """What a literal stands for, as a Python value. `NO_VALUE` for any other text."""

    def place(self, statement: Statement, line: int, column: int) -> Place | None:
        """None if the language's runs report no `Progress`."""
