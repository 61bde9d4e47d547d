"""How much a failure in a person's example proves.

People's examples are often fragments, alternatives or sketches, so a failure alone proves little. It is direct evidence
if the block gives all that the failing statement needs, and the page says what should have happened. Any other is in
doubt, and the page's past decides: see `past`.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from docagent.check import output
from docagent.check.advice import is_misspelt
from docagent.check.claims import NO_ERROR
from docagent.check.excuses import LEANS
from docagent.check.findings import Doubt
from docagent.check.runner import Run
from docagent.check.words import LibraryWords
from docagent.languages.events import Trouble
from docagent.languages.facts import NO_VALUE, Statement
from docagent.run.outcomes import Cause, Outcome, Problem
from docagent.run.parts import Kind, Part
from docagent.survey import Survey

# A file, a setting, or a string that stands in for the reader's own.
_READERS_OWN = re.compile(
    r"""["'][\w./~-]+\.(?:[ct]sv|jsonl?|ya?ml|toml|ini|cfg|conf|txt|xml|html?|db|sqlite3?|py|[jt]s|log|md)["']"""
    r"""|["']\.\.?/|\b(?:__file__|__name__|environ|getenv|argv|process\.env)\b"""
    r"""|\.\.\.["']|["'](?:<[\w -]+>|(?i:your)[\w -]*)["']|\b_\("""
)
_SETS_VARIABLE = re.compile(r"(?i:environment variable)|\bexport [A-Z_]+=")
_DEFINITION = re.compile(r"@|(?:export |async )*(?:def|class|function) ")
_NO_METHOD = re.compile(r"\.([\w$]+) is not a function")
_NO_ATTRIBUTE = re.compile(r"AttributeError: (?!'NoneType)")  # No value at all may be for want of the reader's data.
_ERROR_NAME = re.compile(r"\b[A-Z]\w*(?:Error|Exception)\b")
# What a name such as `input`, or an import that was guessed, finds in place of the reader's variable.
_STAND_IN = re.compile(r"builtin_function|'(?:type|module|function|ellipsis)'")
_ARGUMENT_COUNTS = re.compile(r"Expected (?:\d+-)?(\d+) arguments, but got (\d+)")
_SUGGESTS_SPELLING = re.compile(r"Did you mean to write|no exported member named .* Did you mean")  # tsc's words.
_REFUSED_CALL = re.compile(r"TypeError: (\w+)\.\w+\(\) ")
_QUOTED_NAME = re.compile(r"[`']([\w$]+)[`']")
_NOT_AS_TYPED = re.compile(r"\.\.\.|…|<\w[\w -]*>|\A\s*[%!?$]")  # A gap, a placeholder, or another prompt's command.
_ONLY_LAYOUT = "the two differ only in order or layout, or in what one leaves out"
_LEAST_LIKENESS = 0.5
_LONGEST_COMPARED = 2000


