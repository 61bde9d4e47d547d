"""Adds marked sections for what a README does not cover yet, where a reader would look for them."""

import re
from collections.abc import Sequence

from docagent.errors import InputError
from docagent.page import parse
from docagent.page.document import Block, Heading
from docagent.page.edits import lines_of
from docagent.page.markdown import escape
from docagent.page.sections import Section, split

# The headings under which people write each part of a README.
_OPENING = re.compile(
    r"(?i)\W*(about|overview|intro|summary|description|why|what|motivation|background|(key |main )?features|highlights"
    r"|(table of )?contents|status|demo|sponsors|(pre)?requi|概要|特徴|简介)"
)
_INSTALL = re.compile(r"(?i)install|set ?up|getting started|インストール|安装")
_USAGE = re.compile(r"(?i)quick ?start|usage|example|getting started|how to use|使い方|使用")
_INSTALL_COMMAND = re.compile(r"\b(pip3?|pipx|uv|poetry|conda|p?npm|yarn|bun|cargo|go) (install|add|get|i) +\w")
_EXAMPLE_TAGS = ("python", "py", "pycon", "javascript", "js", "typescript", "ts", "go", "rust")
_API = re.compile(r"(?i)\W*api( reference)?\W*$")
_LICENCE = re.compile(r"(?i)\W*(\w+ ){0,2}(licen[sc](e|ing)|copyright|ライセンス|许可)")
_CLOSING = re.compile(
    r"(?i)\W*((how to )?contribut|credits|acknowledg|thanks|authors?\b|maintainers|change ?log|release notes|roadmap"
    r"|development|(running (the )?)?tests|donat|sponsor|support\W*$|community|links"
    r"|see also|related|alternatives|cit(ing|ation))"
)


def with_markers(text: str, name: str, *, title: str) -> str:
    """A README that has any marked section is as its authors want it."""
    if _sections_in(text, name):
        return text
    text = text if text.strip() else f"{text}# {escape(title)}\n"
    document, lines = parse(text), lines_of(text)
    headings = document.headings
    has_title = bool(headings) and not any(each.match(headings[0].text) for each in (_INSTALL, _USAGE, _LICENCE))
    below = headings[1:] if has_title else headings
    level = min((heading.level for heading in below), default=2)
    places = _places(below, level, document.blocks, end=len(lines) + 1)
    has_api = any(_API.match(heading.text) for heading in below)
    titles = {"install": "Install", "quickstart": "Quickstart", "api": "API at a glance" if has_api else "API"}
    for kind, line in reversed(places.items()):
        before, after = "".join(lines[: line - 1]), "".join(lines[line - 1 :])
        gap = "\n" * max(0, 2 - (len(before) - len(before.rstrip("\n")))) if before else ""
        section = f"{'#' * level} {titles[kind]}\n\n<!-- docagent:begin {kind} -->\n<!-- docagent:end -->\n"
        lines = lines_of(before + gap + section + (f"\n{after}" if after else ""))
    marked = "".join(lines)
    if _sections_in(marked, name) < len(places):
        raise InputError(f"{name} ends inside a code fence or HTML block. Close it, and run again.")
    return marked


def _sections_in(text: str, name: str) -> int:
    return sum(isinstance(part, Section) for part in split(text, name))


def _places(headings: Sequence[Heading], level: int, blocks: Sequence[Block], end: int) -> dict[str, int]:
    """The line that each missing kind goes above, in the order of the page."""
    chapters = [heading for heading in headings if heading.level == level]
    licence = next((each.line for each in headings if _LICENCE.match(each.text)), end)
    installs = [each.line for each in headings if _INSTALL.search(each.text)]
    usages = [each.line for each in headings if _USAGE.search(each.text)]
    # Many READMEs show both under other headings, or under none.
    installs = installs or [block.line for block in blocks if _INSTALL_COMMAND.search(block.code)]
    usages = usages or [block.line for block in blocks if block.tag in _EXAMPLE_TAGS]

    def first_after(line: int, candidates: Sequence[Heading]) -> int:
        return min([licence, *(each.line for each in candidates if each.line > line)])

    start = first_after(0, [each for each in chapters if not _OPENING.match(each.text)])
    after_install = first_after(installs[0], chapters) if installs else start
    places = {} if installs else {"install": start}
    if not usages:
        places["quickstart"] = after_install
    closing = [each for each in chapters if _CLOSING.match(each.text) or _API.match(each.text)]
    return places | {"api": first_after(max([after_install - 1, *usages[:1]]), closing)}
