import pytest

from docagent.page import parse
from docagent.update.writers.offline import prose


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
    ("docstring", "expected"),
    [
        ("Add an item\n:param item: What to add.", ["Add an item."]),
        ("Add an item, e.g. Tea. Use it as follows::\n\n    add(1)", ["Add an item, e.g. Tea."]),
        ("Add an item. See :ref:`carts`.\n\nMore.", ["Add an item."]),
        ("Add an item.\nArgs:\n    item: What to add.", ["Add an item."]),
        (">>> add(1)\n2", []),
        ("", []),
    ],
)
def test_a_docstring_opens_without_fields_or_promises(docstring, expected):
    assert prose.opening(docstring) == expected


@pytest.mark.parametrize(
    ("above", "expected"),
    [
        ("Old.\n\nA cart holds\nthe items:\n\n.. code-block:: python\n   :linenos:\n\n", ["A cart holds the items:"]),
        ("As shown above, it adds. A cart holds the items::\n", ["A cart holds the items:"]),
        ("For example:\n\n```python", []),
        ("- one thing that it does\n- another thing\n", []),
    ],
)
def test_a_lead_in_is_the_last_paragraph_that_stands_alone(above, expected):
    assert prose.lead_in(above) == expected
