"""The authors' sentences, from Markdown, reStructuredText or a docstring, made fit to stand on another page."""

import re

from docagent.page.markdown import docstring_prose
from docagent.repo.secrets import mask

_LONGEST_OPENING, _LONGEST_LEAD_IN, _MOST_READ = 260, 450, 2000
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
_POINTS_ELSEWHERE = re.compile(
    r"\b(?:above|previous|earlier|aforementioned|as before|so far|see|refer to|more information|head over"
    r"|this (?:section|page|chapter|document))\b"
    r"|^(?:or|and|but|also|then|now|next|finally|instead|alternatively|however|similarly|likewise|otherwise)\b"
    r"|https?:|(?<!\w)/\w+\.$",
    re.IGNORECASE,
)
_POINTS_AHEAD = re.compile(r"\b(?:following|as follows|below|like (?:this|so)|for example)\b|:$", re.IGNORECASE)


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


def opening(docstring: str) -> list[str]:
    """The sentences that begin a docstring, less those that announce something which will not follow."""
    first, *others = _FIELD_OR_SECTION.split(docstring.strip())[0].split("\n\n")
    paragraph = " ".join([first, *others[:1]]) if first.endswith(".") and len(plain(first).split()) <= 4 else first
    sentences = [] if _NOT_PROSE.match(paragraph) or re.match(r"[\w.]+\(.*\)", paragraph) else _sentences(paragraph)
    if len(sentences) == 1 and len(sentences[0].split()) > 5:  # Long enough to say something before its colon.
        sentences = [sentences[0].rstrip(": ")]
    kept = [each for each in sentences if not _POINTS_AHEAD.search(each) and not _POINTS_ELSEWHERE.search(each)]
    return [each if each[-1] in ".!?。" else f"{each}." for each in _within(_LONGEST_OPENING, kept)]


def lead_in(text: str) -> list[str]:
    """The sentences of the last paragraph, which introduce the code that follows `text`."""
    text = re.sub(r"(?m)^\s*(?:\.\. [\w-]+::.*|:[\w-]+:(?: .*)?|::|<!--.*-->|```.*|~~~+\w*)$", "", text)
    paragraph = re.split(r"\n\s*\n", text.rstrip())[-1].strip("\n")
    if (
        _NOT_PROSE.match(paragraph)
        or paragraph.startswith("    ")
        or re.search(r"(?m)^\s*([-=~^*#]{3,}$|[-*] )", paragraph)
    ):
        return []
    sentences = _sentences(re.sub(r"\s*::$", ":", paragraph))
    kept = _within(_LONGEST_LEAD_IN, [each for each in sentences if not _POINTS_ELSEWHERE.search(each)])
    if len(" ".join(kept).split()) < 4:  # "For example:" says nothing.
        return []
    return [*kept[:-1], kept[-1] if kept[-1][-1] in ".!?:。：" else f"{kept[-1].rstrip(',')}:"]


def _sentences(paragraph: str) -> list[str]:
    return [each for each in _SENTENCE_END.split(plain(paragraph)) if each]


def _within(limit: int, sentences: list[str]) -> list[str]:
    while len(sentences) > 1 and sum(map(len, sentences)) > limit:
        sentences = sentences[:-1]
    return [each for each in sentences if len(each) < 2 * limit]
