"""The Python package at a repository's root: its declared facts, and where its modules are."""

import re
from collections import Counter, defaultdict
from fnmatch import fnmatchcase

from docagent.languages.api import Manifest
from docagent.languages.files import manifest_text, text_of
from docagent.languages.layout import folders_with, role_of
from docagent.languages.python.api import metadata
from docagent.languages.python.api.metadata import EXTRAS, normalized, paths
from docagent.languages.tables import Table, strings, table
from docagent.repo import Repo

_READERS = {
    "pyproject.toml": metadata.from_pyproject,
    "setup.cfg": metadata.from_setup_cfg,
    "setup.py": metadata.from_setup_py,
}
MANIFESTS = tuple(f"/{name}" for name in _READERS)

_USUAL_ROOTS = ("src", "", "lib", "python")
_TOOLING = re.compile(
    r"setup|noxfile|tasks|fabfile|manage|versioneer|\w*build\w*|run_?tests|scripts?|tools?|bin|ci|extras|dist|__\w+__"
)
_VERSION = re.compile(
    r"""^(?:__version__|VERSION|version)\b[^=\n]*=[^"'\n(]*(?:["'](\d[^"'\n]*)|\((\d+(?:, \d+)+))""", re.M
)
_PROJECT_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")


def read_manifest(repo: Repo) -> Manifest | None:
    files = set(repo.files)
    file, project = "", Table()
    for name, reader in _READERS.items():
        if not (project.get("name") and "dependencies" in project) and (text := manifest_text(repo, name)) is not None:
            found = reader(text)
            if name not in files:  # An ignored manifest locates the package. Its own words stay unread.
                found |= {"description": "", "urls": {}}
            file = file or (name if found.get("name") or name == "setup.py" else "")
            project = found | {key: value for key, value in project.items() if _is_given(value)}
    declared = _text(project, "name") if _PROJECT_NAME.fullmatch(_text(project, "name")) else ""
    roots, renamed = _declared_places(project)
    code = [installed_path(file, renamed) for file in _own_code(repo, roots)]
    layout = _layout(declared or repo.root.name, project, roots, code)
    if not layout:
        return None
    modules = tuple(layout)
    requirements = strings(project.get("requirements")) if file else ["requirements.txt"]
    version, runtime = _text(project, "version"), _text(project, "requires-python")
    oldest = re.search(r"(?:>=|~=)\s*(\d+\.\d+)", runtime)
    return Manifest(
        name=declared or modules[0],
        file=file,
        version=version
        if version[:1].isdigit()
        else _version_in_source(repo, files, layout[modules[0]], renamed.get(modules[0], modules[0])),
        description=_text(project, "description"),
        install=_install_command(declared or modules[0], project) if file else "",
        runtime=f"Python {oldest[1]} or newer" if oldest else "Python 3",
        runtime_range=runtime,
        dependencies=tuple(strings(project.get("dependencies")) or _requirements_in(repo, requirements)),
        extras=_extras(repo, project),
        groups=tuple(tuple(strings(each)) for each in project.get("groups") or () if each),
        commands={name: entry for name, entry in table(project, "scripts").items() if isinstance(entry, str)},
        links={name: url for name, url in table(project, "urls").items() if isinstance(url, str)},
        source_roots=tuple(dict.fromkeys(layout.values())),
        renamed={name: folder for name, folder in renamed.items() if name.startswith(modules)},
        modules=modules,
    )


def _is_given(value: object) -> bool:
    return any(value) if isinstance(value, list) else bool(value)


def _text(project: Table, key: str) -> str:
    return " ".join(value.split()) if isinstance(value := project.get(key), str) else ""


def _extras(repo: Repo, project: Table) -> dict[str, tuple[str, ...]]:
    declared: dict[str, list[str]] = defaultdict(list)
    for key, wanted in table(project, EXTRAS).items():
        extra, _, marker = key.partition(":")  # The older spelling of a condition in setuptools.
        declared[normalized(extra)] += [f"{each}; {marker}" if marker else each for each in strings(wanted)]
    for extra, files in table(project, "extra-files").items():
        declared[normalized(extra)] += _requirements_in(repo, strings(files))
    return {extra: tuple(requirements) for extra, requirements in declared.items() if extra}


def _requirements_in(repo: Repo, files: list[str]) -> list[str]:
    lines = (line for file in paths(files) if file in repo.files for line in strings(text_of(repo, file)))
    return list(filter(_PROJECT_NAME.match, lines))


def _install_command(name: str, project: Table) -> str:
    # The registry may hold a stranger's package under a private project's name.
    private = any(line.startswith("Private ::") for line in strings(project.get("classifiers")))
    return f"pip install path/to/{name}" if private else f"pip install {name}"


