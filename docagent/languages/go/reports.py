"""Reads what the compiler, a panic and a failed Example function print."""

import re
from collections.abc import Callable, Iterator, Mapping

from docagent.languages.events import Error, Frame, Trouble
from docagent.languages.go.names import usual_name
from docagent.languages.go.packages import Packages
from docagent.languages.go.programs import BORROWED

BLOCK = re.compile(r"(?:\.\./)*(?:\.\.)?/(block|fragment)/(\d+)/")
STACK = re.compile(r"\n*^goroutine \d+ .*:\n(?:.+\n\t.+\n?)+", re.M)

_COMPLAINT = re.compile(r"^(\S+\.go):(\d+)(?::\d+)?: (.+(?:\n\t.+)*)", re.M)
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


class Reports:
    def __init__(self, packages: Packages, is_own: Callable[[str], bool]) -> None:
        """`is_own` says whether an import path is the library's to provide."""
        self._packages, self._is_own = packages, is_own

    def complaints(self, output: str, imports: Mapping[str, Mapping[str, str]] = {}) -> Iterator[Error]:
        """The compiler's. `imports` has the paths that each source imports, by its name and then by theirs."""
        for file, line, message in _COMPLAINT.findall(output):
            first, frame = message.partition("\n")[0], _frame(file, int(line))
            matches = ((trouble, found.groupdict()) for trouble, form in _TROUBLES if (found := re.search(form, first)))
            trouble, said = next(matches, (Trouble.OTHER, {}))
            name, is_librarys = self._named(trouble, said, imports.get(frame.file, {}))
            is_borrowed = file.endswith(BORROWED)
            yield Error(
                "",
                (file.rpartition("/")[2],),  # A page that shows the complaint has this word.
                " ".join(message.split()),
                trouble=trouble,
                name=name if is_librarys or trouble is Trouble.UNDEFINED else "",
                frames=(frame,),
                is_compilers=True,
                is_librarys=is_librarys and not is_borrowed,
                needs_context=is_borrowed or "/fragment/" in file,
            )

    def errors_in(self, output: str) -> Iterator[Error]:
        if _FROM_A_BUILD.search(output):
            yield from self.complaints(output)
        elif panic := _PANIC.search(output):
            stack = STACK.search(output, panic.end())
            places = re.findall(r"(?m)^\t(.+\.go):(\d+)", stack[0] if stack else "")
            stops = tuple(_frame(file, int(line)) for file, line in reversed(places) if "/src/runtime/" not in file)
            is_deliberate = panic[1] != "fatal error" and "runtime error" not in panic[0]
            traceback = "".join(f"{file}:{line}\n" for file, line in reversed(places))
            yield Error(
                "", (panic[1] or panic[2],), panic[0], frames=stops, traceback=traceback, deliberate=is_deliberate
            )
        elif wrong := _WRONG_OUTPUT.search(output):
            yield Error("", ("FAIL",), f"{wrong[1]} prints {wrong[2]!r}, and its Output comment says {wrong[3]!r}")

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
        path = imports.get(first) or self._packages.known.get(first, "")
        if path or trouble is Trouble.NO_MEMBER:
            package = self._packages.prefixes.get(path)
            return f"{package or first}.{rest}", package is not None
        method = self._packages.methods.get(name.rpartition(".")[2]) if rest else None
        return method or name, method is not None


def _frame(file: str, line: int) -> Frame:
    block = BLOCK.match(file)
    return Frame(f"<block {block[2]}>" if block else file, line)
