"""The part of a README that says what the library is and shows how to use it."""

import re
from itertools import groupby

from docagent.model import tokens
from docagent.page.console import is_console
from docagent.plan.excerpts import count_within, quoted
from docagent.plan.reading import Part
from docagent.repo.secrets import mask
from docagent.survey import Survey
from docagent.survey.pages import read_page

_NAMES_SOUGHT = 300
_BOILERPLATE = re.compile(
    r"licen[cs]e|contribut|donat|sponsor|backer|fund|^support$|change ?log|release|credit|acknowledg|thanks"
    r"|authors?$|conduct|^security$|^links|contents|community|citation|citing|maintainer|enterprise|star history"
    r"|development|benchmark",
    re.I,
)
_DECORATION = re.compile(
    r"\s*(?:\[?!\[|</?(?:a|p|div|img|h\d|picture|source|br|details)\b|<!--|\[[^\]]+\]: |\.\. (?:_|\||image|figure|raw)"
    r"|:(?:target|alt|align|width):|\|[\w -]+\|(?: \|[\w -]+\|)*\s*$|[-*] \[.*\]\(#|(?:src|alt|href)=)"
)


def readme_part(survey: Survey, limit: int, *, with_prose: bool = True) -> Part | None:
    """The opening, then examples that use the API, then other prose, as far as they fit, in the page's order."""
    if survey.readme is None:
        return None
    text = mask(survey.text(survey.readme))
    lines = text.split("\n")
    room = limit - tokens.count(quoted(survey.readme, ""))
    kept: dict[range, str] = {}
    for group in _passages(survey, survey.readme, text, with_prose):
        bodies = {
            each: "\n".join(lines[each.start - 1 : each.stop - 1]).strip("\n") for each in group if each not in kept
        }
        if cost := count_within("".join(f"{body}\n\n" for body in bodies.values()), room):
            kept |= bodies
            room -= cost
    if not kept:
        return None
    order = sorted(kept, key=lambda passage: passage.start)
    shown = "\n\n".join(kept[passage] for passage in order)
    cost = tokens.count(quoted(survey.readme, shown))
    return Part(survey.readme, order[0][0], order[-1][-1], "readme", cost, "purpose and first use", shown)


def _passages(survey: Survey, file: str, text: str, with_prose: bool) -> list[list[range]]:
    """Blocks and paragraphs, each with its heading, as ranges of lines, most useful first."""
    page = read_page(file, text, prose=True)
    if page is None:
        return []
    lines = text.split("\n")
    dropped: set[int] = set()
    for at, heading in enumerate(page.headings):
        if at and _BOILERPLATE.search(heading.text):
            following = (later.line for later in page.headings[at + 1 :] if later.level <= heading.level)
            dropped.update(range(heading.line, next(following, len(lines) + 1)))
    blocks = [block for block in page.blocks if block.span and block.line not in dropped]
    dropped.update(number for block in page.blocks for number in block.span)

    def is_prose(number: int) -> bool:
        return number not in dropped and bool(lines[number - 1].strip()) and not _DECORATION.match(lines[number - 1])

    runs = [list(run) for prose, run in groupby(range(1, len(lines) + 1), is_prose) if prose]
    paragraphs = [range(run[0], run[-1] + 1) for run in runs]
    opening = [each for each in paragraphs if len(" ".join(lines[each.start - 1 : each.stop - 1]).split()) > 7][:1]
    used = {definition.name for definition in survey.ranked[:_NAMES_SOUGHT] if survey.uses(definition)["readme"]}
    used.update(word for module in survey.library.manifest.modules for word in re.findall(r"\w+", module)[-1:])
    # Code that names nothing of the library's may still set up the example after it.
    examples = [
        block.span
        for block in blocks
        if block.tag in survey.language.tags or (not is_console(block) and used & set(re.findall(r"\w+", block.code)))
    ]
    starts = {heading.line for heading in page.headings}
    headings = [paragraph for paragraph in paragraphs if not starts.isdisjoint(paragraph)]
    rest = sorted([*paragraphs, *(block.span for block in blocks)], key=lambda passage: passage.start)
    return [
        [*[heading for heading in headings if heading.start < passage.start][-1:], passage]
        for passage in dict.fromkeys([*opening, *examples, *(rest if with_prose else ())])
        if passage not in headings or _has_text(passage, lines)
    ]


def _has_text(heading: range, lines: list[str]) -> bool:
    """Whether a paragraph follows the heading with no empty line between."""
    return sum(bool(re.search(r"\w", lines[number - 1])) for number in heading) > 1