def _declared_places(project: Table) -> tuple[list[str], dict[str, str]]:
    """Import roots, and the packages whose folder has another name."""
    roots, renamed = paths(project.get("roots")), {}
    for package, written in table(project, "folders").items():
        for folder in paths([written or "."]):
            own_path = package.replace(".", "/")
            if not package or f"/{folder}".endswith(f"/{own_path}"):
                roots.append(folder.removesuffix(own_path).rstrip("/"))
            elif all(map(str.isidentifier, package.split("."))):
                renamed[package] = folder
    return roots, renamed


def installed_path(file: str, renamed: dict[str, str]) -> str:
    """The path that a file has once its folder bears its package's name."""
    for package, folder in sorted(renamed.items(), key=lambda pair: -len(pair[1])):
        if file.startswith(f"{folder}/") if folder else role_of(file) == "source" and file != "setup.py":
            return f"{package.replace('.', '/')}/{file.removeprefix(folder).lstrip('/')}"
    return file


def _layout(name: str, project: Table, roots: list[str], code: list[str]) -> dict[str, str]:
    """Each module with its import root, the main one first: those declared or named alike, else all there are."""
    declared = [*paths(project.get("modules")), *filter(None, table(project, "folders"))]
    candidates = {root: _importable(code, root, name) for root in dict.fromkeys([*roots, *_USUAL_ROOTS])}
    chosen: dict[str, str] = {}
    for root, sizes in candidates.items():
        named = [module for module in sizes if _likeness(module, name) and not chosen]
        for module in sizes if root in roots or not chosen else ():
            if module in named or (named and root == "src") or _is_declared(module, root, declared):
                chosen.setdefault(module, root)
    for root, sizes in candidates.items():
        if chosen or project.get("workspace"):
            break
        if root == "src" and "src/__init__.py" in code:
            return {"src": ""}
        packages = [module for module in sizes if _path(root, module, "__init__.py") in code]
        chosen = {module: root for module in packages or sizes if not _TOOLING.fullmatch(module.partition(".")[0])}
    order = sorted(chosen, key=lambda each: (-_likeness(each, name), -candidates[chosen[each]][each], each))
    return {module: chosen[module] for module in order}


def _is_declared(module: str, root: str, patterns: list[str]) -> bool:
    """A pattern is a module's name or a path, such as `acme.*`, `shop.py` or `src/shop/**/*.py`."""
    inside = (pattern.removeprefix(f"{root}/") for pattern in patterns if not pattern.startswith("*"))
    names = (re.sub(r"[./]\*.*|\.pyi?$", "", pattern).replace("/", ".") for pattern in inside)
    return any(fnmatchcase(f"{module}.", f"{name}.*") for name in names)


def _own_code(repo: Repo, roots: list[str]) -> list[str]:
    """Python files, less those of projects that are nested in this one."""
    code = [file for file in repo.files if file.endswith((".py", ".pyi"))]
    folders = set(folders_with(repo.files, MANIFESTS)) - {*roots, *(file.removesuffix("/__init__.py") for file in code)}
    nested = tuple(f"{folder}/" for folder in folders)
    return [file for file in code if not file.startswith(nested)]


def _importable(code: list[str], root: str, name: str) -> Counter[str]:
    """Modules and outermost packages under a root, by their number of files. A namespace gives way to its packages."""
    prefix = f"{root}/" if root else ""
    inside = [file.removeprefix(prefix) for file in code if file.startswith(prefix)]
    folders = Counter(file.rpartition("/")[0] or file for file in inside)
    packages = {file.rpartition("/")[0] for file in inside if file.endswith(("/__init__.py", "/__init__.pyi"))}
    sizes: Counter[str] = Counter()
    for folder, count in folders.items():
        parts = folder.removesuffix(".py").removesuffix(".pyi").split("/")
        holders = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
        holder = next((holder for holder in holders if holder in packages or holder in folders), parts[0])
        where = folder if folder.endswith((".py", ".pyi")) else f"{holder}/"
        names = holder.split("/")
        is_source = role_of(where) == "source" or _likeness(holder, name)  # A library may be called `recipes`.
        if all(map(str.isidentifier, names)) and is_source and "src" not in names[:-1]:
            sizes[".".join(names)] += count
    return sizes


def _likeness(module: str, name: str) -> int:
    module, name = (re.sub(r"[\W_]", "", text.lower()) for text in (module, name))
    return 2 if module == name else int(module == re.sub(r"^(?:python|py)|(?:python|py|\d+)$", "", name))


def _path(root: str, module: str, *rest: str) -> str:
    return "/".join(filter(None, (root, *module.split("."), *rest)))


def _version_in_source(repo: Repo, files: set[str], root: str, module: str) -> str:
    if "PKG-INFO" in files and (built := re.search(r"^Version: (\S+)", text_of(repo, "PKG-INFO"), re.M)):
        return built[1]
    names = ("__init__.py", "_version.py", "version.py", "__version__.py", "__about__.py")
    for file in (*(_path(root, module, name) for name in names), f"{_path(root, module)}.py"):
        if file in files and (found := _VERSION.search(text_of(repo, file))):
            return found[1] or found[2].replace(", ", ".")
    return ""
