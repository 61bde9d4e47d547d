"""What is wrong in Python code, by ty and by the imported library, less what Python's freedoms make uncertain."""

import ast
import builtins
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from docagent.languages.api import Library
from docagent.languages.events import Diagnostic, Trouble
from docagent.languages.facts import Source
from docagent.languages.python.statements import dotted, tree_of
from docagent.languages.python.typecheck import Complaint

_TROUBLES = {
    **dict.fromkeys(("unknown-argument", "missing-argument", "too-many-positional-arguments"), Trouble.BAD_CALL),
    **dict.fromkeys(("parameter-already-assigned", "positional-only-parameter-as-kwarg"), Trouble.BAD_CALL),
    **dict.fromkeys(("missing-attribute", "unresolved-attribute", "missing-module-member"), Trouble.NO_MEMBER),
    **dict.fromkeys(("no-matching-overload", "invalid-argument-type", "not-callable"), Trouble.WRONG_TYPE),
    "import-not-found": Trouble.NO_MODULE,
    "unresolved-reference": Trouble.UNDEFINED,
    "invalid-syntax": Trouble.SYNTAX,
}
_KEY = re.compile(r"(?i)(?:unknown|missing required|invalid) key")


class Lookup(NamedTuple):
    """A dotted name that starts from an import of the library, with its arguments if it is plainly called."""

    path: str
    positional: int | None
    keywords: tuple[str, ...]
    first: str = ""  # The path of its first argument, if that is the library's too.


class Reference(NamedTuple):
    source: Source
    line: int
    column: int
    written: int  # How many of its last parts the code spells out here.
    lookup: Lookup


class Answer(NamedTuple):
    found: int  # How many parts of the path surely exist.
    is_missing: bool = False
    misfit: str = ""
    ignored: Sequence[str] = ()  # Keywords that the call accepts, and that what it hands them to does not name.


