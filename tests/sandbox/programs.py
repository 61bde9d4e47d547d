"""Small programs for the sandbox's tests."""

import textwrap
import time

from docagent.sandbox import reader_python


def python(sandbox, code, cwd=None, **options):
    argv = [reader_python(), "-S", "-c", textwrap.dedent(code)]
    return sandbox.run(argv, cwd=cwd or sandbox.scratch(), **options)


def permitted(sandbox, *statements):
    """The statements that raise no OSError."""
    code = f"""
        import fcntl, os, resource, socket
        for statement in {statements!r}:
            try:
                exec(statement)
                print(statement)
            except (OSError, ValueError):
                pass
    """
    result = python(sandbox, code)
    assert result.exit_code == 0, result.output
    return result.output.splitlines()


def eventually(condition):
    deadline = time.monotonic() + 20
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return value
