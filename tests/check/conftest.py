import shutil
from contextlib import contextmanager

import pytest

from docagent.check import Gate
from docagent.settings import load_options
from docagent.survey import survey
from tests.support import PROJECT, commit_all, edit, write_files

HOOKS = '''
import logging
import urllib.request


class Stop(Exception):
    """Ends a hook early."""


_registry = []


def stop():
    raise Stop


def call(hook):
    """Run a hook, and answer with a status whatever happens."""
    try:
        hook()
    except Exception:
        return 500
    return 200


def attempt(hook):
    try:
        return hook()
    except Exception as error:
        return error


def respond(hook):
    try:
        return len(hook())
    except TypeError:
        logging.exception("Bad answer")


def rate(url):
    return urllib.request.urlopen(url).read()


class Ledger:
    def __init__(self):
        setattr(self, "open" + "ed", True)


def __getattr__(name):
    if name == "legacy":
        return call
    raise AttributeError(name)
'''


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """The sample library, with a module that behaves as frameworks do."""
    root = tmp_path_factory.mktemp("check") / "splitbill"
    shutil.copytree(PROJECT / "examples" / "splitbill", root, ignore=shutil.ignore_patterns("tutorial*", "__pycache__"))
    edit(
        root / "README.md",
        "## Record",
        "See <https://splitbill.test/guide> and <https://splitbill.test/0.1/api/>.\n\n## Record",
    )
    return commit_all(
        write_files(root, {"splitbill/hooks.py": HOOKS, "splitbill/slow.py": "import time\ntime.sleep(2)"})
    )


@pytest.fixture(scope="session")
def open_gate(library):
    @contextmanager
    def opened(root=library, **given):
        options = load_options(root, **given)
        repo = options.open_repo()
        with Gate(repo, survey(repo, options), options) as gate:
            yield gate

    return opened


@pytest.fixture(scope="session")
def gate(open_gate):
    with open_gate() as opened:
        yield opened
