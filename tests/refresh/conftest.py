import pytest

from docagent.settings import load_options
from docagent.update.refresh import refresh


class Readme:
    """The README of a real repository."""

    def __init__(self, root):
        self.root = root
        self.path = root / "README.md"

    @property
    def text(self):
        return self.path.read_text(encoding="utf-8")

    def mark(self, *kinds):
        markers = "".join(f"\n<!-- docagent:begin {kind} -->\n<!-- docagent:end -->\n" for kind in kinds)
        self.path.write_text(self.text + markers, encoding="utf-8")
        return self

    def refresh(self, check=False, **given):
        return refresh(load_options(self.root, **given), [self.path], check=check)


@pytest.fixture
def readme(splitbill):
    return Readme(splitbill)


@pytest.fixture
def readme_of(make_repo):
    """For a library called `shop` with the given files."""
    manifest = {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n', "README.md": "# Shop\n"}
    return lambda files: Readme(make_repo(manifest | files))
