"""Gives each example a heading and a paragraph, in the authors' words wherever they wrote some."""

import re
from collections.abc import Iterable, Iterator

from docagent.languages.api import Definition, Snippet
from docagent.page.markdown import inline_code
from docagent.write.offline import prose
from docagent.write.offline.candidates import Material, is_error
from docagent.write.offline.choice import Choice
from docagent.write.offline.step import Step

_GENERIC_HEADING = re.compile(
    r"(?:(?:a|an|the|simple|basic|quick|short|minimal|more|some|code|general|library|examples?|usage|use|using|start"
    r"|quickstart|getting|get|started|overview|introduction|synopsis|tutorial|how|to|it|install\w*|features|demo|api"
    r"|documentation|main|index|test|about|description|and|python|tl;dr)\b\W*)*",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"[.:;!(]( |$)| \(| [-–—]+ |, (?=and |or |but |which |such |an? |the |with|e\.g|i\.e|\w+ing )"
    r"| (?=that |which |if |when |where |so |according |based |using |given (?:an?|the) |by \w+ing )"
)
_NO_VERB = re.compile(
    r"(?:an?|the|this|these|it|its|is|has|as|alias|same|like|similar|true|whether|if|for|given|only|just|base|class|default"
    r"|\w*(?:tion|ence|ing|ed|ly|tor|per|cut|method|ous|al))\b(?<!return)(?<!signal)",
    re.IGNORECASE,
)
_LOOSE_END = re.compile(r"\b(?:an?|the|of|to|for|with|and|or|in|on|from|as|is|are|be|by|function|object|value)$")
_FEWEST_WORDS, _MOST_WORDS = 3, 10
_README, _MAIN, _ERRORS = range(3)


class Wording:
    def __init__(self, material: Material) -> None:
        self._material = material
        self._titles: set[str] = set()

    def step(self, choice: Choice) -> Step:
        candidate, subject = choice.candidate, choice.subject
        snippet = candidate.snippet
        topic = subject or next((each for each in candidate.uses if each.path in candidate.about), None)
        title, text = self.words_for(snippet, topic or next(iter(candidate.uses), None), is_new=subject is not None)
        if snippet.origin == "readme":
            position = _README, snippet.line
        elif subject:
            position = _ERRORS if is_error(subject) else _MAIN, candidate.uses[subject]
        else:
            position = _MAIN, len(self._material.ranked)
        return Step(title, text, snippet.code, candidate.tag, position=position, output=choice.output)

    def words_for(self, snippet: Snippet, topic: Definition | None, *, is_new: bool = True) -> tuple[str, str]:
        """A heading that no other step has, and a paragraph."""
        heading, sentences = snippet.title, prose.opening(snippet.prose)
        if snippet.origin in {"readme", "doc"}:
            heading, sentences = self._surroundings(snippet)
        own = [] if self._is_generic(heading) else [_capitalized(prose.inert(heading))]
        name = inline_code(_short_name(topic, snippet.code)) if topic else ""
        named = list(_headings_for(topic, name)) if topic else []
        if snippet.origin == "readme" and not self._titles:
            titles = [*own, "A first example"]
        elif snippet.origin in {"readme", "doc", "example"} or not is_new:
            titles = [*own, *named]
        else:
            titles = [*named[:-1], *(own if _reads_well(heading) else []), *named[-1:]]
        text = " ".join(map(prose.inert, sentences)) or (_description(topic, name) if topic else "")
        return self._unused(titles or ["Another example"]), text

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

    def _unused(self, titles: Iterable[str]) -> str:
        titles = list(titles)
        numbered = (f"{titles[0]}, part {number}" for number in range(2, len(self._titles) + 3))
        title = next(each for each in (*titles, *numbered) if each.lower() not in self._titles)
        self._titles.add(title.lower())
        return title


def _headings_for(definition: Definition, name: str) -> Iterator[str]:
    """What its docstring says that it does, if that is short; then just its name."""
    if is_error(definition):
        yield f"Handle {name}"
    elif action := _action(definition):
        yield prose.inert(action)
    yield f"Work with {name}" if definition.kind in {"class", "type"} else f"Use {name}"


def _action(definition: Definition) -> str:
    sentences = prose.opening(definition.doc)
    if not sentences or definition.kind not in {"function", "method"} or _NO_VERB.match(sentences[0]):
        return ""
    verb, _, rest = _CLAUSE_END.split(sentences[0])[0].partition(" ")
    fits = _FEWEST_WORDS <= len(rest.split()) + 1 <= _MOST_WORDS and rest.count("`") % 2 == 0
    if not fits or not verb.isalpha() or _LOOSE_END.search(rest) or re.search(r"\b(and|or) \w+s (an?|the)\b", rest):
        return ""
    verb = re.sub(r"(?<=..)ies$", "y", verb.lower())
    verb = re.sub(r"(?<=ch|sh|ss|.x)es$|(?<![su])s$", "", verb)
    return f"{'Get' if verb == 'return' else verb.capitalize()} {rest}"


def _description(definition: Definition, name: str) -> str:
    sentences = " ".join(map(prose.inert, prose.opening(definition.doc)))
    return f"{name}: {sentences}" if sentences else f"This example uses {name}."


def _short_name(definition: Definition, code: str) -> str:
    """A method goes with its class only if the reader meets that class in the code."""
    owner = definition.owner.rpartition(".")[2]
    return f"{owner}.{definition.name}" if owner and owner in code else definition.name


def _reads_well(title: str) -> bool:
    """A test's name makes a heading when it was written as a phrase."""
    return bool({"a", "an", "the"} & set(title.split())) and len(title.split()) <= _MOST_WORDS


def _capitalized(text: str) -> str:
    first = text.split(" ")[0]
    return text[0].upper() + text[1:] if first.isalpha() else text
