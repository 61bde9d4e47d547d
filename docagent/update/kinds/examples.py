"""Sections that show real output: an example, and each command's help."""

import shlex

from docagent.errors import InputError
from docagent.page import parse
from docagent.page.markdown import fence
from docagent.page.sections import Section
from docagent.update.draft import Draft


def quickstart(section: Section, draft: Draft) -> str:
    """The example stays for as long as it runs, however the ranking moves. Only its output follows the code."""
    [step], context = draft.steps, draft.context
    if step.text and not step.broken:
        return step.true_text
    from docagent.update.writers import offline

    return offline.quickstart(context.repo, context.survey, context.gate, context.options) or ""


def command_help(section: Section, draft: Draft) -> str:
    declared = draft.context.survey.library.manifest.commands
    chosen = [command.split() for command in section.argument.split(",") if command.strip()]
    for name, *_ in chosen:
        if name not in declared:
            raise InputError(f"the manifest declares no command `{name}`. It has: {', '.join(declared) or 'none'}.")
    prompts = [f"$ {shlex.join([*words, '--help'])}" for words in chosen or [[name] for name in declared]]
    sessions = [block.code.partition("\n") for block in parse(section.body, prose=False).blocks]
    if prompts == [prompt for prompt, _, shown in sessions if shown.strip()]:
        return draft.steps[0].true_text  # It keeps output that differs only in its volatile parts.
    # The gate fills a gap, but leaves a long output out where the page shows none.
    return "\n\n".join(fence(f"{prompt}\n...", "console") for prompt in prompts)
