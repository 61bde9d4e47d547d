"""A run's options: the command line first, then the repository's settings, then the defaults."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from docagent.errors import InputError
from docagent.repo import Repo, read_setting_file
from docagent.repo.names import PAGES, as_saved
from docagent.repo.surroundings import checkout_folders

Wire = Literal["responses", "chat"]
WriterName = Literal["agent", "guided"]

DEFAULT_MODEL = "gpt-6.2-sol"
SMALLEST_BUDGET = 500


@dataclass(frozen=True)
class Options:
    root: Path
    output: str = "tutorial.md"
    budget: int = 24_000
    max_tokens: int = 300_000
    language: str = "English"
    instructions: str = ""
    topic: str = ""  # The one subject that the reading is ranked for.
    translates: str = ""  # The page that this one is a translation of.
    revise: str = ""  # One change to make to the page. It is not remembered.
    teach: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()  # Declared extras that examples need.
    packages: tuple[str, ...] = ()  # Other packages that examples need: "requests", "pytest>=8", "@types/node@22".
    exclude: tuple[str, ...] = ()  # Pages that `check` leaves out, as patterns of a .gitignore.
    model: str | None = None
    base_url: str | None = None
    wire: Wire | None = None
    writer: WriterName | None = None
    review: bool = True
    offline: bool = False
    python: str | None = None
    install: bool = True
    run: bool = True
    unsandboxed: bool = False
    force: bool = False
    dry_run: bool = False
    given: tuple[str, ...] = ()  # The options that the user chose for this run.
    configured: tuple[str, ...] = ()  # Those that the repository's settings hold.
    destination: Path | None = None  # Where pages go, if the root is only a clone of a URL.
    copy_of: tuple[Path, Path] | None = None  # If the root is in a copy of an earlier commit: its top, and the user's.

    @property
    def pages_root(self) -> Path:
        return self.destination or self.root

    @property
    def installed_root(self) -> Path:
        """The folder whose installed packages and built files serve the root."""
        return self.copy_of[1] / self.root.relative_to(self.copy_of[0]) if self.copy_of else self.root

    def open_repo(self) -> Repo:
        return Repo(self.root, output=self.output)


# People run docagent on strangers' repositories, so these are all that a repository may choose.
_REPOSITORY_SETTINGS: dict[str, tuple[Any, str]] = {
    "output": (str, "a file name"),
    "budget": (int, "a whole number"),
    "max_tokens": (int, "a whole number"),
    "language": (str, "a string"),
    "instructions": (str, "a string"),
    "review": (bool, "true or false"),
    "teach": (list, "a list of names"),
    "avoid": (list, "a list of names"),
    "extras": (list, "a list of names"),
    "packages": (list, "a list of names"),
    "exclude": (list, "a list of patterns"),
}

# These reach an installer, which would take anything more as an address, a path or an option.
_NAME = r"[A-Za-z0-9][\w.-]*+"
_ARCHIVE = r".*\.(?:whl|zip|tar|t?[gxl]z|t?bz2?|lzma|zst|egg)(?![\w.-])"
_VERSION = r"\d[\w.*+!-]*+"
_BOUND = rf" *(?:[=!~<>]=|[<>]) *{_VERSION}"
_PYTHON_PACKAGE = rf"{_NAME}(?:\[{_NAME}(?:, ?{_NAME})*\])?(?:{_BOUND}(?:,{_BOUND})*)?"
_NPM_PACKAGE = rf"(?:@{_NAME}/)?{_NAME}(?:@(?:[~^]|[<>]=?)?{_VERSION})?"
_PLAIN_ITEMS = {
    "extras": (_NAME, "the name of an extra"),
    "packages": (rf"(?!{_ARCHIVE})(?:{_PYTHON_PACKAGE}|{_NPM_PACKAGE})", "a package's name with an optional version"),
}
# In the root, or under a docs folder, which may be above the package. No part of the path is hidden.
_PART = r"[^./\\:][^/\\:]*"
_SETTABLE_PAGE = re.compile(rf"(?:(?:\.\./)*(?:{_PART}/)*(?:docs?|documentation|guides?)/(?:{_PART}/)*)?{_PART}", re.I)


def load_options(path: Path, **given: Any) -> Options:
    """Options for the repository at `path`. A value of None in `given` means that the user did not choose."""
    if not path.is_dir():
        raise InputError(f"{path} is not a folder. Give the folder that holds the library.")
    root = path.resolve()
    chosen = {name: value for name, value in given.items() if value is not None}
    configured = _repository_settings(root)
    settings = configured | chosen
    settings["output"] = page_path(root, settings.get("output", Options.output))
    if "translates" in settings:
        settings["translates"] = page_path(root, settings["translates"])
    options = Options(root, given=tuple(chosen), configured=tuple(configured), **settings)
    if options.budget < SMALLEST_BUDGET:
        raise InputError(f"A budget of {options.budget} tokens holds no source. Use {SMALLEST_BUDGET} or more.")
    if options.max_tokens < 1:
        raise InputError(f"max-tokens is {options.max_tokens}. Use a positive number.")
    return options


def page_path(root: Path, name: str) -> str:
    """The page's path from the root. It may lie anywhere in the root's git repository, as in a monorepo's docs."""
    path = Path(os.path.normpath(root / name))
    if path.suffix.lower() not in PAGES:
        raise InputError(f"{name} cannot be a page. Name a file that ends in {', '.join(PAGES)}.")
    # The root may be named through a link, as /tmp is on macOS.
    if top := next((folder for folder in reversed(path.parents) if os.path.realpath(folder) == str(root)), None):
        return as_saved(path).relative_to(top).as_posix()
    checkout = checkout_folders(root)[-1]
    if not path.is_relative_to(checkout) or os.path.realpath(path) != str(path):
        raise InputError(f"{name} is outside {checkout}, or behind a link. Name a page such as docs/tutorial.md.")
    return Path(os.path.relpath(as_saved(path), root)).as_posix()


