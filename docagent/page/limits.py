"""How large and how deep a page may be."""

from docagent.errors import InputError

MAX_CHARACTERS = 2_000_000
MAX_NOTEBOOK = 20_000_000  # It holds its pictures.
MAX_PARAGRAPH = 50_000  # A longer one is data, such as an embedded image, and is not searched for names or links.
MAX_NESTING = 60  # A quote or directive is one level; a list and its item are two.


def check_size(text: str, file: str, suffix: str = "") -> None:
    limit = MAX_NOTEBOOK if (suffix or file).lower().endswith(".ipynb") else MAX_CHARACTERS
    if len(text) > limit:
        raise InputError(f"{file} has {len(text):,} characters, and the limit is {limit:,}. Split the page.")


def check_nesting(level: int, file: str, line: int) -> None:
    if level > MAX_NESTING:
        raise InputError(f"{file}:{line}: lists, quotes or directives nest over {MAX_NESTING} deep. Flatten them.")
