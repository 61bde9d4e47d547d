"""Code and pages that a page takes from other files, as Sphinx, MyST, MkDocs, mdBook and VitePress spell it."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePosixPath
from textwrap import dedent

# Gives the text of a file by its path in the repository, or None if it is missing or hidden.
ReadFile = Callable[[str], str | None]

MAY_INCLUDE = re.compile(r"8<-|\{[!*%]|\{\{ ?#|<<<|[@<]include")
_LONGEST_INCLUDE = 500
_SNIPPET = re.compile(r"""-+8<-+ +["'](?P<path>[^"':]+)(?::(?P<part>[^"']*))?["']""")
_SNIPPET_LIST = re.compile(r"(?m)^ *-+8<-+ *\n((?:.*\n)*?) *-+8<-+ *$")
_SNIPPET_MARK = re.compile(r"-+8<-+ +\[")
_SPELLINGS = (
    _SNIPPET,
    re.compile(r"\{!>? *(?P<path>[^\s!\[]+)[^!]*!(?:lines=(?P<part>[\d -]+))?\}"),  # markdown-include, mdx_include
    re.compile(r"\{\* *(?P<path>\S+).*\*\}"),  # FastAPI's. Whatever lines it picks, readers can open the whole file.
    re.compile(r"\{\{ ?#(?:rustdoc_)?include +(?P<path>[^\s:}]+)(?::(?P<part>[\w:-]*))? *\}\}"),  # mdBook
    re.compile(r"""\{%-?\s*include(?:-markdown)?\s+["'](?P<path>[^"']+)["'](?P<options>.*?)-?%\}""", re.DOTALL),
    re.compile(r"<<< +(?P<path>[^\s#{]+)(?:#(?P<part>[\w-]+))?.*"),  # VitePress
    re.compile(r"<include\b[^<>]*>\s*(?P<path>[^\s#<]+)(?:#(?P<part>[\w-]+))?\s*</include>"),  # Fumadocs
    re.compile(r"<!--\s*@include: *(?P<path>[^\s#{]+)(?:#(?P<part>[\w-]+))?.*-->"),
)
_OPTION_NAMES = {"start": "start-after", "end": "end-before"}  # Those of mkdocs-include-markdown, as Sphinx has them.
_TAG_OF_ENDING = {"py": "python", "pyi": "python", "rs": "rust", "mjs": "js", "cjs": "js", "mts": "ts", "txt": "text"}


class UnreadError(Exception):
    """Its message is the reason."""


@dataclass(frozen=True)
class Include:
    path: str
    options: Mapping[str, str] = field(default_factory=dict)  # Sphinx's, and `region` for a part between comments.


@dataclass(frozen=True)
class Excerpt:
    file: str
    text: str
    line: int

    @property
    def tag(self) -> str:
        ending = self.file.rpartition(".")[2].lower()
        return _TAG_OF_ENDING.get(ending, ending)


def include_in(line: str) -> Include | None:
    """What a line of Markdown includes, if it does that and nothing else."""
    matches = (spelling.fullmatch(line.strip()) for spelling in _SPELLINGS if len(line) < _LONGEST_INCLUDE)
    if not (found := next(filter(None, matches), None)):
        return None
    words = re.findall(r"""(\w+)=["'](.*?)["'](?=\s|$)""", found.groupdict().get("options") or "")
    options = {_OPTION_NAMES[name]: value for name, value in words if name in _OPTION_NAMES}
    if part := found.groupdict().get("part"):
        is_lines = re.fullmatch(r"[\d:, -]+", part)
        has_end = ":" in part or found.re is not _SNIPPET  # In MkDocs, one number is where to start.
        options |= {"lines": part.replace(":", "-") + ("" if has_end else "-")} if is_lines else {"region": part}
    return Include(found["path"], options)


