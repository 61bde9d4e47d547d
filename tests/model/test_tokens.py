import hashlib
import random
from base64 import b64decode

import pytest
import tiktoken
from tiktoken_ext import openai_public

from docagent.model import tokens
from tests.support import PROJECT


@pytest.fixture(scope="module")
def official():
    """tiktoken's own definition of the encoding, which names the hash that the vocabulary must have."""

    def load(_url, expected_hash):
        data = tokens.VOCABULARY.read_bytes()
        assert hashlib.sha256(data).hexdigest() == expected_hash
        return {b64decode(token): int(rank) for token, rank in map(bytes.split, data.splitlines())}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(openai_public, "load_tiktoken_bpe", load)
        definition = openai_public.o200k_base()
    assert definition["pat_str"] == tokens.PIECE
    return tiktoken.Encoding(**definition)


def test_long_text_counts_exactly_as_in_tiktoken(official):
    text = "".join(path.read_text("utf-8") for path in (PROJECT / "examples").rglob("*.py")) * 40
    assert len(text) > 100_000
    assert tokens.count(text) == len(official.encode_ordinary(text))


def test_counting_by_line_changes_no_count(official):
    generator = random.Random(1)
    parts = ["\n", "\n", "\r\n", " ", "  ", "\t", "\x1c", "\x85", "\xa0", "/", ")", ":", "'s", "word", "Up", "12", "語"]
    for _ in range(3000):
        text = "".join(generator.choices(parts, k=12))
        assert tokens.count(text) == len(official.encode_ordinary(text))


def test_special_token_text_is_plain_text():
    assert tokens.count("<|endoftext|>") > 1


@pytest.mark.parametrize("unit", [" ", "\n", "a", "="])
def test_a_megabyte_run_is_counted_and_cut(unit):
    assert tokens.count(unit * 1_000_000) > 1000
    assert tokens.count(tokens.cut(unit * 1_000_000, 50)) == 50


def test_a_cut_is_a_prefix_within_its_limit():
    generator = random.Random(1)
    parts = ["hello", " ", "\n", "日本語", "𠮷", "🧑‍🔬", "'ll", "\ud800", "1234", "X", "\t", "//"]
    for _ in range(500):
        text, limit = "".join(generator.choices(parts, k=12)), generator.randrange(30)
        start = tokens.cut(text, limit)
        assert text.startswith(start)
        assert tokens.count(start) <= limit
        assert start == text or tokens.count(text) > limit
