"""Mends links to files that have moved, and the links of a page that has moved itself."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from docagent.update.fix.edits import Edit, Place, is_now
from docagent.update.fix.history import History
from docagent.update.fix.repair import Repair, State

_DEFINITION = re.compile(r" *(?:\[.*\]|\.\. _.*):")


def follow_links(repair: Repair, history: History) -> None:
    if history.top:
        page = posixpath.normpath(f"{repair.context.repo.root.relative_to(history.top).as_posix()}/{repair.page}")
        repair.attempt_each(lambda: ([edit] for edit in _edits(repair.state, page, history)))


def _edits(state: State, page: str, history: History) -> Iterator[Edit]:
    """`page` is its path from the top of the checkout."""
    for link in dict.fromkeys(state.review.document.links):
        named, written = f"`{unquote(link.text)}`", re.split("[#?]", link.text)[0]
        is_faulty = any(each.line == link.line and named in each.message for each in state.review.findings)
        is_open = written and link.line not in state.kept_lines
        if is_faulty and is_open and (new := _new_link(unquote(written), page, history)):
            yield from _respelled(state, link.line, written, new)


def _respelled(state: State, number: int, old: str, new: str) -> Iterator[Edit]:
    spelling = re.compile(rf"""(?:(?<=[(<"'])|(?<=: ))(?:{re.escape(old)}|{re.escape(unquote(old))})(?![\w./-])""")
    quoted = quote(new, safe="/@+") if re.search(r"[\s()<>\"'%#?]", new) else new
    # A link that is defined apart from its use is reported at the use.
    definitions = [line for line in state.lines if _DEFINITION.match(line.text)]
    for line in (*state.lines_at(state.page, number), *definitions):
        for found in spelling.finditer(line.text):
            text = new if " " in found[0] else quoted
            yield Edit(Place(state.page, line, *found.span()), text, is_now(unquote(old), new))


def _new_link(link: str, page: str, history: History) -> str:
    for source in (page, *history.earlier_names(page)):
        old = posixpath.normpath(link[1:] if link.startswith("/") else posixpath.join(posixpath.dirname(source), link))
        if target := history.later_name(old):
            relative = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(page)}")
            is_dotted = link.startswith("./") and not relative.startswith("../")
            new = f"/{target}" if link.startswith("/") else f"./{relative}" if is_dotted else relative
            return "" if new == link else f"{new}/" if link.endswith("/") else new
    return ""
