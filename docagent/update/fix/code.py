"""A page's examples, word by word: where each word stands, and what the page has made of the names before it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from docagent.check.blame import is_within
from docagent.check.trial import Judgement
from docagent.languages.facts import Import, Statement, Syntax
from docagent.page.document import Block
from docagent.run.parts import read_parts
from docagent.survey import Survey
from docagent.update.fix.edits import Place
from docagent.update.fix.repair import State
from docagent.update.fix.tokens import WORD, Token, with_holes

_JOINS = (".", "::")


class Word(NamedTuple):
    text: str
    start: int
    chain: tuple[Token, ...]  # The names before it, as in `shop.cart.add`. An expression counts as "".
    bracket: str  # The innermost one around it.
    callee: "Word | None"  # What the innermost call around it calls.
    before: str
    after: str

    @property
    def root(self) -> str:
        return self.chain[0].text if self.chain else self.text

    @property
    def is_reserved(self) -> bool:
        """As `import` and `new` are, going by the name that follows."""
        return not self.chain and self.after != "as" and WORD.fullmatch(self.after) is not None

    @property
    def is_key(self) -> bool:
        """It names an argument, or an entry of an object."""
        return self.before in ("(", "{", ",") and self.bracket + self.after in ("(=", "{:")


@dataclass(frozen=True)
class Scope:
    imports: dict[str, Import] = field(default_factory=dict)  # Those from the library, by the name that they bind.
    own: frozenset[str] = frozenset()  # The page's variables and functions.
    foreign: frozenset[str] = frozenset()  # Imported from elsewhere, or made only of that.
    derived: frozenset[str] = frozenset()  # Made with the library.


@dataclass(frozen=True)
class Code:
    """One statement."""

    statement: Statement
    judgement: Judgement
    places: list[Place | None]  # Of each line.
    scope: Scope  # As it is before the statement.
    words: list[Word]
    is_faulty: bool

    def place(self, start: int, stop: int) -> Place | None:
        """Of a stretch of one line, which is given by its offsets in the statement."""
        source = self.statement.source
        line, column = source.count("\n", 0, start), start - source.rfind("\n", 0, start) - 1
        whole = self.places[line]
        return whole.part(column, column + stop - start) if whole and "\n" not in source[start:stop] else None


def code_of(state: State, survey: Survey) -> list[Code]:
    syntax, comment = survey.language.syntax, survey.language.notation(survey.library).comment
    if syntax is None:
        return []
    found, scopes = [], dict[str, Scope]()
    for judgement in state.judgements:
        block, faulty = judgement.block, {(each.file, each.line) for each in state.reported(judgement.faults)}
        # As code of its own, since a file's other lines are not the page's to change.
        [part] = read_parts([replace(block, filename=None)], {0}, syntax)
        for written in part.statements:
            statement = replace(written, imports=tuple(_without_host(one, survey) for one in written.imports))
            lines = enumerate(statement.source.split("\n"), statement.line)
            places = [state.place(*block.place_of(number), text) for number, text in lines]
            is_faulty = any((file or state.page, at) in faulty for file, at in map(block.place_of, statement.lines))
            scope = scopes.get(block.group) or _given(block, syntax, survey)
            found.append(
                Code(statement, judgement, places, scope, list(words_of(statement.source, comment)), is_faulty)
            )
            scopes[block.group] = _after(statement, scope, survey)
    return found


def is_librarys(one: Import, survey: Survey) -> bool:
    return is_within(one.module, (*survey.library.manifest.modules, survey.library.manifest.name))


def words_of(code: str, comment: str) -> Iterator[Word]:
    tokens = [Token("", 0), *with_holes(code, comment), Token("", len(code))]
    brackets: list[tuple[str, Word | None]] = [("", None)]
    last: Word | None = None
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.text in ("(", "[", "{"):
            is_call = token.text == "(" and last is not None and last.start == before.start
            brackets.append((token.text, last if is_call else None if token.text == "(" else brackets[-1][1]))
        elif token.text in (")", "]", "}") and brackets[1:]:
            brackets.pop()
        elif WORD.fullmatch(token.text):
            chain: tuple[Token, ...] = ()
            if before.text in _JOINS:
                is_named = last is not None and code[last.start + len(last.text) : before.start].strip() in ("", "?")
                chain = (*last.chain, Token(last.text, last.start)) if last and is_named else (Token("", token.start),)
            yield (last := Word(token.text, token.start, chain, *brackets[-1], before.text, after.text))


def _given(block: Block, syntax: Syntax, survey: Survey) -> Scope:
    """With the imports of the library that the block's surroundings make."""
    imports = (one for line in block.scope for each in syntax.statements(line) for one in each.imports)
    return Scope({one.name: one for one in imports if is_librarys(one, survey)})


def _without_host(one: Import, survey: Survey) -> Import:
    """A page may also import the library from a CDN or a registry, as in `npm:shop@2`."""
    name = survey.library.manifest.name
    address = re.match(rf"\w+:(?:\S*?/)?{re.escape(name)}(?:@[^/]+)?(?=/|$)", one.module)
    if address is None:
        return one
    return one._replace(module=name + one.module[address.end() :], path=name + one.path[address.end() :])


def _with_api_path(one: Import, survey: Survey) -> Import:
    """A package that is imported by its address goes by its name in the API."""
    package, paths = [survey.library.manifest.name], (each.path for each in survey.library.definitions)
    is_address = is_within(one.module, package) and not any(is_within(path, package) for path in paths)
    return one._replace(path=one.name) if is_address else one


def _after(statement: Statement, scope: Scope, survey: Survey) -> Scope:
    ours = {one.name: _with_api_path(one, survey) for one in statement.imports if is_librarys(one, survey)}
    others = {one.name for one in statement.imports} - ours.keys()
    made = statement.defines - ours.keys() - others
    assumed = {name for name in statement.uses - scope.own - scope.foreign if survey.resolve(name)}
    is_derived = bool(assumed) or not statement.uses.isdisjoint([*scope.imports, *scope.derived])
    is_foreign = not is_derived and not statement.uses.isdisjoint(scope.foreign)
    return Scope(
        {name: one for name, one in scope.imports.items() if name not in statement.defines} | ours,
        (scope.own - statement.defines) | made,
        (scope.foreign - statement.defines) | others | (made if is_foreign else set()),
        (scope.derived - statement.defines) | (made if is_derived else set()),
    )
