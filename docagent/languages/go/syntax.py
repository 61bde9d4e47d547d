"""The facts of an example's text."""

import json
import re
from contextlib import suppress

from tree_sitter import Node

from docagent.languages.facts import NO_VALUE, Comment, Import, Place, Statement, Use
from docagent.languages.go import tree
from docagent.languages.go.fragments import Fragment
from docagent.languages.go.names import is_standard
from docagent.languages.trees import comments_of, field, first_line, last_line, parts, text, walk

_PRINTS = re.compile(r"fmt\.Print\w*|print(?:ln)?")
_ELISION = re.compile(r"(?:^|[\s({,]|//|/\*)(?:\.\.\.|…)(?![\w*\[])", re.M)
_STRING = re.compile(r'"(?:\\.|[^"\\\n])*"|`[^`]*`')
_OUTPUT = re.compile(r"(?:unordered )?output:", re.I)
_SWALLOWS = re.compile(r"(?:_ = )?recover\(\)")
_SEEDS = re.compile(r"\brand\.(?:NewSource|NewPCG)\(\d")


class GoSyntax:
    tags = frozenset({"go", "golang"})
    suffixes: tuple[str, ...] = (".go",)
    manifests: tuple[str, ...] = ("go.mod",)
    prompts: tuple[str, str] | None = None

    def statements(self, code: str) -> list[Statement]:
        fragment, written = Fragment(code), code.encode(errors="replace")
        nodes = parts(fragment.root)
        own = {name for node in nodes for name in map(text, tree.declared(node))}
        # A package's names are written after its own, so only a program that imports none can pass for the library.
        stands_alone = all(is_standard(path) for _, path, _ in tree.imports(fragment.root)) and fragment.is_runnable
        outputs = [each.line - 1 for each in self.comments(code) if each.alone and _OUTPUT.match(each.text)]
        found = []
        for node, following in zip(nodes, [*nodes[1:], None], strict=False):
            source = written[node.start_byte : node.end_byte].decode(errors="replace").rstrip()
            calls = walk(node, "call_expression")
            prints = [last_line(call) for call in calls if _PRINTS.fullmatch(text(field(call, "function")))]
            stop = first_line(following) if following else len(written)
            prints += [line for line in outputs if first_line(node) <= line < stop and line not in prints]
            defines = frozenset(map(text, tree.declared(node))) - {"_"}
            names = {text(each) for each in walk(node) if each.type.endswith("identifier")}
            mentions = tuple(map(_use, walk(node, "selector_expression", "qualified_type", "call_expression")))
            members = {name for use in mentions for name in use.parts[1:]}
            quoted = re.findall(r"\w+", " ".join(_STRING.findall(source)))
            statement = Statement(
                line=first_line(node),
                source=source,
                defines=defines,
                uses=frozenset(map(text, tree.free_names(node))) - own - {"fmt"},
                imports=tuple(_import(*each) for each in tree.imports(node)),
                mentions=mentions,
                declares=tuple(defines) if stands_alone and node.type.startswith(("function", "type")) else (),
                words=frozenset(names - members).union(_own_members(node), quoted),
                swallows=tuple(first_line(each) for each in walk(node) if _swallows(each)),
                prints=tuple(prints),
                is_import=node in fragment.head,
                is_expression=node.type == "expression_statement",
                is_readable=not node.has_error,
                is_elided=bool(_ELISION.search(_STRING.sub('""', source))) or _lacks_body(node),
                is_random=any(use.parts[0] == "rand" for use in mentions),
                is_seeding=bool(_SEEDS.search(source)),
                reads_arguments=any(use.parts[:2] in (("os", "Args"), ("flag", "Parse")) for use in mentions),
            )
            found.append(statement)
        return found

    def comments(self, code: str) -> list[Comment]:
        """Without an Example function's, since `go test` compares those."""
        tops = (top for top in tree.parse(code).named_children if not tree.name_of(top).startswith("Example"))
        return list(comments_of(code, (node for top in tops for node in walk(top, "comment"))))

    def value(self, text: str) -> object:
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(text), str | int | float):  # Go spells these as JSON does.
                return value
        return NO_VALUE

    def place(self, statement: Statement, line: int, column: int) -> Place | None:
        """A run reports the first line of each file that it compiled, which proves every name in that file."""
        return Place("", range(1, 2))


def _import(name: str, path: str, spec: Node) -> Import:
    return Import(first_line(spec), path, "" if name in ("_", ".") else name, path, f"import {text(spec)}")


def _use(node: Node) -> Use:
    is_called = node.type == "call_expression"
    start: Node | None = field(node, "function") if is_called else node
    names: list[str] = []
    while start and start.type in ("selector_expression", "qualified_type"):
        names.insert(0, text(parts(start)[-1]))
        start = parts(start)[0]
    first = text(start) if start and start.type.endswith("identifier") else ""
    return Use(first_line(node), node.start_point[1], (first, *names), is_called)


def _own_members(node: Node) -> list[str]:
    holders = walk(node, "field_declaration", "method_declaration", "method_elem")
    return [text(name) for holder in holders for name in holder.children_by_field_name("name")]


def _swallows(node: Node) -> bool:
    return node.type in ("expression_statement", "assignment_statement") and bool(_SWALLOWS.fullmatch(text(node)))


def _lacks_body(node: Node) -> bool:
    return node.type in ("function_declaration", "method_declaration") and not field(node, "body")
