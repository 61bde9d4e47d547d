"""TypeScript and JavaScript packages. The parser and the toolchain are imported only when they are used."""

from functools import cached_property
from typing import TYPE_CHECKING

from docagent.languages.api import Library, Manifest
from docagent.languages.notation import Notation
from docagent.languages.typescript.api.package import read_package, workspace_packages
from docagent.repo import Repo
from docagent.settings import Options

if TYPE_CHECKING:
    from docagent.languages.facts import Syntax
    from docagent.languages.toolchain import Toolchain
    from docagent.sandbox import Sandbox

TYPED_TAGS = ("ts", "typescript", "tsx", "mts", "cts")
UNTYPED_TAGS = ("js", "javascript", "jsx", "mjs", "cjs", "node")


class TypeScript:
    name = "typescript"
    tags: tuple[str, ...] = TYPED_TAGS + UNTYPED_TAGS

    @cached_property
    def syntax(self) -> "Syntax":
        from docagent.languages.typescript.statements import TypeScriptSyntax

        return TypeScriptSyntax()

    def manifest(self, repo: Repo) -> Manifest | None:
        package = read_package(repo)
        return package.manifest() if package and package.language == self.name else None

    def packages(self, repo: Repo) -> list[str]:
        return workspace_packages(repo)

    def library(self, repo: Repo, manifest: Manifest) -> Library:
        from docagent.languages.typescript.api.library import read_library

        return read_library(repo, manifest)

    def names_used(self, code: str) -> set[str]:
        from docagent.languages.typescript.api.usage import names_used

        return names_used(code)

    def usages(self, text: str) -> list[range]:
        from docagent.languages.typescript.api.usage import usages

        return usages(text)

    def notation(self, library: Library) -> Notation:
        from docagent.languages.typescript.notation import TypeScriptNotation

        return TypeScriptNotation(library)

    def toolchain(self, repo: Repo, library: Library, options: Options, sandbox: "Sandbox") -> "Toolchain":
        from docagent.languages.typescript.toolchain import NodeToolchain

        return NodeToolchain(repo, library, options, sandbox)


class JavaScript(TypeScript):
    """A package whose source is plain JavaScript, so that its tutorial is too."""

    name = "javascript"
    tags: tuple[str, ...] = UNTYPED_TAGS + TYPED_TAGS

    def packages(self, repo: Repo) -> list[str]:
        return []  # TypeScript lists the whole workspace.
