"""The three tools that are compared, ready to check one library's pages.

Pages often leave out `import library`, so doctest and ty are given that line.
"""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any

from docagent.languages.python.examples import Example, Kind, read_example
from docagent.languages.python.static import type_check
from ty import find_ty_bin

from docagent.check import Gate
from docagent.check.discovery import find_pages
from docagent.languages.python.environment import prepare
from docagent.page import parse
from docagent.page.document import Mark
from docagent.sandbox import Sandbox
from docagent.settings import load_options
from docagent.survey import survey

TOOLS = ("docagent", "doctest", "ty")

Flag = tuple[int, str]  # A line of the page, and what a tool says of it.

# It gets each session without its fence, one namespace for the page, and the two usual options.
_DOCTEST = """
import doctest, json, sys
results, names = [], {"__name__": "__main__"}
class Runner(doctest.DocTestRunner):
    def report_success(self, out, test, example, got):
        results.append([test.lineno + example.lineno, ""])
    def report_failure(self, out, test, example, got):
        results.append([test.lineno + example.lineno, "other output than " + example.want])
    def report_unexpected_exception(self, out, test, example, error):
        results.append([test.lineno + example.lineno, error[0].__name__])
for line, code in json.load(sys.stdin):
    try:
        test = doctest.DocTestParser().get_doctest(code, names, "page", "page", line)
    except ValueError:
        results.append([line, "cannot parse"])
        continue
    Runner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(test, clear_globs=False)
    names = test.globs
print("\\n" + json.dumps(results), file=sys.__stdout__)
"""


class Subject:
    def __init__(self, root: Path, globs: Sequence[str], stack: ExitStack) -> None:
        options = load_options(root)
        repo = options.open_repo()
        surveyed = survey(repo, options)
        self.modules = surveyed.library.manifest.modules
        paths = find_pages(options, sorted(path for glob in globs for path in root.glob(glob)))
        self.pages = {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in paths}
        self._gate = stack.enter_context(Gate(repo, surveyed, options))
        self._sandbox = stack.enter_context(Sandbox(repo))
        self._sandbox.allow(Path(find_ty_bin()))
        self._environment = prepare(repo, surveyed.library, options, self._sandbox)
        self._doctests: dict[str, list[Flag]] = {}

    def flags(self, page: str, text: str) -> dict[str, set[Flag]]:
        examples = self.examples(page, text)
        for example in examples[:1]:
            example.implied = [f"import {module}" for module in self.modules]
        diagnostics = type_check(examples, self._sandbox, self._environment)
        return {
            "docagent": {(finding.line, finding.message) for finding in self._gate.review(page, text)},
            "doctest": {(line, failure) for line, failure in self.doctest(examples) if failure},
            "ty": {(each.example.block.line + each.line - 1, each.message) for each in diagnostics},
        }

    def examples(self, page: str, text: str) -> list[Example]:
        """The page's Python blocks."""
        blocks = [block for block in parse(text, PurePosixPath(page).suffix).blocks if Mark.SKIP not in block.marks]
        examples = (read_example(index, block, fragment=True) for index, block in enumerate(blocks))
        return [example for example in examples if example.units]

    def spans(self, page: str) -> list[range]:
        return [span_of(example) for example in self.examples(page, self.pages[page])]

    def doctest(self, examples: Sequence[Example]) -> list[Flag]:
        """Every prompt's line, with its failure or nothing."""
        prelude = "".join(f">>> import {module}\n" for module in self.modules)
        code = [(each.block.line, each.block.code) for each in examples if each.kind is Kind.SESSION]
        if (key := json.dumps([(0, prelude), *code])) not in self._doctests:
            self._doctests[key] = list(map(tuple, self.ask(_DOCTEST, key))) if code else []
        return self._doctests[key]

    def ask(self, program: str, question: str) -> Any:
        """Runs a program beside the library. Its answer is the JSON on its last line."""
        argv, env = [self._environment.python, "-c", program], self._environment.env
        result = self._sandbox.run(argv, cwd=self._sandbox.scratch(), env=env, stdin=question, timeout=60)
        return [] if result.exit_code else json.loads(result.output.splitlines()[-1])


def span_of(example: Example) -> range:
    block = example.block
    return range(block.span.start, (block.shown or block).span.stop)
