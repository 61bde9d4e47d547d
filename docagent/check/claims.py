"""Results that a comment gives, as in `print(total)  # 3` and `add(1, 2) //=> 3`."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from docagent.check import output
from docagent.languages.facts import NO_VALUE, Comment, Statement, Syntax
from docagent.run.outcomes import Cause, Exchange, Problem, Remark

_ARROW = re.compile(r"(?:=+>|-+>|[→⇒⇨➞]|>>>|[=>](?=\s|$))\s*")
_WORD = re.compile(
    r"(?i)(?:outputs?|prints?|logs?)\b(?::\s*|\s+(?=[\d'\"\[{(-])|$)|(?:returns?|results?|yields?)\b:?\s*"
)
_LIKE_A_VALUE = re.compile(r"-?\d[\d.,:/+TZ -]*|['\"].*['\"]|[\[{(<].*[\]})>]|[A-Z]\w*\(.*\)", re.DOTALL)
# A string without its quotes, as in `// foo-bar`. A plain word may be a remark, and linters have words of this shape.
_BARE_STRING = re.compile(
    r"(?!.*(?:ignore|disable|enable|noqa|expect))[\w/]*(?:[a-z][A-Z]|\w[-_./]\w)[\w./-]*|\w+://\S+|/\w\S*"
)
_ONE_WORD = re.compile(r"(?!noqa|nosec|TODO|FIXME)\w+")
_SET = re.compile(r"\bset\(|\{[^:{}]+,[^:{}]+\}")
_CALLOUT = re.compile(r"\(\d+\)!?")  # MkDocs numbers its annotations so.
_PRAGMA = re.compile(r"noqa|nosec|pylint|eslint|pragma|TODO|FIXME")
_PROMISED_ERROR = re.compile(r"(?i:raises|throws):? (?:an? )?[\w.]*(?:Error|Exception)(?:[:(].*|[.!]?)")
_MOST_WORDS = 5
NO_ERROR = "the comment says that this raises, but it ran without an error"


class Claim(NamedTuple):
    line: int  # Of the comment.
    statement: Statement
    text: str
    is_printed: bool  # It speaks of what the code prints, not of the statement's value.
    is_marked: bool  # By an arrow or a word such as "prints".
    is_verbatim: bool  # Its mark promises the very text that is printed.
    may_be_a_label: bool = False  # The comments of its block count 1, 2, 3.
    may_be_a_remark: bool = False  # It is plain words.
    is_below: bool = False
    is_sentence: bool = False  # Words with a number, beside a call that prints: `# Total: 3`, or `# Since 3.2`.
    is_words: bool = False  # Any other words. Only the page's past can show that they are a result.

    @property
    def habit(self) -> tuple[str, bool] | None:
        """What the unquoted comments that an author writes in one way have in common. None for other comments."""
        if self.is_sentence or not (self.may_be_a_remark or _BARE_STRING.fullmatch(self.text)):
            return None
        return ("", False) if self.is_below else (self.statement.source.partition("(")[0], self.may_be_a_remark)


def claims_in(statements: Sequence[Statement], comments: Sequence[Comment], syntax: Syntax) -> list[Claim]:
    by_line = {each.line: each for each in comments}
    starts = {each.line for each in statements}
    # Some authors put results above their statements. The first comment on a line of its own shows which they do.
    first = next((each for each in comments if each.alone and _ARROW.match(each.text.strip())), None)
    they_lead = (
        first is not None and first.line + 1 in starts and not any(first.line - 1 in s.lines for s in statements)
    )
    claims = []
    for statement in statements:
        last = statement.lines[-1]
        for line in sorted({*statement.prints, *([last] if statement.is_expression or statement.is_binding else [])}):
            said = list(_comments_on(line, by_line)) if not they_lead or line in by_line else []
            if they_lead and not said and (above := by_line.get(statement.line - 1)) and above.alone:
                said = [above]
            introduces_next = not they_lead and bool(said) and said[0].alone and said[-1].line + 1 in starts
            claim = _claim(said, statement, line in statement.prints, syntax) if said else None
            if not claim:
                continue
            # Beside `size = 5 * MB  # 5` a comment explains, and beside `size = len(text)  # 5` it gives a result.
            is_result = not claim.is_below and statement.source.rstrip(";").endswith(")")
            if claim.is_marked or claim.is_printed or (is_result if statement.is_binding else not introduces_next):
                claims.append(claim)
    values = {each.line for each in claims if each.is_marked or each.is_printed}
    numbered = {
        each.line: each.text.strip() for each in comments if each.text.strip().isdigit() and each.line not in values
    }
    are_labels = list(numbered.values()) == [str(number) for number in range(1, len(numbered) + 1)]
    return [claim._replace(may_be_a_label=are_labels and claim.line in numbered) for claim in claims]


def _comments_on(line: int, by_line: dict[int, Comment]) -> Iterator[Comment]:
    """The one beside the line, or else those below it. A comment goes on while a bracket is open."""
    beside, text = by_line.get(line), ""
    if beside and not _CALLOUT.fullmatch(beside.text.strip()):
        yield beside
        text = beside.text
        if not _is_open(text):
            return
    while (below := by_line.get(line := line + 1)) and below.alone:
        yield below
        text += below.text
        if beside and not _is_open(text):
            return


def _is_open(text: str) -> bool:
    return sum(map(text.count, "[{(")) > sum(map(text.count, "]})")) or bool(_ARROW.fullmatch(text.strip()))


def _claim(said: list[Comment], statement: Statement, is_printed: bool, syntax: Syntax) -> Claim | None:
    first = said[0].text.strip()
    mark = _ARROW.match(first) or _WORD.match(first)
    is_pasted = first.startswith(">") and not first.startswith(">>")  # The `#>` of pytest-examples.
    if is_pasted:
        lines = [each.text.strip()[1:].strip() for each in said if each.text.strip().startswith(">")]
    else:
        lines = [first[mark.end() :] if mark else first, *(each.text.strip() for each in said[1:])]
    is_verbatim = (
        is_printed and mark is not None and (is_pasted or mark[0].lower().startswith(("output", "print", "log")))
    )
    # A remark may follow the result, on later lines.
    for count in range(len(lines), 0, -1):
        text = "\n".join(lines[:count]).strip().removesuffix(";")
        is_bare = statement.is_expression and _BARE_STRING.fullmatch(text)
        if text and (is_verbatim or is_bare or syntax.value(text) is not NO_VALUE or _LIKE_A_VALUE.fullmatch(text)):
            line = said[0].line + (not lines[0])
            is_marked = bool(mark) or is_pasted
            return Claim(line, statement, text, is_printed, is_marked, is_verbatim, is_below=said[0].alone)
    text = lines[0].strip()
    if statement.is_expression and (_ONE_WORD.fullmatch(text) or _respells(text, statement)):
        return Claim(
            said[0].line, statement, text, is_printed, bool(mark), False, may_be_a_remark=True, is_below=said[0].alone
        )
    if is_printed and not said[0].alone and re.search(r"\d", text) and not _PRAGMA.search(text):
        return Claim(said[0].line, statement, text, True, False, False, may_be_a_remark=True, is_sentence=True)
    is_brief_result = len(text.split()) <= _MOST_WORDS and statement.source.rstrip(";").endswith(")")
    if text and (is_printed or is_brief_result) and not (said[0].alone or _PRAGMA.search(text)):
        return Claim(said[0].line, statement, text, is_printed, False, False, may_be_a_remark=True, is_words=True)
    return None


def missing_errors(statements: Sequence[Statement], comments: Sequence[Comment]) -> list[Problem]:
    """For statements that ran to their end, though a comment beside one names the error that it raises."""
    ends = {each.lines[-1] for each in statements if each.is_expression or each.is_binding}
    promises = (each for each in comments if each.line in ends and _PROMISED_ERROR.fullmatch(each.text.strip()))
    return [Problem(each.line, NO_ERROR, Cause.ERROR) for each in promises]


def _respells(text: str, statement: Statement) -> bool:
    """Whether it is the code's own words in another spelling, as in `flat("foo-barBaz")  # foobarbaz`."""
    strings = [each for _, each in re.findall(r"""(["'`])(.*?)\1""", statement.source)]
    words = re.findall(r"[^\W_]+", " ".join(strings))
    return len(words) > 1 and text not in strings and "".join(words).lower() == re.sub(r"[\W_]", "", text).lower()


