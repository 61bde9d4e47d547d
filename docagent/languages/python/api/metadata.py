"""Each way of declaring a Python package, read into the keys of pyproject.toml's `[project]` table."""

import configparser
import posixpath
import re
from typing import Any

import tomli

from docagent.errors import InputError
from docagent.languages.tables import Table, strings, table

EXTRAS = "optional-dependencies"

# Where, under `[tool]`, each build backend is told to find the code.
_ROOTS = (
    *("setuptools.packages.find.where", "hatch.sources", "poetry.packages.from", "pdm.build.package-dir"),
    *("maturin.python-source", "uv.build-backend.module-root"),
)
_MODULES = (
    *("setuptools.packages", "setuptools.py-modules", "setuptools.packages.find.include", "flit.module.name"),
    *("hatch.only-include", "hatch.include", "poetry.packages.include", "pdm.build.includes"),
    *("maturin.python-packages", "uv.build-backend.module-name"),
)
_PACKAGE_PATHS = ("hatch.packages", "scikit-build.wheel.packages")  # Each gives a root and a module at once.


def normalized(name: str) -> str:
    """A package's or an extra's name as installers compare it."""
    return re.sub(r"[-_.]+", "-", name).lower()


def paths(value: object) -> list[str]:
    """Paths in one spelling, whatever their slashes and dots. "" is the root."""
    return [posixpath.normpath("/" + path.replace("\\", "/").lstrip("/\\"))[1:] for path in strings(value)]


def from_pyproject(text: str) -> Table:
    """Three keys say where the code is: `roots` for imports, `modules` in them, and the `folders` of named packages."""
    try:
        data = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise InputError(f"pyproject.toml is not valid TOML: {error}.") from error
    tool = table(data, "tool")
    project = _from_flit(table(tool, "flit")) | _from_poetry(table(tool, "poetry")) | table(data, "project")
    hatch = table(tool, "hatch", "build") | table(tool, "hatch", "build", "targets", "wheel")
    settings = tool | {"hatch": hatch}
    folders = dict(table(tool, "setuptools", "package-dir"))
    for path, name in (table(hatch, "force-include") | table(hatch, "sources")).items():
        folders |= {module.replace("/", "."): path for module in paths([name or "."])}
    packages = _settings(settings, _PACKAGE_PATHS)
    dynamic = table(tool, "setuptools", "dynamic")
    return project | {
        "roots": [*_settings(settings, _ROOTS), *(posixpath.dirname(path) or "." for path in packages)],
        "modules": [*_settings(settings, _MODULES), *packages],
        "folders": folders,
        "requirements": table(dynamic, "dependencies").get("file"),
        "extra-files": {name: table(each).get("file") for name, each in table(dynamic, EXTRAS).items()},
        "groups": _groups(data),
        "workspace": table(tool, "uv", "workspace"),
    }


def _groups(data: Table) -> list[list[str]]:
    poetry = table(data, "tool", "poetry")
    tables = [
        *(table(each, "dependencies") for each in table(poetry, "group").values()),
        table(poetry, "dev-dependencies"),
    ]
    return [
        *map(strings, table(data, "dependency-groups").values()),
        *([_poetry_requirement(name, given) for name, given in each.items()] for each in tables),
    ]


def _settings(tool: Table, places: tuple[str, ...]) -> list[str]:
    """The paths at these dotted keys, which may lead through lists of tables."""
    found = []
    for place in places:
        values: list[Any] = [tool]
        for key in place.split("."):
            items = (item for value in values for item in (value if isinstance(value, list) else [value]))
            values = [table(item).get(key) for item in items]
        found += [path or "." for value in values for path in paths(value)]
    return found


def _from_flit(flit: Table) -> Table:
    metadata = table(flit, "metadata")
    return {
        "name": metadata.get("dist-name") or metadata.get("module"),
        "dependencies": metadata.get("requires"),
        EXTRAS: metadata.get("requires-extra"),
        "requires-python": metadata.get("requires-python"),
        "scripts": flit.get("scripts"),
    }


