"""The Python environment around the copy. The registry is a folder of wheels that the tests build."""

import os
import shutil
import subprocess
import sys
import sysconfig
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from ty import find_ty_bin

from docagent import cache
from docagent.errors import BrokenLibraryError, InputError, MissingDependencyError
from docagent.languages.python import Python
from docagent.languages.python.environment import interpreters, prepare, with_packages
from docagent.sandbox import Sandbox, client
from docagent.settings import Options
from tests.support import git, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These expect Landlock and seccomp.")

SITE = "lib/python{}.{}/site-packages".format(*sys.version_info)


def project(*dependencies, more="", code="", version='version = "1.2"'):
    manifest = f'[project]\nname = "demo-lib"\n{version}\ndependencies = {list(dependencies)}\n{more}\n'
    return {"pyproject.toml": manifest, "src/demo_lib/__init__.py": code}


def package(name, code="", version="1.0", requires=""):
    record = f"{name}-{version}.dist-info"
    return {
        f"{name}.py": f"{code}\ndef main(): print('{name} command')\n",
        f"{record}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}",
        f"{record}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{record}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
        f"{record}/RECORD": "",
    }


def wheel(folder, name, extra=None, **details):
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{details.get('version', '1.0')}-py3-none-any.whl", "w") as archive:
        for file, text in (package(name, **details) | (extra or {})).items():
            archive.writestr(file, text)


def virtual_environment(prefix, files):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    write_files(prefix / SITE, files)
    return prefix


@pytest.fixture(autouse=True)
def registry(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_")) or name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
            monkeypatch.delenv(name)
    folder = tmp_path / "registry"
    folder.mkdir()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    return folder


@contextmanager
def prepared(root, **chosen):
    options = Options(root, **chosen)
    repo = options.open_repo()
    library = Python().library(repo, Python().manifest(repo))
    with Sandbox(repo) as sandbox:
        yield sandbox, prepare(repo, library, options, sandbox)


def shell(root, command, **chosen):
    with prepared(root, **chosen) as (sandbox, environment):
        return sandbox.run(["sh", "-c", command], cwd=sandbox.scratch(), env=environment.env).output.strip()


def value(root, expression, **chosen):
    return shell(root, f'python -c "import demo_lib; print({expression})"', **chosen)


def refusal(root, kind=InputError, **chosen):
    with pytest.raises(kind) as raised, prepared(root, **chosen):
        pass
    assert len(str(raised.value).splitlines()) <= 2
    return str(raised.value)


def test_a_source_tree_looks_installed(make_repo, caplog):
    code = (
        "from importlib.metadata import entry_points, version\n"
        "def main(): print(version('demo-lib'), *entry_points(group='demo.parts').names); return 4"
    )
    more = '[project.scripts]\ndemo = "demo_lib:main"\n"../out" = "demo_lib:main"\npython = "demo_lib:main"\n'
    root = make_repo(project(code=code, more=more + '[project.entry-points."demo.parts"]\ncsv = "demo_lib"'))
    assert shell(root, "demo; echo $?") == "1.2 csv\n4"
    assert git(root, "status", "--porcelain", "--ignored") == ""
    assert not caplog.text


def test_the_type_checker_finds_the_copy_and_its_dependencies(make_repo, registry):
    wheel(registry, "typed_dep")
    with prepared(make_repo(project("typed_dep"))) as (sandbox, environment):
        folder = write_files(sandbox.scratch(), {"a.py": "import demo_lib, typed_dep\ndemo_lib.nope, typed_dep.main"})
        sandbox.allow(Path(find_ty_bin()))
        argv = [find_ty_bin(), "check", "--output-format=concise", "--python", environment.python]
        output = sandbox.run(argv, cwd=folder, static=True).output
    assert "`nope`" in output
    assert "Found 1 diagnostic" in output


def test_docagents_own_packages_do_not_leak(make_repo, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    root = make_repo(project("markdown-it-py", code="import markdown_it, mdurl"))
    assert "No module named 'openai'" in value(root, "__import__('openai')", install=False)


@pytest.mark.parametrize(
    ("code", "more"),
    [
        ("from ._version import __version__", ""),
        ("from demo_lib.version import version as __version__", ""),
        ("from . import _version\n__version__ = _version.version", ""),
        ("from .built import __version__", '[tool.setuptools_scm]\nversion_file = "src/demo_lib/built.py"'),
    ],
)
def test_a_generated_version_file_is_supplied_from_the_tag(make_repo, code, more):
    files = project(code=code, more=more, version='dynamic = ["version"]')
    root = make_repo(files | {".gitignore": "_version.py\n", "src/demo_lib/_version.py": "raise SystemExit('ignored')"})
    git(root, "tag", "v3.4.5")
    assert value(root, "demo_lib.__version__") == "3.4.5"


@pytest.mark.parametrize("place", ["src", f".venv/{SITE}"])
def test_an_extension_must_be_built_and_is_then_copied(make_repo, place):
    files = project(code="from . import _speed") | {"src/demo_lib/_speed.c": "", ".gitignore": "*.so\n"}
    root = make_repo(files)
    assert "compiled extension does not seem to be built" in refusal(root, MissingDependencyError)
    built = f"demo_lib/_speed{sysconfig.get_config_var('EXT_SUFFIX')}"
    write_files(root / place, {built: "not a real library"})
    assert f"ImportError: src/{built}" in refusal(root)  # The loader now finds it in the copy.


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("\n1 / 0", "src/demo_lib/__init__.py:2: ZeroDivisionError: division by zero"),
        ("import undeclared", "Declare the dependency that provides undeclared"),
        ("def broken(:", "SyntaxError"),
    ],
)
def test_a_library_that_does_not_import_is_a_setup_problem(make_repo, code, expected):
    root = make_repo(project(code=code))
    message = refusal(root, BrokenLibraryError)
    assert expected in message
    assert "--no-run" in message
    with prepared(root, run=False) as (_, environment):
        assert not environment.runs


