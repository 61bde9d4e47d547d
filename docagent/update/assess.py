"""Stamps a section, and later tells from the stamp what has changed. Tutorial steps and README sections share this."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from docagent.cache import digest
from docagent.languages.api import Definition
from docagent.page import parse
from docagent.page.markdown import fence
from docagent.page.sections import Section
from docagent.page.stamps import Stamp, checksum
from docagent.settings import Options
from docagent.survey import Survey

OFFLINE = "offline"
# A name is new when the page's first run did not rank it among the known, and it now ranks among the taught.
TAUGHT_RANKS = 12
KNOWN_RANKS = 40
_ALIASED_IMPORT = re.compile(r"(?m)^((?:import|from) .*\bas (\w+).*)$")


@dataclass(frozen=True)
class Freshness:
    edited: bool
    changes: list[str]  # Named definitions whose signature or docstring changed, or that are gone.
    recipe_changed: bool

    @property
    def stale(self) -> bool:
        return bool(self.changes) or self.recipe_changed


def fingerprint(definition: Definition) -> str:
    return digest(definition.signature, definition.doc.split())[:6]


def recipe(options: Options) -> str:
    return digest(options.language.casefold(), options.instructions.split())[:6]


def named_after(earlier: str, markdown: str, survey: Survey, *, surely: bool = False) -> list[Definition]:
    """What Markdown names, given the page above it, which may have made `trip` or imported the library as `P`."""
    aliases = [line for line, alias in _ALIASED_IMPORT.findall(earlier) if re.search(rf"\b{alias}[.(]", markdown)]
    imports = fence("\n".join(aliases), survey.language.tags[0]) if aliases else ""
    context = survey.named_in(parse(earlier), surely=surely)
    return survey.named_in(parse(f"{imports}\n\n{markdown}"), context, surely=surely)


def stamp_for(body: str, survey: Survey, options: Options, writer: str, earlier: str = "") -> Stamp:
    names = {definition.path: fingerprint(definition) for definition in named_after(earlier, body, survey)}
    return Stamp(text=checksum(body), names=names, writer=writer, recipe=recipe(options))


def assess(section: Section, survey: Survey, options: Options, writer: str) -> Freshness:
    """`writer` is the one at hand: any model outranks the offline writer, and models are otherwise equal."""
    stamp = section.stamp
    if stamp is None:
        return Freshness(section.edited, [], recipe_changed=True)
    changes = [path for path, old in stamp.names.items() if old not in map(fingerprint, survey.resolve(path))]
    upgraded = stamp.writer == OFFLINE and writer != OFFLINE
    return Freshness(section.edited, changes, upgraded or stamp.recipe != recipe(options))


def known_names(survey: Survey) -> frozenset[str]:
    return frozenset(map(_short, survey.ranked[:KNOWN_RANKS]))


def new_names(survey: Survey, known: frozenset[str], taught: Sequence[Definition]) -> list[Definition]:
    return [each for each in survey.ranked[:TAUGHT_RANKS] if _short(each) not in known and each not in taught]


def _short(definition: Definition) -> str:
    return digest(definition.path)[:4]
