"""Reads what the compiler, a panic and Cargo print."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from docagent.languages.api import Library
from docagent.languages.events import Error, Frame, Trouble
from docagent.languages.rust import rustdoc, tree

_REPORT = re.compile(
    r"(?m)^error(?:\[(?P<code>E\d+)\])?: (?P<message>.*)\n(?: .*\n)*? *--> (?P<file>.*):(?P<line>\d+):\d+\n"
    r"(?:(?!error|warning|Some errors|For more).+\n)*"
)
_PANIC = re.compile(r"(?m)^thread '.*'(?: \(\d+\))? panicked at (?P<file>.*):(?P<line>\d+):\d+:\n(?P<what>(?:.+\n?)*)")
_RETURNED = re.compile(r"(?m)^Error: (?P<what>.*(?:\n+(?:Caused by:| .*))*)\n?\Z")  # From `main`.
# What Cargo says of its own work differs with the reader's versions and with what is built already.
_PROGRESS = re.compile(
    r"""^(?:\ +(?:Compiling|Checking|Adding|Downloaded)\ \S+\ v\d.*
    | \ +Finished\ .*\ in\ [\dm\ .]+s(?:ecs)?
    | \ +Running\ (?:`target/|.*\(target/).*
    | \ +(?:Blocking\ waiting|Locking\ \d|Updating\ crates|Downloading\ crates|Creat\w+\ (?:binary|library)).*
    | \ {13}Features.*:(?:\n\ {13}\S.*)*
    | note:\ see\ more\ `Cargo.toml`.*
    )\n""",
    re.MULTILINE | re.VERBOSE,
)
_SLIP = re.compile(r"assertion|called `|attempt to |index out of bounds|internal error|(?:byte|range \w+) index")
_OUT_OF_SCOPE = "is implemented but not in scope"
_SUGGESTED = re.compile(r"(?m)^ *\d+ +\+ +use (?:crate::_library::)?(.*);")
_TEST_TIME = re.compile(r"(?<= filtered out; finished in )[\d.]+s")
_THREAD_NUMBER = re.compile(r"(?<=') \(\d+\)(?= panicked at | has overflowed)")

# Errors that a piece of a larger program gives, or a listing of the library's own declarations.
_OF_A_FRAGMENT = {
    *("E0282", "E0283", "E0284", "E0790", "E0121"),  # Later code would have settled a type.
    *("E0411", "E0424", "E0426", "E0267", "E0268", "E0572", "E0728", "E0752"),  # It belongs in a method, a loop...
    *("E0401", "E0434"),  # Its functions and variables were not meant to share a `main`.
    *("E0116", "E0117", "E0210"),  # It shows the library's own `impl`.
    *("E0252", "E0255", "E0428"),  # It shows one thing in two ways.
    *("E0554", "E0583", "E0601", "E0635", "E0658"),  # It needs a nightly compiler, or another file.
}
_BAD_CALLS = {"E0057", "E0061", "E0023"}
_WRONG_KEYS = {"E0026", "E0027", "E0063", "E0559", "E0560"}
_NO_MEMBER = re.compile(
    r"(?:no|cannot find|could not find) [a-z ,]*`(?P<member>\w+)` (?:found )?(?:for|in|on) [a-z ]*`(?P<owner>[^`]+)`"
)
_RUN_TROUBLES = {
    "kind: NotFound|os error 2\\)": Trouble.NO_FILE,
    r"\bNotPresent\b|environment variable not found": Trouble.NO_VARIABLE,
    r"kind: PermissionDenied|os error 13\)": Trouble.WITHHELD,
    r"(?i)missing (?:required )?argument|\busage: ": Trouble.EXIT,
    r"\Anot (?:yet )?implemented": Trouble.UNDEFINED,
}


class Report(NamedTuple):
    """An error of the compiler's."""

    code: str
    message: str
    file: str
    line: int
    text: str


class Finding(NamedTuple):
    trouble: Trouble
    name: str = ""
    is_librarys: bool = False
    advice: str = ""
    needs_context: bool = False


def reports_in(output: str) -> Iterator[Report]:
    for found in _REPORT.finditer(output):
        yield Report(found["code"] or "", found["message"], found["file"], int(found["line"]), found[0])


def traits_to_import(output: str) -> str:
    """The `use` lines that the compiler suggests, for methods whose traits are out of scope."""
    texts = (each.text for each in reports_in(output) if _OUT_OF_SCOPE in each.text)
    traits = {found[1] for text in texts if (found := _SUGGESTED.search(text))}
    return "".join(f"\nuse {trait} as _;" for trait in sorted(traits))


def without_progress(output: str) -> str:
    output = _TEST_TIME.sub("...", _THREAD_NUMBER.sub("", _PROGRESS.sub("", output)))
    return re.sub(r"<block \d+>", "src/main.rs", output)


def failures_in(output: str) -> Iterator[Error]:
    """A panic, or an error that `main` returned."""
    if not (found := _PANIC.search(output) or _RETURNED.search(output)):
        return
    message = found["what"].partition("note: run with `RUST_BACKTRACE")[0].strip()
    trouble = next((each for sign, each in _RUN_TROUBLES.items() if re.search(sign, message)), Trouble.OTHER)
    if found.re is _RETURNED:
        yield Error("", ("Error",), f"Error: {message}", trouble=trouble, deliberate=True)
    else:
        frames = (Frame(found["file"], int(found["line"])),)
        # In an example, `assert!` and `expect` say that it went wrong. A library's own `panic!` refuses what it got.
        is_meant = Path(found["file"]).is_absolute() and not _SLIP.match(message)
        text = "panicked: " + re.sub(r"\n *", ", ", message)
        yield Error("", ("panicked",), text, trouble=trouble, frames=frames, deliberate=is_meant)


class Reader:
    """Says what kind of trouble an error is, and whether the thing at fault is the library's."""

    def __init__(self, library: Library, folders: list[Path]) -> None:
        self._library, self._folders = library, folders
        self._starts = {*library.manifest.modules, *(each.name for each in library.definitions if not each.owner)}

    def complaints(self, output: str) -> list[Error]:
        return [self._complaint(report) for report in reports_in(output)]

    def _complaint(self, report: Report) -> Error:
        facts = self._finding(report)._asdict()
        text = report.text.replace("\n", f"{facts.pop('advice')}\n", 1)
        frames = (Frame(report.file, report.line),)
        return Error("", (report.code or "error",), text, frames=frames, is_compilers=True, **facts)

    def _finding(self, report: Report) -> Finding:
        code, message, text = report.code, report.message, report.text
        quoted = _quoted(message)
        if left_out := _left_out(report):
            return left_out
        if code == "E0432":
            return self._missing(tree.path_of(quoted))
        if found := _NO_MEMBER.search(message):
            return self._missing((*tree.path_of(found["owner"]), found["member"]))
        is_librarys = any(f"--> {folder}" in text for folder in self._folders)  # It points to the declaration.
        if code in ("E0603", "E0616", "E0624"):  # It is private.
            return Finding(
                Trouble.NO_MEMBER, f"{self._library.manifest.modules[0]}.{quoted}" if is_librarys else "", is_librarys
            )
        if code in _BAD_CALLS:
            return Finding(Trouble.BAD_CALL, self._declared_in(text) if is_librarys else "", is_librarys)
        if code in _WRONG_KEYS:
            owner = tree.path_of(re.findall(r"`([^`]+)`", message)[-1 if code == "E0063" else 0])
            return Finding(Trouble.WRONG_KEY, ".".join(owner), not self._starts.isdisjoint(owner[:1]))
        # A trait that is lacking (E0277) may be one that the code derives or imports elsewhere.
        trouble = Trouble.WRONG_TYPE if code in ("E0308", "E0277") else Trouble.OTHER
        return Finding(trouble, "", is_librarys and code == "E0308")

    def _missing(self, path: tree.Names) -> Finding:
        if not tree.OWN_ROOTS.isdisjoint(path[:1]) or len(path) < 2:
            return Finding(Trouble.UNDEFINED, "".join(path[-1:]))
        ending = "." + ".".join(path[-2:])
        for each in self._library.definitions:  # The compiler does not say that a method lacks its feature.
            if each.path.endswith(ending) and (gate := re.match(r'#\[cfg\(feature = "([^"]+)', each.signature)):
                return Finding(Trouble.NO_MODULE, advice=f" (it needs the feature `{gate[1]}`)")
        return Finding(Trouble.NO_MEMBER, ".".join(path), path[0] in self._starts)

    def _declared_in(self, text: str) -> str:
        places = re.findall(rf"--> {re.escape(str(self._folders[0]))}/(.*):(\d+):\d+", text)
        found = (
            each.path
            for file, line in places
            for each in self._library.definitions
            if f"/{each.file}".endswith(f"/{file}") and each.kind != "module" and each.start <= int(line) <= each.end
        )
        return max(found, key=len, default=self._library.manifest.modules[0])


def _left_out(report: Report) -> Finding | None:
    """For an error that says only that the code is not all there."""
    code, message, text, quoted = report.code, report.message, report.text, _quoted(report.message)
    if "item that was configured out" in text:
        gate = re.search(r"gated behind the `(.*)` feature", text)
        return Finding(Trouble.NO_MODULE, advice=f" (it needs the feature `{gate[1]}`)" if gate else "")
    if re.search(
        r"(?:undeclared crate or module|unlinked crate|missing crate|can't find crate for) `|imported crates", text
    ):
        return Finding(Trouble.NO_MODULE)
    if re.match(r"expected .*, found [a-z -]*(?:macro|module|crate|attribute) `", message):  # A namesake.
        return Finding(Trouble.UNDEFINED, quoted)
    if _OUT_OF_SCOPE in text or "use of undeclared" in text or message.endswith("this scope"):
        advice = _SUGGESTED.search(text)
        return Finding(Trouble.UNDEFINED, quoted, advice=f" (perhaps add `use {advice[1]};`)" if advice else "")
    if code in _OF_A_FRAGMENT or rustdoc.WRAPPER in text:
        return Finding(Trouble.OTHER, needs_context=True)
    return None if code or message.startswith("no rules") else Finding(Trouble.SYNTAX)


def _quoted(message: str) -> str:
    return "".join(message.split("`")[1:2])