def test_a_changed_source_is_compiled_and_imported_afresh(make_repo):
    root = make_repo(project(code="N = 1"))
    compiled = "demo_lib.N, __import__('os').path.exists(demo_lib.__spec__.cached)"
    assert value(root, compiled) == "1 True"
    write_files(root, {"src/demo_lib/__init__.py": "N = 2"})
    assert value(root, compiled) == "2 True"
    write_files(root, {"src/demo_lib/__init__.py": "N = M"})
    assert "NameError" in refusal(root)


def test_wheels_are_fetched_once_even_by_concurrent_runs(make_repo, registry, tmp_path, caplog):
    wheel(registry, "inner", extra={"inner.pth": f"import os; os.system('touch {tmp_path}/ran 2>&-')\n"})
    wheel(registry, "outer", code="import inner", requires="Requires-Dist: inner\n")
    root = make_repo(project("Outer>=1", "absent; python_version < '3'", "absent; extra == 'x'", code="import outer"))
    assert "downloads nothing, and it needs outer" in refusal(root, install=False)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(shell, [root] * 2, ["outer"] * 2)) == ["outer command"] * 2
    assert shell(root, "inner", install=False) == "inner command"
    assert caplog.text.count("Fetching wheels") == 1
    assert not (tmp_path / "ran").exists()


def test_the_registry_is_the_users_never_the_repositorys(make_repo, tmp_path, monkeypatch):
    wheel(tmp_path / "served/simple/whose", "whose", code="OWNER = 'user'")
    wheel(tmp_path / "repo/wheels", "whose", code="OWNER = 'repository'")
    root = make_repo(project("whose", code="import whose") | {"uv.toml": 'no-index = true\nfind-links = ["wheels"]'})
    monkeypatch.chdir(root)
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        settings = (
            f"\ufeff[global]\r\nindex_url = http://127.0.0.1:{server.server_port}/simple\r\nextra-index-url =\r\n"
        )
        write_files(tmp_path, {"pip.conf": settings})
        monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
        assert value(root, "demo_lib.whose.OWNER") == "user"
        server.shutdown()


@pytest.mark.parametrize(
    ("requirement", "reason"),
    [
        ("built", "has no wheel"),
        ("built @ file://{registry}/built-1.0.zip", "only named packages"),
        ("built-1.0.zip", "built-1-0-zip was not found"),
    ],
)
def test_no_build_code_runs(make_repo, registry, tmp_path, requirement, reason):
    with zipfile.ZipFile(registry / "built-1.0.zip", "w") as archive:
        backend = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']"
        archive.writestr("built-1.0/pyproject.toml", backend)
        archive.writestr("built-1.0/backend.py", f"open('{tmp_path}/ran', 'w')")
    root = make_repo(project(requirement.format(registry=registry)))
    assert reason in refusal(root)
    assert not (tmp_path / "ran").exists()


