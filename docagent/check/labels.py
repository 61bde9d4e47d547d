"""The sentences that the gate itself writes on a page. Each stands once, where it first holds."""

import re

from docagent.run.outcomes import Reason

NOT_RUN, VARIES = "not run", "varies"

_LABELS: dict[str, dict[str, str]] = {
    "english": {
        Reason.NETWORK: "Not run: examples that need a network were only checked against the source.",
        Reason.SERVER: "Not run: examples that need a server were only checked against the source.",
        Reason.SYSTEM: "Not run: examples that need more of the system than the sandbox allows were only checked.",
        Reason.NO_SANDBOX: "Not run: no sandbox was available, so the examples were only checked against the source.",
        Reason.NO_RUN: "Not run: running was turned off, so the examples were only checked against the source.",
        Reason.LANGUAGE: "Not run: docagent neither runs nor checks examples in this language.",
        VARIES: "Some of this output changes from run to run, so yours will differ.",
    },
    "japanese": {
        Reason.NETWORK: "未実行：ネットワークが必要な例は、ソースとの照合だけを行いました。",
        Reason.SERVER: "未実行：サーバーが必要な例は、ソースとの照合だけを行いました。",
        Reason.SYSTEM: "未実行：サンドボックスでは使えないシステム機能が必要な例は、照合だけを行いました。",
        Reason.NO_SANDBOX: "未実行：サンドボックスを使えないため、ソースとの照合だけを行いました。",
        Reason.NO_RUN: "未実行：実行しない設定のため、ソースとの照合だけを行いました。",
        Reason.LANGUAGE: "未実行：この言語の例は、実行も検査もしていません。",
        VARIES: "この出力の一部は実行のたびに変わるため、手元の結果とは異なります。",
    },
}
_SPELLINGS = {"ja": "japanese", "ja-jp": "japanese", "ja_jp": "japanese", "jp": "japanese", "日本語": "japanese"}
_LABEL = re.compile(
    r"(?m)^ *> (?:(?P<not_run>Not run: |未実行：)"
    r"|Some of this output changes|この出力の一部は実行のたびに).*(?:\n *> .*)*"
)


def language_key(language: str) -> str:
    """`--language` in lower-case English."""
    language = language.strip().casefold()
    return _SPELLINGS.get(language, language)


def label(key: str, language: str) -> str:
    return f"> {_LABELS.get(language_key(language), _LABELS['english'])[key]}"


def find_labels(text: str) -> list[tuple[str, range]]:
    """Each label's kind (`NOT_RUN` or `VARIES`) and lines, in any language, even if a formatter has wrapped it."""
    found = []
    for match in _LABEL.finditer(text):
        first = text.count("\n", 0, match.start()) + 1
        found.append((NOT_RUN if match["not_run"] else VARIES, range(first, first + match[0].count("\n") + 1)))
    return found
