"""Sets a repository up for docagent: README markers, the pre-commit hooks and the workflow."""

from dataclasses import dataclass, field
from pathlib import Path

from docagent.adopt.hook import CONFIG, with_hooks
from docagent.adopt.readme import with_markers
from docagent.adopt.source import Source, find_source
from docagent.adopt.workflow import VARIABLE, has_workflow, workflow_path, workflow_text
from docagent.errors import InputError
from docagent.repo.git import run_git, tracked_files, work_tree
from docagent.repo.names import is_markdown
from docagent.repo.userfile import UserFile, replace_all
from docagent.settings import load_options
from docagent.update.locate import by_package, kept_pages, readme_in
from docagent.update.refresh import refresh


@dataclass(frozen=True)
class Choices:
    hook: bool = True
    workflow: bool = True
    offline: bool = False  # The workflow uses no model.
    source: str | None = None
    revision: str | None = None
    build: str | None = None  # What the workflow runs first. By default a compiled Python library is installed.
    python: str | None = None  # The version that the workflow runs examples on.


@dataclass
class Adoption:
    """Every change, worked out before any is made, so that one bad file leaves them all as they were."""

    top: Path
    changes: list[tuple[UserFile, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    refreshed: list[str] = field(default_factory=list)

    @property
    def files(self) -> list[str]:
        changed = (self._name(file.path) for file, _ in self.changes)
        return list(dict.fromkeys([*changed, *self.refreshed]))

    @property
    def diff(self) -> str:
        return "".join(file.diff(text, name) for name, (file, text) in zip(self.files, self.changes, strict=False))

    def propose(self, file: UserFile, text: str, *notes: str) -> None:
        if text != file.text:
            self.changes.append((file, text))
            self.notes += notes

    def apply(self) -> None:
        replace_all(self.changes)

    def fill(self, root: Path) -> None:
        """Does now what the hook would do, so that the hook has no cause to stop the first commit."""
        tracked = set(tracked_files(self.top))
        pages = [page for page in kept_pages(root) if page == readme_in(root) or self._name(page) in tracked]
        try:
            for package, own in by_package(pages).items():
                options = load_options(package, offline=True, install=False)
                result = refresh(options, own, tracked_only=bool(tracked))
                self.refreshed += map(self._name, result.files)
                if result.skipped:
                    self.notes += [*result.skipped, "Run `docagent refresh` to download what they need, and fill them."]
        except InputError as error:
            self.notes.append(f"The sections are still empty. Mend this, and run `docagent refresh`: {error}")

    def _name(self, file: Path) -> str:
        return file.relative_to(self.top).as_posix()


def adopt(root: Path, choices: Choices) -> Adoption:
    top = work_tree(root)
    adoption = Adoption(top or root)
    has_markers = _add_markers(adoption, root)
    if not (choices.hook or choices.workflow):
        return adoption
    if top is None:
        adoption.notes.append("Added no hook or workflow: this is not a git repository.")
    elif (source := find_source(choices.source, choices.revision)) is None:
        adoption.notes.append("Added no hook or workflow: docagent was not installed from git. Give --source URL.")
    else:
        library = root.relative_to(top).as_posix()
        if choices.hook:
            _add_hooks(adoption, source, library, has_markers)
        if choices.workflow and not has_workflow(top, library):
            _add_workflow(adoption, source, library, choices)
        _name_ignored_files(adoption)
    return adoption


def _name_ignored_files(adoption: Adoption) -> None:
    """Under a rule such as `.*`, a new workflow would never show in `git status`."""
    names = "\0".join(adoption.files).encode()
    ignored = run_git(adoption.top, "check-ignore", "-z", "--stdin", stdin=names, may_find_nothing=True)
    for name in ignored.decode().split("\0")[:-1]:
        adoption.notes.append(f"Git ignores {name}. Add it with `git add --force`.")


def _add_markers(adoption: Adoption, root: Path) -> bool:
    path = readme_in(root)
    if not is_markdown(path):  # GitHub would show a new README.md in place of theirs.
        adoption.notes.append(f"Added no markers: {path.name} is not Markdown.")
        return False
    readme = UserFile(path, root)
    text = with_markers(readme.text, readme.path.name, title=readme.escaped(root.name))
    adoption.propose(readme, text)
    return True


def _add_hooks(adoption: Adoption, source: Source, library: str, has_markers: bool) -> None:
    config = UserFile(Path(CONFIG), adoption.top)
    root = adoption.top / library
    hooks: dict[str, list[str]] = {}
    if set(kept_pages(root)) - {readme_in(root)}:
        hooks["docagent-readme"] = ["--all"]
    elif has_markers:
        hooks["docagent-readme"] = []
    hooks["docagent-check"] = []
    notes = ["Run `pre-commit install` to turn the hooks on."]
    if source.is_local:
        notes.append("The hooks name docagent by a path that only this machine has. Change `repo` before sharing them.")
    adoption.propose(config, with_hooks(config.text, source, hooks, library), *notes)


def _add_workflow(adoption: Adoption, source: Source, library: str, choices: Choices) -> None:
    notes = ["In the repository's settings on GitHub, let Actions create pull requests."]
    if not choices.offline:
        notes.append("Add your key there as the secret OPENAI_API_KEY.")
    if not source.github_repository:
        notes.append(f"The workflow waits for the variable {VARIABLE}: set it to the OWNER/NAME of docagent on GitHub.")
    file = UserFile(workflow_path(library), adoption.top)
    text = workflow_text(
        adoption.top, source, library, offline=choices.offline, build=choices.build, python=choices.python
    )
    adoption.propose(file, text, *notes)