class Diagnosis:
    """For one page. `text_of` reads a file of the library."""

    def __init__(self, sources: Sequence[Source], library: Library, text_of: Callable[[str], str]) -> None:
        self._sources, self._library, self._text_of = sources, library, text_of
        statements = [each for source in sources for each in source.statements]
        self._nodes = [node for each in statements if (tree := tree_of(each)) for node in ast.walk(tree)]
        self._own = {name for each in statements if not each.imports for name in each.defines}
        self._imported = {one.name for each in statements for one in each.imports}
        self._words = {word for each in statements for word in each.words}
        stores = (node for node in self._nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
        self._assigned = {node.attr for node in stores}
        self.references = list(self._references())

    def diagnostics(
        self, complaints: Sequence[Complaint], answers: Mapping[Lookup, Answer], *, has_packages: bool
    ) -> Iterator[Diagnostic]:
        """A name that the imported library has outranks the type checker."""
        exist = set()
        for reference in self.references:
            if answer := answers.get(reference.lookup):
                parts = reference.lookup.path.split(".")
                exist |= {(reference.source.index, reference.line, part) for part in parts[: answer.found]}
                yield from self._from_library(reference, answer)
        for complaint in complaints:
            found = self._from_type_checker(complaint, has_packages)
            is_name = found and found.trouble in (Trouble.NO_MODULE, Trouble.NO_MEMBER)
            if found and not (is_name and (found.index, found.line, found.name.rpartition(".")[2]) in exist):
                yield found

    def _references(self) -> Iterator[Reference]:
        programs: dict[int | None, dict[str, str]] = {}
        for source in self._sources:
            paths = {} if source.program is None else programs.setdefault(source.program, {})
            paths |= {each.name: each.path for each in source.supplied}
            for statement in source.statements:
                local = statement.words - statement.uses
                for name in statement.defines:
                    paths.pop(name, None)
                paths |= {each.name: each.path for each in statement.imports}
                for one in statement.imports:
                    path = max(one.module, one.path.removesuffix(".*"), key=len)
                    if self._is_within(path):
                        yield Reference(source, one.line, -1, path.count("."), Lookup(path, None, ()))
                nodes = ast.walk(tree_of(statement) or ast.Pass())
                calls = {
                    (node.lineno, node.col_offset, dotted(node.func)): node
                    for node in nodes
                    if isinstance(node, ast.Call)
                }
                for line, column, parts, _ in statement.mentions:
                    if parts[0] not in local and self._is_within(paths.get(parts[0], "")):
                        lookup = _lookup(parts, calls.get((line, column, parts)), paths)
                        yield Reference(source, line, column, len(parts) - 1, lookup)

    def _from_library(self, reference: Reference, answer: Answer) -> Iterator[Diagnostic]:
        path, found = reference.lookup.path, answer.found
        parts, place = path.split("."), (reference.source.index, reference.line, reference.column)
        if answer.is_missing and found >= len(parts) - reference.written and parts[found] not in self._assigned:
            message = f"`{'.'.join(parts[:found])}` has no `{parts[found]}`"
            yield Diagnostic(*place, Trouble.NO_MEMBER, message, ".".join(parts[: found + 1]), True)
        elif answer.misfit:
            yield Diagnostic(*place, Trouble.BAD_CALL, f"`{parts[-1]}()`: {answer.misfit}", path, True)
        for keyword in (each for each in answer.ignored if not self._is_set_by_library(each)):
            name = reference.lookup.first or path
            message = f"`{name.rpartition('.')[2]}()`: got an unexpected keyword argument {keyword!r}"
            yield Diagnostic(*place, Trouble.BAD_CALL, message, name, True, is_silent=reference.source.is_persons)

    def _from_type_checker(self, complaint: Complaint, has_packages: bool) -> Diagnostic | None:
        message = complaint.message
        trouble = Trouble.WRONG_KEY if _KEY.search(message) else _TROUBLES.get(complaint.rule)
        quoted = re.findall("`([^`]+)`", message) or [""]
        name = owner = quoted[0]
        if trouble is Trouble.BAD_CALL:
            name = owner = re.sub(r"\.__(?:init|new|call)__$", "", quoted[-1])
        elif trouble is Trouble.WRONG_KEY:
            name = owner = next((word for word in quoted if self._is_librarys(word)), "")
        elif trouble is Trouble.NO_MODULE:
            is_saved = any(
                name.strip(".").partition(".")[0] in re.split(r"[/.]", one.filename) for one in self._sources
            )
            # Commands also make modules, so on a page with files an unknown one may well be there.
            if not self._is_within(name) and (is_saved or name.startswith(".") or not has_packages):
                return None
        elif trouble is Trouble.NO_MEMBER:
            owner = re.sub(r"^<(?:class|module) '|'>$|\[.*", "", quoted[0])
            name = f"{owner}.{quoted[-1]}"
            if len(quoted) < 2 or message.startswith("Unresolved") or self._may_be_added(complaint, owner, quoted[-1]):
                return None
        elif trouble is Trouble.WRONG_TYPE and ("| None" in name or re.search(r"found `[^`]* \| ", message)):
            return None  # One side of a union is wrong, and the code may know which it has.
        if trouble is None:
            return None
        is_librarys = trouble is not Trouble.UNDEFINED and self._is_librarys(owner)
        # A module may share a name with one of the library's classes or functions.
        if trouble is Trouble.NO_MODULE or message.startswith("Module "):
            is_librarys = self._is_within(owner)
        message = f"SyntaxError: {message}" if trouble is Trouble.SYNTAX else message
        return Diagnostic(complaint.source.index, complaint.line, complaint.column, trouble, message, name, is_librarys)

    def _may_be_added(self, complaint: Complaint, owner: str, attribute: str) -> bool:
        """The page may set it or reach it through a declared field, and frameworks add to their subclasses."""
        line = complaint.source.text.split("\n")[complaint.line - 1]
        holders = re.findall(rf"\.(\w+)\.{re.escape(attribute)}\b", line)
        if attribute in self._assigned or not self._words.isdisjoint(holders):
            return True
        if owner.startswith("Self@") or owner in self._subclasses:
            stems = {word.lower() for word in self._words}
            return any(f"_{stem}_" in f"_{attribute}_" for stem in stems) or self._is_set_by_library(attribute)
        return complaint.source.is_persons and not self._is_within(owner) and self._is_set_by_library(attribute)

    def _is_set_by_library(self, attribute: str) -> bool:
        """By its name in a string, or from outside the object's class."""
        pattern = re.compile(rf"""(?:[(,\[]\s*|= )["']{attribute}["']|(?<!self)\.{attribute} = """)
        return any(attribute in text and pattern.search(text) for text in map(self._text_of, self._library.sources))

    @cached_property
    def _subclasses(self) -> set[str]:
        return {node.name for node in self._nodes if isinstance(node, ast.ClassDef) and node.bases}

    @cached_property
    def _names(self) -> set[str]:
        return {each.name for each in self._library.definitions}

    def _is_librarys(self, name: str) -> bool:
        first = name.partition(".")[0]
        is_builtin = first == name and hasattr(builtins, name) and name not in self._imported
        return self._is_within(name) or (first in self._names and first not in self._own and not is_builtin)

    def _is_within(self, path: str) -> bool:
        return any(f"{path}.".startswith(f"{module}.") for module in self._library.manifest.modules)


def _lookup(parts: tuple[str, ...], call: ast.Call | None, paths: Mapping[str, str]) -> Lookup:
    def path_of(parts: tuple[str, ...]) -> str:
        return ".".join([paths[parts[0]], *parts[1:]]) if parts[0] in paths else ""

    path = path_of(parts)
    if not call or any(isinstance(one, ast.Starred) for one in call.args) or any(not one.arg for one in call.keywords):
        return Lookup(path, None, ())
    first = path_of(dotted(call.args[0])) if call.args and call.keywords else ""
    is_ours = first.partition(".")[0] == path.partition(".")[0]
    return Lookup(path, len(call.args), tuple(str(one.arg) for one in call.keywords), first if is_ours else "")
