"""What can be said of a crate's examples without a compiler. It is all that is used when nothing may run."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from docagent.languages.api import Library
from docagent.languages.compiled import Unbuilt
from docagent.languages.events import Diagnostic, Trouble
from docagent.languages.facts import Import, Source, Use
from docagent.languages.files import text_of
from docagent.languages.rust import tree
from docagent.languages.rust.toolchain.reports import without_progress
from docagent.repo import Repo

# What READMEs use from the standard library without showing the import.
_STANDARD = """
    collections.HashMap collections.HashSet collections.BTreeMap collections.BTreeSet collections.VecDeque env fmt fs io
    thread fs.File io.BufReader io.Cursor path.Path path.PathBuf rc.Rc sync.Arc time.Duration time.Instant str.FromStr
"""
_PASSES_ON_ALL = re.compile(r"pub use (?:::)?(\w+)::[^;]*\*")


class NamesOnly(Unbuilt):
    installers = frozenset({"cargo"})
    has_silent_faults = True

    def __init__(self, repo: Repo, library: Library, copy: Path) -> None:
        super().__init__(library, copy)
        self._repo, self._api = repo, library
        self.builtins = tree.PRELUDE | library.everyday

    def import_for(self, name: str, uses: Sequence[Use]) -> Import | None:
        if name in ("Error", *self._api.manifest.modules):  # `Error` is as often the standard trait.
            return None
        is_path, is_called = all(len(use.parts) > 1 for use in uses), all(use.called for use in uses)
        found = [
            each.path
            for each in self._api.definitions
            if each.name == name and not each.owner
            if name[0].isupper() or (is_path if each.kind == "module" else is_called and not is_path)
        ]
        standard = [f"std.{path}" for path in _STANDARD.split() if f".{path}".endswith(f".{name}")]
        found = found or (standard if is_path or name[0].isupper() else [])
        if len(found) != 1:
            return None
        return Import(0, found[0].rpartition(".")[0], name, found[0], f"use {found[0].replace('.', '::')};")

    def diagnose(self, sources: Sequence[Source]) -> list[Diagnostic]:
        """Paths into the library with a part that is no word of its source. A macro may make any that is."""
        found = []
        for source in sources if self._words else ():
            imports = [one for each in source.statements for one in each.imports]
            starts = {each.name: each.path for each in (*source.supplied, *imports)}
            paths = [(each.line, each.path) for each in imports]
            for use in (use for each in source.statements for use in each.mentions if len(use.parts) > 1):
                paths.append((use.line, ".".join([starts.get(use.parts[0], use.parts[0]), *use.parts[1:]])))
            for line, path in paths:
                crate, *rest = path.split(".")
                if crate in self._api.manifest.modules and not self._words.issuperset(rest):
                    message = f"the library has no `{path.replace('.', '::')}`"
                    found.append(Diagnostic(source.index, line, -1, Trouble.NO_MEMBER, message, path, True))
        return found

    @cached_property
    def _words(self) -> set[str]:
        """Empty for a crate that passes on all of another's names."""
        text = "".join(text_of(self._repo, file, quietly=True) for file in self._api.sources)
        others = {name.replace("-", "_") for name in (*self._api.manifest.dependencies, *self._api.manifest.extras)}
        if not others.isdisjoint(_PASSES_ON_ALL.findall(text)):
            return set()
        return {*re.findall(r"\w+", text), *self._api.everyday}

    def tidy(self, output: str) -> str:
        return without_progress(output)
