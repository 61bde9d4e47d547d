"""Follows renames through the names that prose writes as code.

Code font alone is not enough: in "A `ULID` is an identifier" the word names a format, and not the class. Nothing can
check a repair to prose, so a word that may mean something else is left, and listed.
"""

import re
from collections.abc import Iterator, Sequence

from docagent.check import Finding
from docagent.languages.files import text_of
from docagent.page.edits import Line
from docagent.repo.names import PAGES
from docagent.update.fix.code import Code, Word, words_of
from docagent.update.fix.edits import Edit, Place, is_now
from docagent.update.fix.history import History, Renames
from docagent.update.fix.repair import Repair, State
from docagent.update.fix.sameness import holder_of, name_in, parameters_of
from docagent.update.fix.tokens import whole, words_in

# One that is the label of a link defined elsewhere must stay as it is spelled there.
_CODE_SPAN = re.compile(r"(?<![`\[])(`+)([^`]+)\1(?![`_])|(?<=\[)(`+)([^`]+)\3(?!\](?!\(|\[[^\]]))")
# A name, perhaps called or given a value, as a role or an import may spell it. A command or a file is none.
_NAMING = re.compile(r"(?:.* <)?[@~.!]*(?:new |await )?[\w$.:]+(?:[(<=].*|: .*|>)?|(?:from|import|use) .*")
_FILE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|json|toml|ya?ml|md|rst|txt)$")
_UNDERLINE = re.compile(r"([=~^\"'#*+-])\1{2,}")
_NOUN = (
    r"(?:class|function|method|module|decorator|constructor|exception|instance|struct|trait|interface"
    r"|argument|parameter|keyword|option|attribute|property)(?:e?s)?"
)
# What stands before a span: a noun, or a role of Sphinx or MyST.
_CODE_FOLLOWS = re.compile(
    rf"(?:\b{_NOUN} [*_\[]*|[:{{](?:[\w-]+:)?(?:func|meth|class|attr|exc|mod|deco)[:}}])`+$", re.I
)
_CODE_PRECEDES = re.compile(rf"`+(?:\]\([^)]*\))?[*_]* {_NOUN}\b", re.IGNORECASE)
_NO_PLAIN_WORD = re.compile(r"[_$]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")


def mentions(state: State) -> Iterator[Place]:
    for mention in dict.fromkeys(each for each in state.review.document.names if each.line not in state.closed_lines):
        for line in state.lines_at(state.page, mention.line):
            for found in _CODE_SPAN.finditer(line.text):
                group = 2 if found[2] else 4
                if mention.text in found[group]:
                    yield Place(state.page, line, *found.span(group))


def lines(state: State) -> list[Line]:
    """Those of a page that may be edited and are in no block. A source file has none."""
    if not state.page.lower().endswith((*PAGES, ".rest")):
        return []
    parts = (each for block in state.review.document.blocks for each in (block, block.shown) if each)
    closed = state.closed_lines.union(*(each.span for each in parts))
    return [line for line in state.lines if line.number not in closed]


def naming(state: State, words: set[str]) -> list[Line]:
    """The lines that have one of the words in code font, or in any font if it is no plain word."""
    in_code_font = {place.line for place in mentions(state) if words & words_in(place.text)}
    telling = set(filter(_NO_PLAIN_WORD.search, words))
    return [line for line in lines(state) if line in in_code_font or telling & words_in(line.text)]


def edits(
    repair: Repair, codes: Sequence[Code], in_code: Sequence[Edit], renames: Renames, history: History
) -> Iterator[Edit]:
    """Those that go with some edits to the code."""
    names, state = _Naming(repair, codes, in_code, renames, history), repair.state
    for place in _names(state):
        found = [edit for word in words_of(place.text, "#") for edit in names.edits(word, place)]
        is_heading = any(heading.line == place.line.number for heading in state.review.document.headings)
        yield from _in_heading(found, repair) if is_heading and found else found


def left(repair: Repair) -> Iterator[Finding]:
    """Where the prose still has a name that was changed in the page's code."""
    renamed = {edit.place.text: edit.what for edit in repair.made if edit.what == is_now(edit.place.text, edit.new)}
    for place in _names(repair.state):
        for word in words_of(place.text, "#"):
            if word.text in renamed and not (word.chain or word.bracket or word.before == "="):
                message = f"{renamed[word.text]}, but here it may mean something else, so it was left."
                yield Finding(place.line.number, message, place.file)


def _names(state: State) -> list[Place]:
    places = dict.fromkeys(mentions(state))
    return [place for place in places if _NAMING.fullmatch(place.text) and not _FILE.search(place.text)]


