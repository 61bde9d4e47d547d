"""The record that a section carries of how it was written. It is a stored format: see docs/readme-sections.md."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from docagent.page.checksum import checksum

__all__ = ["Stamp", "checksum"]

VERSION = 1
_DAMAGED = "this stamp is damaged. Restore it from git, or delete its line."


@dataclass(frozen=True)
class Stamp:
    text: str  # The checksum of the section's text.
    names: dict[str, str] = field(default_factory=dict)  # Definition path to fingerprint.
    writer: str = ""
    recipe: str = ""  # A digest of the language and instructions.
    known: frozenset[str] = frozenset()  # Digests of names that are not new; only on an intro.

    def encode(self) -> str:
        fields = {
            "text": _quote(self.text),
            "writer": _quote(self.writer),
            "recipe": _quote(self.recipe),
            "names": ",".join(f"{_quote(path)}:{_quote(value)}" for path, value in sorted(self.names.items())),
            "known": ",".join(map(_quote, sorted(self.known))),
        }
        return " ".join([f"v{VERSION}", *(f"{key}={value}" for key, value in fields.items() if value)])

    @classmethod
    def decode(cls, text: str) -> "Stamp":
        """Raises ValueError with a message for the user. Fields that a later release adds are passed over."""
        version = re.match(r"v([1-9]\d{0,5}) ", text + " ")
        if version and int(version[1]) > VERSION:
            raise ValueError(f"a newer docagent wrote this stamp (format {version[1]}). Upgrade docagent.")
        fields = dict(word.partition("=")[::2] for word in text.split())
        names = [name.partition(":") for name in fields.get("names", "").split(",") if name]
        if not version or not fields.get("text") or not all(colon for _, colon, _ in names):
            raise ValueError(_DAMAGED)
        return cls(
            text=unquote(fields["text"]),
            names={unquote(path): unquote(value) for path, _, value in names},
            writer=unquote(fields.get("writer", "")),
            recipe=unquote(fields.get("recipe", "")),
            known=frozenset(unquote(known) for known in fields.get("known", "").split(",") if known),
        )


def _quote(value: str) -> str:
    """ASCII with no space, separator or double hyphen, so that it fits an HTML comment in any encoding."""
    return re.sub(r"(?<=-)-|-$", "%2D", quote(value, safe="/@$"))
