"""Finds the user's Rust toolchain, and says how it runs in the sandbox."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from docagent.errors import MissingDependencyError
from docagent.languages.compiled import C_FILES
from docagent.languages.outside import find_program, run_outside

_OLDEST, _FIRST_WITH_2024 = 75, 85


class Compiler(NamedTuple):
    cargo: Path
    home: Path  # Its sysroot.
    version: str

    @property
    def edition(self) -> str:
        """The one that `cargo new` gives a reader."""
        return "2024" if int(self.version.split(".")[1]) >= _FIRST_WITH_2024 else "2021"

    @property
    def files(self) -> list[Path]:
        return [self.cargo, *(self.home / name for name in ("bin", "lib", "libexec")), *C_FILES]

    @property
    def env(self) -> dict[str, str]:
        jobs = {name: os.environ[name] for name in ["CARGO_BUILD_JOBS"] if name in os.environ}
        return jobs | {
            "PATH": os.pathsep.join([str(self.home / "bin"), str(self.cargo.parent)]),
            "CARGO_NET_OFFLINE": "true",
            "CARGO_CARGO_NEW_VCS": "none",  # Its git library stops at the /etc/gitconfig that it may not read.
            "CARGO_INCREMENTAL": "0",
            "CARGO_PROFILE_DEV_DEBUG": "0",
            "RUST_TEST_THREADS": "1",  # Keeps tests in one order.
        }


def find_compiler(repository: Path) -> Compiler:
    rustc, cargo = find_program("rustc", repository), find_program("cargo", repository)
    if rustc and cargo:
        home = run_outside([rustc, "--print", "sysroot"]).stdout.strip()
        version = re.match(r"rustc (1\.(\d+)\..*)", run_outside([rustc, "-V"]).stdout)
        if version and int(version[2]) >= _OLDEST:
            own = shutil.which("cargo", path=Path(home, "bin"))  # PATH may hold only rustup's stand-in.
            return Compiler(Path(own or cargo), Path(home), version[1])
    raise MissingDependencyError(
        f"Running this crate's examples needs Rust 1.{_OLDEST} or newer, with cargo, on PATH.\n"
        "Install it from https://rustup.rs, or pass --no-run."
    )
