"""What recent versions broke or deprecated. A model remembers an older version, and would teach that."""

import re
from collections.abc import Iterator
from itertools import islice
from math import inf

from docagent.languages.layout import is_history, with_role
from docagent.repo.secrets import mask
from docagent.survey import Survey
from docagent.survey.ranking import is_deprecated

_PAGES_READ = 3
_SERIES_SHOWN = 3  # Such as 2.4, 2.3 and 2.0.
_WELL_KNOWN = 150
_DEPRECATED_NAMED = 12
_LONGEST_ITEM = 240

_PROSE = re.compile(r"\.(?:mdx?|rst|txt)$|^\w+$", re.I)
_VERSION = re.compile(r"\d+(?:\.\d+)+|[Uu]nreleased")
_PASSAGE = re.compile(r"\n\s*\n|\n(?= *[-*+#]+ )|(?<=[=~^-]{3})\n")
_HEADING = re.compile(r"#+ .*|.*\n[=~^-]{3,}|\*\*[^*\n]*\*\*:?|[\w .()-]{,30}:")
_BREAKING = re.compile(
    r"breaking|incompatib|deprecat|\bremov(?:ed?|als?)\b|renamed?\b|"
    r"no longer (?:support|accept|allow|export|avail)|now (?:requir|default)",
    re.I,
)
_MENDING = re.compile(r"\W*(?:bug ?)?fix", re.I)  # "Fixed: `load` no longer crashes" breaks nobody's code.
_MARKUP = re.compile(
    r"^[-*+] |\(?(?::\w+:`#?\d+`|\[?#\d+\]?(?:\(http[^)]*\))?)[,)]?|:[\w:]+:(?=`)|\(http[^)]*\)|(?<=`)~"
)


def recent_changes(survey: Survey) -> list[str]:
    """Lines, the most important first: deprecated names, then changes to well known names, then others."""
    pages = sorted(filter(is_history, with_role(filter(_PROSE.search, survey.files), "source", "doc")), key=_page_order)
    major = int(re.sub(r"\D.*", "", survey.library.manifest.version) or 0)
    items = [item for page in pages[:_PAGES_READ] for item in _breaking_items(page, survey.text(page), major)]
    series = sorted({_numbers(version)[:2] for version, _ in items}, reverse=True)[:_SERIES_SHOWN]
    known = {definition.name for definition in survey.ranked[:_WELL_KNOWN]}
    items = [item for item in dict.fromkeys(items) if _numbers(item[0])[:2] in series]
    items.sort(key=lambda item: (not known.isdisjoint(_code_words(item[1])), _numbers(item[0])), reverse=True)
    retired = [each.path for each in islice(filter(is_deprecated, survey.ranked), _DEPRECATED_NAMED)]
    lines = [f"{version}: {text}" for version, text in items]
    return [f"Deprecated: {', '.join(retired)}", *lines] if retired else lines


def _page_order(page: str) -> tuple[int, list[int]]:
    """Those nearest the root first. Of pages for one version each, the newest feature releases."""
    numbers = re.findall(r"\d+", page.rpartition("/")[2])
    if not numbers:
        return page.count("/"), [len(page)]
    return page.count("/") + len(numbers[2:]) - numbers[2:].count("0"), [-int(number) for number in numbers]


def _breaking_items(page: str, text: str, major: int) -> Iterator[tuple[str, str]]:
    """Each item that names some code and says, or stands under a heading that says, that it changed for the worse."""
    version, heading = "".join(_VERSION.findall(page)[:1]), ""
    for passage in map(str.strip, _PASSAGE.split(text)):
        if _HEADING.fullmatch(passage):
            heading = passage
            found = None if _VERSION.search(page) else _VERSION.search(passage)
            # "Python 3.14" in a heading is no version of a library that is at 2.1.
            if found and not (major and major < _numbers(found[0])[0] < inf):
                version = found[0]
        elif version and "`" in passage and "```" not in passage and _BREAKING.search(f"{heading} {passage}"):
            item = " ".join(_MARKUP.sub("", mask(passage)).replace("``", "`").split())
            if "`" in item and not (
                _MENDING.match(heading) or _MENDING.match(item) or item.startswith("..") or item.endswith(":")
            ):
                yield version, item if len(item) <= _LONGEST_ITEM else item[:_LONGEST_ITEM].rpartition(" ")[0] + "…"


def _numbers(version: str) -> tuple[float, ...]:
    return tuple(map(float, version.split("."))) if version[0].isdigit() else (inf,)


def _code_words(item: str) -> list[str]:
    return re.findall(r"\w+", " ".join(item.split("`")[1::2]))
