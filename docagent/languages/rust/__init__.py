"""Rust crates. The parser and the toolchain are imported only when they are used."""

from typing import TYPE_CHECKING

from docagent.languages.api import Library, Manifest
from docagent.languages.layout import folders_with
from docagent.languages.notation import Notation
from docagent.languages.rust.api.manifest import FILE, manifest_of, read_crate
from docagent.repo import Repo
from docagent.settings import Options

if TYPE_CHECKING:
    from docagent.languages.facts import Syntax
    from docagent.languages.toolchain import Toolchain
    from docagent.sandbox import Sandbox


class Rust:
    name = "rust"
    tags: tuple[str, ...] = ("rust", "rs")

    def manifest(self, repo: Repo) -> Manifest | None:
        crate = read_crate(repo)
        return manifest_of(crate, repo.root) if crate else None

    def packages(self, repo: Repo) -> list[str]:
        return folders_with(repo.files, (f"/{FILE}",))

    def library(self, repo: Repo, manifest: Manifest) -> Library:
        from docagent.languages.rust.api.library import read_library

        return read_library(repo, manifest)

    def names_used(self, code: str) -> set[str]:
        from docagent.languages.rust.api.usage import names_used

        return names_used(code)

    def usages(self, text: str) -> list[range]:
        from docagent.languages.rust.api.usage import usages

        return usages(text)

    def notation(self, library: Library) -> Notation:
        from docagent.languages.rust.notation import RustNotation

        return RustNotation(library)

    @property
    def syntax(self) -> "Syntax":
        from docagent.languages.rust.syntax import RustSyntax

        return RustSyntax()

    def toolchain(self, repo: Repo, library: Library, options: Options, sandbox: "Sandbox") -> "Toolchain":
        from docagent.languages.rust.toolchain import open_toolchain

        return open_toolchain(repo, library, options, sandbox)
