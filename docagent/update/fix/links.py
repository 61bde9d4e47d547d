"""Mends links to files that have moved, and the links of a page that has moved itself."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from docagent.update.fix.edits import Edit, Place, is_now
from docagent.update.fix.history import History
from docagent.update.fix.repair import Repair


def follow_links(repair: Repair, history: History) -> None:
    if history.top and not repair.attempt(list(_edits(repair, history))):
        # A link whose heading is gone as well must not hold back the others.
        while any(repair.attempt([edit]) for edit in list(_edits(repair, history))):
            pass


def _edits(repair: Repair, history: History) -> Iterator[Edit]:
    assert history.top
    state = repair.state
    page = posixpath.normpath(f"{repair.context.repo.root.relative_to(history.top).as_posix()}/{state.page}")
    for link in dict.fromkeys(state.review.document.links):
        is_faulty = any(
            each.line == link.line and f"`{unquote(link.text)}`" in each.message for each in state.review.findings
        )
        written = re.split("[#?]", link.text)[0]
        if not (
            is_faulty and link.line not in state.kept_lines and (new := _new_link(unquote(written), page, history))
        ):
            continue
        # A link that is defined apart from its use is reported at the use.
        spelling = re.compile(
            rf"""(?:(?<=[(<"'])|(?<=: ))(?:{re.escape(written)}|{re.escape(unquote(written))})(?![\w./-])"""
        )
        lines = range(1, state.review.document.text.count("\n") + 2)
        definitions = [
            each
            for at in lines
            for each in state.lines_at(state.page, at)
            if re.match(r" *(?:\[.*\]|\.\. _.*):", each.text)
        ]
        for line in (*state.lines_at(state.page, link.line), *definitions):
            for found in spelling.finditer(line.text):
                text = new if " " in found[0] else quote(new, safe="/@+") if re.search(r"[\s()<>\"'%#?]", new) else new
                yield Edit(Place(state.page, line, *found.span()), text, is_now(unquote(written), new))


def _new_link(link: str, page: str, history: History) -> str:
    for source in (page, *history.earlier_names(page)) if link else ():
        old = posixpath.normpath(link[1:] if link.startswith("/") else posixpath.join(posixpath.dirname(source), link))
        if target := history.later_name(old):
            relative = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(page)}")
            is_dotted = link.startswith("./") and not relative.startswith("../")
            new = f"/{target}" if link.startswith("/") else f"./{relative}" if is_dotted else relative
            return "" if new == link else f"{new}/" if link.endswith("/") else new
    return ""
