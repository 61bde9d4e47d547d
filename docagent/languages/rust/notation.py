"""How the authors of a crate write examples."""

import re
import textwrap

from tree_sitter import Node

from docagent.languages.api import Library
from docagent.languages.notation import Notation
from docagent.languages.rust import rustdoc, tree
from docagent.languages.rust.syntax import RustSyntax
from docagent.languages.trees import edited, last_line, parts, text, walk

_BLANK_LINES = re.compile(r"\n\s*\n")
_ENDING = re.compile(r"\s*Ok(?:::<.*>)?\(\(\)\)\s*\Z")
_LITERAL = re.compile(r"""(?:[&\[\]()\s,\d._-]|"[^"]*"|'.'|vec!|Some|None|Ok|true|false)+""")


class RustNotation(Notation):
    print_call = "println!"
    syntax = RustSyntax()

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        self.modules = {name: module.replace(".", "::") for name, module in self.modules.items()}

    def plain(self, code: str) -> str:
        """A whole program, which prints what the example asserts."""
        root = tree.parse(textwrap.dedent(rustdoc.revealed(code)).strip())
        calls = {node: _printing(node) for node in walk(root, "macro_invocation")}
        code = edited(root, [(node.start_byte, node.end_byte, new) for node, new in calls.items() if new])
        return code if rustdoc.has_main(code) else _with_main(code)

    def import_line(self, module: str, names: list[str]) -> str:
        return f"use {module}::{names[0]};" if len(names) == 1 else f"use {module}::{{{', '.join(names)}}};"

    def is_usual(self, name: str, statement: str) -> bool:
        return False  # Many modules have an `Error` or a `Result` of their own, so the author's import stays.


def _printing(call: Node) -> str:
    """For an assertion, a call that prints the value that it is about."""
    macro, given = tree.field_text(call, "macro"), text(call.children[-1])[1:-1]
    if macro not in ("assert", "assert_eq"):
        return ""
    array = next(walk(tree.parse(f"[{given}];"), "array_expression"), None)
    values = list(map(text, parts(array)))
    computed = [each for each in values[: 2 if macro == "assert_eq" else 1] if not _LITERAL.fullmatch(each)]
    return f'println!("{{:?}}", {computed[0].removeprefix("!")})' if computed else ""


def _with_main(code: str) -> str:
    lines, done = _ENDING.sub("", code).split("\n"), 0
    outside: list[str] = []
    inside: list[str] = []
    for node, _ in tree.with_preambles(tree.parse("\n".join(lines))):
        part, done = lines[done : last_line(node)], max(done, last_line(node))
        is_item = node.type in (*tree.ITEMS, "inner_attribute_item")
        (outside if is_item else inside).extend(part)
    body = textwrap.indent("\n".join([*inside, *lines[done:]]).strip("\n"), "    ")
    can_fail = any(walk(tree.parse(body), "try_expression"))
    main = f"fn main() -> {rustdoc.ANY_RESULT} {{\n{body}\n    Ok(())\n}}" if can_fail else f"fn main() {{\n{body}\n}}"
    return _BLANK_LINES.sub("\n\n", "\n".join([*outside, "", main])).strip()
