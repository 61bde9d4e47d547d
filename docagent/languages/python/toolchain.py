"""Prepares, checks and runs Python examples."""

import builtins
import json
import keyword
import os
import re
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from docagent.errors import InputError
from docagent.languages.api import Library
from docagent.languages.batches import Batches
from docagent.languages.compiled import write_program
from docagent.languages.events import Diagnostic, Error, Frame, Trouble
from docagent.languages.facts import Import, Source, Use
from docagent.languages.files import text_of
from docagent.languages.python import environment
from docagent.languages.python.diagnosis import Answer, Diagnosis, Lookup
from docagent.languages.python.typecheck import Complaint, type_check
from docagent.languages.python.usual_imports import UsualImports
from docagent.languages.toolchain import Launch, Piece
from docagent.repo import Repo
from docagent.sandbox import Limits, Sandbox, reader_python
from docagent.settings import Options

_PACKAGES = "/path/to/site-packages"
_TYPES = (str, bytes, list, dict, set, int, float)
_NAMED_TUPLES = ("_asdict", "_replace", "_fields", "_make")
_TRACEBACK = re.compile(
    r'Traceback \(most recent call last\):\n(?P<frames>(?:  File ".*\n(?:    .*\n)*)+)(?P<text>\w.*\n?)'
)
# Some loggers also show the frames above the one that caught the error, with blank lines between them.
_OURS = re.compile(
    r'(?m)^(?:  File "<frozen runpy>".*\n\n?)*  File ".*_docagent.*\n(?:    .*\n)*\n?'
    r"|^Matplotlib is building the font cache.*\n"
)
_SKIP = re.compile(r"#\s*x?doctest:.*\+(?:SKIP|REMOTE_DATA)")
_TEST = re.compile(r"def (test_\w+)\(\)")


