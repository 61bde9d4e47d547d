"""How good an example is as a step. Scores only compare with each other; higher is better."""

import math
import re

from docagent.languages.api import Definition, Origin
from docagent.survey.pages import is_introductory
from docagent.update.writers.offline.candidates import Candidate, is_error

POOR = -19  # A page that is long enough is better without a step that scores less.
NOT_RUN = -9
ALREADY_MET, ALREADY_SHOWN = -1.5, -6.0  # The name has appeared in passing, or in an example that explains it.

_ORIGIN: dict[Origin, float] = {"readme": 10, "example": 4, "doc": 4, "docstring": 2, "test": 1.5, "tour": -25}
_FEWEST_LINES, _MOST_LINES, _NEVER_MORE_LINES = 4, 14, 45
_MOST_OUTPUT_LINES, _NEVER_MORE_OUTPUT_LINES = 14, 40
_WIDEST, _NEVER_WIDER = 100, 260
_WELL_KNOWN_RANK = 40
_PLACEHOLDER = re.compile(r"\b(foo|bar|baz|dummy|fake|stub|mock|x{3,})", re.IGNORECASE)
_TEST_TALK = re.compile(
    r"\bexpected|None, None|\b_[a-z]|\b(?:broken|bug|regression)\b"
    r"|\btest_(?!client|request)|\\[xu]|^\s*pass$|\.__\w+__|tmp_path =",
    re.MULTILINE,
)
_CATCHES = re.compile(r"\b(except|catch)\b")
_PLAIN_WORDS = {"basic", "basics", "simple", "example", "usage", "works", "functionality", "a", "an", "the"}
_UNREADABLE = re.compile(r"\b0x[0-9a-f]{6,}|Traceback \(most|Warning: |\[object Object\]|\[Function|<class '|/tmp/")
_SAYS_NOTHING = re.compile(
    r"[Tt]rue|[Ff]alse|None|null|undefined|b?''|\[\]|\{\}|\(\)|set\(\)|\d(\.0)?|\w|<[\w.]+[ (:][^/]*>"
)


def of_code(candidate: Candidate) -> float:
    code, origin = candidate.snippet.code, candidate.snippet.origin
    lines = [line for line in code.splitlines() if line.strip()]
    if len(lines) > _NEVER_MORE_LINES:
        return -math.inf
    score = _ORIGIN[origin] - (0.6 if origin == "test" else 5 if candidate.is_explained else 2) * candidate.reading
    score -= 0.25 * max(0, len(lines) - _MOST_LINES) + 1.3 * max(0, _FEWEST_LINES - len(lines))
    score -= 0.5 * sum(len(line) > _WIDEST for line in lines)
    if candidate.is_explained:
        is_first = origin == "readme" and not candidate.order and not candidate.reading
        score += 2 * is_introductory(candidate.snippet.file)
        return score + 10 * is_first - 0.6 * math.log2(1 + candidate.order)
    if origin == "tour" and candidate.snippet.title:  # It describes a name without using it.
        return score - 10
    return score - _as_test(candidate) if origin == "test" else score


def of_subject(candidate: Candidate, subject: Definition | None) -> float:
    """What it is worth as the step that teaches `subject`, or as one that teaches no new name."""
    if subject is None:
        return -16 if candidate.snippet.origin == "readme" else -22
    score = -2.1 * math.log2(4 + candidate.uses[subject])
    if candidate.is_explained:
        return score - (subject not in candidate.about)
    score -= 2.5 * (subject not in candidate.about) + 2 * (subject.kind in {"property", "constant"})
    score -= 15 * (is_error(subject) != bool(_CATCHES.search(candidate.snippet.code)))
    # A name that its authors took trouble to explain matters to them, and gives the step its prose.
    return score + min(1, 0.6 * math.log2(0.3 + len(subject.doc) / 80))


def of_output(output: str) -> float:
    """Never above zero, so that a score before running is an upper bound."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    too_big = len(lines) > _NEVER_MORE_OUTPUT_LINES or any(len(line) > _NEVER_WIDER for line in lines)
    if too_big or _UNREADABLE.search(output) or not re.search(r"\w", output) or set(lines) <= {"None", "undefined"}:
        return -math.inf
    penalty = 5 * sum(map(_emptiness, lines)) / len(lines) + 2 * (1 - len(set(lines)) / len(lines))
    penalty += 2 * ("None" in lines) + min(3, sum(len(line) // _WIDEST for line in lines))
    return -penalty - 0.2 * max(0, len(lines) - _MOST_OUTPUT_LINES)


def _as_test(candidate: Candidate) -> float:
    """How much it still reads like a test."""
    snippet = candidate.snippet
    named = "".join(each.name for each in candidate.about).lower()
    case = snippet.title.rpartition(": ")[2].lower().split()
    qualifiers = [word for word in case if word not in _PLAIN_WORDS and word.removesuffix("s") not in named]
    obscure = [each for each, rank in candidate.uses.items() if rank > _WELL_KNOWN_RANK and each not in candidate.about]
    return (
        candidate.oddness
        + 0.5 * min(4, len(qualifiers))
        - bool(_PLAIN_WORDS & set(re.split(r"[\W_]", snippet.file.lower())))
        + 0.4 * len(obscure)
        + 0.2 * min(4, len(_PLACEHOLDER.findall(snippet.code)))
        + 0.6 * min(4, len(_TEST_TALK.findall(snippet.code)))
        + 0.3 * math.log2(1 + snippet.line / 100)  # A file's first tests show the main use; later ones, its bugs.
    )


def _emptiness(line: str) -> float:
    """A label makes a bare value a little less puzzling."""
    return 1 if _SAYS_NOTHING.fullmatch(line) else 0.9 * bool(_SAYS_NOTHING.fullmatch(line.rpartition(": ")[2]))
