import os
import random
import shutil
import sys
from datetime import date
from types import SimpleNamespace

import pytest

from docagent import cache
from docagent.errors import InputError
from docagent.repo import Repo
from docagent.repo.surroundings import surroundings
from tests.support import git, write_files

SITE = "lib/python{}.{}/site-packages".format(*sys.version_info)
FILES = {"a.py": "A = 1", "deep/er/b.py": "B = 2", "empty": ""}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(cache.platformdirs, "user_cache_path", lambda name: tmp_path / "cache" / name)


def harm(file, rng):
    """Deletes it, cuts it short, or flips one bit and keeps its size and time."""
    data, status = bytearray(file.read_bytes() or b"x"), file.stat()
    at = rng.randrange(len(data))
    match rng.choice(["delete", "cut", "flip"]):
        case "delete":
            file.unlink()
        case "cut":
            file.write_bytes(data[:at])
        case "flip":
            data[at] ^= 1 << rng.randrange(8)
            file.write_bytes(data)
            os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_a_damaged_cache_gives_what_a_cold_one_does(tmp_path):
    rng, value = random.Random(0), {"names": ["split", "total"], "lines": 1234}
    for _ in range(100):
        assert cache.remember(tmp_path, "value", "key", lambda: value) == value
        folder = cache.fill(cache.folder("things") / "one", lambda target: write_files(target, FILES))
        assert {name: (folder / name).read_text() for name in FILES} == FILES
        files = sorted(file for file in cache.folder().rglob("*") if file.is_file())
        for file in rng.sample(files, rng.choice([1, 1, len(files)])):
            harm(file, rng)


def test_a_folder_that_was_only_copied_back_is_not_made_again(tmp_path):
    folder = cache.fill(cache.folder("things") / "one", lambda target: write_files(target, FILES))
    shutil.copytree(folder.rename(tmp_path / "saved"), folder)
    assert cache.is_whole(folder)


def test_a_file_system_with_coarse_times_hides_no_change(tmp_path):
    file = write_files(tmp_path, {"a": "1"}) / "a"
    os.utime(file, (int(file.stat().st_mtime),) * 2)
    assert cache.stamp_of(file.stat()) != cache.stamp_of(file.stat())


@pytest.mark.parametrize(
    "change",
    [
        lambda root: write_files(root, {"lib/data.json": "[]"}),
        lambda root: write_files(root, {".venv/pyvenv.cfg": "version = 3.13"}),
        lambda root: write_files(root, {f".venv/{SITE}/dep-2.dist-info/RECORD": ""}),
        lambda root: write_files(root, {f".venv/{SITE}/dep.py": "N = 2"}),
        lambda root: write_files(root, {"node_modules/dep/package.json": "{}"}),
        lambda root: write_files(root, {"lib/_speed.abi3.so": ""}),
        lambda root: git(root, "tag", "v2.0"),
    ],
)
def test_the_surroundings_change_with_all_that_an_example_sees(make_repo, change):
    ignored = {".venv/pyvenv.cfg": "", f".venv/{SITE}/dep.py": "", ".gitignore": ".venv\nnode_modules\n*.so\n*.log\n"}
    root = make_repo({"lib/__init__.py": "", "lib/_speed.c": ""} | ignored)
    before = surroundings(Repo(root))
    write_files(root, {"lib/run.log": "", "lib/__pycache__/a.pyc": ""})
    assert surroundings(Repo(root)) == before
    change(root)
    assert surroundings(Repo(root)) != before


def test_fetched_packages_are_renewed_each_week_and_serve_on_until_they_can_be(monkeypatch):
    def fetched(day, release, may_download=True):
        def write(target):
            if not release:
                raise InputError("no network")
            write_files(target, {"version": release})

        monkeypatch.setattr(cache, "date", SimpleNamespace(today=lambda: date(2030, 1, day)))
        return (cache.fetch(cache.folder("things") / "one", write, may_download=may_download) / "version").read_text()

    with pytest.raises(InputError):
        fetched(7, None)
    assert [fetched(7, "1"), fetched(13, "2")] == ["1", "1"]
    assert [fetched(14, "2", may_download=False), fetched(14, None), fetched(14, "2")] == ["1", "1", "2"]
    assert fetched(21, "3") == "3"
    assert sorted(file.read_text() for file in cache.folder("things").glob("*/version")) == ["2", "3"]