def one_to_a_line(text: str) -> str:
    """MkDocs also takes a list of files between two scissors. Each line keeps its place."""

    def spelt_out(found: re.Match[str]) -> str:
        names = map(str.strip, found[1].split("\n"))
        return "\n" + "\n".join(name and f'--8<-- "{name}"' for name in names)

    return _SNIPPET_LIST.sub(spelt_out, text)


def excerpt(include: Include, page: str, read: ReadFile | None, bases: Iterable[str]) -> Excerpt:
    """Each builder starts from a folder of its own, so the page's is tried, then each one above it, then `bases`."""
    name = include.path.removeprefix("@").removeprefix("<rootDir>").lstrip("/")
    folders = chain(map(str, PurePosixPath(page).parents), (each or "." for each in bases))
    for path in (posixpath.normpath(f"{folder}/{name}") for folder in folders):
        if read and not path.startswith(("../", "/")) and (text := read(path)) is not None:
            lines = text.replace("\r\n", "\n").split("\n")
            kept = set(_selected(lines, include))
            shown = [line if at in kept and not _SNIPPET_MARK.search(line) else "" for at, line in enumerate(lines)]
            code = dedent("\n".join(shown)).rstrip() + "\n"  # What is left out stays as blank lines, to keep count.
            return Excerpt(path, code.lstrip("\n"), len(code) - len(code.lstrip("\n")) + 1)
    raise UnreadError(f"it includes {include.path}, which is missing or hidden")


def _selected(lines: Sequence[str], include: Include) -> Sequence[int]:
    options = include.options
    if "diff" in options:
        raise UnreadError(f"it shows how {include.path} differs from another file")
    kept = _named_part(lines, include)[_number(options.get("start-line", "")) : _number(options.get("end-line", ""))]
    spans = re.findall(r"(?=[\d-])(\d*)(-?)(\d*)", options.get("lines", ""))
    picked = (kept[(_number(low) or 1) - 1 : _number(high if dash else low)] for low, dash, high in spans)
    return [at for part in picked for at in part] if spans else kept


def _named_part(lines: Sequence[str], include: Include) -> range:
    options, kept = include.options, range(len(lines))

    def first(pattern: str, among: range) -> int:
        for at in among:
            if re.search(pattern, lines[at]):
                return at
        raise UnreadError(f"it includes a part of {include.path} that is not there")

    for name in filter(None, options.get("pyobject", "").split(".")):
        start = first(rf"^\s*(?:async +def|def|class) +{re.escape(name)}\b", kept)
        kept = _definition(lines, start)
    if region := re.escape(options.get("region", "")):
        start = first(rf"(?:\[ *start *: *|#region +|ANCHOR: *){region}(?![\w-])", kept) + 1
        ending = rf"(?:\[ *end *: *|#endregion +|ANCHOR_END: *){region}(?![\w-])|#endregion\W*$"
        kept = range(start, first(ending, range(start, kept.stop)))
    for name, offset in (("start-at", 0), ("start-after", 1)):
        if options.get(name):
            kept = range(first(re.escape(options[name]), kept) + offset, kept.stop)
    for name, offset in (("end-before", 0), ("end-at", 1)):
        if options.get(name):
            kept = range(kept.start, first(re.escape(options[name]), kept) + offset)
    return kept


def _number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"-?[0-9]{1,9}", text) else None


def _definition(lines: Sequence[str], at: int) -> range:
    """With its decorators, down to the next line that is no deeper than it."""
    margin = lines[at][: len(lines[at]) - len(lines[at].lstrip())]
    start, stop, in_string = at, at + 1, False
    while start and lines[start - 1].startswith(f"{margin}@"):
        start -= 1
    while stop < len(lines) and (in_string or re.match(rf"{margin}[\s)\]]|\s*(?:#|$)", lines[stop])):
        in_string ^= len(re.findall(r'"""|\'\'\'', lines[stop])) % 2 == 1
        stop += 1
    return range(start, stop)
