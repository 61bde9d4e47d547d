"""Fetches modules, outside the sandbox, into a cache of one repository's own.

Go only ever reads a go.mod of docagent's here. The library is a dependency of that, so its `replace` and `toolchain`
lines and its go.work count for nothing, just as they do for its users.
"""

import json
import logging
import os
import re
import shutil
import tempfile
import time
import zipfile
from collections.abc import Collection
from datetime import date
from functools import cache as memoized
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from docagent import cache
from docagent.errors import InputError, MissingDependencyError
from docagent.languages.go.api.manifest import MODULE_PATH, module_files
from docagent.languages.go.names import is_standard
from docagent.languages.outside import find_program, run_outside
from docagent.repo import Repo

_OLDEST = (1, 24)  # The first with GOCACHEPROG.
_KEPT_SECONDS = 3600  # Another run may still be using the library as it was.
_SETTINGS = {"GOTOOLCHAIN": "local", "GOWORK": "off", "GO111MODULE": "on", "GOFLAGS": "-modcacherw"}
_FIT_FOR_A_MODULE = re.compile(r"[\w !#$%&()+,./=@\[\]^{}~-]*[^.]")


class Requirements(NamedTuple):
    go_mod: str
    go_sum: str

    @property
    def files(self) -> dict[str, str]:
        return {"go.mod": self.go_mod, "go.sum": self.go_sum}

    @property
    def versions(self) -> dict[str, str]:
        return dict(re.findall(rf"(?m)^(?:require)?[ \t]+({MODULE_PATH}) (v\S+)", self.go_mod))


def find_go(root: Path) -> dict[str, str]:
    """The settings of the user's Go."""
    remedy = "Install Go 1.24 or newer from https://go.dev/dl, or use --no-run to check only the library's names."
    if not (program := find_program("go", root)):
        raise MissingDependencyError(f"Examples need Go, and there is no `go` on the PATH.\n{remedy}")
    names = ("GOROOT", "GOVERSION", "GOPROXY", "GONOSUMDB", "GOMODCACHE")
    done = run_outside([program, "env", "-json", *names], env=_SETTINGS)
    settings: dict[str, str] = {} if done.returncode else json.loads(done.stdout)
    if tuple(map(int, re.findall(r"\d+", settings.get("GOVERSION", ""))[:2])) < _OLDEST:
        raise MissingDependencyError(f"{program} is too old, or does not work. {done.stderr.strip()}\n{remedy}")
    return settings


