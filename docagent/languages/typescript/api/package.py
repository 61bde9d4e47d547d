"""What package.json says: the package's facts, its entry points, and its workspace."""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from docagent.errors import InputError
from docagent.languages.api import Manifest
from docagent.languages.files import manifest_text, text_of
from docagent.languages.layout import role_of
from docagent.languages.tables import Table, table
from docagent.languages.typescript.api.files import (
    DECLARED,
    SCRIPTS,
    TYPED,
    UNTYPED,
    Files,
    is_test,
    package_of,
    stem,
    targets,
)
from docagent.languages.typescript.api.tsconfig import class_options, read_config
from docagent.repo import Repo
from docagent.repo.surroundings import checkout_folders

OLDEST_NODE = 20
_PNPM_WORKSPACE = "pnpm-workspace.yaml"
# All that is taken from a committed package.json that git's rules ignore.
_NEEDED_TO_RUN = (
    *("name", "version", "private", "type", "engines", "workspaces", "bin"),
    *("exports", "imports", "source", "main", "module", "types", "typings"),
    *("dependencies", "devDependencies", "peerDependencies", "optionalDependencies"),
)
REQUIRED_FILE = re.compile(r"""\brequire\(["'](\.[^"'\n]*)["']\)""")


class Entry(NamedTuple):
    specifier: str  # What users import: "name" or "name/sub".
    source: str
    types: str  # A declaration file that describes the source, or "".
    published: bool  # Node can load the source as it stands.
    wrapper: str = ""  # A published file that only hands on what the project's build makes of the source.


