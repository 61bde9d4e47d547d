"""Where a fault can go, and what it looks like there.

No verdict of docagent's has a say. A call is a site if the page's imports and constructor calls lead to something of
the library's, and the changed call is a fault by `hasattr` or `inspect.signature`. Calls that take `**kwargs` are no
site for a wrong keyword, since any keyword may be right. Shown output is a site if doctest confirms the original.
"""

import ast
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from docagent.languages.python.bindings import dotted, imported, is_within
from docagent.languages.python.examples import Example, Unit

from benchmarks.seeded_faults_tools import Subject, span_of

KINDS = RENAMED, KEYWORD, IMPORT, ARGUMENT, OUTPUT = (
    "renamed function",
    "wrong keyword",
    "wrong import path",
    "missing argument",
    "wrong output",
)

# Whether each use is "right", "wrong" or "unknown". In a path, "()" is an instance of the class before it.
_ORACLE = """
import importlib, inspect, json, sys
def judge(path, positional, keywords):
    names, value, on_instance = path.split("."), None, False
    for count, name in enumerate(names, 1):
        if name == "()":
            if not inspect.isclass(value) or hasattr(value, "__getattr__"):
                return "unknown"
            on_instance = True
        elif count > 1 and hasattr(value, name):
            unbound = on_instance and inspect.isfunction(inspect.getattr_static(value, name))
            value = getattr(value, name).__get__(object()) if unbound else getattr(value, name)
        elif count > 1 and not inspect.ismodule(value):
            return "wrong" if inspect.isclass(value) else "unknown"
        else:
            try:
                value = importlib.import_module(".".join(names[:count]))
            except ModuleNotFoundError:
                return "wrong"
    if positional is not None:
        signature = inspect.signature(value)
        try:
            signature.bind(*range(positional), **dict.fromkeys(keywords))
        except TypeError:
            return "wrong"
    return "right"
answers = []
for use in json.load(sys.stdin):
    try:
        answers.append(judge(*use))
    except Exception:
        answers.append("unknown")
print("\\n" + json.dumps(answers))
"""

Use = tuple[str, int | None, list[str]]  # A path, with the arguments of a call to it.


@dataclass(frozen=True)
class Fault:
    kind: str
    page: str
    text: str  # The whole page, with the fault in it.
    line: int
    span: range
    changed: str


@dataclass(frozen=True)
class _Change:
    kind: str
    edits: list[tuple[int, str, str]]  # A line of the block, a pattern, and what replaces its first match.
    before: Use
    after: Use


def faults_in(subject: Subject, page: str) -> Iterator[Fault]:
    examples = subject.examples(page, subject.pages[page])
    changes = list(_changes(examples, subject.modules, random.Random(page)))
    uses = [use for _, change in changes for use in (change.before, change.after)]
    answers = subject.ask(_ORACLE, json.dumps(uses)) if uses else []
    chosen = [
        (example, change.kind, change.edits)
        for (example, change), before, after in zip(changes, answers[::2], answers[1::2], strict=False)
        if (before, after) == ("right", "wrong")
    ]
    confirmed = {line for line, failure in subject.doctest(examples) if not failure}
    for example in examples:
        units = [unit for unit in example.units if example.block.line + unit.line - 1 in confirmed]
        chosen += [(example, OUTPUT, edits) for unit in units if (edits := _other_output(unit))]
    for example, kind, edits in chosen:
        lines = subject.pages[page].split("\n")
        for line, pattern, new in edits:
            at = example.block.line + line - 2
            lines[at] = re.sub(pattern, new, lines[at], count=1)
        if (text := "\n".join(lines)) != subject.pages[page]:
            yield Fault(kind, page, text, at + 1, span_of(example), lines[at].strip())


def _changes(
    examples: list[Example], modules: tuple[str, ...], dice: random.Random
) -> Iterator[tuple[Example, _Change]]:
    paths = {module: module for module in modules}
    for example in examples:
        nodes = [node for unit in example.units for node in unit.nodes]
        for unit in example.units:
            paths |= imported(unit.nodes)
            parameters = {node.arg for node in unit.nodes if isinstance(node, ast.arg)}
            for node in sorted(unit.nodes, key=lambda node: getattr(node, "lineno", 0)):
                visible = {name: path for name, path in paths.items() if name not in parameters}
                if isinstance(node, ast.ImportFrom) and not node.level and is_within(node.module or "", modules):
                    yield example, _other_module(node, dice)
                elif isinstance(node, ast.Call) and is_within(path := _path(node.func, visible), modules):
                    yield from ((example, change) for change in _other_calls(node, path, unit, nodes, dice))
                _follow(node, paths, visible)


