"""Downloads crates by name, outside the sandbox. Cargo sees only docagent's manifests there, and builds nothing."""

import json
import logging
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from docagent import cache
from docagent.errors import MissingDependencyError
from docagent.languages.outside import run_outside
from docagent.languages.rust.api.manifest import FILE, Crate
from docagent.languages.rust.toolchain import manifests
from docagent.languages.rust.toolchain.compiler import Compiler
from docagent.languages.rust.toolchain.manifests import Wanted
from docagent.repo.secrets import mask

_CHECKSUMS = ".cargo-checksum.json"
_SETTINGS = {"CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS": "fallback", "CARGO_TERM_COLOR": "never"}


def store() -> Path:
    """It holds crates as the registry serves them, so all repositories share it."""
    return cache.folder("cargo", "crates")


def fetched(
    compiler: Compiler, wanted: Sequence[Wanted], local: Mapping[str, Crate], *, may_install: bool
) -> dict[str, Path]:
    """The folder of each crate that these need, by its name and version."""
    project = manifests.app(wanted, compiler.edition, local)
    project["patch"] = {"crates-io": {name: {"path": f"local/{name}"} for name in local}}
    needs = {f"local/{name}": manifests.needs_of(crate) for name, crate in local.items()}
    files = {folder: manifests.as_toml(each | {"lib": {"path": "lib.rs"}}) for folder, each in needs.items()}
    files["."] = manifests.as_toml(project)
    request = cache.folder("cargo", "requests") / cache.digest(files, compiler.version)

    def write(folder: Path) -> None:
        for name, text in files.items():
            (folder / name).mkdir(parents=True, exist_ok=True)
            (folder / name / FILE).write_text(text, encoding="utf-8")
            (folder / name / "lib.rs").touch()
        names = {each.name for each in wanted}.union(*(each.always_needs for each in local.values()))
        _vendor(compiler, folder, ", ".join(sorted(names - set(local))), may_install)
        crates = {each.name: _stored(each).name for each in sorted(folder.glob("vendor/*"))}
        shutil.rmtree(folder / "vendor", ignore_errors=True)
        (folder / "crates.json").write_text(json.dumps(crates))

    def listed() -> dict[str, Path]:
        answer = cache.fetch(request, write, may_download=may_install)
        crates = json.loads((answer / "crates.json").read_text())
        return {name: store() / folder for name, folder in crates.items()}

    found = listed()
    if all(map(cache.is_whole, found.values())):
        return found
    for each in request.parent.glob(f"{request.name}*"):
        shutil.rmtree(each, ignore_errors=True)
    return listed()


def _stored(crate: Path) -> Path:
    target = store() / cache.digest(crate.name, (crate / _CHECKSUMS).read_bytes())

    def write(folder: Path) -> None:
        shutil.copytree(crate, folder, dirs_exist_ok=True)

    return cache.fill(target, write)


def _vendor(compiler: Compiler, project: Path, names: str, may_install: bool) -> None:
    if names and may_install:
        logging.getLogger(__name__).warning("Downloading %s from your Cargo registry into docagent's cache", names)
    flags = ["--versioned-dirs", "--respect-source-config", *([] if may_install else ["--offline"])]
    argv = [str(compiler.cargo), "vendor", *flags, "--manifest-path", str(project / FILE), str(project / "vendor")]
    done = run_outside(argv, env=_SETTINGS)
    if done.returncode:
        # Its most exact line: an unknown feature, else the last cause.
        reasons = re.findall(r".* does not have (?:that|these) feature.*", done.stderr)
        reasons = reasons or re.findall(r"(?m)^(?:error: |Caused by:\s+)(.*)", done.stderr)
        reason = mask(reasons[-1].strip()) if reasons else "it gave no reason"
        remedy = "Mend that, or pass --no-run." if may_install else "Run once without --no-install."
        raise MissingDependencyError(f"Cargo could not fetch the crates that the examples need: {reason}\n{remedy}")