class Modules:
    def __init__(self, repo: Repo, copy: Path, path: str, go: dict[str, str], *, may_fetch: bool) -> None:
        self.path, self._root, self._copy, self._go = path, repo.root, copy, go
        self.folder = cache.repo_folder(repo.root) / "go-modules"
        self._files = self._published(repo)
        contents = sha256(b"".join(name.encode() + (copy / name).read_bytes() for name in self._files))
        major = re.search(r"(?:/|^gopkg\.in/.*\.)v(\d+)$", path)
        # It outranks every release, so that a dependency which requires the library gets this copy too.
        self.version = f"v{major[1] if major else 1}.9999.{int(contents.hexdigest()[:12], 16)}"
        self.library = self.folder / f"{escaped(path)}@{self.version}"
        # Without "direct", which would let the repository choose a server by naming a module on it.
        proxies = [each for each in re.split("[,|]", go["GOPROXY"]) if "/" in each and may_fetch]
        self._env = _SETTINGS | {
            "GOPROXY": "|".join([*proxies, Path(go["GOMODCACHE"], "cache", "download").as_uri()]),
            "GONOSUMDB": f"{go['GONOSUMDB']},{path}" if may_fetch else "*",
            "GOMODCACHE": str(self.folder),
            **({} if may_fetch else {"GONOPROXY": "none"}),
        }
        self.remedy = (
            "Check the name, and that GOPROXY is a proxy that has it" if may_fetch else "Leave out --no-install"
        )
        self.shortfalls: list[InputError] = []
        self.require = memoized(self._require)
        with self._lock():
            if cache.load(self._root, "go-module-files") != self._inventory():
                shutil.rmtree(self.folder, ignore_errors=True)
                cache.store(self._root, "go-requirements", {})

    def _require(self, named: tuple[str, ...], imports: tuple[str, ...]) -> Requirements:
        """After `go get` of the `named`, and `go mod tidy` in a program with these imports, of which any may fail."""
        key = self.version, self._go["GOVERSION"], date.today().isocalendar()[:2]
        with self._lock():
            known: dict[object, Requirements] = cache.load(self._root, "go-requirements", key) or {}
            if (named, imports) in known:
                return known[named, imports]
            try:
                self._publish()
                with tempfile.TemporaryDirectory() as folder:
                    found, complaints = self._fetch(Path(folder), named, imports)
            finally:
                cache.store(self._root, "go-module-files", self._inventory())
            if complaints:
                self.shortfalls.append(MissingDependencyError(complaints))
            else:
                cache.store(self._root, "go-requirements", known | {(named, imports): found}, key)
            return found

    def _fetch(self, folder: Path, named: Collection[str], imports: Collection[str]) -> tuple[Requirements, str]:
        def go(*arguments: str) -> str:
            done = run_outside([f"{self._go['GOROOT']}/bin/go", *arguments], folder, self._env)
            said = re.sub(r"(?m)^go: (?:downloading|finding|found|added|upgraded|warning).*\n", "", done.stderr).strip()
            if done.returncode or "requires go >=" in said:
                said = " ".join(said.replace(f"@{self.version}", "").split())[:500]
                remedy = "Install a newer Go" if "requires go" in said else self.remedy
                raise MissingDependencyError(f"Cannot fetch Go modules: {said}\n{remedy}, or use --no-run.")
            return said

        logging.getLogger(__name__).info("Fetching Go modules")
        paths = sorted({*imports, *(each.partition("@")[0].removesuffix("/...") for each in named)})
        (folder / "main.go").write_text("package main\n" + "".join(f'import _ "{path}"\n' for path in paths))
        if (self._copy / "go.sum").is_file():
            shutil.copy(self._copy / "go.sum", folder)
        go("mod", "init", "example")
        go("mod", "edit", f"-require={self.path}@{self.version}")
        getting = [("get", *named)] if named else []  # Twice, since tidying drops a module whose root is no package.
        complaints = [go(*step) for step in (*getting, ("mod", "tidy", "-e"), *getting, ("mod", "download"))]
        texts = (file.read_text() if file.exists() else "" for file in (folder / "go.mod", folder / "go.sum"))
        return Requirements(*texts), "".join(complaints)

    def _published(self, repo: Repo) -> list[str]:
        """A change to a page does not make a new version, unless the code may embed it."""
        fit = (name for name in module_files(repo.files) if _FIT_FOR_A_MODULE.fullmatch(name))
        files = [name for name in {name.lower(): name for name in fit}.values() if (self._copy / name).is_file()]
        embeds = any(b"//go:embed" in (self._copy / name).read_bytes() for name in files if name.endswith(".go"))
        return [name for name in files if embeds or not name.endswith(".md")]

    def _publish(self) -> None:
        """Leaves the library where Go keeps its downloads."""
        downloads = self.folder / "cache" / "download" / escaped(self.path) / "@v"
        downloads.mkdir(parents=True, exist_ok=True)
        for archive in downloads.glob("v*.9999.*.zip"):
            if archive.stem != self.version and archive.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(self.folder / f"{escaped(self.path)}@{archive.stem}", ignore_errors=True)
                archive.unlink()
        if not (target := downloads / f"{self.version}.zip").exists():
            go_mod = (self._copy / "go.mod").read_bytes() if "go.mod" in self._files else f"module {self.path}".encode()
            target.with_suffix(".mod").write_bytes(go_mod)
            target.with_suffix(".info").write_text(json.dumps({"Version": self.version}))
            with zipfile.ZipFile(target, "w", strict_timestamps=False) as module:
                for name in self._files:
                    module.write(self._copy / name, f"{self.path}@{self.version}/{name}")

    def _inventory(self) -> str:
        """Go trusts its cache, so one that has lost or gained anything is fetched again."""
        files = (Path(folder, name) for folder, _, names in os.walk(self.folder) for name in names)
        return cache.digest(sorted((file.name, file.lstat().st_size) for file in files))

    def _lock(self) -> FileLock:
        return FileLock(self.folder.with_suffix(".lock"))


def escaped(path: str) -> str:
    """As a module cache and a proxy spell it."""
    return re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", path)


def is_fetchable(package: str) -> bool:
    return bool(re.fullmatch(rf"{MODULE_PATH}(?:/\.\.\.)?(?:@[\w.+-]+)?", package)) and not is_standard(package)