def _from_poetry(poetry: Table) -> Table:
    if not poetry:
        return {}
    wanted = table(poetry, "dependencies")
    needed = [name for name, given in wanted.items() if name != "python" and not table(given).get("optional")]
    spelled = {normalized(name): _poetry_requirement(name, given) for name, given in wanted.items()}
    return {key: poetry.get(key) for key in ("name", "version", "description", "scripts")} | {
        "dependencies": [spelled[normalized(name)] for name in needed],
        EXTRAS: {
            extra: [spelled.get(normalized(name)) for name in strings(names)]
            for extra, names in table(poetry, "extras").items()
        },
        "requires-python": _specifier(wanted.get("python")),
        "urls": {key: poetry.get(key) for key in ("homepage", "documentation", "repository")},
    }


def _poetry_requirement(name: str, given: object) -> str:
    spec = given if isinstance(given, dict) else {"version": given}
    extras = f"[{','.join(strings(spec['extras']))}]" if spec.get("extras") else ""
    marker = f"; {spec['markers']}" if spec.get("markers") else _python_marker(spec.get("python"))
    return name + extras + _specifier(spec.get("version")) + marker


def _python_marker(constraint: object) -> str:
    clauses = re.findall(r"([<>=!~]+)([\d.*]+)", _specifier(constraint))
    return "; " + " and ".join(f'python_version {sign} "{version}"' for sign, version in clauses) if clauses else ""


def _specifier(constraint: object) -> str:
    """Poetry's constraint in the standard spelling. Alternatives have none, so they constrain nothing."""
    if not isinstance(constraint, str) or "|" in constraint:
        return ""
    clauses = []
    for sign, version in re.findall(r"([<>=!~^]*)\s*(\d[\w.*]*)", constraint):
        if sign in ("^", "~"):
            numbers = [int(number) for number in re.findall(r"\d+", version)[:3]]
            first_nonzero = next((at for at, number in enumerate(numbers) if number), len(numbers) - 1)
            at = first_nonzero if sign == "^" else min(1, len(numbers) - 1)
            clauses += [f">={version}", "<" + ".".join(map(str, [*numbers[:at], numbers[at] + 1]))]
        else:
            clauses.append(("==" if sign in ("", "=") else sign) + version)
    return ",".join(clauses)


def from_setup_cfg(text: str) -> Table:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise InputError(f"setup.cfg cannot be read: {str(error).splitlines()[0]}") from error
    sections = {name: {key.replace("-", "_"): value for key, value in parser[name].items()} for name in parser}
    given: Table = sections.get("metadata", {}) | sections.get("options", {})
    if given.get("install_requires", "").startswith("file:"):
        given["requirements"] = given.pop("install_requires").removeprefix("file:").replace(",", "\n")
    extras = sections.get("options.extras_require", {})
    in_files = {name: value for name, value in extras.items() if value.startswith("file:")}
    return _from_setuptools(
        given
        | {
            "extras_require": {name: value for name, value in extras.items() if name not in in_files},
            "extra-files": {name: value.removeprefix("file:").split(",") for name, value in in_files.items()},
            "package_dir": pairs(given.get("package_dir")),
            "where": sections.get("options.packages.find", {}).get("where"),
            "project_urls": pairs(given.get("project_urls")),
            "entry_points": sections.get("options.entry_points"),
        }
    )


def from_setup_py(text: str) -> Table:
    from docagent.languages.python.api.setup_py import arguments_in

    return _from_setuptools(arguments_in(text))


def _from_setuptools(given: Table) -> Table:
    return {key: given.get(key) for key in ("name", "version", "description", "requirements", "extra-files")} | {
        "dependencies": given.get("install_requires"),
        EXTRAS: given.get("extras_require"),
        "requires-python": given.get("python_requires"),
        "scripts": pairs(table(given, "entry_points").get("console_scripts")),
        "urls": {"Homepage": given.get("url")} | table(given, "project_urls"),
        "roots": given.get("where"),
        "folders": table(given, "package_dir"),
        "modules": strings(given.get("packages")) + strings(given.get("py_modules")),
    }


def pairs(value: object) -> dict[str, str]:
    """Of items such as `name = value`."""
    return {key.strip(): rest.strip() for key, _, rest in (item.partition("=") for item in strings(value))}
