"""What a reader of the README sees: its examples, run one statement at a time in a plain interpreter."""

import doctest
import json
import re
import subprocess
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.seeded.checkout import Checkout, text_of

_FENCE = re.compile(r"(?ms)^``` ?(?:python3?|py|[jt]s|javascript|typescript)\n(.*?)^```")
_DIRECTIVE = re.compile(r"(?m)^\.\. code(?:-block)?:: *python\n((?:\n| .*\n)+)")
_ESBUILD = ("npx", "--yes", "esbuild@0.25.0", "--bundle", "--format=cjs", "--platform=node", "--log-level=error")


class Example(NamedTuple):
    code: str
    shown: str
    """The output below a prompt, or the comments after a statement."""


class Result(NamedTuple):
    output: str
    error: str


class Oracle:
    def __init__(self, checkout: Checkout, runs: int = 2) -> None:
        """It first runs the examples so many times, to learn which always give the same."""
        self._checkout = checkout
        self.read(checkout.readme.read_text(encoding="utf-8"))
        seen = zip(*(self.results() for _ in range(runs)), strict=True)
        self._steady = {at: results[0] for at, results in enumerate(seen) if len(set(results)) == 1}

    def read(self, page: str) -> None:
        self.examples = list(self._examples(_DIRECTIVE.sub(r"```python\n\1\n```\n", page)))

    def run(self) -> subprocess.CompletedProcess[str]:
        checkout, here = self._checkout, Path(__file__).parent
        codes = [example.code for example in self.examples]
        if checkout.is_python:
            return checkout.run(".venv/bin/python", "-BI", here / "plain.py", stdin=json.dumps(codes), timeout=20)
        bundle = checkout.run(*_ESBUILD, "src/index.ts").stdout
        return checkout.run("node", here / "plain.cjs", stdin=json.dumps([bundle, codes]), timeout=20)

    def results(self) -> list[Result]:
        return [Result(*pair) for pair in json.loads(self.run().stdout)]

    def difference(self) -> str:
        """The first example that now fails, or that printed what the page shows and now does not."""
        try:
            now = self.results()
        except subprocess.TimeoutExpired:
            return "the examples never end"
        except json.JSONDecodeError:
            return "the interpreter crashed"
        for at, before in self._steady.items():
            example, after = self.examples[at], now[at]
            was_shown = any(_bare(text) and _bare(text) in _bare(example.shown) for text in before)
            if (after.error and not before.error) or (was_shown and after != before):
                return f"{example.code.strip()!r} gave {''.join(before)!r}, and now {''.join(after)!r}"
        return ""

    def _examples(self, page: str) -> Iterator[Example]:
        for at, text in enumerate(_FENCE.split(page)):
            if self._checkout.is_python and ">>> " in text:
                for example in doctest.DocTestParser().get_examples(re.sub(r"(?m)^ *```.*", "", text)):
                    yield Example(example.source, example.want)
            elif at % 2:
                yield from self._statements(textwrap.dedent(text))

    def _statements(self, code: str) -> Iterator[Example]:
        nodes = [node for node in self._checkout.parse(code).children if node.type != "comment"]
        ends = [*(node.start_byte for node in nodes[1:]), None]
        for node, end in zip(nodes, ends, strict=False):
            yield Example(text_of(node), code.encode()[node.end_byte : end].decode())


def _bare(text: str) -> str:
    return re.sub(r"""[\s'"#]|//""", "", text)
