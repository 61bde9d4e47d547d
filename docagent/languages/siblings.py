"""The other packages of a checkout. Examples get them as they are there, so that a change to one shows at once."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from docagent.languages.files import text_of
from docagent.languages.layout import with_role
from docagent.repo import Repo
from docagent.repo.surroundings import checkout_folders

_NAME = re.compile(r"""\bname"?\s*[=:]\s*["']?([\w@/.-]+)""", re.IGNORECASE)


class Siblings:
    def __init__(self, repo: Repo, copy: Path, manifests: Sequence[str]) -> None:
        """`copy` is the library's, and `manifests` has the names of the files that declare a package."""
        self._repo, self._copy, self._manifests = repo, copy, manifests

    def named(self, name: str) -> Iterator[Repo]:
        """The folders whose manifests give something this name. Only a language can say if that is the package."""
        return (Repo(folder) for folder, names in self._names if _plain(name) in names and folder != self._repo.root)

    def copied(self, sibling: Repo) -> Path:
        """It lies inside the library's copy, since an error in its code is the library's too."""
        # `..` gets another name there. So that no copy lies in another, a folder above the root gets one of its own.
        way = Path(os.path.relpath(sibling.root, self._repo.root)).as_posix()
        target = self._copy / re.sub(r"\.\.$", ".top", way).replace("../", ".up/")
        if not any((target / name).exists() for name in self._manifests):
            sibling.copy_to(target)
            self._repo.siblings.append(sibling)
        return target

    @cached_property
    def _names(self) -> list[tuple[Path, set[str]]]:
        top = checkout_folders(self._repo.root)[-1]
        checkout = self._repo if top == self._repo.root else Repo(top)
        files = with_role((file for file in checkout.files if file.rpartition("/")[2] in self._manifests), "source")
        texts = {top / file: text_of(checkout, file, quietly=True) for file in files}
        return [(file.parent, set(map(_plain, _NAME.findall(text)))) for file, text in texts.items()]


def from_root(file: str) -> str:
    """The true path from the library's root, of a file in its copy."""
    return re.sub(r"(?<![\w-])\.(?:up|top)/", "../", file)


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