class Evidence:
    """For one run of a page. Each answer is None if there is no doubt."""

    def __init__(self, survey: Survey, run: Run) -> None:
        self._survey, self._parts, self._outcomes = survey, run.parts, run.outcomes
        self._words = LibraryWords(survey)
        manifest = survey.library.manifest
        self._wanted_runtime = manifest.runtime if run.toolchain and manifest.outgrows(run.toolchain.runtime) else ""

    def against_problem(self, index: int, problem: Problem) -> Doubt | None:
        if problem.doubt in ("", LEANS) and self._is_mistyped(index, problem):
            return Doubt("it may be a sketch")
        if problem.doubt or problem.cause is Cause.LIMIT:  # An example may loop for ever on purpose.
            return Doubt(problem.doubt, is_grave=True)
        if problem.cause is Cause.INCOMPLETE:
            is_slip = self._is_misspelt_call(index, problem.name)
            return Doubt(f"`{problem.name}` may be the reader's") if is_slip else Doubt("", is_grave=True)
        if problem.trouble_inside and problem.message.startswith("ImportError: cannot import name"):
            return None
        if problem.trouble_inside in (Trouble.NO_MEMBER, Trouble.NO_MODULE, Trouble.NO_FILE):
            if self._wanted_runtime:
                return Doubt(f"the library needs {self._wanted_runtime}", is_grave=True)
            return Doubt("the library may need a build, or a newer runtime")
        if problem.cause is Cause.LIBRARY or not self._parts:
            return None
        return self._against_fault(index, problem)

    def _against_fault(self, index: int, problem: Problem) -> Doubt | None:
        """Of the example's own code."""
        if problem.message == NO_ERROR:
            return Doubt("the comment may speak of other input")
        part, doubt = self._parts[index], self._against_footing(index, problem.line)
        if problem.cause is not Cause.ERROR:
            return self._against_name(part, problem, doubt)
        if doubt:  # A session or a notebook was at least typed in this order once.
            return doubt._replace(is_grave=doubt.is_grave and not _was_recorded(part))
        if _STAND_IN.search(problem.message):
            return Doubt("a name in it may stand for something of the reader's")
        if method := _NO_METHOD.search(problem.message):
            return self._against_missing(method[1])
        lacks_attribute = _NO_ATTRIBUTE.match(problem.message) and not problem.by_design
        if not (
            lacks_attribute or _has_unfit_method(part, problem) or _promises_more(part, self._outcomes[index], problem)
        ):
            return Doubt("the page shows no result for it, so the error may be meant")
        return None

    def against_output(self, index: int, line: int, shown: str, printed: str) -> Doubt | None:
        doubt = self._against_footing(index, line) if self._parts else None
        forms = (self._against_form(each.strip(), printed.strip()) for each in output.readings(shown))
        why = doubt.why if doubt else next(filter(None, forms), "")
        if self._parts and not self._parts[index].source:
            why = "what a command prints may depend on the machine"
        return Doubt(why) if why else None

    def _is_mistyped(self, index: int, problem: Problem) -> bool:
        """A fence may hold a signature or a fragment, but what follows a prompt is given as it was typed."""
        entries = self._parts[index].entries if self._parts and "SyntaxError" in problem.message else ()
        typed = [each.text for each in entries if not each.is_command and problem.line in each.lines]
        return bool(typed) and not _NOT_AS_TYPED.search(typed[0])

    def _is_misspelt_call(self, index: int, name: str) -> bool:
        """Whether the block calls an undefined name that is all but one of the library's which the page has."""
        if not (name and self._parts and is_misspelt(self._survey, name)):
            return False
        statements = [each for part in self._parts for each in part.statements]
        known = {one for each in statements for one in each.uses | each.defines}
        is_called = any(
            use.called and use.parts == (name,) for one in self._parts[index].statements for use in one.mentions
        )
        near = {each.name for each in self._survey.nearest(name)[:1] if not each.owner}
        # A longer name, such as `my_parse` beside `parse`, is made up on purpose.
        is_near = any(each in known and abs(len(each) - len(name)) < 2 for each in near)
        return is_called and is_near and not any(name in each.defines for each in statements)

    def _against_name(self, part: Part, problem: Problem, footing: Doubt | None) -> Doubt | None:
        """The library has no such name, or takes no such argument."""
        variables = _variables([each for one in self._parts for each in one.statements])
        in_line = [use for each in part.statements for use in each.mentions if use.line == problem.line]
        if footing and any(use.parts[0] in variables for use in in_line):
            return Doubt(footing.why)
        if _SUGGESTS_SPELLING.search(problem.message) or self._is_imported_amiss(part, problem.name):
            return None
        if problem.cause is Cause.API:
            return self._against_missing(problem.name) if problem.name else None
        words = [word for word in _QUOTED_NAME.findall(problem.message) if word in part.block.code]
        counts = _ARGUMENT_COUNTS.match(problem.message)
        if counts and int(counts[2]) > int(counts[1]) and not footing:  # A sketch leaves arguments out, and adds none.
            return None
        # Python refuses a keyword that a function lacks, whatever the types around it.
        if problem.raised or any(re.search(rf"[(,]\s*{re.escape(word)}=", part.block.code) for word in words):
            return None
        if (
            words
            and is_misspelt(self._survey, words[0])
            and not self._words.has(words[0], self._survey.library.sources)
        ):
            return None
        return Doubt("only the type checker objects, and the call may be a sketch", name=words[0] if words else "")

    def _is_imported_amiss(self, part: Part, path: str) -> bool:
        """Whether the block imports one of the library's names from a module that has no word of it."""
        if not any(one.path == path for each in part.statements for one in each.imports):
            return False
        module, _, name = path.rpartition(".")
        files = [each.file for each in self._survey.resolve(module) if each.kind == "module"]
        homes = {each.file for each in self._survey.resolve(name) if not each.owner}
        return bool(files and homes) and not self._words.has(name, files)

    def _against_missing(self, path: str) -> Doubt | None:
        """People make up names for the reader's things, and libraries make theirs as they run."""
        name = re.split(r"[./]", path)[-1]
        if any(name in each.words for one in self._parts for each in one.statements if not each.imports):
            return Doubt(f"the page may add `{name}` as it runs", name=name)
        if is_misspelt(self._survey, path) and not self._words.is_set_from_outside(name):
            return None
        return Doubt(f"`{name}` may be a placeholder, or be there in another setting", name=name)

    def _against_footing(self, index: int, line: int) -> Doubt | None:
        """Whether the statement at this line had all that its author gave it, and nothing else."""
        part, outcome = self._parts[index], self._outcomes[index]
        so_far = [each for each in part.statements if each.line <= line]
        # Code that is left out, or did not do its work, may have been meant to change things that it does not name.
        is_sketch = any(not each.is_readable or (each.is_elided and each.is_expression) for each in so_far)
        comments = syntax.comments(part.source.text) if part.source and (syntax := self._survey.language.syntax) else []
        is_sketch |= any(each.alone and each.line < line and each.text.strip().startswith("...") for each in comments)
        start = so_far[-1].line if so_far else line
        failures = (each for each in outcome.problems if each.raised or each.cause is Cause.INCOMPLETE)
        if outcome.reason or is_sketch or any(each.line < start for each in failures):
            return Doubt(LEANS, is_grave=True)
        if so_far and so_far[-1].declares:  # The run came here from a later statement.
            so_far = list(part.statements)
        return self._against_sources(part, so_far)

    def _against_sources(self, part: Part, so_far: Sequence[Statement]) -> Doubt | None:
        """Where the last of these statements gets its values from."""
        program = [each for each in self._parts[: part.index] if _share_names(each, part)]
        meanings = Counter(name for each in program for name in _variables(each.statements))
        outcomes = enumerate(self._outcomes[: part.index])
        failed = {index for index, each in outcomes if each.problems or each.reason}
        needed = list(_needed(part, so_far, program, failed))
        is_idle = not any(map(_gives_input, so_far)) and all(each.is_import for _, each, _ in needed[1:])
        if program and so_far and is_idle:
            return Doubt("it only reads what earlier code may have left")
        is_set_up = _SETS_VARIABLE.search(f"{part.block.before}\n{part.block.code}")
        name = self._survey.library.manifest.name  # It may look like a file's, as `big.js` does.
        if is_set_up or any(_READERS_OWN.search(_without_string(each.source, name)) for _, each, _ in needed):
            return Doubt("it may need a file, a setting or a value that the reader supplies")
        for other, statement, names in needed:
            if other is part or statement.is_import:
                continue
            if other.index in failed:
                return Doubt(LEANS, is_grave=True)
            if "cell" in part.block.options:
                continue
            if unclear := sorted(name for name in names if meanings[name] > 1):
                return Doubt(f"the page defines `{unclear[0]}` in several ways", is_grave=True)
            is_made_for_it = other is program[-1] and names <= _variables(other.statements)
            if not (is_made_for_it or _DEFINITION.match(statement.source)):
                return Doubt(f"it takes `{min(names)}` from an earlier block, which may be about something else")
        return None

    def _against_form(self, shown: str, printed: str) -> str:
        """A result that was copied from a run has the form of the real one. People also write results from memory."""
        syntax = self._survey.language.syntax
        said, real = (syntax.value(text) if syntax else NO_VALUE for text in (shown, printed))
        if said is not NO_VALUE and real is not NO_VALUE:
            if type(said) is not type(real) and not {type(said), type(real)} <= {int, float}:
                return "the page shows another kind of value, and may be describing it"
            return _ONLY_LAYOUT if _has_same_items(said, real) else ""
        if "Traceback" in shown:
            kinds = {output.squeezed(text).partition(":")[0] for text in (shown, printed)}
            names = [set(_ERROR_NAME.findall(text)) for text in (shown, printed)]
            return "only the error's wording differs" if len(kinds) == 1 or names[0] & names[1] else ""
        ours, theirs = (Counter(_words_in(output.squeezed(text, spaces=" "))) for text in (shown, printed))
        if not printed:
            return "the example prints nothing there"
        if ours <= theirs or theirs <= ours:
            return _ONLY_LAYOUT
        one, other = (output.squeezed(text)[:_LONGEST_COMPARED] for text in (shown, printed))
        is_alike = SequenceMatcher(None, one, other, autojunk=False).ratio() >= _LEAST_LIKENESS
        return "" if is_alike else "the page shows something unlike it, and may be describing it"


