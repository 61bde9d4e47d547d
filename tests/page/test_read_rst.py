from docagent.page import parse
from docagent.page.document import Mark

PAGE = """\
=====
Guide
=====

.. _first steps:

Call :func:`~shop.buy`, :meth:`this <shop.Cart.add>` or
``pay()``; see :doc:`other` and `the notes <notes.rst>`_::

    total = buy()

.. highlight:: sh

* In a list::

      shop --help

  Back in the item.

Details
-------

.. unknown:directive:: x

   .. code-block:: Python
      :caption: ``app.py``

      if x:
          y()

>>> 1 + 1
2

.. testsetup:: *

   import shop

.. testcode::

   print(1)

.. testoutput::
   :options: +ELLIPSIS

   1

.. docagent: raises

.. sourcecode:: pycon

   >>> fail()

.. literalinclude:: /etc/passwd

.. A comment
   .. code-block:: python

      hidden()
"""


def test_blocks_have_their_language_and_line():
    assert [(block.tag, block.line, block.code) for block in parse(PAGE, ".rst").blocks] == [
        ("python", 10, "total = buy()\n"),
        ("sh", 16, "shop --help\n"),
        ("python", 28, "if x:\n    y()\n"),
        ("pycon", 31, ">>> 1 + 1\n2\n"),
        ("python", 36, "import shop\n"),
        ("python", 40, "print(1)\n"),
        ("pycon", 51, ">>> fail()\n"),
    ]


def test_captions_marks_and_output():
    _, _, named, _, setup, code, raising = parse(PAGE, ".rst").blocks
    assert (named.filename, setup.marks, raising.marks) == ("app.py", {Mark.SETUP}, {Mark.RAISES})
    assert (code.shown.text, code.shown.line) == ("1\n", 45)


def test_prose():
    page = parse(PAGE, ".txt")
    assert [(name.text, name.line) for name in page.names] == [("shop.buy", 7), ("shop.Cart.add", 7), ("pay()", 8)]
    assert [(link.text, link.line) for link in page.links] == [("notes.rst", 8)]
    assert [(heading.text, heading.level) for heading in page.headings] == [("Guide", 1), ("Details", 2)]
    assert page.anchors == {"guide", "first-steps", "details"}


def test_hidden_setup_and_a_literal_that_is_not_code():
    setup, tree = parse(".. docagent: setup\n\n   x = 1\n\nFiles::\n\n   app/\n      a.py\n", ".rst").blocks
    assert (setup.code, setup.marks, tree.tag) == ("x = 1\n", {Mark.SETUP}, "")


def test_line_endings_change_nothing():
    assert parse(PAGE.replace("\n", "\r\n"), ".RST").blocks == parse(PAGE, ".rst").blocks
