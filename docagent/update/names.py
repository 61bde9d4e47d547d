"""Which of the library's names a text uses, which of them have changed, and which are new."""

import re
from collections.abc import Collection, Sequence

from docagent.cache import digest
from docagent.languages.api import Definition
from docagent.page import parse
from docagent.page.checksum import in_letters, short_hash
from docagent.page.markdown import fence
from docagent.page.stamps import FINGERPRINT_LENGTH, KNOWN_LENGTH
from docagent.survey import Survey

# A name is new when the page's first run did not rank it among the known, and it now ranks among the taught.
TAUGHT_RANKS = 12
KNOWN_RANKS = 24
_ALIASED_IMPORT = re.compile(r"(?m)^((?:import|from) .*\bas (\w+).*)$")


def fingerprint(definition: Definition) -> str:
    return short_hash([definition.path, definition.signature, *definition.doc.split()], FINGERPRINT_LENGTH)


def written_in(text: str, survey: Survey) -> list[Definition]:
    """The definitions whose names stand in the text. Fingerprints are short, so they are sought only among these."""
    words = set(re.findall(r"[\w$]+", text))
    return [
        each
        for each in survey.library.definitions
        if each.name in words or any(alias.rpartition(".")[2] in words for alias in each.aliases)
    ]


def named_after(earlier: str, markdown: str, survey: Survey, *, surely: bool = False) -> list[Definition]:
    """What Markdown names, given the page above it, which may have made `trip` or imported the library as `P`."""
    aliases = [line for line, alias in _ALIASED_IMPORT.findall(earlier) if re.search(rf"\b{alias}[.(]", markdown)]
    imports = fence("\n".join(aliases), survey.language.tags[0]) if aliases else ""
    context = survey.named_in(parse(earlier), surely=surely)
    return survey.named_in(parse(f"{imports}\n\n{markdown}"), context, surely=surely)


def used_by(markdown: str, earlier: str, called: Collection[str], survey: Survey) -> list[Definition]:
    """The text alone cannot tell whose `search` is in `db.search()`, so the paths that the run `called` come first."""
    real = {each for path in called for each in survey.resolve(path)[:1]}.intersection(written_in(markdown, survey))
    settled = {each.name for each in real}
    guessed = [each for each in named_after(earlier, markdown, survey) if not (each.owner and each.name in settled)]
    used = real | set(guessed).intersection(written_in(f"{earlier}\n{markdown}", survey))
    return sorted(used, key=lambda each: each.path)


def known_names(survey: Survey) -> frozenset[str]:
    return frozenset(known_digest(digest(each.path)) for each in survey.ranked[:KNOWN_RANKS])


def new_names(survey: Survey, known: frozenset[str], taught: Sequence[Definition]) -> list[Definition]:
    untaught = [each for each in survey.ranked[:TAUGHT_RANKS] if each not in taught]
    return [each for each in untaught if known_digest(digest(each.path)) not in known]


def known_digest(hexadecimal: str) -> str:
    """From the first digits of a path's digest, which are all that stamp format 1 kept."""
    return in_letters(bytes.fromhex(hexadecimal[:4]), KNOWN_LENGTH)
