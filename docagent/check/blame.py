"""Says whose fault an error is. Only one that the example's own text causes can be the reader's."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from docagent.languages.events import Error, Frame, Trouble
from docagent.run.outcomes import Cause, Problem
from docagent.run.parts import Part
from docagent.survey import Survey

_READER_SUPPLIES = {
    *(Trouble.UNDEFINED, Trouble.SYNTAX, Trouble.NO_MODULE, Trouble.NO_FILE),
    *(Trouble.NO_VARIABLE, Trouble.NO_INPUT, Trouble.EXIT, Trouble.WITHHELD),
}
_FEWEST_SHARED = 20
_HINTS = {
    Trouble.NO_INPUT: ' (it reads input: show the answer after its question, or give stdin="..." on the fence)',
    Trouble.EXIT: " (the program exited with an error status)",
}
# Modules that are not named as their packages are.
PACKAGE_OF = {
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv",
    "sklearn": "scikit-learn",
    "OpenSSL": "openssl",
}


def is_within(path: str, modules: Iterable[str]) -> bool:
    return any(path == module or path.startswith((f"{module}.", f"{module}/")) for module in modules)


def is_example(frame: Frame) -> bool:
    return frame.file.startswith(("<block ", "<typed>", "project/"))


def library_frames(error: Error) -> list[Frame]:
    """Those that the example's last call led to."""
    last = max((at for at, frame in enumerate(error.frames) if is_example(frame)), default=-1)
    return [frame for frame in error.frames[last + 1 :] if frame.file.startswith("library/")]


def doubted(problem: Problem, why: str) -> Problem:
    """A problem that is no fault of a person's page, unless the page's past shows otherwise."""
    return replace(problem, cause=Cause.INCOMPLETE, doubt=why)