class PythonToolchain:
    builtins = frozenset(
        {*vars(builtins), *keyword.kwlist, *sys.stdlib_module_names, *_NAMED_TUPLES}.union(*map(dir, _TYPES))
    )
    installers = frozenset({"pip", "pipx", "pipenv", "tool", "uv", "poetry", "pdm", "rye"})
    limits = Limits()
    command_seconds = 60.0
    has_silent_faults = False

    def __init__(self, repo: Repo, library: Library, options: Options, sandbox: Sandbox) -> None:
        from ty import find_ty_bin

        sandbox.allow(Path(find_ty_bin()))
        self._api, self._sandbox = library, sandbox
        self._text_of = cache(partial(text_of, repo))
        self._environment = environment.prepare(repo, library, options, sandbox)
        self.library = sandbox.library
        self.manifest = replace(library.manifest, commands=self._environment.commands)
        self.shortfalls: list[InputError] = []
        self._type_checks: dict[Path, Batches[Sequence[Source], list[Complaint]]] = {}  # By the interpreter.
        self._probes: dict[Path, Batches[Sequence[Lookup], dict[Lookup, Answer]]] = {}
        self.runtime = "python{}.{}".format(*self._environment.version)
        self._driver = sandbox.tools / "driver"
        sandbox.add_package(Path(__file__).with_name("driver"), "driver/_docagent")
        (self._driver / "sitecustomize.py").write_text("from _docagent.startup import prepare\n\nprepare()\n")
        self._installer, script = sandbox.tools / "install-project", sandbox.tools / "install_project.py"
        shutil.copyfile(Path(__file__).with_name(script.name), script)
        start = shlex.join([str(reader_python()), "-I", "-S", str(script)])
        write_program(self._installer, f'#!/bin/sh\nexec {start} "$@"\n'.encode())

    @property
    def stand_ins(self) -> Mapping[Path, str]:
        python = self._environment.python
        stand_ins = {
            self._sandbox.tools: "/path/to/tools",
            python.parent.parent: "/path/to/venv",
            python.resolve().parent.parent: "/path/to/python",
            **dict.fromkeys([self.library, *self._environment.paths], _PACKAGES),
        }
        return {path: name for path, name in stand_ins.items() if len(path.parts) > 2}  # Everyone has `/usr`.

    def with_packages(self, packages: Sequence[str]) -> "PythonToolchain":
        fuller = copy(self)
        fuller._environment = environment.with_packages(self._environment, packages)
        return fuller

    def uninstalled(self, modules: Collection[str], packages: Sequence[str]) -> set[str]:
        tops = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
        outside = tops - {module.partition(".")[0] for module in self._api.manifest.modules}
        lacking = environment.modules_beyond(self._environment, outside, packages) if outside else set()
        return {module for module in modules if module.partition(".")[0] in lacking}

    def import_for(self, name: str, uses: Sequence[Use]) -> Import | None:
        return self._usual_imports.import_for(name, uses)

    def launch(self, sources: Sequence[Source], seed: int) -> Launch:
        env = self._environment.env | {
            "PATH": os.pathsep.join([self._environment.env["PATH"], "~/.local/bin"]),
            "DOCAGENT_INSTALL": str(self._installer),
            "PYTHONPATH": str(self._driver),
            "DOCAGENT_DRIVER": str(self._driver),
            "PYTHONHASHSEED": str(seed),
            "PYTHON_BASIC_REPL": "1",
            "MPLBACKEND": "module://_docagent.figures",
            "DOCAGENT_LIBRARY": str(self.library),
        }
        bases = self._shared_bases(sources)
        pieces = {
            source.index: list(_pieces(source, bases.get(source.index)))
            for source in sources
            if source.program is not None
        }
        return Launch(pieces, env, [str(self._environment.python), "-m", "_docagent"])

    def diagnose(self, sources: Sequence[Source]) -> list[Diagnostic]:
        diagnosis = Diagnosis(sources, self._api, self._text_of)
        lookups = list(dict.fromkeys(reference.lookup for reference in diagnosis.references))
        batches = Batches(partial(type_check, sandbox=self._sandbox, environment=self._environment))
        if not any(source.filename for source in sources):
            batches = self._type_checks.setdefault(self._environment.python, batches)
        checking = batches.ask(sources)
        answers = self._probes.setdefault(self._environment.python, Batches(self._look_up)).ask(lookups).result()
        return list(diagnosis.diagnostics(checking.result(), answers, has_packages=self._environment.runs))

    def unheard_of(self, words: Collection[str], modules: Collection[str]) -> set[str]:
        parents = [module.rpartition(".")[0] for module in modules]
        return set(self._ask("unheard_of", list(words), [*self._api.manifest.modules, *modules, *parents])) & set(words)

    def docstrings(self, paths: Sequence[str]) -> dict[str, str]:
        return dict(zip(paths, map(str, self._ask("docstrings", paths)), strict=False))

    def errors_in(self, output: str) -> Iterator[Error]:
        *_, found = None, *_TRACEBACK.finditer(output)
        if found is None:
            return
        places = re.findall(r'File "(.*)", line (\d+)', found["frames"])
        frames = tuple(Frame(file, int(line)) for file, line in places if "_docagent" not in file)
        kind = found["text"].partition(":")[0].rpartition(".")[2].strip()
        trouble = {"NameError": Trouble.UNDEFINED, "SyntaxError": Trouble.SYNTAX}.get(kind, Trouble.OTHER)
        is_raised = bool(re.search(r"\n    raise .*\n(?: +[~^]+\n)?\Z", found["frames"]))
        if kind in ("KeyboardInterrupt", "CancelledError"):
            return
        yield Error(
            "",
            (kind,),
            found["text"],
            trouble=trouble,
            frames=frames,
            traceback=found["frames"][-1500:],
            deliberate=is_raised,
        )

    def tidy(self, output: str) -> str:
        return re.sub(r"<block \d+>", "example.py", _OURS.sub("", output))

    def _shared_bases(self, sources: Sequence[Source]) -> dict[int, str]:
        """The module that a program imports before anything else, or "", by its first source, if others do the same."""
        if sys.platform != "linux" or any(source.filename for source in sources):  # A saved file may hide a module.
            return {}
        firsts = {source.program: source for source in reversed(sources)}.values()
        bases = {source.index: source.supplied[0].module if source.supplied else "" for source in firsts}
        counts = Counter(bases.values())
        return {index: base for index, base in bases.items() if counts[base] > 1}

    @cached_property
    def _usual_imports(self) -> UsualImports:
        return UsualImports(self._api)

    def _look_up(self, pages: Sequence[Sequence[Lookup]]) -> list[dict[Lookup, Answer]]:
        lookups = list(dict.fromkeys(chain(*pages)))
        with suppress(TypeError, ValueError):
            answers = (Answer(*each) for each in self._ask("look_up", lookups))
            return [dict(zip(lookups, answers, strict=True))] * len(pages)
        # One page's import may have ended the probe, and that must not cost the others their answers.
        return [self._look_up([page])[0] for page in pages] if len(pages) > 1 else [{}]

    def _ask(self, question: str, subjects: Sequence[object], *more: object) -> list[Any]:
        """Of the imported library, which knows what a type checker cannot. Nothing is known if it cannot run."""
        if not (subjects and self._environment.runs):
            return []
        argv = [self._environment.python, self._driver / "_docagent" / "probe.py"]
        job = json.dumps([question, subjects, *more])
        result = self._sandbox.run(argv, cwd=self._sandbox.scratch(), env=self._environment.env, stdin=job, timeout=90)
        with suppress(ValueError, TypeError):
            return list(json.loads(result.output.rpartition("\nanswer:")[2]))
        return []


def _pieces(source: Source, base: str | None) -> Iterator[Piece]:
    lines = source.text.split("\n")
    supplied = [each.source for each in source.supplied]
    start: dict[str, object] = {"text": source.text, "supplied": supplied, "base": base}
    known = set[str]()
    for span in source.prompts or [each.lines for each in source.statements]:
        code = "\n".join(lines[span.start - 1 : span.stop - 1])
        inside = [each for each in source.statements if each.line in span]
        if source.is_persons and _SKIP.search(code):
            continue
        mode = "exec"
        if source.is_persons and not source.prompts and (test := _TEST.match(code)) and inside[0].uses <= known:
            code += f"\n{test[1]}()"  # As pytest would.
        if source.prompts:
            mode = "single" if len(inside) == 1 else mode
        elif span.start in source.watched and inside[0].is_expression and not inside[0].prints:
            mode = "eval"
        elif span.start in source.watched and inside[0].is_binding and not inside[0].prints:
            start["binds"] = min(inside[0].defines)
        request = {"file": source.name, "line": span.start, "code": code, "mode": mode, **start}
        yield Piece(span, request=request | {"at_prompt": bool(source.prompts), "may_await": source.is_persons})
        start = {}
        known.update(*(each.defines for each in inside))
