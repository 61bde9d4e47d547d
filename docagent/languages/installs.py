"""Commands that set up the reader's machine. They are never run, but the package that they name is checked."""

import re
from difflib import SequenceMatcher

from docagent.languages.api import Manifest

_INSTALL = re.compile(
    r"""(?:^|[;&|]|\bsudo)\s*(?:\S*(?:python[\d.]*|py)(?:\ -[\d.]+)?\ -m\ |uv\ )?
    (?:(?:pip[\d.]*|pipx|pipenv|tool|poetry|pdm|rye|pixi|conda|mamba|npm|pnpm|yarn|bun|deno|cargo|go|gem)
        \ (?:install|add|i|get|ci|inject)|uv\ add)
    (?=\s|$)(?P<packages>[^;&|\n]*)""",
    re.VERBOSE | re.MULTILINE,
)
_OTHER_SETUP = re.compile(
    r"""(?:^|[;&|])\s*(?:sudo|apt|apt-get|dnf|yum|brew|virtualenv|deactivate|uv\ (?:venv|init|sync|lock)
    |(?:npm|pnpm|yarn|bun|poetry)\ init|conda\ \w+|\S+(?:\ -[\d.]+)?\ -m\ venv|(?:source\ |\.\ )?\S*[/\\]activate\S*)
    (?:\s|$)""",
    re.VERBOSE,
)
_NAME = re.compile(r"(?:npm:)?((?:@[\w.-]+/)?\w[\w.-]*)(?:$|[\[=<>~!@])")
_TAKES_A_VALUE = {"-r", "-c", "-e", "-i", "-f", "-t", "--group", "--extra", "--features", "--python", "--with"}


def is_setup(command: str) -> bool:
    first_line = command.replace("\\\n", " ").partition("\n")[0]
    return bool(_INSTALL.search(first_line) or _OTHER_SETUP.search(first_line))


def install_problem(command: str, manifest: Manifest) -> str:
    """What is wrong, if the command means to install the library and names another package."""
    names = [name for match in _INSTALL.finditer(command.replace("\\\n", " ")) for name in _packages(match["packages"])]
    wanted = _canonical(manifest.name)
    if wanted in map(_canonical, names):
        return ""
    for name in names:
        if _mistaken_for(_canonical(name), wanted, manifest):
            return f"this installs `{name}`, but the package is named `{manifest.name}`"
    return ""


def _packages(arguments: str) -> list[str]:
    words = [word.strip("'\"") for word in arguments.partition("#")[0].split()]
    named = (
        _NAME.match(word) for before, word in zip(["", *words], words, strict=False) if before not in _TAKES_A_VALUE
    )
    return [match[1] for match in named if match]


def _mistaken_for(name: str, wanted: str, manifest: Manifest) -> bool:
    if any(name == _canonical(re.split(r"(?<=\w)[^\w./-]", other)[0]) for other in manifest.dependencies):
        return False
    bare = re.sub(r"^(?:python-|py-?|node-)|-(?:python|py|js)$", "", name)
    if wanted in (bare, name.replace("-", "")) or name in (*map(_canonical, manifest.modules), wanted.split("/")[-1]):
        return True
    plugin = name.startswith(f"{wanted}-") or name.endswith((f"-{wanted}", f"/{wanted}"))
    return not plugin and abs(len(name) - len(wanted)) < 3 and SequenceMatcher(None, name, wanted).ratio() >= 0.8


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
