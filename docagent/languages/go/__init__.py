"""Go modules. The parser and the toolchain are imported only when they are used."""

from contextlib import AbstractContextManager, nullcontext

from docagent.languages.api import Library, Manifest
from docagent.languages.go.api.manifest import read_manifest
from docagent.languages.layout import folders_with
from docagent.languages.notation import Notation
from docagent.languages.protocol import Runner
from docagent.repo import Repo
from docagent.settings import Options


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

    def runner(self, repo: Repo, library: Library, options: Options) -> AbstractContextManager[Runner]:
        from docagent.languages.general.runner import IdleRunner

        return nullcontext(IdleRunner(library.manifest))
