"""Turns the driver's reports into outcomes, following what each failure means for the statements after it."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from docagent.languages import console
from docagent.languages.api import Manifest
from docagent.languages.protocol import Cause, Exchange, Outcome, Problem, Reason, Status
from docagent.languages.python.bindings import defined, dotted, imported, loaded
from docagent.languages.python.claims import as_exchange, claim_of
from docagent.languages.python.examples import Example, Kind, Unit
from docagent.languages.python.failures import Blame, Error
from docagent.languages.python.fragments import is_excused, leaves_something_out
from docagent.languages.python.launch import Record, Report
from docagent.page.document import Mark

_FAILED = "failed"
_HINTS = {
    "EOFError": ' (it reads input: give that as stdin="..." on the fence)',
    "SystemExit": " (the program exited with an error status)",
}


class Reader:
    """Reads the records of one page, in order."""

    def __init__(self, manifest: Manifest, blame: Blame, tidy: Callable[[str], str]) -> None:
        self._manifest = manifest
        self._blame = blame
        self._tidy = tidy
        self._spoiled: dict[str, str] = {}  # Names that lack their intended value: `_FAILED`, or a Reason.
        self._own_names: set[str] = set()
        self._something_not_run = False

    def outcome(self, example: Example, record: Record) -> Outcome:
        if Mark.FRESH in example.block.marks:
            self._spoiled.clear()
        if example.kind is Kind.OTHER:
            return Outcome(Status.IGNORED)
        if record.crash:
            self._spoiled |= {name: _FAILED for unit in example.units for name in defined(unit)}
            return Outcome(Status.RAISED, problems=(self._stopped(1, record.crash),))
        read = self._console if example.kind is Kind.CONSOLE else self._python
        outcome = read(example, record.reports or [])
        self._something_not_run |= outcome.status is Status.NOT_RUN
        return outcome

    def _console(self, example: Example, reports: Sequence[Report]) -> Outcome:
        results, hidden = {}, list[Problem]()
        for command, report in zip(console.runnable(example.block), reports, strict=False):
            output, error = self._tidy(report["output"]), report["error"]
            reason = report["reason"] or (error and self._withheld(error)) or ""
            results[command.line] = console.Finished(report["status"], output, report.get("stopped", ""), reason)
            hidden += self._hidden(example, command.line, report)
            if error and not reason and self._blame.of(error)[0] is Cause.API:
                hidden.append(replace(self._problem(example, command.line, error), raised=False))
        outcome = console.outcome(example.block, self._manifest, results)
        return replace(outcome, problems=(*outcome.problems, *hidden))

    def _python(self, example: Example, reports: Sequence[Report]) -> Outcome:
        reached = dict(zip(example.executed, reports, strict=False))
        problems, exchanges, output, reason = list[Problem](), [], "", ""
        claims = list[Exchange]()
        for unit in example.units if reached else ():
            report, doubt, printed = reached.get(unit), self._doubt(example, unit), None
            if not report:
                self._note(unit, reason or _FAILED)
            elif why := self._why_not_run(report, doubt):
                self._note(unit, why)
                reason = reason or why
            else:
                found = list(self._problems(example, unit, report, doubt))
                self._note(unit, _FAILED if report["error"] and found else doubt)
                problems += found
                printed = self._printed(example, report)
                output += printed or ""
                claims += [] if doubt or problems or reason else self._claimed(example, unit, report)
            comparable = None if doubt and example.fragment else printed
            exchanges.append(Exchange(unit.line, unit.typed, unit.shown, comparable))
        if example.fragment and example.kind is Kind.SCRIPT and any(one.printed is None for one in exchanges):
            problems.append(Problem(1, "it builds on code that is not shown", Cause.INCOMPLETE))
        raised = any(report["error"] for report in reports)
        status = Status.NOT_RUN if reason else Status.RAISED if raised else Status.RAN
        prompts = tuple(exchanges) if example.kind is Kind.SESSION else ()
        return Outcome(status, output, tuple(problems), prompts, reason, tuple(claims))

    def _claimed(self, example: Example, unit: Unit, report: Report) -> list[Exchange]:
        claim = None if report["error"] else claim_of(example, unit)
        exchange = claim and as_exchange(claim, self._tidy(report["output" if claim.printed else "value"]))
        return [exchange] if exchange else []

    def _doubt(self, example: Example, unit: Unit) -> str:
        """Why the unit may not behave as its author meant."""
        causes = sorted(self._spoiled[name] for name in loaded(unit) if name in self._spoiled)
        if example.fragment and not causes and leaves_something_out(unit):
            return _FAILED
        return causes[0] if causes else ""

    def _note(self, unit: Unit, spoiled_by: str) -> None:
        names = defined(unit)
        self._own_names |= names - imported(unit.nodes).keys()
        for name in names:
            self._spoiled.pop(name, None)
        if spoiled_by:
            self._spoiled |= dict.fromkeys(names | (_changed_by(unit) & self._own_names), spoiled_by)

    def _why_not_run(self, report: Report, doubt: str) -> str:
        error = report["error"]
        if report["reason"] or not error:
            return str(report["reason"])
        if doubt not in ("", _FAILED) and self._blame.of(error)[0] not in (Cause.API, Cause.ARGUMENT):
            return Reason.DEPENDS
        return self._withheld(error)

    def _withheld(self, error: Error) -> str:
        if error["in_system"] and {"OSError", "TclError", "ImportError"}.intersection(error["kinds"]):
            return Reason.SERVER if error["in_server"] else Reason.SYSTEM
        wanted_file = "FileNotFoundError" in error["kinds"] and not error["deliberate"]
        return Reason.DEPENDS if wanted_file and self._something_not_run else ""

    def _printed(self, example: Example, report: Report) -> str | None:
        error = report["error"]
        if error and example.fragment and "<exception str() failed>" in error["text"]:
            return None
        if not error or report["exited"] or report["stopped"]:
            return self._tidy(report["output"])
        opening = "Traceback (most recent call last):\n  ...\n" if example.kind is Kind.SESSION else ""
        return self._tidy(report["output"] + opening + error["text"])

    def _problems(self, example: Example, unit: Unit, report: Report, doubt: str) -> Iterator[Problem]:
        if report["stopped"]:
            yield self._stopped(unit.line, report["stopped"])
        elif error := report["error"]:
            problem = self._problem(example, unit.line, error)
            if report["exited"]:  # What it printed is the only explanation.
                problem = replace(problem, traceback=self._tidy(report["output"]))
            expected = re.search(rf"\b{re.escape(error['kinds'][0])}\b", unit.shown)
            if example.fragment and is_excused(example, error, problem, bool(doubt)):
                problem = replace(problem, cause=Cause.INCOMPLETE)
            elif doubt and problem.cause is Cause.INCOMPLETE:
                problem = replace(problem, message=f"{problem.message} (it depends on code that failed earlier)")
            if not expected or (problem.cause is Cause.API and not example.fragment):
                yield problem
        yield from self._hidden(example, unit.line, report)

    def _hidden(self, example: Example, line: int, report: Report) -> Iterator[Problem]:
        """Errors that did not end the run. A callback may raise on purpose, and a library may have it raise."""
        logged = "Traceback (most recent call last)" in report["output"]
        if logged and not (example.fragment or report["hidden"] or report["error"] or report.get("status")):
            traceback = self._tidy(report["output"])
            yield Problem(line, "an error was logged, and the example went on", Cause.ERROR, "", traceback, raised=True)
        for error in report["hidden"]:
            problem = self._problem(example, line, error)
            meant = error["deliberate"] and "AssertionError" not in error["kinds"]
            if example.fragment:
                if error["escaped"] and problem.cause in (Cause.API, Cause.ARGUMENT):
                    yield problem
            elif problem.cause is Cause.API:
                yield replace(problem, message=f"{problem.message} (the error was caught)")
            elif error["escaped"] and not meant and (error["builtin"] or logged):
                yield replace(problem, message=f"{problem.message} (the code that called it hid the error)")

    def _problem(self, example: Example, line: int, error: Error) -> Problem:
        cause, name = self._blame.of(error, self._own_names)
        lines = [at for file, _, at in error["places"] if file == f"<block {example.index}>"]
        text = self._tidy(error["text"])
        message = next((line for line in text.splitlines() if line[:1].strip()), "") + _HINTS.get(error["kinds"][0], "")
        slip = {"NameError", "SyntaxError", "ImportError"}.intersection(error["kinds"]) and not error["depth"]
        return Problem(
            lines[-1] if lines else line,
            message,
            cause,
            name,
            self._tidy(error["frames"]) + text,
            raised=example.fragment or not slip,
        )

    def _stopped(self, line: int, why: str) -> Problem:
        return Problem(line, f"the example was stopped: {self._tidy(why)}", Cause.LIMIT)


def _changed_by(unit: Unit) -> set[str]:
    """Objects that the unit would have changed, by a method call, an assignment or as a decorator."""
    targets: list[ast.AST] = []
    for statement in unit.tree.body if unit.tree else ():
        for node in [statement] if hasattr(statement, "decorator_list") else ast.walk(statement):
            targets += getattr(node, "decorator_list", []) + getattr(node, "targets", [])
            targets += [node.value] if isinstance(node, ast.Expr) else []
    inside = (
        node for target in targets for node in ast.walk(target) if isinstance(node, ast.Attribute | ast.Subscript)
    )
    return {parts[0] for node in inside if (parts := dotted(node.value))}
