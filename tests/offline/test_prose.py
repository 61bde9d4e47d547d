import pytest

from docagent.examples import prose
from docagent.page import parse
from docagent.settings import Options
from docagent.survey import survey
from tests.support import PROJECT


@pytest.fixture(scope="module")
def facts():
    options = Options(PROJECT / "examples" / "splitbill")
    return survey(options.open_repo(), options)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Makes an :class:`~shop.Cart` from ``items``.", "Makes an `Cart` from `items`."),
        ("Follows `ISO 8601 <https://example.com>`_ and **never** fails.", "Follows ISO 8601 and never fails."),
        ("Read [the guide](docs/guide.md) or [the FAQ][faq].", "Read the guide or the FAQ."),
        ("Adds *new_values* to `items[0]`, `[a]` and `a*b*c`.", "Adds `new_values` to `items[0]`, `[a]` and `a*b*c`."),
        ("Accepts ``x, [a](b), *c*``.", "Accepts `x, [a](b), *c*`."),
    ],
)
def test_markup_becomes_plain_markdown(written, expected):
    assert prose.inert(written) == expected


def test_repository_text_stays_text():
    text = prose.inert("# Hi <!-- docagent:end --> <script>x</script> ![a](b.png) ghp_" + "a1B2c3" * 6)
    page = parse(text)
    assert not page.headings
    assert not page.links
    assert "a1B2c3" * 6 not in text
    assert "<" not in text.replace("\\<", "")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("A group holds\nthe shared costs::", "A group holds the shared costs:"),
        ("Now you can also add a cost:", "You can add a cost:"),
        ("This is straightforward again. A group holds the shared costs:", "A group holds the shared costs:"),
        ("As shown above, a group adds. It then holds the costs:", ""),
        ("A group holds the costs. See the next page. That is all there is.", "A group holds the costs."),
        ("Pass it the names of the members:", ""),
        ("For example:", ""),
        ("Hand `trip` to `settle` when you are done.", "Hand `trip` to `settle` when you are done."),
        ("Hand `my_cart` to `settle` when you are done.", ""),
        ("A group adds the costs up. This prints one.", "A group adds the costs up."),
        ("With one cost, the total is 12.", "With one cost, the total is 12."),
        ("With one cost, the total is 1.", ""),
        ("グループは費用をまとめて記録します。", "グループは費用をまとめて記録します。"),
    ],
)
def test_only_sentences_that_stand_alone_are_kept(facts, written, expected):
    assert prose.standing_alone([written], "print(trip.total(1))", "12\n", facts) == expected


def test_a_doc_comment_opens_without_its_fields():
    assert prose.opening("Add an item.\n:param item: What to add.").strip() == "Add an item."


def test_lists_and_directives_are_no_paragraphs():
    assert prose.paragraphs("Costs:\n\n- one\n- two\n\n.. code-block:: python\n   :linenos:\n") == ["Costs:"]


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("2. share a cost:", "Share a cost"),
        ("Basic usage of splitbill", ""),
        ("Another example", ""),
        ("settle(group)", "Use `settle`"),
        ("split the bill", "Split the bill"),
    ],
)
def test_a_heading_is_kept_if_it_says_something(facts, heading, expected):
    assert prose.title(heading, facts) == expected
