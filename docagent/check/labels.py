"""The sentences that the gate itself writes on a page."""

import re

from docagent.languages.protocol import Reason

VARIES = "varies"

_LABELS: dict[str, dict[str, str]] = {
    "english": {
        Reason.NETWORK: "Not run: this example needs a network, so it was only checked against the source.",
        Reason.SERVER: "Not run: this example starts a server, so it was only checked against the source.",
        Reason.SYSTEM: "Not run: this example needs more of the system than the sandbox allows.",
        Reason.DEPENDS: "Not run: this example builds on one that was not run.",
        Reason.NO_SANDBOX: "Not run: no sandbox was available, so this example was only checked against the source.",
        Reason.NO_RUN: "Not run: running was turned off, so this example was only checked against the source.",
        Reason.LANGUAGE: "Not run: docagent does not run examples in this language.",
        VARIES: "Some of this output changes from run to run, so yours will differ.",
    },
    "japanese": {
        Reason.NETWORK: "未実行：この例にはネットワークが必要なため、ソースとの照合だけを行いました。",
        Reason.SERVER: "未実行：この例はサーバーを起動するため、ソースとの照合だけを行いました。",
        Reason.SYSTEM: "未実行：この例には、サンドボックスでは使えないシステム機能が必要です。",
        Reason.DEPENDS: "未実行：この例は、実行していない例の続きです。",
        Reason.NO_SANDBOX: "未実行：サンドボックスを使えないため、ソースとの照合だけを行いました。",
        Reason.NO_RUN: "未実行：実行しない設定のため、ソースとの照合だけを行いました。",
        Reason.LANGUAGE: "未実行：この言語の例は実行できません。",
        VARIES: "この出力の一部は実行のたびに変わるため、手元の結果とは異なります。",
    },
}
_SPELLINGS = {"ja": "japanese", "ja-jp": "japanese", "ja_jp": "japanese", "jp": "japanese", "日本語": "japanese"}


def language_key(language: str) -> str:
    """`--language` in lower-case English."""
    language = language.strip().casefold()
    return _SPELLINGS.get(language, language)


def label(key: str, language: str) -> str:
    labels = _LABELS.get(language_key(language), _LABELS["english"])
    return f"> {labels.get(key, labels[Reason.SYSTEM])}"


def find_labels(text: str) -> list[tuple[str, range]]:
    """Each label's key and lines, in any language, even if a formatter has wrapped it."""
    found = []
    for key, sentence in (pair for labels in _LABELS.values() for pair in labels.items()):
        words = r"\s+(?:> )?".join(map(re.escape, sentence.split()))
        for match in re.finditer(rf"(?m)^ *> {words} *$", text) if sentence[:4] in text else ():
            first = text.count("\n", 0, match.start()) + 1
            found.append((key, range(first, first + match[0].count("\n") + 1)))
    return found
