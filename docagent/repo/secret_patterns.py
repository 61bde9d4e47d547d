"""Where the secrets in a text are: tokens that are known by their shape, and values that their place gives away."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from docagent.cache import remember

Span = tuple[int, int]

MASK = "REDACTED"
"""A bare word is harmless in a string, a URL and Markdown alike."""

# These match ordinary text, or need the text around a value, which the patterns below look at.
_UNUSED_PLUGINS = ("Artifactory", "BasicAuth", "Cloudant", "Ibm", "IPPublic", "Npm", "PrivateKey", "Softlayer")
# Some patterns match only a token's start, so the rest of the word goes with it.
_WHOLE_TOKEN = r"(?<![A-Za-z0-9])(?:{})[\w-]*"
_OTHER_TOKENS = (
    r"sk-(?=[\w-]{0,40}\d)(?=[\w-]{0,60}[A-Za-z0-9]{16})[\w-]{20,}",
    r"github_pat_\w{22}|gh[pousr]_[A-Za-z0-9]{20}|glpat-[\w-]{20}|AIza[\w-]{35}|AKCp[A-Za-z0-9]{40}",
    r"(?:hf|npm|gsk|whsec|[rs]k_(?:live|test))_[A-Za-z0-9]{24}|(?:xapp|xox[a-z])-\d|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+",
    r"(?:shp[a-z]{2}|do[opr]_v1|lin_api|sbp|r8|ntn)_[A-Za-z0-9]{32}|(?:xai|pplx|key)-[A-Za-z0-9]{32}|dapi[0-9a-f]{32}",
    r"(?:hv[sb]\.|ya29\.|GOCSPX-|dckr_pat_|PMAK-|AGE-SECRET-KEY-)[\w-]{24}|(?:bot)?\d{8,10}:AA[\w-]{33}",
)
_OTHER_TOKEN = re.compile(_WHOLE_TOKEN.format("|".join(_OTHER_TOKENS)), re.ASCII)
_LONG_RUN = re.compile(r"[\w+-]{20,}")
_TOKEN_SHAPE = re.compile(r"[A-Z0-9]{20}|[A-Z][A-Za-z0-9]{40}|[a-z0-9]{32}-|\bgl[a-z]+-[\w-]{20}")
_LONG_WORD = re.compile(r"[\w+/=.:-]{20,4096}", re.ASCII)
_PRIVATE_KEY = re.compile(
    r"(?:BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-*|PuTTY-User-Key-File-\d)"
    r"((?:(?!-{4} ?(?:END|BEGIN) ).){0,20000})",
    re.DOTALL,
)
_KEY_MATERIAL = re.compile(r"(\\[rn])|[A-Za-z0-9+/][A-Za-z0-9+/=]+")

# The patterns below are matched against the text in lower case. Each starts with fixed letters, which makes it quick.
_QUOTED = r"""[bru]?(?P<quote>["'`])(?P<quoted>(?:(?!(?P=quote))[^\n]){6,4096}+)(?P=quote)"""
_BARE = r"""(?P<bare>[\w+/!@%^*~$#-](?:[\w+/=!@%^*~$#?-]|&(?!\w+=)|\.(?=[\w-])){5,4096}+)(?![(\[{]|<(?!/))"""
_ASSIGNED = rf"""(?P<suffix>[\w-]{{0,30}}+)
    (?P<operator>
        (?:\\?["'])?\]?(?::\ ?[\w.|&\[\]]{{1,30}}\ (?==))?[ \t]{{0,40}}(?:=>|:=|\?=|==|[:=,])[ \t]{{0,40}}\\?
      | ["']?\s{{1,40}}value[:=]\ ?  # A name and a value, in Kubernetes or XML.
      | (?:["'][\])])?\ (?:\|\||\?\?|or)\   # The default for a variable that is not set.
      | [>(] | \ {{1,40}}
    )
    (?:(?:(?:\w{{0,20}}\(\s{{0,40}})?{_QUOTED})|{_BARE})"""
_PASSWORD_WORDS = ("password", "passwd", "passphrase", "passcode", "pass", "pwd", "pw", "secret")
_OTHER_WORDS = ("token", "key", "credential", "auth", "salt", "pepper", "cookie")
_WORDS_BEFORE = re.compile(
    r"(?:api|app|access|secret|private|signing|encryption|master|account|auth|db|root|admin|require)$"
)
_PLAIN_SUFFIX = re.compile(r"s?[_-]?(?:\d*|base|value|data|key|prod(?:uction)?|live|staging|dev|test|default)")
_PASSWORD_PLACES = (
    r"""://[^\s/:@"'`]{0,200}:([^\s/"'`]{1,200})(?=@[\w\[{$])""",  # scheme://user:password@host
    r""" -(?:u|-user) ["']?[\w.@-]{1,80}:([^\s"']{6,200})""",  # curl
    r"""mysql\w* [^\n]{0,200}?(?<= )-p["']?([^\s"']{6,200})""",
    r"""sshpass -p ?["']?([^\s"']{6,200})""",
    r"""identified (?:with \w+ )?by '([^\s']{6,200})'""",  # SQL
    r"""auth(?: ?= ?|": )?[(\[]["'][^\s"']{1,80}["'], ?["']([^\s"']{6,200})["']""",  # auth=("user", "password")
    r"""login\((?:["'][^\s"']{1,80}["']|\w+), ?["']([^\s"']{6,200})["']""",
)
_RANDOM_PLACES = (
    r"bearer +([\w+/=.~-]{16,})",
    r"basic +([\w+/=]{16,})",
    r"""fernet\(b?["']([\w+/=-]{44})""",
    r"://([\w-]{20,200})@",  # A token in the user's place, as in a Sentry address.
    r"sig=([\w%+/=-]{16,})",  # A signed address.
    r"signature=([\w%+/=-]{16,})",
    r"hook(?:s|b2)?(?:\.[\w.]{1,40})?/(?:[a-z0-9]{1,12}/(?=[\w@/-]{16})){0,2}?([\w@/-]{16,400})",  # A webhook.
)

# Labels, prompts and error messages are kept under such names too.
_MESSAGE = re.compile(
    r"(?i)pass(?:wor|phrase)|secret|character|required|optional|invalid|incorrect|[.:?…]$|[{%<=,]|^mot de passe$|^\W"
    r"|\b(?:enter|please|must|too|not|cannot|least|blank|empty|wrong|match|here|bool(?:ean)?|str(?:ing)?)\b"
)
_PLACEHOLDER = re.compile(
    rf"(?i:your|example|sample|dummy|placeholder|change.?(?:me|this)|replace|xxxxx|\.\.\.|{MASK})|://"
    r"|^(?:\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|\(.*\))|%[A-Z_]+%|[<\[].*[>\]]|\{.*\}|[x*-]+|\^\[.*)$"
)
_TEMPLATE = re.compile(r"\$?\{[\w.:-]*\}?|%\(\w+\)[sr]|%[sr]\b|\*{3}")
_STAND_IN_PASSWORD = re.compile(
    r"(?i)(?:my|db|new|old|top|super|test|some|fake|bad|wrong)?[_-]?"
    r"(?:p|pwd?|pass(?:wd|word|phrase)?|s[e3]cr[e3]t|token|(?:foo)?bar|test(?:ing)?|abc(?:def)?|hunter2)?"
    r"(?:[_-]?key)?(?:\d{0,5}|0?123456\d*)"
    r"|(?=.*(?:password|secret))[a-z]+(?:[_-](?:[a-z]+|\d+)){4,}"  # A description of what to put there.
)
_NAME_OR_PATH = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|[~.]*/[a-z_./-]+")
# Without quotes, these are more likely a variable or a type than a value.
_CODE = re.compile(
    r"(?i)[*&~-]*(?:[a-z]*(?:_[a-z]*\d?)+|\w*(?:pass|pwd|secret|token|key|hash|name)[a-z_]*\d?)"
    r"|(?:big)?(?:u?int|float|bytes?|base|sha|utf)\d\w*"
)
_LETTER_MEETS_DIGIT = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])")
_CASE_CHANGE = re.compile(r"[a-z](?=[A-Z])|[A-Z](?=[a-z])")