class Package:
    def __init__(self, repo: Repo, fields: Table) -> None:
        self._repo, self.fields = repo, fields
        self.files = Files(repo, table(fields.get("imports")))
        name = self._text("name")
        self.name = name if name and package_of(name) == name else re.sub(r"\W+", "-", repo.root.name).strip("-")

    @property
    def language(self) -> str:
        written_in_typescript = any(entry.source.endswith(TYPED) for entry in self.entries)
        return "typescript" if written_in_typescript else "javascript"

    @property
    def oldest_node(self) -> int:
        return max(OLDEST_NODE, min(map(int, re.findall(r"(?<![\d.])\d+", self._node_range)), default=0))

    @property
    def _node_range(self) -> str:
        return str(table(self.fields, "engines").get("node", ""))

    def declared(self, *groups: str) -> dict[str, str]:
        """Package names and version ranges in the given dependency groups; an earlier group wins."""
        found = {name: str(wanted) for group in groups[::-1] for name, wanted in table(self.fields.get(group)).items()}
        return {name: self._from_catalog(name, wanted) for name, wanted in found.items()}

    def _from_catalog(self, name: str, wanted: str) -> str:
        """pnpm lets a workspace keep its version ranges in one place."""
        if not wanted.startswith("catalog:"):
            return wanted
        return str(table(self._catalogs, wanted.removeprefix("catalog:") or "default").get(name, wanted))

    @cached_property
    def _catalogs(self) -> Table:
        folders = (each for each in checkout_folders(self._repo.root) if (each / _PNPM_WORKSPACE).is_file())
        settings = next((_pnpm_settings(Repo(each)) for each in folders), {})
        return {"default": settings.get("catalog")} | table(settings, "catalogs")

    @cached_property
    def class_options(self) -> Table:
        return class_options(self._repo)

    @property
    def tsconfig(self) -> Table:
        """For a copy of the package, which lacks the files above it."""
        own = read_config(self._repo)
        return own | {"compilerOptions": self.class_options | table(own, "compilerOptions")}

    def is_commonjs(self, entry: Entry) -> bool:
        is_module = re.search(r"^\s*(export|import)[\s{*]", text_of(self._repo, entry.source), re.M)
        return not is_module and not entry.source.endswith(TYPED)

    def manifest(self) -> Manifest:
        # The registry may hold a stranger's package under a private project's name.
        source = f"./path/to/{self.name.split('/')[-1]}" if self.fields.get("private") else self.name
        return Manifest(
            name=self.name,
            file="package.json",
            version=self._text("version"),
            description=self._text("description"),
            install=f"npm install {source}",
            runtime=f"Node.js {self.oldest_node} or newer",
            running="npx --yes tsx main.mts" if self.language == "typescript" else "node main.mjs",
            runtime_range=self._node_range,
            dependencies=tuple(self.declared("dependencies", "peerDependencies")),
            commands=self.commands,
            links=self._links(),
            source_roots=tuple(sorted({posixpath.dirname(entry.source).split("/")[0] for entry in self.entries})),
            modules=(self.name,),
        )

    @cached_property
    def commands(self) -> dict[str, str]:
        """Command names and the source files behind them."""
        return {
            name: source
            for name, value in commands_in(self.name, self.fields).items()
            for target in targets(value)
            if (source := self.files.source_of(target) or (target in self.files.visible and target))
        }

    @cached_property
    def entries(self) -> list[Entry]:
        """The main entry first, then the subpaths."""
        exports = self.fields.get("exports")
        subpaths = {key: list(targets(value)) for key, value in table(exports).items() if key.startswith(".")}
        main = subpaths.get(".", []) if subpaths else list(targets(exports))
        main += targets([self.fields.get(key) for key in ("source", "main", "module", "types", "typings")])
        guesses = ["index", "src/index", "source/index", "lib/index", f"src/{self.name.split('/')[-1]}", "src/main"]
        found = [self._entry(self.name, main + guesses if main or not subpaths else [])]
        for key, paths in subpaths.items():
            if key != ".":
                # A bundler may give the file any name, and its source is then named as the subpath is.
                guessed = [*paths, f"src/{key[2:]}"] if any(path.endswith(SCRIPTS) for path in paths) else paths
                found += [
                    self._entry(self.name + key[1:].replace("*", part), _filled(guessed, part))
                    for part in dict.fromkeys(self._matches(key, paths))
                ]
        return list({entry.specifier: entry for entry in found if entry}.values())

    @property
    def has_all_sources(self) -> bool:
        """Whether each subpath that is code can be made without the package's own build."""
        subpaths = {key: value for key, value in table(self.fields, "exports").items() if key.startswith("./")}
        code = (key for key, value in subpaths.items() if any(path.endswith(UNTYPED) for path in targets(value)))
        return {self.name + key[1:] for key in code if "*" not in key} <= {entry.specifier for entry in self.entries}

    def _entry(self, specifier: str, paths: list[str]) -> Entry | None:
        paths = [path for path in paths if not path.endswith((".json", ".css"))]
        ordered = sorted(paths, key=lambda path: path.endswith(DECLARED))
        sources = [source for path in ordered if (source := self.files.source_of(path))]
        # A bundle may be named after the package, like some inner module. The declarations name the true entry.
        typed = {self.files.source_of(path) for path in paths if path.endswith(DECLARED)}
        typed &= {self.files.source_of(path) for path in paths if not path.endswith(DECLARED)}
        if sources and sources[0].endswith(TYPED):
            sources = sorted(sources, key=lambda each: each not in typed)
        named = [path for path in ordered[::-1] if path.endswith(DECLARED)]
        declared = (self.files.script(folder + path, DECLARED) for folder in ("", "types/") for path in named)
        types = next(filter(None, declared), "")
        if not sources:
            return Entry(specifier, types, "", False) if types else None
        if wrapped := self._wrapped_by(sources[0]):
            return Entry(specifier, wrapped, "" if wrapped.endswith(TYPED) else types, False, sources[0])
        if sources[0].endswith(TYPED):
            return Entry(specifier, sources[0], "", False)
        types = types or self.files.script(sources[0], DECLARED) or ""
        return Entry(specifier, sources[0], types, sources[0] == self.files.script(ordered[0]))

    def _wrapped_by(self, file: str) -> str | None:
        """The source behind a file such as `module.exports = require("./lib").default`, where `lib` is not built."""
        required = REQUIRED_FILE.findall(text_of(self._repo, file)) if file.endswith(UNTYPED) else []
        paths = [posixpath.normpath(posixpath.join(posixpath.dirname(file), each)) for each in required]
        if any(map(self.files.script, paths)):
            return None
        sources = {self.files.source_of(path) or self.files.source_of(f"{path}/index") for path in paths}
        return sources.pop() if len(sources) == 1 and file not in sources else None

    def _matches(self, key: str, paths: list[str]) -> Iterator[str]:
        """What the star in a subpath pattern can stand for. A pattern that opens every file lists no API."""
        if "*" not in key:
            yield ""
            return
        for path in paths:
            before, _, after = stem(path).partition("*")
            if not before:
                continue
            inner = re.sub(r"^[^/]*/((esm?|cjs|types|src)/)?", "", before)
            pattern = re.compile(f"(?:{re.escape(before)}|src/{re.escape(inner)})([^_].*){re.escape(after)}")
            yield from (found[1] for script in self._script_stems if (found := pattern.fullmatch(script)))

    @cached_property
    def _script_stems(self) -> list[str]:
        return [stem(file) for file in sorted(self.files.visible) if file.endswith(SCRIPTS) and not is_test(file)]

    def _links(self) -> dict[str, str]:
        repository = self.fields.get("repository")
        address = str(table(repository).get("url", "")) or self._text("repository")
        address = re.sub(r"^(github:)?(?=[\w.-]+/[\w.-]+$)", "https://github.com/", address)
        address = re.sub(r"^(git\+)?((ssh://)?git@|git://|https://)([^:/]+)[:/]", r"https://\4/", address)
        links = {"Homepage": self._text("homepage"), "Repository": address.removesuffix(".git")}
        return {label: link for label, link in links.items() if link.startswith("http")}

    def _text(self, key: str) -> str:
        value = self.fields.get(key)
        return value.strip() if isinstance(value, str) else ""


