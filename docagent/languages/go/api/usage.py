"""How tests, examples and pages use names."""

import re
import textwrap

from docagent.languages.chains import CHAIN, chains, first_values, flattened
from docagent.languages.go import tree
from docagent.languages.go.names import BUILTINS, is_standard, usual_name
from docagent.languages.trees import field, lines_of, parts, text

_NOT_CODE = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|(?<!`)`[^`]+`(?!`)|//.*|/\*[\s\S]*?\*/""")
_IMPORT = re.compile(r'^(?:import)?[ \t]*(?:([\w.]+) +)??"([\w./~-]+)"[ \t]*(?://.*)?$', re.M)
_TYPE_ARGUMENTS = re.compile(r"\[(?<=\w\[)[^\[\]\n]{1,200}\](?=[({])")
_CONTINUED = re.compile(r"\.\n\s*")
_QUALIFIED = re.compile(r"(?<![\w.])[a-z]\w*+(?:\.[A-Z]\w*+)+|(?<![\w.])[A-Z]\w*+(?=\{)")
_ASSIGNED = re.compile(rf"(?<![\w.])(?<!, )(\w++)(?:, \w++)* :?= &?({CHAIN})")
_TYPED = re.compile(r"(?:^|, |var )([a-z]\w*+) \*?((?:\w++\.)?[A-Z]\w*+)", re.M)
_OWN = re.compile(r"\b(?:func|type) (\w+)")
_EXAMPLE = re.compile(r"Example(?:_?[A-Z][^\W_]*)*(?:_[a-z]\w*)?")


def names_used(code: str) -> set[str]:
    # The standard library gets a prefix, since a library may have an `errors` or a `log` of its own.
    imported = {
        alias or usual_name(path): f"std/{usual_name(path)}" if is_standard(path) else usual_name(path)
        for alias, path in _IMPORT.findall(code)
        if alias not in (".", "_")
    }
    flat = flattened(_CONTINUED.sub(".", _TYPE_ARGUMENTS.sub("", _NOT_CODE.sub('""', code))))
    values = first_values([*_ASSIGNED.findall(flat), *_TYPED.findall(flat)])
    own = {*_OWN.findall(flat), *BUILTINS, "func"}
    packages = {f"import {path}" for path in imported.values()}
    return chains(flat, _QUALIFIED.findall(flat), imported, values, own) | packages


def usages(code: str) -> list[range]:
    functions = [node for node in parts(tree.parse(code)) if node.type == "function_declaration"]
    shown = [node for node in functions if tree.name_of(node).startswith(("Test", "Example"))]
    return [lines_of(node) for node in shown or functions]


def example_functions(code: str) -> list[tuple[str, str]]:
    """What each is an example of ("Cart.Add" for ExampleCart_Add_twice), and its body below its file's imports."""
    if "func Example" not in code:
        return []
    root = tree.parse(code)
    imports = "".join(f"import {text(spec)}\n" for _, _, spec in tree.imports(root))
    found = []
    for node in parts(root):
        if node.type == "function_declaration" and _EXAMPLE.fullmatch(name := tree.name_of(node)):
            subject = re.sub(r"^Example|_[a-z]\w*", "", name).replace("_", ".")
            body = textwrap.dedent(text(field(node, "body"))[1:-1]).strip()
            found.append((subject, f"{imports}\n{body}"))
    return found
