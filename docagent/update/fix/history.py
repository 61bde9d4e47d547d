"""What git knows of where a name, a keyword or a file went. The working tree counts as the newest commit."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path, PurePosixPath

from docagent.check.departed import library_in, source_patterns
from docagent.errors import InputError
from docagent.languages.api import Definition, Library
from docagent.languages.files import text_of
from docagent.repo import Repo
from docagent.repo.clones import checked_out, switch_to
from docagent.repo.git import GitError, git_folder, git_text, work_tree
from docagent.repo.names import PAGES
from docagent.survey import Survey
from docagent.update.fix.sameness import Change, Comparison, Keyword, Version, name_in, parameters_of

log = logging.getLogger(__name__)

_DEPTH = 3000  # Commits that are searched.
_MOST_FOR_A_WORD = 12  # Of those that add or remove it, the newest are compared with their parents.
_MOST_COMPARED = 120
_MOST_LEADS = 3
_SAME_FILE = 0.5  # The share of lines at which git, too, takes a file to have moved.
_WORKING_TREE = ""
_GONE = "-"  # No definition has this path.


@dataclass
class Renames:
    paths: dict[str, str] = field(default_factory=dict)  # One that is gone, to where its definition is today.
    keywords: list[Keyword] = field(default_factory=list)  # Their paths are today's.

    @property
    def words(self) -> set[str]:
        return {*map(name_in, self.paths), *(keyword.old for keyword in self.keywords)}


class History(ExitStack):
    def __init__(self, repo: Repo, survey: Survey) -> None:
        super().__init__()
        self._repo, self._survey = repo, survey
        self.top = work_tree(repo.root)
        self._changes: dict[str, Change] = {}  # By commit.
        self._searched: set[str] = set()

    @cached_property
    def today(self) -> Version:
        return self._version(self._repo, self._survey.library)

    def renames(self, words: Iterable[str]) -> Renames:
        """All that are known, once the commits that bear on these words have been read."""
        if not self._commits:
            return Renames()
        self._read(_WORKING_TREE)
        for word in words:
            self._search(word)
        return self._composed()

    def _search(self, wanted: str) -> None:
        queue = [wanted]
        for word in queue:
            if word in self._searched or wanted in self._composed().words:
                continue
            self._searched.add(word)
            for commit in self._commits_about(word):
                self._read(commit)
                if wanted in self._composed().words:
                    return
                if word == wanted and word in map(name_in, self._changes.get(commit, Change()).removed):
                    break
            queue += self._leads(word)

    def later_name(self, file: str) -> str:
        """Where a file or folder is today, or "". Both are paths from the top of the checkout."""
        found = file
        for moves in self._file_moves:
            homes = {new.removesuffix(old[len(found) :]) for old, new in moves.items() if old.startswith(f"{found}/")}
            found = moves.get(found) or (homes.pop() if len(homes) == 1 and not self._checkout.exists(found) else found)
        return found if self._checkout.exists(found) else ""

    def earlier_names(self, file: str) -> Iterator[str]:
        for moves in reversed(self._file_moves):
            for old in [old for old, new in moves.items() if new == file]:
                yield (file := old)

    @cached_property
    def _checkout(self) -> Repo:
        return self._repo if self.top in (None, self._repo.root) else Repo(self.top or Path())

    @cached_property
    def _file_moves(self) -> list[dict[str, str]]:
        """For each commit, the oldest first."""
        moves = []
        listing = self._log("-M", "--diff-filter=R", "--name-status", "-z", "--format=%x01", *self._range)
        for entry in listing.split("\1"):
            fields = entry.strip("\0\n").split("\0")
            moves.append(dict(zip(fields[1::3], fields[2::3], strict=False)))
        return [*reversed(moves), dict(self._uncommitted_moves())]

    def _uncommitted_moves(self) -> Iterator[tuple[str, str]]:
        """Git cannot say, as it has not been given a file that was moved with plain `mv`."""
        committed = self._git("ls-tree", "-rz", "--name-only", "HEAD").split("\0")[:-1]
        added = set(self._checkout.files).difference(committed)
        for old in committed:
            if added and not (self._checkout.root / old).exists():
                lines = self._git("cat-file", "blob", f"HEAD:{old}").splitlines()
                scores = {new: _likeness(lines, self._checkout.root / new) for new in added if _is_same_type(old, new)}
                best = [new for new, score in scores.items() if score == max(scores.values()) >= _SAME_FILE]
                if len(best) == 1:
                    yield old, best[0]

    def _composed(self) -> Renames:
        changes, found = self._in_order(), Renames()
        for at, change in enumerate(changes):
            for old, new in change.moved.items():
                path = _followed(new, changes[at + 1 :])
                if path in self.today.by_path and not self._still_reaches(old, self.today.by_path[path]):
                    found.paths[old] = path
            for path, old, new in change.keywords:
                for later in changes[at + 1 :]:
                    path = _followed(path, [later]) if path else path
                    new = next((each.new for each in later.keywords if each[:2] == (path, new)), new)
                taker = self.today.by_path.get(path)
                names = parameters_of(taker) if taker else ()
                if not path or (new in names and old not in names):
                    found.keywords.append(Keyword(path, old, new))
        return found

    def _still_reaches(self, old: str, definition: Definition) -> bool:
        """A method that moved to a base class is inherited under its old path."""
        return old in self.today.by_path or (bool(definition.owner) and definition in self._survey.resolve(old))

    def _leads(self, word: str) -> Iterator[str]:
        """Where the trail of a word breaks off, the words that may take it further."""
        for change in self._changes.values():
            yield from change.leads.get(word, [])[:_MOST_LEADS]
            for old, new in change.moved.items():
                if name_in(old) == word:
                    yield from reversed(new.split(".")[1:])
            for keyword in change.keywords:
                if keyword.old == word:
                    yield from (keyword.new, name_in(keyword.path))

    def _in_order(self) -> list[Change]:
        return [self._changes[each] for each in (*reversed(self._commits), _WORKING_TREE) if each in self._changes]

    def _commits_about(self, word: str) -> list[str]:
        pattern = rf"(^|[^[:alnum:]_]){word.replace('$', '[$]')}([^[:alnum:]_]|$)"
        search = ("--no-renames", "--pickaxe-regex", f"-S{pattern}", "-s", f"-{_MOST_FOR_A_WORD}", "--format=%H")
        return self._log(*search, *self._range, "--", *source_patterns(self._survey.library)).split() if word else []

    def _read(self, commit: str) -> None:
        if commit in self._changes or len(self._changes) >= _MOST_COMPARED:
            return
        log.info("Reading the history (%s)", commit[:7] or "working tree")
        self._changes[commit] = Change()
        with suppress(InputError):  # The first commit has no parent, and an old one may hold no package.
            before = self._version_at(f"{commit}^" if commit else self._commits[0])
            self._changes[commit] = Comparison(before, self._version_at(commit) if commit else self.today).change()

    def _version_at(self, commit: str) -> Version:
        assert self.top
        switch_to(self._copy, commit)
        return self._version(*library_in(self._copy / self._repo.root.relative_to(self.top), self._survey.language))

    def _version(self, repo: Repo, library: Library) -> Version:
        sources = {file: text_of(repo, file, quietly=True) for file in library.sources}
        return Version(library.definitions, sources, self._survey.language.notation(library).comment)

    @cached_property
    def _copy(self) -> Path:
        assert self.top
        return self.enter_context(checked_out(self.top, self._commits[0], purpose="history"))

    @cached_property
    def _commits(self) -> list[str]:
        """The newest first. A merged branch counts as one."""
        return self._log("-s", "--format=%H", f"-{_DEPTH}").split()

    @property
    def _range(self) -> list[str]:
        return [f"{self._commits[-1]}..HEAD"] if self._commits else []

    def _log(self, *arguments: str) -> str:
        # The last three keep git from running a program that the repository's settings name.
        return self._git(
            "log", "--first-parent", "-m", "--no-textconv", "--no-ext-diff", "--no-show-signature", *arguments
        )

    def _git(self, *arguments: str) -> str:
        try:
            return git_text(self.top, *arguments) if self.top else ""
        except GitError as error:  # There is no commit yet, or a partial clone lacks the files.
            log.warning("Some renames may be missed. %s", error)
            return ""


def is_shallow(folder: Path) -> bool:
    top = work_tree(folder)
    return top is not None and (git_folder(top) / "shallow").exists()


def _followed(path: str, changes: Iterable[Change]) -> str:
    """A name that was removed is not the one that a later commit adds."""
    for change in changes:
        if path in change.removed:
            path = change.moved.get(path, _GONE)
    return path


def _is_same_type(old: str, new: str) -> bool:
    first, second = PurePosixPath(old), PurePosixPath(new)
    return first.suffix == second.suffix or first.stem == second.stem or {first.suffix, second.suffix} <= set(PAGES)


def _likeness(lines: list[str], file: Path) -> float:
    now = file.read_bytes().decode(errors="replace").splitlines()
    first, second = ([line for line in each if line.strip()] for each in (lines, now))
    return SequenceMatcher(None, first, second).quick_ratio()
