import random

import pytest
from markdown_it import MarkdownIt

from docagent.languages.api import Definition
from docagent.update.kinds.api_table import settled
from docagent.update.kinds.signatures import short_signature


def defined(name, signature=""):
    return Definition(name, name, "function", "a.py", 1, 1, signature)


def rows(ranking, listed, limit=6):
    return "".join(each.name for each in settled(list(map(defined, ranking)), listed, limit))


@pytest.mark.parametrize(
    ("ranking", "expected"),
    [
        ("badcfeghij", "abcdef"),  # Neighbours swap.
        ("abcdegfhij", "abcdef"),  # A name edges into the top six.
        ("azbcdefghi", "azbcde"),  # A name that is used much more.
        ("abdefghij", "abdefg"),  # A name is removed.
    ],
)
def test_rows_move_only_for_a_real_change(ranking, expected):
    assert rows(ranking, "abcdef") == expected


def test_a_table_far_from_the_ranking_is_sorted_again():
    assert rows("jbcdefghia", "abcdefghij", limit=10) == "jbcdefghia"


def test_a_settled_table_stays_settled():
    rng = random.Random(0)
    for _ in range(300):
        ranking, listed = rng.sample("abcdefghijklmnopqrst", 18), rng.sample("abcdefghijklmnopqrst", rng.randrange(14))
        once = rows(ranking, listed, limit=10)
        assert rows(ranking, once, limit=10) == once


@pytest.mark.parametrize(
    ("signature", "short"),
    [
        ("def f(self, a: int = 1) -> str", "f(a: int = 1) -> str"),
        (
            "def f(a: dict[str, list[int]], *, sep: str = ', ', key: Key[[int], str] = (1, 2), **more: Any) -> None",
            "f(a, *, sep=', ', key=(1, 2), **more)",
        ),
        (
            "function f<T extends () => void>({ a, b }: Options<T>, done?: (error: Error, value: T) => void): void",
            "f({ a, b }, done?)",
        ),
    ],
)
def test_long_signatures_lose_their_types(signature, short):
    assert short_signature(defined("f", signature)) == short


def test_a_name_in_a_description_moves_no_row(readme_of):
    source = (
        'def a():\n    """Like `shop.c`."""\ndef b():\n    """Like `shop.a`."""\ndef c():\n    """Like `shop.a`."""\n'
    )
    readme = readme_of({"shop/__init__.py": source}).mark("api")
    assert readme.refresh().diff
    assert not readme.refresh().diff


def test_docstrings_stay_text_and_secrets_stay_out(readme_of):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
    source = f'def buy(a: int | None, key="{token}"):\n    """A | b <img src=x> <!-- docagent:end --> [c](d)"""\n'
    readme = readme_of({"shop/__init__.py": source}).mark("api")
    readme.refresh()
    html = MarkdownIt().enable("table").render(readme.text)
    assert "<td>A | b &lt;img src=x&gt; &lt;!-- docagent:end --&gt; [c](d)</td>" in html
    assert token not in readme.text
