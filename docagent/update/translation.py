"""Keeps a translation in step with its original: the same steps, code and output, under other prose."""

import posixpath
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

from docagent.page import parse
from docagent.page.checksum import checksums
from docagent.page.document import Author
from docagent.page.markdown import split_steps
from docagent.page.sections import Section, as_markdown
from docagent.update.draft import Draft
from docagent.update.format_1 import without_source_line
from docagent.update.step import Step

ORIGINAL_CHANGED = "its original changed"
UNTRANSLATED = "it is not translated yet"


def originals_in(parts: list[Section | str], source: str, page: str) -> list[str]:
    """The steps of the page `source`, with links that work from `page`. What precedes its title is the site's own."""
    start = next(index for index, part in enumerate(parts) if isinstance(part, Section))
    texts = [part.body if isinstance(part, Section) else as_markdown(part, source) for part in parts[start:]]
    return [_relinked(without_source_line(step), source, page) for text in texts for step in split_steps(text)]


def in_step_with(originals: list[str], steps: list[Step]) -> list[Step]:
    """The translation's steps, each with its original. Text that a person added stays after the step before it."""
    translated = [step for step in steps if isinstance(step.origin, Section)]
    result = steps[: steps.index(translated[0])] if translated else list(steps)
    for step, original in _pairs(translated, originals):
        if step is None:
            result.append(Step("", original=original, stale=UNTRANSLATED))
            continue
        if not original and step.author is not Author.DOCAGENT:
            step.author = Author.PERSON
        elif original and not step.theirs:
            step.original = original
            if step.author is Author.DOCAGENT and step.stamp.original != checksums(original).prose:
                step.stale = step.stale or ORIGINAL_CHANGED
        result += [step] if original or step.theirs else []
        following = steps[steps.index(step) + 1 :]
        result += following[: next((at for at, each in enumerate(following) if each in translated), len(following))]
    return result


def copy_code(draft: Draft) -> None:
    """Proposes what takes no model: the original's new code and output, under prose that stays."""
    for step in [step for step in draft.steps if step.original and not step.stale]:
        sums = checksums(step.original)
        if sums.code != checksums(step.text).code or sums.prose != step.stamp.original:
            draft.propose(step.text, append=True, instead_of=step)


def _pairs(translated: list[Step], originals: list[str]) -> Iterator[tuple[Step | None, str]]:
    old, new = [step.stamp.original for step in translated], [checksums(text).prose for text in originals]
    for _, old_start, old_end, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for step, original in zip_longest(translated[old_start:old_end], originals[start:end]):
            yield step, original or ""


def _relinked(text: str, source: str, page: str) -> str:
    lines = text.split("\n")
    for link in parse(text).links:
        if ":" not in link.text and not link.text.startswith(("#", "/")):
            target = posixpath.join(posixpath.dirname(source), link.text)
            moved = posixpath.relpath(target, posixpath.dirname(page) or ".")
            lines[link.line - 1] = lines[link.line - 1].replace(f"]({link.text}", f"]({moved}")
    return "\n".join(lines)
