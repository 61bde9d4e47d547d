"""The manifests that docagent gives Cargo. Nothing in them can name a program, a server or a folder."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import tomli

from docagent.errors import InputError, MissingDependencyError
from docagent.languages.rust.api.manifest import CRATE_NAME, FOR_TESTS, Crate, Dependency, dependencies_in
from docagent.languages.tables import Table, strings, table

APP = "docagent_app"
_PACKAGE = re.compile(rf"(?P<name>{CRATE_NAME.pattern})(?:@(?P<version>[\w.*^~<>=, +-]+))?")
_FEATURES = re.compile(r"\[([\w\s,+./-]*)\]")
_PLAIN_FIELDS = ("version", "features", "optional", "default-features", "default_features", "package")


class Wanted(NamedTuple):
    """A crate that examples may use."""

    name: str
    version: str = "*"
    features: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, package: str) -> "Wanted":
        """From `serde@1[derive]`."""
        if not (found := _PACKAGE.fullmatch(_FEATURES.sub("", package))):
            raise InputError(f"`{package}` is not a crate's name, with an optional version and features.")
        features = " ".join(_FEATURES.findall(package)).replace(",", " ").split()
        name, features = found["name"], [each.removeprefix(f"{found['name']}/") for each in features]
        return cls(name, found["version"] or "*", frozenset(each for each in features if "/" not in each))


def wanted_by(dependency: Dependency, fields: Table) -> Wanted:
    name = str(fields.get("package", dependency.name))
    return Wanted(name, str(fields.get("version", "*")), frozenset(strings(fields.get("features"))))


def wanted_in(manifest: str) -> list[Wanted]:
    """The registry's crates in a reader's Cargo.toml, or in lines that are added to its end."""
    try:
        document = tomli.loads(manifest if re.search(r"(?m)^\[", manifest) else f"[dependencies]\n{manifest}")
    except (tomli.TOMLDecodeError, RecursionError):
        return []  # Cargo will say what is wrong with it.
    named = (each for each in dependencies_in(document) if not {"path", "git", "registry"} & set(each.fields))
    return [wanted_by(each, each.fields) for each in named]


def merged(wanted: Iterable[Wanted]) -> tuple[Wanted, ...]:
    """One for each crate, with every feature that is asked of it."""
    found: dict[str, Wanted] = {}
    for name, version, features in wanted:
        known = found.get(key := name.replace("_", "-"), Wanted(name))
        found[key] = Wanted(known.name, known.version if version == "*" else version, known.features | features)
    return tuple(found[key] for key in sorted(found))


def version_of(crate: Crate) -> str:
    return re.sub(r"[^\w.-].*", "", str(crate.package.get("version", "0.0.0")))


def local_crates(top: Crate) -> dict[str, Crate]:
    """The library, and the crates of its workspace that it or its examples need, by name."""
    found = [top]
    for crate in found:
        siblings = (crate.sibling(each) for each in crate.dependencies if crate is top or each.section != FOR_TESTS)
        found += [each for each in siblings if each and each.folder not in [known.folder for known in found]]
    return {crate.name: crate for crate in reversed(found)}


def plain_fields(crate: Crate, dependency: Dependency) -> Table | None:
    """As publishing the crate would write them. None for a dependency that crates.io cannot stand in for."""
    fields = {key: value for key, value in dependency.fields.items() if key in _PLAIN_FIELDS}
    if sibling := crate.sibling(dependency):
        return fields | {"version": f"={version_of(sibling)}"}
    is_elsewhere = "registry" in dependency.fields or "registry-index" in dependency.fields
    return fields if "version" in fields and not is_elsewhere else None


def needs_of(crate: Crate) -> Table:
    """All that decides which crates are fetched."""
    document: Table = {"package": {"name": crate.name, "version": version_of(crate)}, "target": {}}
    left_out = set()
    for each in (each for each in crate.dependencies if each.section != FOR_TESTS):
        holder = document["target"].setdefault(each.platform, {}) if each.platform else document
        if fields := plain_fields(crate, each):
            holder.setdefault(each.section, {})[each.name] = fields
        elif each.fields.get("optional"):
            left_out.add(each.name)
        else:
            raise MissingDependencyError(
                f"{crate.name} takes `{each.name}` from a place other than crates.io or this repository, and docagent "
                "fetches crates only by name.\nGive it a `version` from crates.io, or pass --no-run."
            )
    left_out |= {each.name for each in crate.dependencies} - {
        each.name for each in crate.dependencies if each.section != FOR_TESTS
    }
    document["features"] = {
        name: [item for item in strings(items) if re.split(r"\??/", item.removeprefix("dep:"))[0] not in left_out]
        for name, items in table(crate.document, "features").items()
    }
    return document


def published(crate: Crate) -> str:
    """The manifest of the copy that is built in the sandbox."""
    needs, targets = needs_of(crate), {key: crate.document[key] for key in ("lib", "bin") if key in crate.document}
    package = {key: value for key, value in crate.package.items() if key not in ("workspace", "metadata")}
    return as_toml(needs | targets | {"package": package | needs["package"]})


def app(wanted: Iterable[Wanted], edition: str, local: Mapping[str, Crate]) -> Table:
    """A project like a reader's, with these crates added."""
    return {
        "package": {"name": APP, "version": "0.1.0", "edition": edition},
        "lib": {"path": "lib.rs"},
        "workspace": {},
        "dependencies": {
            name: {"version": f"={version_of(local[name])}" if name in local else version, "features": sorted(features)}
            for name, version, features in wanted
        },
    }


def as_toml(document: Table) -> str:
    return "".join(f"{_value(key)} = {_value(value)}\n" for key, value in document.items())


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_value(key)} = {_value(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)
