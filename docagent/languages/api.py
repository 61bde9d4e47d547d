"""The one model of a library that every language fills. Files are relative to the root; lines count from 1."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Kind = Literal["module", "class", "function", "method", "property", "constant", "type"]
Origin = Literal["readme", "example", "doc", "docstring", "test"]
CALLABLE: tuple[Kind, ...] = ("class", "function", "method")

# The tags of TSDoc, JSDoc, TypeDoc and Sphinx.
_INTERNAL = re.compile(r"(?<!\S)(?:@(?:internal|private|ignore|hidden|api private)\b|:meta private:)")
_LONGEST_COMMENT = 12
_LONGEST_SIGNATURE = 300


@dataclass(frozen=True)
class Manifest:
    name: str  # As its registry knows it.
    file: str = ""
    version: str = ""
    description: str = ""
    install: str = ""  # The command that installs it.
    runtime: str = ""  # For readers: "Python 3.10 or newer".
    running: str = ""  # The command that runs an example saved under the name that ends it: "npx tsx main.mts".
    example_file: str = ""  # That name, where the command does not end with it.
    new_project: str = ""  # The command that `install` needs before it, in an empty folder.
    runtime_range: str = ""  # As declared: ">=3.10".
    dependencies: tuple[str, ...] = ()
    extras: dict[str, tuple[str, ...]] = field(default_factory=dict)  # Normalized name to what it adds.
    groups: tuple[tuple[str, ...], ...] = ()  # What only its own tests, docs and tools need.
    commands: dict[str, str] = field(default_factory=dict)  # Name to entry point.
    links: dict[str, str] = field(default_factory=dict)
    source_roots: tuple[str, ...] = ()  # Folders that imports resolve from; "" is the root.
    renamed: dict[str, str] = field(default_factory=dict)  # A package to its folder, where their names differ.
    modules: tuple[str, ...] = ()  # Top-level names that users import.

    def outgrows(self, runtime: str) -> bool:
        """Whether it asks for a newer runtime than one such as "node20"."""
        wanted, given = (list(map(int, re.findall(r"\d+", each))) for each in (self.runtime, runtime))
        return bool(given) and given < wanted[: len(given)]


class Definition(NamedTuple):
    name: str  # "dump"
    path: str  # How users reach it: "marshmallow.Schema.dump". Unique in a library.
    kind: Kind
    file: str
    start: int
    end: int
    signature: str  # One line, as the language declares it: "def dump(self, obj, *, many=None)".
    doc: str = ""
    owner: str = ""  # The path of the class that it belongs to.
    aliases: tuple[str, ...] = ()  # Other paths that reach it.
    bases: tuple[str, ...] = ()  # Paths of its base classes, or an instance's class; a bare name if not the library's.
    exported: bool = False  # The author re-exported or listed it on purpose.
    opening: str = ""  # The first line of its body, which stands in where there is no doc.
    operators: tuple[str, ...] = ()  # The syntax that a class supports: "|", "[]", "with".
    returns: str = ""  # The class that it gives, where the signature does not say; "Self" for its receiver.
    deprecated: bool = False  # By a decorator. Its doc may say so too.

    def placed(self, module: str, file: str) -> "Definition":
        """For one that was read from a file's text alone, so that its paths lack their first part."""
        return self._replace(path=f"{module}.{self.path}", owner=self.owner and f"{module}.{self.owner}", file=file)


def excerpt_start(comment: int, declaration: int) -> int:
    """Of these two lines. A long comment would crowd the declaration itself out of an excerpt."""
    return comment if declaration - comment <= _LONGEST_COMMENT else declaration


def on_one_line(signature: str) -> str:
    """Without its `//` comments, and the commas and spaces that only served its layout."""
    words = re.sub(r"(?m)(?:^|\s)//.*", "", signature).split()
    line = re.sub(r"(?<=[(<]) |,? (?=[)>])|,(?= })", "", " ".join(words)).rstrip(" ,;")
    return line if len(line) <= _LONGEST_SIGNATURE else f"{line[:_LONGEST_SIGNATURE]}…"


def without_internal(found: Iterable[Definition]) -> tuple[tuple[Definition, ...], frozenset[str]]:
    """Those that no tag hides, and the names that only hidden ones have. An owner comes before its members."""
    public: list[Definition] = []
    hidden: dict[str, str] = {}
    for each in found:
        if each.owner in hidden or (("@" in each.doc or ":meta" in each.doc) and _INTERNAL.search(each.doc)):
            hidden[each.path] = each.name
        else:
            public.append(each)
    return tuple(public), frozenset(hidden.values()).difference(each.name for each in public)


@dataclass(frozen=True)
class Library:
    language: str  # Its key in the registry.
    manifest: Manifest
    definitions: tuple[Definition, ...]  # Public ones only.
    sources: tuple[str, ...]
    tests: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    imports: dict[str, tuple[str, ...]] = field(default_factory=dict)  # Source file to the source files it imports.
    everyday: frozenset[str] = frozenset()  # Methods of the language's own types: a call to one proves little.
    internal: frozenset[str] = frozenset()  # Names that look public, and are tagged as not.
    damage: tuple[str, ...] = ()  # "file:line: fault" for each source file whose definitions may be misread.
