import shutil

import pytest

from tests.pages import EIGHT_STEPS, page_of, run, write
from tests.refresh.conftest import readme, readme_of  # noqa: F401
from tests.support import PROJECT, write_files


@pytest.fixture(scope="session")
def eight_steps(tmp_path_factory):
    root = tmp_path_factory.mktemp("first") / "splitbill"
    shutil.copytree(PROJECT / "examples/splitbill", root, ignore=shutil.ignore_patterns("tutorial*"))
    run(root, [write(*EIGHT_STEPS), "Done"])
    return page_of(root)


@pytest.fixture
def root(splitbill, eight_steps):
    """The sample library, with a model's tutorial."""
    return write_files(splitbill, {"tutorial.md": eight_steps})
