"""Chains of names and calls in code, such as `shop.Cart().add()`, with each variable replaced by what it was given.

Patterns do this, as they read fragments too and are many times quicker than a parse. What a chain reaches is for
the survey to say, which knows what the library's functions return.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

CALL = "§"  # Stands for a pair of brackets in flattened code.
CHAIN = rf"[^\W\d][\w$]*+{CALL}*+(?:\.[\w$]++{CALL}*+)*+"

_BRACKETS = re.compile(r"\(([^()]*+)\)")
_CONTINUED = re.compile(r"\n[ \t]*+\.(?=\w)")
_COMPOUND = re.compile(rf"(?<![\w$.])[^\W\d][\w$]*+(?:{CALL}|\.[\w$]++)++")
_DEEPEST_BRACKETS = 8
_LONGEST_DERIVATION = 4


def flattened(code: str) -> str:
    """The code with `CALL` for each pair of brackets, and then what they held. Strings and comments must be gone."""
    held: list[str] = []
    for _ in range(_DEEPEST_BRACKETS):
        pieces = _BRACKETS.split(code)
        held += dict.fromkeys(pieces[1::2])
        code = CALL.join(pieces[::2])
    return ".".join(piece.rstrip() for piece in _CONTINUED.split(";\n".join([code, *held])))


def chains(
    flat: str, named: Iterable[str], imported: Mapping[str, str], values: Mapping[str, list[str]], own: Collection[str]
) -> set[str]:
    """Those in flattened code and those `named` besides. One that starts from the code's own name gets `_` before it.

    `imported` has the path of each imported name, `values` what a variable may hold, and `own` the code's own names.
    """

    def spelled_out(chain: str, depth: int = 0) -> Iterator[str]:
        links = chain.split(".", 2)
        attribute = ".".join(links[:2])  # Such as `self.client`.
        head = attribute if attribute in values else links[0].rstrip(CALL)
        rest, up_to_call = chain[len(head) :], chain[: chain.rfind(CALL) + 1]
        if head in imported:
            # A default or whole import from a file inside the package has no path.
            yield (imported[head] + rest).lstrip(".") if imported[head] or rest[:1] == "." else chain
        elif head in values:
            for value in values[head] if "." in rest and depth < _LONGEST_DERIVATION else ():
                yield from spelled_out(value + rest, depth + 1)
        elif head not in own:
            yield chain if chain in named else up_to_call
        elif "." in up_to_call:
            yield f"_{up_to_call}"

    named = set(named)
    written = {*_COMPOUND.findall(flat), *named, *imported}
    return {each.replace(CALL, "()") for chain in written for each in spelled_out(chain) if each}


def first_values(assignments: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Each variable's first value that is not made from itself, as `query = query.where()` is."""
    values: dict[str, list[str]] = {}
    for name, value in assignments:
        if not value.startswith(f"{name}.") and value not in (name, "None", "null", "undefined"):
            values.setdefault(name, [value])
    return values
