"""Output as a page shows it, and whether what a page shows is still true."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher, unified_diff

MOST_LINES = 80
MOST_COLUMNS = 500

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_TIME = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_TOKEN = re.compile(rf"\d{{4}}-\d\d-\d\d(?:[T ]{_TIME})?|{_TIME}|\w+(?:(?<=[\da-f])-\w+|(?<=\d)\.\d+)*|\s+|.")
_ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{6,}\b")
_TRACEBACK = re.compile(r"(?m)^Traceback \(.*\):?\n(?:(?:[ \t].*|\.\.\.)?\n)*(?:\w+\.)*")
_WARNING = re.compile(r"(?m)^\S+:\d+: \w*Warning: .*\n(?:  .*\n)?")  # It goes to stderr, and pages leave it out.
_GAP = "..."


def present(printed: str) -> str:
    """Masked and capped, with what a terminal would have overwritten left out."""
    if not printed.strip():
        return ""
    from docagent.repo.secrets import mask

    lines = [_CONTROL.sub("", line.rstrip().rpartition("\r")[2]) for line in mask(printed).rstrip().split("\n")]
    shown = [line if len(line) <= MOST_COLUMNS else line[:MOST_COLUMNS] + _GAP for line in lines[:MOST_LINES]]
    return "\n".join(shown + [_GAP] * (len(lines) > MOST_LINES)).strip("\n") + "\n"


def same(shown: str, printed: str) -> bool:
    return _lines(shown) == _lines(printed)


def fits(shown: str, printed: str, loose: bool) -> bool:
    """Whether the two agree, with `...` standing for anything. `loose` is for output that a person typed."""
    if same(shown, printed):
        return True
    if not loose:
        return _GAP in shown and _in_order("\n".join(_lines(shown)).split(_GAP), "\n".join(_lines(printed)))
    printed = _squeezed(printed if "Warning" in shown else _WARNING.sub("", printed))
    return any(
        _in_order(text.split(_GAP), printed) or ("{" in text and _tokens(text) == _tokens(printed))
        for text in map(_squeezed, _readings(shown))
    )


def fits_what_is_steady(shown: str, printed: str, again: str, loose: bool) -> bool:
    """Whether `shown` differs only where two runs differ from each other."""
    if loose:
        pieces = [_squeezed(piece) for piece in _steady_pieces(printed.strip(), again.strip())]
        return _GAP in shown or any(_in_order(pieces, _squeezed(text)) for text in _readings(shown))
    ours, first, second = _lines(shown), _lines(printed), _lines(again)
    if len(first) != len(second):
        return _in_order(_steady_pieces("\n".join(first), "\n".join(second)), "\n".join(ours))
    return len(ours) == len(first) and all(map(_in_order, map(_steady_pieces, first, second), ours))


def shape(printed: str) -> str:
    """Output without its numbers, which is enough to tell whether two runs took the same course."""
    return re.sub(r"0x\w+|\d+", "0", printed)


def difference(shown: str, printed: str) -> str:
    lines = unified_diff(_lines(shown), _lines(printed), "the page", "the run", lineterm="", n=2)
    return "\n".join([line for line in lines if not line.startswith("@@")][:40])


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().lstrip("\n").split("\n")] if text.strip() else []


def _readings(shown: str) -> list[str]:
    """People put remarks after output: past a blank line, or in a comment."""
    shown = shown.strip()
    return [shown, shown.partition("\n\n")[0], re.sub(r"(?m)(?:^|\s)#(?: .*|$)", "", shown)]


def _squeezed(text: str) -> str:
    """Without what people change as they copy output: its layout, its quotes, and a traceback's details."""
    text = re.sub(r"\. Did you mean: .*|__main__\.", "", _TRACEBACK.sub("", text))
    text = _ADDRESS.sub("0x", text.replace("<BLANKLINE>", "").replace("…", _GAP).replace('"', "'"))
    return re.sub(r",(?=[\])}])", "", re.sub(r"\s+|\bu(?=')", "", text))


def _tokens(text: str) -> Counter[str]:
    """Entries of dictionaries and sets, whose order means nothing."""
    return Counter(re.split(r"[{},]", text))


def _steady_pieces(first: str, second: str) -> list[str]:
    """What two outputs share, split wherever they differ."""
    ours, theirs = _TOKEN.findall(first), _TOKEN.findall(second)
    if len(ours) == len(theirs):
        kept = [(token, token == other) for token, other in zip(ours, theirs, strict=True)]
    else:
        changes = SequenceMatcher(None, ours, theirs).get_opcodes()
        kept = [("".join(ours[start:end]), change == "equal") for change, start, end, _, _ in changes]
    pieces = [""]
    for text, steady in kept:
        if steady and not _ADDRESS.fullmatch(text):
            pieces[-1] += text
        else:
            pieces.append("")
    return pieces


def _in_order(pieces: Sequence[str], text: str) -> bool:
    """Whether the text is the pieces with anything between them."""
    if len(pieces) == 1:
        return text == pieces[0]
    start, end = len(pieces[0]), len(text) - len(pieces[-1])
    if start > end or not (text.startswith(pieces[0]) and text.endswith(pieces[-1])):
        return False
    for piece in pieces[1:-1]:
        if (start := text.find(piece, start, end)) < 0:
            return False
        start += len(piece)
    return True