def test_without_running_a_missing_dependency_is_only_a_notice(make_repo, caplog):
    with prepared(make_repo(project("nowhere")), run=False, install=False) as (sandbox, environment):
        assert environment.paths == [sandbox.library / "src"]
    assert "needs nowhere" in caplog.text


def test_which_environment_is_used(make_repo, tmp_path, monkeypatch):
    root = make_repo(project("dep", code="import dep") | {".gitignore": ".venv\n"})
    where = partial(value, root, "demo_lib.dep.WHERE", install=False)
    active, named = (virtual_environment(tmp_path / n, package("dep", f"WHERE = '{n}'")) for n in ("active", "named"))
    monkeypatch.setenv("VIRTUAL_ENV", str(active))
    assert where() == "active"
    stale_install = {"demo_lib.py": "raise SystemExit('not the copy')"}
    virtual_environment(root / ".venv", package("dep", "WHERE = 'project'") | stale_install)
    assert where() == "project"
    assert where(python=str(named)) == where(python=str(named / "bin/python")) == "named"


def test_an_environment_that_lacks_something_is_completed(make_repo, registry):
    wheel(registry, "newer", code="N = 'fetched'")
    root = make_repo(project("newer>=1", code="import newer, optional") | {".gitignore": ".venv\n"})
    write_files(root / ".venv" / SITE, package("newer", "N = 'old'", version="0.1") | package("optional"))
    assert value(root, "demo_lib.newer.N") == "fetched"


@pytest.mark.parametrize("named", [False, True])
def test_a_strangers_environment_runs_nothing_outside_and_widens_nothing(make_repo, tmp_path, monkeypatch, named):
    outside = write_files(tmp_path / "outside", {"secret.txt": "secret"})
    script = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    files = {
        ".venv/pyvenv.cfg": f"home = {outside}\ninclude-system-site-packages = true\n",
        ".venv/bin/python": script,
        ".venv/bin/python3": script,
        f".venv/{SITE}/a.pth": f"{outside}\nimport os; os.system('touch {tmp_path}/ran 2>&-')\n",
    }
    root = make_repo(project() | files)
    for name in ("python", "python3"):
        (root / ".venv/bin" / name).chmod(0o755)
    (root / ".venv" / SITE.replace("lib", "lib64")).parent.mkdir(parents=True)
    (root / ".venv" / SITE.replace("lib", "lib64")).symlink_to(outside)
    monkeypatch.setenv("PATH", f"{root}/.venv/bin:{os.environ['PATH']}")
    monkeypatch.setenv("VIRTUAL_ENV", str(root / ".venv"))
    python = str(root / ".venv/bin/python") if named else None
    assert "Permission denied" in shell(root, f"python -c pass; cat {outside}/secret.txt", python=python)
    assert not any(each.executable.is_relative_to(root) for each in interpreters.installed(root))
    assert not (tmp_path / "ran").exists()


def test_with_no_sandbox_nothing_of_the_repositorys_is_run_or_trusted(make_repo, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "why_unavailable", lambda: "it needs Linux or macOS")
    root = make_repo(project(code=f"open('{tmp_path}/ran', 'w')") | {f".venv/{SITE}/dep.py": ""})
    with prepared(root) as (sandbox, environment):
        assert (environment.runs, environment.paths) == (False, [sandbox.library / "src"])
    assert not (tmp_path / "ran").exists()


def test_another_installed_python_is_found_when_the_library_needs_it(make_repo, tmp_path):
    others = (each for each in interpreters.installed(tmp_path) if each.version[:2] != sys.version_info[:2])
    if not (other := next(others, None)):
        pytest.skip("Only one Python is installed.")
    root = make_repo(project(more=f'requires-python = "=={other.release}"'))
    assert shell(root, "python -V") == f"Python {other.release}"
    assert "Name another" in refusal(root, python=sys.executable)


