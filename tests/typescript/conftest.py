import json
import shutil

import pytest

from docagent.languages import detect
from docagent.repo import Repo
from tests.support import PROJECT, commit_all, write_files


@pytest.fixture
def package(tmp_path):
    """Writes a package from its package.json fields and files, and returns its repository, language and library."""

    def make(fields, files):
        root = write_files(tmp_path / "repo", {"package.json": json.dumps({"name": "my-lib"} | fields), **files})
        repo = Repo(root)
        language, manifest = detect(repo)
        return repo, language, language.library(repo, manifest)

    return make


@pytest.fixture(scope="module")
def recipe_scale(tmp_path_factory):
    """The sample library, as a git repository with no tutorial."""
    folder = tmp_path_factory.mktemp("sample") / "recipe-scale"
    ignore = shutil.ignore_patterns("tutorial*.md", "node_modules")
    return commit_all(shutil.copytree(PROJECT / "examples" / "recipe-scale", folder, ignore=ignore))
