"""What tsconfig.json says, with the files of the checkout that it extends."""

import json
import posixpath
import re
from collections.abc import Collection
from contextlib import suppress

from docagent.errors import RefusedError
from docagent.languages.tables import Table, table
from docagent.repo import Repo
from docagent.repo.surroundings import checkout_folders

TSCONFIG = "tsconfig.json"
# These change what a class does when it runs.
_CLASS_OPTIONS = ("target", "useDefineForClassFields", "experimentalDecorators")
_COMMENT_OR_STRING = re.compile(r'("(?:\\.|[^"\\])*")|//.*|/\*[\s\S]*?\*/|,(?=(?:\s|//.*\n)*[}\]])')


def read_config(repo: Repo, file: str = TSCONFIG) -> Table:
    with suppress(RefusedError, ValueError):
        return table(json.loads(_COMMENT_OR_STRING.sub(r"\1", repo.read(file))))
    return {}


def class_options(repo: Repo) -> Table:
    """From the nearest tsconfig.json, which may lie above the package."""
    folders = checkout_folders(repo.root)
    checkout = Repo(folders[-1]) if folders[1:] else repo
    files = ((folder / TSCONFIG).relative_to(folders[-1]).as_posix() for folder in folders)
    options = next((_options(checkout, file) for file in files if checkout.exists(file)), {})
    return {name: options[name] for name in _CLASS_OPTIONS if name in options}


def _options(checkout: Repo, file: str, extending: Collection[str] = ()) -> Table:
    config = {} if file in extending else read_config(checkout, file)
    bases, options = config.get("extends"), dict[str, object]()
    for base in bases if isinstance(bases, list) else [bases]:
        if isinstance(base, str) and base.startswith("."):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(file), base))
            options |= _options(checkout, f"{path.removesuffix('.json')}.json", [*extending, file])
    return options | table(config, "compilerOptions")
