"""Sections that show real output: an example, and each command's help."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from docagent import cache
from docagent.errors import InputError
from docagent.languages.layout import with_role
from docagent.page import parse
from docagent.page.document import Author
from docagent.page.markdown import fence
from docagent.page.sections import Section
from docagent.page.stamps import checksum
from docagent.update.context import CannotRunError, RunContext

if TYPE_CHECKING:
    from docagent.check import Finding, Verdict


class BrokenExampleError(Exception):
    """A section is wrong and stays as it is. The findings' lines are the page's."""

    def __init__(self, findings: list["Finding"]) -> None:
        self.findings = findings


def quickstart(context: RunContext, section: Section, page: str) -> str:
    """The example stays for as long as it runs, however the ranking moves. Only its output follows the code."""

    def run() -> str:
        old = _judge(context, section.body, page) if section.body else None
        if old and (old.passed or old.output_only):
            return old.text
        from docagent.update.writers import offline

        example = offline.quickstart(context.repo, context.survey, context.gate, context.options)
        if example and (new := _judge(context, example, page)).passed:
            return new.text
        if context.why_not_run:
            raise CannotRunError
        if old:
            raise BrokenExampleError(_on_page(old, section))
        return ""

    return _unless_proven(context, section, page, run)


def command_help(context: RunContext, section: Section, page: str) -> str:
    prompts = [f"$ {shlex.join([*words, '--help'])}" for words in _commands(context, section)]

    def run() -> str:
        shown = [block.code.partition("\n")[0] for block in parse(section.body, prose=False).blocks]
        # Judging the old text keeps output that differs only in its volatile parts.
        text = section.body if shown == prompts else "\n\n".join(fence(prompt, "console") for prompt in prompts)
        verdict = _judge(context, text, page)
        if not (verdict.passed or verdict.output_only):
            raise BrokenExampleError([replace(finding, line=section.line) for finding in verdict.findings])
        return verdict.text

    return _unless_proven(context, section, page, run) if prompts else ""


def findings_in(context: RunContext, section: Section, page: str) -> list["Finding"]:
    """What is wrong in a section that a person wrote or edited."""
    [verdict] = context.gate.judge([section.body], page=page, authors=[Author.PERSON])
    return _on_page(verdict, section)


def _commands(context: RunContext, section: Section) -> list[list[str]]:
    declared = context.survey.library.manifest.commands
    chosen = [command.split() for command in section.argument.split(",") if command.strip()]
    for name, *_ in chosen:
        if name not in declared:
            raise InputError(f"the manifest declares no command `{name}`. It has: {', '.join(declared) or 'none'}.")
    return chosen or [[name] for name in declared]


def _judge(context: RunContext, text: str, page: str) -> "Verdict":
    verdict = context.judge(text, page)
    if verdict.not_run:
        raise CannotRunError
    return verdict


def _unless_proven(context: RunContext, section: Section, page: str, run: Callable[[], str]) -> str:
    """Skips the sandbox if this very text came out of a run since anything but tests and pages last changed."""
    repo, options = context.repo, context.options
    if not options.run:
        raise CannotRunError
    files = (file for file in with_role(repo.files, "source", "other") if file != page)
    key = ([(file, repo.stamp(file)) for file in files], options.python)
    memo = f"proven-{cache.digest(page, section.kind, section.argument)}"
    if section.body and cache.load(repo.root, memo, key) == checksum(section.body):
        return section.body
    body = run()
    cache.store(repo.root, memo, checksum(body), key)
    return body


def _on_page(verdict: "Verdict", section: Section) -> list["Finding"]:
    return [replace(finding, line=section.body_line + finding.line - 1) for finding in verdict.findings]
