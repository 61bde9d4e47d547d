"""Each docstring's examples are a program of their own, however the interpreter behind them is started."""

import pytest

from docagent.check.report import check_pages
from docagent.settings import load_options

MODULE = """
import os, random, subprocess, threading, time
{}
STOCK = []


def first():
    '''
    >>> STOCK.append(1)
    >>> os.environ["LEFT"] = "over"
    >>> noise = subprocess.Popen("sleep 0.2; echo late", shell=True)
    >>> {probe}
    True
    '''


def second():
    '''
    >>> STOCK, "LEFT" in os.environ, "noise" in dir(), time.sleep(0.4)
    ([], False, False, None)
    >>> {probe}
    True
    '''


def third():
    '''
    >>> os._exit(3)
    '''


def fourth():
    '''
    >>> STOCK
    ['wrong']
    '''
"""
AT_IMPORT = {
    "": "STOCK is not None",
    "worker = threading.Thread(target=time.sleep, args=[60], daemon=True); worker.start()": "worker.is_alive()",
    "source = open(__file__, 'rb', 0)": "len(source.read()) > 0",
    "lots = random.Random()": "lots.random() < 1",
}


@pytest.mark.parametrize(("start", "probe"), AT_IMPORT.items(), ids=["plain", "thread", "open file", "lots"])
def test_no_docstring_sees_what_another_left(make_repo, start, probe):
    root = make_repo(
        {
            "pyproject.toml": '[project]\nname = "jars"\nversion = "1"',
            "README.md": "# Jars",
            "jars/__init__.py": MODULE.format(start, probe=probe),
        }
    )
    report = check_pages(load_options(root))
    assert [each.line for each in report.findings] == [35]
    assert {each.line for each in report.unchecked} == {28}


def test_a_locale_that_this_machine_lacks_is_no_fault_of_the_page(make_repo):
    session = """>>> import jars, locale
>>> locale.setlocale(locale.LC_ALL, "xx_YY.UTF-8")
'xx_YY.UTF-8'
>>> jars.price(1.5)
'1,5'
"""
    root = make_repo(
        {
            "pyproject.toml": '[project]\nname = "jars"\nversion = "1"',
            "README.md": f"# Jars\n\n```pycon\n{session}```\n",
            "jars/__init__.py": "from locale import str as price",
        }
    )
    report = check_pages(load_options(root))
    assert not report.findings and report.unchecked
