"""Steps that run at a shell prompt: a README's program with its command line, and the package's own command."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePosixPath

from docagent.check import Gate
from docagent.languages.api import Snippet
from docagent.page.document import Block
from docagent.page.markdown import fence, inline_code
from docagent.repo.secrets import mask
from docagent.survey import Survey
from docagent.update.writers.offline.candidates import Material
from docagent.update.writers.offline.step import Step
from docagent.update.writers.offline.wording import Wording

_MOST_PROGRAMS, _MOST_COMMANDS = 2, 2
_LONGEST_PROGRAM, _LONGEST_HELP = 40, 60
_SHELLS = {"sh", "bash", "shell"}


def program_steps(material: Material, wording: Wording, gate: Gate) -> list[Step]:
    """README examples that the reader is shown saving to a file and running."""
    library, tags = material.survey.library, material.survey.language.tags
    suffixes = {PurePosixPath(path).suffix for path in library.sources}
    blocks = [(file, block) for origin, file, block in material.documented if origin == "readme"]
    steps: list[Step] = []
    for (file, program), (_, following) in pairwise([*blocks, ("", Block("", ""))]):
        session = program.shown.text if program.shown else following.code
        commands = _commands(session, following.tag)
        if program.tag not in tags or not commands or program.code.count("\n") > _LONGEST_PROGRAM:
            continue
        first_line = program.code.partition("\n")[0]  # It may say "save this as app.py".
        names = re.findall(r"[\w-]+\.\w+", f"{program.filename or ''} {commands[0]} {first_line}")
        filename = next((name for name in names if PurePosixPath(name).suffix in suffixes), None)
        uses = tuple(material.uses(program.code, tags[0]))
        if not filename or not uses or mask(program.code + session) != program.code + session:
            continue
        typed = [f"$ {each}" for each in commands if each == commands[0] or filename in each]
        sequel = "Then run it:\n\n" + fence("\n".join(typed), f"console{_answers(program.code, session)}")
        draft = Step("Example", "", program.code, f"{tags[0]} file={filename}", sequel)
        if gate.judge([draft.markdown])[0].passed:
            title, text = wording.words_for(Snippet(program.code, "readme", file, program.line), None, uses)
            text = f"{re.sub(r':$', '.', text)} Save it as {inline_code(filename)}:".strip()
            place = file, program.line
            steps.append(replace(draft, title=title, prose=text, position=(0, program.line), place=place, uses=uses))
        if len(steps) == _MOST_PROGRAMS:
            break
    return steps


def help_step(survey: Survey, gate: Gate) -> list[Step]:
    manifest = survey.library.manifest
    for name in sorted(manifest.commands, key=lambda name: name != manifest.name.lower())[:1]:
        if re.fullmatch(r"\w[\w.-]*", name):
            text = f"The package also installs the {inline_code(name)} command. Ask it what it can do:"
            step = Step("Use the command line", text, f"$ {name} --help", "console")
            verdict = gate.judge([step.markdown])[0]
            is_tidy = verdict.text.count("\n") <= _LONGEST_HELP and "error:" not in verdict.text
            if verdict.passed and verdict.printed and is_tidy:
                return [step]
    return []


def _commands(session: str, tag: str) -> list[str]:
    """The first commands of a shell session, or of a script that has no prompts."""
    typed = re.findall(r"(?m)^\$ (.+)", session) or re.findall(r"(?m)^\w.*", session if tag in _SHELLS else "")
    return [re.sub(r"\s+# .*", "", each) for each in typed if "install" not in each][:_MOST_COMMANDS]


def _answers(code: str, session: str) -> str:
    """What the session shows someone typing at the program's own prompts, as a fence's `stdin` mark."""
    asked = re.findall(r"^(\w[^:?\n]*)[:?] ([\w .@-]+)$", session, re.MULTILINE)
    typed = [answer for question, answer in asked if re.search(rf"(?:prompt|input|ask)\W+{re.escape(question)}", code)]
    return ' stdin="{}"'.format("".join(f"{answer}\\n" for answer in typed)) if typed else ""
