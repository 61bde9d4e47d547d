"""Languages that docagent does not parse. They get a reading, found by pattern, and their examples are not run."""

import re
from collections import Counter

from docagent.languages.api import Definition, Library, Manifest
from docagent.languages.files import per_file
from docagent.languages.general.declarations import declarations, last_row
from docagent.languages.general.ecosystems import ECOSYSTEMS
from docagent.languages.general.manifests import manifest_file, read_manifest
from docagent.languages.layout import folders_with, with_role
from docagent.languages.notation import Notation
from docagent.repo import Repo
from docagent.settings import Options

__all__ = ["General", "commonest", "source_count"]

_PARSED_SUFFIXES = {
    "go": (".go",),
    "python": (".py",),
    "rust": (".rs",),
    "typescript": (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts"),
}
_USE = re.compile(r"(?<![\w.:])(?:[\w.]|::|->)++(?:(?=[(!<]| ?\{)|(?<=\w))")
_INTERNAL = re.compile(r"(?:^|/)internal/")
_EVERYDAY = frozenset(
    {"from", "clone", "next", "to_s", "each", "map", "inspect", "read", "size", "format"}
    | {"String", "Error", "Result", "Option", "toString", "equals", "isEmpty"}
)


def commonest(repo: Repo) -> "General":
    """The language that has a manifest at the root, or else the most files."""
    counts = Counter(file.rpartition(".")[2] for file in with_role(repo.files, "source"))

    def weight(name: str) -> tuple[bool, int]:
        files = sum(counts[suffix[1:]] for suffix in ECOSYSTEMS[name].suffixes)
        return bool(files and manifest_file(repo, ECOSYSTEMS[name])), files

    return General(max(reversed(ECOSYSTEMS), key=weight))


def source_count(repo: Repo, tags: tuple[str, ...]) -> int:
    """How many source files are in the language that has these fence tags."""
    known = _PARSED_SUFFIXES | {name: ecosystem.suffixes for name, ecosystem in ECOSYSTEMS.items()}
    suffixes = tuple(suffix for tag in tags for suffix in known.get(tag, ()))
    return len(with_role((file for file in repo.files if file.endswith(suffixes)), "source"))


class General:
    syntax = None

    def __init__(self, name: str) -> None:
        self.name = name
        self.tags: tuple[str, ...] = (name,)
        self._ecosystem = ECOSYSTEMS[name]

    def manifest(self, repo: Repo) -> Manifest:
        return read_manifest(repo, self._ecosystem)

    def packages(self, repo: Repo) -> list[str]:
        return folders_with(repo.files, tuple(set(self._ecosystem.manifests) - {"CMakeLists.txt", "meson.build"}))

    def library(self, repo: Repo, manifest: Manifest) -> Library:
        nested = tuple(f"{folder}/" for folder in self.packages(repo) if manifest.file)
        code = [file for file in self._code(repo) if not file.startswith(nested)] or self._code(repo)
        sources = with_role(code, "source")
        public = [file for file in sources if not _INTERNAL.search(file)] or sources
        found = per_file(repo, f"{self.name}-declarations", public, self._declarations)
        definitions: dict[str, Definition] = {}
        for file in sorted(found, key=lambda file: (file.count("/"), not file.endswith(".h"))):
            for definition in (each.placed(manifest.modules[0], file) for each in found[file]):
                earlier = definitions.setdefault(definition.path, definition)
                if definition.doc and not earlier.doc:
                    definitions[definition.path] = definition
        # A type's methods are public only if the type is.
        kept = tuple(each for each in definitions.values() if not each.owner or each.owner in definitions)
        tests, examples = with_role(code, "test"), with_role(code, "example")
        return Library(self.name, manifest, kept, sources, tests, examples, everyday=_EVERYDAY)

    def names_used(self, code: str) -> set[str]:
        used = set()
        for found in _USE.finditer(code):
            name = re.sub("::|->", ".", found[0])
            called = code.startswith(("(", "!", "<"), found.end())
            if (
                (called and name not in _EVERYDAY)
                or "." in name
                or (name[0].isupper() and not name.isupper() and name not in _EVERYDAY)
            ):
                used.add(name)
        return used

    def usages(self, text: str) -> list[range]:
        lines, test = text.rstrip().split("\n"), re.compile(self._ecosystem.test)
        found = []
        for row, line in enumerate(lines):
            if test.match(line):
                opening = row + (line.lstrip()[0] in "@[" and row + 1 < len(lines))
                found.append(range(row + 1, last_row(lines, opening) + 2))
        return found or [range(1, len(lines) + 1)]

    def notation(self, library: Library) -> Notation:
        return Notation(library)

    def toolchain(self, repo: Repo, library: Library, options: Options, sandbox: object) -> None:
        return None

    def _code(self, repo: Repo) -> list[str]:
        return [file for file in repo.files if file.endswith(self._ecosystem.suffixes)]

    def _declarations(self, file: str, text: str) -> list[Definition]:
        return list(declarations(text, self._ecosystem))
