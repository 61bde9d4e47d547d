"""What to write instead: the real signature, or the nearest names."""

from difflib import SequenceMatcher

from docagent.languages.api import Definition
from docagent.survey import Survey

_MOST_SHOWN = 3
_LIKE_A_SLIP = 0.8


def signature_of(survey: Survey, name: str) -> str:
    return "\n".join(f"The real signature: {_described(each)}" for each in survey.resolve(name)[:1])


def nearest_to(survey: Survey, name: str) -> str:
    last = name.rpartition(".")[2].lower()
    near = [each for each in survey.nearest(name) if SequenceMatcher(None, last, each.name.lower()).ratio() > 0.65]
    return "\n".join(f"Did you mean {_described(each)}" for each in near[:_MOST_SHOWN])


def is_misspelt(survey: Survey, name: str) -> bool:
    """Whether its owner has a name that differs from its last part by a slip of the pen."""
    owner, dot, last = name.rpartition(".")
    others = {each.name for each in survey.nearest(name)}
    near = (each for each in others if SequenceMatcher(None, last.lower(), each.lower()).ratio() >= _LIKE_A_SLIP)
    is_slip = any(survey.resolve(f"{owner}{dot}{each}") for each in near)
    return is_slip and not (last in others or last.startswith("_"))


def _described(definition: Definition) -> str:
    from docagent.repo.secrets import mask

    return mask(f"`{definition.path}`: {definition.signature}".removesuffix(": "))
