"""What a model reads before its first turn."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from docagent.languages.api import Definition, Manifest

PartKind = Literal["readme", "files", "changes", "addresses", "index", "source", "usage"]


class Part(NamedTuple):
    file: str  # "" for a part that is not quoted from one file.
    start: int
    end: int
    kind: PartKind
    tokens: int
    why: str
    text: str  # Masked.
    name: str = ""  # The definition that it is the source of.


@dataclass(frozen=True)
class Reading:
    text: str  # Masked, exactly as the model gets it.
    tokens: int
    budget: int
    parts: tuple[Part, ...]
    taught: list[Definition]  # In teaching order.
    reasons: dict[str, str]  # Why each is taught, by path.
    manifest: Manifest
    whole: bool  # It holds all the source.
    hidden: int  # How many committed files an ignore rule hides.

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(part.file for part in self.parts if part.file))
