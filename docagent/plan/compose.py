"""Puts a reading together, and holds it to its budget."""

import re
from itertools import islice

from docagent.model import tokens
from docagent.page.markdown import fence
from docagent.plan.excerpts import by_file, quoted
from docagent.plan.orientation import orientation
from docagent.plan.reading import Part, Reading
from docagent.plan.selection import selection, whole
from docagent.repo import Repo
from docagent.repo.secrets import mask
from docagent.survey import Survey
from docagent.templates import render

_ONWARD = re.compile(r"doc|home|source|repo|github|code", re.I)
_AMPLE = 14_400  # Every call sends the reading again, so beyond this size it grows more slowly than the budget.
_BARE = 4_000  # Up to this size, all the room goes to the API.
_ORIENTATION = 0.04  # Of the rest, for each of the map, the changes and the addresses.


def load_tables() -> None:
    """The vocabulary, the template and the secret patterns take about as long to load as a survey takes to make."""
    tokens.count(mask(render("reading", facts="_" * 40, readme=(), listed={}, source=(), uses=())))


def compose(repo: Repo, survey: Survey, budget: int) -> Reading:
    survey.require_source()
    # The rest is for the model's own calls.
    usual = max(min(budget * 4 // 5, _AMPLE), budget * 3 // 5)
    around = orientation(survey, int((usual - _BARE) * _ORIENTATION))
    empty = [Part("", 0, 0, kind, 0, "", "") for kind in ("index", "source", "usage")]
    frame = tokens.count(_text(survey, empty))
    spent = tokens.count(_text(survey, [*empty, *around]))
    if everything := whole(survey, budget - frame, usual - spent):
        parts, limit = [*everything, *around], budget
    else:
        parts, limit = [*around, *selection(survey, usual, spent)], usual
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
        facts=fence("\n".join(f"{key}: {mask(value).strip()[:200]}" for key, value in facts.items() if value)),
        readme=[quoted(part.file, part.text) for part in parts if part.kind == "readme"],
        listed={part.kind: fence(part.text) for part in parts if not part.file},
        source=by_file(part for part in parts if part.kind == "source"),
        uses=by_file(part for part in parts if part.kind == "usage"),
    )
