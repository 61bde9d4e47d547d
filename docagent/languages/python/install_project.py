"""Stands in for `pip install FOLDER` of a project that the reader made. It reads pyproject.toml, and runs no build.

It runs alone in the sandbox, so it imports nothing of docagent's. The page's interpreters look in `~/.local/site`.
"""

import re
import shutil
import sys
import tomllib
from pathlib import Path

_LAUNCHER = """#!/usr/bin/env python
import sys
from importlib import import_module

if __name__ == "__main__":
    sys.exit(import_module("{}").{}())
"""


def install(folder: Path, *, is_editable: bool) -> None:
    project = tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    name, version = re.sub(r"\W+", "_", project["name"]), project.get("version", "0")
    site, commands = Path.home() / ".local/site", Path.home() / ".local/bin"
    own = site / f"{name}.files"
    shutil.rmtree(own, ignore_errors=True)
    root = folder / "src" if (folder / "src").is_dir() else folder
    if not is_editable:  # Later edits do not reach the copy.
        root = shutil.copytree(root, own, ignore=shutil.ignore_patterns(".*"))
    scripts = project.get("scripts", {})
    groups = {"console_scripts": scripts, **project.get("entry-points", {})}
    entry_points = (
        f"[{group}]\n" + "".join(f"{key} = {target}\n" for key, target in entries.items())
        for group, entries in groups.items()
    )
    files = {
        site / f"{name}.pth": f"{root}\n{own}\n",
        own / f"{name}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {version}\n",
        own / f"{name}.dist-info/entry_points.txt": "".join(entry_points),
        **{commands / command: _LAUNCHER.format(*target.split(":")) for command, target in scripts.items()},
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        path.chmod(0o755)


if __name__ == "__main__":
    try:
        install(Path(sys.argv[-1]).resolve(), is_editable="-e" in sys.argv)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        sys.exit(f"{sys.argv[-1]} has no pyproject.toml that can be installed: {error!r}")
