"""Reads what the compiler, a panic and a failed Example function print."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from docagent.languages.api import Library
from docagent.languages.events import Error, Frame, Trouble
from docagent.languages.go.api.library import import_paths
from docagent.languages.go.fragments import known_imports
from docagent.languages.go.names import usual_name
from docagent.languages.go.programs import BORROWED

BLOCK = re.compile(r"(?:\.\./)*(?:\.\.)?/(block|fragment)/(\d+)/")
STACK = re.compile(r"\n*^goroutine \d+ .*:\n(?:.+\n\t.+\n?)+", re.M)

_COMPLAINT = re.compile(r"^(\S+\.go):(\d+)(?::(\d+))?: (.+(?:\n\t.+)*)", re.M)
_FROM_A_BUILD = re.compile(
    r"^# \S+.*\n\S+\.go:\d+|^\S+\.go:\d+:\d+: (?:no required module|expected '|package |missing go|use of int)", re.M
)
_PANIC = re.compile(r"^(?:(panic|fatal error): |.*\bhttp: (panic) serving \S+ )(?s:.*?)(?=\n+goroutine \d+ )", re.M)
_WRONG_OUTPUT = re.compile(r"^--- FAIL: (Example\w*).*\ngot:\n(?s:(.*?))\nwant.*:\n(?s:(.*?))\n+(?:FAIL|---)", re.M)
_CALLEE = r"(?:.*?\.)??(?P<name>(?:\w+\.)?\w+)(?:\[.*\])?"
_TROUBLES = [
    (Trouble.NO_MODULE, r"(?:no required module provides|providing|use of internal) package (?P<path>[^\s;:]+)"),
    (Trouble.NO_MODULE, r"package (?P<path>\S+) is not in "),
    (Trouble.NO_MEMBER, r"^undefined: (?P<name>\w+\.\w+)"),
    (Trouble.NO_MEMBER, r"^name (?P<member>\w+) not exported by package (?P<type>\w+)"),
    (Trouble.UNDEFINED, r"^undefined: (?P<name>\w+)"),
    (Trouble.NO_MEMBER, r'\.(?P<member>\w+) undefined \(type \*?(?P<type>(?:"\S+"|\w+)\.\w+)'),
    (Trouble.NO_MEMBER, r'^unknown field (?P<member>\w+) in struct literal of type (?P<type>(?:"\S+"|\w+)\.\w+)'),
    (Trouble.BAD_CALL, rf"^(?:not enough|too many) arguments in call to {_CALLEE}$"),
    (Trouble.BAD_CALL, rf"^assignment mismatch: .* but {_CALLEE} returns"),
    (Trouble.WRONG_TYPE, rf"^cannot use .* in argument to {_CALLEE}(?::|$)"),
    (Trouble.SYNTAX, r"^syntax error|^expected |^illegal character|not terminated"),
]


class Complaint(NamedTuple):
    file: str
    line: int
    column: int
    message: str
    trouble: Trouble
    name: str
    is_librarys: bool


class Reports:
    def __init__(self, library: Library, is_own: Callable[[str], bool]) -> None:
        """`is_own` says whether an import path is the library's to provide."""
        self._is_own = is_own
        self._packages, self._known = import_paths(library.definitions), known_imports(library)
        self._methods = {each.name: each.path for each in reversed(library.definitions) if each.kind == "method"}

    def complaints(
        self, output: str, imports: Callable[[str], Mapping[str, str]] = lambda _: {}
    ) -> Iterator[Complaint]:
        """`imports` gives the paths that a file imports, by name."""
        for file, line, column, message in _COMPLAINT.findall(output):
            first = message.partition("\n")[0]
            matches = ((trouble, found) for trouble, form in _TROUBLES if (found := re.search(form, first)))
            trouble, found = next(matches, (Trouble.OTHER, None))
            name, is_librarys = self._named(trouble, found.groupdict() if found else {}, imports(file))
            yield Complaint(
                file, int(line), int(column or 0) - 1, " ".join(message.split()), trouble, name, is_librarys
            )

    def error_in(self, output: str) -> Error | None:
        if _FROM_A_BUILD.search(output) and (complaints := list(self.complaints(output))):
            # One name that a fragment leaves undefined can cause the other complaints.
            first = min(complaints, key=lambda each: (not each.is_librarys, each.trouble is not Trouble.UNDEFINED))
            is_doubtful = first.file.endswith(BORROWED) or ("/fragment/" in first.file and not first.is_librarys)
            trouble = Trouble.SYNTAX if is_doubtful and first.trouble is not Trouble.UNDEFINED else first.trouble
            name = first.name if first.is_librarys or trouble is Trouble.UNDEFINED else ""
            kinds = (first.file.rpartition("/")[2],)  # A page that shows the complaint has this word.
            frames = (_frame(first.file, first.line),)
            return Error("", kinds, first.message, trouble=trouble, name=name, frames=frames, is_compilers=True)
        if panic := _PANIC.search(output):
            stack = STACK.search(output, panic.end())
            places = re.findall(r"(?m)^\t(.+\.go):(\d+)", stack[0] if stack else "")
            stops = tuple(_frame(file, int(line)) for file, line in reversed(places) if "/src/runtime/" not in file)
            is_deliberate = panic[1] != "fatal error" and "runtime error" not in panic[0]
            traceback = "".join(f"{file}:{line}\n" for file, line in reversed(places))
            return Error(
                "", (panic[1] or panic[2],), panic[0], frames=stops, traceback=traceback, deliberate=is_deliberate
            )
        if wrong := _WRONG_OUTPUT.search(output):
            return Error("", ("FAIL",), f"{wrong[1]} prints {wrong[2]!r}, and its Output comment says {wrong[3]!r}")
        return None

    def _named(self, trouble: Trouble, found: dict[str, str], imports: Mapping[str, str]) -> tuple[str, bool]:
        if path := found.get("path"):
            return path, self._is_own(path)
        if owner := found.get("type"):  # The compiler names a type by its package's own name, or else by its path.
            imports = {}
            found["name"] = re.sub('"(.*)"', lambda path: usual_name(path[1]), owner) + f".{found['member']}"
        name = found.get("name", "")
        first, _, rest = name.partition(".")
        if trouble is Trouble.UNDEFINED or not name:
            return name, False
        path = imports.get(first) or self._known.get(first, "")
        if path or trouble is Trouble.NO_MEMBER:
            package = next((prefix for prefix, own in self._packages.items() if own == path), None)
            return f"{package or first}.{rest}", package is not None
        method = self._methods.get(name.rpartition(".")[2]) if rest else None
        return method or name, method is not None


def _frame(file: str, line: int) -> Frame:
    block = BLOCK.match(file)
    return Frame(f"<block {block[2]}>" if block else file, line)
