"""A second opinion on a finished page, from a conversation that has seen nothing else."""

import re

from docagent.model.protocol import Message
from docagent.page.edits import lines_of
from docagent.page.syntax import COMMENT, block_tokens, lines_at
from docagent.templates import render
from docagent.update.draft import Draft

# A reply this short, with no list in it, is some way of saying "Merge".
_LONGEST_APPROVAL = 60
_LIST_ITEM = re.compile(r"(?m)^\W*(?:\d+[.)]|[-*] )\s*\S")
_FENCE_AND_LANGUAGE = re.compile(r".*?(?:`{3,}|~{3,}) *[^\s=]*(?=\s|$)")


def review_request(draft: Draft) -> list[Message]:
    context = draft.context
    page = "\n\n".join(as_readers_see(step.true_text) for step in draft.accepted)
    system = render("review/system", options=context.options, library=context.survey.library.manifest)
    return [Message("system", system), Message("user", page)]


def asks_for_changes(review: str) -> bool:
    return len(review.strip()) > _LONGEST_APPROVAL or bool(_LIST_ITEM.search(review))


def as_readers_see(markdown: str) -> str:
    """Without comments, or the words after a fence's language, so that a reviewer misses what a reader would miss."""
    lines = lines_of(markdown)
    for token in reversed(block_tokens(markdown)):
        if token.type == "fence" and (opening := _FENCE_AND_LANGUAGE.match(lines[lines_at(token).start])):
            lines[lines_at(token).start] = f"{opening[0]}\n"
        elif token.type == "html_block":
            span = slice(lines_at(token).start, lines_at(token).stop)
            lines[span] = [COMMENT.sub("", "".join(lines[span]))]
    return "".join(lines).strip()
