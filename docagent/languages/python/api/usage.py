"""How Python code uses names. Patterns do this, as they read fragments too and are many times quicker than a parse."""

import builtins
import re
import sys
from collections.abc import Iterator

_FROM_IMPORT = re.compile(r"from ([\w.]+) import +(?:\(([^)]*)\)|(.*))")
_IMPORT = re.compile(r"\n[ \t>.]*import +([\w., ]+)")
_IMPORTED = re.compile(r"([\w.]+)(?: +as +(\w+))?")
_ATTRIBUTE = re.compile(r"(?<![\w.])\w+\.\w+")
_DECORATOR = re.compile(r"@([\w.]+)")
_CLASS = re.compile(r"class (\w+)(?:\(([^()]*)\))?")
_FUNCTION = re.compile(r"def (\w+)")
# Matched against reversed text, where the engine can skip from one bracket to the next.
_REVERSED_CALL = re.compile(r"\(([\w.]++)(?! fed| ssalc)")
_TEST = re.compile(r"\n([ \t]*+)(?P<code>(?:async )?def test\w*\(.*(?:\n(?:\1[ \t)].*|[ \t]*(?=\n)))*+)")
_BUILTIN = frozenset(dir(builtins))


def names_used(code: str) -> set[str]:
    """Imported names come with their full path and their top package. `.name` is a member of an unnamed object."""
    imported = _imports(code)
    classes = _CLASS.findall(code)
    written = {call[::-1] for call in set(_REVERSED_CALL.findall(code[::-1]))}
    written.update(_DECORATOR.findall(code))
    written.update(base for _, bases in classes for base in re.findall(r"(?<![=\w.])[\w.]++(?!=)", bases))
    for name, path in imported.items():
        # `package.constant` is a use, though nothing calls it.
        if "." not in path and path not in sys.stdlib_module_names:
            written.update(_attributes(name, code))
    own = {*_FUNCTION.findall(code), *(name for name, _ in classes)}
    used = {*imported.values(), *(path.partition(".")[0] for path in imported.values())}
    for name in written:
        head, dot, rest = name.partition(".")
        if head in imported:
            used.add(imported[head] + dot + rest)
        elif dot:
            receiver, _, member = name.rpartition(".")
            receiver = receiver.rpartition(".")[2]
            used.add(f".{member}" if receiver in own or receiver in used else f"{receiver}.{member}")
        elif name not in own and name not in _BUILTIN and f"{name} = " not in code:
            used.add(name)
    return used - {""}


def _attributes(name: str, code: str) -> Iterator[str]:
    at = -1
    while (at := code.find(f"{name}.", at + 1)) >= 0:
        if attribute := _ATTRIBUTE.match(code, at):
            yield attribute[0]


def _imports(code: str) -> dict[str, str]:
    imported = {}
    for module, wrapped, inline in _FROM_IMPORT.findall(code):
        for name, alias in _IMPORTED.findall(re.sub(r"[#;].*", "", wrapped or inline)):
            imported[alias or name] = name if module[0] == "." else f"{module}.{name}"
    for names in _IMPORT.findall(f"\n{code}"):
        for name, alias in _IMPORTED.findall(names):
            top = name.partition(".")[0]
            imported[alias or top] = name if alias else top
    return {name: path for name, path in imported.items() if name.isidentifier()}


def usages(text: str) -> list[range]:
    """Each test function; in a file with none, the whole program."""
    found: list[range] = []
    parametrized: list[range] = []
    text = f"\n{text.rstrip()}"
    line = offset = 0
    for test in _TEST.finditer(text):
        line, offset = line + text.count("\n", offset, test.start("code")), test.start("code")
        above = text[text.rfind("\n", 0, test.start()) + 1 : test.start()]
        # A parametrized test makes no sense without its table.
        is_parametrized = above.strip() == ")" or "parametrize" in above
        (parametrized if is_parametrized else found).append(range(line, line + test["code"].rstrip().count("\n") + 1))
    return found or parametrized or [range(1, text.count("\n") + 1)]
