"""Text as a person saved it, and new text saved the same way."""

import re
from collections import Counter
from collections.abc import Iterator

from docagent.errors import InputError
from docagent.repo.text import decode, unix_newlines

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_ENDING = re.compile(r"\r\n|\r|\n")
_AFTER_MARK = {"\ufeff".encode(name): name for name in ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")}


class SavedText:
    def __init__(self, data: bytes, name: str) -> None:
        self._data, self._name = data, name
        self._raw_text, encoding = decode(data, name)
        # Python's "utf-16" and "utf-8-sig" would put a mark before each new line.
        self._mark = next(filter(data.startswith, _AFTER_MARK), b"")
        is_utf8 = self._raw_text.encode() == data  # So is ASCII, whatever charset an example in it declares.
        self._encoding = _AFTER_MARK.get(self._mark, "utf-8" if is_utf8 else encoding)
        self.text = unix_newlines(self._raw_text)

    def can_hold(self, text: str) -> bool:
        return text.encode(self._encoding, "ignore").decode(self._encoding) == text

    def with_text(self, text: str) -> bytes:
        """Lines that stay keep their bytes. New ones take the file's encoding and its commonest line ending."""
        text = unix_newlines(text).replace("\0", "\ufffd")  # As Markdown does; it would make the file binary.
        if text == self.text:
            return self._data
        lines, saved = _LINE.findall(text), self._saved_lines()
        kept = dict(_same_lines(_LINE.findall(self.text), lines))
        [(ending, _)] = Counter(_LINE_ENDING.findall(self._raw_text) or ["\n"]).most_common(1)
        carriage_return, line_feed = self._encode("\r"), self._encode("\n")
        pieces = [self._mark]
        for index, line in enumerate(lines):
            piece = saved[kept[index]] if index in kept else self._encode(line.replace("\n", ending))
            if piece == line_feed and pieces[-1].endswith(carriage_return):  # Together they would be one ending.
                piece = carriage_return + piece
            pieces.append(piece)
        return b"".join(pieces)

    def _saved_lines(self) -> list[bytes]:
        """Cut from the bytes, since encoding the text again would change damaged and twice-encoded characters."""
        cr, lf = self._encode("\r"), self._encode("\n")
        line = b"(?:.{%d})*?(?:%b|%b|%b)|.+" % (len(lf), cr + lf, cr, lf)
        return re.findall(line, self._data.removeprefix(self._mark), re.DOTALL)

    def _encode(self, line: str) -> bytes:
        if not self.can_hold(line):
            lacking = next(character for character in line if not self.can_hold(character))
            raise InputError(
                f"{self._name} is saved as {self._encoding}, which has no {lacking!r}, so it was left as it is. "
                "Save it as UTF-8 and run again."
            )
        return line.encode(self._encoding)


def _same_lines(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """For each new line that is not a change, its index and the index that it had."""
    from difflib import SequenceMatcher

    shorter = min(len(old), len(new))
    head = next((index for index in range(shorter) if old[index] != new[index]), shorter)
    tail = next((index for index in range(shorter - head) if old[~index] != new[~index]), shorter - head)
    middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail]).get_matching_blocks()
    blocks = [(head + old_start, head + new_start, size) for old_start, new_start, size in middle]
    for old_start, new_start, size in [(0, 0, head), *blocks, (len(old) - tail, len(new) - tail, tail)]:
        yield from ((new_start + offset, old_start + offset) for offset in range(size))
