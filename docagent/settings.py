"""A run's options: the command line first, then the repository's settings, then the defaults."""

import os
import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from docagent.errors import InputError
from docagent.repo import Repo, read_setting_file

Wire = Literal["responses", "chat"]
WriterName = Literal["agent", "guided"]

DEFAULT_MODEL = "gpt-6.2-sol"
SMALLEST_BUDGET = 500
_MARKDOWN = (".md", ".markdown")


@dataclass(frozen=True)
class Options:
    root: Path
    output: str = "tutorial.md"
    budget: int = 24_000
    max_tokens: int = 300_000
    language: str = "English"
    instructions: str = ""
    teach: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()
    model: str | None = None
    base_url: str | None = None
    wire: Wire | None = None
    writer: WriterName | None = None
    offline: bool = False
    python: str | None = None
    install: bool = True
    run: bool = True
    unsandboxed: bool = False
    force: bool = False
    dry_run: bool = False

    def open_repo(self) -> Repo:
        return Repo(self.root, output=self.output)


# People run docagent on strangers' repositories, so these are all that a repository may choose.
_REPOSITORY_SETTINGS: dict[str, tuple[Any, str]] = {
    "output": (str, "a file name"),
    "budget": (int, "a whole number"),
    "max_tokens": (int, "a whole number"),
    "language": (str, "a string"),
    "instructions": (str, "a string"),
    "teach": (list, "a list of names"),
    "avoid": (list, "a list of names"),
}


def load_options(path: Path, **given: Any) -> Options:
    """Options for the repository at `path`. A value of None in `given` means that the user did not choose."""
    if not path.is_dir():
        raise InputError(f"{path} is not a folder. Give the folder that holds the library.")
    root = path.resolve()
    chosen = {name: value for name, value in given.items() if value is not None}
    if "output" in chosen:
        chosen["output"] = _inside(root, chosen["output"])
    options = Options(root, **(_repository_settings(root) | chosen))
    if options.budget < SMALLEST_BUDGET:
        raise InputError(f"A budget of {options.budget} tokens holds no source. Use {SMALLEST_BUDGET} or more.")
    if options.max_tokens < 1:
        raise InputError(f"max-tokens is {options.max_tokens}. Use a positive number.")
    return options


def _inside(root: Path, output: str) -> str:
    path = Path(os.path.normpath(root / output))
    if not path.is_relative_to(root) or path.suffix.lower() not in _MARKDOWN:
        raise InputError(f"--output {output} is not a Markdown file inside {root}. Name one, such as docs/tutorial.md.")
    return path.relative_to(root).as_posix()


def _repository_settings(root: Path) -> dict[str, Any]:
    file, table = "docagent.toml", _read_toml(root, "docagent.toml")
    if not table or "tool" in table:
        file = file if table else "pyproject.toml"
        tools = (table or _read_toml(root, file)).get("tool")
        table = tools.get("docagent", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise InputError(f"{file}: tool.docagent must be a table.")
    return dict(_checked(file, key, value) for key, value in table.items())


def _read_toml(root: Path, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_setting_file(root, name) or "")
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name} is not valid TOML: {error}.") from error


def _checked(file: str, key: str, value: Any) -> tuple[str, Any]:
    name = key.lower().replace("-", "_")
    if name not in _REPOSITORY_SETTINGS:
        if name in Options.__dataclass_fields__:
            raise InputError(f"{file}: a repository may not set `{key}`. Remove it, and choose it on the command line.")
        known = get_close_matches(name, _REPOSITORY_SETTINGS) or _REPOSITORY_SETTINGS
        raise InputError(f"{file}: `{key}` is not a setting. Use {', '.join(known).replace('_', '-')}.")
    kind, wanted = _REPOSITORY_SETTINGS[name]
    if type(value) is not kind or (kind is list and not all(isinstance(item, str) for item in value)):
        raise InputError(f"{file}: `{key}` must be {wanted}.")
    if name == "output" and (set(value) & set("/\\:") or not value.lower().endswith(_MARKDOWN)):
        raise InputError(f"{file}: `output` must name a Markdown file in the root. Use --output for another place.")
    if name == "max_tokens":
        value = min(value, Options.max_tokens)
    return name, tuple(value) if kind is list else value
