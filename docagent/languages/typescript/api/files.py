"""Which file an import or a package.json field means, and what each file is for."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from docagent.languages.layout import role_of
from docagent.languages.tables import table
from docagent.languages.typescript.api.tsconfig import read_config
from docagent.repo import Repo

TYPED = (".ts", ".tsx", ".mts", ".cts")
UNTYPED = (".js", ".mjs", ".cjs", ".jsx")
DECLARED = (".d.ts", ".d.mts", ".d.cts")
SCRIPTS = TYPED + UNTYPED

_SUFFIX = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_FLAVOUR = re.compile(r"([.-](min|esm?|cjs|umd|module|modern|common|node|production|development))+$")
_BUILT = re.compile(r"(dist|distribution|build|out|esm?|cjs|umd)([-_.].*)?")
_LESSER_CONDITIONS = ("browser", "react-native", "deno", "require", "development")
_SOURCE_FOLDERS = ("src", "source", "lib", "")


def stem(path: str) -> str:
    return _SUFFIX.sub("", path)


def is_test(path: str) -> bool:
    return path.endswith(SCRIPTS) and (role_of(path) == "test" or stem(path) == "test")


def is_example(path: str) -> bool:
    return path.endswith(SCRIPTS) and role_of(path) == "example"


def package_of(specifier: str) -> str:
    """The package that an import names: "@scope/name" for "@scope/name/sub", and "" for a path or `node:` module."""
    found = re.match(r"(@[\w.-]+/)?\w[\w.-]*(?=/|$)", specifier)
    return found[0] if found else ""


def targets(field: object) -> Iterator[str]:
    """The paths in an `exports` or `imports` value, under whatever conditions, with Node's before the browser's."""
    if isinstance(field, str):
        yield posixpath.normpath(field.replace("\\", "/").lstrip("/"))
    elif isinstance(field, list):
        for choice in field:
            yield from targets(choice)
    elif isinstance(field, dict):
        for condition in sorted(field, key=lambda name: name in _LESSER_CONDITIONS):
            yield from targets(field[condition])


class Files:
    def __init__(self, repo: Repo, private_imports: dict[str, Any]) -> None:
        self._repo = repo
        self._private_imports = private_imports
        self.visible = frozenset(repo.files)

    def script(self, path: str, suffixes: tuple[str, ...] = SCRIPTS) -> str | None:
        """The visible file for a path that may lack its suffix, name a folder, or say .js for a .ts file."""
        path = posixpath.normpath(path)
        named = [path] if path.endswith(suffixes) and path.endswith(DECLARED) == (suffixes == DECLARED) else []
        bases = (stem(path), posixpath.normpath(f"{path}/index"))
        candidates = named + [base + suffix for base in bases for suffix in suffixes]
        return next((candidate for candidate in candidates if candidate in self.visible), None)

    def imported(self, specifier: str, importer: str) -> str | None:
        if specifier.startswith("."):
            paths = [posixpath.join(posixpath.dirname(importer), specifier)]
        else:
            paths = list(self._unaliased(specifier))
        order = (DECLARED, SCRIPTS) if importer.endswith(DECLARED) else (SCRIPTS, DECLARED)
        return next((file for path in paths for suffixes in order if (file := self.script(path, suffixes))), None)

    def source_of(self, target: str) -> str | None:
        """The file that a published one is built from, or the published one if people write it by hand."""
        parts = _FLAVOUR.sub("", stem(target)).split("/")
        published = self.script(target)
        if published and parts[0] != "lib" and not _BUILT.fullmatch(parts[0]):
            return published
        folders = _SOURCE_FOLDERS[:2] if published and parts[0] == "lib" else _SOURCE_FOLDERS
        for start in range(len(parts)):
            for folder in folders:
                source = self.script(posixpath.join(folder, *parts[start:]))
                is_shim = published and not folder and source and not source.endswith(TYPED)
                if source and not is_shim and not _BUILT.fullmatch(source.split("/")[0]):
                    return source
        return published

    @cached_property
    def aliases(self) -> dict[str, list[str]]:
        """Import patterns from tsconfig's `paths` and package.json's `imports`, with paths from the root."""
        options = table(read_config(self._repo), "compilerOptions")
        base = str(options.get("baseUrl", "."))
        aliases = {
            pattern: [posixpath.normpath(posixpath.join(base, path)) for path in targets(paths)]
            for pattern, paths in table(options.get("paths")).items()
        }
        return aliases | {pattern: list(targets(paths)) for pattern, paths in self._private_imports.items()}

    def _unaliased(self, specifier: str) -> Iterator[str]:
        for pattern, paths in self.aliases.items():
            if found := re.fullmatch(re.escape(pattern).replace(r"\*", "(.*)"), specifier):
                yield from (path.replace("*", "".join(found.groups())) for path in paths)
