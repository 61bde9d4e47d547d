"""Reads the examples of a docstring or a JSDoc comment. Authors mix fences, sessions and Sphinx's markup there."""

import re
from textwrap import dedent

from docagent.page.collector import Collector
from docagent.page.formats import read_rst

_FENCE = re.compile(r"(?ms)^[ \t]*(?:@example +)?(?P<ticks>`{3,})(?P<info>[^`\n]*)\n(?P<code>.*?)^[ \t]*(?P=ticks)")
_JSDOC_EXAMPLE = re.compile(r"(?ms)^ *@example\b *(?:<caption>.*?</caption>)?(?P<code>.*?)(?=^ *@[a-z]|\Z)")


def read(text: str, page: Collector, first_line: int, language: str) -> None:
    """`language` is that of an example which names none."""
    done = 0
    for fence in _FENCE.finditer(text):
        _between_fences(text[done : fence.start()], page, first_line + text.count("\n", 0, done), language)
        line, done = first_line + text.count("\n", 0, fence.start()), fence.end()
        tag = page.marking.read_info(fence["info"])
        page.code(dedent(fence["code"]), tag, line + 1, range(line, line + fence[0].count("\n") + 1))
    _between_fences(text[done:], page, first_line + text.count("\n", 0, done), language, is_last=True)


def _between_fences(text: str, page: Collector, first_line: int, language: str, *, is_last: bool = False) -> None:
    if language == "python":
        read_rst.read(text, page, first_line)
        return
    for example in _JSDOC_EXAMPLE.finditer(text):
        is_title = example.end() == len(text) and not is_last  # A fence follows, and holds the code.
        if (code := example["code"]).strip() and not is_title:
            line = first_line + text.count("\n", 0, example.end() - len(code.lstrip()))
            code = dedent(code).strip() + "\n"
            page.code(code, language, line, range(line, line + code.count("\n")))
