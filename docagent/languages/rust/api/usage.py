"""How tests, doc tests, examples and pages use names."""

import re

from docagent.languages.chains import CHAIN, chains, first_values, flattened
from docagent.languages.rust import tree
from docagent.languages.trees import lines_of, text

_NOT_CODE = re.compile(r"""\br(#+)"[\s\S]*?"\1|'(?:\\.|[^'\\])'|"(?:\\[\s\S]|[^"\\\n])*"|//.*|/\*[\s\S]*?\*/""")
_INLINE_TESTS = re.compile(r"^(?:#\[cfg\((?:all\()?test\b.*\n(?:#.*\n)*mod \w+ \{|#\[test\])", re.M)
_USE = re.compile(r"\buse [\w:{}*,\s]{1,2000};")
_IN_THE_WAY = re.compile(r"::<[^()\n]{1,200}>(?=[(:])|\?(?=\s*[.;)])|\s*\.(?:await\b|unwrap\(\)|expect\(\"\"\))")
_MACRO = re.compile(r"(?<=\w)!(?: ?(?=\()|(?= ?[\[{]))")
_TYPE = re.compile(r"(?<![\w.])(?:\w++\.)*[A-Z]\w*+(?:\.[A-Z]\w*+)?(?![.§])|(?<=#\[)[\w.]+")
_ASSIGNED = re.compile(rf"\blet (?:mut )?(\w+) = (?:&|mut )*({CHAIN})")
_ANNOTATED = re.compile(r"\b([a-z]\w*+): (?:&|mut )*((?:\w+\.)*[A-Z]\w*)")
_OWN = re.compile(r"\b(?:fn|struct|enum|trait|type|mod|macro_rules!) (\w+)")
_TEST = re.compile(r"#\[(?:\w+::)?(?:test|rstest)\b")
_LONGEST_USE = 40


def names_used(code: str) -> set[str]:
    is_page = "\n```" in code
    if not is_page and (tests := _INLINE_TESTS.search(code)) and re.search(r"^pub\b", code, re.M):
        code = code[tests.start() :]  # What stands above a source file's tests is no use of the library.
    code = _NOT_CODE.sub('""', code)
    bound = [pair for use in _USE.findall(code) for pair in tree.imported(tree.parse(use).child(0))]
    imported = {name: ".".join(path[-1:] if path[0] in tree.OWN_ROOTS else path) for name, path in bound if path}
    imported.pop("*", None)
    code = _MACRO.sub("()", _IN_THE_WAY.sub("", _USE.sub("", code)).replace("!(", "(")).replace("::", ".")
    flat = flattened(code)
    values = first_values([*_ANNOTATED.findall(flat), *_ASSIGNED.findall(flat)])
    own = {*_OWN.findall(flat), *tree.PRELUDE}
    crates = {f"import {path[0]}" for _, path in bound if path and path[0] not in tree.OWN_ROOTS}
    return chains(flat, _TYPE.findall(flat), imported, values, own) | crates


def usages(code: str) -> list[range]:
    """Each test, or else the whole of a short program, or else its functions."""
    root = tree.parse(code)
    modules = [root, *(node.children[-1] for node in root.children if node.type == "mod_item")]
    functions = [pair for module in modules for pair in tree.with_preambles(module) if pair[0].type == "function_item"]
    tests = [lines_of(node) for node, above in functions if any(_TEST.match(text(each)) for each in above)]
    whole = range(1, code.rstrip().count("\n") + 2)
    return tests or ([whole] if len(whole) <= _LONGEST_USE else [lines_of(node) for node, _ in functions])