def _repository_settings(root: Path) -> dict[str, Any]:
    """In docagent.toml, settings stand at the top, or under `[docagent]` or `[tool.docagent]`."""
    file = "docagent.toml"
    if document := _parsed(file, read_setting_file(root, file) or ""):
        tables = [document.pop("docagent", {}), _tool_table(document.pop("tool", {})), document]
    else:
        file = "pyproject.toml"
        text = read_setting_file(root, file) or ""
        # A fault in a file that holds nothing for docagent is no reason to stop.
        tables = [_tool_table(_parsed(file, text).get("tool"))] if "docagent" in text else []
    if not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{file}: `docagent` must be a table. Write [tool.docagent] above the settings.")
    return dict(_checked(file, key, value) for table in tables for key, value in table.items())


def _tool_table(tools: object) -> Any:
    return tools.get("docagent", {}) if isinstance(tools, dict) else {}


def _parsed(file: str, text: str) -> dict[str, Any]:
    if not text:
        return {}
    import tomli  # Unlike tomllib before Python 3.15, it reads TOML 1.1.

    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise InputError(f"{file} is not valid TOML: {error}.") from error


def _checked(file: str, key: str, value: Any) -> tuple[str, Any]:
    name = key.lower().replace("-", "_")
    if name not in _REPOSITORY_SETTINGS:
        if name in Options.__dataclass_fields__:
            raise InputError(f"{file}: a repository may not set `{key}`. Remove it, and choose it on the command line.")
        from difflib import get_close_matches

        known = get_close_matches(name, _REPOSITORY_SETTINGS) or _REPOSITORY_SETTINGS
        raise InputError(f"{file}: `{key}` is not a setting. Use {', '.join(known).replace('_', '-')}.")
    kind, wanted = _REPOSITORY_SETTINGS[name]
    if type(value) is not kind or (kind is list and not all(isinstance(item, str) for item in value)):
        raise InputError(f"{file}: `{key}` must be {wanted}.")
    if name in _PLAIN_ITEMS:
        pattern, wanted = _PLAIN_ITEMS[name]
        for item in value:
            if not re.fullmatch(pattern, item, re.ASCII | re.IGNORECASE):
                raise InputError(
                    f"{file}: {item!r} in `{key}` is not {wanted}. Addresses, paths and options are refused."
                )
    if name == "output" and not _SETTABLE_PAGE.fullmatch(value):
        raise InputError(f"{file}: `output` must name a page in the root or a docs folder. Use --output for others.")
    if name == "max_tokens":
        value = min(value, Options.max_tokens)
    return name, tuple(value) if kind is list else value
