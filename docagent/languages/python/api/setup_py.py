"""What a setup.py says, as far as that can be seen without running it."""

import re
from typing import Any

from tree_sitter import Node

from docagent.languages.python.api import syntax
from docagent.languages.tables import Table, table
from docagent.languages.trees import field, field_text, text, walk

_LONGEST_SUM = 100_000  # A few lines of `a = a + a` would fill the memory.


def arguments_in(script: str) -> Table:
    """The literal arguments of `setup()`, and those held in a variable."""
    values, given = Table(), Table()
    for node in walk(syntax.parse(script), "assignment", "call"):
        if node.type == "assignment":
            _assign(node, values)
        elif field_text(node, "function").endswith(("setup", "dict", "_packages")):
            for argument in node.named_children[-1].named_children:
                if argument.type == "dictionary_splat":
                    given |= table(values, text(argument).removeprefix("**"))
                else:
                    given[field_text(argument, "name")] = _value(field(argument, "value"), values)
    if "install_requires" in given and given["install_requires"] is None:
        read = re.findall(r"""install_requires *= *\w+\(["']([\w/-]+\.txt)""", script)
        names = (read or re.findall(r"[\w/]*requirements\.txt", script))[:1]
        given["requirements"] = [folder + name for name in names for folder in ("", "requirements/")]
    return given


def _assign(node: Node, variables: Table) -> None:
    target, value = field(node, "left"), _value(field(node, "right"), variables)
    if target and target.type == "subscript":
        holder, key = variables.get(field_text(target, "value")), syntax.literal(field_text(target, "subscript"))
        if isinstance(holder, dict) and isinstance(key, str):
            holder[key] = value
    else:
        variables[text(target)] = value


def _value(node: Node | None, variables: Table) -> Any:
    """A literal, a variable, or a sum, list or dictionary of those. None for anything else."""
    if node and node.type == "dictionary":
        pairs = (pair for pair in node.named_children if pair.type == "pair")
        keyed = ((syntax.literal(field_text(pair, "key")), field(pair, "value")) for pair in pairs)
        return {key: _value(value, variables) for key, value in keyed if isinstance(key, str)}
    if node and node.type == "binary_operator":
        left, right = (_value(field(node, side), variables) for side in ("left", "right"))
        is_sum = type(left) in (list, str) and type(left) is type(right) and len(left) + len(right) < _LONGEST_SUM
        return left + right if is_sum else None
    if node and node.type == "list":
        return [_value(item, variables) for item in node.named_children if item.type != "comment"]
    return variables.get(text(node)) or syntax.literal(text(node))
