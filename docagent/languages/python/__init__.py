"""Python. Each part is imported when it is first needed, so that a cached survey loads none of them."""

from typing import TYPE_CHECKING

from docagent.languages.api import Library, Manifest
from docagent.languages.notation import Notation
from docagent.repo import Repo
from docagent.settings import Options

if TYPE_CHECKING:
    from docagent.languages.facts import Syntax
    from docagent.languages.toolchain import Toolchain
    from docagent.sandbox import Sandbox


class Python:
    name = "python"
    tags: tuple[str, ...] = ("python", "py", "python3", "pycon", "ipython")

    def manifest(self, repo: Repo) -> Manifest | None:
        from docagent.languages.python.api.manifest import read_manifest

        return read_manifest(repo)

    def packages(self, repo: Repo) -> list[str]:
        from docagent.languages.layout import folders_with
        from docagent.languages.python.api.manifest import MANIFESTS

        return folders_with(repo.files, MANIFESTS)

    def library(self, repo: Repo, manifest: Manifest) -> Library:
        from docagent.languages.python.api.library import read_library

        return read_library(repo, manifest)

    def names_used(self, code: str) -> set[str]:
        from docagent.languages.python.api.usage import names_used

        return names_used(code)

    def usages(self, text: str) -> list[range]:
        from docagent.languages.python.api.usage import usages

        return usages(text)

    def notation(self, library: Library) -> Notation:
        from docagent.languages.python.notation import PythonNotation

        return PythonNotation(library)

    @property
    def syntax(self) -> "Syntax":
        from docagent.languages.python.statements import PythonSyntax

        return PythonSyntax()

    def toolchain(self, repo: Repo, library: Library, options: Options, sandbox: "Sandbox") -> "Toolchain":
        from docagent.languages.python.toolchain import PythonToolchain

        return PythonToolchain(repo, library, options, sandbox)
