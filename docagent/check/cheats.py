"""Code of docagent's that would pass without showing the real library at work."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from docagent.check.blame import Blame, is_within
from docagent.check.words import LibraryWords
from docagent.languages.api import Library
from docagent.languages.facts import Statement
from docagent.run.installs import without_setup
from docagent.run.outcomes import Cause, Problem
from docagent.run.parts import Part, is_safe


class Cheats:
    def __init__(
        self, parts: Sequence[Part], library: Library, blame: Blame, words: LibraryWords, builtins: Collection[str]
    ) -> None:
        self._library, self._blame, self._words = library, blame, words
        self._allowed = {*builtins, *(word for part in parts for each in part.statements for word in each.words)}
        self._imported: set[str] = set()  # The library's names, in the program so far.

    def of(self, part: Part) -> Iterator[Problem]:
        if message := self._file_fault(part) or _only_prints(part):
            yield Problem(1, message, Cause.CHEAT)
        imported = set() if part.filename else self._imported
        for statement in part.statements:
            for line, message in self._in_statement(statement, imported):
                if own := part.own_line(line):
                    yield Problem(own, message, Cause.CHEAT)
            imported |= {each.name for each in statement.imports if is_within(each.path, self._blame.modules)}

    def _in_statement(self, statement: Statement, imported: set[str]) -> Iterator[tuple[int, str]]:
        definitions = self._library.definitions
        for line in statement.swallows:
            yield line, "this swallows every error: catch the one that you mean, and show it"
        for use in statement.replaces:
            if use.parts[0] in imported or is_within(".".join(use.parts), self._blame.modules):
                yield use.line, "this mocks or patches the library: use the real one"
        for name in statement.declares:
            namesakes = [each for each in definitions if each.name == name and each.exported and not each.owner]
            # An inner module may well have a `Root` or a `User`, as any program does.
            paths = {path for each in namesakes for path in (each.path, *each.aliases)}
            is_well_known = name[0].isupper() and any(f"{top}.{name}" in paths for top in self._blame.modules)
            if name in imported or is_well_known or (namesakes and not self._blame.imports):
                yield statement.line, f"this defines its own `{name}`: import the library's, or choose another name"
        used = [(use.line, name) for use in statement.mentions for name in use.parts[1:]]
        ours = [each for each in statement.imports if is_within(each.path, self._blame.modules)]
        used += [(each.line, name) for each in ours for name in re.split(r"[./]", each.path)[1:]]
        for line, name in dict.fromkeys(used):
            is_private = (name.startswith(("_", "~")) and not name.endswith("_")) or name in self._library.internal
            if is_private and name not in self._allowed and self._is_librarys_secret(name):
                yield line, f"`{name}` is private: use only the public API"

    def _is_librarys_secret(self, name: str) -> bool:
        library = self._library
        is_public = any(each.name == name for each in library.definitions)
        return not is_public and (
            self._words.has(name, library.sources) or any(name in file for file in library.sources)
        )

    def _file_fault(self, part: Part) -> str:
        name = part.filename
        if name and not is_safe(name):
            return f"`{name}` is outside the reader's folder: use a relative name"
        path = PurePosixPath(name or ".")
        if part.source and name and path.parts[0].removesuffix(path.suffix) in self._library.manifest.modules:
            can_hide = any(source.endswith(path.suffix) for source in self._library.sources)
            return (
                f"`{name}` would hide the library itself: choose another name"
                if can_hide and path.suffix == ".py"
                else ""
            )
        return ""


def _only_prints(part: Part) -> str:
    """Whether all that the example does is print text that it spells out."""
    commands = [text for entry in part.entries if entry.is_command and (text := without_setup(entry.text))]
    is_echo = (text.startswith(("echo ", "printf ")) and not set(text) & set("|>$`;&") for text in commands)
    statements = [each for each in part.statements if not each.is_import]
    own = {name for each in statements if not each.imports for name in each.defines}
    is_plain = all(each.uses <= own and not each.imports and not _calls_more(each) for each in statements)
    only_prints = any(each.prints for each in statements) and is_plain and not part.filename
    if (commands and all(is_echo)) or (only_prints and not commands):
        return "this only prints text that it spells out: print what the library returns"
    return ""


def _calls_more(statement: Statement) -> bool:
    return sum(use.called for use in statement.mentions) > len(statement.prints)
