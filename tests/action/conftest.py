import os
from contextlib import chdir, closing
from functools import partial
from unittest import mock

import pytest

from docagent.action.run import main
from tests.action.runner import GitHub

LIBRARY = {
    "pyproject.toml": '[project]\nname = "tally"\nversion = "1.0"\n',
    "tally.py": 'def add(a, b):\n    """Adds two numbers."""\n    return a + b\n',
    "README.md": "# tally\n\nCounts.\n\nQuickly.\n\n## API\n\n<!-- docagent:begin api -->\n<!-- docagent:end -->\n",
}


@pytest.fixture
def library():
    return LIBRARY


@pytest.fixture
def github(make_repo, library, tmp_path):
    with closing(GitHub(make_repo(library), tmp_path)) as github:
        yield github


@pytest.fixture
def run(github, capsys):
    """Runs the Action in this process, which is quick. By default it is offline and leaves out the tutorial."""

    def in_process(_script, folder, env):
        with chdir(folder), mock.patch.dict(os.environ, env):
            return main(), capsys.readouterr().out

    return partial(github.run, execute=in_process, offline="true", tutorial="false")