class _Naming:
    def __init__(
        self, repair: Repair, codes: Sequence[Code], in_code: Sequence[Edit], renames: Renames, history: History
    ) -> None:
        self._renames, self._today = renames, history.today
        self._plain_text = _CODE_SPAN.sub("", "\n".join(line.text for line in lines(repair.state)))
        self._headings = [heading.line for heading in repair.state.review.document.headings]
        self._made = [edit for edit in (*repair.made, *in_code) if edit.place.file == repair.page]
        self._followed = {edit.what for edit in (*repair.made, *in_code)}
        edited = {edit.place for edit in in_code}
        words = [(word, code.place(word.start, word.start + len(word.text))) for code in codes for word in code.words]
        keywords = {keyword.old for keyword in renames.keywords}
        left = (word for word, place in words if place not in edited)
        self._still_used = {word.text for word in left if word.text in keywords or not word.is_key}
        self._receivers = {word.chain[-1].text for word, place in words if word.chain and place in edited}

    def edits(self, word: Word, span: Place) -> Iterator[Edit]:
        if word.text not in self._renames.words or (word.bracket and not word.is_key and word.callee):
            return
        written = ".".join([*(each.text for each in word.chain if each.text), word.text])
        place = span.part(word.start, word.start + len(word.text))
        if (new := self._renames.paths.get(written)) and word.chain:
            path = span.part(word.chain[0].start, word.start + len(word.text))
            if holder_of(new) != holder_of(written) and holder_of(written) not in self._renames.paths:
                yield Edit(path, new.replace(".", word.before), f"`{word.text}` is now in `{holder_of(new)}`")
                return
        if not self._is_written_as_code(word, span):
            return
        names = set(self._new_names(word, written, span.line.number)) - {word.text}
        if len(names) == 1:
            yield Edit(place, (name := names.pop()), is_now(word.text, name))

    def _is_written_as_code(self, word: Word, span: Place) -> bool:
        others = words_in(span.text) - {word.text}
        has_member = word.after in (".", "::") and bool(others & {*self._today.names, *self._renames.words})
        is_used = word.chain or word.callee or has_member or word.after in ("(", "<") or word.before in ("@", "new")
        if is_used or others & {"import", "use"}:
            return True
        if _CODE_FOLLOWS.search(span.line.text[: span.start]) or _CODE_PRECEDES.match(span.line.text, span.stop):
            return True
        # A name such as `SemVer` is also a plain word, if the page uses it as one.
        return bool(_NO_PLAIN_WORD.search(word.text)) and not re.search(whole(word.text), self._plain_text)

    def _new_names(self, word: Word, written: str, line: int) -> Iterator[str]:
        is_qualified = written != word.text
        is_value = word.before == "="  # As the second word of `name=value` is.
        for old, new in self._renames.paths.items():
            if name_in(old) != word.text or (is_value and self._today.by_path[new].owner):
                continue
            is_on_object = is_qualified and self._today.by_path[new].owner and word.chain[-1].text in self._receivers
            is_spelled_out = is_qualified and f".{old}".endswith(f".{written}")
            if is_spelled_out or ((is_on_object or not is_qualified) and self._is_meant(word, name_in(new), line)):
                yield name_in(new)
        if is_qualified or is_value or word.after == "(":
            return
        for keyword in self._renames.keywords:
            former = (old for old, new in self._renames.paths.items() if new == keyword.path)
            is_given = word.callee and word.callee.text in map(name_in, (keyword.path, *former))
            if keyword.old == word.text and (is_given or (not word.callee and self._is_meant(word, keyword.new, line))):
                yield keyword.new

    def _is_meant(self, word: Word, new: str, line: int) -> bool:
        """A bare word means what the page's code did, unless it can also mean something else."""
        what = is_now(word.text, new)
        if what not in self._followed or word.text in self._still_used:
            return False
        if not any(word.text in (each.name, *parameters_of(each)) for each in self._today.definitions):
            return True
        return any(
            edit.what == what and self._section(edit.place.line.number) == self._section(line) for edit in self._made
        )

    def _section(self, line: int) -> int:
        return sum(start <= line for start in self._headings)


def _in_heading(found: list[Edit], repair: Repair) -> Iterator[Edit]:
    """A heading's anchor changes with it, so the page's links follow, and one that another page links to stays."""
    state, repo = repair.state, repair.context.repo
    old, new = found[0].place.text.lower(), (found[0].new or "").lower()
    others = (text_of(repo, file, quietly=True) for file in repo.files if file.endswith(PAGES) and file != state.page)
    if any(re.search(rf"(?i)#[\w.-]*{re.escape(old)}", text) for text in others):
        return
    yield from found
    line, growth = found[0].place.line, sum(len(edit.new or "") - len(edit.place.text) for edit in found)
    for rule in (each for step in (-1, 1) for each in state.lines_at(state.page, line.number + step)):
        if _UNDERLINE.fullmatch(rule.text) and (lacking := len(line.text) + growth - len(rule.text)) > 0:
            yield Edit(Place(state.page, rule, 0, 0), rule.text[0] * lacking, found[0].what)
    letters = re.sub(r"[\W_]", "", line.text.lower())
    for link in state.review.document.links:
        if link.text.startswith("#") and re.sub(r"[\W_]", "", link.text.lower()) == letters:
            place = state.place(None, link.line, link.text)
            yield from [Edit(place, link.text.replace(old, new), found[0].what)] if place else []
