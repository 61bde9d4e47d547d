"""Adds docagent's entry to a pre-commit configuration by inserting text, since dumping it again would lose comments."""

import json
import os
import posixpath
import re
import shutil
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml
from packaging.specifiers import SpecifierSet

from docagent.adopt.source import Source
from docagent.errors import InputError

CONFIG = ".pre-commit-config.yaml"

Entry = dict[str, Any]


def with_hooks(text: str, source: Source, options: dict[str, list[str]], library: str) -> str:
    """`options` are by hook. The entry goes first, so that formatters further down see what docagent wrote."""
    config = _loaded(text)
    repos = config.get("repos") or []
    if any(_serves(hook, library) for repo in repos for hook in repo.get("hooks") or ()):
        return text
    folder = [] if library == "." else [f"./{library}" if library.startswith("-") else library]
    python = {} if _suits_docagent() else {"language_version": "python{}.{}".format(*sys.version_info)}
    hooks = [{"id": name} | ({"args": own + folder} if own or folder else {}) | python for name, own in options.items()]
    entry = {"repo": source.url, "rev": source.revision, "hooks": hooks}
    changed = _inserted(text, entry)
    try:
        if _loaded(changed) == config | {"repos": [entry, *repos]}:
            return changed
    except InputError:
        pass
    raise InputError(
        f"Cannot add to {CONFIG} as it is laid out. Use --no-hook, and add to `repos`:\n{json.dumps(entry)}"
    )


def scalar(text: str) -> str:
    """Quoted only where YAML would read something else, as it would a commit id that is all digits."""
    is_plain = re.fullmatch(r"[A-Za-z/][\w./@+-]*(:/[\w./@+-]+)?|[0-9a-f]{40}", text, re.ASCII)
    return text if is_plain and yaml.safe_load(text) == text else json.dumps(text)


def _suits_docagent() -> bool:
    """Whether docagent installs on pre-commit's own Python, which builds each hook that names no other."""
    with suppress(OSError, IndexError), Path(shutil.which("pre-commit") or "").open("rb") as script:
        python = os.path.realpath(re.findall(rb"/[^\s\"']*/python[\d.]*", script.read(1000))[0])
        release = re.findall(rb"python(3\.\d+)$", python)[0].decode()
        return release in SpecifierSet(metadata.metadata("docagent")["Requires-Python"])
    return True


def _loaded(text: str) -> dict[str, Any]:
    try:
        config = yaml.safe_load(text) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{CONFIG} is not valid YAML: {' '.join(str(error).split())}") from error
    if not (
        isinstance(config, dict)
        and _are_mappings(repos := config.get("repos") or [])
        and all(_are_mappings(repo.get("hooks") or []) for repo in repos)
    ):
        raise InputError(f"{CONFIG} is not a pre-commit configuration. Run `pre-commit validate-config`.")
    return config


def _are_mappings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _serves(hook: Entry, library: str) -> bool:
    if hook.get("id") not in ("docagent-readme", "docagent-check"):
        return False
    paths = (posixpath.normpath(str(argument)) for argument in hook.get("args") or ())
    return library == "." or any(library in (path, posixpath.dirname(path)) for path in paths)


def _inserted(text: str, entry: Entry) -> str:
    document = yaml.compose(text)
    pairs, in_braces = (document.value, document.flow_style) if isinstance(document, yaml.MappingNode) else ([], False)
    key, repos = next((pair for pair in pairs if pair[0].value == "repos"), (None, None))
    if key is None or repos is None:
        return f"{_ending_a_line(text)}repos:\n{_block(entry, 2, 4)}"
    start, end = repos.start_mark.index, repos.end_mark.index
    is_flow = isinstance(repos, yaml.SequenceNode) and repos.flow_style
    if is_flow and (repos.value or in_braces):
        comma = ", " if repos.value else ""
        return text[: start + 1] + json.dumps(entry) + comma + text[start + 1 :]
    if isinstance(repos, yaml.SequenceNode) and repos.value:
        dash = len(re.findall(r"\n( *)-", text[key.end_mark.index :])[0])
        block = _block(entry, dash, max(repos.value[0].start_mark.column, dash + 2))
    else:  # `[]`, or nothing yet.
        text = text[:start].rstrip(" ") + text[end:]
        block = _block(entry, key.start_mark.column + 2, key.start_mark.column + 4)
    line, _, rest = text[key.end_mark.index :].partition("\n")
    return f"{text[: key.end_mark.index]}{line}\n{block}{rest}"


def _block(entry: Entry, dash: int, column: int) -> str:
    """The entry as a list item, with its dash and its keys in the columns that the file uses."""
    bullet = "-".ljust(column - dash)
    lines = [f"repo: {scalar(entry['repo'])}", f"rev: {scalar(entry['rev'])}", "hooks:"]
    for hook in entry["hooks"]:
        lines.append(f"{' ' * dash}{bullet}id: {hook['id']}")
        if "args" in hook:
            lines.append(f"{' ' * column}args: [{', '.join(map(scalar, hook['args']))}]")
        if "language_version" in hook:
            lines.append(f"{' ' * column}language_version: {hook['language_version']}")
    return " " * dash + bullet + indent("\n".join(lines), " " * column).lstrip() + "\n"


def _ending_a_line(text: str) -> str:
    return text.removesuffix("\n") + "\n" if text else ""