def tokens(text: str) -> Iterator[Span]:
    """Vendors' tokens. detect-secrets is slow to load, so it is not asked about plain names, paths and hashes."""
    for word in _LONG_WORD.finditer(text):
        yield from (token.span() for token in _OTHER_TOKEN.finditer(text, *word.span()))
        runs = _LONG_RUN.findall(word[0])
        if _TOKEN_SHAPE.search(word[0]) or any(run != run.lower() and looks_random(run) for run in runs):
            yield from (token.span() for token in _vendors_token().finditer(text, *word.span()))


def named_secrets(text: str) -> Iterator[Span]:
    """Private keys, and values whose name or place says that they are secret. Spans may overlap."""
    if "PRIVATE KEY" in text or "PuTTY-" in text:
        for block in _PRIVATE_KEY.finditer(text):
            yield from _key_material(block)
    lower = text.replace("İ", "I").lower()  # No other letter changes its length.
    for pattern in (*_PASSWORD_PLACES, *_RANDOM_PLACES):
        for place in _compiled(pattern).finditer(lower):
            value = text[place.start(1) : place.end(1)]
            if not _is_stand_in(value) and (pattern in _PASSWORD_PLACES or looks_random(value)):
                yield place.span(1)
    yield from _assigned_secrets(text, lower)