def compared(claim: Claim, actual: str, syntax: Syntax, *, is_exact: bool, is_persons: bool) -> Exchange | None:
    """None if a person's comment may be a sketch. `actual` is the value, or what was printed: `is_exact` if no more."""
    said, real = syntax.value(claim.text), syntax.value(actual.strip())
    agrees = Exchange(claim.line, "", claim.text, claim.text)
    unquoted = said if isinstance(said, str) else claim.text
    pattern = unquoted if is_exact else f"...{unquoted}..."
    if (is_exact and said is not NO_VALUE and _same(said, real)) or output.fits(pattern, actual, loose=True):
        return agrees
    wrapped = re.fullmatch(r"[\w.]+\((.*)\)", actual.strip())  # `# 1.5` beside Decimal('1.5')
    if is_exact and wrapped and output.fits(unquoted.strip("'\""), wrapped[1].strip("'\""), loose=True):
        return agrees
    if is_persons and not claim.is_verbatim and said and _same(said, real, in_part=True):
        return None
    if is_exact and real == claim.text:
        return agrees
    is_reordered = (
        isinstance(said, list) and isinstance(real, list) and sorted(map(repr, said)) == sorted(map(repr, real))
    )
    if is_persons and is_reordered and _SET.search(claim.statement.source):
        return None
    if is_exact and said is NO_VALUE and _respells(claim.text, claim.statement):
        return agrees._replace(printed=actual)
    if claim.may_be_a_remark:
        is_result = is_exact and claim.is_marked and isinstance(real, str)
        return agrees._replace(printed=actual) if is_result else None
    is_plain = said is not NO_VALUE and (real is not NO_VALUE or claim.is_printed) and "..." not in claim.text
    is_alike = type(said) is type(real) or real is None or claim.is_marked or claim.is_printed
    is_call = _same_call(claim.text, actual)
    is_bare = is_exact and isinstance(real, str) and said is NO_VALUE and _BARE_STRING.fullmatch(claim.text)
    is_link = "://" in claim.text and "://" not in actual
    is_literal = is_plain and is_alike and is_exact and not claim.may_be_a_label
    is_sure = claim.is_verbatim or is_call or is_literal or (is_bare and not is_link)
    return agrees._replace(printed=actual) if is_sure or not is_persons else None


