"""The library that a command is given: a folder, or a git URL."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from docagent.settings import Options


@contextmanager
def options_for(library: str, **given: Any) -> Iterator["Options"]:
    from docagent.repo.clones import git_url, shallow_clone
    from docagent.settings import Options, load_options, page_path

    if not (url := git_url(library)):
        yield load_options(Path(library), **given)
        return
    here = Path.cwd().resolve()
    # The clone's settings do not choose a file of the user's.
    pages = {"output": given.pop("output", None) or Options.output, "translates": given.pop("translates", None)}
    paths = {option: page_path(here, name) for option, name in pages.items() if name}
    with shallow_clone(url) as clone:
        options = load_options(clone, **given)
        yield replace(
            options,
            destination=here,
            output=paths["output"],
            translates=paths.get("translates", ""),
            given=(*options.given, *paths),
        )
