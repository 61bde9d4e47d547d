"""Each docstring's examples are a program of their own, however the interpreter behind them is started."""

import pytest

from docagent.check.report import check_pages
from docagent.settings import load_options

MODULE = """
import os, subprocess, threading, time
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
}


@pytest.mark.parametrize(("start", "probe"), AT_IMPORT.items(), ids=["plain", "thread", "open file"])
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
