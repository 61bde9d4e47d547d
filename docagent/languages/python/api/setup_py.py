"""What a setup.py says, as far as that can be seen without running it."""

import re
from typing import Any

from tree_sitter import Node

from docagent.languages.python.api import syntax
from docagent.languages.tables import Table
from docagent.languages.trees import field, field_text, text, walk


def arguments_in(script: str) -> Table:
    """The literal arguments of `setup()`, and those held in a variable."""
    values, given = Table(), Table()
    for node in walk(syntax.parse(script), "assignment", "call"):
        if node.type == "assignment":
            values[field_text(node, "left")] = _value(field(node, "right"), values)
        elif field_text(node, "function").endswith(("setup", "dict", "_packages")):
            for argument in node.named_children[-1].named_children:
                given[field_text(argument, "name")] = _value(field(argument, "value"), values)
    if "install_requires" in given and given["install_requires"] is None:
        read = re.findall(r"""install_requires *= *\w+\(["']([\w/-]+\.txt)""", script)
        names = (read or re.findall(r"[\w/]*requirements\.txt", script))[:1]
        given["requirements"] = [folder + name for name in names for folder in ("", "requirements/")]
    return given


def _value(node: Node | None, variables: Table) -> Any:
    """A literal, a variable, a sum of lists, or a dictionary of those. None for anything else."""
    if node and node.type == "dictionary":
        pairs = (pair for pair in node.named_children if pair.type == "pair")
        keyed = ((syntax.literal(field_text(pair, "key")), field(pair, "value")) for pair in pairs)
        return {key: _value(value, variables) for key, value in keyed if isinstance(key, str)}
    if node and node.type == "binary_operator":
        left, right = (_value(field(node, side), variables) for side in ("left", "right"))
        return left + right if isinstance(left, list) and isinstance(right, list) else None
    return variables.get(text(node)) or syntax.literal(text(node))