def _follow(node: ast.AST, paths: dict[str, str], visible: dict[str, str]) -> None:
    """Keeps track of which names hold an instance of a class of the library's."""
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
        paths[node.targets[0].id] = _path(node.value, visible) if isinstance(node.value, ast.Call) else ""
    elif isinstance(node, ast.FunctionDef | ast.ClassDef):
        paths.pop(node.name, None)


def _path(node: ast.AST, paths: dict[str, str]) -> str:
    if isinstance(node, ast.Call | ast.Attribute):
        owner = _path(node.func if isinstance(node, ast.Call) else node.value, paths)
        return owner and f"{owner}.{getattr(node, 'attr', '()')}"
    return paths.get(node.id, "") if isinstance(node, ast.Name) else ""


def _other_module(node: ast.ImportFrom, dice: random.Random) -> _Change:
    module, name = node.module or "", node.names[0].name
    others = [f"{module}.core", f"{module}.utils"]
    others += [module.rpartition(".")[0], _misspelt(module, dice)] if "." in module else []
    other = dice.choice(others)
    edit = node.lineno, rf"from {re.escape(module)}\b", f"from {other}"
    return _Change(IMPORT, [edit], (f"{module}.{name}", None, []), (f"{other}.{name}", None, []))


def _other_calls(call: ast.Call, path: str, unit: Unit, nodes: list[ast.AST], dice: random.Random) -> Iterator[_Change]:
    owner, _, name = path.rpartition(".")
    new = _misspelt(name, dice)
    if isinstance(call.func, ast.Attribute):
        edits = [(call.func.end_lineno or 0, rf"\.{name}\(", f".{new}(")]
    else:  # The import is renamed with the call, so it must be in the same block.
        aliases = [node for node in nodes if isinstance(node, ast.alias) and [node.name] == dotted(call.func)]
        edits = [(line, rf"\b{name}\b", new) for alias in aliases[:1] for line in (alias.lineno, call.lineno)]
    if edits and name != "()":
        yield _Change(RENAMED, edits, (path, None, []), (f"{owner}.{new}", None, []))
    keywords = [keyword.arg or "" for keyword in call.keywords]
    if not all(keywords) or any(isinstance(one, ast.Starred) or getattr(one, "value", 0) is ... for one in call.args):
        return
    before = path, len(call.args), keywords
    for keyword in call.keywords:
        other = _misspelt(keyword.arg or "", dice)
        after = path, len(call.args), [other if each == keyword.arg else each for each in keywords]
        yield _Change(KEYWORD, [(keyword.lineno, rf"\b{keyword.arg}(?==)", other)], before, after)
    if call.args and (last := call.args[-1]).lineno == last.end_lineno:
        line = unit.source.split("\n")[last.lineno - unit.line].encode()
        argument, rest = line[last.col_offset : last.end_col_offset].decode(), line[last.end_col_offset :].decode()
        pattern = rf"{re.escape(argument)},? ?(?={re.escape(rest.removeprefix(',').removeprefix(' '))}$)"
        yield _Change(ARGUMENT, [(last.lineno, pattern, "")], before, (path, len(call.args) - 1, keywords))


def _other_output(unit: Unit) -> list[tuple[int, str, str]]:
    """Changes the last number or word of the output."""
    lines = unit.shown.partition("\n\n")[0].split("\n")
    words = re.findall(r"[A-Za-z]+|\d+", lines[-1])
    if not words or lines[0].startswith("Traceback"):
        return []
    word = words[-1]
    other = str(int(word) + 1) if word.isdigit() else {"True": "False", "False": "True"}.get(word, f"{word}s")
    return [(unit.lines.stop + len(lines) - 1, rf"{word}(?=[^A-Za-z\d]*$)", other)]


def _misspelt(name: str, dice: random.Random) -> str:
    return dice.choice([name[:-1] if name.endswith("s") else f"{name}s", f"{name}_v2", name[:-2] + name[:-3:-1]])
