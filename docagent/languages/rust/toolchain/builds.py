"""Builds the library and other crates in the sandbox, and keeps the results for this repository alone.

Cargo is given one folder of crates in place of crates.io. The library stands in it as if it were published, so a
reader's `cargo add` finds it. The folder's path never changes, since Cargo would then compile everything again.
"""

import json
import logging
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from itertools import pairwise, product
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from docagent import cache
from docagent.errors import BrokenLibraryError, InputError, MissingDependencyError
from docagent.languages.compiled import LIMITS
from docagent.languages.files import text_of
from docagent.languages.rust.api.manifest import FILE, Crate, commands_of
from docagent.languages.rust.toolchain import fetching, manifests
from docagent.languages.rust.toolchain.compiler import find_compiler
from docagent.languages.rust.toolchain.manifests import APP, Wanted
from docagent.languages.rust.toolchain.reports import reports_in
from docagent.sandbox import Sandbox

_TIME_LIMIT = 1800
_READS_A_PAGE = re.compile(r'(?m)^(?!.*\bdoc(?: ?=|test!)).*\bmd"')
_HERE = "<build>"
_KEPT = 8  # Of the copies of the library, and of the builds.


class Build(NamedTuple):
    target: Path  # Cargo's folder of that name.
    flags: Sequence[str]  # With which rustc finds the crates.
    manifest: str
    features: Sequence[str]  # Those of the library that are on.


class _RefusedError(MissingDependencyError):
    """Cargo ran to its end, and failed."""


