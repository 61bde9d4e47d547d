"""How a page was asked for: its language, instructions and topic, and what it translates. Its stamp remembers them."""

from dataclasses import replace
from typing import Any

from docagent.cache import digest
from docagent.page.stamps import REMEMBERED, Stamp
from docagent.settings import Options, load_options


def remembered(options: Options, stamp: Stamp) -> Options:
    """The command line comes first, then the page. The settings change only what the page took from them."""
    newer = {*options.given, *(name for name in stamp.follows.split(",") if name in options.configured)}
    kept: dict[str, Any] = {name: value for name, value in stamp.asked.items() if name not in newer}
    return replace(options, **kept)


def without_given(options: Options) -> Options:
    """One --language among many pages must not turn a translation back, so only `tutorial` gives a tutorial's."""
    settings = load_options(options.root)
    return replace(options, given=(), **{name: getattr(settings, name) for name in REMEMBERED})


def has_changed(options: Options, stamp: Stamp) -> bool:
    """`options` are those that `remembered` gave."""
    if stamp.recipe:
        is_given = "language" in options.given or "instructions" in options.given
        return is_given and stamp.recipe != format_1_digest(options.language, options.instructions)
    old = [stamp.asked.get(name, getattr(Options, name)) for name in REMEMBERED]
    new = [getattr(options, name) for name in REMEMBERED]
    return stamp.is_first and old != new and _plain(*old) != _plain(*new)


def recorded(options: Options, stamp: Stamp) -> Stamp:
    """The stamp, remembering the options."""
    asked, follows = {}, []
    for name in REMEMBERED:
        value = getattr(options, name)
        is_the_pages_own = name in options.given or (name in stamp.asked and name not in stamp.follows.split(","))
        if value != getattr(Options, name) or (is_the_pages_own and name in options.configured):
            asked[name] = value
            if not is_the_pages_own:
                follows.append(name)
    return replace(stamp, asked=asked, follows=",".join(follows), recipe="")


def format_1_digest(language: str, instructions: str) -> str:
    return digest(language.casefold(), instructions.split())[:6]


def _plain(language: str, *others: str) -> list[object]:
    from docagent.check.labels import language_key

    return [language_key(language), *(text.split() for text in others)]
