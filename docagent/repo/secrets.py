"""Masks secrets in text that is about to be shown to a model or written to a page."""

import re

MASK = "[masked]"


def mask(text: str) -> str:
    return re.sub(r"AKIA[0-9A-Z]{16}|gh[pousr]_\w{36,}|sk-[\w-]{32,}", MASK, text)
