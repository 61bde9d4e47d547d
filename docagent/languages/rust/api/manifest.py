"""Reads Cargo.toml, with what a crate inherits from its workspace."""

import os
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import tomli

from docagent.errors import InputError
from docagent.languages.api import Manifest
from docagent.languages.files import manifest_text
from docagent.languages.layout import folders_with
from docagent.languages.tables import Table, strings, table
from docagent.repo import Repo
from docagent.repo.git import work_tree

FILE = "Cargo.toml"
CRATE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
NEEDED, FOR_BUILDING, FOR_TESTS = "dependencies", "build-dependencies", "dev-dependencies"
_COMMAND_FILE = re.compile(r"src/bin/([\w-]+)(?:/main)?\.rs")


class Dependency(NamedTuple):
    name: str  # As the crate that declares it calls it.
    section: str
    platform: str
    fields: Table  # A `path` starts from the top of the workspace.

    @property
    def module(self) -> str:
        return self.name.replace("-", "_")


@dataclass(frozen=True)
class Crate:
    workspace: Repo  # It may lie above the folder that docagent was given, in the same checkout.
    folder: str  # From the top of the workspace, which is ".".
    document: Table
    package: Table
    dependencies: tuple[Dependency, ...]

    @property
    def name(self) -> str:
        return str(self.package["name"])

    @property
    def module(self) -> str:
        return str(table(self.document, "lib").get("name", self.name)).replace("-", "_")

    @property
    def root_file(self) -> str:
        return posixpath.normpath(str(table(self.document, "lib").get("path", "src/lib.rs")))

    @property
    def features(self) -> dict[str, list[str]]:
        """An optional dependency is a feature too, unless another feature names it with `dep:`."""
        declared = {name: strings(items) for name, items in table(self.document, "features").items()}
        named = {item for items in declared.values() for item in items}
        optional = (each.name for each in self.dependencies if each.fields.get("optional"))
        return {name: [f"dep:{name}"] for name in optional if f"dep:{name}" not in named} | declared

    @property
    def always_needs(self) -> tuple[str, ...]:
        needed = (each for each in self.dependencies if each.section == NEEDED and not each.fields.get("optional"))
        return tuple(dict.fromkeys(each.name for each in needed))

    def enabled_by(self, features: Iterable[str]) -> set[str]:
        known, found = self.features, list(features)
        for name in found:
            found += [item for item in known.get(name, ()) if item not in found]
        return set(found)

    def has(self, file: str) -> bool:
        return self.workspace.exists(posixpath.normpath(f"{self.folder}/{file}"))

    def seen_from(self, root: Path, file: str) -> str:
        return Path(os.path.relpath(self.workspace.root / self.folder / file, root)).as_posix()

    def sibling(self, dependency: Dependency) -> "Crate | None":
        """The crate of this workspace that a dependency's path leads to."""
        return _crate_in(self.workspace, dependency.fields["path"]) if "path" in dependency.fields else None


def read_crate(repo: Repo) -> Crate | None:
    """None where there is no manifest, or one that only gathers crates of equal standing."""
    if "package" not in (document := _document(repo, ".")):
        return _main_member(repo) if "workspace" in document else None
    top = work_tree(repo.root)
    for folder in repo.root.parents if top and "workspace" not in document else ():
        is_candidate = folder.is_relative_to(top or repo.root) and (folder / FILE).is_file()
        if is_candidate and "workspace" in _document(workspace := Repo(folder), "."):
            return _crate_in(workspace, repo.root.relative_to(folder).as_posix()) or _crate_in(repo, ".")
    return _crate_in(repo, ".")


def _main_member(workspace: Repo) -> Crate | None:
    """The crate that the project is named after, as with serde and tokio. The README at the top is about it."""
    members = (_crate_in(workspace, folder) for folder in folders_with(workspace.files, (f"/{FILE}",)))
    found = [each for each in members if each and each.module in _titles(each)]
    return found[0] if len(found) == 1 else None


def _titles(crate: Crate) -> list[str]:
    """Those of the checkout's folder, and of the repository in https://host/owner/repository."""
    names = (crate.workspace.root.name, *str(crate.package.get("repository", "")).split("/")[4:5])
    return [re.sub(r"^rust-|[-.](?:rs|git)$", "", each.lower()).replace("-", "_") for each in names]


