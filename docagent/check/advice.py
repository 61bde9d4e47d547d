"""What to write instead: the real signature, or the nearest names."""

from difflib import SequenceMatcher

from docagent.languages.api import Definition
from docagent.survey import Survey

_MOST_SHOWN = 3


def signature_of(survey: Survey, name: str) -> str:
    return "\n".join(f"The real signature: {_described(each)}" for each in survey.resolve(name)[:1])


def nearest_to(survey: Survey, name: str) -> str:
    last = name.rpartition(".")[2].lower()
    near = [each for each in survey.nearest(name) if SequenceMatcher(None, last, each.name.lower()).ratio() > 0.65]
    return "\n".join(f"Did you mean {_described(each)}" for each in near[:_MOST_SHOWN])


def _described(definition: Definition) -> str:
    from docagent.repo.secrets import mask

    return mask(f"`{definition.path}`: {definition.signature}".removesuffix(": "))
