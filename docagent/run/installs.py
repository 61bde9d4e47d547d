"""Commands that set up the reader's machine. docagent does that itself, and fetches the packages that they name."""

import re
import shlex
from collections.abc import Collection
from contextlib import suppress

PROJECT_FILE = "pyproject.toml"

_INSTALL = re.compile(
    r"""\s*(?:sudo\s+)?(?:\S*(?:python[\d.]*|py)(?:\ -[\d.]+)?\ -m\ |uv\ (?=pip|tool)|\S*/bin/)?
    (?P<installer>pip(?=[\d.]*\ )|pipx|pipenv|tool|uv|poetry|pdm|rye|pixi|conda|mamba
        |npm|pnpm|yarn|bun|deno|cargo|go|gem)
    [\d.]*\ (?:install|add|i|get|ci|inject)(?=\s|$)(?P<arguments>.*)""",
    re.VERBOSE,
)
_OTHER_SETUP = re.compile(
    r"""\s*(?:sudo|apt|apt-get|dnf|yum|brew|virtualenv|deactivate|uv\ (?:venv|sync|lock)|poetry\ (?:init|shell)
    |conda\ \w+|\S+(?:\ -[\d.]+)?\ -m\ venv|(?:source\ |\.\ )?\S*[/\\][aA]ctivate\S*)(?:\s|$)""",
    re.VERBOSE,
)
_NEW_PROJECT = re.compile(r"\s*uv init(?: --[\w-]+)*(?: (?P<folder>\w[\w.-]*))?")
# The examples' own environment is always active.
_IN_ENVIRONMENT = re.compile(r"^(\s*)(?:(?:uv|poetry|pdm|pipenv) run (?!-)|(?:\./)?\.?v?env/bin/)")
_SEPARATOR = re.compile(r"""("(?:\\.|[^"\\])*"|'[^']*'|\\.)|(&&|\|\||;)""", re.DOTALL)
_PACKAGE = re.compile(r"(?:@[\w.-]+/)?\w[\w./-]*(?:\[[\w, ./+-]*\])?(?:[=<>~!@][\w.*^~<>=!,+-]*)?")
_TAKES_FOLDERS = {"pip", "pipx", "tool"}
_FOLDER = re.compile(
    r"""(?<!-r)(?<!-c)(?P<editable>\ -e|\ --editable)?\ ["']?(?P<folder>(?(editable)[\w./-]+|\.[\w./-]*))
    (?<!\.whl)(?<!\.gz)(?P<extras>\[.*?\])?["']?(?=\s|$)""",
    re.VERBOSE,
)
_TAKES_A_VALUE = {
    *("-r", "-c", "-e", "-i", "-f", "-t", "-F", "--group", "--extra", "--features", "--python", "--with"),
    *("--index-url", "--extra-index-url", "--registry", "--git", "--path", "--rename"),
}
# These also write the reader's manifest, which a build reads, so the toolchain carries them out.
_EDITS_MANIFEST = {"cargo", "go"}


def is_setup(command: str) -> bool:
    """Whether there is nothing else in it."""
    return all(_INSTALL.match(part) or _OTHER_SETUP.match(part) for part in _parts(command)[::2])


def without_setup(command: str, *, has_project: bool = False) -> str:
    """What is left to run, or "". If the reader `has_project`, the toolchain's stand-in installs that."""
    if "<<" in command:
        return command
    parts = _parts(command)
    parts[::2] = ((has_project and _project_install(part)) or _stand_in(part) for part in parts[::2])
    return "" if all(part == " : " for part in parts[::2]) else "".join(parts)


def packages_in(command: str, installers: Collection[str] | None = None) -> list[str]:
    """Those that are given by name, as they are spelt there."""
    packages = []
    for install in filter(None, map(_INSTALL.match, _parts(command)[::2])):
        # `cargo install` brings a program, which no example can import.
        is_program = install["installer"] in _EDITS_MANIFEST and " install" in install[0]
        if installers is None or (install["installer"] in installers and not is_program):
            with suppress(ValueError):
                words = shlex.split(install["arguments"], comments=True)
                named = (
                    word for before, word in zip(["", *words], words, strict=False) if before not in _TAKES_A_VALUE
                )
                packages += _with_features([word for word in named if _PACKAGE.fullmatch(word.replace(" ", ""))], words)
    is_a_path = "/" if installers and "pip" in installers else "\0"
    return [
        package for package in packages if is_a_path not in package and not package.endswith((".whl", ".gz", ".tgz"))
    ]


def project_extras(command: str) -> list[str] | None:
    """Those with which it installs a project from its folder. None if it installs none."""
    found = next(filter(None, map(_own_project, _parts(command)[::2])), None)
    return found and re.findall(r"[\w.-]+", found["extras"] or "")


def _own_project(part: str) -> re.Match[str] | None:
    install = _INSTALL.match(part)
    return _FOLDER.search(install["arguments"]) if install and install["installer"] in _TAKES_FOLDERS else None


def _project_install(part: str) -> str:
    if not (found := _own_project(part)):
        return ""
    return f' "${{DOCAGENT_INSTALL:-:}}" {"-e" if found["editable"] else ""} {found["folder"]} '


def _with_features(packages: list[str], words: list[str]) -> list[str]:
    """Cargo's `--features a,b` in the spelling of Python's extras."""
    given = re.findall(r"(?:--features|-F)[=\0]([^\0]+)", "\0".join(words))
    features = ",".join(re.findall(r"[\w/+-]+", " ".join(given)))
    return [f"{package}[{features}]" for package in packages] if features else packages


def _stand_in(part: str) -> str:
    if install := _INSTALL.match(part):
        return part if install["installer"] in _EDITS_MANIFEST and " install" not in part else " : "
    if project := _NEW_PROJECT.match(part):
        return f" mkdir {project['folder']} " if project["folder"] else " : "
    if _OTHER_SETUP.match(part):
        return " : "
    return (
        re.sub(r"^(\s*)(?=\S+\.py\b)", r"\1python ", bare)
        if (bare := _IN_ENVIRONMENT.sub(r"\1", part)) != part
        else part
    )


def _parts(command: str) -> list[str]:
    """Simple commands, with the signs that join them in between."""
    command, parts, start = command.replace("\\\n", " "), [], 0
    for found in _SEPARATOR.finditer(command):
        if found[2]:
            parts += [command[start : found.start()], found[2]]
            start = found.end()
    return [*parts, command[start:]]
