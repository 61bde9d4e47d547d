"""The line that ends a step with links to the source that it teaches."""

import posixpath
import re
from collections.abc import Sequence
from urllib.parse import unquote

from docagent.languages.api import Definition
from docagent.page import parse
from docagent.page.markdown import inline_code
from docagent.repo import Repo
from docagent.update.phrases import PHRASES, link_from, phrase

MOST_LINKS = 3
_LABELS = "|".join(re.escape(phrases["source"]) for phrases in PHRASES.values())
_LINE = re.compile(rf"\n+(?:{_LABELS})(?:\s*\[`[^`]+`\]\([^)\s]+\),?)+\s*\Z")


def with_source_links(text: str, definitions: Sequence[Definition], page: str, language: str) -> str:
    # No line numbers: any edit above a definition would make them wrong, or make the page stale.
    links = [f"[{inline_code(short_name(each))}]({link_from(page, each.file)})" for each in definitions[:MOST_LINKS]]
    return f"{text.rstrip()}\n\n{phrase('source', language)} {', '.join(links)}" if links else text


def without_source_links(text: str) -> str:
    return _LINE.sub("", text).strip()


def has_dead_source_link(text: str, page: str, repo: Repo) -> bool:
    links = parse("".join(_LINE.findall(text))).links
    return not all(repo.exists(posixpath.join(posixpath.dirname(page), unquote(link.text))) for link in links)


def short_name(definition: Definition) -> str:
    return f"{definition.owner.rpartition('.')[2]}.{definition.name}".lstrip(".")
