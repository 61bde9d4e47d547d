"""How Python code uses names."""

import builtins
import re

from docagent.languages.chains import CALL, CHAIN, chains, first_values, flattened

_NOT_CODE = re.compile(r""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|\#.*""")
_PROMPT = re.compile(r"\n[ \t]*+(?:>>>|\.\.\.) ")
_FROM_IMPORT = re.compile(r"from ([\w.]+) import +(?:\(([^)]*)\)|(.*))")
_IMPORT = re.compile(r"\n[ \t]*+import +([\w., ]+)")
_IMPORTED = re.compile(r"([\w.]+)(?: +as +(\w+))?")
_DECORATOR = re.compile(r"@([^\W\d][\w.]*\w)")
_CLASS = re.compile(r"class (\w+)(?:\(([^()]*)\))?")
_BASE = re.compile(r"(?<![=\w.\[])[^\W\d]\w*+(?:\.\w+)*+(?!=)")
_FUNCTION = re.compile(r"def (\w+)")
_ASSIGNED = re.compile(rf"\n[ \t]*+((?:self\.)?\w++)(?:: [^=\n]++| )= (?:await )?({CHAIN})")
_ENTERED = re.compile(rf"with ({CHAIN}) as (\w+)")
_ANNOTATED = re.compile(r"[\n,] *+([a-z_]\w*+): ((?:\w+\.)*[A-Z]\w*)")
_TEST = re.compile(r"\n([ \t]*+)(?P<code>(?:async )?def test\w*\(.*(?:\n(?:\1[ \t)].*|[ \t]*(?=\n)))*+)")
_BUILTIN = frozenset(dir(builtins))
_MOST_BASES = 4  # `self` may be an instance of any base class in the file.


def names_used(code: str) -> set[str]:
    code = _NOT_CODE.sub(" ", _PROMPT.sub("\n", f"\n{code}"))
    imported, neighbours = _imports(code)
    bases = {name: _BASE.findall(written) for name, written in _CLASS.findall(code)}
    inherited = list(dict.fromkeys(base for each in bases.values() for base in each if base not in bases))
    flat = flattened(code)
    entered = ((name, value) for value, name in _ENTERED.findall(flat))
    values = first_values([*_ASSIGNED.findall(flat), *entered, *_ANNOTATED.findall(flat)])
    values |= {name: each for name, each in bases.items() if each}
    values["self"] = [base + CALL for base in inherited[:_MOST_BASES]]
    values["super"] = []  # It says nothing new about a class that the code is known to extend.
    own = {*_FUNCTION.findall(code), *bases, *neighbours, *_BUILTIN}
    packages = {f"import {path.partition('.')[0]}" for path in imported.values()}
    return chains(flat, [*inherited, *_DECORATOR.findall(code)], imported, values, own) | packages


def _imports(code: str) -> tuple[dict[str, str], set[str]]:
    """Each imported name's path, and the names that come from a file beside this one, such as a test's models."""
    imported, neighbours = {}, set()
    for module, wrapped, inline in _FROM_IMPORT.findall(code):
        for name, alias in _IMPORTED.findall(wrapped or inline.partition(";")[0]):
            if module[0] != ".":
                imported[alias or name] = f"{module}.{name}"
            elif not module.startswith(".."):
                neighbours.add(alias or name)
    for names in _IMPORT.findall(code):
        for name, alias in _IMPORTED.findall(names):
            top = name.partition(".")[0]
            imported[alias or top] = name if alias else top
    return {name: path for name, path in imported.items() if name.isidentifier()}, neighbours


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
