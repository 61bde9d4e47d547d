"""Makes an example a whole program: it gets the imports and statements that it leans on, and prints its results."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile

from docagent.examples.sources import Example
from docagent.languages.facts import Statement
from docagent.languages.notation import Notation

_MOST_PRINTS = 5
_LABEL = r"[=-]+>|[→⇒⇨]|[=>] |(?i:(?:out(?:put)?|print|return|result|log)s?\b(?::|$| ['\"\[{\d]))"
_VALUE = r"""[-+]?\d\S*$|b?['"]|[\[({<]|(?i:true|false|none|null|undefined)$|[\w.]+\(.*[),]$"""
_RESULT = f"{_LABEL}|{_VALUE}"
_FAILS_ON_PURPOSE = re.compile(r"^\W*(?:will |this )?(?:throws?|raises?)\b", re.IGNORECASE)
_ACTS_ON = re.compile(r"(?:await |@)?([\w$]+)[.\[]")  # cart.add(tea), cart.size = 2, @app.route("/")


@dataclass(frozen=True)
class Part:
    """A statement with its comments. One that gave its result is left out, since the page shows the real one."""

    statement: Statement
    above: str
    beside: str
    has_result: bool

    def __str__(self) -> str:
        return f"{self.above}{self.statement.source}{self.beside}"


@dataclass(frozen=True)
class Program:
    imports: tuple[str, ...]
    borrowed: tuple[str, ...]  # Statements from earlier on the example's page.
    body: tuple[str, ...]
    imports_for_body: tuple[str, ...] = ()

    @property
    def code(self) -> str:
        groups = ("\n".join(group).strip("\n") for group in (self.imports, self.borrowed, self.body))
        return "\n\n".join(filter(None, groups))

    def after(self, earlier: Collection["Program"]) -> "Program":
        """For a reader who has just run the `earlier` programs, in the same session."""
        typed = {text.strip() for each in earlier for text in (*each.borrowed, *each.body)}
        has_all = typed.issuperset(map(str.strip, self.borrowed))
        return Program(self.imports_for_body, (), self.body) if has_all else self


class Completer:
    def __init__(self, notation: Notation, readme: Sequence[str]) -> None:
        """Authors take the aliases in the `readme` blocks for granted everywhere, as with `import numpy as np`."""
        self._notation = notation
        self._parts = cache(self._read)
        parts = [part for code in reversed(readme) for part in self._parts(code)]
        self._aliases = [part for part in parts if part.statement.is_import and " as " in part.statement.source]

    def programs(self, example: Example) -> list[Program]:
        """The likeliest first. Only a run can tell whether a call returns its result or prints it."""
        parts = self._parts(example.code)
        if not parts:
            return [Program((), (), (example.code,))]
        earlier = [*self._aliases, *(part for code in example.earlier for part in self._parts(code))]
        return list(dict.fromkeys(self._whole(each, earlier) for each in self._ways_to_print(parts, example)))

    def _read(self, code: str) -> list[Part]:
        code = self._notation.plain(code)
        lines, parts, done = code.split("\n"), [], 0
        for statement in self._notation.statements(code):
            if statement.line <= done:  # Two statements share a line.
                return []
            above = lines[done : statement.line - 1]
            done = statement.line + statement.source.count("\n")
            beside = lines[done - 1].partition(statement.source.rpartition("\n")[2])[2]
            below = list(takewhile(lambda line: line.startswith(self._notation.comment), lines[done:]))
            ends_paragraph = not "".join(lines[done + len(below) :][:1]).strip()
            if below and not (self._is_result(below[0]) or (self._prints(statement) and ends_paragraph)):
                below = []
            done += len(below)
            remarks = list(takewhile(lambda line: not self._is_result(line, _LABEL), above))
            has_result = bool(below) or remarks != above or self._is_result(beside)
            beside = "" if self._is_result(beside) else beside
            if not any(map(_FAILS_ON_PURPOSE.match, [beside, *remarks[-1:]])):
                parts.append(Part(statement, "".join(f"{line}\n" for line in remarks), beside, has_result))
        return parts

    def _ways_to_print(self, parts: list[Part], example: Example) -> Iterator[list[Part]]:
        if any(part.has_result for part in parts):
            yield self._printing(parts, [part for part in parts if part.has_result])
        yield self._printing(parts, [])
        is_session = ">>> " in example.code  # It would have shown any result worth seeing.
        if not is_session and not any(part.has_result or self._prints(part.statement) for part in parts):
            yield self._printing(parts, [part for part in parts if part.statement.is_expression])
            yield self._printing(parts, parts[-1:])

    def _printing(self, parts: list[Part], shown: list[Part]) -> list[Part]:
        """A long example stops early, since a long list of results is hard to match with its calls."""
        found, prints = [], 0
        for part in parts:
            found.append(self._printed(part) if part in shown and not self._prints(part.statement) else part)
            prints += self._prints(found[-1].statement)
            if prints == _MOST_PRINTS:
                break
        return found

    def _printed(self, part: Part) -> Part:
        statement, call = part.statement, self._notation.print_call
        source, end = statement.source, ";" if statement.source.endswith(";") else ""
        if statement.is_expression:
            source = f"{call}({source.removesuffix(';')}){end}"
        elif len(statement.defines) == 1 and re.match(r"(?!type )[\w$ ]+ = ", source):
            source = f"{source}\n{call}({min(statement.defines)}){end}"
        return replace(part, statement=replace(statement, source=source))

    def _whole(self, parts: list[Part], earlier: Sequence[Part]) -> Program:
        needed = _undefined(parts)
        made = {name for part in earlier if not part.statement.is_import for name in part.statement.defines}
        borrowed: list[Part] = []
        for part in reversed(earlier):
            statement, target = part.statement, _ACTS_ON.match(part.statement.source)
            changes_one = target and target[1] in needed & made and not part.has_result
            if not statement.is_import and (statement.defines & needed or changes_one):
                borrowed.insert(0, part)
                needed = (needed - statement.defines) | statement.uses
        imports, for_body = (
            self._imports(names, _imports_in(parts), _imports_in(earlier))
            for names in (needed, _undefined(parts) - made)
        )
        body = [str(part) for part in parts if not part.statement.is_import]
        return Program(imports, tuple(map(str, borrowed)), tuple(body), for_body)

    def _imports(self, needed: set[str], own: list[Statement], earlier: list[Statement]) -> tuple[str, ...]:
        """Plain imports of known names are written anew, so that each module has one, with only what is used."""
        if not self._notation.imports(needed) and not any(each.defines & needed for each in earlier):
            return tuple(each.source for each in own)
        needed = needed.union(*(each.defines for each in own))
        latest = {name: each for each in (*earlier, *own) for name in sorted(each.defines & needed)}
        kept = [each for each in own if not each.defines]
        kept += [each for name, each in latest.items() if not self._notation.is_usual(name, each.source)]
        others = self._notation.imports(needed.difference(*(each.defines for each in kept)))
        lines = dict.fromkeys([*(each.source for each in kept), *others])
        library = self._notation.library.manifest
        return tuple(sorted(lines, key=lambda line: any(name in line for name in (library.name, *library.modules))))

    def _prints(self, statement: Statement) -> bool:
        return f"{self._notation.print_call}(" in statement.source

    def _is_result(self, text: str, pattern: str = _RESULT) -> bool:
        before, marker, comment = text.partition(self._notation.comment)
        return bool(marker and not before.strip() and re.match(pattern, comment.strip()))


def _imports_in(parts: Sequence[Part]) -> list[Statement]:
    return [part.statement for part in parts if part.statement.is_import]


def _undefined(parts: Sequence[Part]) -> set[str]:
    """Names that are used before any of the parts defines them."""
    needed: set[str] = set()
    for part in reversed(parts):
        needed = (needed - part.statement.defines) | part.statement.uses
    return needed
