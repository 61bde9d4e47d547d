"""rustdoc's conventions, by which a few lines of an example stand for a whole program."""

import re

from docagent.languages.rust import tree

_HIDDEN = re.compile(r"^([ \t]*)#(?: |$|(?=#))", re.M)
ANY_RESULT = "Result<(), Box<dyn std::error::Error>>"


def revealed(code: str) -> str:
    """With the lines that `# ` hides from readers."""
    return _HIDDEN.sub(r"\1", code)


def has_main(code: str) -> bool:
    return any(
        node.type == "function_item" and tree.field(node, "name") == "main" for node in tree.parse(code).children
    )