def _has_same_items(said: object, real: object) -> bool:
    """Whether two values differ only in order, or in what the page leaves out."""
    if isinstance(said, str) and isinstance(real, str):
        return _words_in(said) != _words_in(real) and sorted(_words_in(said)) == sorted(_words_in(real))
    if isinstance(said, dict) and isinstance(real, dict):
        agreeing = (key in real and (said[key] == real[key] or _has_same_items(said[key], real[key])) for key in said)
        return bool(said) and all(agreeing)
    if isinstance(said, list | tuple) and isinstance(real, list | tuple):
        pairs = zip(said, real, strict=True) if len(said) == len(real) else None
        is_reordered = sorted(map(repr, said)) == sorted(map(repr, real))
        return is_reordered or (pairs is not None and all(a == b or _has_same_items(a, b) for a, b in pairs))
    return False


def _without_string(code: str, text: str) -> str:
    return re.sub(rf"""["']{re.escape(text)}["']""", "", code)


def _words_in(text: str) -> list[str]:
    return re.findall(r"\w+", text.replace("\\n", " "))


def _gives_input(statement: Statement) -> bool:
    return bool(re.search(r"\((?!\))|\bnew ", re.sub(r"\b(?:print|console\.log)\(", "", statement.source)))


def _needed(
    part: Part, so_far: Sequence[Statement], program: Sequence[Part], failed: Collection[int]
) -> Iterator[tuple[Part, Statement, set[str]]]:
    """The last statement, then those that made or changed what it uses, latest first, each with the names at stake.

    A block that `failed` may have been meant to change anything that it names.
    """
    earlier = [(each, statement) for each in program for statement in each.statements]
    statements = [*earlier, *((part, each) for each in so_far)]
    variables = _variables([each for _, each in statements])
    wanted: set[str] = set()
    for at, (owner, statement) in enumerate(reversed(statements) if so_far else ()):
        touched = statement.uses if owner.index in failed else statement.changes
        if (names := wanted & (statement.defines | (touched & variables))) or not at:
            yield owner, statement, names
            wanted = (wanted - statement.defines) | statement.uses


