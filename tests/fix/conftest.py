import json
import re

import pytest

from tests.support import commit_all, docagent, write_files

PYPROJECT = {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n'}


@pytest.fixture
def history(make_repo):
    """Commits each version's files in turn, but leaves the last in the working tree. None removes a file."""

    def make(first, *later):
        root = make_repo(first)
        for at, files in enumerate(later, 1):
            write_files(root, {name: text for name, text in files.items() if text is not None})
            for name in (name for name, text in files.items() if text is None):
                (root / name).unlink()
            if at < len(later):
                commit_all(root)
        return root

    return make


def fix(root, *arguments, env=None):
    done = docagent("fix", "--json", *arguments, cwd=root, env=env)
    assert done.returncode in (0, 1), done.stderr
    result = json.loads(done.stdout)
    assert done.returncode == bool(result["findings"])
    return result


def marked(text):
    """A text in which `«old|new»` marks each change: as it is before, and after."""
    return tuple(re.sub(r"«([^|»]*)\|([^»]*)»", rf"\{side}", text) for side in (1, 2))


def versions(files):
    pairs = {name: marked(text) for name, text in files.items()}
    return tuple({name: pair[side] for name, pair in pairs.items()} for side in (0, 1))


def saved(root, names):
    return {name: (root / name).read_bytes().decode() for name in names}
