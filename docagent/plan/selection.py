"""Shares a budget among the README, an index of the API, real source and real uses."""

import re
from itertools import accumulate, islice
from typing import NamedTuple

from docagent.languages.api import CALLABLE, Definition
from docagent.plan.excerpts import Excerpts, may_fit
from docagent.plan.index import index
from docagent.plan.reading import Part
from docagent.plan.readme import readme_part
from docagent.survey import Survey


class Shares(NamedTuple):
    """Of a reading. The index gets what they leave."""

    readme: float
    usage: float
    taught: float  # The source of the definitions that are taught.
    other: int  # Tokens for the source of each other definition.
    verbatim: float  # All source and uses together, not counting their headings.


TIGHT = Shares(readme=0.06, usage=0.1, taught=0.2, other=55, verbatim=0.505)
ROOMY = Shares(readme=0.09, usage=0.15, taught=0.35, other=200, verbatim=0.58)

_ROOMY_FROM = 12_000  # Here the index already reaches names that few people use, and can afford types.
_SMALLEST_PART = 25
_SMALLEST_LIMIT = 90  # Enough for a signature and the first paragraph of a docstring.
_LARGEST_EXTRA = 220
_TOKENS_PER_NAME = 30  # What the shortest excerpts and index lines take, and so how many names can matter.
_TOKENS_PER_LINE = 5  # Fewer than code has, so that longer definitions need not be read.
_SHORT_CLASS = 12
_NAMES_WITH_TYPES = 40
_USAGES_TRIED = 5
_FILES_FOR_SPARE_ROOM = 20
_DOCUMENTED_PARAMETER = re.compile(r"\s*:(?:param|return)")
_CLOSES_DOCSTRING = re.compile(r'\S"""$')
_INTRODUCES = re.compile(r"^\s*$|:\s*$|:: \w+$")


