"""One definition, described for a prompt with little room."""

from textwrap import dedent

from docagent.languages.api import Definition
from docagent.model import tokens
from docagent.page.markdown import fence
from docagent.plan.index import entry
from docagent.repo.secrets import mask
from docagent.survey import Survey
from docagent.templates import render

_USAGES_TRIED = 6


def brief(survey: Survey, definition: Definition, limit: int, *, with_use: bool = True) -> str:
    """Its signature, the opening of its docstring and one real use, masked, in at most `limit` tokens."""
    uses = [
        dedent("\n".join(mask(survey.text(usage.file)).split("\n")[usage.start - 1 : usage.end]))
        for usage in survey.usages_of(definition)[: _USAGES_TRIED if with_use else 0]
    ]
    text = ""
    for use in [*map(fence, uses), ""]:
        for full in (True, False):
            declared = fence(mask(entry(definition, full=full)))
            text = render("reading_brief", path=definition.path, declared=declared, use=use)
            if tokens.count(text) <= limit:
                return text
    return tokens.cut(text, limit)
