"""Names as YAML."""

import json
import re

import yaml


def scalar(text: str) -> str:
    """Quoted only where YAML would read something else, as it would a commit id that is all digits."""
    is_plain = re.fullmatch(r"[A-Za-z/][\w./@+-]*(:/[\w./@+-]+)?|[0-9a-f]{40}", text, re.ASCII)
    return text if is_plain and yaml.safe_load(text) == text else json.dumps(text)