class Blame:
    """For one page."""

    def __init__(self, survey: Survey, parts: Sequence[Part]) -> None:
        self._survey = survey
        self._parts = parts
        manifest = survey.library.manifest
        self.modules = (*manifest.modules, manifest.name)
        statements = [each for part in parts if part.source for each in part.source.statements]
        supplied = [each for part in parts if part.source for each in part.source.supplied]
        self.imports = {each.name: each.path for each in (*supplied, *(i for s in statements for i in s.imports))}
        paths = {(one.name, one.path) for each in statements for one in each.imports}
        self._ambiguous = {name for name, count in Counter(name for name, _ in paths).items() if count > 1}
        self._imported = {name for name, _ in paths}
        self.own_names = {name for each in statements if not each.imports for name in each.defines}

    def is_librarys(self, name: str) -> bool:
        """Whether a dotted name starts from the library: from its module, an import of it, or one of its classes."""
        first = name.partition(".")[0]
        if is_within(name, self.modules) or is_within(self.imports.get(first, ""), self.modules):
            return True
        return first not in self.own_names and first not in self.imports and first in self._library_names

    def unless_guessed(self, part: Part, problem: Problem) -> Problem:
        """Where a name may stand for several of the library's modules, a fragment does not say which it means."""
        if not (part.is_persons and problem.cause is Cause.API):
            return problem
        if problem.raised and {each.kind for each in self._survey.resolve(problem.name)} == {"type"}:
            return doubted(problem, "it takes a type for a value, as TypeScript in a `js` fence does")
        namesakes = self._survey.resolve(problem.name.rpartition(".")[2])
        is_in_variant = self._has_variants and any(not each.owner for each in namesakes)
        # Or the import that it leaves out is of a module further in.
        is_module = problem.raised and any(each.kind == "module" for each in self._survey.resolve(problem.name))
        doubtful = self.imports.keys() if is_in_variant or is_module else self._ambiguous
        # A name that only resembles the package's may be a framework's global.
        supplied = part.source.supplied if part.source else ()
        alike = {one.name for one in supplied if one.path == one.module != one.name} - self._imported
        # Go's packages declare a name that their path need not end in.
        alike = {name for name in alike if not any(each.kind == "module" for each in self._survey.resolve(name))}
        used = {name for each in part.statements if problem.line in each.lines for name in each.uses}
        guessed = sorted(used.intersection(doubtful).difference(*(each.defines for each in part.statements)))
        if guessed := (guessed if namesakes else []) or sorted(used & alike):
            return doubted(problem, f"it may mean another `{guessed[0]}` than the last one")
        return problem

    def is_in_code(self, word: str) -> bool:
        return any(re.search(rf"\b{re.escape(word)}\b", part.source.text) for part in self._parts if part.source)

    def is_in_other_class(self, error: Error) -> bool:
        """Whether it arose in a class of the library that the page neither names nor builds on."""
        file, line = error.frames[-1] if error.frames else ("", 0)
        classes = [each for each in self._survey.library.definitions if each.kind == "class"]
        around = {each.path for each in classes if f"library/{each.file}" == file and each.start <= line <= each.end}
        named = (each for each in classes if self._is_on_page(each.name))
        return bool(around) and around.isdisjoint(base.path for each in named for base in self._survey.lineage(each))

    def problem(self, error: Error, line: int) -> Problem:
        cause = self._cause(error)
        message = next((text for text in error.text.splitlines() if text[:1].strip()), error.kinds[0])
        message += _HINTS.get(error.trouble, "")
        if (inside := library_frames(error)) and (cause is Cause.LIBRARY or not error.deliberate):
            message += f" (in the library, at {inside[-1].file.removeprefix('library/')}:{inside[-1].line})"
        # Nobody means to show a name that is not defined, or code that cannot be read.
        is_slip = cause is Cause.INCOMPLETE and error.trouble in (Trouble.UNDEFINED, Trouble.SYNTAX, Trouble.NO_MODULE)
        name = error.name if cause in (Cause.API, Cause.ARGUMENT) or error.trouble is Trouble.UNDEFINED else ""
        detail = "" if error.traceback + error.text == message else error.traceback + error.text
        trouble = error.trouble if inside else None
        problem = Problem(line, message, cause, name, detail, not is_slip, error.deliberate, trouble_inside=trouble)
        return replace(problem, is_compilers=error.is_compilers)

    def _cause(self, error: Error) -> Cause:
        if self._is_library_broken(error):
            return Cause.LIBRARY
        is_direct = not error.frames or is_example(error.frames[-1]) or not library_frames(error)
        if error.trouble is Trouble.NO_MODULE and is_direct and is_within(error.name, self.modules):
            return Cause.INCOMPLETE if self._may_be_built(error.name) else Cause.API
        if error.trouble is Trouble.NO_MEMBER and is_direct and self.is_librarys(error.name):
            return Cause.API
        if error.trouble is Trouble.BAD_CALL and self.is_librarys(error.name):
            return Cause.ARGUMENT
        return Cause.INCOMPLETE if error.trouble in _READER_SUPPLIES else Cause.ERROR

    def _may_be_built(self, module: str) -> bool:
        """A package that is published from its build folder has its source's folders at its top."""
        inner = module.removeprefix(f"{self._survey.library.manifest.name}/")
        files = (f"src/{inner}{ending}" for ending in (".ts", "/index.ts"))
        return inner != module and any(map(self._survey.text, files))

    def _is_library_broken(self, error: Error) -> bool:
        inside = library_frames(error)
        if not inside:
            return False
        if error.trouble is Trouble.NO_FILE:
            is_systems = error.name.startswith("/")
            return error.name.startswith("library/") or not (is_systems or self._names_file(error))
        if error.trouble is Trouble.NO_MODULE:
            if is_within(error.name, self.modules):
                return not self._is_on_page(re.split(r"[./]", error.name)[-1])
            # An optional dependency is declared, or its absence is explained.
            is_meant = error.deliberate or self._is_on_page(error.name) or self._is_declared(error.name)
            return not is_meant and error.frames[-1] == inside[-1]
        if error.frames[-1] != inside[-1] or error.deliberate:
            return False
        is_own_member = error.trouble is Trouble.NO_MEMBER and is_within(error.name, self.modules)
        member = error.name.rpartition(".")[2]
        return error.trouble in (Trouble.UNDEFINED, Trouble.SYNTAX) or (is_own_member and not self._is_on_page(member))

    def _names_file(self, error: Error) -> bool:
        """In full anywhere on the page, or without its ending in a block that the reader has come to."""
        file, running = PurePosixPath(error.name), {frame.file for frame in error.frames}
        ends = [at + 1 for at, part in enumerate(self._parts) if part.source and part.source.name in running]
        so_far = (f"{part.block.before}\n{part.block.code}" for part in self._parts[: max(ends, default=None)])
        stem = re.compile(rf"(?<![a-z]){re.escape(file.stem)}(?![a-z])")
        return self._is_on_page(file.name) or any(map(stem.search, so_far))

    def _is_on_page(self, word: str) -> bool:
        whole = re.compile(rf"(?<![a-z]){re.escape(word)}(?![a-z])")
        return any(whole.search(part.block.code) or whole.search(part.block.before) for part in self._parts)

    def _is_declared(self, module: str) -> bool:
        manifest, top = self._survey.library.manifest, module.partition(".")[0]
        texts = [self._survey.text(file) for file in (manifest.file, self._survey.readme) if file]
        texts += [line for lines in manifest.extras.values() for line in lines]
        wanted = re.sub(r"[\W_]", ".?", PACKAGE_OF.get(top, top))
        return any(re.search(rf"(?i)(?:\b|py){wanted}(?![a-z])", text) for text in texts)

    @cached_property
    def _has_variants(self) -> bool:
        """Whether it gives one API several times over, as `zod` and `zod/mini` do."""
        names = Counter(each.name for each in self._survey.library.definitions if each.exported and not each.owner)
        return sum(count > 1 for count in names.values()) >= _FEWEST_SHARED

    @cached_property
    def _library_names(self) -> set[str]:
        return {each.name for each in self._survey.library.definitions if not each.owner}