class Builder:
    def __init__(self, root: Path, crate: Crate, sandbox: Sandbox, *, may_install: bool) -> None:
        self.compiler = find_compiler(crate.workspace.root)
        self.crate, self.local = crate, manifests.local_crates(crate)
        self._root, self._sandbox, self._may_install = root, sandbox, may_install
        self._folder = cache.folder("cargo", "repos", cache.digest(str(root), self.compiler))
        self._known: dict[tuple[Wanted, ...], Build | InputError] = {}
        self.shortfalls: list[InputError] = []
        self._lock = Lock()
        self.crates = self._folder / "crates"
        for name in ("crates", "copies", "builds"):
            (self._folder / name).mkdir(exist_ok=True)
        self._copy = _used(cache.fill(self._folder / "copies" / _state(crate), self._write_copy))
        # A new path is what makes Cargo compile a published crate again.
        self.places = {name: self.crates / f"{name}@{self._copy.name}" for name in self.local}
        self.config = sandbox.tools / "cargo.toml"
        sources = {"crates-io": {"replace-with": "docagent"}, "docagent": {"directory": str(self.crates)}}
        self.config.write_text(manifests.as_toml({"source": sources}), encoding="utf-8")
        self._tidy_up()
        sandbox.allow(self._folder, fetching.store(), *self.compiler.files)

    def build(self, wanted: tuple[Wanted, ...]) -> Build:
        with self._lock:
            if wanted not in self._known:
                try:
                    self._known[wanted] = self._kept_build(wanted)
                except InputError as error:
                    self._known[wanted] = error
                    if not isinstance(error, BrokenLibraryError | _RefusedError):  # Those would happen again.
                        self.shortfalls.append(error)
        if isinstance(known := self._known[wanted], InputError):
            raise known
        return known

    def build_if_possible(self, wanted: tuple[Wanted, ...]) -> Build | None:
        """For crates and features that no page asks for. What does not compile is not tried again that day."""
        key = self._copy.name, self.compiler, date.today()
        refused = cache.load(self._root, "rust-refused-builds", key) or set()
        try:
            return None if wanted in refused else self.build(wanted)
        except (BrokenLibraryError, _RefusedError):
            cache.store(self._root, "rust-refused-builds", refused | {wanted}, key)
        except InputError:
            pass
        return None

    def _write_copy(self, folder: Path) -> None:
        self.crate.workspace.copy_to(folder)
        for crate in self.local.values():
            (folder / crate.folder / FILE).write_text(manifests.published(crate), encoding="utf-8")
            (folder / crate.folder / ".cargo-checksum.json").write_text('{"files": {}}')

    def _tidy_up(self) -> None:
        for old in (*self._newest("copies")[_KEPT:], *self._newest("builds")[_KEPT:]):
            shutil.rmtree(old, ignore_errors=True)
            for record in old.parent.glob(f"{old.name}.*"):
                record.unlink(missing_ok=True)
        for link in self.crates.iterdir():
            if not (link / FILE).exists() or ("@" in link.name and link not in self.places.values()):
                link.unlink(missing_ok=True)

    def _newest(self, kind: str) -> list[Path]:
        whole = (record.with_suffix("") for record in (self._folder / kind).glob("*.contents"))
        return sorted(filter(Path.is_dir, whole), key=lambda folder: -folder.stat().st_mtime)

    def _kept_build(self, wanted: tuple[Wanted, ...]) -> Build:
        fetched = fetching.fetched(self.compiler, wanted, self.local, may_install=self._may_install)
        own = {self.places[name].name: self._copy / crate.folder for name, crate in self.local.items()}
        for name, folder in (fetched | own).items():
            with suppress(FileExistsError):
                (self.crates / name).symlink_to(folder, target_is_directory=True)
        # Cargo takes the newest version that it sees of each, which another page may have brought.
        names = tuple(re.sub(r"(?<=-)\d+\.\d+\..*", "", name) for name in fetched)
        seen = sorted(link.name for link in self.crates.iterdir() if link.name.startswith(names))
        manifest = manifests.as_toml(manifests.app(wanted, self.compiler.edition, self.local))
        key = cache.digest(manifest, seen, self._copy.name)
        folder = _used(cache.fill(self._folder / "builds" / key, lambda folder: self._compile(manifest, folder)))
        flags = [flag.replace(_HERE, str(folder)) for flag in json.loads((folder / "flags.json").read_text())]
        asked = (name for each in wanted if each.name == self.crate.name for name in each.features)
        features = self.crate.enabled_by(["default", *asked]).intersection(self.crate.features)
        return Build(folder / "target", flags, manifest, sorted(features))

    def _compile(self, manifest: str, kept: Path) -> None:
        logging.getLogger(__name__).info("Building %s", self.crate.name)
        home = self._sandbox.scratch()
        for earlier in filter(cache.is_whole, self._newest("builds")[:1]):
            _copy_files(earlier / "target", home / "target")
        for name, text in {FILE: manifest, "lib.rs": "", ".cargo/config.toml": self.config.read_text("utf-8")}.items():
            self._sandbox.write(home / name, text)
        output = self._cargo(home, "--verbose")
        if commands_of(self.crate):
            self._cargo(home, "--package", f"{self.crate.name}@{manifests.version_of(self.crate)}", "--bins")
        calls = re.findall(rf"(?m)^ +Running `.* --crate-name {APP} (.*)`$", output)
        words = shlex.split(calls[-1]) if calls else []
        flags = [word for pair in pairwise(words) if pair[0] in ("--extern", "-L") for word in pair]
        # To link, rustc needs each crate's code as well as its description.
        flags = [re.sub(r"\.rmeta$", ".rlib", flag.replace(str(home), _HERE)) for flag in flags]
        (kept / "flags.json").write_text(json.dumps(flags))
        _copy_files(home / "target", kept / "target")

    def _cargo(self, home: Path, *flags: str) -> str:
        argv = [str(self.compiler.cargo), "build", *flags]
        result = self._sandbox.run(argv, cwd=home, env=self.compiler.env, timeout=_TIME_LIMIT, limits=LIMITS)
        if result.exit_code or result.stopped:
            raise self._failure(result.output, result.stopped)
        return result.output

    def _failure(self, output: str, stopped: str) -> InputError:
        name = self.crate.name
        for report, (owner, top) in product(reports_in(output), self.places.items()):
            if Path(report.file).is_relative_to(top):
                file = self.local[owner].seen_from(self._root, str(Path(report.file).relative_to(top)))
                message = f"{name} does not compile: {file}:{report.line}: {report.message}"
                return BrokenLibraryError(f"{message}\nMend that, or pass --no-run.", file, report.line)
        said = re.findall(r"(?m)^error.*|^ +Error: .*|(?<=\d:\n).*", output)  # The last is a build script's panic.
        reason = stopped or " ".join(" ".join(said[:3]).split()).removeprefix("error: ")
        return (MissingDependencyError if stopped else _RefusedError)(
            f"{name} cannot be built here: {reason}\n"
            "A build has no network, and sees only the repository and the system's libraries. Pass --no-run."
        )


def _state(crate: Crate) -> str:
    """A change to a page needs no new build, unless the code may read it."""
    workspace = crate.workspace
    code = (text_of(workspace, file, quietly=True) for file in workspace.files if file.endswith(".rs"))
    reads_pages = any(_READS_A_PAGE.search(text) for text in code if 'md"' in text)
    files = (file for file in workspace.files if reads_pages or not file.endswith(".md"))
    return cache.digest(crate.document, [(file, workspace.stamp(file)) for file in files])


def _used(folder: Path) -> Path:
    folder.touch()
    return folder


def _copy_files(source: Path, target: Path) -> None:
    """Only plain files and folders: a build script may have left a link to what it could not read itself."""
    target.mkdir()
    for entry in os.scandir(source) if source.is_dir() and not source.is_symlink() else ():
        if entry.is_dir(follow_symlinks=False):
            _copy_files(Path(entry.path), target / entry.name)
        elif entry.is_file(follow_symlinks=False) and APP not in entry.path:
            shutil.copy2(entry.path, target / entry.name)
