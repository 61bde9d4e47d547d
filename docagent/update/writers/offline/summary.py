"""What a docstring says about its name, recast as a heading and as a sentence."""

import re

from docagent.languages.api import Definition
from docagent.update.writers.offline import prose
from docagent.update.writers.offline.candidates import is_error

# A docstring's first word is taken for a verb only if it is one of these: "Natural list" and "Always true" are not.
_VERBS = """
accept add adjust allow append apply ask assemble assign attach augment await bind break build cache calculate call
cancel capitalize cast change check choose clear clone close collect combine compare compile compute configure connect
construct convert copy count create declare decode decorate define delete deserialize detect determine disable discard
disconnect dispatch display divide drop dump emit enable encode ensure escape evaluate execute expand export extend
extract fetch fill filter find flatten format generate get give group handle import initialize insert invoke iterate
join limit list load log look make map mark match merge move normalize open pad parse partition pass perform pick
prepend print process produce prompt provide put read record reduce register remove rename render repeat replace
represent reset reshape resolve retrieve return reverse rotate round run save schedule search select send serialize
set shift show sign skip slice sort specify split start stop store strip style take test transform translate truncate
try turn unpack update validate verify wait walk wrap write yield
"""
_HELPING_VERBS = {"is", "are", "can", "will", "has", "implements", "holds"}
_OPENS_A_DESCRIPTION = {"a", "an", "the", "raised", "thrown", "used", "like", "similar"}
_LACKS_AN_ARTICLE = {"abstract", "base", "class", "convenience", "decorator", "helper", "shortcut", "simple", "wrapper"}
_STOP = re.compile(r"[.:;!](?: |$)| \(| [-–—]+ ")
_PAUSE = re.compile(
    r", (?=(?:and|or|but|which|who|such|an?|the|with|e\.g|i\.e|\w+ing|\w+ed|\w+est)\b)"
    r"| (?=(?:that|which|if|when|where|so|according|based|using|into|and \w+s (?:an?|the)|by|like|with the) )"
)
_LOOSE_END = re.compile(
    r"\b(?:an?|the|of|to|for|with|and|or|in|on|from|as|is|are|be|by|function|object|value|True|\w+ed)`?$"
)
_AWKWARD = re.compile(r"\(|\b(and|or) \w+s (an?|the)\b|^(and|or|if|`?True) ")
_FEWEST_WORDS, _MOST_WORDS = 3, 10


def action(definition: Definition) -> str:
    """From "Adds a member, who shares later costs" comes "Add a member". Empty if nothing short can be had."""
    sentences = prose.opening(definition.doc)
    word, _, rest = (sentences or [""])[0].partition(" ")
    if not (verb := _plain_verb(word)) or verb == "represent" or (verb, definition.kind) == ("return", "class"):
        return ""
    whole = _STOP.split(re.sub(r" \([^()]*\)", "", rest))[0]
    pauses = [] if verb == "return" else list(_PAUSE.finditer(whole))  # Half of what is returned says little.
    clauses = [whole, *(whole[: pause.start()] for pause in reversed(pauses))]
    clause = min(filter(_makes_a_heading, clauses), key=lambda each: "," in each, default="")
    return prose.inert(f"{_as_request(verb, clause).capitalize()} {clause}") if clause else ""


def description(definition: Definition, name: str) -> str:
    """The docstring's opening, with `name` (which is Markdown) as its subject."""
    sentences = prose.opening(definition.doc)
    if not sentences:
        return f"This example shows {name} at work."
    text = " ".join(map(prose.inert, sentences))
    word, _, rest = text.partition(" ")
    verb = "" if is_error(definition) else _plain_verb(word)
    if verb and verb != word.lower():
        return f"{name} {word.lower()} {rest}"
    if verb and not re.match(r"(of|for|that|class|object)\b", rest):
        return f"Use {name} to {_as_request(verb, rest)} {rest}"
    if match := re.match(r"This (?:function|method|class|decorator) ", text):
        return f"{name} {text[match.end() :]}"
    if _is_whole_sentence(sentences[0]) or f" is the {name}" in text:
        return text if definition.name.lower() in sentences[0].lower() else f"{name}: {text}"
    if word.lower() in _OPENS_A_DESCRIPTION:
        return f"{name} is {word.lower()} {rest}"
    if word.lower() in _LACKS_AN_ARTICLE:
        return f"{name} is {'an' if word[0] in 'AEIOU' else 'a'} {word.lower()} {rest}"
    return f"{name}: {text}"


def _makes_a_heading(clause: str) -> bool:
    is_whole = clause.count("`") % 2 == 0 and not _LOOSE_END.search(clause) and not _AWKWARD.search(clause)
    return is_whole and _FEWEST_WORDS <= len(clause.split()) + 1 <= _MOST_WORDS


def _is_whole_sentence(sentence: str) -> bool:
    """Whether its main clause has a verb, unlike "A list that holds items"."""
    words = re.split(r" (?:that|which|when|if|where|whose|to|for|of|with) |,", sentence)[0].split()[1:]
    inflected = [each for each in words[:-1] if _plain_verb(each) not in {"", each.lower()}]
    return bool(inflected or _HELPING_VERBS & set(words))


def _as_request(verb: str, rest: str) -> str:
    """The function returns; its caller gets."""
    return verb if verb != "return" else "check" if rest.startswith(("whether ", "if ")) else "get"


def _plain_verb(word: str) -> str:
    word = word.lower()
    forms = (word, word.removesuffix("s"), word.removesuffix("es"), re.sub(r"ies$", "y", word))
    return next((form for form in forms if form in _VERBS.split()), "")
