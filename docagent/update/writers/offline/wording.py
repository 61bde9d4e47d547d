"""Gives each example a heading and a paragraph, in the authors' words wherever they wrote some."""

import re
from collections.abc import Sequence

from docagent.languages.api import Definition, Snippet
from docagent.page.markdown import inline_code
from docagent.survey.pages import is_introductory
from docagent.update.writers.offline import prose, summary
from docagent.update.writers.offline.candidates import Material, is_error
from docagent.update.writers.offline.choice import Choice
from docagent.update.writers.offline.step import Step

_GENERIC_HEADING = re.compile(
    r"(?:(?:a|an|the|simple|basics?|quick|short|minimal|more|some|code|general|library|examples?|usage|use|using|start"
    r"|quickstart|getting|get|started|overview|introduction|synopsis|tutorial|how|to|it|install\w*|features|demo|api"
    r"|documentation|main|index|test|about|description|and|python|guide|user|what|is|why|tl;dr)\b\W*)*",
    re.IGNORECASE,
)
_MOST_TITLE_WORDS, _MOST_NAMES_LISTED = 9, 4
_README, _DOCS, _BEST, _MAIN, _ERRORS = range(5)


class Wording:
    def __init__(self, material: Material, *, opens_page: bool) -> None:
        self._material, self._opens_page = material, opens_page
        self._titles: set[str] = set()

    def steps(self, choices: Sequence[Choice]) -> list[Step]:
        """In teaching order: the README, introductory docs, the best of the rest, then by rank, with errors last."""
        opener = None if self._titles or not choices else choices[0]
        placed = sorted(((self._position(each, each is opener), each) for each in choices), key=lambda pair: pair[0])
        return [self._step(choice, position) for position, choice in placed]

    def words_for(self, snippet: Snippet, subject: Definition | None, uses: Sequence[Definition]) -> tuple[str, str]:
        """A heading that no other step has, and a paragraph."""
        heading, sentences = snippet.title.rpartition(": ")[2], prose.opening(snippet.prose)
        if snippet.origin in {"readme", "doc"}:
            heading, sentences = self._surroundings(snippet)
        is_first = self._opens_page and not self._titles and snippet.origin in {"readme", "doc"}
        topic = None if is_first and len(uses) > 1 else subject or next(iter(uses), None)
        name = _short_name(topic, snippet.code) if topic else ""
        own = "" if self._is_generic(heading) else _capitalized(prose.inert(heading))
        stated, stock = _headings_for(topic, name) if topic else ("", "Another example")
        if is_first:
            titles = [own, "A first example"]
        elif snippet.origin in {"readme", "doc", "example", "tour"}:
            titles = [own] if own and not subject else [own, stated, stock]
        elif not subject:
            titles = [own if len(heading.split()) > 2 else "", f"Do more with {name}" if topic else stock]
        else:
            titles = [stated, own if _reads_well(heading) else "", stock]
        text = " ".join(map(prose.inert, sentences))
        return self._unused(titles), text or (
            summary.description(self._explained(topic), name) if topic else _listed(uses, snippet)
        )

    def _position(self, choice: Choice, is_best: bool) -> tuple[int, int]:
        if choice.candidate.snippet.origin == "readme":
            return _README, choice.candidate.snippet.line
        if choice.candidate.snippet.origin == "doc" and is_introductory(choice.candidate.snippet.file):
            return _DOCS, choice.candidate.order
        if not choice.subject:
            return _MAIN, len(self._material.ranked)
        group = _ERRORS if is_error(choice.subject) else _BEST if is_best else _MAIN
        return group, choice.candidate.uses[choice.subject]

    def _step(self, choice: Choice, position: tuple[int, int]) -> Step:
        candidate = choice.candidate
        uses = sorted(candidate.uses, key=lambda each: each not in candidate.about)
        title, text = self.words_for(candidate.snippet, choice.subject, uses)
        return Step(title, text, candidate.snippet.code, candidate.tag, position=position, output=choice.output)

    def _explained(self, definition: Definition) -> Definition:
        """A class with no docstring is often a thin layer over a base class of the same name."""
        bases = [base for path in definition.bases for base in self._material.survey.resolve(path)]
        return next((each for each in (definition, *bases) if each.doc and each.name == definition.name), definition)

    def _surroundings(self, snippet: Snippet) -> tuple[str, list[str]]:
        """The heading above a page's block, and the paragraph that leads into it."""
        page = self._material.page(snippet.file)
        heading = next((each for each in reversed(page.headings) if each.line < snippet.line), None)
        ends = [block.shown.span.stop if block.shown else block.span.stop for block in page.blocks]
        start = max([heading.line + 1 if heading else 1, *(end for end in ends if end <= snippet.line)])
        above = "\n".join(page.text.split("\n")[start - 1 : snippet.line - 1])
        is_page_title = snippet.origin == "readme" and heading is not None and heading is page.headings[0]
        return "" if is_page_title or not heading else re.sub(r"^[\d.]+ |[:.]$", "", heading.text), prose.lead_in(above)

    def _is_generic(self, heading: str) -> bool:
        rest = heading.lower().replace(self._material.survey.library.manifest.name.lower(), "")
        return bool(_GENERIC_HEADING.fullmatch(re.sub(r"^\W+", "", rest)))

    def _unused(self, titles: Sequence[str]) -> str:
        titles = [each for each in titles if each]
        numbered = (f"{titles[0]}, part {number}" for number in range(2, len(self._titles) + 3))
        title = next(each for each in (*titles, *numbered) if each.lower() not in self._titles)
        self._titles.add(title.lower())
        return title


def _headings_for(definition: Definition, name: str) -> tuple[str, str]:
    """What it does, if that can be said in a few words; and a heading that only names it."""
    stock = f"Work with {name}" if definition.kind in {"class", "type"} else f"Use {name}"
    action = f"Handle {name}" if is_error(definition) else summary.action(definition)
    names_it = re.search(rf"\b({re.escape(definition.name)}|with|using)\b", action, re.IGNORECASE)
    return f"{action} with {name}" if 0 < len(
        action.split()
    ) <= _MOST_TITLE_WORDS - 3 and not names_it else action, stock


def _listed(uses: Sequence[Definition], snippet: Snippet) -> str:
    names = sorted(dict.fromkeys(each.name for each in uses[:_MOST_NAMES_LISTED]), key=snippet.code.rfind)
    if not names:
        return ""
    *others, last = map(inline_code, names)
    return f"This example brings together {', '.join(others)} and {last}." if others else f"This example uses {last}."


def _short_name(definition: Definition, code: str) -> str:
    """As the reader meets it in the code: by the alias used there, and with its class only if that is named."""
    spellings = [path.rpartition(".")[2] for path in (definition.path, *definition.aliases)]
    name = next((each for each in spellings if re.search(rf"\b{re.escape(each)}\b", code)), definition.name)
    owner = definition.owner.rpartition(".")[2]
    return inline_code(f"{owner}.{name}" if owner and owner in code else name)


def _reads_well(title: str) -> bool:
    """A test's name makes a heading when it was written as a phrase."""
    return bool({"a", "an", "the"} & set(title.split()[:-1])) and len(title.split()) <= _MOST_TITLE_WORDS


def _capitalized(text: str) -> str:
    return text[0].upper() + text[1:] if text.split(" ")[0].isalpha() else text
