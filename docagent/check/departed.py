"""Names that have left the library. In a fragment they look like the reader's own, and only git's history can tell."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from docagent import cache
from docagent.check.blame import is_within
from docagent.check.findings import Finding
from docagent.check.runner import Run
from docagent.check.trial import Judgement
from docagent.check.words import LibraryWords
from docagent.errors import InputError
from docagent.languages.api import Library
from docagent.languages.facts import Use
from docagent.languages.protocol import Language
from docagent.repo import Repo
from docagent.repo.clones import checked_out
from docagent.repo.git import run_git, work_tree
from docagent.survey import Survey

# Most names fail this quick test of whether some line declares them, so an old version seldom has to be read.
_DECLARED = r"^[[:space:]]*([[:alpha:]]+ )*({})[ ?]*[(<=:{{]"
_BLAMED = re.compile(r"(?m)^([0-9a-f]{40,}) \d+ \d+.*\n(?:[^\t].*\n)*\t(.*)")


def add_departed(judgements: Sequence[Judgement], page: str, run: Run, repo: Repo, survey: Survey) -> None:
    """Gives a fault to each unproven use of a name that the library had when that line was written."""
    uses = list(_unknown_names(judgements, run, survey))
    objects = _librarys_objects(run, survey) if uses else set()
    has_star = any(one.name == "*" for part in run.parts for each in part.statements for one in each.imports)
    for file in {judgement.block.file or page for judgement, *_ in uses} if work_tree(repo.root) else ():
        own = [use for use in uses if (use[0].block.file or page) == file]
        with suppress(InputError):  # Git has not been given the page, say.
            departed = set(_departed({name for *_, name in own}, file, repo, survey))
            for judgement, line, start, name in own:
                bare = name.lstrip(".")
                # That the name has left says more than that it is undefined.
                others = [
                    each
                    for each in judgement.faults
                    if not re.search(rf"\b{re.escape(bare)}'? is not defined", each.message)
                ]
                if name not in departed or any(bare in each.message for each in others):
                    continue
                # A member may be another package's, and so may a name that `import *` brings.
                is_librarys = (name == bare and not has_star) or start in objects
                if is_librarys or (run.toolchain and run.toolchain.unheard_of([bare], run.modules)):
                    message = f"`{bare}` is no longer in the public API of {survey.library.manifest.name}"
                    judgement.faults = [*others, Finding(line, message, judgement.block.file or "")]


def has_departed(name: str, file: str, repo: Repo, survey: Survey) -> bool:
    """Whether the library had it when the file first used it, and has it no more."""
    with suppress(InputError):
        return not LibraryWords(survey).is_set_from_outside(name) and any(_departed([f".{name}"], file, repo, survey))
    return False


def library_in(root: Path, language: Language) -> tuple[Repo, Library]:
    """Of a checkout of an earlier commit."""
    repo = Repo(root)
    manifest = language.manifest(repo) if root.is_dir() else None
    if manifest is None:
        raise InputError(f"{root} holds no package.")
    return repo, language.library(repo, manifest)


def source_patterns(library: Library) -> list[str]:
    """For git. They also fit source files that have since moved."""
    others = ("test/**", "tests/**", "docs/**", "examples/**", "*[._]test.*")
    endings = sorted({f"*{PurePosixPath(file).suffix}" for file in library.sources})
    return [*endings, *(f":(exclude,glob)**/{pattern}" for pattern in others)]


def _librarys_objects(run: Run, survey: Survey) -> set[str]:
    """The names that a page imports from the library, or gives to what a call of those returns."""
    sources = [part.source for part in run.parts if part.source]
    statements = [each for source in sources for each in source.statements]
    imports = [one for each in statements for one in each.imports] + [one for s in sources for one in s.supplied]
    manifest = survey.library.manifest
    names = {one.name for one in imports if is_within(one.path, (*manifest.modules, manifest.name))}
    for statement in (each for each in statements if not each.declares):
        calls = (use for use in statement.mentions if use.called)
        if (first := min(calls, default=None)) and first.parts[0] in names:
            names |= statement.defines
    return names


def _unknown_names(
    judgements: Sequence[Judgement], run: Run, survey: Survey
) -> Iterator[tuple[Judgement, int, str, str]]:
    """Those that neither page nor library has, each with its line and its dotted name's start. A member has a dot."""
    parts = [part for part in run.parts if part.source]
    own = {name for part in parts for each in part.statements for name in each.defines}
    own |= {one.name for part in parts if part.source for one in part.source.supplied}
    for part in parts:
        judgement = judgements[part.index]
        for statement in part.statements if judgement.unchecked or judgement.faults else ():
            for use in statement.mentions:
                names = [name for name in use.parts[:1] if name in statement.uses and name not in own]
                names += [f".{name}" for name in use.parts[1:] if name not in survey.library.everyday]
                if line := part.own_line(use.line):
                    unknown = (name for name in names if not _is_known(name.lstrip("."), use, survey))
                    yield from ((judgement, judgement.block.line + line - 1, use.parts[0], name) for name in unknown)


def _is_known(name: str, use: Use, survey: Survey) -> bool:
    """The survey leaves out what the library hands on or makes as it runs, but a string names that."""
    is_called = use.called and name == use.parts[-1]
    is_defined = any(not (is_called and each.kind == "module") for each in survey.resolve(name))
    return is_defined or LibraryWords(survey).is_set_from_outside(name)


def _departed(names: Collection[str], file: str, repo: Repo, survey: Survey) -> Iterator[str]:
    blame = run_git(repo.root, "blame", "--porcelain", "--no-textconv", "HEAD", "--", file).decode(errors="replace")
    lines, by_commit = _BLAMED.findall(blame), dict[str, set[str]]()
    for name in names:
        word = re.compile(rf"(?<![\w$]){re.escape(name.lstrip('.'))}(?![\w$])")
        if commit := next((commit for commit, text in lines if word.search(text)), ""):
            by_commit.setdefault(commit, set()).add(name)
    for commit, written in by_commit.items():
        # The survey may miss a name that is still declared.
        if gone := _declared(written, repo, survey, commit) - _declared(written, repo, survey):
            yield from {name for name in written if name.lstrip(".") in gone} & _api_at(commit, repo, survey)


def _declared(names: Collection[str], repo: Repo, survey: Survey, *commit: str) -> set[str]:
    words = {name.lstrip(".") for name in names}
    pattern = _DECLARED.format("|".join(words).replace("$", "[$]"))
    try:
        found = run_git(repo.root, "grep", "-Eoh", pattern, *commit, "--", *source_patterns(survey.library))
    except InputError:  # Nothing matches.
        return set()
    return words.intersection(re.findall(r"[\w$]+", found.decode(errors="replace")))


def _api_at(commit: str, repo: Repo, survey: Survey) -> set[str]:
    names: set[str] | None = cache.load(repo.root, f"names-{commit}")
    if names is None and (top := work_tree(repo.root)):
        with checked_out(top, commit, purpose="names") as copy:
            _, library = library_in(copy / repo.root.relative_to(top), survey.language)
        public = [each for each in library.definitions if each.kind != "module"]
        names = {f".{each.name}" for each in public} | {each.name for each in public if not each.owner}
        cache.store(repo.root, f"names-{commit}", names)
    return names or set()
