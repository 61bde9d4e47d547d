"""Looks harder at a model's code that never ran, where a type checker is blind: untyped values and `**kwargs`."""

import ast
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from docagent.languages.protocol import Cause, Problem
from docagent.languages.python.bindings import imported
from docagent.languages.python.examples import Example, Kind, read_example
from docagent.languages.python.failures import Blame
from docagent.languages.python.launch import TRIAL_SECONDS, Launcher
from docagent.languages.python.page_names import PageNames
from docagent.languages.python.progress import Progress
from docagent.page.document import Block


def invented_attributes(
    examples: Sequence[Example], progress: Progress, blame: Blame, launcher: Launcher
) -> Iterator[tuple[int, Problem]]:
    """Attributes that neither the page, the repository nor anything that they import has a word for."""
    names = PageNames(examples)
    suspects = [
        (example.index, node)
        for example in examples
        for unit in (() if example.fragment else example.units)
        for node in unit.nodes
        if isinstance(node, ast.Attribute)
        and not progress.completed(example, node.lineno, node.col_offset)
        and not (names.may_give(node.attr) or blame.mentions(node.attr))
    ]
    if not suspects:
        return
    paths = imported(names.nodes).values()
    modules = [*blame.modules, *paths, *(path.rpartition(".")[0] for path in paths)]
    invented = launcher.unheard_of({node.attr for _, node in suspects}, modules)
    for index, node in suspects:
        if node.attr in invented:
            message = f"nothing in the library, or in what this page imports, has `{node.attr}`"
            yield index, Problem(node.end_lineno or node.lineno, message, Cause.API, node.attr)


def faults_on_import(
    examples: Sequence[Example], progress: Progress, blame: Blame, launcher: Launcher
) -> Iterator[tuple[int, Problem]]:
    """Imports each named file that the page never ran. It may lack its setting, so only wrong keywords count."""
    files = [example for example in examples if example.kind is Kind.FILE]
    for example in files:
        if example.fragment or not example.units or progress.started(example):
            continue
        module = ".".join(PurePosixPath(example.file).with_suffix("").parts)
        importer = read_example(len(examples), Block(f"__import__({module!r})", "python"), False)
        saved = [one for one in files if not one.fragment and (one.index <= example.index or one.file != example.file)]
        record = launcher.run_page([*saved, importer], {}, 0, TRIAL_SECONDS).get(importer.index)
        for error in (report["error"] for report in (record and record.reports) or () if report["error"]):
            lines = [line for file, _, line in error["places"] if file == example.file]
            if lines and "got an unexpected keyword" in error["text"]:
                yield example.index, Problem(lines[-1], error["text"].strip(), Cause.ARGUMENT, blame.of(error)[1])
