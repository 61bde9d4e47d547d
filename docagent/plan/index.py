"""The index of the public API: a line for each name, under the module or class that users reach it through."""

import re
from collections import defaultdict
from collections.abc import Iterable

from docagent.languages.api import Definition
from docagent.model import tokens
from docagent.plan.reading import Part
from docagent.plan.signatures import shortened
from docagent.repo.secrets import mask
from docagent.survey.ranking import is_deprecated

_BRIEF_SUMMARY, _FULL_SUMMARY = 44, 110
_LONG_PARAMETERS = re.compile(r"\([^()]{40,}\)")  # Sibling classes often inherit one constructor.
_WORD = re.compile(r"\w+")


def index(definitions: Iterable[Definition], limit: int, detailed: int) -> Part | None:
    """As many definitions as fit, in order. The first `detailed` keep their types; if any do, files are named."""
    groups: dict[str, list[str]] = defaultdict(list)
    constructors: dict[str, str] = {}
    spent = listed = 0
    for definition in definitions:
        holder = definition.path.rpartition(".")[0]
        heading = f"# {holder}" + (f" [{definition.file}]" if detailed else "")
        line = entry(definition, full=listed < detailed)
        if definition.kind == "class" and (parameters := _LONG_PARAMETERS.search(line)):
            first = constructors.setdefault(parameters[0], definition.name)
            line = line if first == definition.name else line.replace(parameters[0], f"(…as for {first})")
        spent += tokens.count(f"{line}\n" if heading in groups else f"{heading}\n{line}\n")
        if spent > limit:
            break
        groups[heading].append(line)
        listed += 1
    text = mask("\n".join(line for heading in sorted(groups) for line in (heading, *groups[heading])))
    return Part("", 0, 0, "index", tokens.count(text), f"{listed} public names", text) if listed else None


def entry(definition: Definition, *, full: bool) -> str:
    signature = definition.signature if full else shortened(definition)
    spellings = (path.rpartition(".")[2] for path in (definition.path, *definition.aliases))
    declared = _WORD.findall(signature)
    others = [name for name in dict.fromkeys(spellings) if name not in declared]
    summary = _opening(definition.doc or definition.opening, full=full)
    signature += f" supports {', '.join(definition.operators)}" if definition.operators else ""
    signature += " (deprecated)" if is_deprecated(definition) else ""
    return signature + (f" as {', '.join(others)}" if others else "") + (f": {summary}" if summary else "")


def _opening(doc: str, *, full: bool) -> str:
    """The opening of a docstring, ended at a sentence or else at a word."""
    paragraph, length = " ".join(mask(doc.partition("\n\n")[0]).split()), _FULL_SUMMARY if full else _BRIEF_SUMMARY
    if len(paragraph) <= length + 10:
        return paragraph
    sentence = paragraph.find(". ", length * 2 // 3, length + 10)
    word = paragraph.find(" ", length - 10, length + 10)
    return paragraph[: sentence + 1] if sentence > 0 else f"{paragraph[: word if word > 0 else length]}…"
