"""Failures that users are expected to meet. A message names the cause, then the remedy, in one or two lines."""


class DocagentError(Exception):
    exit_status = 2


class InputError(DocagentError):
    """Bad input or setup."""


class RefusedError(InputError):
    """A path is outside the jail, hidden, missing, or not readable as text."""


class MissingDependencyError(InputError):
    """Something outside the library is not installed, and cannot be fetched. It says nothing against the library."""


class BrokenLibraryError(InputError):
    """The library itself does not import or build. `file` is "" where the failure names no line of it."""

    def __init__(self, message: str, file: str = "", line: int = 0) -> None:
        super().__init__(message)
        self.file, self.line = file, line


class ModelError(DocagentError):
    """The model or its server failed."""

    exit_status = 3
