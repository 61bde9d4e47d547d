"""The workflow file that runs the Action on each push."""

import re
from contextlib import suppress
from pathlib import Path

import jinja2

from docagent.adopt.hook import scalar
from docagent.adopt.source import Source
from docagent.errors import InputError
from docagent.repo import Repo
from docagent.repo.git import GitError, git_text
from docagent.repo.userfile import UserFile

VARIABLE = "DOCAGENT_REPOSITORY"

_BUILDS_AN_EXTENSION = re.compile(
    r"""build-backend *= *["'](?:maturin|scikit_build_core|mesonpy)"""
    r"|\b(?:ext[-_]modules|rust_extensions|cffi_modules)\b"
)
_FOLDER = Path(".github", "workflows")
_TEMPLATE = Path(__file__).with_name("workflow.yml.jinja")


def workflow_path(library: str) -> Path:
    name = "-".join(["docagent", *re.findall(r"\w+", library)])
    return _FOLDER / f"{name}.yml"


def has_workflow(top: Path, library: str) -> bool:
    """Ours, even if it was renamed, or one that people wrote for this library."""
    texts = (UserFile(path, top).text for path in (top / _FOLDER).glob("*.y*ml"))
    using = [text for text in texts if re.search(r"(?m)^[^#\n]*uses:.*/docagent(?![\w-])", text)]
    names_it = re.compile("" if library == "." else rf"(?<![\w-]){re.escape(library)}(?![\w-])")
    return (top / workflow_path(library)).exists() or any(map(names_it.search, using))


def workflow_text(
    top: Path, source: Source, library: str, *, offline: bool, build: str | None = None, python: str | None = None
) -> str:
    branch = _default_branch(top)
    for text in (library, build or ""):
        if "${{" in text:
            raise InputError(f"GitHub would read {text} as an expression. Use --no-workflow.")
    if python is not None and not re.fullmatch(r"3\.[0-9]+(\.[0-9]+)?", python):
        raise InputError(f"--python is {python!r}. The workflow needs a version, such as 3.13.")
    is_compiled = _is_compiled_python(top / library)
    # Double braces are GitHub's.
    environment = jinja2.Environment(
        variable_start_string="<<",
        variable_end_string=">>",
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["scalar"] = scalar
    return environment.from_string(_TEMPLATE.read_text("utf-8")).render(
        name=workflow_path(library).stem,
        branch=re.sub(r"[+!]", r"\\\g<0>", branch),  # The filter is a pattern.
        source=source,
        variable=VARIABLE,
        library=library,
        offline=offline,
        build=("pip install ." if is_compiled and build is None else build or "").strip().splitlines(),
        has_environment=bool(python) or is_compiled,
        python=python,
    )


def _is_compiled_python(root: Path) -> bool:
    repo = Repo(root)
    return any(_BUILDS_AN_EXTENSION.search(repo.manifest(name) or "") for name in ("pyproject.toml", "setup.py"))


def _default_branch(top: Path) -> str:
    """People often set docagent up on a side branch, so the current one is the last resort."""
    with suppress(GitError):
        return git_text(top, "symbolic-ref", "refs/remotes/origin/HEAD").removeprefix("refs/remotes/origin/")
    usual = git_text(top, "branch", "--list", "--format=%(refname:lstrip=2)", "main", "master")
    return usual.partition("\n")[0] or git_text(top, "branch", "--show-current") or "main"