def whole(survey: Survey, most: int, usual: int) -> list[Part]:
    """Every source file, if they all fit, and then whatever else there is room for."""
    lengths = accumulate(len(survey.text(file)) for file in survey.library.sources)
    if not all(may_fit(length, most) for length in lengths):
        return []
    excerpts = Excerpts(survey)
    for file in survey.library.sources:
        lines = excerpts.lines(file)
        fits = excerpts.add(file, range(1, len(lines) + 1), "source", "the whole file", most - excerpts.spent)
        if not fits and any(map(str.strip, lines)):
            return []
    sources = list(excerpts.parts)
    if not sources:
        return []
    room = max(usual - excerpts.spent, min(most - excerpts.spent, int(usual * (ROOMY.readme + ROOMY.usage))))
    readme = readme_part(survey, room // 2)
    room -= _size(readme)
    listing = index(survey.ranked, min(room, excerpts.spent) // 3, detailed=0)
    _add_usages(excerpts, survey, min(room - _size(listing), usual // 3))
    return [*sources, *filter(None, (readme, listing)), *excerpts.parts[len(sources) :]]


def selection(survey: Survey, total: int, frame: int) -> list[Part]:
    """The most used parts of a library that does not fit. `frame` tokens of the `total` are already spent."""
    roomy = total >= _ROOMY_FROM
    shares = ROOMY if roomy else TIGHT
    excerpts, listing = Excerpts(survey), None
    readme = readme_part(survey, int(total * shares.readme), with_prose=roomy)

    def room() -> int:
        return total - frame - _size(readme) - _size(listing) - excerpts.spent

    _add_usages(excerpts, survey, min(int(total * shares.usage), room()))
    each = max(int(total * shares.taught / max(len(survey.taught), 1)), _SMALLEST_LIMIT)
    popular = [definition for definition in survey.ranked[: total // _TOKENS_PER_NAME] if definition.kind in CALLABLE]
    # Members go before classes, whose excerpts would otherwise stop in the middle of them.
    leading = sorted(survey.taught, key=lambda definition: not definition.owner)
    if roomy:  # A class often leaves its parameters for a base to explain.
        leading += [base for taught in survey.taught for base in survey.lineage(taught)[1:2]]
    others = [definition for definition in popular if roomy or not _is_long_class(definition)]
    for definitions, limit in ((leading, each), (others, shares.other), (popular, each)):
        for definition in definitions:
            if excerpts.verbatim < total * shares.verbatim:
                _add_source(excerpts, survey, definition, min(limit, room()))
    unseen = (definition for definition in survey.ranked if _adds_to(definition, excerpts))
    listing = index(unseen, room(), _NAMES_WITH_TYPES if roomy else 0)

    # A small API leaves room over.
    if room() > _LARGEST_EXTRA:
        readme = readme_part(survey, _size(readme) + room() // 3) or readme
        _add_usages(excerpts, survey, room() // 3)
    files = dict.fromkeys([*(definition.file for definition in popular), *survey.library.sources])
    for file in islice(files, _FILES_FOR_SPARE_ROOM):
        if room() > _LARGEST_EXTRA:
            excerpts.add_rest(file, room())
    return [*filter(None, (readme, listing)), *excerpts.parts]


def _is_long_class(definition: Definition) -> bool:
    """Its first lines would not spare it a line in the index, which gives its constructor."""
    return definition.kind == "class" and definition.end - definition.start > _SHORT_CLASS


def _size(part: Part | None) -> int:
    return part.tokens if part else 0


def _adds_to(definition: Definition, excerpts: Excerpts) -> bool:
    """Whether an index entry would say something that the excerpts do not: a docstring, constructor or operator."""
    if not excerpts.holds(definition.file, definition.start):
        return True
    if definition.kind == "class" and ("(" in definition.signature or definition.operators):
        return not excerpts.holds(definition.file, definition.end)
    opening = (definition.doc or definition.opening).partition("\n")[0]
    return not any(opening in part.text for part in excerpts.parts if part.file == definition.file)


def _add_usages(excerpts: Excerpts, survey: Survey, room: int) -> None:
    """A use of each of the most used names that earlier uses do not already show."""
    end = excerpts.spent + room
    for definition in survey.ranked[: room // _TOKENS_PER_NAME]:
        limit = min(end - excerpts.spent, max(room // 4, _LARGEST_EXTRA))
        shown = any(f"{definition.name}(" in part.text for part in excerpts.parts if part.kind == "usage")
        if shown or limit < _SMALLEST_LIMIT:
            continue
        usages = [usage for usage in survey.usages_of(definition) if usage.file != survey.readme]
        for file, start, last in usages[:_USAGES_TRIED]:
            if excerpts.add(file, range(start, last + 1), "usage", f"uses {definition.path}", limit):
                break


def _add_source(excerpts: Excerpts, survey: Survey, definition: Definition, limit: int) -> None:
    """The definition whole, or else up to the last paragraph that fits."""
    file, start, end = definition.file, definition.start, definition.end
    if limit < _SMALLEST_PART or excerpts.holds(file, start):
        return
    lines = excerpts.lines(file)
    furthest = min(end, start + limit // _TOKENS_PER_LINE, len(lines))
    ends = [end] if end <= furthest else []
    ends += [last for last in range(furthest - 1, start, -1) if _ends_paragraph(lines, last)]
    # A body with no paragraphs is cut at any line past the declaration.
    declared = next((at for at in range(start, furthest) if lines[at - 1].endswith("{")), end)
    ends += range(furthest - 1, declared, -2)
    name = ".".join(definition.path.split(".")[-2:]) if definition.owner else definition.path
    for last in ends:
        label = name if last == end else f"{name} …"
        if excerpts.add(file, range(start, last + 1), "source", survey.why(definition), limit, label):
            return


def _ends_paragraph(lines: list[str], number: int) -> bool:
    """A documented parameter counts as one. A line that only introduces what follows ends none."""
    is_break = (
        not lines[number].strip()
        or _DOCUMENTED_PARAMETER.match(lines[number])
        or _CLOSES_DOCSTRING.search(lines[number - 1])
    )
    return bool(is_break) and not _INTRODUCES.search(lines[number - 1])
