"""Follows a name to another module: in the imports that get it, and in the dotted names that reach it."""

import re
from collections.abc import Iterator, Sequence

from docagent.languages.facts import Import
from docagent.survey import Survey
from docagent.update.fix.code import Code, Scope, Word, is_librarys
from docagent.update.fix.edits import Edit
from docagent.update.fix.history import Renames
from docagent.update.fix.sameness import holder_of, name_in
from docagent.update.fix.tokens import whole


def path_of(name: str, scope: Scope) -> str:
    return scope.imports[name].path if name in scope.imports else name


def path_to(word: Word, scope: Scope) -> str:
    first, *rest = (*(each.text for each in word.chain), word.text)
    return ".".join([path_of(first, scope), *rest])


def edits(codes: Sequence[Code], renames: Renames, survey: Survey) -> Iterator[tuple[Code, Edit]]:
    for code in codes:
        found = list(_in_imports(code, renames, survey))
        if not code.statement.is_import:
            found += _in_names(code, codes, renames, survey)
        yield from ((code, edit) for edit in found)


def _in_imports(code: Code, renames: Renames, survey: Survey) -> Iterator[Edit]:
    ours = [one for one in code.statement.imports if is_librarys(one, survey)]
    for one in ours:
        home = _new_module(one, renames, survey)
        if not home:
            continue
        what = f"`{name_in(one.path)}` is now in `{home}`"
        if one.module in renames.paths or holder_of(one.path) != one.module:
            what = f"`{one.module}` is now `{home}`"
        if all(_new_module(other, renames, survey) == home for other in ours if other.module == one.module):
            yield from _replacing(code, _spelled(one.module), _like(home, one), what)
        else:
            name = whole(name_in(one.path)) + r"(?: +as +[\w$]+)?"
            yield from _replacing(
                code, rf"(?m)(?<![.:/])(?:^ *{name},? *$|{name}, *|, *{name}(?= *(?:[)}};]|$)))", "", what
            )
            renamed = re.sub(whole(name_in(one.path)), name_in(renames.paths[one.path]), one.source, count=1)
            yield from _above(code, re.sub(_spelled(one.module), _like(home, one), renamed, count=1), what)


def _new_module(one: Import, renames: Renames, survey: Survey) -> str:
    """Where the import must now look, or "" if it need not change."""
    if holder_of(one.path) == one.module:
        home = holder_of(renames.paths.get(one.path, one.path))
    else:
        home = renames.paths.get(one.module, one.module)
        if module := renames.paths.get(name_in(one.module)) if one.path == one.module == home else "":
            home = _address(module, survey)
    return "" if home == one.module else home


def _in_names(code: Code, codes: Sequence[Code], renames: Renames, survey: Survey) -> Iterator[Edit]:
    for word in code.words:
        old = path_to(word, code.scope)
        start = path_of(word.root, code.scope)
        home = holder_of(renames.paths.get(old, old))
        if not word.chain or home == holder_of(old) or holder_of(old) in renames.paths:
            continue
        what, separator = f"`{word.text}` is now in `{home}`", word.before
        if f"{home}.".startswith(f"{start}."):
            new = word.root + home.removeprefix(start).replace(".", separator)
        else:
            new = name_in(home)
            yield from _importing(word, home, code, codes, survey, what)
        if place := code.place(word.chain[0].start, word.start):
            yield Edit(place, new + separator, what)


def _importing(word: Word, home: str, code: Code, codes: Sequence[Code], survey: Survey, what: str) -> Iterator[Edit]:
    """The new module, beside the import of the old one, or in its place if nothing else needs that."""
    old = code.scope.imports.get(word.root)
    if old is None or name_in(home) in code.scope.imports:
        return
    earlier = codes[: next(at for at, each in enumerate(codes) if each is code)]
    importer = next(each for each in reversed(earlier) if word.root in [one.name for one in each.statement.imports])
    users = [each for each in codes if each.scope.imports.get(word.root) is old and not each.statement.is_import]
    is_needed = any(
        one.chain and one.root == word.root and one.text != word.text for each in users for one in each.words
    )
    sibling = re.sub(rf"{whole(word.root)}(?!.*{whole(word.root)})", name_in(home), old.source)
    if is_needed:
        yield from _above(importer, sibling, what)
    else:
        yield from _replacing(importer, rf"{whole(word.root)}(?![./:\w])", name_in(home), what)


def _address(module: str, survey: Survey) -> str:
    """What an import calls a module, where that is more than its path: its signature then quotes it."""
    quoted = (re.search(r'"(.+)"', each.signature) for each in survey.resolve(module) if each.kind == "module")
    return next((found[1] for found in quoted if found), module)


def _spelled(module: str) -> str:
    return r"(?<![\w./@-])" + r"(?:\.|::)".join(map(re.escape, module.split("."))) + r"(?![\w/-])"


def _like(module: str, one: Import) -> str:
    return module.replace(".", "::") if "::" in one.source else module


def _replacing(code: Code, pattern: str, new: str, what: str) -> Iterator[Edit]:
    if (found := re.search(pattern, code.statement.source)) and (place := code.place(*found.span())):
        is_whole_line = not new and place.text.strip() == place.line.text[len(place.margin) :].strip()
        yield Edit(place, None if is_whole_line else new, what)


def _above(code: Code, statement: str, what: str) -> Iterator[Edit]:
    if place := code.place(0, 0):
        yield Edit(place, f"{statement}\n", what)
