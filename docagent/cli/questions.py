"""What `--confirm` asks."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING

import typer

from docagent.cli import terminal
from docagent.errors import InputError

if TYPE_CHECKING:
    from docagent.update.context import RunContext


class Questions:
    def spending(self, context: "RunContext", model: str, work: list[str]) -> None:
        from docagent.cli.plan import describe
        from docagent.plan import plan
        from docagent.plan.estimate import estimate

        if work:
            subject = "\n  ".join(["To revise:", *work])
        else:
            reading = plan(context.repo, context.options)
            subject = describe(reading, estimate(reading, replace(context.options, model=model)))
        self._ask(subject, f"Call {model}?")

    def writing(self, diff: str) -> None:
        self._ask(diff, "Write the page?")

    def _ask(self, subject: str, question: str) -> None:
        terminal.stop_progress()
        print(terminal.inert(f"{subject}\n\n{question} [y/N] "), end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline()
        if not answer:
            raise InputError("--confirm needs an answer, and standard input is closed. Nothing was written.")
        if answer.strip().lower() not in ("y", "yes"):
            print("Nothing was written.", file=sys.stderr)
            raise typer.Exit(1)
