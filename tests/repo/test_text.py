import os
import random
import subprocess
import sys

import pytest

from docagent.errors import RefusedError
from docagent.repo import Repo
from docagent.repo.saved import SavedText
from docagent.repo.text import decode
from tests.support import PROJECT

SOURCE = (PROJECT / "examples/splitbill/splitbill/money.py").read_text(encoding="utf-8")
WESTERN = ["café", "© 2024 José", "it’s €5", "São Paulo, ação", "élève", "It takes 5 µs ± 1", "It costs £5"]
JAPANESE = ["日本語の説明", "インストール", "割り勘を計算する", "注意①を読む", "設定ファイルを読み込みます。"]
SAVED = [
    *(("cp1252", text) for text in WESTERN),
    *(("cp932", text) for text in JAPANESE),
    *((encoding, "café 日本語") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
    ("cp932", "これはテストです。日本語の説明と表。"),
    ("euc-jp", JAPANESE[-1]),
    ("gbk", "这是一个测试文件，用于读取配置。"),
    ("cp1251", "Привет, мир! Это тестовый файл."),
]


@pytest.fixture
def read(tmp_path):
    def through_a_file(data):
        (tmp_path / "file").write_bytes(data)
        return Repo(tmp_path).read("file")

    return through_a_file


@pytest.mark.parametrize(("encoding", "words"), SAVED)
def test_text_is_read_as_it_was_saved(read, encoding, words):
    for text in (f"# {words}\n", f"{SOURCE}# {words}\n"):
        for ending in ("\n", "\r\n", "\r"):
            assert read(text.replace("\n", ending).encode(encoding)) == text


def test_utf8_is_never_misread():
    rng = random.Random(0)
    pieces = [
        "é",
        "Ã©",
        "€",
        "─",
        "🙂",
        "\x1b[0m",
        "\x85",
        "\u200b",
        "語",
        "ｱ",
        "!",
        " ",
        "a",
        "+/v8",
        "# coding: cp1252\n",
    ]
    for _ in range(500):
        text = "".join(rng.choices(pieces, k=rng.choice([0, 1, 2, 5, 200])))
        text += "é"  # Plain ASCII that is thick with control characters counts as binary.
        assert decode(text.encode(), "file").text == text
        assert SavedText(text.encode(), "file").can_hold("é語")


def test_utf8_is_read_under_the_c_locale(tmp_path):
    (tmp_path / "a.py").write_text("é", encoding="utf-8")
    code = "import pathlib, docagent.repo; print(ascii(docagent.repo.Repo(pathlib.Path()).read('a.py')))"
    env = {
        "PATH": os.environ["PATH"],
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "HOME": str(tmp_path),
    }
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env).strip() == rb"'\xe9'"


@pytest.mark.parametrize(
    ("data", "reason"),
    [(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"), (b"x" * 2**20, "line of more than"), (b"x\n" * 5_000_001, "limit")],
    ids=["binary", "one long line", "too big"],
)
def test_what_is_not_source_is_refused_with_the_reason(read, data, reason):
    with pytest.raises(RefusedError, match=reason):
        read(data)


@pytest.mark.parametrize(("encoding", "words"), [("cp1250", "Počet"), ("koi8-r", "да"), ("shift_jis", "円")])
def test_python_source_is_read_in_the_encoding_that_it_declares(tmp_path, encoding, words):
    text = f"# coding: {encoding}\nNAME = '{words}'\n"
    (tmp_path / "a.py").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert Repo(tmp_path).read("a.py") == text


def test_python_source_is_written_in_the_encoding_that_it_declares():
    source = "# coding: cp852\nA = 'Počet'\n".encode("cp852")
    assert SavedText(source, "a.py").with_text("# coding: cp852\nB = 'Počet'\n") == source.replace(b"A", b"B")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-32"])
def test_new_text_takes_the_files_encoding(encoding):
    text = '<meta charset="iso-8859-1">\nis only an example.\n'
    assert SavedText(text.encode(encoding), "a.md").with_text(f"{text}語\n") == f"{text}語\n".encode(encoding)


def test_no_byte_is_lost_whatever_the_guess():
    rng = random.Random(0)
    for _ in range(200):
        words = "".join(rng.choices(WESTERN + JAPANESE + ["Počet", "да", "naïve", "£5", "概要"], k=2))
        data = f"{words}\r\nold\r\n{words}".encode(rng.choice(["cp1250", "cp932", "koi8-r", "utf-8-sig"]), "ignore")
        data += rng.choice([b"", b"\xe9", b"\x81"])
        saved = SavedText(data, "file")
        assert saved.with_text(saved.text.replace("old", "new")) == data.replace(b"old", b"new")
