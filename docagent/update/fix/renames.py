"""Follows renamed names and keywords through a page's code.

A word that surely means the renamed thing is changed everywhere, also where the gate cannot see. A word that only may
mean it is changed where that, by itself, ends a finding.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from docagent.languages.api import Definition
from docagent.update.fix import moves, prose
from docagent.update.fix.code import Code, Word, code_of
from docagent.update.fix.edits import Edit, is_now
from docagent.update.fix.history import History, Renames
from docagent.update.fix.repair import Repair
from docagent.update.fix.sameness import Keyword, Version, holder_of, name_in, parameters_of
from docagent.update.fix.tokens import WORD, words_in

_MOST_SEARCHED = 12  # Words of one page.


class Means(Enum):
    SURELY = auto()
    MAYBE = auto()


class Use(NamedTuple):
    edit: Edit
    means: Means
    code: Code


def follow_renames(repair: Repair, history: History) -> None:
    while repair.state.review.findings:
        codes = code_of(repair.state, repair.context.survey)
        for words in _suspects(repair, codes, history.today):
            renames = history.renames(words[:_MOST_SEARCHED])
            candidates = _candidates(repair, codes, renames, history) if renames.words else ()
            if any(repair.attempt(edits, pending=renames.words) for edits in candidates):
                break
        else:
            return


def _suspects(repair: Repair, codes: Sequence[Code], today: Version) -> Iterator[list[str]]:
    """The words that findings name, and then those that may be at fault unnamed. Each costs a search of the history."""
    state = repair.state
    said = words_in(" ".join(each.message for each in state.review.findings))
    said.difference_update(repair.context.survey.library.manifest.modules)
    lines = {each.line for each in state.review.findings if each.file == state.page}
    named = [word for each in state.review.document.names if each.line in lines for word in WORD.findall(each.text)]
    faulty = [word.text for code in codes if code.is_faulty for word in code.words if not word.is_reserved]
    yield [word for word in dict.fromkeys([*faulty, *named]) if word in said]

    imported = [name_in(one.path) for code in codes if code.is_faulty for one in code.statement.imports]
    troubled = [code for code in codes if code.is_faulty or code.judgement.wrong_output]
    members = [word.text for code in troubled for word in code.words if word.is_key or word.chain]
    sources = set(today.tokens("\n".join(today.sources.values())))  # A docstring may use the old name as a word.
    yield [*(word for word in imported if word in today.names), *(word for word in members if word not in sources)]


def _candidates(repair: Repair, codes: Sequence[Code], renames: Renames, history: History) -> Iterator[list[Edit]]:
    """Sets of edits to try: all that are sure, and then less and less."""
    meaning = _Meaning(history.today, renames, repair.context.survey.library.everyday, codes)
    uses = [use for code in codes for word in code.words for use in meaning.uses(word, code)]
    uses += [Use(edit, Means.SURELY, code) for code, edit in moves.edits(codes, renames, repair.context.survey)]
    sure = [use for use in uses if use.means is Means.SURELY]
    by_rename = [[use for use in sure if use.edit.what == what] for what in dict.fromkeys(u.edit.what for u in sure)]
    doubtful = [use for use in uses if use.means is Means.MAYBE]
    faulty = [use for use in doubtful if use.code.is_faulty]
    # Where a statement has the word twice, the gate cannot say which it objects to.
    alone = [use for use in faulty if sum(other.code is use.code for other in faulty) == 1]
    choices = [sure, *by_rename, *([use for use in group if use.code.is_faulty] for group in by_rename)]
    choices += [alone, *([use] for use in faulty)]
    choices += [faulty, *([use] for use in doubtful if use.code.judgement.wrong_output or use.code.judgement.faults)]
    for choice in choices:
        edits = [use.edit for use in choice]
        yield [*edits, *prose.edits(repair, codes, edits, renames, history)]
        yield edits


class _Meaning:
    """Whether a word means something that was renamed."""

    def __init__(self, today: Version, renames: Renames, everyday: frozenset[str], codes: Sequence[Code]) -> None:
        self._today, self._renames, self._everyday = today, renames, everyday
        self._words = renames.words
        self._bare = {word.text for code in codes for word in code.words if not (word.chain or word.is_key)}

    def uses(self, word: Word, code: Code) -> Iterator[Use]:
        place = code.place(word.start, word.start + len(word.text)) if word.text in self._words else None
        if place is None:
            return
        found: dict[str, Means] = {}
        for new, means in self._meanings(word, code):
            found[new] = Means.SURELY if found.get(new) is Means.SURELY else means
        is_plain = sum(means is Means.SURELY for means in found.values()) == 1
        for new, means in found.items():
            is_shorthand = word.bracket == "{" and word.before in "{," and word.after in ",}" and means is Means.MAYBE
            edit = Edit(place, f"{new}: {word.text}" if is_shorthand else new, is_now(word.text, new))
            if means is Means.SURELY or not is_plain:
                yield Use(edit, means if is_plain else Means.MAYBE, code)

    def _meanings(self, word: Word, code: Code) -> Iterator[tuple[str, Means]]:
        for old, new in self._renames.paths.items():
            if name_in(old) == word.text != name_in(new):
                definition = self._today.by_path[new]
                judge = self._as_member if definition.owner else self._as_name
                if means := judge(word, code, old, definition):
                    yield name_in(new), means
        for keyword in self._renames.keywords:
            if keyword.old == word.text and (means := self._as_keyword(word, code, keyword)):
                yield keyword.new, means

    def _as_name(self, word: Word, code: Code, old: str, new: Definition) -> Means | None:
        scope, statement = code.scope, code.statement
        is_gone = not any(each.name == word.text and not each.owner for each in self._today.definitions)
        imports = [one.path for one in statement.imports if name_in(one.path) == word.text]
        if imports and not word.chain and word.before != "as" and word.text not in statement.uses:
            return Means.SURELY if old in imports else Means.MAYBE
        if word.chain:
            if moves.path_to(word, scope) == old:
                return Means.SURELY
            return None if word.root in scope.foreign else Means.MAYBE
        is_set = word.after == "=" and not word.bracket
        if word.is_key or is_set or word.text in scope.own | scope.foreign or name_in(new.path) in scope.own:
            return None
        is_outer = word.text in statement.uses or not statement.is_readable
        if word.text in scope.imports:
            is_right = moves.path_of(word.text, scope) == old and (is_outer or word.text not in statement.words)
        else:  # The page takes the import for granted, unless this is the reader's own variable.
            is_right = (
                is_gone and is_outer and (word.after in ("(", "<") or word.before == "@" or not word.text.islower())
            )
        return Means.SURELY if is_right else Means.MAYBE

    def _as_member(self, word: Word, code: Code, old: str, new: Definition) -> Means | None:
        scope = code.scope
        if not word.chain:  # A key, or a method that overrides the library's.
            owner = {name_in(holder_of(old)), name_in(new.owner)}
            is_given = (
                word.is_key and word.callee and word.callee.text in owner and word.callee.root not in scope.foreign
            )
            return Means.SURELY if is_given and new.kind != "method" else Means.MAYBE
        if moves.path_to(word, scope) == old:
            return Means.SURELY
        return self._after_a_dot(word, code)

    def _after_a_dot(self, word: Word, code: Code) -> Means | None:
        scope = code.scope
        if word.root in scope.foreign:
            return None
        is_unique = word.text not in self._today.names and word.text not in self._everyday | self._bare
        roots = {word.root} if word.root else code.statement.uses
        is_ours = any(root in scope.imports or root in scope.derived or root in self._today.names for root in roots)
        is_rare = "_" in word.text.strip("_") or not word.text[1:].islower()
        is_readers = word.root in code.statement.uses or word.root in code.statement.words  # Not the language's own.
        return Means.SURELY if is_unique and (is_ours or (is_rare and is_readers)) else Means.MAYBE

    def _as_keyword(self, word: Word, code: Code, keyword: Keyword) -> Means | None:
        if word.chain and not keyword.path:
            return self._after_a_dot(word, code)
        if not word.is_key:
            return Means.MAYBE if word.bracket == "{" and not word.chain else None
        callee, scope = word.callee, code.scope
        if not (callee and keyword.path and word.bracket == "(") or callee.root in scope.foreign:
            return Means.MAYBE
        path = moves.path_to(callee, scope)
        called = self._today.by_path.get(self._renames.paths.get(path, path))
        if called:
            return Means.SURELY if called.path == keyword.path else Means.MAYBE
        namesakes = [each for each in self._today.definitions if each.name == callee.text]
        is_pages = callee.text in scope.own or callee.text in code.statement.defines or callee.text in self._everyday
        is_only = all(keyword.old not in parameters_of(each) for each in namesakes)
        return Means.SURELY if callee.text == name_in(keyword.path) and is_only and not is_pages else Means.MAYBE
