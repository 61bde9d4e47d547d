"""How the authors of Go write examples: mostly as the inside of a function, with no imports."""

import re
import textwrap

from tree_sitter import Node

from docagent.languages.api import Library
from docagent.languages.facts import Statement
from docagent.languages.go import tree
from docagent.languages.go.fragments import Fragment
from docagent.languages.go.names import is_standard, usual_name
from docagent.languages.go.packages import Packages
from docagent.languages.notation import Notation
from docagent.languages.trees import last_line, parts, text, walk

_SHOWN_OUTPUT = re.compile(r"\s*^[ \t]*// *(?:unordered )?output:.*(?:\n[ \t]*//.*)*", re.I | re.M)
_CALL_AND_COMMENT = re.compile(r"^([ \t]*)(([\w.]+)\(.*\))[ \t]*//(.*)", re.M)
_RESULT = re.compile(r" *(?:=>|->|[-\d\"\[{]|true|false)")
_UNENDED_FORMAT = re.compile(r'^([ \t]*fmt\.Printf\("(?:\\.|[^"\\])*)(?<!\\n)"', re.M)


class GoNotation(Notation):
    print_call = "fmt.Println"

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        self._packages = Packages(library)

    def statements(self, code: str) -> list[Statement]:
        """Of a program from `plain`, which lacks nothing: its head, and the rest."""
        if tree.parse(code).has_error or not code.startswith("package "):
            return []
        head, _, body = code.partition("\n)\n\n")
        return [Statement(1, f"{head}\n)", is_import=True), Statement(head.count("\n") + 4, body.rstrip())]

    def plain(self, code: str) -> str:
        """A whole program that prints its results, with the imports that it uses and no others."""
        code = _CALL_AND_COMMENT.sub(self._printed, _SHOWN_OUTPUT.sub("", textwrap.dedent(code)))
        if len(_UNENDED_FORMAT.findall(code)) > 1 and "\\n" not in code and "Println" not in code:
            code = _UNENDED_FORMAT.sub(r'\1\\n"', code)  # Or its results would run together.
        fragment = Fragment(code)
        if fragment.root.has_error or fragment.code != code or "testing." in code:
            return code
        lines, done = code.split("\n"), 0
        declarations, body = [], ""
        for node in parts(fragment.root):
            written = "\n".join(lines[done : last_line(node)])
            done = last_line(node)
            if node in fragment.statements:
                body += f"{written}\n{_uses_for(node, fragment)}"
            elif node in fragment.declarations:
                declarations.append(re.sub(r"(?m)^func Example\w*\(\)", "func main()", written.strip("\n")))
        if body:
            declarations.append(f"func main() {{\n{textwrap.indent(body.strip(), chr(9))}\n}}")
        program = "\n\n".join(declarations)
        paths = self._packages.known | {name: path for name, path, _ in tree.imports(fragment.root)}
        used = {name: paths[name] for name in Fragment(program).qualifiers if name in paths}
        blank = [("_", path) for name, path, _ in tree.imports(fragment.root) if name == "_"]
        return f"package main\n\nimport (\n{self._import_lines([*used.items(), *blank])})\n\n{program}"

    def _printed(self, found: re.Match[str]) -> str:
        """A call with its result in a comment prints that result."""
        indent, call, function, comment = found.groups()
        if function.startswith("fmt."):
            return indent + call if _RESULT.match(comment) else found[0]
        gives_value = self._packages.gives_value(function) and len(comment.split()) == 1
        return f"{indent}fmt.Println({call})" if gives_value or _RESULT.match(comment) else found[0]

    def _import_lines(self, imports: list[tuple[str, str]]) -> str:
        """In two groups, as goimports leaves them."""
        groups = {True: "", False: ""}
        for name, path in sorted(imports, key=lambda each: each[1]):
            alias = "" if name == usual_name(path) or self._packages.known.get(name) == path else f"{name} "
            groups[is_standard(path)] += f'\t{alias}"{path}"\n'
        return "\n".join(filter(None, groups.values()))


def _uses_for(statement: Node, fragment: Fragment) -> str:
    """Go refuses a variable that nothing uses."""
    written = [text(node) for node in walk(fragment.root, "identifier")]
    unused = [name for name in map(text, tree.declared(statement)) if name != "_" and written.count(name) == 1]
    check = "if err != nil {\n\tlog.Fatal(err)\n}\n" if "err" in unused else ""
    return check + "".join(f"fmt.Println({name})\n" for name in unused if name != "err")
