"""Keeps contributors whose runtimes print the same example differently from rewriting each other's output."""

import posixpath
import re
from dataclasses import replace

from docagent.page.checksum import checksums, short_hash
from docagent.page.stamps import Stamp
from docagent.update.context import RunContext
from docagent.update.draft import Draft
from docagent.update.step import Step

# argparse renamed this heading in Python 3.10.
_OLD_OPTIONS_HEADING = "optional arguments:"


def maker_of(step: Step, draft: Draft) -> Stamp:
    """The stamp that names the runtime which made the step: its own, or else its page's."""
    return step.stamp if step.stamp.runtime else draft.record


def explains(step: Step, draft: Draft) -> bool:
    """Whether the step's output differs only because the page was made with another runtime."""
    made = maker_of(step, draft)
    if made.runtime in ("", draft.context.runtime):
        return False
    is_help = "--help" in step.text and _words(step.text) == _words(step.true_text)
    return is_help or made.twin == checksums(step.true_text).code or made.source == _source_digest(draft.context)


def recorded(stamp: Stamp, old: Stamp, context: RunContext) -> Stamp:
    """The stamp of text that has just run. What another runtime had printed is kept, as its twin."""
    if not context.runtime:
        return stamp
    twin = old.code if old.runtime not in ("", context.runtime) else old.twin if stamp.code == old.code else ""
    return replace(stamp, runtime=context.runtime, source=_source_digest(context), twin=twin)


def _words(text: str) -> set[str]:
    """Versions of argparse wrap lines differently, and name an option's value once or twice."""
    return set(re.findall(r"[^\s,]+", text.replace(_OLD_OPTIONS_HEADING, "options:")))


def _source_digest(context: RunContext) -> str:
    """Of the library's code and the data beside it, with any line endings."""
    repo, sources = context.repo, set(context.survey.library.sources)
    folders = tuple({f"{folder}/" for file in sources if (folder := posixpath.dirname(file))})
    files = [file for file in repo.files if file in sources or file.startswith(folders)]
    return short_hash((repo.root / file).read_bytes().replace(b"\r", b"").decode("latin-1") for file in files)
