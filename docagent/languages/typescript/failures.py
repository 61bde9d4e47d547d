"""Turns the driver's account of a block into an outcome, deciding whose fault each failure is."""

import re
from collections.abc import Collection

from docagent.languages.protocol import Cause, Outcome, Problem, Reason, Status
from docagent.languages.typescript.api.names import EVERYDAY, Names
from docagent.languages.typescript.driver import Trace
from docagent.languages.typescript.scripts import Script

_FRAME = re.compile(r"^\s+at .*\n?", re.M)
_NO_EXPORT = re.compile(
    r"module '(?P<module>.+?)' does not provide an export named '(?P<name>.+?)'"
    r"|Named export '(?P<cjs_name>.+?)' not found. The requested module '(?P<cjs_module>.+?)'"
)
_NO_MODULE = re.compile(r"MODULE_NOT_FOUND|PATH_NOT_EXPORTED|UNSUPPORTED_(DIR_IMPORT|ESM_URL)|UNKNOWN_(BUILTIN|FILE)")
_UNDEFINED = re.compile(r"^([\w$]+) is not defined|^Cannot access '([\w$]+)' before")
_NOT_CALLABLE = re.compile(r"(?:__page\.)?([\w$]+)(?:\S*\.([\w$]+))?\)? is not a (?:function|constructor)")
_ANNOUNCED = re.compile(r"(//|/\*).*(throw|error|fail|reject|invalid|❌)", re.I)
_PLACEHOLDER = re.compile(r"(\.\.\.|…)(?![\w$\[({])|[(,{]\s*/\*|process\.env")
_EXITED = "the program exited"
_FRAMES_SHOWN = 6


def without_frames(output: str) -> str:
    """Printed stacks name files and lines that the reader will not have."""
    return re.sub(r"\n +at .*?(:\d+:\d+\)?|<anonymous>\)|\(index \d+\))", "", output)


def outcome(script: Script, trace: Trace, names: Names, not_run: Collection[int]) -> Outcome:
    output = without_frames(trace.output)
    if trace.needs or trace.done.get("lingers"):
        return Outcome(Status.NOT_RUN, reason=trace.needs or Reason.SERVER)
    if trace.stopped:
        return Outcome(Status.RAISED, output, (Problem(1, f"it was stopped: {trace.stopped}", Cause.LIMIT),))
    if "unparsed" in trace.done:
        found = re.search(r"\[ERROR\] (.*)(?:\s+\S+:(\d+):\d+:)?", trace.done["unparsed"])
        line, message = (int(found[2] or 1), found[1]) if found else (1, trace.done["unparsed"].strip())
        return Outcome(Status.RAISED, output, (Problem(line, f"SyntaxError: {message}", Cause.INCOMPLETE),))
    problems = [
        Problem(each["line"], f"this gives {each['value']}, not the value in its comment", Cause.ERROR)
        for each in trace.untrue
    ]
    error = trace.done.get("error")
    # A person's command-line program exits for want of arguments, which the page gives it elsewhere.
    if error is None or (script.is_fragment and not script.block.shown and error["message"].startswith(_EXITED)):
        for stack in trace.slips[:1]:
            kind, _, message = stack.partition("\n")[0].partition(": ")
            problems.append(
                _problem(script, {"name": kind, "message": message, "code": "", "stack": stack}, names, raised=False)
            )
        return Outcome(Status.RAN, output, tuple(problems))
    if error["message"].startswith("Failed to parse URL from"):  # An address that is relative to a web page.
        return Outcome(Status.NOT_RUN, reason=Reason.NETWORK)
    undefined = _UNDEFINED.match(error["message"])
    earlier = script.inherited.get(undefined[1] or undefined[2]) if undefined else None
    if earlier and earlier.position in not_run:
        return Outcome(Status.NOT_RUN, reason=Reason.DEPENDS)
    problem = _problem(script, error, names, raised=True)
    return Outcome(Status.RAISED, f"{output}{error['name']}: {error['message']}\n", (*problems, problem))


