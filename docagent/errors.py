"""Failures that users are expected to meet. A message names the cause, then the remedy, in one or two lines."""


class DocagentError(Exception):
    exit_status = 2


class InputError(DocagentError):
    """Bad input or setup."""


class RefusedError(InputError):
    """A path is outside the jail, hidden, missing, or not readable as text."""


class ModelError(DocagentError):
    """The model or its server failed."""

    exit_status = 3
