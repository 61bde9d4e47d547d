"""Adds marked sections for what a README does not cover yet."""

import re

from docagent.errors import InputError
from docagent.page import parse
from docagent.page.document import Heading
from docagent.page.edits import lines_of
from docagent.page.markdown import escape
from docagent.page.sections import Section, split

# Each kind's heading, and the headings under which people write the same thing.
_SECTIONS = {
    "install": ("Install", r"install|set ?up|getting started|インストール|安装"),
    "quickstart": ("Quickstart", r"quick ?start|usage|example|getting started|how to use|使い方|使用"),
    "api": ("API", None),
}
_CLOSING_HEADING = re.compile(r"\W*(licen[sc]e|contribut|credits|acknowledg|authors|ライセンス)", re.IGNORECASE)


def with_markers(text: str, name: str, *, title: str) -> str:
    """A README that has any marked section is as its authors want it."""
    if _has_sections(text, name):
        return text
    text = text if text.strip() else f"{text}# {escape(title)}\n"
    headings = parse(text).headings
    closing = _first_closing(headings)
    lines = lines_of(text)
    at = closing.line - 1 if closing else len(lines)
    before, after = "".join(lines[:at]), "".join(lines[at:])
    gap = "\n" * max(0, 2 - (len(before) - len(before.rstrip("\n"))))
    sections = _new_sections(headings, closing.level if closing else 2)
    marked = before + gap + sections + (f"\n{after}" if after else "")
    if not _has_sections(marked, name):
        raise InputError(f"{name} ends inside a code fence or HTML block. Close it, and run again.")
    return marked


def _has_sections(text: str, name: str) -> bool:
    return any(isinstance(part, Section) for part in split(text, name))


def _first_closing(headings: tuple[Heading, ...]) -> Heading | None:
    return next((each for each in headings[1:] if each.level <= 2 and _CLOSING_HEADING.match(each.text)), None)


def _new_sections(headings: tuple[Heading, ...], level: int) -> str:
    titles = "\n".join(heading.text for heading in headings)
    return "\n".join(
        f"{'#' * level} {title}\n\n<!-- docagent:begin {kind} -->\n<!-- docagent:end -->\n"
        for kind, (title, covered) in _SECTIONS.items()
        if not (covered and re.search(covered, titles, re.IGNORECASE))
    )
