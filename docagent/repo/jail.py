"""The visible files of a repository, and the only way to read them."""

import hashlib
import marshal
import os
import posixpath
import re
from bisect import bisect_left
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from docagent.cache import Stamp, stamp_of
from docagent.errors import InputError, RefusedError
from docagent.repo.git import tracked_files
from docagent.repo.names import PAGES, as_saved
from docagent.repo.scan import NOT_TEXT, Scan, resolve_inside
from docagent.repo.text import decode, read_bytes, read_text, unix_newlines

# A tutorial's first marker: in a comment that may follow its title, or in the metadata of a notebook's first cell.
_OWN_START = re.compile(
    rb"(?:<!--|\{/\*|\.\.) docagent:begin intro\s|(?:# [^\n]*\s+)?(?:<!--|\{/\*|\.\.) docagent:intro\s"
    rb'|\{\s*"cells"[\s\S]*"marker": *"intro '
)
_MANIFESTS = ("package.json", "pnpm-workspace.yaml", "pyproject.toml", "setup.cfg", "setup.py")
_MAX_PATH = 4096
_MAX_COPIED_BYTES = 100_000_000


class Repo:
    """A snapshot: which files are visible is decided once, when first asked. Paths are relative, with `/`."""

    def __init__(self, root: Path, output: str = "tutorial.md", *, tracked_only: bool = False) -> None:
        """With `tracked_only`, files that git has not been given are left out, as they are from a commit."""
        self.root = Path(os.path.realpath(root))
        self.output = output
        self.siblings: list[Repo] = []  # Other packages of its checkout, once examples are given their files.
        self._tracked_only = tracked_only

    @cached_property
    def files(self) -> tuple[str, ...]:
        return tuple(sorted(self._stamps))

    @property
    def own_pages(self) -> list[str]:
        """The pages that docagent wrote, which are no source and so are not among `files`."""
        return [path for path in self._own_pages if path and path in self._scan.files]

    def read(self, path: str) -> str:
        """The text with `\\n` newlines, not masked."""
        return read_text(self._file_on_disk(path), path)

    def manifest(self, path: str) -> str | None:
        """The text of a package's manifest, even a committed one that git's rules ignore. None if there is none."""
        if path in self._stamps:
            return self.read(path)
        return read_text(self.root / path, path) if self._is_ignored_manifest(path) else None

    def _is_ignored_manifest(self, path: str) -> bool:
        if path in self._stamps or not path.endswith(_MANIFESTS) or not os.path.isfile(f"{self.root}/{path}"):  # noqa: PTH113
            return False
        is_plain = resolve_inside(self.root, path) == path and not self._scan.why_hidden(path)
        return is_plain and path in self.tracked_but_ignored()

    def is_dir(self, path: str) -> bool:
        try:
            folder = self._located(path)
        except RefusedError:
            return False
        return not folder or bool(self._under(folder))

    def listing(self, path: str) -> list[str]:
        """The names in a folder. Those of folders end in a slash."""
        folder = self._located(path)
        if not self.is_dir(folder):
            raise RefusedError(f"{path} is a file, not a folder." if folder in self._stamps else self._refusal(folder))
        prefix = folder and f"{folder}/"
        links = [f"{link}/" for link in self._folder_links if link.startswith(prefix)]
        return sorted({"".join(file[len(prefix) :].partition("/")[:2]) for file in (*self._under(folder), *links)})

    def exists(self, path: str) -> bool:
        """Whether a page may link to it: a visible file or folder, or a page that docagent wrote."""
        try:
            located = self._located(path)
        except RefusedError:
            return False
        return self._scan.links.get(located, located) in self._scan.files or self.is_dir(located)

    def stamp(self, path: str) -> Stamp:
        """Differs between snapshots if the file does."""
        return self._stamps.get(path) or self._stamps[self._visible_file(path)]

    def state(self, but: Collection[str] = ()) -> str:
        """Differs between snapshots if any visible file does, or the manifest. Of those in `but`, only names count."""
        stamps = {path: () if path in but else stamp for path, stamp in self._stamps.items()} if but else self._stamps
        # Version 2 does not record which objects are shared, so equal values give equal bytes.
        manifests = [self.manifest(name) for name in _MANIFESTS if name not in self._stamps]
        return hashlib.sha256(marshal.dumps((stamps, self._folder_links, manifests), 2)).hexdigest()[:16]

    def copy_to(self, folder: Path) -> None:
        """Copies the visible files. A linked file becomes a plain one; a linked folder points into the copy."""
        try:
            for parent in sorted({"", *(path.rpartition("/")[0] for path in (*self.files, *self._folder_links))}):
                os.makedirs(f"{folder}/{parent}", exist_ok=True)  # noqa: PTH103 (pathlib is too slow for every folder)
            for path in self.files:
                with suppress(RefusedError, FileNotFoundError, PermissionError):  # What cannot be read is left out.
                    _copy(self._file_on_disk(path), f"{folder}/{path}")
            for link, target in self._folder_links.items():
                (folder / link).symlink_to(os.path.relpath(folder / target, (folder / link).parent), True)
        except OSError as error:
            raise InputError(f"Cannot copy the repository to {folder}: {error.strerror}. Make room there.") from error

    def tracked_but_ignored(self) -> list[str]:
        """Committed files that an ignore rule hides, which their owner may not expect."""
        return tracked_files(self.root, ignored=True)

    @cached_property
    def _scan(self) -> Scan:
        return Scan(self.root)

    @cached_property
    def _own_pages(self) -> set[str | None]:
        pages = (path for path in self._scan.files if path.lower().endswith(PAGES))
        return {resolve_inside(self.root, self.output), *(path for path in pages if _is_own(f"{self.root}/{path}"))}

    @cached_property
    def _stamps(self) -> dict[str, Stamp]:
        left_out = self._own_pages
        if self._tracked_only and (tracked := tracked_files(self.root)):
            left_out = left_out | self._scan.files.keys() - set(tracked)
        files = {path: stamp for path, stamp in self._scan.files.items() if path not in left_out}
        return files | {link: files[target] for link, target in self._scan.links.items() if target in files}

    @cached_property
    def _folder_links(self) -> dict[str, str]:
        """A link to a folder that holds the link is left out, as it would make the tree endless."""
        links = self._scan.links.items()
        return {link: to for link, to in links if to and not link.startswith(f"{to}/") and self._under(to)}

    def _under(self, folder: str) -> tuple[str, ...]:
        if not folder:
            return self.files
        return self.files[bisect_left(self.files, f"{folder}/") : bisect_left(self.files, f"{folder}0")]  # "0" > "/"

    def _located(self, path: str) -> str:
        """The path as `files` spells it, however a person or a model did, without touching the disk."""
        if path in self._stamps:
            return path
        if len(path) > _MAX_PATH or NOT_TEXT.search(path):
            raise RefusedError(f"{path[:80]!r} is not a path.")
        tidy = posixpath.normpath(path if self._under(path.rstrip("/")) else path.replace("\\", "/"))
        tidy = f"{tidy}/".removeprefix(f"{self.root.as_posix()}/")
        if tidy.startswith(("/", "../")) or Path(tidy).drive:
            raise RefusedError(f"{path} is outside the repository. Give a path relative to its root.")
        located = ""
        for part in tidy.removeprefix("./").split("/")[:-1]:
            located = posixpath.join(located, part)
            located = self._folder_links.get(located, located)
        return located

    def _visible_file(self, path: str) -> str:
        located = self._located(path)
        if located not in self._stamps:
            raise RefusedError(f"{path} is a folder, not a file." if self.is_dir(located) else self._refusal(located))
        return located

    def _file_on_disk(self, path: str) -> str:
        located = self._visible_file(path)
        real = self._scan.links.get(located, located)
        full_path = f"{self.root}/{real}"
        with suppress(OSError):
            if stamp_of(os.lstat(full_path)) == self._stamps[located]:
                return full_path
        if resolve_inside(self.root, real) != real:
            raise RefusedError(f"{path} became a link during the run.")
        return full_path

    def _refusal(self, path: str) -> str:
        return f"{path} {self._why_invisible(path)}."

    def _why_invisible(self, path: str) -> str:
        real = resolve_inside(self.root, path)
        if real is None:
            return "is a link that leads out of the repository"
        if real in self._own_pages:
            return "is docagent's own output, so it is no source"
        if not os.access(self.root / real, os.F_OK):
            return "is a broken or circular link" if os.path.lexists(self.root / path) else "does not exist"
        if real != path:
            return "is a link that is hidden, or leads to something hidden or back to itself"
        if (self.root / path).is_dir():
            return self._scan.why_hidden(f"{path}/") or "is ignored by git, or holds no visible file"
        if not (self.root / path).is_file():
            return "is not a regular file"
        return self._scan.why_hidden(path) or "is ignored by git"


def _copy(source: str, target: str) -> None:
    """`shutil.copy` asks the system twice as much about each file."""
    with open(source, "rb", buffering=0) as original:  # noqa: PTH123
        status = os.fstat(original.fileno())
        if status.st_size <= _MAX_COPIED_BYTES:
            with open(target, "wb", 8192, opener=partial(os.open, mode=status.st_mode & 0o777)) as copy:
                copy.write(original.readall())


def _is_own(page: str) -> bool:
    try:
        with open(page, "rb", buffering=0) as file:  # noqa: PTH123 (pathlib is too slow for every page)
            start = file.read(800)
    except OSError:
        return False
    return bool(_OWN_START.match(start.translate(None, b"\0\xef\xbb\xbf\xfe\xff")))  # In UTF-8 or UTF-16.


def read_setting_file(root: Path, name: str) -> str | None:
    """One file in the root, without listing the repository unless it is a link. None if it is absent."""
    name = as_saved(root / name).name
    if not os.path.lexists(root / name):
        return None
    if (root / name).is_symlink():
        return Repo(root).read(name)
    return unix_newlines(decode(read_bytes(root / name, name), name).text)
