"""Output as a page shows it, and whether what a page shows is still true."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import unified_diff
from itertools import groupby

MOST_LINES = 80
MOST_COLUMNS = 500
LONGEST_UNASKED = 12  # Lines of a command's output that go on a page which shows none.
GAP = "..."
_LONG_LINE = 120

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{6,}\b")
_STRING = re.compile(r"""(?m)(?:^|[(\[{,:=]) *(['"])([^'"\n]*)\1(?= *(?:[)\]},:]|$))""")
_TRACEBACK = re.compile(r"(?m)^Traceback \(.*\):?\n(?:(?:[ \t].*|\.\.\.)?\n)*(?:\w+\.)*")
_EARLIER_ERRORS = re.compile(r"(?ms)^Traceback \(.*^(?:The above exception was|During handling of)[^\n]*\n\s*")
_ERROR_GROUP = re.compile(
    r"(?m)^ *\+ Exception Group Traceback .*\n(?: *\|(?:  .*| \.\.\.)\n)* *\| (.*)(?:\n *[|+].*)*"
)
_BOX = re.compile("[\u2500-\u257f]+")
_WARNING = re.compile(r"(?m)^\S+:\d+: (\w*Warning: .*\n)(?:  .*\n)?")  # It goes to stderr, and pages leave it out.


def present(printed: str, *, whole: bool = False) -> str:
    """Capped, with what a terminal would have overwritten left out."""
    if not printed.strip():
        return ""
    lines = [_CONTROL.sub("", line.rstrip().rpartition("\r")[2]) for line in printed.rstrip().split("\n")]
    if not whole:
        shown = [line if len(line) <= MOST_COLUMNS else line[:MOST_COLUMNS] + GAP for line in lines[:MOST_LINES]]
        lines = [*shown, GAP] if len(lines) > MOST_LINES else shown
    return "\n".join(lines).strip("\n") + "\n"


def same(shown: str, printed: str) -> bool:
    return _lines(shown) == _lines(printed)


def fits(shown: str, printed: str, loose: bool) -> bool:
    """Whether the two agree, with `...` standing for anything. `loose` is for output that a person typed."""
    if same(shown, printed):
        return True
    if GAP in shown and _in_order(pieces_of(shown), "\n".join(_lines(printed))):
        return True
    if not loose or has_other_strings(shown, printed):
        return False
    shown = _WARNING.sub(r"\1", f"{shown}\n")
    for name in re.findall(r"__main__\.(\w+)", printed):  # A docstring's own classes belong to its module.
        shown = re.sub(rf"[\w.]+\.(?={name}\b)", "", shown)
    if _BOX.search(shown) and _BOX.search(printed):  # Its cells wrap at the terminal's width.
        words = [Counter(_BOX.sub(" ", text).split()) for text in (printed, *readings(shown))]
        if words[0] in words[1:] and _widths(shown) != _widths(printed):
            return True
    printed = squeezed(_WARNING.sub(r"\1" if "Warning" in shown else "", printed))
    return any(
        _in_order(text.split(GAP), printed)
        or ("{" in text and _with_entries_sorted(text) == _with_entries_sorted(printed))
        for text in map(squeezed, readings(shown))
    )


def _widths(text: str) -> set[int]:
    return set(map(len, _BOX.findall(text)))


def pieces_of(shown: str) -> list[str]:
    """What lies between the gaps. A gap on a line of its own may stand for no line at all."""
    return re.split(r"\n *\.\.\.(?=\n|\Z)|\A *\.\.\.\n|\.\.\.", "\n".join(_lines(shown)))


def shortens(shown: str, printed: str) -> bool:
    """Whether `...` is there to leave output out, and not because its writer could not know it."""
    lines = _lines(shown)
    has_long_line = any(len(line) > _LONG_LINE for line in _lines(printed))
    has_guesses = any(GAP in line and line.strip() != GAP for line in lines)
    has_own_line = GAP in map(str.strip, lines) and len(_lines(printed)) >= len(lines) + has_guesses
    return bool(re.search(r"\w", shown)) and (has_long_line or has_own_line)


def filled(shown: str, printed: str) -> str:
    """Shortened output with its guesses made true. A gap that is a line, or that cuts a long one, stays."""
    real, lines, start = _lines(printed), list[str](), 0
    runs = [list(run) for _, run in groupby(_lines(shown), lambda line: line.strip() == GAP)]
    for run in runs:
        if run[0].strip() == GAP:
            lines += run
            continue
        places = range(start, len(real) - len(run) + 1)
        for at in places[:1] if run is runs[0] else places[-1:] if run is runs[-1] else places:
            pairs = list(zip(run, real[at:], strict=False))
            if all(_in_order(line.split(GAP), true) for line, true in pairs):
                lines += [line if len(true) > _LONG_LINE else true for line, true in pairs]
                start = at + len(run)
                break
        else:
            return shown
    return "\n".join(lines) + "\n"


def shape(printed: str) -> str:
    """Output without its numbers, which is enough to tell whether two runs took the same course."""
    return re.sub(r"0x\w+|\d+", "0", printed)


def difference(shown: str, printed: str) -> str:
    lines = unified_diff(_lines(shown), _lines(printed), "the page", "the run", lineterm="", n=2)
    return "\n".join([line for line in lines if not line.startswith("@@")][:40])


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().lstrip("\n").split("\n")] if text.strip() else []


def readings(shown: str) -> list[str]:
    """People put remarks after output: past a blank line, in a comment, or in a docstring's fields."""
    shown = _ERROR_GROUP.sub(r"Traceback (most recent call last):\n\1", _EARLIER_ERRORS.sub("", shown)).strip()
    return [shown, shown.partition("\n\n")[0], re.sub(r"(?m)(?:^|\s)#(?: .*|$)|^// .*|^:\w[\w ]*:(?s:.*)", "", shown)]


def squeezed(text: str, spaces: str = "") -> str:
    """Without what people change as they copy output: its layout, its quotes, and a traceback's details."""
    text = re.sub(r"\. Did you mean: .*|__main__\.|\ufe0f", "", _TRACEBACK.sub("", text))
    text = re.sub(r"<class '([\w.]+)'>| object(?= at 0x)", r"\1", text)  # As IPython spells them.
    text = ADDRESS.sub(
        "0x", text.replace("<BLANKLINE>", "").replace("…", GAP).replace("UTF-8", "utf-8").replace('"', "'")
    )
    return re.sub(r",(?=[\])}])", "", re.sub(r"\s+|\bu(?=')", spaces, text))


def has_other_strings(shown: str, printed: str) -> bool:
    """Spaces are layout, but not those inside a string's quotes."""
    said, real = ([text for _, text in _STRING.findall(each)] for each in (shown, printed))
    pairs = zip(said, real, strict=True) if len(said) == len(real) and GAP not in shown else ()
    return any(one != other and one.replace(" ", "") == other.replace(" ", "") for one, other in pairs)


def _with_entries_sorted(text: str) -> str:
    """The order of a dictionary or a set means nothing, but that of a list does."""
    open_brackets = [("", [""])]  # Each with its entries so far.
    for token in re.findall(r"'[^']*'|.", text):
        if token in ("(", "[", "{"):
            open_brackets.append((token, [""]))
        elif token in (")", "]", "}") and len(open_brackets) > 1:
            bracket, entries = open_brackets.pop()
            open_brackets[-1][1][-1] += bracket + ",".join(sorted(entries) if bracket == "{" else entries) + token
        elif token == ",":
            open_brackets[-1][1].append("")
        else:
            open_brackets[-1][1][-1] += token
    return "".join(bracket + ",".join(entries) for bracket, entries in open_brackets)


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
