"""Finds npm packages in the project's own node_modules, or downloads them into docagent's cache."""

import json
import logging
import re
from collections.abc import Mapping
from pathlib import Path

from docagent import cache
from docagent.errors import MissingDependencyError
from docagent.languages.outside import find_program, run_outside
from docagent.languages.typescript.api.files import package_of

log = logging.getLogger(__name__)

_VERSION_RANGE = re.compile(r"(?!\.)[\w\s.^~<>=|*+-]*(?<!\.tgz)(?<!\.tar)(?<!\.gz)")
_OLDEST_NODE = (20, 6)  # The first with `module.register`.
_SAFE_FLAGS = (
    *("--ignore-scripts", "--no-bin-links", "--no-audit", "--no-fund", "--no-update-notifier", "--no-global"),
    # Packages come from the registry alone. An npm without the `allow` options is at least left without git.
    *("--allow-git=none", "--allow-remote=none", "--allow-file=none", "--allow-directory=none", "--git=no-git"),
    *("--legacy-peer-deps", "--include=optional", "--no-workspaces", "--loglevel=error"),
)


def program(name: str, root: Path) -> Path:
    if not (found := find_program(name, root)):
        raise MissingDependencyError(
            f"This package needs `{name}`, which is not on PATH. Install Node.js 20.6 or newer, with npm."
        )
    return found


def node(root: Path) -> tuple[Path, int]:
    """Node itself and its version, where PATH may hold only a shim. Asked away from the repository's settings."""
    on_path = program("node", root)
    answer = run_outside([on_path, "-p", "process.version + ' ' + process.execPath"]).stdout
    found = re.match(r"v(\d+)\.(\d+)\S* (.*)", answer)
    if found and (int(found[1]), int(found[2])) >= _OLDEST_NODE:
        return Path(found[3]), int(found[1])
    raise MissingDependencyError(f"{on_path} is not a working Node.js 20.6 or newer. Put a newer one first on PATH.")


def command_line(node: Path) -> Path | None:
    """The script of the npm that came with this Node."""
    folders = (
        node.parent.parent / "lib/node_modules",
        node.parent / "node_modules",
        node.parent.parent / "share/nodejs",
    )
    return next((script for folder in folders for script in folder.glob("npm/bin/npm-cli.js")), None)


def name_and_version(package: str) -> tuple[str, str]:
    """Of a package as an install line spells it: `@scope/name@^2`."""
    name, _, version = package[1:].partition("@")
    return package[:1] + name, version


def in_project(root: Path, name: str) -> tuple[Path, Path] | None:
    """An installed package and the node_modules that holds it, which in a workspace may lie above the root."""
    for folder in (root, *root.parents):
        modules = folder / "node_modules"
        if (folder / "package.json").is_file() and (modules / name / "package.json").is_file():
            package = (modules / name).resolve()
            # A link may lead to a workspace's store, but never to somewhere that is not an installation.
            stores = (above / "node_modules" for above in (folder, *folder.parents))
            return next(((package, store) for store in stores if package.is_relative_to(store)), None)
    return None


def registry_range(declared: str) -> str | None:
    """None for a git, file or URL dependency. A workspace's package that the checkout lacks is its release."""
    if declared.startswith(("workspace:", "catalog:")):
        return "*"
    return declared if _VERSION_RANGE.fullmatch(declared) else None


def admits(declared: str, version: str) -> bool:
    """False if the range keeps to another major version, whose release readers then get."""
    major = re.fullmatch(r"[\^~=]?((?:0\.)?\d+)[\w.-]*", declared)
    return not major or version in ("", "0.0.0") or version.startswith(f"{major[1]}.")


def downloaded(wanted: Mapping[str, str], root: Path, *, may_install: bool, is_pinned: bool = False) -> Path:
    """A node_modules in the cache with these packages. npm runs there, so it never sees the repository's .npmrc."""
    wanted = {name: version for name, version in sorted(wanted.items()) if package_of(name) == name}
    folder = cache.folder("npm") / cache.digest(wanted)
    names = ", ".join(wanted)

    def write(project: Path) -> None:
        if not may_install:
            raise MissingDependencyError(
                f"Checking examples needs {names} from npm. Run once without --no-install, or install them."
            )
        log.warning("Downloading %s from your npm registry into docagent's cache", names)
        (project / "package.json").write_text(json.dumps({"private": True, "dependencies": wanted}), encoding="utf-8")
        done = run_outside([program("npm", root), "install", "--prefix", project, *_SAFE_FLAGS], project)
        if done.returncode:
            code = re.search(r"\bcode (\w+)", done.stderr)
            failure = code[1] if code else f"exit status {done.returncode}"
            raise MissingDependencyError(
                f"npm could not download {names}: {failure}\nRun `npm install` in the project, or pass --no-run."
            )

    filled = cache.fill(folder, write) if is_pinned else cache.fetch(folder, write, may_download=may_install)
    return filled / "node_modules"