def _assigned_secrets(text: str, lower: str) -> Iterator[Span]:
    for word in (*_PASSWORD_WORDS, *_OTHER_WORDS):
        if word in lower:
            for assignment in _compiled(f"(?x){word}(?={_ASSIGNED})").finditer(lower):
                start, end = assignment.span("quoted" if assignment["quote"] else "bare")
                if text[end - 1] == "\\":  # It escapes the closing quote.
                    end -= 1
                if _is_secret(text, assignment, text[start:end]):
                    yield start, end


def looks_random(value: str) -> bool:
    """Names such as `base64Encoder` switch between letters, digits and cases only now and then."""
    digits, cases = len(_LETTER_MEETS_DIGIT.findall(value)), len(_CASE_CHANGE.findall(value))
    return digits >= 3 or (len(value) >= 20 and (2 * digits + cases) / len(value) > 0.45)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


@cache
def _vendors_token() -> re.Pattern[str]:
    patterns = remember(Path(__file__), "secret-patterns", None, _plugin_patterns)
    return re.compile(_WHOLE_TOKEN.format("|".join(patterns)), re.ASCII)


def _plugin_patterns() -> list[str]:
    """Only the patterns are taken: detect-secrets' scanner obeys allowlist comments and can send finds to vendors."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    plugins: list[type] = list(get_mapping_from_secret_type_to_class().values())
    return [
        f"(?i:{regex.pattern})" if regex.flags & re.IGNORECASE else regex.pattern
        for plugin in plugins
        if not plugin.__name__.startswith(_UNUSED_PLUGINS)
        for regex in getattr(plugin(), "denylist", ())
    ]


def _key_material(block: re.Match[str]) -> Iterator[Span]:
    """After a header that code merely mentions, or a key with no end, only what looks like key material counts."""
    is_whole_key = block.string.startswith("----", block.end()) and not re.search(r"[(){};]| = ", block[1])
    for word in _KEY_MATERIAL.finditer(block.string, *block.span(1)):
        if not word[1] and (is_whole_key or (len(word[0]) >= 20 and looks_random(word[0]))):
            yield word.span()


def _is_secret(text: str, assignment: re.Match[str], value: str) -> bool:
    """`assignment` is a match in the lower-case copy of `text`."""
    word, name, operator = assignment[0], text[assignment.start() : assignment.end()], assignment["operator"]
    before = assignment.string[max(assignment.start() - 12, 0) : assignment.start()]
    is_qualified = bool(_WORDS_BEFORE.search(before.rstrip("_-.")))
    ends_another_word = name.islower() and before[-1:].isalpha() and not is_qualified and len(word) < 6  # "bypass"
    is_password = word in _PASSWORD_WORDS
    if ends_another_word or _is_stand_in(value) or (operator == "(" and not (is_password or is_qualified)):
        return False
    if not assignment["quote"] and ("," in operator or value.endswith("Key") or value.startswith("@")):
        return False  # An item of a list, a class such as `Ed25519PrivateKey`, or the host after `<password>`.
    # `--password X`, `ENV PASSWORD X`, Redis's `requirepass X`, and `getenv("PASSWORD", "X")`.
    is_command = before.endswith(("-", "require")) or (name.isupper() and not _MESSAGE.search(value))
    is_default = name.isupper() and operator[0] in "'\"" and (bool(re.search(r"\d", value)) or _is_jumbled(value))
    is_assigned = is_default if "," in operator else is_command or not operator.isspace()
    is_plain_name = _PLAIN_SUFFIX.fullmatch(assignment["suffix"]) and (word != "key" or is_qualified)
    if " " in value:
        return is_password and is_assigned and bool(is_plain_name) and len(value) >= 12 and not _MESSAGE.search(value)
    if _NAME_OR_PATH.fullmatch(value):
        return len(value) >= 32 and looks_random(value)
    if not (is_plain_name and is_assigned):
        return len(value) >= (8 if is_plain_name else 20) and looks_random(value)
    if is_password and _is_jumbled(value):
        return True
    if not assignment["quote"]:
        ends_line = not text[assignment.end("bare") : assignment.end("bare") + 1].strip()
        is_setting = name.isupper() and operator.rstrip() in ("=", ":") and ends_line
        return _is_bare_secret(value, is_password=is_password, is_setting=is_setting)
    return _looks_chosen(value, is_password=is_password)


def _is_bare_secret(value: str, *, is_password: bool, is_setting: bool) -> bool:
    if _CODE.fullmatch(value):
        return len(value) >= 20 and looks_random(value)
    if not re.search(r"[\d!@#$%^]", value):  # A plain word counts only as the whole value of a setting.
        return looks_random(value) or (is_password and is_setting and value.islower() and _is_word(value))
    return _looks_chosen(value, is_password=is_password)


def _looks_chosen(value: str, *, is_password: bool) -> bool:
    if re.search(r"\d", value) and re.search(r"[A-Za-z]", value):
        return is_password or len(value) >= 12 or looks_random(value)
    return looks_random(value) or (is_password and _is_word(value))


def _is_jumbled(value: str) -> bool:
    """A generated password need not hold a digit. Unlike a name, it has hardly a run of small letters."""
    in_words = sum(map(len, re.findall(r"[a-z]{4,}", value)))
    return len(value) >= 10 and len(_CASE_CHANGE.findall(value)) >= 3 and in_words < len(value) / 3


def _is_word(value: str) -> bool:
    """Whether letters with no digit among them, or digits alone, could be someone's password."""
    return len(value) >= 8 and value.isascii() and not re.search(r"(?i)pass|secret|_|^(?:required|optional)", value)


def _is_stand_in(value: str) -> bool:
    if _PLACEHOLDER.search(value) or _STAND_IN_PASSWORD.fullmatch(value):
        return True
    return bool(_TEMPLATE.search(value)) and not looks_random(value)  # A generated key may hold `%s` by chance.
