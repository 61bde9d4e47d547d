import errno
import os
import random
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from docagent.errors import InputError
from docagent.repo.userfile import UserFile
from tests.support import git, write_files

CASES = int(os.environ.get("DOCAGENT_TEST_CASES", 120))
SAVED_AS = [
    ("utf-8", "", "café 日本語"),
    ("utf-8", "\ufeff", "café"),
    ("utf-16-le", "\ufeff", "上 \u0d0a"),
    ("utf-16-be", "\ufeff", "上 \u0a0d"),
    ("cp1252", "", "café"),
    ("cp932", "", "これは日本語の説明です。"),
]


def readme(root, data=None):
    if data is not None:
        (root / "README.md").write_bytes(data)
    return UserFile(root / "README.md", root)


def test_the_bytes_of_unchanged_lines_never_change(tmp_path):
    for seed in range(CASES):
        rng = random.Random(seed)
        encoding, mark, words = rng.choice(SAVED_AS)
        lines = [" ", "same", words, "a\x0cb", "trailing  "]
        before, between, after = (
            "".join(rng.choice(lines) + rng.choice(["\n", "\r\n", "\r"]) for _ in range(rng.randint(0, 300)))
            for _ in range(3)
        )
        ending = rng.choice(["\n", "\r\n"])
        padding = f"{words}{ending}" * 400
        text = f"{mark}{before}[{ending}OLD{ending}]{ending}{between}({ending}OLD{ending}){ending}{padding}{after}end"
        file = readme(tmp_path, text.encode(encoding))
        assert file.replace(file.text.replace("OLD", f"same\n{words}"))
        assert file.path.read_bytes() == text.replace("OLD", f"same{ending}{words}").encode(encoding), seed


def test_a_second_spelling_in_shift_jis_is_kept(tmp_path):
    kept = "これは日本語の説明です。".encode("cp932") + b"\x87\x90\r\n"
    file = readme(tmp_path, kept + b"old\r\n")
    file.replace(file.text.replace("old", "new"))
    assert file.path.read_bytes() == kept + b"new\r\n"


def test_text_that_the_encoding_cannot_hold_changes_nothing(tmp_path):
    file = readme(tmp_path, b"caf\xe9\n")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        file.replace("café\n→\n")
    assert file.path.read_bytes() == b"caf\xe9\n"
    assert file.escaped("café →") == "café &#8594;"


def test_a_new_or_ascii_file_becomes_utf8(tmp_path):
    file = UserFile(tmp_path / "docs/new.md", tmp_path)
    assert (file.exists, file.text) == (False, "")
    assert file.replace("a\n")
    assert file.replace("a\n→\n")
    assert file.path.read_bytes() == "a\n→\n".encode()


def test_the_same_text_is_not_written(tmp_path):
    file = readme(tmp_path, b"a\r\nb\n")
    before = file.path.stat()
    assert not file.replace("a\nb\n")
    assert file.path.stat().st_ino == before.st_ino


def test_a_link_and_the_mode_survive(make_repo):
    root = make_repo({"docs/index.md": "old"})
    (root / "docs/index.md").chmod(0o664)
    (root / "README.md").symlink_to("docs/index.md")
    readme(root).replace("new")
    assert (root / "README.md").is_symlink()
    assert (root / "docs/index.md").read_text() == "new"
    assert stat.S_IMODE((root / "docs/index.md").stat().st_mode) == 0o664


@pytest.mark.parametrize("target", ["../outside.md", ".env", "local.md", ".git/config", ".git/hooks/new", "README.md"])
def test_a_link_to_what_is_not_visible_is_refused(make_repo, tmp_path, target):
    root = make_repo({".env": "", "local.md": "", ".gitignore": "local.md"})
    write_files(tmp_path, {"outside.md": ""})
    (root / "README.md").symlink_to(target)
    with pytest.raises(InputError, match="link"):
        readme(root)


def test_a_place_outside_may_be_named_but_not_reached_by_a_link(make_repo, tmp_path):
    root = make_repo({"a.py": ""})
    (root / "docs").symlink_to(tmp_path)
    with pytest.raises(InputError, match="out of the repository"):
        UserFile(root / "docs/page.md", root)
    assert UserFile(root / "../page.md", root).replace("new")
    assert (tmp_path / "page.md").read_text() == "new"


def test_an_edit_during_the_run_is_kept(tmp_path):
    file = readme(tmp_path, b"old")
    file.path.write_text("edited")
    with pytest.raises(InputError, match="changed during the run"):
        file.replace("new")
    assert file.path.read_text() == "edited"


def test_of_several_runs_at_once_one_wins_whole(tmp_path):
    files = [readme(tmp_path, b"old") for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(file.replace, f"{index}\n" * 10_000) for index, file in enumerate(files)]
    [winner] = [index for index, run in enumerate(runs) if not isinstance(run.exception(), InputError)]
    assert files[0].path.read_text() == f"{winner}\n" * 10_000


def test_two_runs_that_agree_both_succeed(tmp_path):
    first, second = readme(tmp_path, b"old"), readme(tmp_path)
    assert first.replace("new")
    assert second.replace("new")


def test_a_write_that_runs_out_of_room_leaves_the_old_file(make_repo):
    resource = pytest.importorskip("resource")
    root = make_repo({"README.md": "old"})
    file, limits = readme(root), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(InputError, match="It is unchanged"):
            file.replace("x" * 2_000_000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert git(root, "status", "--porcelain") == ""


@pytest.mark.skipif(os.name == "nt", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_just_before_the_rename_leaves_no_trace(make_repo):
    root = make_repo({"README.md": "old"})
    before = set(root.rglob("*"))
    if not (child := os.fork()):
        try:
            os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
            readme(root).replace("new")
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    assert set(root.rglob("*")) == before
    assert readme(root).text == "old"
    assert readme(root).replace("new")


def test_a_cache_on_another_file_system_is_no_obstacle(tmp_path, monkeypatch):
    def within_one_folder(source, target, rename=os.replace):
        if source.parent != target.parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    monkeypatch.setattr(type(tmp_path), "replace", within_one_folder)
    assert readme(tmp_path, b"old").replace("new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


def test_a_damaged_character_on_another_line_keeps_its_bytes(tmp_path):
    encoding, damage = "utf-8", b"\xe9"
    start = "\ufeffcaf".encode(encoding) + damage
    file = readme(tmp_path, start + "\n\u0a41\u4100\nold\n".encode(encoding))
    file.replace(file.text.replace("old", "new"))
    assert file.path.read_bytes() == start + "\n\u0a41\u4100\nnew\n".encode(encoding)


def test_the_diff_is_a_patch_that_git_applies(make_repo):
    root = make_repo({"README.md": "page\x0cbreak\nno newline"})
    (root / "patch").write_text(UserFile(root / "README.md", root).diff("page\x0cbreak\nnew\n", "README.md"))
    git(root, "apply", "patch")
    assert (root / "README.md").read_text() == "page\x0cbreak\nnew\n"


@pytest.mark.parametrize("locked", ["README.md", "."])
def test_what_is_read_only_is_named_and_left(tmp_path, monkeypatch, locked):
    file = readme(tmp_path, b"old\n")
    monkeypatch.setattr(os, "access", lambda path, _: path != tmp_path / locked)  # Root may write anywhere.
    with pytest.raises(InputError, match="is read-only"):
        file.replace("new\n")
    assert file.path.read_bytes() == b"old\n"
