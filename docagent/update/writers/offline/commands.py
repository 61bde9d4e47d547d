"""Steps that run at a shell prompt: a README's program with its command line, and the package's own command."""

import re
from itertools import pairwise
from pathlib import PurePosixPath

from docagent.check import Gate
from docagent.page.markdown import fence, inline_code
from docagent.repo import Repo
from docagent.repo.secrets import mask
from docagent.survey import Survey

_LONGEST_PROGRAM, _LONGEST_HELP = 40, 40


def program_step(repo: Repo, survey: Survey, gate: Gate) -> list[str]:
    """The README's first program that its reader is shown running, as is usual for a command-line library."""
    suffixes = {PurePosixPath(path).suffix for path in survey.library.sources}
    blocks = [block for origin, _, block in survey.documented(repo) if origin == "readme"]
    for program, following in pairwise([*blocks, *blocks[-1:]]):
        session = program.shown.text if program.shown else following.code
        command = re.match(r"\$ (\w+ (\w[\w-]*(\.\w+))\b.*)", session)
        if not command or command[3] not in suffixes or program.tag not in survey.language.tags:
            continue
        paragraphs = [
            "## A first program",
            f"Save this as {inline_code(command[2])}:",
            fence(program.code, f"{program.tag} file={command[2]}"),
            "Then run it:",
            fence(f"$ {command[1]}", f"console{_answers(program.code, session)}"),
        ]
        step = "\n\n".join(paragraphs)
        if program.code.count("\n") <= _LONGEST_PROGRAM and mask(step) == step and gate.judge([step])[0].passed:
            return [step]
    return []


def help_step(survey: Survey, gate: Gate) -> list[str]:
    manifest = survey.library.manifest
    name = min(manifest.commands, key=lambda name: name != manifest.name.lower(), default="")
    if not re.fullmatch(r"\w[\w.-]*", name):
        return []
    text = f"The package also installs the {inline_code(name)} command. Ask it what it can do:"
    session = fence(f"$ {name} --help\n...", "console")  # With no gap to fill, the gate would leave a long help out.
    step = f"## Use the command line\n\n{text}\n\n{session}"
    [verdict] = gate.judge([step])
    is_tidy = verdict.text.count("\n") <= _LONGEST_HELP and "error:" not in verdict.text
    return [step] if verdict.passed and verdict.printed and is_tidy else []


def _answers(code: str, session: str) -> str:
    """What the session shows someone typing at the program's own prompts, as a fence's `stdin` mark."""
    asked = re.findall(r"^(\w[^:?\n]*)[:?] ([\w .@-]+)$", session, re.MULTILINE)
    typed = [answer for question, answer in asked if re.search(rf"(?:prompt|input|ask)\W+{re.escape(question)}", code)]
    return ' stdin="{}"'.format("".join(f"{answer}\\n" for answer in typed)) if typed else ""
