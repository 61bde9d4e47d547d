"""Builds and runs a crate's examples: a bare block with rustc, and a reader's own project with Cargo."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

from docagent.errors import InputError
from docagent.languages.api import Library
from docagent.languages.compiled import diagnostics_of, pieces_of, reporting, write_program
from docagent.languages.events import Diagnostic, Error
from docagent.languages.facts import Source
from docagent.languages.rust.api.manifest import FILE, read_crate
from docagent.languages.rust.toolchain.blocks import Blocks
from docagent.languages.rust.toolchain.builds import Builder
from docagent.languages.rust.toolchain.manifests import Wanted, merged, version_of, wanted_in
from docagent.languages.rust.toolchain.names import NamesOnly
from docagent.languages.rust.toolchain.reports import Reader, failures_in
from docagent.languages.toolchain import Launch, Toolchain
from docagent.repo import Repo
from docagent.sandbox import Sandbox
from docagent.settings import Options

_BY_LOT = "Hash(Map|Set)|rand::"  # A hash map's order is drawn by lot in each run.
# The reader's `cargo`. A project's first build starts from the crates that are compiled already.
_CARGO = f"""#!/bin/sh
case $1 in
add) "$DOCAGENT_CARGO" locate-project >/dev/null 2>&1 || exit 0 ;;  # A page may assume that its reader has a project.
b | build | r | run | t | test)
  grep -Eqrs '{_BY_LOT}' src && {reporting("chance")}
  manifest=$("$DOCAGENT_CARGO" locate-project --workspace --message-format plain 2>/dev/null) &&
    target=${{manifest%/*}}/target && [ ! -e "$target/debug" ] && mkdir -p "$target" &&
    cp -Rp "$DOCAGENT_BUILT/debug" "$target" ;;
esac
exec "$DOCAGENT_CARGO" "$@"
"""
_REGISTRY = "~/.cargo/registry/src"


def open_toolchain(repo: Repo, library: Library, options: Options, sandbox: Sandbox) -> Toolchain:
    if options.run and sandbox.can_run:
        return Cargo(repo, library, options, sandbox)
    return NamesOnly(repo, library, sandbox.library)  # Even `cargo check` runs build scripts and macros.


class Cargo(NamesOnly):
    def __init__(self, repo: Repo, library: Library, options: Options, sandbox: Sandbox) -> None:
        crate = read_crate(repo)
        assert crate
        self._builder = builder = Builder(repo.root, crate, sandbox, may_install=options.install)
        super().__init__(repo, library, builder.places[crate.name])
        self.shortfalls = builder.shortfalls
        if crate.workspace is not repo:
            repo.siblings.append(crate.workspace)
        self._blocks = Blocks(builder, sandbox)
        self._reader = Reader(library, [self.library, *builder.places.values()])
        self.stand_ins = {
            builder.crates: _REGISTRY,
            **{builder.places[name]: f"{_REGISTRY}/{name}-{version_of(each)}" for name, each in builder.local.items()},
        }
        self._commands = sandbox.tools / "commands"
        write_program(self._commands / "cargo", _CARGO.encode())
        self.runtime = "rust" + ".".join(builder.compiler.version.split(".")[:2])
        self._wanted: tuple[Wanted, ...] = (Wanted(crate.name),)
        self._build = builder.build(self._wanted)

    def with_packages(self, packages: Sequence[str]) -> Self:
        return self._with(map(Wanted.parse, packages))

    def _for_page(self, sources: Sequence[Source]) -> Self:
        """With the crates that the page writes into a manifest. If one cannot be had, the reader's Cargo says so."""
        with suppress(InputError):
            return self._with(one for each in sources if each.filename.endswith(FILE) for one in wanted_in(each.text))
        return self

    def _with(self, more: Iterable[Wanted]) -> Self:
        wanted = merged([*self._wanted, *more])
        if wanted == self._wanted:
            return self
        fuller = copy(self)
        fuller._wanted, fuller._build = wanted, self._builder.build(wanted)
        return fuller

    def uninstalled(self, modules: Collection[str], packages: Sequence[str]) -> set[str]:
        lacking = {each.name for each in self._wanted} - {Wanted.parse(each).name for each in packages}
        crates = {name.replace("-", "_") for name in lacking - {self._builder.crate.name}}
        return {module for module in modules if module.partition(".")[0] in crates}

    def launch(self, sources: Sequence[Source], seed: int) -> Launch:
        page = self._for_page(sources)
        compiled = self._blocks.compiled([each for each in sources if each.program is not None], page._wanted)
        pieces = pieces_of(sources, compiled, _BY_LOT)
        compiler, built = self._builder.compiler, page._build.target
        env = compiler.env | {"DOCAGENT_CARGO": str(compiler.cargo), "DOCAGENT_BUILT": str(built)}
        env["PATH"] = os.pathsep.join([str(self._commands), env["PATH"], str(built / "debug")])
        return Launch(pieces, env, links={".cargo/config.toml": self._builder.config})

    def diagnose(self, sources: Sequence[Source]) -> list[Diagnostic]:
        code = [each for each in sources if not each.filename.endswith(FILE)]
        compiled = self._blocks.compiled(code, self._for_page(sources)._wanted)
        return [
            # A saved file is compiled alone, and Cargo never looks at one that no command builds.
            replace(each, is_silent=source.program is None, needs_context=source.program is None)
            for source in code
            for each in diagnostics_of(source, self._reader.complaints(compiled[source.index].errors))
        ]

    def unheard_of(self, words: Collection[str], modules: Collection[str]) -> set[str]:
        """A compiled crate holds its names as plain text."""
        standard = self._builder.compiler.home.glob("lib/rustlib/*/lib/lib[acs][lot][lrd]*.r[lm]*")
        unknown = set(words)
        for file in (*self._build.target.glob("debug/deps/*.rmeta"), *standard):
            data = Path(file).read_bytes() if unknown else b""
            unknown = {word for word in unknown if word.encode() not in data}
        return unknown

    def errors_in(self, output: str) -> Iterable[Error]:
        return self._reader.complaints(output) or failures_in(output)
