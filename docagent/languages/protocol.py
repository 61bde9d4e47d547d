"""What a language provides: what is public, how it is used, and how an example is checked and run."""

from typing import TYPE_CHECKING, Protocol

from docagent.languages.api import Library, Manifest
from docagent.languages.notation import Notation
from docagent.repo import Repo
from docagent.settings import Options

if TYPE_CHECKING:
    from docagent.languages.facts import Syntax
    from docagent.languages.toolchain import Toolchain
    from docagent.sandbox import Sandbox


class Language(Protocol):
    name: str
    tags: tuple[str, ...]  # Fence languages that it runs; the first is the one that docagent writes.

    @property
    def syntax(self) -> "Syntax | None":
        """What it sees in an example's text. None, like `toolchain`, if docagent only reads the language."""

    def manifest(self, repo: Repo) -> Manifest | None:
        """The package at the root, if it is in this language."""

    def packages(self, repo: Repo) -> list[str]:
        """Folders below the root that hold a package of its workspace."""

    def library(self, repo: Repo, manifest: Manifest) -> Library:
        """The public API, found without running anything."""

    def names_used(self, code: str) -> set[str]:
        """Names that the code calls, imports, extends or decorates with: see `chains` for how they are spelt."""

    def usages(self, text: str) -> list[range]:
        """Line ranges of a test or example file that each show one use."""

    def notation(self, library: Library) -> Notation:
        """How its authors write examples."""

    def toolchain(self, repo: Repo, library: Library, options: Options, sandbox: "Sandbox") -> "Toolchain | None":
        """Raises BrokenLibraryError if the library is at fault, and MissingDependencyError if the machine is."""
