from contextlib import ExitStack

import pytest

from docagent.check import Gate
from docagent.settings import Options
from docagent.survey import survey


@pytest.fixture(scope="module")
def opened():
    """Gives a library's repo, survey, gate and options, in the order that the offline writer takes them."""
    with ExitStack() as stack:

        def open_library(root, **chosen):
            options = Options(root, **chosen)
            repo = options.open_repo()
            facts = survey(repo, options)
            return repo, facts, stack.enter_context(Gate(repo, facts, options)), options

        yield open_library