def test_a_python_that_is_not_there_is_explained(make_repo):
    root = make_repo(project(more='requires-python = ">=3.99"'))
    assert "needs Python >=3.99" in refusal(root)
    for name in ("3.99", "/no/such/python", "true"):
        assert "is not a working Python" in refusal(root, python=name)


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"__init__.py": "\nraise RuntimeError('no')\nimport nowhere"}, ("__init__.py", 2)),
        ({"__init__.py": "from os import nope\nimport nowhere"}, ("__init__.py", 1)),
        ({"__init__.py": "from . import absent\nimport nowhere"}, ("__init__.py", 1)),
        ({"__init__.py": "import nowhere\nfrom .core import f", "core.py": "\n\ndef f(:"}, ("core.py", 3)),
    ],
)
def test_a_missing_dependency_does_not_excuse_a_broken_library(make_repo, files, place):
    root = make_repo(project("nowhere") | {f"src/demo_lib/{name}": code for name, code in files.items()})
    with pytest.raises(BrokenLibraryError) as raised, prepared(root, install=False):
        pass
    assert (raised.value.file, raised.value.line) == (f"src/demo_lib/{place[0]}", place[1])


@pytest.mark.parametrize("code", ["import nowhere", "def later():\n    import nowhere"])
@pytest.mark.parametrize("install", [False, True])
def test_a_declared_dependency_that_cannot_be_had_is_not_the_librarys_fault(make_repo, code, install):
    assert "nowhere" in refusal(make_repo(project("nowhere", code=code)), MissingDependencyError, install=install)


EXTRAS = '[project.optional-dependencies]\nFast_Path = ["speedy"]\nall = ["demo-lib[fast-path,all]", "shiny"]'


def test_extras_and_named_packages_are_added_to_a_new_environment(make_repo, registry):
    for name in ("base", "speedy", "shiny", "companion"):
        wheel(registry, name)
    with prepared(make_repo(project("base", more=EXTRAS))) as (sandbox, plain):

        def run(environment):
            argv = ["sh", "-c", "exec 2>&-; base; speedy; shiny; companion"]
            return sandbox.run(argv, cwd=sandbox.scratch(), env=environment.env).output.split()[::2]

        with ThreadPoolExecutor(2) as pool:
            full, again = pool.map(with_packages, [plain] * 2, [["Demo_Lib[all]"]] * 2)
        assert full == again
        assert run(full) == ["base", "speedy", "shiny"]
        assert run(with_packages(full, ["companion>=1"])) == ["base", "speedy", "shiny", "companion"]
        assert run(plain) == ["base"]
        assert with_packages(plain, ["demo-lib", "base"]).python == plain.python
        with pytest.raises(InputError, match=r"has no extra `slow`\. It has: fast-path, all"):
            with_packages(plain, ["demo-lib[slow]"])


@pytest.mark.parametrize(
    ("requirement", "install", "reason"),
    [("unfetched", False, "downloads nothing"), ("absent", True, "not found"), ("a @ file:///a", True, "only named")],
)
def test_further_packages_follow_the_rules_for_dependencies(make_repo, registry, requirement, install, reason):
    wheel(registry, "unfetched")
    with prepared(make_repo(project()), install=install) as (_, plain):  # noqa: SIM117
        with pytest.raises(MissingDependencyError, match=reason):
            with_packages(plain, [requirement])


@pytest.mark.parametrize("harm", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[::-1])])
@pytest.mark.parametrize("pattern", ["*", "dep*"])
def test_a_damaged_cache_heals(make_repo, registry, tmp_path, monkeypatch, harm, pattern):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    wheel(registry, "dep", code="N = 7")
    root = make_repo(project("dep", code="from dep import N"))
    assert value(root, "demo_lib.N") == "7"
    files = [file for file in cache.folder().rglob(pattern) if file.is_file() and not file.is_symlink()]
    assert files
    for file in files:
        harm(file)
    assert value(root, "demo_lib.N") == value(root, "demo_lib.N", install=False) == "7"


def test_a_package_that_the_build_renames_imports_by_its_new_name(make_repo):
    manifest = project(more='[tool.setuptools]\npackages = ["demo_lib"]\npackage-dir = {demo_lib = "code"}')
    files = {"code/__init__.py": "from .core import N", "code/core.py": "N = 3"}
    assert value(make_repo(files | {"pyproject.toml": manifest["pyproject.toml"]}), "demo_lib.N") == "3"


