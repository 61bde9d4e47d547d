"""The little of this machine that a sandboxed program is shown."""

import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from docagent.sandbox.jobs import COLUMNS, LINES

_SEARCH_PATH = ["/usr/bin", "/bin"] if os.name == "posix" else []
_PROGRAMS = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/libexec /usr/share /usr/local/lib /usr/local/lib64 /nix/store
"""
_HOMEBREW = [
    f"{prefix}/{folder}"
    for prefix in ("/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew")
    for folder in ("Cellar", "opt", "lib", "etc/openssl@3/openssl.cnf")
]
# One by one, since /etc also holds private keys and registry passwords.
_SETTINGS = """
    /etc/ld.so.cache /etc/localtime /etc/mime.types /etc/os-release /etc/fonts /etc/ssl/openssl.cnf /etc/ssl/certs
    /etc/ssl/cert.pem /etc/pki/tls/openssl.cnf /etc/pki/ca-trust/extracted /etc/crypto-policies
    /etc/apache2/mime.types /etc/httpd/conf/mime.types /dev/random /dev/urandom
    /etc/hosts /etc/nsswitch.conf /etc/services /etc/protocols
"""
# joblib counts the cores by the second row, and fails if a file there exists but cannot be read.
_LINUX = """
    /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu
    /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us /sys/fs/cgroup/cpu/cpu.cfs_period_us
"""
_MACOS = "/System/Library /System/Volumes/Preboot/Cryptexes /private/var/db/dyld /private/var/db/timezone /var/select"


def reader_python() -> Path:
    """docagent's own interpreter, outside its virtual environment. Every sandbox can run it, with `-I -S`."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def system_paths(private: Sequence[Path] = ()) -> list[str]:
    """Stock programs, libraries and data, and `reader_python`. A private folder that lies among them is left out."""
    names = [*f"{_PROGRAMS} {_SETTINGS} {_MACOS if sys.platform == 'darwin' else _LINUX}".split(), *_HOMEBREW]
    present = [path for path in (*map(Path, names), *_python_files()) if os.access(path, os.R_OK)]
    granted: list[str] = []
    for path in present:
        parts = list(_around(path.resolve(), private))
        granted += spellings(path) if parts == [path.resolve()] else map(str, parts)
    return list(dict.fromkeys(granted))


def spellings(path: Path) -> list[str]:
    """Seatbelt goes by name, so it needs a link granted as well as its target."""
    return [str(path.resolve()), str(path.absolute())] if sys.platform == "darwin" else [str(path.resolve())]


def _python_files() -> list[Path]:
    """Not the whole prefix, which may be ~/.local or hold the user's projects."""
    prefix = Path(sys.base_prefix)
    shared_libraries = [path for path in prefix.glob("lib/lib*") if ".so" in path.suffixes or path.suffix == ".dylib"]
    if prefix in (Path("/usr"), Path("/usr/local")):  # They are granted already, and there may be thousands.
        shared_libraries = []
    framework = [prefix / "Python", prefix / "Resources"]
    outside_venv = {"platbase": sys.base_exec_prefix}
    standard_library = [Path(sysconfig.get_path(part, vars=outside_venv)) for part in ("stdlib", "platstdlib")]
    return [reader_python(), *standard_library, *shared_libraries, *framework]


def _around(path: Path, private: Sequence[Path]) -> Iterator[Path]:
    if not any(folder.is_relative_to(path) for folder in private):
        yield path
    elif path not in private:
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _around(child, private)


def environment(home: Path, extra: Mapping[str, str]) -> dict[str, str]:
    """The same on every machine, so that examples print the same."""
    locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    fixed = {
        "TZ": "UTC",
        "LANG": locale,
        "LC_ALL": locale,
        "COLUMNS": str(COLUMNS),
        "LINES": str(LINES),
        "NO_COLOR": "1",
        "GIT_CONFIG_NOSYSTEM": "1",  # Git gives up on a settings file that it may not read.
        "USER": "user",
        "LOGNAME": "user",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "PYTHONUNBUFFERED": "1",  # Keeps the two streams in the order printed.
        "PYTHONDONTWRITEBYTECODE": "1",
        "OMP_NUM_THREADS": "1",  # Numerical libraries reserve memory for every core.
        **dict.fromkeys(("HOME", "TMPDIR"), str(home)),
    }
    if sys.platform == "win32":
        fixed |= dict.fromkeys(("USERPROFILE", "TEMP", "TMP"), str(home)) | {"SYSTEMROOT": os.environ["SYSTEMROOT"]}
    return {**fixed, **extra, "PATH": os.pathsep.join([*filter(None, [extra.get("PATH")]), *_SEARCH_PATH])}