def _variables(statements: Sequence[Statement]) -> set[str]:
    return {name for each in statements if not each.imports for name in each.defines}


def _share_names(one: Part, other: Part) -> bool:
    return bool(one.source and other.source and one.source.program == other.source.program is not None)


def _was_recorded(part: Part) -> bool:
    return part.kind is Kind.TYPED or "cell" in part.block.options


def _has_unfit_method(part: Part, problem: Problem) -> bool:
    """Whether the library called a method of the block's own class, which does not take its arguments."""
    refused = _REFUSED_CALL.match(problem.message) if problem.trouble_inside is Trouble.BAD_CALL else None
    return refused is not None and refused[1] in _variables(part.statements)


def _promises_more(part: Part, outcome: Outcome, problem: Problem) -> bool:
    """Whether the page says that the code gets past this line: by an assertion, or by what it shows from there on."""
    is_asserted = "AssertionError" in problem.message and not problem.trouble_inside
    if is_asserted or part.block.shown or part.block.value or not part.source:
        return True
    shown = (each for each in outcome.exchanges if each.line + each.source.count("\n") >= problem.line)
    # A comment was not copied from a run, so it does not outweigh a library that refuses on purpose.
    is_commented = any(line >= problem.line for line in part.source.watched) and not problem.by_design
    first = next((each.shown.strip() for each in shown if each.shown.strip()), "")
    return is_commented or not (first == "" or first.startswith(("#", "//")))
