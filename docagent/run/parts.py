"""What each block of a page asks a reader to do."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import PurePosixPath
from textwrap import dedent

from docagent.languages.facts import Source, Statement, Syntax
from docagent.page import console
from docagent.page.console import Entry
from docagent.page.document import Block, Mark
from docagent.run.installs import is_setup
from docagent.run.reader.edits import Edited, EditError, edited

_DIFF_TARGET = re.compile(r"(?m)^\+\+\+ (?:b/)?(\S+)")
# A compiler takes the files of a project without being told their names.
_STARTS_PROJECT = re.compile(r"\b(?:cargo (?:new|init)|go mod init)\b")
_BUILDS_PROJECT = re.compile(r"\b(?:cargo|go) (?:run|build|test|check)\b")
_SOURCE_PATH = re.compile(r"`([\w/-]+\.(?:rs|go))`")


class Kind(Enum):
    CODE = auto()
    TYPED = auto()  # Commands, or code at a prompt.
    FILE = auto()
    OTHER = auto()


@dataclass
class Part:
    index: int
    block: Block
    is_persons: bool  # Then it may leave things out.
    kind: Kind = Kind.OTHER
    entries: Sequence[Entry] = ()
    source: Source | None = None  # Its code in the library's language.
    filename: str = ""
    how: str = "replace"  # How it changes its file: see `edits`.
    origins: dict[int, int] | None = field(default=None, repr=False)  # For an edit: lines of the file to its own.

    @property
    def statements(self) -> Sequence[Statement]:
        """For an edit, only those that it touches."""
        statements = self.source.statements if self.source else ()
        return [each for each in statements if self.origins is None or not self.origins.keys().isdisjoint(each.lines)]

    @property
    def is_shown_only(self) -> bool:
        return Mark.SHOWN in self.block.marks

    def own_line(self, line: int) -> int | None:
        """The block's line for one of its source, if the block gave that line."""
        return line if self.origins is None else self.origins.get(line)

    def edit(self, old: str | None, syntax: Syntax | None) -> Edited | None:
        """Takes the file that results from `old` as this part's source."""
        with suppress(EditError):
            new = edited(old, self.block.code, self.how)
            self.origins = None if self.how == "replace" else new.origins
            if syntax and self.filename.endswith(syntax.suffixes):
                self.source = _source(self, new.text, syntax)
            elif syntax and self.filename.endswith(syntax.manifests):
                self.source = _source(self, new.text, None)
            return new
        if syntax and self.filename.endswith(syntax.manifests):  # A command made it, so only the new lines are known.
            lines = self.block.code.split("\n")
            added = [line[1:] for line in lines if re.match(r"[ +](?!\+\+ )", line)] if self.how == "diff" else lines
            self.source = _source(self, "\n".join(added), None)
        return None


def is_safe(name: str) -> bool:
    """Whether a named block stays inside the reader's folder, and out of its installed packages."""
    path = PurePosixPath(name)
    is_relative = bool(path.name) and not path.is_absolute() and not re.search(r"[\\:\0]|^~", name)
    return is_relative and {"..", "node_modules"}.isdisjoint(path.parts)


def starts_project(blocks: Sequence[Block]) -> bool:
    return any(_STARTS_PROJECT.search(each.code) for each in blocks)


def read_parts(blocks: Sequence[Block], persons: Collection[int], syntax: Syntax | None) -> list[Part]:
    parts, files, program = list[Part](), dict[str, str](), 0
    for index, block in enumerate(blocks):
        part = Part(index, block, index in persons)
        program += Mark.FRESH in block.marks
        later = "\n".join(each.code for each in blocks[index + 1 :] if console.is_console(each))
        in_project = starts_project(blocks[:index])
        if name := _file_name(part, files, blocks[index + 1 :], in_project):
            _read_file(part, name, files, syntax)
            # People also name a block to say where its code belongs, and build on it in the next one.
            if part.statements and part.is_persons and part.how == "replace" and not _is_used(name, later, in_project):
                part.source = _source(part, dedent(block.code), syntax, program)
        elif entries := _entries(block, syntax):
            part.kind, part.entries = Kind.TYPED, entries
            part.source = _session_source(part, syntax, program)
        elif syntax and (block.tag in syntax.tags or (not block.tag and _looks_like_code(block.code, syntax))):
            part.kind = Kind.CODE
            code = dedent(block.code) if part.is_persons or part.is_shown_only else block.code
            part.source = _source(part, code, syntax, program)
        parts.append(part)
    return parts


def _source(part: Part, text: str, syntax: Syntax | None, program: int | None = None) -> Source:
    block, statements = part.block, syntax.statements(text) if syntax else []
    prompts = [entry.lines for entry in part.entries if not entry.is_command]
    is_loose = part.is_persons or part.is_shown_only
    return Source(
        part.index,
        text,
        block.tag,
        statements,
        part.filename,
        program,
        prompts,
        options=block.options,
        is_persons=is_loose,
    )


