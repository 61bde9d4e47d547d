"""Which words the library's own text has."""

import re
from collections.abc import Iterable
from functools import cache

from docagent.survey import Survey


def words_of(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in re.findall(r"\w+", text)}


class LibraryWords:
    def __init__(self, survey: Survey) -> None:
        library = survey.library
        self._files = [*filter(None, [survey.readme, library.manifest.file]), *library.sources]
        self._sources = library.sources
        self.text = cache(survey.text)

    def has(self, word: str, files: Iterable[str] | None = None) -> bool:
        return self.matches(word, rf"(?<!\w){re.escape(word)}(?!\w)", files)

    def matches(self, word: str, pattern: str, files: Iterable[str] | None = None) -> bool:
        """`word` is a part of any match, and is quicker to look for."""
        return any(word in text and re.search(pattern, text) for text in map(self.text, files or self._files))

    def is_bound(self, name: str, file: str, lines: slice) -> bool:
        """Whether these lines declare, import or assign it. A comment or a call that only names it does not count."""
        ways = (
            rf"^[ \t]*(?:[a-z()]+ +)*{name} *(?:[?!]?[:=,;<]|\(.*[{{:(,;] *$|$)",
            rf"^[ \t]*(?:from|import|export|pub use) .*\b{name}\b",
            rf"\b(?:def|fn|class|function) {name}\b",
            rf"\.{name}\b[\w ,.:\[\]|]* = ",
        )
        return any(name in line and re.search("|".join(ways), line) for line in self.text(file).split("\n")[lines])

    def is_set_from_outside(self, name: str) -> bool:
        """By its name in a string, or on an object that is not `self`."""
        return self.matches(name, rf"""["']{name}["']|(?<!self)(?<!this)\.{name} = """, self._sources)

    def is_convention(self, name: str) -> bool:
        """Whether the library looks for names by their start, as Django does with "clean_%s", or by "APP_"."""
        if prefix := re.match(r"[A-Z]+_(?=[A-Z])", name):
            return self.matches(prefix[0], rf"""["'`]{prefix[0]}["'`]""", self._sources)
        start = re.match(r"[a-z]+_|[a-z]+(?=[A-Z])", name)
        return start is not None and self.matches(start[0], rf"""["'`]{start[0]}(?:%s|\$?\{{|["'] *[+),])""")
