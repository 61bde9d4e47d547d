"""Makes output read as it would on the reader's machine."""

import re
from collections.abc import Callable

from docagent.languages import console
from docagent.languages.python.environment import Environment
from docagent.sandbox import Sandbox

_PACKAGES = "/path/to/site-packages"
_ESCAPE_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
_DRIVER_FRAME = re.compile(r'(?m)^  File ".*_docagent.*\n(?:    .*\n)*')


def tidier(sandbox: Sandbox, environment: Environment) -> Callable[[str], str]:
    scratches = re.escape(str(sandbox.scratch().parent))
    project = re.compile(rf"{scratches}[/\\]\w+(?:[/\\]\d+)?[/\\]project\b")
    temporary = re.compile(rf"{scratches}[/\\]\w+")
    stand_ins = {
        sandbox.library: _PACKAGES,
        sandbox.tools: "/path/to/tools",
        environment.python.parent.parent: "/path/to/venv",
        environment.python.resolve().parent.parent: "/path/to/python",
        **dict.fromkeys(environment.paths, _PACKAGES),
    }
    stand_ins = {path: name for path, name in stand_ins.items() if len(path.parts) > 2}  # Everyone has `/usr`.

    def tidy(text: str) -> str:
        text = _DRIVER_FRAME.sub("", _ESCAPE_CODE.sub("", text))
        text = temporary.sub("/tmp", project.sub(console.PROJECT_FOLDER, text))
        text = re.sub(r"<block \d+>", "example.py", text)
        return console.hide_paths(text, stand_ins) if "/" in text or "\\" in text else text

    return tidy
