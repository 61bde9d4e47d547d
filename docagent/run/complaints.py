"""Decides which of a compiler's errors tells why some code did not start, and whether the code is only a fragment."""

from collections.abc import Iterable

from docagent.languages.events import Error, Trouble

_LEFT_OUT = (Trouble.UNDEFINED, Trouble.NO_MODULE, Trouble.SYNTAX)


def most_telling(errors: Iterable[Error]) -> Error | None:
    """A wrong use of the library is a fault in any code. The other errors may all follow from what is left out."""
    error = min(errors, key=_doubt, default=None)
    if error and error.needs_context and not error.is_librarys and error.trouble is not Trouble.UNDEFINED:
        return error._replace(trouble=Trouble.SYNTAX)  # It is no whole program, which is all that can be said.
    return error


def _doubt(error: Error) -> tuple[bool, ...]:
    return not error.is_librarys, error.trouble not in _LEFT_OUT, not error.needs_context
