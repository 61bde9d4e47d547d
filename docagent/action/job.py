"""What the workflow asks for, and what the runner says of the event."""

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from docagent.errors import InputError
from docagent.model.endpoint import setting
from docagent.repo.names import as_saved, is_markdown
from docagent.settings import Options, load_options
from docagent.update.locate import by_package, kept_pages, readme_in


class Mode(StrEnum):
    PULL_REQUEST = "pull-request"
    COMMIT = "commit"
    CHECK = "check"


@dataclass(frozen=True)
class Job:
    mode: Mode
    options: Options
    tutorial: Path | None
    files: list[Path]  # Pages with marked sections, further tutorials and translations.
    fix: bool = False

    @property
    def pages(self) -> list[Path]:
        """Those that docagent keeps."""
        return [self.tutorial, *self.files] if self.tutorial else self.files


def read_job() -> Job:
    mode = _input("mode") or Mode.PULL_REQUEST
    if mode.lower() not in list(Mode):
        raise InputError(f"`mode` is {mode!r}. Use {', '.join(Mode)}.")
    options = load_options(
        Path(_input("path") or "."),
        output=_input("output"),
        model=_input("model"),
        base_url=_input("base-url"),
        offline=_switch("offline", default=False),
        language=_input("language"),
        instructions=_input("instructions"),
        python=_input("python"),
        budget=_number("budget"),
        max_tokens=_number("max-tokens"),
    )
    named = [as_saved(options.root / line.strip()) for line in (_input("files") or "").splitlines() if line.strip()]
    tutorial = options.root / options.output if _switch("tutorial", default=True) else None
    fix = _switch("fix", default=False)
    if fix and mode.lower() != Mode.PULL_REQUEST:
        raise InputError("`fix` changes people's pages, which a person should review. Use `mode: pull-request`.")
    return Job(Mode(mode.lower()), options, tutorial, named or _further_pages(options), fix)


def _further_pages(options: Options) -> list[Path]:
    """The README, and the library's other pages that `refresh --all` updates. A package inside it has its own job."""
    readme = readme_in(options.root)
    pages = [readme] if is_markdown(readme) and readme.exists() else []
    pages += by_package(kept_pages(options.root)).get(options.root, [])
    by_target = {page.resolve(): page for page in reversed(pages)}
    by_target.pop((options.root / options.output).resolve(), None)
    return sorted(by_target.values())


def is_from_a_fork() -> bool:
    path = setting("GITHUB_EVENT_PATH")
    match json.loads(Path(path).read_bytes()) if path else {}:
        case {"pull_request": {"head": {"repo": source}}} | {"workflow_run": {"head_repository": source}}:
            # A fork that has been deleted is null.
            return not source or source["full_name"] != setting("GITHUB_REPOSITORY")
    return False


def _input(name: str) -> str | None:
    return setting(f"INPUT_{name.upper().replace('-', '_')}") or None


def _switch(name: str, *, default: bool) -> bool:
    value = (_input(name) or str(default)).lower()
    if value not in ("true", "false"):
        raise InputError(f"`{name}` is {value!r}. Use true or false.")
    return value == "true"


def _number(name: str) -> int | None:
    value = _input(name)
    try:
        return int(value) if value else None
    except ValueError:
        raise InputError(f"`{name}` is {value!r}. Use a whole number, such as 24000.") from None
