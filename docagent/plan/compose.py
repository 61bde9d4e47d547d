"""Shares a budget among the README, an index of the API, real source and real uses."""

from itertools import islice

from docagent.languages.api import Definition
from docagent.model import tokens
from docagent.plan.excerpts import Excerpts, by_file, fenced, quoted
from docagent.plan.index import index
from docagent.plan.reading import Part, Reading
from docagent.plan.readme import readme_part
from docagent.repo import Repo
from docagent.repo.secrets import mask
from docagent.survey import Survey
from docagent.templates import render

# Shares of the reading. The index gets what they leave.
README = 0.06
USAGE = 0.12
LEADING_SOURCE = 0.2  # For the definitions that are taught.
VERBATIM = 0.505  # Source and uses together, not counting their headings.

_ROOMY = 10_000  # From here on, the index can afford types and file names, and the README more prose.
_SMALLEST_PART = 25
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
        "docs": next((url for name, url in manifest.links.items() if "doc" in name.lower()), ""),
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
    for file in survey.library.sources:
        lines = excerpts.lines(file)
        span = range(1, len(lines) + 1)
        if any(map(str.strip, lines)) and not excerpts.add(file, span, "source", "whole", most - excerpts.spent):
            return []
    sources = list(excerpts.parts)
    if not sources:
        return []
    room = max(usual - excerpts.spent, min(most - excerpts.spent, int(usual * (README + USAGE))))
    readme = readme_part(survey, min(room // 2, max(excerpts.spent // 2, _ROOMY // 10)))
    room -= readme.tokens if readme else 0
    listing = index(survey.ranked, min(room, excerpts.spent) // 3, detailed=0)
    room -= listing.tokens if listing else 0
    _add_usages(excerpts, survey, min(room, usual // 3))
    return [*sources, *filter(None, (readme, listing)), *excerpts.parts[len(sources) :]]


def _selection(survey: Survey, total: int, frame: int) -> list[Part]:
    excerpts = Excerpts(survey)
    readme = readme_part(survey, int(total * README * (1.5 if total > _ROOMY else 1)))
    room = total - frame - (readme.tokens if readme else 0)
    _add_usages(excerpts, survey, min(int(total * USAGE), room))
    each = max(int(total * LEADING_SOURCE / max(len(survey.taught), 1)), 90)
    in_readme = [definition for definition in survey.ranked[: total // 400] if survey.uses(definition)["readme"]]
    # Members go before classes, whose excerpts would otherwise stop in the middle of them.
    leading = sorted(survey.taught, key=lambda definition: not definition.owner) + in_readme
    short = [each for each in survey.ranked[: total // 30] if each.kind in ("class", "function", "method")]
    wanted = int(total * VERBATIM)
    for definitions, abridge in ((leading, True), (short, False), (short, True)):
        for definition in definitions:
            if excerpts.verbatim < wanted:
                _add_source(excerpts, survey, definition, min(each, room - excerpts.spent), abridge=abridge)
    unseen = (definition for definition in survey.ranked if _adds_to(definition, excerpts))
    listing = index(unseen, room - excerpts.spent, detailed=max(total - _ROOMY, 0) // 150)
    room -= listing.tokens if listing else 0
    for definition in short:
        _add_source(excerpts, survey, definition, min(4 * each, room - excerpts.spent), abridge=True)
    return [*filter(None, (readme, listing)), *excerpts.parts]


def _adds_to(definition: Definition, excerpts: Excerpts) -> bool:
    """Whether an index entry would say something that the excerpts do not: a docstring or a constructor."""
    if not excerpts.holds(definition.file, definition.start):
        return True
    if definition.kind == "class" and "(" in definition.signature:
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
        ends += [number for number in range(min(end, furthest, len(lines)) - 1, start, -1) if not lines[number].strip()]
    name = ".".join(definition.path.split(".")[-2:]) if definition.owner else definition.path
    for last in ends:
        label = name if last == end else f"{name} …"
        if excerpts.add(file, range(start, last + 1), "source", survey.why(definition), limit, label):
            return
