"""Test cases as examples, each with the setup that surrounds it."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from docagent.languages.api import Definition, Library, Snippet
from docagent.languages.files import text_of
from docagent.languages.typescript import syntax
from docagent.languages.typescript.api.usage import callback_body, test_cases
from docagent.languages.typescript.snippets.standalone import Completer
from docagent.languages.typescript.syntax import arguments, callee, field, parts, text
from docagent.repo import Repo

_MOST_FILES, _MOST_IN_ALL, _FEWEST_IN_A_FILE = 60, 300, 6
_LONGEST_CASE = 40
_UNINSTRUCTIVE = re.compile(r"regress|\bissue|#\d|\bbug|edge.case|deprecat|internal|does ?n[o']t|crash|pollut", re.I)
_HOOK = re.compile(r"(\w+\.)?before(Each|All)?")


def from_tests(repo: Repo, library: Library, ranked: Sequence[Definition], completer: Completer) -> Iterator[Snippet]:
    rank = {each.name.lower(): number for number, each in reversed(list(enumerate(ranked)))}

    def best_rank(file: str) -> int:
        return min(rank.get(word.replace("-", "").lower(), len(rank)) for word in re.split(r"[./]", file))

    errors = [each.name for each in ranked if each.kind == "class" and each.name.endswith("Error")]
    files = sorted(library.tests, key=lambda file: (best_rank(file), file.count("/")))[:_MOST_FILES]
    for file in files:
        cases = test_cases(syntax.parse(text_of(repo, file)))
        instructive = [case for case in cases if _is_instructive(*case)]
        for call, body in instructive[: max(_FEWEST_IN_A_FILE, _MOST_IN_ALL // len(files))]:
            context, setup = _surroundings(call)
            title = syntax.string(arguments(call)[0]) if arguments(call)[0].type == "string" else ""
            for code in completer.readings("\n".join([*setup, _inside(body)]), file, context, may_guess=False):
                only_fails = code.count("console.") == code.count("} catch (error) {")
                if not only_fails or any(name in text(body) for name in errors):
                    yield Snippet(code, "test", file, syntax.first_line(call), title)


def _is_instructive(call: Node, body: Node) -> bool:
    is_short = syntax.last_line(body) - syntax.first_line(body) <= _LONGEST_CASE
    return is_short and not _UNINSTRUCTIVE.search(text(arguments(call)[0])[:200]) and "@ts-" not in text(body)


def _surroundings(call: Node) -> tuple[list[Node], list[str]]:
    """Statements of the scopes around a case, outermost first, and the code of the hooks that run before it."""
    statements: list[Node] = []
    scope = call.parent
    while scope:
        if scope.type in ("program", "statement_block"):
            statements = parts(scope) + statements
        scope = scope.parent
    calls = (parts(each)[0] for each in statements if each.type == "expression_statement")
    hooks = filter(None, (callback_body(each) for each in calls if _HOOK.fullmatch(callee(each))))
    return statements, [_as_declarations(_inside(hook)) for hook in hooks]


def _as_declarations(hook: str) -> str:
    """A hook assigns to variables of the scope around it; an example declares them."""
    root = syntax.parse(hook)
    targets = (field(parts(each)[0], "left") for each in parts(root) if each.type == "expression_statement")
    starts = [target.start_byte for target in targets if target and target.type == "identifier"]
    return syntax.edited(root, [(start, start, "const ") for start in starts])


def _inside(body: Node) -> str:
    return textwrap.dedent(text(body)[1:-1]).strip() if body.type == "statement_block" else text(body)
