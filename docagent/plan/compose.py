"""Shares a budget among the README, an index of the API, real source and real uses."""

import re
from itertools import accumulate, islice
from typing import NamedTuple

from docagent.languages.api import CALLABLE, Definition
from docagent.model import tokens
from docagent.plan.excerpts import Excerpts, by_file, fenced, may_fit, quoted
from docagent.plan.index import index
from docagent.plan.reading import Part, Reading
from docagent.plan.readme import readme_part
from docagent.repo import Repo
from docagent.repo.secrets import mask
from docagent.survey import Survey
from docagent.templates import render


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
_ONWARD = re.compile(r"doc|home|source|repo|github|code", re.I)
_FIELD = re.compile(r"\s*:(?:param|return)")
_INTRODUCES = re.compile(r"^\s*$|:\s*$|:: \w+$")
_TOKENS_PER_LINE = 5  # Fewer than code has, so that longer definitions need not be read.


def load_tables() -> None:
    """The vocabulary, the template and the secret patterns take about as long to load as a survey takes to make."""
    tokens.count(mask(render("reading", facts="_" * 40, readme=(), index=(), source=(), uses=())))


def compose(repo: Repo, survey: Survey, budget: int) -> Reading:
    usual = budget * 4 // 5  # The rest is for the model's own calls.
    frame = tokens.count(_text(survey, [Part("", 0, 0, kind, 0, "", "") for kind in ("index", "source", "usage")]))
    everything = _whole(survey, budget - frame, usual - frame)
    parts, limit = (everything, budget) if everything else (_selection(survey, usual, frame), usual)
    # Parts are counted apart, and joining them can cost a few tokens more.
    while tokens.count(text := _text(survey, parts)) > limit and parts:
        if parts.pop().kind == "source":
            everything = []
    text = text if parts else tokens.cut(text, limit)
    return Reading(
        text=text,
        tokens=tokens.count(text),
        budget=budget,
        parts=tuple(parts),
        taught=survey.taught,
        reasons={definition.path: survey.why(definition) for definition in survey.taught},
        manifest=survey.library.manifest,
        whole=bool(everything),
        hidden=len(repo.tracked_but_ignored()),
    )


def _text(survey: Survey, parts: list[Part]) -> str:
    manifest = survey.library.manifest
    facts = {
        "name": f"{manifest.name} {manifest.version}",
        "about": manifest.description,
        "install": manifest.install,
        "needs": manifest.runtime,
        "import": ", ".join(manifest.modules[:5]),
        "commands": ", ".join(islice(manifest.commands, 5)),
        "run": manifest.running,
        "links": " ".join(dict.fromkeys(url for name, url in manifest.links.items() if _ONWARD.search(name))),
    }
    return render(
        "reading",
        facts=fenced("\n".join(f"{key}: {mask(value).strip()[:200]}" for key, value in facts.items() if value)),
        readme=[quoted(part.file, part.text) for part in parts if part.kind == "readme"],
        index=[fenced(part.text) for part in parts if part.kind == "index"],
        source=by_file(part for part in parts if part.kind == "source"),
        uses=by_file(part for part in parts if part.kind == "usage"),
    )


def _whole(survey: Survey, most: int, usual: int) -> list[Part]:
    """Every source file, if they all fit, and then whatever else there is room for."""
    excerpts = Excerpts(survey)
    lengths = accumulate(len(survey.text(file)) for file in survey.library.sources)
    if not all(may_fit(length, most) for length in lengths):
        return []
    for file in survey.library.sources:
        lines = excerpts.lines(file)
        span = range(1, len(lines) + 1)
        if any(map(str.strip, lines)) and not excerpts.add(
            file, span, "source", "the whole file", most - excerpts.spent
        ):
            return []
    sources = list(excerpts.parts)
    if not sources:
        return []
    room = max(usual - excerpts.spent, min(most - excerpts.spent, int(usual * (ROOMY.readme + ROOMY.usage))))
    readme = readme_part(survey, room // 2)
    room -= readme.tokens if readme else 0
    listing = index(survey, survey.ranked, min(room, excerpts.spent) // 3, detailed=0)
    room -= listing.tokens if listing else 0
    _add_usages(excerpts, survey, min(room, usual // 3))
    return [*sources, *filter(None, (readme, listing)), *excerpts.parts[len(sources) :]]


def _selection(survey: Survey, total: int, frame: int) -> list[Part]:
    shares = ROOMY if total >= _ROOMY_FROM else TIGHT
    excerpts = Excerpts(survey)
    readme = readme_part(survey, int(total * shares.readme))
    room = total - frame - (readme.tokens if readme else 0)
    _add_usages(excerpts, survey, min(int(total * shares.usage), room))
    each = max(int(total * shares.taught / max(len(survey.taught), 1)), _SMALLEST_LIMIT)
    others = [definition for definition in survey.ranked[: total // 30] if definition.kind in CALLABLE]
    in_readme = [definition for definition in others[: total // 400] if survey.uses(definition)["readme"]]
    # A class often leaves its parameters for a base to explain.
    bases = [base for taught in survey.taught for base in survey.lineage(taught)[1:2] if shares is ROOMY]
    # Members go before classes, whose excerpts would otherwise stop in the middle of them.
    leading = sorted([*survey.taught, *in_readme], key=lambda definition: not definition.owner) + bases
    for definitions, abridge in ((leading, True), (others, shares is ROOMY), (others, True)):
        for definition in definitions:
            if excerpts.verbatim < total * shares.verbatim:
                limit = each if definitions is leading else min(each, _LARGEST_EXTRA)
                _add_source(excerpts, survey, definition, min(limit, room - excerpts.spent), abridge=abridge)
    unseen = (definition for definition in survey.ranked if _adds_to(definition, excerpts))
    listing = index(survey, unseen, room - excerpts.spent, detailed=total // 400 if shares is ROOMY else 0)
    room -= listing.tokens if listing else 0
    # A small API leaves room over.
    for definition in others:
        _add_source(excerpts, survey, definition, min(4 * each, room - excerpts.spent), abridge=True)
    if readme and (spare := (room - excerpts.spent) // 2) > _SMALLEST_LIMIT:
        room += readme.tokens
        readme = readme_part(survey, readme.tokens + spare) or readme
        room -= readme.tokens
    _add_usages(excerpts, survey, (room - excerpts.spent) // 2)
    for file in islice(
        dict.fromkeys([*(each.file for each in others), *survey.library.sources]), _FILES_FOR_SPARE_ROOM
    ):
        if room - excerpts.spent > _LARGEST_EXTRA:
            excerpts.add_rest(file, room - excerpts.spent)
    return [*filter(None, (readme, listing)), *excerpts.parts]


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
