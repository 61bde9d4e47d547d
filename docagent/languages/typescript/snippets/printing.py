"""Turns assertions, spies and value comments into printed output."""

import re
import textwrap
from collections.abc import Iterator

from tree_sitter import Node

from docagent.languages.typescript import syntax
from docagent.languages.typescript.api.names import Names
from docagent.languages.typescript.claims import claims
from docagent.languages.typescript.snippets.assertions import Assertion, assertion
from docagent.languages.typescript.syntax import FUNCTIONS, VARIABLES, callee, field, parts, text

Edit = tuple[int, int, str]

_MOST_PRINTS = 6
_SPY = re.compile(r"(vi|vitest|jest|mock|t\.mock)\.fn\(\)|(sinon\.)?spy\(\)")


class Printer:
    def __init__(self, names: Names) -> None:
        self._library_names = names.exports.keys()
        self._is_typed = names.library.language == "typescript"

    def printed(self, code: str) -> str:
        root = syntax.parse(code)
        edits = [*self._assertions(root), *self._spies(root)]
        for claim in claims(root):
            edits.append((*claim.comment, syntax.REMOVED))
            if not claim.is_printed and not assertion(claim.statement, self._library_names):
                edits.append(_shown(claim.statement))
        root = syntax.parse(syntax.edited(root, edits))
        prints = [each for each in parts(root) if text(each).startswith("console.")]
        return syntax.edited(
            root, [(each.end_byte, root.end_byte, "") for each in prints[_MOST_PRINTS - 1 : _MOST_PRINTS]]
        )

    def _assertions(self, root: Node) -> Iterator[Edit]:
        for statement in syntax.walk(root):
            if found := assertion(statement, self._library_names):
                margin = re.match(r"\s*", text(root).split("\n")[statement.start_point[0] - root.start_point[0]])
                code = self._instead_of(found, ";" * text(statement).endswith(";"))
                yield (
                    statement.start_byte,
                    statement.end_byte,
                    code.replace("\n", "\n" + (margin[0] if margin else "")) or syntax.REMOVED,
                )

    def _instead_of(self, found: Assertion, end: str) -> str:
        subject = _dedented(found.subject)
        if found.kind == "nothing":
            return ""
        if found.kind in ("value", "resolves"):
            return f"console.log({'await ' * (found.kind == 'resolves')}{subject}){end}"
        body = field(found.subject, "body") if found.subject.type in FUNCTIONS else None
        if body and body.type == "statement_block":
            attempt = textwrap.dedent(text(body)[1:-1]).strip()
        else:
            called = _dedented(body) if body else subject + "()" * (found.kind == "throws")
            attempt = f"{'await ' * (found.kind == 'rejects')}{called}{end}"
        error = "(error as Error)" if self._is_typed else "error"
        return f"try {{\n{textwrap.indent(attempt, '  ')}\n}} catch (error) {{\n  console.log({error}.message){end}\n}}"

    def _spies(self, root: Node) -> Iterator[Edit]:
        """A spy that the test asks about prints its arguments; any other does nothing."""
        for node in syntax.walk(root):
            if callee(node) and _SPY.fullmatch(text(node)):
                name = text(field(node.parent, "key") or field(node.parent, "name"))
                is_asked = name and re.search(rf"\b{re.escape(name)}(\.mock\b|\.called|\)\.to)", text(root))
                values = "...values: unknown[]" if self._is_typed else "...values"
                yield (
                    node.start_byte,
                    node.end_byte,
                    f'({values}) => console.log("{name}:", ...values)' if is_asked else "() => {}",
                )


def guesses(code: str) -> list[str]:
    """Ways to make a silent example show something, best first. Only a run can tell which one does."""
    root = syntax.parse(code)
    if root.has_error:
        return []
    values = [each for each in parts(root) if each.type == "expression_statement" and not field(parts(each)[0], "left")]
    made = [each for each in parts(root)[-1:] if each.type in VARIABLES and re.search(r"(?<!require)\(", text(each))]
    choices = filter(None, [values[:_MOST_PRINTS], values[-1:], made])
    return list(dict.fromkeys([*(syntax.edited(root, [_shown(each) for each in choice]) for choice in choices), code]))


def _shown(statement: Node) -> Edit:
    stop = next(child.end_byte for child in reversed(statement.children) if child.type != "comment")
    code = syntax.edited(statement, [(stop, statement.end_byte, "")])
    end = ";" * code.endswith(";")
    if statement.type in VARIABLES:
        printed = f"{code}\n{' ' * statement.start_point[1]}console.log({', '.join(syntax.declared(statement))})"
    else:
        printed = f"console.log({code.removesuffix(';')})"
    return statement.start_byte, stop, printed + end


def _dedented(node: Node) -> str:
    first, _, rest = text(node).partition("\n")
    return f"{first}\n{textwrap.dedent(rest)}" if rest else first
