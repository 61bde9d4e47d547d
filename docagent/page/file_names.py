"""The names that a page gives to files, in its prose and in its code."""

import re

FILE_NAME = re.compile(r"(?!\.\.|Node\.js$)[\w.-]+(?:/[\w.-]+)*\.[A-Za-z]\w{0,5}")

# A name's ending must suit the block's language, or `# os.path` and `// console.log` would be files.
_LANGUAGES_OF_ENDING = {
    **dict.fromkeys(("py", "pyi"), "python py python3"),
    **dict.fromkeys(("js", "mjs", "cjs", "jsx"), "js javascript mjs cjs jsx"),
    **dict.fromkeys(("ts", "mts", "cts", "tsx"), "ts typescript mts cts tsx"),
    **dict.fromkeys(("yml", "yaml"), "yaml yml"),
    **dict.fromkeys(("ini", "cfg"), "ini cfg"),
    "html": "html jinja jinja2 html+jinja html+django django",
    "json": "json jsonc json5",
    "rs": "rust rs",
    "go": "go golang",
    "sh": "sh bash shell",
    "txt": "text txt",
    "csv": "csv text",
    **{ending: ending for ending in ("toml", "css", "sql", "xml")},
}
_COMMENT_LINE = re.compile(r"\s*(?:#|//|/\*|<!--|\{#|--|;|\+\+\+)\s*(.*?)\s*(?:\*/|-->|#\})?\s*")
_LABEL = re.compile(r"^(?:file|filename|file name) *: *|^\./", re.IGNORECASE)
# "Add this to `settings.py`" is left out: it gives only a part of the file.
_SAVE_AS = re.compile(
    r"\b(?:(?:save|put|copy|paste|place|write)\b[^.`]{0,60}\b(?:as|in|into|to)|create)"
    r"(?: (?:a|the|new|file|script|module|called|named),?)* [*_]*`+(?P<name>[^`\s]+)`[^.`]{0,60}[:.]?$",
    re.IGNORECASE,
)


def suggested_name(code: str, tag: str, paragraph: str) -> str | None:
    """The file that a block seems to be, going by a comment on its first line or by the paragraph above it."""
    if tag == "json" and _first_comment(code):  # JSON has no comments, so this could not be saved as it stands.
        return None
    sentence = _SAVE_AS.search(" ".join(paragraph[-300:].split()))
    for name in (_LABEL.sub("", _first_comment(code)), sentence["name"] if sentence else paragraph.strip("*_`: ")):
        if FILE_NAME.fullmatch(name) and tag in _LANGUAGES_OF_ENDING.get(name.rpartition(".")[2], "").split():
            return name
    return None


def is_named(name: str, code: str, prose: str) -> bool:
    """Whether a reader is told the file's name and its folders, even apart: "`base.html`, in `templates/`"."""
    seen = f"{prose}\n{_first_comment(code)}".replace("\\", "")
    parts = (re.escape(part) for part in name.split("/") if part != ".")
    return all(re.search(rf"(?<![\w.-]){part}(?![\w-]|\.\w)", seen, re.ASCII) for part in parts)


def _first_comment(code: str) -> str:
    """A diff's `+++ b/app.py` counts as one."""
    first, second, *_ = [*code.split("\n", 2), ""]
    comment = _COMMENT_LINE.fullmatch(" ".join((second if second.startswith("+++ ") else first)[:300].split()))
    return comment[1] if comment else ""
