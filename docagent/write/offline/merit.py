"""How good an example is as a step. Scores only compare with each other; higher is better."""

import math
import re

from docagent.languages.api import Definition, Origin
from docagent.write.offline.candidates import Candidate, is_error

_ORIGIN: dict[Origin, float] = {"readme": 10, "example": 4, "doc": 4, "docstring": 4, "test": 0, "tour": -20}
_FEWEST_LINES, _MOST_LINES, _NEVER_MORE_LINES = 4, 14, 45
_MOST_OUTPUT_LINES, _NEVER_MORE_OUTPUT_LINES = 14, 40
_WIDEST = 100
_WELL_KNOWN_RANK = 40
_PLACEHOLDER = re.compile(r"\b(foo|bar|baz|dummy|fake|stub|mock|x{3,})", re.IGNORECASE)
_TEST_TALK = re.compile(r"__file__|\bexpected|\b[Tt]est(?:_|ing|\b)(?![._ ](?:client|import|request))|\\x|\\u")
_CATCHES = re.compile(r"\b(except|catch)\b")
_UNREADABLE = re.compile(r"\b0x[0-9a-f]{6,}|Traceback \(most|Warning: |\[object Object\]|\[Function|<class '|/tmp/")
_SAYS_NOTHING = re.compile(r"(True|False|None|true|false|null|undefined|b?''|\[\]|\{\}|\(\)|set\(\)|\d)")


def of_code(candidate: Candidate) -> float:
    code, origin = candidate.snippet.code, candidate.snippet.origin
    lines = [line for line in code.splitlines() if line.strip()]
    if len(lines) > _NEVER_MORE_LINES:
        return -math.inf
    score = _ORIGIN[origin] - 0.6 * candidate.reading
    score -= 0.3 * max(0, len(lines) - _MOST_LINES) + 0.5 * max(0, _FEWEST_LINES - len(lines))
    score -= 0.5 * sum(len(line) > _WIDEST for line in lines)
    if origin in {"readme", "doc", "example"}:
        is_first = origin == "readme" and not candidate.order
        return score + 10 * is_first - 0.6 * math.log2(1 + candidate.order)
    score -= 0.3 * min(4, len(_PLACEHOLDER.findall(code))) + 0.5 * min(4, len(_TEST_TALK.findall(code)))
    score -= 0.6 * sum(
        rank > _WELL_KNOWN_RANK and each.path not in candidate.about for each, rank in candidate.uses.items()
    )
    return score - 0.3 * max(0, len(candidate.snippet.title.split()) - 2)


def of_subject(candidate: Candidate, subject: Definition | None) -> float:
    """What it is worth as the step that teaches `subject`, or as one that teaches no new name."""
    if subject is None:
        return -11 if candidate.snippet.origin == "readme" else -16
    is_explained = candidate.snippet.origin in {"readme", "doc", "example"}
    in_passing = 0 if subject.path in candidate.about else 1 if is_explained else 4
    goes_wrong = not is_explained and not is_error(subject) and bool(_CATCHES.search(candidate.snippet.code))
    unexplained = not is_explained and not subject.doc
    return -1.3 * math.log2(4 + candidate.uses[subject]) - in_passing - 2 * goes_wrong - unexplained


def of_output(output: str) -> float:
    """Never above zero, so that a score before running is an upper bound."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    if not lines or len(lines) > _NEVER_MORE_OUTPUT_LINES or _UNREADABLE.search(output) or set(lines) == {"None"}:
        return -math.inf
    empty = sum(bool(_SAYS_NOTHING.fullmatch(line)) for line in lines) / len(lines)
    repeated = 1 - len(set(lines)) / len(lines)
    too_wide = min(3, sum(len(line) // _WIDEST for line in lines))
    return -(
        5 * empty + 2 * repeated + 2 * ("None" in lines) + too_wide + 0.2 * max(0, len(lines) - _MOST_OUTPUT_LINES)
    )
