"""The `api` section. Rows keep their places while the ranking wobbles, so that a commit's diff shows its own change."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from docagent.errors import InputError, MissingDependencyError
from docagent.languages.api import Definition
from docagent.page.markdown import docstring_prose, inline_code, table
from docagent.page.sections import Section
from docagent.repo.secrets import mask
from docagent.update.context import RunContext
from docagent.update.draft import Draft
from docagent.update.kinds.signatures import short_signature
from docagent.update.links import Links

DEFAULT_ROWS = 30
LONGEST_CELL = 140
_SMALLEST_DRIFT = 5
# C extensions, Cython and pybind11 start a docstring with the signature.
_LEADING_SIGNATURE = re.compile(r"\A(?:[\w.]+\((?:.*,\n)*.*\)(?: *->.*)?(?:\n|\Z))+(?:--\n)?")
_ROW = re.compile(
    r"(?m)^\|? *\[?`(?P<name>[^`]+)`(?:\]\([^)]*\))? *\| *(?P<signature>(?P<ticks>`+).+?(?P=ticks)(?= *\|))?"
)


def api_table(section: Section, draft: Draft) -> str:
    ranked = [definition for definition in draft.context.survey.ranked if definition.kind != "module"]
    listed = [row["name"] for row in _ROW.finditer(section.body)]
    links = Links(draft.page, draft.context)
    shown = settled(ranked, listed, _row_limit(section, len(ranked)))
    built = _built_descriptions(shown, section, draft.context)
    rows = [_row(each, built.get(each.path) or _description(each.doc), links) for each in shown]
    return table(["Name", "Signature", "Description"], rows) if rows else ""


def wrong_rows(section: Section, draft: Draft) -> Iterator[tuple[int, str]]:
    """In a table that a person edited, each row whose name or signature is no longer the library's."""
    for line, text in enumerate(section.body.split("\n"), 1):
        if not (row := _ROW.match(text)):
            continue
        found = draft.context.survey.resolve(row["name"])
        if not found:
            yield line, f"`{row['name']}` is not in the library's public API"
        elif row["signature"] and _bare(row["signature"]) not in map(_bare, (_signature(found[0]), found[0].signature)):
            yield line, f"the signature of `{row['name']}` is now {_signature(found[0])}"


def settled(ranked: Sequence[Definition], listed: Sequence[str], limit: int) -> list[Definition]:
    """The rows to show, given the paths that the table lists now."""
    rank = {definition.path: place for place, definition in enumerate(ranked, 1)}
    present = dict.fromkeys(path for path in listed if path in rank)
    # To take a row's place, a name must rank twice as high.
    chosen = set(sorted(rank, key=lambda path: rank[path] * (1 if path in present else 2))[:limit])
    ideal = sorted(chosen, key=rank.__getitem__)
    rows = [path for path in present if path in chosen]
    for place, path in enumerate(ideal):
        if path not in present:
            rows.insert(place, path)
    places = {path: place for place, path in enumerate(rows)}
    if any(abs(places[path] - place) > max(_SMALLEST_DRIFT, len(rows) // 2) for place, path in enumerate(ideal)):
        rows = ideal
    return [ranked[rank[path] - 1] for path in rows]


def _row_limit(section: Section, everything: int) -> int:
    if section.argument.lower() == "all":
        return everything
    if not re.fullmatch(r"(?:[1-9][0-9]{0,5})?", section.argument):
        raise InputError(f"`api {section.argument}` gives no number of rows. Write `api`, `api 50` or `api all`.")
    return int(section.argument or DEFAULT_ROWS)


def _built_descriptions(shown: Sequence[Definition], section: Section, context: RunContext) -> dict[str, str]:
    """For what only a stub declares. Where the library is not built, the table keeps those that it has."""
    wanted = [each.path for each in shown if not each.doc and each.file.endswith(".pyi")]
    docs: dict[str, str] = {}
    with suppress(MissingDependencyError):
        if wanted and context.can_run:
            docs = context.gate.built_docs(wanted)
    if docs:
        return {path: _description(_LEADING_SIGNATURE.sub("", doc)) for path, doc in docs.items()}
    rows = (row for line in section.body.split("\n") if (row := _ROW.match(line)) and row["name"] in wanted)
    return {row["name"]: row.string[row.end() :].strip().removeprefix("|").removesuffix("|").strip() for row in rows}


def _row(definition: Definition, description: str, links: Links) -> list[str]:
    # No line numbers: any edit above a definition would move them.
    name, source = inline_code(definition.path), links.to(definition.file)
    return [f"[{name}]({source})" if source else name, _signature(definition), description]


def _description(doc: str) -> str:
    return docstring_prose(_shortened(_first_sentence(mask(doc))))


def _signature(definition: Definition) -> str:
    return inline_code(_shortened(mask(short_signature(definition))))


def _bare(code: str) -> str:
    return re.sub(r"[\s`\\]", "", code)


def _first_sentence(doc: str) -> str:
    paragraph = " ".join(re.split(r"\n\s*(?:\n|:\w[^`:]*:\s|@\w|>>>|\.\. )", f"\n{doc.strip()}")[0].split())
    return re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) (?=[A-Z])|(?<=。)", paragraph)[0]


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL].rsplit(' ', 1)[0]} ..."
