"""Masks secrets in text that is about to be shown to a model or written to a page. Ordinary code stays as it is."""

import re
from functools import cache
from pathlib import Path

from docagent.cache import remember

MASK = "REDACTED"
"""A bare word is harmless in a string, a URL and Markdown alike."""

# These match ordinary text, or need the text around a value, which the patterns below look at in one pass.
_UNUSED_PLUGINS = ("Artifactory", "BasicAuth", "Cloudant", "Ibm", "IPPublic", "Npm", "PrivateKey", "Softlayer")
# Some patterns match only a token's start, so the rest of the word goes with it.
_WHOLE_TOKEN = r"(?<![A-Za-z0-9])(?:{})[\w-]*"
_OTHER_TOKENS = (
    r"sk-(?=[\w-]{0,40}\d)(?=[\w-]{0,60}[A-Za-z0-9]{16})[\w-]{20,}",
    r"github_pat_\w{22}|gh[pousr]_[A-Za-z0-9]{20}|glpat-[\w-]{20}|AIza[\w-]{35}|AKCp[A-Za-z0-9]{40}",
    r"(?:hf|npm|gsk|whsec|[rs]k_(?:live|test))_[A-Za-z0-9]{24}|(?:xapp|xox[a-z])-\d|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+",
)
_OTHER_TOKEN = re.compile(_WHOLE_TOKEN.format("|".join(_OTHER_TOKENS)), re.ASCII)
_LONG_RUN = re.compile(r"[\w+-]{20,}")
_TOKEN_SHAPE = re.compile(r"[A-Z0-9]{20}|[A-Z][A-Za-z0-9]{40}|[a-z0-9]{32}-|\bgl[a-z]+-[\w-]{20}")
_LONG_WORD = re.compile(r"[\w+/=.:-]{20,4096}", re.ASCII)
_PRIVATE_KEY = re.compile(
    r"(BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-*|PuTTY-User-Key-File-\d)((?:(?!-{4} ?(?:END|BEGIN) ).){0,20000})",
    re.DOTALL,
)
_KEY_MATERIAL = re.compile(r"(\\[rn])|[A-Za-z0-9+/][A-Za-z0-9+/=]+")
_URL_PASSWORD = re.compile(r"""(://[^\s/:@"'`]{0,200}:)([^\s/"'`]{1,200})(?=@[\w\[{$])""")
_AUTHORIZATION = re.compile(r"((?:Bearer|Basic|Token) +)([\w+/=.~-]{16,})", re.ASCII)
_ASSIGNMENT = re.compile(
    r"""(?=[pstkca])
    (?P<name>pass(?:word|wd|phrase)?|pwd|secret|token|key|credentials?|auth)(?:_?(?:\d+|base|value))?
    (?P<operator>["']?\]?(?::\ ?[\w.|\[\]]{1,30}\ (?==))?\ {0,40}(?:=>|:=|[:=,])\ {0,40})
    (?: (?:\(?\s{0,40}[bru]?(?P<quote>["'`])(?P<quoted>[^\s"'`]{6,4096})(?P=quote))
      | (?P<bare>[\w+/=!@%^*~-]{8,4096}+)(?![.(\[<]) )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_PASSPHRASE = re.compile(
    r"""(?=[ps])((?:pass_?(?:word|wd|phrase)|secret(?:_?key)?)(?:["']?\]?|:\ ?\w{1,30})\ {0,40}[:=]\ {0,40}b?(["'`]))
    ([^\s"'`]{1,80}(?:\ [^\s"'`]{1,80}){1,24})(?=\2)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# Labels, prompts and error messages are kept under such names too.
_MESSAGE = re.compile(
    r"(?i)pass(?:word|phrase)|secret|character|required|invalid|incorrect|[.:?…]$|[{%<]|^mot de passe$"
    r"|\b(?:enter|please|must|too|not|cannot|least|blank|empty|wrong|match|here|bool(?:ean)?|str(?:ing)?)\b"
)
_PLACEHOLDER = re.compile(
    rf"(?i:your|example|sample|dummy|placeholder|change.?(?:me|this)|replace|xxxx|\*\*\*|\.\.\.|{MASK})"
    r"|^[$%<{\[]|\{\w*\}|\$\{|%[s(]|://"
)
_STAND_IN_PASSWORD = re.compile(
    r"(?i)(?:my|db|new|old)?[_-]?(?:p|pwd?|pass(?:wd|word)?|secret|token|bar|test|abc)?\d{0,5}"
    r"|(?=.*(?:password|secret))[a-z]+(?:[_-](?:[a-z]+|\d+)){4,}"  # A description of what to put there.
)
_NAME_OR_PATH = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|[~.]*/[a-z_./-]+")
_LETTER_MEETS_DIGIT = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])")
_CASE_CHANGE = re.compile(r"[a-z](?=[A-Z])|[A-Z](?=[a-z])")


def mask(text: str) -> str:
    """Keeps the line count. Mask a whole file before cutting it: half a private key cannot be recognised."""
    if "PRIVATE KEY" in text or "PuTTY-" in text:
        text = _PRIVATE_KEY.sub(_mask_private_key, text)
    text = _LONG_WORD.sub(_mask_tokens, text)
    text = _URL_PASSWORD.sub(lambda url: url[0] if _is_stand_in(url[2]) else url[1] + MASK, text)
    text = _AUTHORIZATION.sub(lambda header: header[1] + MASK if _looks_random(header[2]) else header[0], text)
    text = _PASSPHRASE.sub(lambda found: found[1] + MASK if _is_passphrase(found[3]) else found[0], text)
    return _ASSIGNMENT.sub(_mask_assignment, text)


def _mask_tokens(word: re.Match[str]) -> str:
    """detect-secrets is slow to load, so it is not asked about plain names, paths and hashes."""
    text = _OTHER_TOKEN.sub(MASK, word[0])
    is_suspect = _TOKEN_SHAPE.search(text) or any(
        run != run.lower() and _looks_random(run) for run in _LONG_RUN.findall(text)
    )
    return _vendors_token().sub(MASK, text) if is_suspect else text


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


def _mask_private_key(block: re.Match[str]) -> str:
    """After a header that code merely mentions, or a key with no end, only what looks like key material goes."""
    header, body = block.groups()
    is_whole_key = block.string.startswith("----", block.end()) and not re.search(r"[(){};]| = ", body)

    def masked(word: re.Match[str]) -> str:
        return MASK if not word[1] and (is_whole_key or (len(word[0]) >= 20 and _looks_random(word[0]))) else word[0]

    return header + _KEY_MATERIAL.sub(masked, body)


def _mask_assignment(assignment: re.Match[str]) -> str:
    group = "quoted" if assignment["quote"] else "bare"
    if not _is_secret(assignment, assignment[group]):
        return assignment[0]
    return assignment.string[assignment.start() : assignment.start(group)] + MASK + (assignment["quote"] or "")


def _is_secret(assignment: re.Match[str], value: str) -> bool:
    name, operator = assignment["name"], assignment["operator"]
    before = assignment.string[max(assignment.start() - 12, 0) : assignment.start()]
    if _is_stand_in(value) or (name.islower() and before[-1:].isalpha() and not before.endswith("api")):
        return False
    if name.lower() == "key" and not re.search(r"(?i)(?:api|access|secret|private|signing|master|auth)[_-]?$", before):
        return len(value) >= 20 and _looks_random(value) and not _NAME_OR_PATH.fullmatch(value)
    is_shell_variable = name.isupper() and operator == "="
    if "," in operator or not (assignment["quote"] or is_shell_variable):  # Most likely a list, or a name in code.
        return _looks_random(value) and not _NAME_OR_PATH.fullmatch(value)
    return _looks_chosen(value, is_password=name.lower().startswith(("pass", "pwd", "secret")))


def _looks_chosen(value: str, *, is_password: bool) -> bool:
    if _NAME_OR_PATH.fullmatch(value):
        return len(value) >= 32 and _looks_random(value)
    if re.search(r"\d", value) and re.search(r"[A-Za-z]", value):
        return is_password or len(value) >= 12 or _looks_random(value)
    is_phrase = len(value) >= 12 and not re.search(r"(?i)pass|secret|_", value)
    return _looks_random(value) or (is_password and is_phrase)


def _is_passphrase(words: str) -> bool:
    return len(words) >= 12 and not _MESSAGE.search(words) and not _is_stand_in(words)


def _is_stand_in(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value) or _STAND_IN_PASSWORD.fullmatch(value))


def _looks_random(value: str) -> bool:
    """Names such as `base64Encoder` switch between letters, digits and cases only now and then."""
    digits, cases = len(_LETTER_MEETS_DIGIT.findall(value)), len(_CASE_CHANGE.findall(value))
    return digits >= 3 or (len(value) >= 20 and (2 * digits + cases) / len(value) > 0.45)
