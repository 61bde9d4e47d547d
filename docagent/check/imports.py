"""A page's imports: those that people leave out, and whether its install lines cover the rest."""

import re
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher

from docagent.check.blame import PACKAGE_OF
from docagent.check.words import words_of
from docagent.languages.api import Manifest
from docagent.languages.facts import Import, Syntax, Use
from docagent.languages.tables import strings, table
from docagent.languages.toolchain import Toolchain
from docagent.run.installs import PROJECT_FILE, packages_in, project_extras
from docagent.run.outcomes import Cause, Outcome, Problem
from docagent.run.parts import Part
from docagent.run.reader.edits import EditError, edited

_LACKS_PACKAGE = re.compile(r"(?im)^.*(?:no module named|\binstall|(?:not|able to|failed to) import).*")


def supply_imports(parts: Sequence[Part], toolchain: Toolchain, syntax: Syntax) -> None:
    """Gives each fragment the imports that its page expects readers to know."""
    on_page = {one.name: one for part in parts for each in part.statements for one in each.imports}
    known: dict[int | None, set[str]] = {}
    latest: dict[str, Import] = {}
    for part in parts:
        if not (source := part.source) or source.program is None:
            continue
        defined = known.setdefault(source.program, set())
        own = {name for each in source.statements for name in each.defines}
        uses = [use for each in source.statements for use in each.mentions]
        # An aside may have imported a module in place of its function of the same name.
        defined -= {name for name, one in latest.items() if source.is_persons and _calls_module(one, uses)}
        latest = {name: one for name, one in latest.items() if name in defined - own}
        latest |= {one.name: one for each in source.statements for one in each.imports}
        words = words_of([source.text]) - defined
        in_scope = (one for line in part.block.scope for each in syntax.statements(line) for one in each.imports)
        given = {one.path if one.name == "*" else one.name: one for one in in_scope if one.name in {*words, "*"}}
        given = {name: one for name, one in given.items() if name not in defined and not _calls_module(one, uses)}
        missing = {name for each in source.statements for name in each.uses} - own - defined - given.keys()
        found = (
            _guess(name, [use for use in uses if use.parts[0] == name], on_page.get(name), toolchain)
            for name in (sorted(missing) if source.is_persons else ())
        )
        part.source = replace(source, supplied=[*given.values(), *filter(None, found)])
        if not part.is_shown_only:  # A guess holds for one block, since the next may use the name in another way.
            defined |= own | given.keys()


def _calls_module(one: Import, uses: Sequence[Use]) -> bool:
    return one.path == one.module == one.name and any(use.called and use.parts == (one.name,) for use in uses)


def _guess(name: str, uses: Sequence[Use], on_page: Import | None, toolchain: Toolchain) -> Import | None:
    """Another block's import comes first, unless that is of a whole module and this block calls the name."""
    if on_page and not _calls_module(on_page, uses):
        return on_page
    return toolchain.import_for(name, uses) or on_page


def install_lines(parts: Sequence[Part], toolchain: Toolchain, manifest: Manifest) -> Iterator[tuple[int, int, str]]:
    """Each package to fetch, after its block and line. A misspelling of the library's name is a stranger's package."""
    project = ""
    for part in parts:
        if part.filename.endswith(PROJECT_FILE):
            with suppress(EditError):
                project = edited(project, part.block.code, part.how).text
        for entry in part.entries:
            for command in [entry.text, _install_line(project, entry.text)] if entry.is_command else ():
                if not misnamed_package(command, manifest):
                    yield from ((part.index, entry.line, name) for name in packages_in(command, toolchain.installers))


def _install_line(project: str, command: str) -> str:
    """For what the reader's own project declares, if the command installs that project."""
    if (extras := project_extras(command)) is None:
        return ""
    with suppress(ValueError):
        declared = table(tomllib.loads(project), "project")
        lists = [declared.get("dependencies"), *map(table(declared, "optional-dependencies").get, extras)]
        return shlex.join(["pip", "install", *(line.partition(";")[0] for each in lists for line in strings(each))])
    return ""


def optional_packages(parts: Sequence[Part], outcomes: Sequence[Outcome], manifest: Manifest) -> list[str]:
    """Those of the project's extras and dependency groups that people's examples say are not there."""
    own = [each for part, each in zip(parts, outcomes, strict=True) if part.is_persons and part.source]
    said = [text for each in own for text in (each.output, *(problem.message for problem in each.problems))]
    words = {word for text in said for line in _LACKS_PACKAGE.findall(text) for word in re.findall(r"[\w-]+", line)}
    names = {_bare(_canonical(PACKAGE_OF.get(word, word))) for word in words}
    found: dict[str, list[str]] = {}
    for group in (*manifest.extras.values(), *manifest.groups):  # The first to name a package gives its version.
        named = [(_canonical(re.split(r"[^\w.-]", each)[0]), each) for each in group]
        for name, _ in named:
            if _bare(name) in names and name != _canonical(manifest.name):
                found.setdefault(name, [each for other, each in named if other == name])
    return [each for group in found.values() for each in group]


def uncovered_imports(parts: Sequence[Part], toolchain: Toolchain, manifest: Manifest) -> Iterator[tuple[int, Problem]]:
    """Examples may find a package here that a reader will not have. A page with no install line promises nothing."""
    imports = [(part, one) for part in parts if not part.is_persons for each in part.statements for one in each.imports]
    if imports and (packages := [name for *_, name in install_lines(parts, toolchain, manifest)]):
        lacking = toolchain.uninstalled({one.module for _, one in imports}, packages)
        for part, one in imports:
            if one.module in lacking and (line := part.own_line(one.line)) and not part.is_shown_only:
                message = f"the page's install commands do not give a reader `{one.module}`: add its package to one"
                yield part.index, Problem(line, message, Cause.INCOMPLETE)


def misnamed_package(command: str, manifest: Manifest) -> str:
    """What is wrong, if the command means to install the library and names another package."""
    names = [re.split(r"(?<=\w)[\[=<>~!@ ]", package)[0] for package in packages_in(command)]
    wanted = _canonical(manifest.name)
    if wanted in map(_canonical, names):
        return ""
    wrong = next((name for name in names if _is_mistaken_for(_canonical(name), wanted, manifest)), None)
    return f"this installs `{wrong}`, but the package is named `{manifest.name}`" if wrong else ""


def _is_mistaken_for(name: str, wanted: str, manifest: Manifest) -> bool:
    if any(name == _canonical(re.split(r"(?<=\w)[^\w./-]", other)[0]) for other in manifest.dependencies):
        return False
    if name.startswith(f"{wanted}/"):  # A part of it, which `go get` takes for the whole.
        return False
    if wanted in (_bare(name), name.replace("-", "")) or name in (
        *map(_canonical, manifest.modules),
        wanted.split("/")[-1],
    ):
        return True
    is_plugin = name.startswith(f"{wanted}-") or name.endswith((f"-{wanted}", f"/{wanted}"))
    return not is_plugin and abs(len(name) - len(wanted)) < 3 and SequenceMatcher(None, name, wanted).ratio() >= 0.8


def _bare(name: str) -> str:
    return re.sub(r"^(?:python-|py-?|node-)|-(?:python|py|js)$", "", name)


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
