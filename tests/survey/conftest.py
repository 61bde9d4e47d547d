import pytest

from docagent.settings import Options
from docagent.survey import survey
from tests.support import write_files


@pytest.fixture
def surveyed(tmp_path):
    """Writes the files, adding to those of earlier calls, and surveys them."""

    def run(files, **settings):
        options = Options(write_files(tmp_path / "shop", files), **settings)
        return survey(options.open_repo(), options)

    return run


@pytest.fixture
def api(surveyed):
    return lambda files: {definition.path: definition for definition in surveyed(files).library.definitions}
