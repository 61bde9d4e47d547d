"""rustdoc's conventions, by which a few lines of an example stand for a whole program."""

import re

from docagent.languages.rust import tree

ANY_RESULT = "Result<(), Box<dyn std::error::Error>>"
BLOCK, WRAPPER = "block.rs", "implied_main.rs"

_HIDDEN = re.compile(r"^([ \t]*)#(?: |$|(?=#))", re.M)
_FOR_THE_CRATE = re.compile(r"^[ \t]*(?:#!\[.*\]|(?:#\[macro_use.*\]\s*)?extern crate [\w ]+;)", re.M)
_ENDS_WELL = re.compile(r"\bOk(::<.*>)?\(\(\)\)\s*\Z")


def revealed(code: str) -> str:
    """With the lines that `# ` hides from readers."""
    return _HIDDEN.sub(r"\1", code)


def has_main(code: str) -> bool:
    functions = (node for node in tree.parse(code).children if node.type == "function_item")
    # A macro may be given the whole function.
    return any(tree.field_text(node, "name") == "main" for node in functions) or bool(
        re.search(r"(?m)^fn main\(", code)
    )


def has_tests(code: str) -> bool:
    return "#[test]" in code and not has_main(code)


def program(code: str, given: str) -> dict[str, str]:
    """Its files, the top one first. In `BLOCK`, each line keeps its number. `given` has what it takes for granted."""
    code = revealed(code)
    if has_main(code) or has_tests(code):
        return {BLOCK: f"{code}\n{given}"}
    top = "\n".join(_FOR_THE_CRATE.findall(code))
    body = _FOR_THE_CRATE.sub(lambda found: "\n" * found[0].count("\n"), code)
    # rustdoc wants an example that uses `?` to end with `Ok`, but READMEs leave that out.
    ending = _ENDS_WELL.search(body)
    result = "impl std::process::Termination" if ending and ending[1] else f"std::result::{ANY_RESULT}"
    return {
        WRAPPER: f'{top}\n{given}\nfn main() -> {result} {{ include!("{BLOCK}") }}\n',
        BLOCK: f"{{{body}\n}}" if ending else f"{{{body}\n; std::result::Result::Ok(()) }}",
    }
