"""Renders the files in `prompts/`."""

from functools import cache

import jinja2


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(f"{template}.md.jinja").render(values).strip()


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("docagent.prompts", "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
