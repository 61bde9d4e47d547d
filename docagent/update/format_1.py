"""Converts what a page of stamp format 1 holds. It takes no model, and changes no prose."""

import posixpath
import re
from dataclasses import replace
from urllib.parse import unquote

from docagent.cache import digest
from docagent.languages.api import Definition
from docagent.page import parse
from docagent.page.checksum import short_hash
from docagent.page.stamps import FINGERPRINT_LENGTH, Format1, Stamp
from docagent.repo import Repo
from docagent.settings import Options
from docagent.survey import Survey
from docagent.update import names, recipe

_SOURCE_LINE = re.compile(r"\n+(?:Source:|ソース:)(?:\s*\[`[^`]+`\]\([^)\s]+\),?)+\s*\Z")
_LANGUAGES = (
    *("English", "Japanese", "Chinese", "Korean", "Spanish", "Portuguese", "French", "German", "Italian", "Russian"),
    *("ja", "日本語"),
)


def page_record(old: Format1, options: Options, instruction: str) -> Stamp:
    """Format 1 kept only a digest of the language and instructions. Where no guess fits that, the digest stays."""
    known = frozenset(names.known_digest(each) for each in old.known if re.fullmatch("[0-9a-f]{4}", each))
    record = Stamp(is_first=True, writer="offline" if old.writer == "offline" else "", known=known)
    for language in (options.language, *_LANGUAGES):
        for instructions in (options.instructions, ""):
            if old.recipe == recipe.format_1_digest(language, f"{instructions} {instruction}"):
                # Only the command line can have given a language that the settings do not.
                given = options.given if language == options.language else (*options.given, "language")
                given = given if language != Options.language else options.given
                then = replace(options, language=language, instructions=instructions, topic="", given=given)
                return recipe.recorded(then, record)
    return replace(record, recipe=old.recipe)


def fingerprints(old: Format1, used: list[Definition], survey: Survey) -> frozenset[str]:
    """A name that has changed since gets a fingerprint that nothing has, so that its step is still stale."""
    changed = [path for path, then in old.names.items() if then not in map(_fingerprint, survey.resolve(path))]
    unchanged = [names.fingerprint(each) for each in used if each.path not in changed]
    return frozenset([*unchanged, *(short_hash([path], FINGERPRINT_LENGTH) for path in changed)])


def without_source_line(text: str) -> str:
    """Steps of that format end with links to the source, which a revised step does not keep."""
    return _SOURCE_LINE.sub("", text).strip()


def has_dead_source_link(text: str, page: str, repo: Repo) -> bool:
    links = parse("".join(_SOURCE_LINE.findall(text))).links
    return not all(repo.exists(posixpath.join(posixpath.dirname(page), unquote(link.text))) for link in links)


def _fingerprint(definition: Definition) -> str:
    return digest(definition.signature, definition.doc.split())[:6]
