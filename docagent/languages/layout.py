"""What a file is for, judged by where projects conventionally put it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

Role = Literal["test", "example", "doc", "other", "source"]

_FOLDERS: dict[Role, str] = {
    "other": r"\.[^/]+|node_modules|_?vendor(?:ed)?|third_party|site-packages|venv|benchmarks?|benches|testdata",
    "test": r"tests?|testsuite|unit_?tests|specs?|__tests__",
    "example": r"_?examples?|samples?|demos?|tutorials?|notebooks?|cookbook|recipes|docs?_src",
    "doc": r"docs?|documentation|guides?",
}
_FOLDER = re.compile("(?:^|/)(?:" + "|".join(f"(?P<{role}>{names})" for role, names in _FOLDERS.items()) + ")/", re.I)
_EXAMPLE_FILE = re.compile(r"(?:^|/)(?:examples?|demo)(?:_\w+)?\.\w+$|\.ipynb$")
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|tests|conftest)\.\w+$|(?:[_.](?:test|spec)|[a-z]Tests?)\.\w+$")
# Whole names only: `exchange-rates.md`, `newsletter.md` and `migrating-data.md` teach.
_HISTORY = re.compile(
    r"""(?:^|/)(?:
        (?:change.?logs?|changes|(?:version.?)?history|news|releases?|release.?notes|what.?s.?new|breaking.changes|deprecations?)
        (?:[-_.](?:old|archived?|in|v?\d[\w.]*+))*
      | (?:v?\d[\d.x]*[-_](?:to[-_]v?\d[\d.x]*[-_])?)?
        (?:upgrade|upgrading|migrating|migration(?=.guide|.v?\d|.to|.from))
        (?:[-_.](?:guides?|notes|to|from|v?\d)[^/]*)?
    )(?:(?:\.\w+){0,2}$|(?:\.d)?/)""",
    re.I | re.VERBOSE,
)
_ROLES: dict[str | None, Role] = {role: role for role in _FOLDERS}


@lru_cache(maxsize=50_000)
def role_of(file: str) -> Role:
    """The outermost folder that has a role decides, and then the file's name."""
    if folder := _FOLDER.search(file):
        return _ROLES[folder.lastgroup]
    if _EXAMPLE_FILE.search(file):
        return "example"
    return "test" if _TEST_FILE.search(file) else "source"


def holds_tests(file: str) -> bool:
    """Other files in a folder of tests are what the tests run: models and views, as users write them."""
    return bool(_TEST_FILE.search(file))


def is_history(page: str) -> bool:
    """Whether a page tells of changes between versions, and so shows old ones on purpose."""
    return bool(_HISTORY.search(page))


def with_role(files: Iterable[str], *roles: Role) -> tuple[str, ...]:
    return tuple(file for file in files if role_of(file) in roles)


def folders_with(files: Iterable[str], names: tuple[str, ...]) -> list[str]:
    """Folders below the root that hold a manifest with one of these endings, less those of tests and examples."""
    manifests = (file for file in files if file.endswith(names) and "/" in file)
    return sorted({file.rpartition("/")[0] for file in with_role(manifests, "source")})
