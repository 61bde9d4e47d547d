"""The authors' sentences, from Markdown, reStructuredText or a docstring, made fit to stand on another page."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from docagent.page.markdown import docstring_prose
from docagent.repo.secrets import mask
from docagent.survey import Survey

_LONGEST, _MOST_READ = 420, 2000
_CODE = r"(?P<code>(?P<ticks>`{1,2})[^`]+(?P=ticks))"
# Each of these gives way to its `text`, unless it stands inside inline code.
_MARKUP = [
    re.compile(f"{pattern}|{_CODE}")
    for pattern in (
        r"(?<=`)(?P<text>)(?:\\+ ?(?=\w)| (?=s\b))",
        r"(?::(?:ref|doc|term|abbr):|\{(?:ref|doc|term)\})`(?P<text>[^`<]*?)\s*(?:<[^`]*>)?`",
        r"`(?P<text>\w[^`<]*?)\s*(?:<[^`]*>)?`__?(?!\w)",
        r"(?P<text>)(?:!\[[^\]]*\]\([^)]*\)|\s*\[(?:#\w*|\d+|\*)\]_|\[\^\w+\])",
        r"(?<!\w)\[(?P<text>[^\]]+)\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\])",
        r"(?<!\w)\[(?P<text>`[^`]+`|[A-Za-z][\w ]*)\]",
        r"(?P<text>)</?(?:a|b|i|em|strong|br|p|sup|sub|span|img|kbd|code)\b[^>]*>",
        r"(?<![\w*])(?P<stars>\*{1,3})(?P<text>[\w`][^*]*?)(?<=\S)(?P=stars)(?![\w*])",
        r"(?<![\w.])(?P<text>__[a-z]+__)(?!\w)",
        r"(?<![\w.])__(?![a-z]+__)(?P<text>\w.*?)__(?!\w)",
        r"(?<!\w)_(?P<text>[A-Za-z][A-Za-z ]*)_(?!\w)",
        r"(?<![\w.])(?P<text>[A-Z][A-Za-z]+)_(?=[\s,.])",
    )
]
# Sphinx shows only `Cart` for both :class:`~shop.Cart` and :class:`Cart <shop.Cart>`.
_SHORTENED_NAME = re.compile(r"(?::(?!ref|doc)[\w:]+:)?`(?:([^`<\s]+) <~?[\w.]+>|~[\w.]*?(\w+))`(?![_`])")
_NOT_PROSE = re.compile(
    r"\s*(?:[-*+] |\d+[.)] |#|\.\. |>|:\w[^`]*?:(?!`)|@\w|<|\||!!!|:::|```|~~~|\$ |\[.*\]:|!\[|\[!)"
)
_FIELD_OR_SECTION = re.compile(
    r"^\s*(?::\w[^`\n]*?:(?!`)|@\w|>>>|\.\. |```|[-*+] |(?:Args|Arguments|Parameters|Returns?|Raises|Examples?|Usage)"
    r":*$|.+\n\s*(?:-{3,}|={3,}|~{3,})$)",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\betc\.)(?<!\bvs\.)(?<!\.\.\.)\s+(?=[A-Z`])")
# These only tie a sentence to the one before, and it means the same without them.
_LINKING_WORD = re.compile(r"^(?:(?:Now|Next|Then|First|Finally|Of course|Additionally|And),? (?!that))+|(?<= )also ")
_POINTS_ELSEWHERE = re.compile(
    r"\b(?:above|below|previous(?:ly)?|earlier|later(?= on|[.,)])|aforementioned|as before|so far|again|already|also"
    r"|as well|too|another|the (?:same|latter|former|last|next|other)|now|see|refer to|check out|more information"
    r"|(?:this|next|following) (?:section|page|chapter|document|guide|tutorial|table|list)s?|install\w*)\b"
    r"|^(?:or|but|so|instead|alternatively|however|similarly|likewise|otherwise|conversely|second|third|after|once"
    r"|furthermore|moreover|in addition|(?:please )?note)\b"
    r"|https?:|(?<!\w)/\w+\.$",
    re.IGNORECASE,
)
_NEEDS_THE_SENTENCE_BEFORE = re.compile(
    r"(?:It|They|That|Those|These|Such|Both|This(?! (?:example|function|method|class|library|package|module)))\b"
    r"|(?:[\w'’]+ ){1,2}(?:that|so)[,:]|(?:[\w'’]+ ){1,6}(?:this(?! example|:)|these|those|it(?! eas| possible)|them)\b"
    r"|For (?:example|instance)\b|In that case"
)
_PREDICTS_OUTPUT = re.compile(r"\b(?:this|it|that|which|will|should) (?:prints?|outputs?|displays?)\b", re.IGNORECASE)
_STATED_VALUE = re.compile(
    r"\b(?:print|output|show|give|return|yield|get|equal|say|be|is|are)s? (?:\w+ ){0,2}?"
    r"""`?(-?\d+(?:\.\d+)?|(?<=`)(?i:true|false)|"[^"]+"|'[^']+')"""
)
_NO_TEXT = re.compile(  # A line that opens a block, underlines a heading, or holds a comment.
    r"^ *(?:\.\. (?:code|sourcecode|doctest|test)[\w-]*::.*|::|<!--.*-->|```.*|([-=~^*#])\1\1+\w*)$", re.MULTILINE
)
_EMPTY_WORDS = """
    a about an and api arguments basic basics code demo description documentation example examples features get getting
    guide how introduction is it library minimal more notes of overview parameters quick quickstart remarks short simple
    start started synopsis the to tutorial usage use using what why
"""