def dependencies_in(document: Table, folder: str = ".", inherited: Table | None = None) -> list[Dependency]:
    found = []
    for platform, holder in {"": document, **table(document, "target")}.items():
        for section in (NEEDED, FOR_BUILDING, FOR_TESTS):
            for name, declared in (table(holder, section.replace("-", "_")) | table(holder, section)).items():
                fields = _fields(declared, folder)
                if fields.pop("workspace", False):
                    shared = _fields((inherited or {}).get(name, "*"), ".")
                    features = [*strings(shared.get("features")), *strings(fields.get("features"))]
                    fields = shared | {"optional": fields.get("optional", False), "features": features}
                found.append(Dependency(name, section, platform, fields))
    return found


def _fields(declared: object, folder: str) -> Table:
    fields = dict(declared) if isinstance(declared, dict) else {"version": str(declared)}
    if "path" in fields:
        fields["path"] = posixpath.normpath(posixpath.join(folder, str(fields["path"])))
    return fields


def _crate_in(workspace: Repo, folder: str) -> Crate | None:
    document, shared = _document(workspace, folder), table(_document(workspace, "."), "workspace")
    if "package" not in document:
        return None
    package = {
        key: table(shared, "package").get(key) if isinstance(value, dict) and value.get("workspace") else value
        for key, value in table(document, "package").items()
    }
    if not (isinstance(name := package.get("name"), str) and CRATE_NAME.fullmatch(name)):
        raise InputError(f"{posixpath.normpath(f'{folder}/{FILE}')} needs a `name` of letters, digits, - and _.")
    dependencies = dependencies_in(document, folder, table(shared, NEEDED))
    return Crate(workspace, folder, document, {k: v for k, v in package.items() if v is not None}, tuple(dependencies))


def _document(repo: Repo, folder: str) -> Table:
    file = posixpath.normpath(f"{folder}/{FILE}")
    try:
        return {} if file.startswith(("..", "/")) else tomli.loads(manifest_text(repo, file) or "")
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{os.path.relpath(Path(repo.root, file))} is not valid TOML: {error}.") from error


def commands_of(crate: Crate) -> dict[str, str]:
    prefix = "" if crate.folder == "." else f"{crate.folder}/"
    files = [file.removeprefix(prefix) for file in crate.workspace.files if file.startswith(f"{prefix}src/")]
    found = {match[1]: match[0] for file in files if (match := _COMMAND_FILE.fullmatch(file))}
    found |= {crate.name: "src/main.rs"} if "src/main.rs" in files else {}
    listed = crate.document.get("bin")
    for each in map(table, listed if isinstance(listed, list) else ()):
        name = str(each.get("name"))
        file = str(each.get("path", found.get(name, "src/main.rs")))
        found = {other: its for other, its in found.items() if its != file} | {name: file}
    return {name: file for name, file in found.items() if CRATE_NAME.fullmatch(name)}


def manifest_of(crate: Crate, root: Path) -> Manifest:
    facts = {key: value for key, value in crate.package.items() if isinstance(value, str)}
    oldest, is_library = facts.get("rust-version", ""), crate.has(crate.root_file)
    is_published = crate.package.get("publish") not in (False, [])
    links = {key.title(): facts[key] for key in ("homepage", "documentation", "repository") if key in facts}
    if is_published and is_library:
        links.setdefault("Documentation", f"https://docs.rs/{crate.name}")
    return Manifest(
        name=crate.name,
        file=crate.seen_from(root, FILE),
        version=facts.get("version", ""),
        description=" ".join(facts.get("description", "").split()),
        install=f"cargo {'add' if is_library else 'install'} {crate.name}" if is_published else "",
        runtime=f"Rust {oldest} or newer" if oldest else "Rust",
        new_project="cargo init" if is_library else "",
        running="cargo run" if is_library else "",
        example_file="src/main.rs",
        runtime_range=f">={oldest}" if oldest else "",
        dependencies=crate.always_needs,
        extras={name: tuple(items) for name, items in crate.features.items() if name != "default" and name[0] != "_"},
        commands=commands_of(crate),
        links=links,
        source_roots=("",),
        modules=(crate.module,),
    )
