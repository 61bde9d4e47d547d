"""Reads one field of a stamp without parsing its page, so that an idle hook imports no parser."""

import re
from pathlib import Path
from urllib.parse import unquote_plus

from docagent.repo.surroundings import checkout_folders
from docagent.repo.userfile import UserFile

_LIBRARY = re.compile(r"\bv\d+ [\w/]{8,} (?:\S+ )*?library=([\w.,/%+-]+)")


def stamped_library(page: Path) -> Path | None:
    """The package that a page outside it names in its stamp, if that is in the page's own repository."""
    top = checkout_folders(page.parent)[-1]
    named = _LIBRARY.search(UserFile(page, top).text)
    library = (page.parent / unquote_plus(named[1])).resolve() if named else None
    return library if library and library.is_relative_to(top) and library.is_dir() else None
