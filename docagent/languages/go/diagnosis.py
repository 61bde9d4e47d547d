"""Checks code that no run compiled: by the compiler, or else by looking the library's names up."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from docagent.languages.events import Diagnostic, Trouble
from docagent.languages.facts import Source
from docagent.languages.go import tree
from docagent.languages.go.fragments import Fragment
from docagent.languages.go.packages import Packages
from docagent.languages.go.programs import Blocks, Program
from docagent.languages.trees import first_line, text


def imports_of(source: Source) -> dict[str, str]:
    return {one.name or one.path: one.path for statement in source.statements for one in statement.imports}


def own_folder(path: str, sources: Sequence[Source]) -> str | None:
    """The folder of saved files that an import means. The name of the reader's module is a command's secret."""
    folders = sorted({posixpath.dirname(source.filename) for source in sources}, key=len, reverse=True)
    return next((folder for folder in folders if folder and path.endswith(f"/{folder}")), None)


def packages_for(
    sources: Sequence[Source], blocks: Blocks, can_import: Callable[[str], bool]
) -> tuple[dict[str, str], dict[int, Mapping[str, str]]]:
    """The files of a module that holds them all, and what each source imports."""
    files: dict[str, str] = {}
    imports: dict[int, Mapping[str, str]] = {}
    saved = [each for each in sources if each.filename and Fragment(each.text).has_package]
    for position, source in enumerate(sources):
        if source not in saved:
            program = blocks.program(source, sources[:position], can_import)
            files |= {f"block{source.index}/{name}": text for name, text in program.files.items()}
            imports[source.index] = program.imports
            continue
        imports[source.index], top = imports_of(source), f"project{source.index}"
        for each in _project_around(source, saved):
            text = each.text
            for path in imports_of(each).values():
                if not can_import(path) and (folder := own_folder(path, saved)):
                    text = text.replace(f'"{path}"', f'"example/{top}/{folder}"')
            place = f"/block/{each.index}/saved.go" if each is source else "/other.go"
            files[f"{top}/{each.filename}"] = f"//line {place}:1:1\n{text}\n"
    return files, imports


def _project_around(source: Source, saved: Sequence[Source]) -> list[Source]:
    """Each other file as it was then, or else as it first appears. Another `main` is a program of its own."""
    order = [each for each in reversed(saved) if each.index > source.index]
    order += [each for each in saved if each.index <= source.index]
    latest = {each.filename: each for each in order}
    mains = {
        posixpath.dirname(each.filename): each
        for each in order
        if latest[each.filename] is each and Fragment(each.text).is_runnable
    }
    return [each for each in latest.values() if each in mains.values() or not Fragment(each.text).is_runnable]


def looked_up(source: Source, program: Program, packages: Packages) -> Iterator[Diagnostic]:
    for name in tree.free_names(Fragment(source.text).root):
        prefix, holder = packages.prefixes.get(program.imports.get(text(name), "")), name.parent
        written = re.fullmatch(r"\w+(\.[A-Z]\w*)", text(holder))
        if prefix and written and prefix + written[1] not in packages.paths:
            line, column, message = first_line(name), name.start_point[1], f"undefined: {written[0]}"
            yield Diagnostic(source.index, line, column, Trouble.NO_MEMBER, message, prefix + written[1], True)
