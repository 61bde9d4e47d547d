"""Makes each block of a program a module that sees the names of the blocks before it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from docagent.languages.facts import Import, Source
from docagent.languages.trees import edited, field, first_line, last_line, parts, text, walk
from docagent.languages.typescript import TYPED_TAGS, imports, syntax
from docagent.languages.typescript.api.files import SCRIPTS, TYPED
from docagent.languages.typescript.statements import end_of, value_in
from docagent.languages.typescript.syntax import callee

_ONLY_TYPES = ("interface_declaration", "type_alias_declaration", "function_signature")
_IMPORTS_TYPE = re.compile(r"\{ type \w")

Scope = dict[str, "Import | Script"]


@dataclass(frozen=True)
class Script:
    """A source, or the lines of it that are typed at one prompt."""

    source: Source
    lines: range
    root: Node
    code: str  # On the lines that it has in the source.
    scope: Scope  # The import or the earlier script behind each name that it takes from outside.

    @property
    def is_typed(self) -> bool:
        return self.source.filename.endswith(TYPED) if self.source.filename else self.source.tag in TYPED_TAGS

    @property
    def loader(self) -> str:
        is_named_so = (self.source.filename or self.source.tag).endswith("sx")
        has_jsx = is_named_so or any(node.type.startswith("jsx_") for node in walk(self.root))
        language = "ts" if self.is_typed else "js"
        return f"{language}x" if has_jsx else language

    @property
    def carried(self) -> list[Import]:
        return [each for each in self.scope.values() if isinstance(each, Import)]

    @property
    def modules(self) -> list[str]:
        return imports.specifiers(self.code) + [each.module for each in self.carried]

    def import_of(self, name: str) -> Import | None:
        earlier = self.scope.get(name)
        if earlier is None:
            return next((each for line in self.source.statements for each in line.imports if each.name == name), None)
        return earlier if isinstance(earlier, Import) else earlier.import_of(name)

    def request(self) -> dict[str, object]:
        """For runtime/interpreter.mjs. What is added makes no new line, so that errors name the right one."""
        carried = [each.source for each in self.carried if self.is_typed or not _IMPORTS_TYPE.search(each.source)]
        sharing = [
            f'__run.share("{name}", () => {name}, (__value) => eval("{name} = __value"));'
            for statement in parts(self.root)
            if statement.type != "ambient_declaration" and syntax.declaration_in(statement).type not in _ONLY_TYPES
            for name in syntax.declared(statement)
        ]
        before = "\n" * self.root.start_point[0] + ";".join(["", *carried, "__run.begin()", *sharing, ""])
        source = self.source
        return {
            "name": source.name,
            "stem": posixpath.join(posixpath.dirname(source.filename), f".block{source.index}-{self.lines[0]}"),
            "source": self.code,
            "first": self.lines[0],
            "code": before + edited(self.root, list(self._value_reports())),
            "loader": self.loader,
            "echoes": bool(source.prompts),
            "isPersons": source.is_persons,
            "hasRequire": source.is_persons or bool(source.prompts) or source.tag in ("cjs", "cts"),
        }

    def _value_reports(self) -> Iterator[tuple[int, int, str]]:
        statements = parts(self.root)
        for statement in statements:
            line, value = first_line(statement), value_in(statement)
            if value is None:
                continue
            is_expression = statement.type == "expression_statement"
            if is_expression and self.source.prompts and statement == statements[-1]:
                yield value.start_byte, value.end_byte, f"__run.echo(({text(value)}))"
            elif line not in self.source.watched:
                continue
            elif not is_expression:
                yield end_of(statement), end_of(statement), f";__run.value({line}, {text(value)});"
            elif callee(value).startswith("console.") and (function := field(value, "function")):
                yield function.start_byte, function.end_byte, f"__run.printing({line}, {text(function)})"
            else:
                yield value.start_byte, value.end_byte, f"__run.value({line}, ({text(value)}))"


def scripts_of(sources: Sequence[Source], *, by_prompt: bool = False) -> list[Script]:
    scripts = []
    scopes: dict[int, Scope] = defaultdict(dict)
    for source in sources:
        if source.filename and not source.filename.endswith(SCRIPTS):
            continue
        scope = {} if source.program is None else scopes[source.program]
        scope |= {each.name: each for each in source.supplied}
        lines = re.sub(r"^#!", "//", source.text).split("\n")
        for span in (by_prompt and source.prompts) or [range(1, len(lines) + 1)]:
            code = "\n" * (span.start - 1) + "\n".join(lines[span.start - 1 : span.stop - 1])
            root = syntax.parse(code)
            own_imports = {name for statement in parts(root) for name in imports.imported(statement)}
            outer = {name: scope[name] for name in sorted(syntax.free_names(root) - own_imports) if name in scope}
            scripts.append(Script(source, span, root, code, outer))
            for statement in parts(root):
                scope |= {name: imports.as_import(name, link) for name, link in imports.imported(statement).items()}
                if syntax.declaration_in(statement).type != "function_signature":
                    scope |= dict.fromkeys(syntax.declared(statement), scripts[-1])
    return scripts


def try_blocks(scripts: Sequence[Script]) -> dict[str, list[tuple[int, int]]]:
    """The lines whose errors an example catches itself, by its name or its file's last part."""
    found = defaultdict(list)
    for script in scripts:
        source = script.source
        name = posixpath.basename(source.filename) if source.program is None else source.name
        for node in walk(script.root):
            if node.type == "try_statement" and field(node, "handler") and (body := field(node, "body")):
                found[name].append((first_line(body), last_line(body)))
    return found