def _file_name(part: Part, files: Collection[str], later: Sequence[Block], in_project: bool) -> str:
    """A name that is only suggested counts if the page has such a file to change, or goes on to use it."""
    block = part.block
    if block.filename or part.is_shown_only:
        return "" if part.is_shown_only else block.filename or ""
    # In a project, "Change `src/main.rs` to:" can only mean that file.
    paths = _SOURCE_PATH.findall(block.before) if in_project and block.tag in ("diff", "rust", "rs", "go") else []
    suggested = block.suggested_name or (paths[0] if len(paths) == 1 else None)
    if block.tag == "diff":
        target = _DIFF_TARGET.search(block.code)
        name = target[1] if target else suggested or ""
        return name if name in files or in_project or not part.is_persons else ""
    name = suggested if part.is_persons else block.suggested_name
    if not name or console.is_console(block):
        return ""
    return name if any(_is_used(name, each.code, in_project) for each in later) else ""


def _is_used(name: str, text: str, in_project: bool) -> bool:
    return _is_named_in(name, text) or (in_project and bool(_BUILDS_PROJECT.search(text)))


def _is_named_in(name: str, text: str) -> bool:
    """As a file, or as a module in `from app import`, `"./app"` or `uvicorn app:api`."""
    path = PurePosixPath(name)
    stem = re.escape(path.stem)
    return path.name in text or bool(
        re.search(rf"(?:from |import |--app |-m |\./)(?:\w+[./])*{stem}\b|\b{stem}:\w", text)
    )


def _read_file(part: Part, name: str, files: dict[str, str], syntax: Syntax | None) -> None:
    part.kind, part.filename = Kind.FILE, name
    if part.block.tag == "diff" and not name.endswith((".diff", ".patch")):
        part.how = "diff"
    elif Mark.APPEND in part.block.marks:
        part.how = "append"
    elif part.block.above or part.block.replacing:
        part.how = f"above {part.block.above}" if part.block.above else f"replacing {part.block.replacing}"
    if is_safe(name) and (new := part.edit(files.get(name), syntax)):
        files[name] = new.text


def _entries(block: Block, syntax: Syntax | None) -> list[Entry]:
    prompts = syntax.prompts if syntax else None

    def at_prompts(code: str, first_line: int = 1) -> list[Entry]:
        if not (syntax and prompts):
            return []
        return list(console.code_entries(code, prompts, lambda text: _is_whole(text, syntax), first_line))

    if console.is_console(block) and console.has_prompts(block):
        entries = []
        for command in console.shell_entries(block.code):
            typed = at_prompts(command.shown, command.lines.stop) if _may_open_prompt(command, prompts) else []
            shown = command.shown.split("\n")[: typed[0].line - command.lines.stop if typed else None]
            entries += [command._replace(shown="\n".join(shown)), *typed]
        return entries
    is_session_tag = block.tag in {*(syntax.tags if syntax else ()), *console.SESSION_TAGS, *console.PLAIN_TAGS}
    if prompts and is_session_tag and console.starts_at_prompt(block.code, prompts[0]):
        return at_prompts(block.code) if _is_sure_prompt(prompts[0]) or block.tag not in console.PLAIN_TAGS else []
    if block.tag in console.SCRIPT_TAGS or (console.is_console(block) and is_setup(block.code.partition("\n")[0])):
        return list(console.script_entries(block.code))
    return []


def _is_sure_prompt(prompt: str) -> bool:
    """A line that starts with one `>` may be a quotation, or what npm prints."""
    return len(prompt.strip()) > 1


def _may_open_prompt(command: Entry, prompts: tuple[str, str] | None) -> bool:
    return prompts is not None and (_is_sure_prompt(prompts[0]) or len(command.text.removeprefix("npx ").split()) == 1)


def _is_whole(code: str, syntax: Syntax) -> bool:
    return all(statement.is_readable for statement in syntax.statements(code))


def _session_source(part: Part, syntax: Syntax | None, program: int) -> Source | None:
    """The code without prompts or output, on the same lines."""
    typed = [entry for entry in part.entries if not entry.is_command]
    lines: list[str] = []
    for entry in typed:
        lines += [""] * (entry.line - 1 - len(lines)) + entry.text.split("\n")
    return _source(part, "\n".join(lines), syntax, program) if typed else None


def _looks_like_code(code: str, syntax: Syntax) -> bool:
    statements = syntax.statements(dedent(code))
    is_telling = (each.imports or each.declares or any(use.called for use in each.mentions) for each in statements)
    return all(each.is_readable for each in statements) and any(is_telling)