def inert(text: str) -> str:
    return docstring_prose(mask(plain(text)))


def plain(text: str) -> str:
    """One line without links, emphasis or HTML. Inline code stays."""
    text = " ".join(text[:_MOST_READ].split())
    text = _SHORTENED_NAME.sub(r"`\1\2`", text)
    for pattern in _MARKUP:
        text = pattern.sub(_unmarked, text)
    return text


def _unmarked(match: re.Match[str]) -> str:
    is_name = match[0][0] in "*_" and re.fullmatch(r"\w+_\w+|[\w.]+\(.*\)", match["text"])
    return match["code"] or (f"`{match['text']}`" if is_name else match["text"])


def opening(doc_comment: str) -> str:
    return _FIELD_OR_SECTION.split(doc_comment.strip())[0].split("\n\n")[0]


def paragraphs(text: str) -> list[str]:
    """Those of a page's text that are prose, and no list, table or note."""
    found = [each.strip("\n") for each in re.split(r"\n\s*\n", _NO_TEXT.sub("", text)) if each.strip()]
    return [each for each in found if not _NOT_PROSE.match(each) and not re.search(r"\A {3}|\n\s*[-*] ", each)]


def standing_alone(paragraphs: Sequence[str], code: str, output: str, survey: Survey) -> str:
    """Markdown: the sentences that hold with nothing but this code and output, from the first paragraph to have any."""
    for paragraph in paragraphs:
        sentences = list(_sentences(paragraph))
        sound = [each for each in sentences if _holds(each, code, output, survey)]
        # After a gap, only a sentence that leads into the code is sure to make sense.
        kept = list(takewhile(sound.__contains__, sentences))
        if not kept or _NEEDS_THE_SENTENCE_BEFORE.match(kept[0]):
            kept = [each for each in sound[-1:] if each.endswith(":") and not _NEEDS_THE_SENTENCE_BEFORE.match(each)]
        while len(" ".join(kept)) > _LONGEST:
            kept.pop()
        text = " ".join(kept).rstrip(",;")
        if len(text.split()) > 4 or (not text.isascii() and len(text) > 12):  # "For example:" says nothing.
            return inert(text if text[-1] in ".!?:。：" else f"{text}.")
    return ""


def _sentences(paragraph: str) -> Iterator[str]:
    for written in filter(None, _SENTENCE_END.split(plain(re.sub(r"\s*::\s*$", ":", paragraph)))):
        sentence = _LINKING_WORD.sub("", written)
        yield sentence if sentence == written else sentence[:1].upper() + sentence[1:]


def _holds(sentence: str, code: str, output: str, survey: Survey) -> bool:
    """Whether all that it speaks of is at hand, and any result that it states is the real one."""
    words = set(re.findall(r"[\w$]+", f"{code} {output} True False None true false null undefined"))
    quoted = [match["code"].strip("`") for match in re.finditer(_CODE, sentence)]
    is_at_hand = all(words.issuperset(re.findall(r"[\w$]+", name)) or survey.resolve(name) for name in quoted)
    values = [re.escape(value.strip("\"'")) for value in _STATED_VALUE.findall(sentence)]
    is_true = all(re.search(rf"(?<![\w.-]){value}(?!\.?\w)", output) for value in values)
    return is_at_hand and is_true and not (_POINTS_ELSEWHERE.search(sentence) or _PREDICTS_OUTPUT.search(sentence))


def title(heading: str, survey: Survey) -> str:
    """A heading as Markdown, or "" if it only says that an example follows."""
    heading = re.sub(r"^(?:[^\w`.@]|\d+[.)] |(?:Step|Example) ?\d*[:.] )+|[:.]$", "", plain(heading))
    words = set(re.findall(r"\w+", heading.lower().replace(survey.library.manifest.name.lower(), "")))
    if words <= set(_EMPTY_WORDS.split()) or _POINTS_ELSEWHERE.search(heading):
        return ""
    name, _, rest = re.sub(r"\(.*\)$", "", heading).partition(" ")
    is_plain_word = name.isalpha() and (name.istitle() or (name.islower() and bool(rest)))
    if not is_plain_word and survey.resolve(name):
        return inert(f"`{name}` {rest}" if rest else f"Use `{name}`")
    return inert(heading[0].upper() + heading[1:])
