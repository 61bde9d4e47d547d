"""The registry of languages, and the choice among them for a repository."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from docagent.errors import InputError

if TYPE_CHECKING:
    from docagent.languages.api import Library, Manifest
    from docagent.languages.protocol import Language
    from docagent.repo import Repo

_PACKAGES_LISTED = 12


def _parsed() -> Iterator["Language"]:
    """The languages whose examples docagent runs, each imported only when it is reached."""
    from docagent.languages.python import Python

    yield Python()

    from docagent.languages.typescript import JavaScript, TypeScript

    yield TypeScript()
    yield JavaScript()

    from docagent.languages.go import Go

    yield Go()

    from docagent.languages.rust import Rust

    yield Rust()


def detect(repo: "Repo") -> tuple["Language", "Manifest"]:
    """The package at the root. A declared package outranks a workspace, which outranks loose source files."""
    python = next(_parsed())
    if (manifest := python.manifest(repo)) and manifest.file:  # Whatever it is built from, its users write Python.
        return python, manifest

    from docagent.languages import general

    rival = general.commonest(repo)
    found = [(language, manifest) for language in _parsed() if (manifest := language.manifest(repo))]
    claims = [*found, (rival, rival.manifest(repo))]
    claims.sort(key=lambda claim: (not claim[1].file, -general.source_count(repo, claim[0].tags)))
    if not claims[0][1].file:
        _refuse_inner_folder(repo)
        _refuse_workspace(repo, [*_parsed(), rival], has_source=bool(found))
    return claims[0]


def language_of(library: "Library") -> "Language":
    for language in _parsed():
        if language.name == library.language:
            return language

    from docagent.languages.general import General

    return General(library.language)


def workspace_of(repo: "Repo") -> list[str]:
    """Folders below the root that hold a package."""
    return sorted({folder for language in _parsed() for folder in language.packages(repo)})


def _refuse_inner_folder(repo: "Repo") -> None:
    from docagent.languages.python.api.manifest import MANIFESTS

    for folder in repo.root.parents[:2] if "__init__.py" in repo.files else ():  # Two up for the `src` layout.
        if any(os.path.lexists(f"{folder}{name}") for name in MANIFESTS):
            raise InputError(f"{repo.root.name} is only a part of a project.\nGive the project's folder: {folder}.")


def _refuse_workspace(repo: "Repo", languages: list["Language"], *, has_source: bool) -> None:
    packages = sorted({folder for language in languages for folder in language.packages(repo)})
    if not packages or (has_source and len(packages) == 1):
        return
    listed = ", ".join(packages[:_PACKAGES_LISTED])
    if len(packages) > _PACKAGES_LISTED:
        listed += f" and {len(packages) - _PACKAGES_LISTED} more"
    raise InputError(
        f"{repo.root.name} is not a package itself. It holds: {listed}.\n"
        f"Give one package's folder as the path, such as {repo.root / packages[0]}."
    )
