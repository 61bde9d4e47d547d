"""What the words of doctest, pytest, SciPy and Astropy allow in shown output."""

import math
import re

from docagent.check import output
from docagent.page.document import Block
from docagent.run.outcomes import Exchange

ROUNDED = "+NUMBER"
NO_DETAIL = "+IGNORE_EXCEPTION_DETAIL"

_MAY_VARY = re.compile(
    r"(?im)\+IGNORE_(?:OUTPUT|RESULT)|(?:#|//) *(?:(?:\w+ ){0,2}may (?:vary|differ)|(?:random|uninitiali[sz]ed)$)"
)
_FLOAT = re.compile(r"((?<![\w.])\d+\.\d*(?:e[-+]?\d+)?(?![\d.]))")
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:float|int|uint)\d+\(([^()]*)\)")
_ERROR_NAME = re.compile(r"[\w.]+")
_LAST_DIGITS = 1e-12  # These differ between processors and versions.


def words_for(block: Block, exchange: Exchange) -> str:
    """The text in which an author may have said how this output is to be compared."""
    return "\n".join([*block.options, exchange.source or (block.code if block.shown else ""), exchange.shown])


def may_vary(words: str) -> bool:
    return bool(_MAY_VARY.search(words))


def fits(shown: str, printed: str, words: str) -> bool:
    """For output that a person typed."""
    if output.fits(shown, printed, loose=True) or (shown.strip() == "None" and not printed.strip()):
        return True
    if NO_DETAIL in words and "Traceback" in shown and "Traceback" in printed:
        return _ERROR_NAME.findall(output.squeezed(shown))[:1] == _ERROR_NAME.findall(output.squeezed(printed))[:1]
    if "stderr" in words.split("\n"):  # A notebook keeps apart what a terminal mixes.
        return output.fits(output.GAP.join(["", *shown.splitlines(), ""]), printed, loose=True)
    is_rounded = ROUNDED in words or "+FLOAT_CMP" in words
    if is_rounded:
        shown, printed = _NUMPY_SCALAR.sub(r"\1", shown), _NUMPY_SCALAR.sub(r"\1", printed)
    said, real = _FLOAT.split(shown), _FLOAT.split(printed)
    if len(said) != len(real):
        return False
    real[1::2] = [a if _is_near(a, b, is_rounded) else b for a, b in zip(said[1::2], real[1::2], strict=True)]
    return output.fits(shown, "".join(real), loose=True)


def _is_near(said: str, real: str, is_rounded: bool) -> bool:
    digits, _, exponent = said.partition("e")
    last_place = float(f"1e{int(exponent or 0) - len(digits.partition('.')[2])}")
    return math.isclose(float(said), float(real), rel_tol=_LAST_DIGITS, abs_tol=last_place if is_rounded else 0)
