"""Runs Go in the sandbox, and keeps what it compiled.

A run can only read what is kept, and adds to a build cache of its own. Entries are kept only from runs that execute
nothing but the compiler. Repositories share those of the standard library, which is built apart.
"""

import json
import logging
import re
import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from threading import Lock

from filelock import FileLock

from docagent import cache
from docagent.languages.compiled import C_FILES, PROGRAM, Compiled, Programs, run_among, write_program
from docagent.languages.go.modules import Modules, Requirements, escaped
from docagent.sandbox import Result, Sandbox, reader_python

FOR_TESTS = ("testing", "testing/internal/testdeps")

_RUNTIME = Path(__file__).with_name("runtime")
_QUICK = "-gcflags=all=-dwarf=false -ldflags=-s"  # Nothing here is debugged.
_BUILD_SECONDS = 900
_MOST_ENTRIES = 5000  # Each edit to a library adds some, so its cache is started again at this size.
_READS_THE_CLOCK = re.compile(r"^func Now\(\) Time \{\n\tsec, nsec, mono := \w+\(\)", re.M)
_EMPTY_MODULE = Requirements("module example\n", "")


class Compiler:
    def __init__(self, sandbox: Sandbox, modules: Modules, go: dict[str, str]) -> None:
        self._sandbox, self._modules, self.root = sandbox, modules, Path(go["GOROOT"])
        self.tools = sandbox.tools / "go"
        for name in ("go", "tool", "build_cache.py"):
            write_program(self.tools / name, (_RUNTIME / name).read_bytes())
        clock = (_RUNTIME / "clock.go").read_text()
        build = cache.digest(go["GOROOT"], go["GOVERSION"], _QUICK, clock, shutil.which("gcc"))
        self._shared, self._own = cache.folder("go", build), modules.folder.with_name(f"go-builds-{build}")
        for folder in (self._own, modules.folder):
            folder.mkdir(exist_ok=True)
        sandbox.allow(self.root, self._shared, self._own, modules.folder, *C_FILES)
        self._writing, self._programs = Lock(), Programs(sandbox)
        # Go insists on these folders even when it keeps nothing there, and making them for every run is slow.
        for number in range(256):
            (self._shared / "unused" / f"{number:02x}").mkdir(parents=True, exist_ok=True)
        self.flags = f"{_QUICK} -overlay={self._movable_clock()}"

    def env(self, requirements: Requirements, *, standard_only: bool = False) -> dict[str, str]:
        """With a proxy that knows of just these versions, which are in the module cache already."""
        proxy = self.tools / cache.digest(requirements)
        files = requirements.files
        for path, version in requirements.versions.items():
            files[f"{escaped(path)}/@v/list"] = version
            files[f"{escaped(path)}/@latest"] = json.dumps({"Version": version})
        with self._writing:
            for name, text in () if proxy.exists() else files.items():
                (proxy / name).parent.mkdir(parents=True, exist_ok=True)
                (proxy / name).write_text(text)
        layers = [self._shared] if standard_only else [self._shared, self._own]
        build_cache = [reader_python(), "-I", "-S", self.tools / "build_cache.py", *layers]
        return {
            "GOCACHE": str(self._shared / "unused"),
            "GOCACHEPROG": " ".join(f'"{word}"' for word in build_cache),
            "GOROOT": str(self.root),
            "GOMODCACHE": str(self._modules.folder),
            "GOPROXY": proxy.as_uri(),
            "DOCAGENT_REQUIREMENTS": str(proxy),
            "GOSUMDB": "off",
            "GOTOOLCHAIN": "local",
            "GOFLAGS": self.flags,
        }

    def prepare(self, requirements: Requirements, imports: Collection[str], *, for_tests: bool = False) -> str:
        """Compiles these packages, unless an earlier run did. Returns the compiler's complaints."""
        imports = sorted({*imports, "runtime", *(FOR_TESTS if for_tests else ())})
        if all(self._receipt(self._own, requirements, each, for_tests).exists() for each in imports):
            return ""
        listing = ["list", "-e", "-deps", "-f", "{{if .Standard}}standard {{.ImportPath}}{{end}}", *imports]
        standard = re.findall(r"(?m)^standard (\S+)$", self.go(listing, requirements).output)
        self._keep(self._shared, _EMPTY_MODULE, standard, for_tests)
        return self._keep(self._own, requirements, imports, for_tests)

    def go(
        self,
        arguments: Sequence[str],
        requirements: Requirements,
        files: Mapping[str, str] = {},
        keep: Path | None = None,
    ) -> Result:
        """Runs a command in a new module. What it compiles is added to the cache `keep`."""
        argv = [str(self.root / "bin" / "go"), *arguments]
        env = self.env(requirements, standard_only=keep == self._shared)
        folder, result = run_among(self._sandbox, {**requirements.files, **files}, argv, env, _BUILD_SECONDS)
        if keep and not result.stopped:
            for entry in (each for each in folder.parent.glob(".compiled/*") if not each.is_symlink()):
                shutil.move(entry, keep / entry.name)  # One that is cut short has the wrong size, and is not used.
        return result

    def program(self, files: Mapping[str, str], requirements: Requirements, *, is_test: bool) -> Compiled:
        command = ["test", "-c", "-vet=off"] if is_test else ["build"]
        argv = [str(self.root / "bin" / "go"), *command, "-o", PROGRAM]
        return self._programs.compiled({**requirements.files, **files}, argv, self.env(requirements))

    def _keep(self, layer: Path, requirements: Requirements, packages: Sequence[str], for_tests: bool) -> str:
        with FileLock(layer.with_suffix(".lock")):
            if layer == self._own and len(old := list(layer.iterdir())) > _MOST_ENTRIES:
                for entry in old:
                    entry.unlink()
            receipts = [self._receipt(layer, requirements, each, for_tests) for each in packages]
            if all(receipt.exists() for receipt in receipts):
                return ""
            logging.getLogger(__name__).info("Compiling Go packages")
            result = self.go(["build", "--", *packages], requirements, keep=layer)
            if for_tests:  # `go test` vets every dependency. With -exec, the test itself is not run.
                importable = (each for each in packages if not re.search(r"(?:^|/)(?:internal|vendor)\b", each))
                test = "package example\n" + "".join(f'import _ "{each}"\n' for each in importable)
                self.go(["test", "-exec=true", "."], requirements, {"example_test.go": test}, keep=layer)
            for receipt in () if result.exit_code or result.stopped else receipts:
                receipt.touch()
            return result.stopped or (result.output if result.exit_code else "")

    def _receipt(self, layer: Path, requirements: Requirements, package: str, for_tests: bool) -> Path:
        return layer / f"{cache.digest(requirements.go_mod, package, for_tests)}.built"

    def _movable_clock(self) -> Path:
        """An overlay that makes `time.Now` follow DOCAGENT_SHIFT."""
        package, changed = self.root / "src" / "time", self.tools / "time.go"
        original = (package / "time.go").read_text(encoding="utf-8")
        changed.write_text(_READS_THE_CLOCK.sub(r"\g<0>; sec += docagentShift", original), encoding="utf-8")
        added = shutil.copy(_RUNTIME / "clock.go", self.tools)
        replaced = {str(package / "time.go"): str(changed), str(package / "docagent.go"): str(added)}
        (overlay := self.tools / "overlay.json").write_text(json.dumps({"Replace": replaced}))
        return overlay
