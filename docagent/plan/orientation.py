"""The short parts of a reading that say where things are: files, commands, templates, changes and the docs' pages."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from docagent.languages.layout import role_of, with_role
from docagent.model import tokens
from docagent.plan.changes import recent_changes
from docagent.plan.reading import Part, PartKind
from docagent.repo.secrets import mask
from docagent.survey import Survey
from docagent.survey.pages import find_templates

_LINES_TRIED = 80
_NAMES_IN_A_LINE = 40
_FOLDERS_OF_TOP = 100
_PAGES_IN_A_LINE = 10
_WORTH_NAMING = re.compile(r"^(?!.*\.(?:png|jpe?g|gif|svg|ico|css|[mp]o|lock|typed)$|.*(?:egg-info|/_static)/).*\.")
# argparse, Click and Typer, and Commander.
_SUBCOMMAND = re.compile(r"""(?:add_parser|\.command)\(\s*(?:name=)?["']([\w-]+)|\.command\(\)(?s:.*?)def (\w+)""")


def orientation(survey: Survey, each: int) -> list[Part]:
    """Each part takes at most `each` tokens."""
    parts = (
        _fitted("files", "commands, templates and folders", _map(survey), each),
        _fitted("changes", "breaking changes and deprecations", recent_changes(survey), each),
        _fitted("addresses", "pages of the documentation", _addresses(survey), each),
    )
    return [part for part in parts if part.text]


def _fitted(kind: PartKind, why: str, lines: Iterable[str], limit: int) -> Part:
    kept, spent = [], 0
    for line in map(mask, islice(lines, _LINES_TRIED)):
        if spent + (cost := tokens.count(f"{line}\n")) <= limit:
            kept.append(line)
            spent += cost
    return Part("", 0, 0, kind, spent, why, "\n".join(kept))


def _map(survey: Survey) -> Iterator[str]:
    """What starts a project, then the root, the folders of the most used names, and those of examples and docs."""
    others = with_role(filter(_WORTH_NAMING.search, survey.files), "source", "example", "doc")
    children: dict[str, dict[str, None]] = defaultdict(dict)
    for file in sorted({*survey.library.sources, *others}):
        folder, _, name = file.rpartition("/")
        while name not in children[folder] and not name.startswith((".", "__init__.")):
            children[folder][name] = None
            if folder:
                folder, _, name = folder.rpartition("/")
                name += "/"
    folders = [posixpath.dirname(definition.file) for definition in survey.ranked[:_FOLDERS_OF_TOP]]
    teaching = [folder for folder in children if folder.count("/") < 2 and role_of(f"{folder}/") in ("example", "doc")]
    yield from _commands(survey, children)
    templates = defaultdict(list)
    for file, folder in find_templates(survey.files).items():
        templates[folder].append(file.removeprefix(f"{folder}/"))
    yield from (_listed(f"Template {folder}/", names) for folder, names in templates.items())
    for folder in dict.fromkeys(
        ["", posixpath.commonpath(folders or [""]), *folders[:1], *teaching[:1], *folders, *teaching]
    ):
        yield _listed(f"{folder or '.'}/", list(children[folder]))


def _commands(survey: Survey, children: dict[str, dict[str, None]]) -> Iterator[str]:
    commands = survey.library.manifest.commands
    for name, entry in commands.items():
        module = entry.partition(":")[0].replace(".", "/")
        endings = (f"/{entry}", f"/{module}.py", f"/{module}/__init__.py")
        for file in [file for file in survey.library.sources if f"/{file}".endswith(endings)][:1]:
            inner = ["".join(found) for found in _SUBCOMMAND.findall(survey.text(file))]
            yield _listed(f"Command {name}, in {file}", inner)
    # Larger programs keep a file for each subcommand.
    folders = [folder for folder in children if folder.endswith("/commands") and role_of(f"{folder}/") == "source"]
    for folder in sorted(folders, key=lambda folder: -len(children[folder]))[: 1 if commands else 0]:
        yield _listed(f"Subcommands in {folder}/", [name.partition(".")[0] for name in children[folder]])


def _addresses(survey: Survey) -> Iterator[str]:
    """Neighbours share a line, as in `https://shop.dev/guide/{cart,till}.html`."""
    groups = defaultdict(list)
    for address in mask("\n".join(survey.doc_addresses)).split():
        found = re.fullmatch(r"(.*//.*/)([^/]+?)(\.html|/|)", address)
        start, name, ending = found.groups() if found else (address, "", "")
        groups[start, ending].append(name)
    for (start, ending), names in groups.items():
        for first in range(0, len(names), _PAGES_IN_A_LINE):
            some = ",".join(names[first : first + _PAGES_IN_A_LINE])
            yield start + (f"{{{some}}}" if "," in some else some) + ending


def _listed(heading: str, names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_IN_A_LINE} more" if len(names) > _NAMES_IN_A_LINE else ""
    return f"{heading}: {' '.join(names[:_NAMES_IN_A_LINE])}{more}" if names else heading