def commands_in(name: str, fields: Table) -> dict[str, str]:
    """The `bin` of a package.json, as a table."""
    field = fields.get("bin")
    named = {name.split("/")[-1]: field} if isinstance(field, str) else table(field)
    return {command: str(file) for command, file in named.items() if re.fullmatch(r"\w[\w.-]*", command)}


def package_at(repo: Repo) -> Package:
    return Package(repo, _fields(repo))


def read_package(repo: Repo) -> Package | None:
    """The package at the root. A package.json that only holds tooling or a workspace is none."""
    package = package_at(repo)
    if not package.fields and not repo.exists("package.json"):
        return None
    names_its_code = any(key in package.fields for key in ("exports", "main", "module", "bin"))
    if package.fields.get("private") and not names_its_code and _workspace_patterns(repo):
        return None
    return package if package.entries or package.commands else None


def workspace_packages(repo: Repo) -> list[str]:
    patterns = _workspace_patterns(repo)
    if not patterns:
        return []
    from pathspec import GitIgnoreSpec

    lines = (
        re.sub(r"^(!?)(?:\./)?(.*?)/?$", r"\1/\2/package.json", pattern.replace("\\", "/")) for pattern in patterns
    )
    members = GitIgnoreSpec.from_lines(lines)
    known = sorted([*repo.files, *repo.tracked_but_ignored()])
    manifests = (file for file in known if file.endswith("/package.json") and "node_modules/" not in file)
    texts = {posixpath.dirname(file): manifest_text(repo, file) for file in manifests if members.match_file(file)}
    folders = [folder for folder, text in texts.items() if text]
    published = [folder for folder in folders if not re.search(r'"private"\s*:\s*true', str(texts[folder]))]
    return [folder for folder in published if role_of(f"{folder}/") == "source"] or folders


def _workspace_patterns(repo: Repo) -> list[str]:
    listed: object = _pnpm_settings(repo) or _fields(repo).get("workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    return [pattern for pattern in listed if isinstance(pattern, str)] if isinstance(listed, list) else []


def _pnpm_settings(repo: Repo) -> Table:
    if not (text := repo.manifest(_PNPM_WORKSPACE)):
        return {}
    import yaml

    try:
        return table(yaml.safe_load(text))
    except yaml.YAMLError as error:
        raise InputError(f"{_PNPM_WORKSPACE} is not valid YAML: {' '.join(str(error).split())}.") from error


def _fields(repo: Repo) -> Table:
    try:
        fields = json.loads(repo.manifest("package.json") or "{}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"package.json is not valid JSON: {error}.") from error
    if not isinstance(fields, dict):
        raise InputError("package.json must hold one JSON object.")
    return fields if repo.exists("package.json") else {key: fields[key] for key in _NEEDED_TO_RUN if key in fields}


def _filled(paths: list[str], part: str) -> list[str]:
    return [path.replace("*", part) for path in paths]
