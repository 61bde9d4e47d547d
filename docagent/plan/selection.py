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
    verbatim: float  # All source and uses together, not counting their headings.


TIGHT = Shares(readme=0.06, usage=0.12, taught=0.2, verbatim=0.505)
ROOMY = Shares(readme=0.09, usage=0.15, taught=0.42, verbatim=0.62)

_ROOMY_FROM = 12_000  # Here the index already reaches names that few people use, and can afford types.
_SMALLEST_PART = 25
_SMALLEST_LIMIT = 90  # Enough for a signature and the first paragraph of a docstring.
_LARGEST_EXTRA = 220
_FILES_FOR_SPARE_ROOM = 20
_FIELD = re.compile(r"\s*:(?:param|return)")
_INTRODUCES = re.compile(r"^\s*$|:\s*$|:: \w+$")
_TOKENS_PER_LINE = 5  # Fewer than code has, so that longer definitions need not be read.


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
    listing = index(survey, survey.ranked, min(room, excerpts.spent) // 3, detailed=0)
    _add_usages(excerpts, survey, min(room - _size(listing), usual // 3))
    return [*sources, *filter(None, (readme, listing)), *excerpts.parts[len(sources) :]]


def selection(survey: Survey, total: int, frame: int) -> list[Part]:
    """The most used parts of a library that does not fit. `frame` tokens of the `total` are already spent."""
    return _Selection(survey, total, frame).parts()


class _Selection:
    def __init__(self, survey: Survey, total: int, frame: int) -> None:
        self._survey, self._total, self._frame = survey, total, frame
        self._shares = ROOMY if total >= _ROOMY_FROM else TIGHT
        self._each = max(int(total * self._shares.taught / max(len(survey.taught), 1)), _SMALLEST_LIMIT)
        self._popular = [definition for definition in survey.ranked[: total // 30] if definition.kind in CALLABLE]
        self._excerpts = Excerpts(survey)
        self._readme = readme_part(survey, int(total * self._shares.readme))
        self._index: Part | None = None

    def parts(self) -> list[Part]:
        _add_usages(self._excerpts, self._survey, min(int(self._total * self._shares.usage), self._room))
        self._add_sources()
        self._add_index()
        self._fill_spare_room()
        return [*filter(None, (self._readme, self._index)), *self._excerpts.parts]

    @property
    def _room(self) -> int:
        return self._total - self._frame - _size(self._readme) - _size(self._index) - self._excerpts.spent

    def _add_sources(self) -> None:
        extra = min(self._each, _LARGEST_EXTRA)
        for definitions, limit, abridge in (
            (self._leading(), self._each, True),
            (self._popular, extra, self._shares is ROOMY),
            (self._popular, extra, True),
        ):
            for definition in definitions:
                if self._excerpts.verbatim < self._total * self._shares.verbatim:
                    _add_source(self._excerpts, self._survey, definition, min(limit, self._room), abridge=abridge)

    def _leading(self) -> list[Definition]:
        survey = self._survey
        in_readme = [each for each in self._popular[: self._total // 400] if survey.uses(each)["readme"]]
        # A class often leaves its parameters for a base to explain.
        bases = [base for taught in survey.taught for base in survey.lineage(taught)[1:2] if self._shares is ROOMY]
        # Members go before classes, whose excerpts would otherwise stop in the middle of them.
        return sorted([*survey.taught, *in_readme], key=lambda definition: not definition.owner) + bases

    def _add_index(self) -> None:
        unseen = (definition for definition in self._survey.ranked if _adds_to(definition, self._excerpts))
        detailed = self._total // 400 if self._shares is ROOMY else 0
        self._index = index(self._survey, unseen, self._room, detailed)

    def _fill_spare_room(self) -> None:
        """A small API leaves room over."""
        for definition in self._popular:
            _add_source(self._excerpts, self._survey, definition, min(4 * self._each, self._room), abridge=True)
        if self._readme and self._room // 2 > _SMALLEST_LIMIT:
            self._readme = readme_part(self._survey, self._readme.tokens + self._room // 2) or self._readme
        _add_usages(self._excerpts, self._survey, self._room // 2)
        files = dict.fromkeys([*(each.file for each in self._popular), *self._survey.library.sources])
        for file in islice(files, _FILES_FOR_SPARE_ROOM):
            if self._room > _LARGEST_EXTRA:
                self._excerpts.add_rest(file, self._room)


def _size(part: Part | None) -> int:
    return part.tokens if part else 0


def _adds_to(definition: Definition, excerpts: Excerpts) -> bool:
    """Whether an index entry would say something that the excerpts do not: a docstring, constructor or operator."""
    if not excerpts.holds(definition.file, definition.start):
        return True
    if definition.kind == "class" and ("(" in definition.signature or definition.operators):
        return not excerpts.holds(definition.file, definition.end)
    opening = definition.doc.partition("\n")[0]
    return not any(opening in part.text for part in excerpts.parts if part.file == definition.file)


def _add_usages(excerpts: Excerpts, survey: Survey, room: int) -> None:
    """A use of each of the most used names that earlier uses do not already show."""
    end = excerpts.spent + room
    for definition in survey.ranked[: room // 50]:
        limit = min(end - excerpts.spent, max(room // 4, 150))
        shown = sum(f"{definition.name}(" in part.text for part in excerpts.parts if part.kind == "usage")
        if limit < 2 * _SMALLEST_PART or shown > room // 2000:
            continue
        for file, start, last in [usage for usage in survey.usages_of(definition) if usage.file != survey.readme][:5]:
            if excerpts.add(file, range(start, last + 1), "usage", f"uses {definition.path}", limit):
                break


def _add_source(excerpts: Excerpts, survey: Survey, definition: Definition, limit: int, *, abridge: bool) -> None:
    """The definition whole; or, if it may be abridged, up to the last paragraph that fits."""
    file, start, end = definition.file, definition.start, definition.end
    if limit < _SMALLEST_PART or excerpts.holds(file, start):
        return
    furthest = start + limit // _TOKENS_PER_LINE
    ends = [end] if end <= furthest else []
    if abridge:
        lines = excerpts.lines(file)
        ends += [last for last in range(min(end, furthest, len(lines)) - 1, start, -1) if _ends_paragraph(lines, last)]
        # A body with no paragraphs is cut at any line past the declaration.
        declared = next((at for at in range(start, min(end, furthest)) if lines[at - 1].endswith("{")), end)
        ends += range(min(end - 1, furthest), declared, -2)
    name = ".".join(definition.path.split(".")[-2:]) if definition.owner else definition.path
    for last in ends:
        label = name if last == end else f"{name} …"
        if excerpts.add(file, range(start, last + 1), "source", survey.why(definition), limit, label):
            return


def _ends_paragraph(lines: list[str], number: int) -> bool:
    """A documented parameter counts as one. A line that only introduces what follows ends none."""
    return bool(not lines[number].strip() or _FIELD.match(lines[number])) and not _INTRODUCES.search(lines[number - 1])
