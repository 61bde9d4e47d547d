"""Shares a budget among the README, an index of the API, real source and real uses."""

from itertools import islice

from docagent.languages.api import Definition
from docagent.model import tokens
from docagent.plan.excerpts import Excerpts, fenced
from docagent.plan.index import index
from docagent.plan.reading import Part, Reading
from docagent.plan.readme import readme_part
from docagent.repo import Repo
from docagent.repo.secrets import mask
from docagent.survey import Survey
from docagent.templates import render

# Shares of the reading, which leaves a fifth of the budget to the model's own calls.
README, USAGE, VERBATIM = 0.07, 0.12, 0.52
LEADING_SOURCE = 0.2  # For the definitions that are taught.
_SMALLEST_PART = 30


def compose(repo: Repo, survey: Survey, budget: int) -> Reading:
    usual = budget * 4 // 5
    frame = tokens.count(_text(survey, [Part("", 0, 0, kind, 0, "", "") for kind in ("index", "source", "usage")]))
    parts = _whole(survey, budget - frame, usual - frame)
    whole = parts is not None
    parts, limit = (parts, budget) if parts is not None else (_selection(survey, usual - frame), usual)
    # Parts are counted apart, and joining them can cost a token or two more.
    while tokens.count(text := _text(survey, parts)) > limit and parts:
        whole &= parts.pop().kind != "source"
    text = tokens.cut(text, limit) if not parts else text
    reasons = {definition.path: survey.why(definition) for definition in survey.taught}
    manifest, hidden = survey.library.manifest, len(repo.tracked_but_ignored())
    return Reading(text, tokens.count(text), budget, tuple(parts), survey.taught, reasons, manifest, whole, hidden)


def _text(survey: Survey, parts: list[Part]) -> str:
    manifest = survey.library.manifest
    facts = {
        "name": f"{manifest.name} {manifest.version}",
        "about": mask(manifest.description)[:200],
        "install": manifest.install,
        "needs": manifest.runtime,
        "import": ", ".join(manifest.modules[:5]),
        "commands": ", ".join(islice(manifest.commands, 5)),
        "docs": next((url for name, url in manifest.links.items() if "doc" in name.lower()), ""),
    }
    listed = fenced(mask("\n".join(f"{key}: {value.strip()}" for key, value in facts.items() if value)))
    return render("reading", facts=listed, parts=sorted(parts, key=lambda part: (part.file, part.start)))


def _whole(survey: Survey, most: int, usual: int) -> list[Part] | None:
    """Every source file, if they all fit, and then whatever else there is room for."""
    excerpts = Excerpts(survey)
    for file in survey.library.sources:
        lines = excerpts.lines(file)
        if any(map(str.strip, lines)):
            span, room = range(1, len(lines) + 1), most - excerpts.spent("source")
            if not (part := excerpts.cut(file, span, "source", "the whole file", room)):
                return None
            excerpts.add(part)
    source = excerpts.spent("source")
    room = max(usual - source, min(most - source, int(usual * (README + USAGE))))
    readme = readme_part(survey, room // 2)
    room -= readme.tokens if readme else 0
    listing = index(survey.ranked, min(room // 3, source // 3), detailed=0)
    room -= listing.tokens if listing else 0
    _add_usages(excerpts, survey, room)
    sources, usages = ([part for part in excerpts.parts if part.kind == kind] for kind in ("source", "usage"))
    return [*sources, *filter(None, (readme, listing)), *usages]


def _selection(survey: Survey, room: int) -> list[Part]:
    excerpts = Excerpts(survey)
    readme = readme_part(survey, int(room * README * (1 + room / 20_000)))
    _add_usages(excerpts, survey, int(room * USAGE))
    verbatim = int(room * VERBATIM) + 100
    each = int(room * LEADING_SOURCE / max(len(survey.taught), 1))
    for definition in sorted(survey.taught, key=lambda definition: not definition.owner):
        _add_source(
            excerpts, survey, definition, min(max(each, 90), verbatim - excerpts.spent("source", "usage")), True
        )
    _fill_with_source(excerpts, survey, verbatim, min(each, room // 60) + 20, abridge=False)
    left = room - excerpts.spent("source", "usage") - (readme.tokens if readme else 0)
    unseen = (each for each in survey.ranked if not excerpts.shows(each) or _is_abridged_class(each, excerpts))
    listing = index(unseen, left, detailed=max(room - 8000, 0) // 200)
    left -= listing.tokens if listing else 0
    _fill_with_source(excerpts, survey, excerpts.spent("source", "usage") + left, 4 * each, abridge=True)
    return [*filter(None, (readme, listing)), *excerpts.parts]


def _is_abridged_class(definition: Definition, excerpts: Excerpts) -> bool:
    """Its excerpt may stop before the constructor."""
    return definition.kind == "class" and not excerpts.shows(definition._replace(start=definition.end))


def _add_usages(excerpts: Excerpts, survey: Survey, room: int) -> None:
    for definition in survey.ranked[: room // 40]:
        left = room - excerpts.spent("usage")
        if left < 2 * _SMALLEST_PART:
            return
        if sum(f"{definition.name}(" in part.text for part in excerpts.parts if part.kind == "usage") > room // 2000:
            continue
        why = f"uses {definition.path}"
        usages = [usage for usage in survey.usages_of(definition) if usage.file != survey.readme][:5]
        spans = ((usage.file, range(usage.start, usage.end + 1)) for usage in usages)
        parts = (excerpts.cut(file, span, "usage", why, min(left, max(room // 4, 150))) for file, span in spans)
        if part := next(filter(None, parts), None):
            excerpts.add(part)


def _fill_with_source(excerpts: Excerpts, survey: Survey, total: int, each: int, *, abridge: bool) -> None:
    for definition in survey.ranked[: total // 15]:
        left = total - excerpts.spent("source", "usage")
        if left < _SMALLEST_PART:
            return
        if definition.kind != "property":
            _add_source(excerpts, survey, definition, min(each, left), abridge)


def _add_source(excerpts: Excerpts, survey: Survey, definition: Definition, limit: int, abridge: bool) -> None:
    """The definition whole; or, if it may be abridged, up to the last paragraph that fits."""
    if excerpts.shows(definition) or (not abridge and definition.end - definition.start > limit // 5):
        return
    ends = [definition.end]
    if abridge:
        lines = excerpts.lines(definition.file)
        last = min(definition.end, definition.start + limit // 5, len(lines))
        ends += [number for number in range(last - 1, definition.start, -1) if not lines[number].strip()]
    for end in ends:
        label = definition.path + ("" if end == definition.end else f" (to {definition.end})")
        span = range(definition.start, end + 1)
        if part := excerpts.cut(definition.file, span, "source", survey.why(definition), limit, label):
            excerpts.add(part)
            return