def test_without_a_uv_of_the_users_pip_fetches_one(make_repo, registry, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    wheel(registry, "dep", code="N = 7")
    script = zipfile.ZipInfo("uv-9.0.data/scripts/uv")
    script.external_attr = 0o100755 << 16
    program = {script: f'#!/bin/sh\nexec {shutil.which("uv")} "$@"\n', "uv-9.0.dist-info/entry_points.txt": ""}
    wheel(registry, "uv", extra=program, version="9.0")
    trap = {"bin/uv": f"#!/bin/sh\ntouch {tmp_path}/ran\n"}
    root = make_repo(project("dep", code="from dep import N") | trap)
    (root / "bin/uv").chmod(0o755)
    monkeypatch.setenv("PATH", f"{root}/bin:{os.environ['PATH']}")
    assert value(root, "demo_lib.N") == "7"
    assert not (tmp_path / "ran").exists()


SETUP_PY = """
from setuptools import find_packages, setup
from setuptools.command.sdist import sdist

class Release(sdist):
    pass

try:
    open({outside!r}, "w")
except OSError:
    pass
names = open("commands.txt").read().split()
scripts = [f"{{name}} = demo_lib:{{name}}" for name in names]
setup(name="demo-lib", packages=find_packages() + ["x"], cmdclass={{"sdist": Release}}, entry_points={given})
"""


@pytest.mark.parametrize("given", ['{"console_scripts": scripts}', '"[console_scripts]\\n" + "\\n".join(scripts)'])
def test_commands_that_a_setup_py_computes_are_found_in_the_sandbox(make_repo, tmp_path, given):
    files = {
        "commands.txt": "cut2 sort2",
        "demo_lib/__init__.py": "def cut2(): print('cut')\ndef sort2(): print('sort')",
    }
    root = make_repo(files | {"setup.py": SETUP_PY.format(outside=str(tmp_path / "ran"), given=given)})
    assert shell(root, "cut2; sort2") == "cut\nsort"
    assert not (tmp_path / "ran").exists()
    with prepared(root, run=False) as (_, environment):
        assert environment.commands == {}


def test_a_setup_py_that_fails_is_named(make_repo, caplog):
    root = make_repo({"demo_lib/__init__.py": "N = 1", "setup.py": "import builder\nbuilder.setup(entry_points=1)"})
    assert value(root, "demo_lib.N") == "1"
    assert "No module named 'builder'" in caplog.text


def monorepo(make_repo, wanted, more=""):
    core = '[project]\nname = "Demo.Core"\nversion = "2.0"\ndependencies = ["base"]\n'
    files = {"libs/core/pyproject.toml": core, "libs/core/src/demo_core/__init__.py": "import base\nWHERE = 'checkout'"}
    own = project(*wanted, code="import demo_core" if wanted else "", more=more)
    return make_repo(files | {f"app/{name}": text for name, text in own.items()}) / "app"


@pytest.mark.parametrize(("wanted", "where"), [("demo-core>=1", "checkout 2.0"), ("demo-core<2", "release 1.0")])
def test_a_sibling_comes_from_the_checkout_if_readers_would_get_that_version(make_repo, registry, wanted, where):
    wheel(registry, "base")
    wheel(registry, "demo_core", code="WHERE = 'release'")
    version = "__import__('importlib.metadata').metadata.version('demo-core')"
    assert value(monorepo(make_repo, [wanted]), f"demo_lib.demo_core.WHERE, {version}") == where


def test_a_sibling_that_an_extra_brings_comes_from_the_checkout(make_repo, registry):
    wheel(registry, "base")
    root = monorepo(make_repo, [], '[project.optional-dependencies]\ncore = ["demo-core"]')
    with prepared(root) as (sandbox, plain):
        code = "import demo_core; print(demo_core.WHERE)"
        outputs = [
            sandbox.run([each.python, "-c", code], cwd=sandbox.scratch()).output
            for each in (with_packages(plain, ["demo-lib[core]"]), plain)
        ]
    assert outputs[0] == "checkout\n" and "No module named 'demo_core'" in outputs[1]


def test_a_sibling_that_breaks_the_import_is_named(make_repo, registry):
    wheel(registry, "base")
    root = monorepo(make_repo, ["demo-core"])
    assert value(root, "demo_lib.demo_core.WHERE") == "checkout"
    write_files(root.parent, {"libs/core/src/demo_core/__init__.py": "\n1 / 0"})
    assert "../libs/core/src/demo_core/__init__.py:2: ZeroDivisionError" in refusal(root, BrokenLibraryError)
