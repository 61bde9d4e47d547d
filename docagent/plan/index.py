"""The index of the public API: a line for each name, under the module or class that users reach it through."""

import re
from collections import defaultdict
from collections.abc import Iterable

from docagent.languages.api import Definition
from docagent.model import tokens
from docagent.plan.reading import Part
from docagent.repo.secrets import mask
from docagent.survey import Survey

_BRIEF_SUMMARY, _FULL_SUMMARY = 44, 110
_BRIEF_CONSTRUCTOR = 6
_BRIEF_DEFAULT = 12
_WELL_KNOWN = 60
_WORD = re.compile(r"\w+")
_CALLED = re.compile(r"(\w+)(?:\[.*?\]|<.*?>)?\(")
_PIECE = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[=-]>|.""")


def index(survey: Survey, definitions: Iterable[Definition], limit: int, detailed: int) -> Part | None:
    """As many definitions as fit, in order. The first `detailed` keep their types; if any do, files are named."""
    groups: dict[str, list[str]] = defaultdict(list)
    heirs = _heirs(survey)
    spent = listed = 0
    for definition in definitions:
        holder = definition.path.rpartition(".")[0]
        heading = f"# {holder}{heirs.get(holder, '')}" + (f" [{definition.file}]" if detailed else "")
        line = entry(definition, full=listed < detailed)
        spent += tokens.count(f"{line}\n" if heading in groups else f"{heading}\n{line}\n")
        if spent > limit:
            break
        groups[heading].append(line)
        listed += 1
    text = mask("\n".join(line for heading in sorted(groups) for line in (heading, *groups[heading])))
    return Part("", 0, 0, "index", tokens.count(text), f"{listed} public names", text) if listed else None


def _heirs(survey: Survey) -> dict[str, str]:
    """For a base class, a note of the better known classes through which users call its members."""
    names: dict[str, list[str]] = defaultdict(list)
    for heir in survey.ranked[:_WELL_KNOWN]:
        for base in survey.lineage(heir):
            if heir.kind == "class" and survey.score(base) < survey.score(heir):
                names[base.path].append(heir.name)
    return {path: f", base of {', '.join(heirs[:2])}" for path, heirs in names.items()}


def entry(definition: Definition, *, full: bool) -> str:
    signature = definition.signature if full else brief(definition)
    spellings = (path.rpartition(".")[2] for path in (definition.path, *definition.aliases))
    declared = _WORD.findall(signature)
    others = [name for name in dict.fromkeys(spellings) if name not in declared]
    summary = _opening(definition.doc or definition.opening, full=full)
    signature += f" supports {', '.join(definition.operators)}" if definition.operators else ""
    return signature + (f" as {', '.join(others)}" if others else "") + (f": {summary}" if summary else "")


def _opening(doc: str, *, full: bool) -> str:
    """The opening of a docstring, ended at a sentence or else at a word."""
    paragraph, length = " ".join(mask(doc.partition("\n\n")[0]).split()), _FULL_SUMMARY if full else _BRIEF_SUMMARY
    if len(paragraph) <= length + 10:
        return paragraph
    sentence = paragraph.find(". ", length * 2 // 3, length + 10)
    word = paragraph.find(" ", length - 10, length + 10)
    return paragraph[: sentence + 1] if sentence > 0 else f"{paragraph[: word if word > 0 else length]}…"


def brief(definition: Definition) -> str:
    """The signature without types, the receiver and long defaults."""
    opening = next((each for each in _CALLED.finditer(definition.signature) if each[1] == definition.name), None)
    if not opening or definition.kind in ("constant", "type"):
        return definition.signature
    parameters, rest = _parameters(definition.signature[opening.end() :])
    if definition.kind in ("method", "property") and parameters and re.match(r"(?:self|cls)\b", parameters[0]):
        del parameters[0]
    kept = [_untyped(parameter) for parameter in parameters if parameter != "/"]
    if definition.kind == "class" and len(kept) > _BRIEF_CONSTRUCTOR + 1:
        kept = [*kept[:_BRIEF_CONSTRUCTOR], "…"]
    head = definition.signature[: opening.start()] + definition.name
    if definition.kind == "property":
        return f"@property {head}"
    returns = rest if re.fullmatch(r"\W*[A-Z]\w*", rest) and not rest.endswith(("None", "Any")) else ""
    return f"{head}({', '.join(kept)}){returns}"


def _parameters(text: str) -> tuple[list[str], str]:
    """Splits what follows an opening bracket into the parameters and what follows them."""
    parameters, depth, start = [], 0, 0
    for piece in _PIECE.finditer(text):
        depth += (piece[0] in "([{<") - (piece[0] in ")]}>")
        if depth < 0 or (depth == 0 and piece[0] == ","):
            parameters.append(text[start : piece.start()].strip())
            start = piece.end()
        if depth < 0:
            break
    return list(filter(None, parameters)), text[start:]


def _untyped(parameter: str) -> str:
    name = re.match(r"(?:\*+|\.\.\.)?\w+\??(?=:|=)", parameter)
    if not name:
        return parameter
    default = re.search(r"(?: = |^\w+=)(.*)$", parameter)
    return name[0] + (f"={default[1] if len(default[1]) <= _BRIEF_DEFAULT else '…'}" if default else "")
