"""Decides, for each marked section of a page, whether it stays, is written again, or is reported."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from docagent.errors import InputError
from docagent.page.sections import TUTORIAL_KINDS, Section, join, split
from docagent.page.stamps import Stamp, checksum
from docagent.repo import Repo
from docagent.repo.userfile import UserFile
from docagent.settings import Options
from docagent.update.assess import OFFLINE
from docagent.update.context import CannotRunError, RunContext
from docagent.update.kinds import COMPUTED, Kind, by_model
from docagent.update.kinds.examples import BrokenExampleError, findings_in
from docagent.update.refresh_result import RefreshSummary


def update_pages(files: Sequence[UserFile], repo: Repo, options: Options, *, check: bool) -> RefreshSummary:
    """Nothing is written until every page has its new text, so that a failure leaves them all as they were."""
    result = RefreshSummary()
    with RunContext(repo, options, may_call_model=not check, may_skip=True) as context:
        pages = [_Page(file, context, result) for file in files]
        texts = [page.updated() for page in pages]
    result.spends = context.spends
    changes = [(page, text) for page, text in zip(pages, texts, strict=True) if text != page.file.text]
    result.diff = "".join(page.file.diff(text, page.name) for page, text in changes)
    if not (check or options.dry_run):
        for page, _ in changes:
            page.file.require_writable()
        result.written = [page.file.path for page, text in changes if page.file.replace(text)]
    return result


@dataclass
class _Page:
    file: UserFile
    context: RunContext
    result: RefreshSummary

    def __post_init__(self) -> None:
        path, root = self.file.path, self.context.options.root
        self.path = os.path.relpath(path, root).replace(os.sep, "/")  # For links.
        self.name = str(path.relative_to(path.cwd()) if path.is_relative_to(path.cwd()) else path)  # For messages.
        self.parts = split(self.file.text, self.name)
        self.sections = [part for part in self.parts if isinstance(part, Section)]
        for section in self.sections:
            self._require_known(section)

    def updated(self) -> str:
        if not self.sections:
            self.result.notes.append(f"{self.name} has no marked sections. Add some with `docagent init`.")
        text = join(self._handled(part) if isinstance(part, Section) else part for part in self.parts)
        if text != self.file.text:
            split(text, self.name)  # New blank lines can change how the raw HTML around a marker reads.
        return text

    def _require_known(self, section: Section) -> None:
        where, kinds = f"{self.name}:{section.line}", [*COMPUTED, by_model.OVERVIEW]
        if section.kind in TUTORIAL_KINDS and (section.stamp or not section.argument):
            raise InputError(f"{where}: this is part of a tutorial. Update it with `docagent tutorial`.")
        if section.argument and section.kind in COMPUTED and not COMPUTED[section.kind].takes_argument:
            raise InputError(f"{where}: `{section.kind}` takes no instruction. To ask a model, put `custom` before it.")
        if section.kind not in kinds and not section.argument:
            near = ", ".join(get_close_matches(section.kind, kinds) or kinds)
            raise InputError(f"{where}: `{section.kind}` is no kind of section. Use {near}, or add an instruction.")

    def _handled(self, section: Section) -> Section:
        kind = COMPUTED.get(section.kind)
        try:
            if section.body and section.edited and not self.context.options.force:
                return self._left_to_its_author(section, kind)
            return self._computed(section, kind) if kind else self._by_model(section)
        except CannotRunError:
            reason = self.context.why_not_run or "its code cannot run here."
            self.result.skipped.append(self._say(section, f"was skipped: {reason}"))
        except by_model.NoModelError as reason:
            self.result.outdated.append(self._say(section, f"needs a model: {reason}."))
        except BrokenExampleError as error:
            self.result.findings += [replace(each, file=self.name) for each in error.findings]
        except InputError as error:
            raise InputError(f"{self.name}:{section.line}: {error}") from error
        return section

    def _computed(self, section: Section, kind: Kind) -> Section:
        body = self._storable(kind.write(self.context, _without_edits(section), self.path))
        if not body:
            self.result.notes.append(self._say(section, f"is empty: {kind.when_empty}."))
        if checksum(body) == checksum(section.body) and not (body and section.edited):
            return section
        return self._rewritten(section, body, Stamp(checksum(body), writer=OFFLINE))

    def _by_model(self, section: Section) -> Section:
        body = by_model.revised(self.context, _without_edits(section), self.path)
        if body is None:
            return section
        body = self._storable(body)
        return self._rewritten(section, body, by_model.stamp(self.context, section, body))

    def _left_to_its_author(self, section: Section, kind: Kind | None) -> Section:
        # Resolving a merge leaves one side's stamp under both sides' text. If docagent would write that, it is no edit.
        if kind and not kind.runs and section.stamp:
            written = kind.write(self.context, section, self.path)
            if checksum(written) == checksum(section.body):
                return self._rewritten(section, section.body, Stamp(checksum(written), writer=OFFLINE))
        self.result.notes.append(self._say(section, "holds a person's text, so it was left. --force rewrites it."))
        if findings := findings_in(self.context, section, self.path):
            raise BrokenExampleError(findings)
        return section

    def _rewritten(self, section: Section, body: str, stamp: Stamp) -> Section:
        rewritten = section.rewritten(body, stamp)
        if rewritten != section:
            self.result.updated.append(f"{self.name}:{section.line}: the {section.kind} section")
        return rewritten

    def _storable(self, body: str) -> str:
        """`&#N;` stands for a character that the file's encoding lacks, but not in code: saving then refuses."""
        escaped = self.file.escaped(body)
        return escaped if escaped == body or checksum(escaped) == checksum(body) else body

    def _say(self, section: Section, text: str) -> str:
        return f"{self.name}:{section.line}: the {section.kind} section {text}"


def _without_edits(section: Section) -> Section:
    """Under --force, a person's text is no starting point."""
    return replace(section, body="", stamp=None) if section.edited else section