def says(claim: Claim, printed: str, syntax: Syntax) -> bool:
    return bool(printed) and printed.strip() in (claim.text, syntax.value(claim.text))


def remarks(claim: Claim, actual: str | None, syntax: Syntax) -> list[Remark]:
    """One, unless the comment is a literal, which is compared by its value."""
    if not actual or syntax.value(claim.text) is not NO_VALUE:
        return []
    return [Remark(claim.line, claim.text, actual, claim.text in (actual.strip(), syntax.value(actual.strip())))]


def _same_call(said: str, actual: str) -> bool:
    """Whether both spell an object of one class, as `Decimal('1')` and `Decimal('2')` do."""
    return "(" in said and said.partition("(")[0].isidentifier() and actual.startswith(said.partition("(")[0] + "(")


def _same(said: object, real: object, *, in_part: bool = False) -> bool:
    """People round numbers. `in_part` also lets them leave out keys."""
    if isinstance(said, float) and isinstance(real, float | int):
        return _is_shortened(said, real)
    if isinstance(said, list | tuple) and isinstance(real, type(said)):
        return len(said) == len(real) and all(_same(a, b, in_part=in_part) for a, b in zip(said, real, strict=True))
    if isinstance(said, dict) and isinstance(real, dict):
        has_keys = said.keys() <= real.keys() if in_part else said.keys() == real.keys()
        return has_keys and all(_same(said[key], real[key], in_part=in_part) for key in said)
    return said == real


def _is_shortened(said: float, real: float) -> bool:
    """Rounded, or cut off after two places or more."""
    places = len(format(Decimal(repr(said)), "f").partition(".")[2])
    is_rounded = abs(said - real) <= 0.5001 * 0.1**places
    return said == real or is_rounded or (places > 1 and repr(real).startswith(repr(said)))
