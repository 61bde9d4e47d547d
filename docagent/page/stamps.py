"""The record that a section carries of how it was written. It is a stored format: see docs/stamps.md."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote_plus, unquote, unquote_plus

from docagent.page.checksum import CHECKSUM_LENGTH, checksums, format_1_checksum
from docagent.page.document import Author

VERSION = 2
FINGERPRINT_LENGTH = 3
KNOWN_LENGTH = 2
REMEMBERED = ("language", "instructions", "topic", "translates")

_SETS = {"known": KNOWN_LENGTH, "pictures": CHECKSUM_LENGTH}
_TEXTS = ("library", "writer", "follows", "recipe", "instruction", "runtime", "source", "twin", "original", "due")
_CHECKSUMS = re.compile(rf"([\w/]{{{CHECKSUM_LENGTH}}})" * 2 + rf"((?:[\w/]{{{FINGERPRINT_LENGTH}}})*)", re.ASCII)
_DAMAGED = "this stamp is damaged. Restore it from git, or delete its line."


@dataclass(frozen=True)
class Format1:
    text: str  # One checksum for prose and code.
    names: dict[str, str]  # Definition path to fingerprint.
    writer: str
    recipe: str  # A digest of the language and instructions.
    known: tuple[str, ...]


@dataclass(frozen=True)
class Stamp:
    prose: str = ""
    code: str = ""
    names: frozenset[str] = frozenset()  # A fingerprint of each definition that the text uses.
    due: str = ""  # "yes" while the text waits to be written again.
    instruction: str = ""  # A digest of what the section's marker asked for.
    original: str = ""  # In a translation, the checksum of the prose that was translated.
    runtime: str = ""  # What made the output: "python3.13". A step that has none takes its page's.
    source: str = ""  # A digest of the library's files at that time.
    twin: str = ""  # The checksum of the code and output as another runtime gave them.
    # The rest speaks of the whole page, and stands only in a tutorial's first stamp, or in a README section's.
    is_first: bool = False
    library: str = ""  # The way from the page to its package, if it lies outside that.
    writer: str = ""  # "offline", or "" for a model.
    asked: dict[str, str] = field(default_factory=dict)  # The REMEMBERED options.
    follows: str = ""  # Those of them that came from the settings, joined by commas.
    recipe: str = ""  # In place of `asked`, where format 1 left only its digest.
    known: frozenset[str] = frozenset()  # Digests of the names that are not new.
    pictures: frozenset[str] = frozenset()  # Digests of the names of the pictures that docagent saved.
    format_1: Format1 | None = None  # Then all else is empty, until the updater has converted it.

    @classmethod
    def of(cls, body: str, **fields: Any) -> "Stamp":
        sums = checksums(body)
        return cls(sums.prose, sums.code, **fields)

    def author_of(self, body: str, saved: str) -> Author:
        """`saved` is the body as the page spells it."""
        if self.format_1:
            return Author.DOCAGENT if format_1_checksum(saved) == self.format_1.text else Author.PERSON
        now = checksums(body)
        if now.code != self.code and checksums(body, grouped=False).code != self.code:
            return Author.PERSON
        if now.prose == self.prose:
            return Author.DOCAGENT
        return Author.PERSON if now.code == checksums("").code else Author.BOTH

    def with_page_of(self, other: "Stamp") -> "Stamp":
        whole_page = ("is_first", "library", "writer", "asked", "follows", "recipe", "known", "pictures")
        return replace(self, **{name: getattr(other, name) for name in whole_page})

    def encode(self) -> str:
        words = [f"v{VERSION}"] if self.is_first else []
        words.append(self.prose + self.code + _joined(self.names))
        words += [f"{name}={_quoted(value)}" for name, value in self.asked.items()]
        words += [f"{name}={_quoted(value)}" for name in _TEXTS if (value := getattr(self, name))]
        words += [f"{name}={_joined(value)}" for name in _SETS if (value := getattr(self, name))]
        return " ".join(words)

    @classmethod
    def decode(cls, text: str) -> "Stamp":
        """Raises ValueError with a message for the user. Fields that a later release adds are passed over."""
        version = re.match(r"v([1-9]\d{0,5})(?: |$)", text)
        if version and int(version[1]) > VERSION:
            raise ValueError(f"a newer docagent wrote this stamp (format {version[1]}). Upgrade docagent.")
        words = text.split()[1:] if version else text.split()
        fields = dict(word.partition("=")[::2] for word in words)
        if version and version[1] == "1":
            return cls(format_1=_format_1(fields))
        sums = _CHECKSUMS.fullmatch(words[0]) if words else None
        if not sums:
            raise ValueError(_DAMAGED)
        values: dict[str, Any] = {name: unquote_plus(fields.get(name, "")) for name in _TEXTS}
        values |= {name: _pieces(fields.get(name, ""), length) for name, length in _SETS.items()}
        asked = {name: unquote_plus(fields[name]) for name in REMEMBERED if name in fields}
        names = _pieces(sums[3], FINGERPRINT_LENGTH)
        return cls(sums[1], sums[2], names, is_first=bool(version), asked=asked, **values)


def _format_1(fields: dict[str, str]) -> Format1:
    names = [name.partition(":") for name in fields.get("names", "").split(",") if name]
    known = tuple(filter(None, fields.get("known", "").split(",")))
    if not fields.get("text") or not all(colon for _, colon, _ in names):
        raise ValueError(_DAMAGED)
    fingerprints = {unquote(path): value for path, _, value in names}
    return Format1(fields["text"], fingerprints, fields.get("writer", ""), fields.get("recipe", ""), known)


def _joined(digests: Iterable[str]) -> str:
    return "".join(sorted(digests))


def _pieces(text: str, length: int) -> frozenset[str]:
    return frozenset(text[start : start + length] for start in range(0, len(text), length))


def _quoted(value: str) -> str:
    """One word that ends no comment in any format. Letters of every script stay as they are, to keep it short."""
    return re.sub(r"-(?!\w)|[^\w.,/-]", lambda found: quote_plus(found[0], errors="replace").replace("-", "%2D"), value)
