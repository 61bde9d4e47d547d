"""Pairs the pictures that a page's steps make with the images that it shows, and names their files."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from docagent.check import images
from docagent.check.findings import Finding
from docagent.check.trial import Judgement
from docagent.page.document import Block, Mention
from docagent.repo import Repo

LARGEST = 1_000_000


@dataclass(frozen=True)
class Placed:
    block: Block
    path: str  # From the root.
    link: str  # From the page.
    data: bytes
    written: Mention | None  # The image that the step has for it, if any.
    is_changed: bool  # The file beside the page shows something else.

    @property
    def caption(self) -> str:
        return re.sub(r"[\W_]+", " ", PurePosixPath(self.path).stem).strip().capitalize()


class Gallery:
    """For one page. `drawn_again` gives a block's pictures in another run."""

    def __init__(
        self,
        repo: Repo,
        page: str,
        drawn_again: Callable[[Block], Sequence[tuple[str, bytes]]],
        destination: Path | None = None,
    ) -> None:
        self._pages_root = destination or repo.root
        self._repo, self._page, self._drawn_again = repo, page, drawn_again
        self._folder = f"{posixpath.splitext(page)[0]}-images"
        self._taken: set[str] = set()

    def place(self, judgements: Sequence[Judgement], shown: Sequence[Mention]) -> tuple[list[Placed], list[Finding]]:
        """For one step."""
        waiting = [image for image in shown if self._is_for_a_result(image)]
        has_images, placed, faults = bool(waiting), [], list[Finding]()
        for block, name, data in reversed(list(_drawn(judgements))):  # An image shows the nearest picture above it.
            suffix = name if name.startswith(".") else PurePosixPath(name).suffix.lower()
            below = [image for image in waiting if image.line > block.line and image.text.lower().endswith(suffix)]
            image = next((each for each in below if each.text.endswith(name)), below[-1] if below else None)
            if has_images and image is None:
                continue
            waiting = [each for each in waiting if each != image]
            if (kept := images.safe(data, suffix)) is None or len(kept) > LARGEST:
                why = "is not an image" if kept is None else f"is larger than {LARGEST // 1000:,} kB: draw it smaller"
                faults += [Finding(block.line, f"the picture that this makes {why}")] if kept or image else []
            else:
                placed.append(self._placed(block, name, suffix, kept, image))
        if not any(each.outcome.reason or each.faults for each in judgements):
            faults += [
                Finding(each.line, f"no example above it makes the picture `{unquote(each.text)}`") for each in waiting
            ]
        return placed[::-1], faults

    def _is_for_a_result(self, image: Mention) -> bool:
        """And not one of the repository's own, such as a logo."""
        if re.match(r"\w+:|//", image.text):
            return False
        path = self._path_of(image)
        return posixpath.dirname(path) == self._folder or not self._repo.exists(path)

    def _path_of(self, image: Mention) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(self._page), unquote(image.text)))

    def _placed(self, block: Block, name: str, suffix: str, data: bytes, image: Mention | None) -> Placed:
        wanted = PurePosixPath(unquote(image.text) if image else "figure" if name == suffix else name).stem
        stem = re.sub(r"[^\w-]+", "-", wanted, flags=re.ASCII).strip("-")[:60] or "figure"
        is_ours = image is not None and posixpath.dirname(self._path_of(image)) == self._folder
        for number in count(1):
            path = f"{self._folder}/{stem}{f'-{number}' if number > 1 else ''}{suffix}"
            old = self._saved(path)
            is_same = old is not None and images.look(old, suffix) == images.look(data, suffix)
            if path not in self._taken:
                break
        self._taken.add(path)
        if old and is_ours and not is_same:  # A picture of random data is never the same, and never stale.
            again = (images.look(other, suffix) for _, other in self._drawn_again(block))
            is_same = bool(self._drawn_again(block)) and images.look(data, suffix) not in again
        link = quote(posixpath.relpath(path, posixpath.dirname(self._page) or "."))
        return Placed(block, path, link, old if old and is_same else data, image, is_ours and not is_same)

    def _saved(self, path: str) -> bytes | None:
        file = self._pages_root / path
        with suppress(OSError):
            if not (file.is_symlink() or file.parent.is_symlink()) and file.stat().st_size <= LARGEST:
                return file.read_bytes()
        return None


def _drawn(judgements: Sequence[Judgement]) -> Iterator[tuple[Block, str, bytes]]:
    for judgement in judgements:
        if not judgement.outcome.reason:
            yield from ((judgement.block, name, data) for name, data in judgement.outcome.pictures)
