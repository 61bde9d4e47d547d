"""A module's name and requirements, from go.mod."""

import re

from docagent.languages.api import Manifest
from docagent.languages.files import text_of
from docagent.languages.go.names import is_standard, usual_name
from docagent.repo import Repo

MODULE_PATH = r"\w[\w.~+-]*(?:/\w[\w.~+-]*)*"  # Nothing that means something to a shell.


def read_manifest(repo: Repo) -> Manifest | None:
    if "go.mod" in repo.files:
        text = re.sub(r"//.*", "", text_of(repo, "go.mod"))
        path = _found(rf'^\s*module[\s(]+"?({MODULE_PATH})"?\s*$', text)
    elif any(file.endswith(".go") and "/" not in file for file in repo.files):  # It is older than modules.
        readme = next((file for file in repo.files if file.lower() == "readme.md"), None)
        text, path = "", _found(rf"\bgo get (?:-\w+ )*({MODULE_PATH})", text_of(repo, readme) if readme else "")
    else:
        return None
    version = _found(r"^\s*go\s+(\d[\w.]*)", text)
    is_published = not is_standard(path)  # `go get` takes a name without a host for the standard library's.
    return Manifest(
        name=path or repo.root.name,
        file="go.mod" if text else "",
        new_project="go mod init example.com/tutorial",
        install=f"go get {path}" if is_published else "",
        runtime=f"Go {version} or newer" if version else "Go",
        runtime_range=f">={version}" if version else "",
        running="go run main.go",
        dependencies=tuple(re.findall(rf'^\s*(?:require\s+)?"?({MODULE_PATH})"?\s+v\d\S*\s*$', text, re.M)),
        links={"Documentation": f"https://pkg.go.dev/{path}"} if is_published else {},
        source_roots=("",),
        modules=(usual_name(path or repo.root.name),),
    )


def module_files(files: tuple[str, ...]) -> list[str]:
    """Without those of the modules that are nested in it, and copies of its dependencies."""
    others = tuple(file.removesuffix("go.mod") for file in files if file.endswith("/go.mod"))
    return [file for file in files if not file.startswith(("vendor/", *others))]


def _found(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.M)
    return found[1] if found else ""