def _problem(script: Script, error: dict[str, str], names: Names, *, raised: bool) -> Problem:
    frames = [frame.strip() for frame in _FRAME.findall(error["stack"]) if not re.search(r"node:|/runtime/", frame)]
    lines = re.findall(rf"\.block{script.position}\.[jt]sx?:(\d+)", "\n".join(frames))
    is_own = bool(frames) and ".block" in frames[0]
    line = int(lines[0]) if lines else 1
    message = f"{error['name']}: {error['message'].strip().partition(chr(10))[0]}".replace("__page.", "")
    if failed_import := _failed_import(script, error, names):
        cause, name, message = failed_import
        line = next((number for number, text in enumerate(script.block.code.split("\n"), 1) if name in text), 1)
    else:
        cause, name = _cause(script, error, line, names, is_own=is_own)
    traceback = re.sub(r"[^\s(]*\.block\d+\.[jt]sx?", "example", "\n".join([message, *frames[:_FRAMES_SHOWN]]))
    traceback = re.sub(r"[^\s(]*/\.built/[^\s)]*", names.package.name, traceback)
    return Problem(line, message, cause, name, traceback if frames else "", raised)


def _failed_import(script: Script, error: dict[str, str], names: Names) -> tuple[Cause, str, str] | None:
    if found := _NO_EXPORT.search(error["message"]):
        module, name = found["module"] or found["cjs_module"], found["name"] or found["cjs_name"]
        if found["cjs_name"] and name in names.exports:
            return (
                Cause.INCOMPLETE,
                name,
                f"Node cannot import `{name}` by name from `{module}`: use its default import",
            )
        # A fragment may be written for a bundler, which allows more than Node does; tsc judges those.
        is_sure = names.is_ours(module) and not (name == "default" and script.is_fragment)
        return Cause.API if is_sure else Cause.INCOMPLETE, name, f"`{module}` has no export named `{name}`"
    if not _NO_MODULE.search(error["code"]):
        return None
    if wrong := next(filter(names.lacks_module, script.specifiers), None):
        return Cause.API, wrong, f"there is no module `{wrong}`"
    quoted = re.search(r"'(.+?)'", error["message"])
    name = re.sub(r"^/path/to/project/(node_modules/)?", "", quoted[1]) if quoted else ""
    return (
        Cause.INCOMPLETE,
        name,
        f"`{name}` cannot be imported: only the packages that package.json declares, and the page's own files, can",
    )


def _cause(script: Script, error: dict[str, str], line: int, names: Names, *, is_own: bool) -> tuple[Cause, str]:
    if undefined := _UNDEFINED.match(error["message"]):
        return Cause.INCOMPLETE, undefined[1] or undefined[2]
    if is_own and (called := _NOT_CALLABLE.search(error["message"])):
        link = script.link_for(called[1])
        if link and names.is_ours(link.specifier):
            return Cause.API, called[2] or called[1]
        leans_on_context = script.is_fragment and (called[2] or "") in names.defined | EVERYDAY
        return Cause.INCOMPLETE if leans_on_context else Cause.ERROR, called[2] or ""
    needs_reader = error["code"] == "ENOENT" or error["message"].startswith(_EXITED)
    is_excused = script.is_fragment and _may_be_meant(script, line, is_own=is_own)
    return Cause.INCOMPLETE if needs_reader or is_excused else Cause.ERROR, ""


def _may_be_meant(script: Script, line: int, *, is_own: bool) -> bool:
    """Whether people's code announces its error, throws it itself, or leaves out what would prevent it."""
    lines = script.block.code.split("\n")
    is_announced = _ANNOUNCED.search("\n".join(lines[max(0, line - 2) : line + 3]))
    is_thrown = is_own and "throw " in "".join(lines[line - 1 : line])
    return bool(is_announced or is_thrown or script.undefined or _PLACEHOLDER.search(script.block.code))
