"""Which of the packages that examples need come from the checkout, and which from a registry."""

import logging
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from docagent.errors import InputError
from docagent.languages.api import Manifest
from docagent.languages.layout import with_role
from docagent.languages.python.api.manifest import MANIFESTS, read_manifest
from docagent.languages.python.environment import generated, sites
from docagent.languages.python.environment.interpreters import Interpreter
from docagent.languages.siblings import Siblings
from docagent.repo import Repo
from docagent.repo.surroundings import COMPILED_SOURCES

log = logging.getLogger(__name__)


class Package(NamedTuple):
    """The library, or another package of its checkout."""

    repo: Repo
    manifest: Manifest
    version: str
    copy: Path

    @property
    def roots(self) -> list[Path]:
        roots = [(self.copy / root).resolve() for root in self.manifest.source_roots or [""]]
        return [root for root in roots if root.is_relative_to(self.copy)]


class Needs(NamedTuple):
    local: list[Package]  # The library first.
    outside: list[Requirement]


class Workspace:
    """Several threads may use it at once."""

    def __init__(self, repo: Repo, manifest: Manifest, copy: Path) -> None:
        self.library = _completed(repo, manifest, copy)
        self._siblings = Siblings(repo, copy, [name.lstrip("/") for name in MANIFESTS])
        self._sibling, self._lock = cache(self._find), Lock()

    def needs(self, interpreter: Interpreter, added: Iterable[str] = ()) -> Needs:
        """For the library and what is `added`, as `pip install` takes it. Raises InputError for an unknown extra."""
        needs, seen = Needs([self.library], []), set[tuple[str, str]]()
        queue = sites.requirements([*self.library.manifest.dependencies, *added], interpreter)
        for wanted in queue:
            if not (package := self._package_for(wanted)):
                needs.outside.append(wanted)
                continue
            if package not in needs.local:
                needs.local.append(package)
                queue += sites.requirements(package.manifest.dependencies, interpreter)
            extras = package.manifest.extras
            for extra in sorted(map(canonicalize_name, wanted.extras)):
                if package is self.library and extra not in extras:
                    known = ", ".join(extras) or "none"
                    raise InputError(f"{package.manifest.name} has no extra `{extra}`. It has: {known}.")
                if (wanted.name, extra) not in seen:
                    seen.add((wanted.name, extra))
                    queue += sites.requirements(extras.get(extra, ()), interpreter, [extra])
        return needs._replace(outside=list(dict.fromkeys(needs.outside)))

    def _package_for(self, wanted: Requirement) -> Package | None:
        if wanted.name == canonicalize_name(self.library.manifest.name):
            return self.library
        with self._lock:
            sibling = self._sibling(wanted.name)
        # Readers get an older release of a sibling that has moved on past what is asked for.
        limits = (each for each in wanted.specifier if each.operator[0] != ">")
        version = sibling and sibling.manifest.version
        return None if version and not all(each.contains(version, prereleases=True) for each in limits) else sibling

    def _find(self, name: str) -> Package | None:
        for repo in self._siblings.named(name):
            if (manifest := read_manifest(repo)) and canonicalize_name(manifest.name) == name:
                if not any(file.endswith(COMPILED_SOURCES) for file in with_role(repo.files, "source")):
                    return _completed(repo, manifest, self._siblings.copied(repo))
                log.warning("%s needs its own build, so examples get its release and not the checkout's", name)
        return None


def _completed(repo: Repo, manifest: Manifest, copy: Path) -> Package:
    version = generated.version_of(repo, manifest)
    generated.link_renamed_packages(manifest, copy)
    generated.supply_version_files(repo, manifest, copy, version)
    return Package(repo, manifest, version, copy)
