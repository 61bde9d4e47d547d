"""Go modules. The parser and the toolchain are imported only when they are used."""

from typing import TYPE_CHECKING

from docagent.languages.api import Library, Manifest
from docagent.languages.go.api.manifest import read_manifest
from docagent.languages.layout import folders_with
from docagent.languages.notation import Notation
from docagent.repo import Repo
from docagent.settings import Options

if TYPE_CHECKING:
    from docagent.languages.facts import Syntax
    from docagent.languages.toolchain import Toolchain
    from docagent.sandbox import Sandbox


class Go:
    name = "go"
    tags: tuple[str, ...] = ("go", "golang")

    def manifest(self, repo: Repo) -> Manifest | None:
        return read_manifest(repo)

    def packages(self, repo: Repo) -> list[str]:
        return folders_with(repo.files, ("/go.mod",))

    def library(self, repo: Repo, manifest: Manifest) -> Library:
        from docagent.languages.go.api.library import read_library

        return read_library(repo, manifest)

    def names_used(self, code: str) -> set[str]:
        from docagent.languages.go.api.usage import names_used

        return names_used(code)

    def usages(self, text: str) -> list[range]:
        from docagent.languages.go.api.usage import usages

        return usages(text)

    def notation(self, library: Library) -> Notation:
        from docagent.languages.go.notation import GoNotation

        return GoNotation(library)

    @property
    def syntax(self) -> "Syntax":
        from docagent.languages.go.syntax import GoSyntax

        return GoSyntax()

    def toolchain(self, repo: Repo, library: Library, options: Options, sandbox: "Sandbox") -> "Toolchain":
        from docagent.languages.go.toolchain import open_toolchain

        return open_toolchain(repo, library, options, sandbox)
