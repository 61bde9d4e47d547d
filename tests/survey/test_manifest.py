import pytest

from docagent.errors import InputError
from docagent.repo import Repo
from tests.support import git, write_files

CODE = {"shop/__init__.py": '__version__ = "2.1"\ndef buy(): ...\n'}

DECLARATIONS = {
    "pyproject.toml": """
[project]
name = "shop"
dynamic = ["version"]
requires-python = ">=3.9"
dependencies = ["attrs>=23.1,<24"]
scripts.shop = "shop:buy"
""",
    "setup.cfg": """
[metadata]
name = shop
version = attr: shop.__version__
[options]
python_requires = >=3.9
install_requires =
    attrs>=23.1,<24  # for records
[options.entry_points]
console_scripts =
    shop = shop:buy
""",
    "setup.py": """
raise SystemExit("never run")
NEEDS = ["attrs>=23.1,<24"]
setuptools.setup(
    name="shop", version=read_version(), python_requires=">=3.9", install_requires=NEEDS,
    entry_points={"console_scripts": ["shop=shop:buy"]},
)
""",
}
POETRY = """
[tool.poetry]
name = "shop"
scripts.shop = "shop:buy"
[tool.poetry.dependencies]
python = "^3.9"
attrs = "^23.1"
extra = { version = "*", optional = true }
"""
FLIT = """
[tool.flit.metadata]
module = "shop"
requires-python = ">=3.9"
requires = ["attrs>=23.1,<24"]
[tool.flit.scripts]
shop = "shop:buy"
"""


@pytest.mark.parametrize(
    ("file", "text"), [*DECLARATIONS.items(), ("pyproject.toml", POETRY), ("pyproject.toml", FLIT)]
)
def test_every_way_of_declaring_a_package_gives_the_same_facts(surveyed, file, text):
    manifest = surveyed(CODE | {file: text}).library.manifest
    assert (manifest.name, manifest.version, manifest.file) == ("shop", "2.1", file)
    assert (manifest.install, manifest.runtime) == ("pip install shop", "Python 3.9 or newer")
    assert (manifest.dependencies, manifest.commands) == (("attrs>=23.1,<24",), {"shop": "shop:buy"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("file", DECLARATIONS)
def test_a_manifest_saved_on_windows(surveyed, file, encoding):
    saved = DECLARATIONS[file].replace("\n", "\r\n").encode(encoding)
    assert surveyed(CODE | {file: saved}).library.manifest.dependencies == ("attrs>=23.1,<24",)


@pytest.mark.parametrize(
    ("name", "files", "root", "modules"),
    [
        ("shop", ["src/shop/__init__.py", "tests/__init__.py", "noxfile.py"], "src", ("shop",)),
        ("shop", ["shop.py", "conftest.py", "scripts/release.py"], "", ("shop",)),
        ("python-shop", ["lib/shop/__init__.py", "tools/__init__.py"], "lib", ("shop",)),
        ("acme-shop", ["src/acme/shop/__init__.py"], "src", ("acme.shop",)),
        ("shop", ["shop/cart.py", "shop/till.py"], "", ("shop",)),
        ("Pretty-Soup", ["ps4/__init__.py", "docs/conf.py", "examples/a/__init__.py"], "", ("ps4",)),
    ],
)
def test_layouts(surveyed, name, files, root, modules):
    declared = {"pyproject.toml": f'[project]\nname = "{name}"\n'}
    manifest = surveyed(dict.fromkeys(files, "def buy(): ...\n") | declared).library.manifest
    assert (manifest.source_roots, manifest.modules) == ((root,), modules)


def test_a_declared_source_folder(surveyed):
    declared = '[project]\nname = "shop"\n[tool.setuptools.package-dir]\n"" = "code"\n'
    found = surveyed({"pyproject.toml": declared, "code/shop/__init__.py": "def buy(): ..."})
    assert found.resolve("shop.buy")[0].file == "code/shop/__init__.py"


def test_with_no_manifest_nothing_is_said_to_be_on_a_registry(surveyed):
    manifest = surveyed(CODE | {"requirements.txt": "-r other.txt\nattrs  # records\n"}).library.manifest
    assert (manifest.name, manifest.install, manifest.dependencies) == ("shop", "", ("attrs",))


def test_setup_py_may_read_its_requirements_from_a_folder(surveyed):
    files = {"setup.py": "setup(name='shop', install_requires=read('base.txt'))", "requirements/base.txt": "attrs\n"}
    assert surveyed(CODE | files).library.manifest.dependencies == ("attrs",)


def test_setup_py_may_gather_its_arguments_in_a_dictionary(surveyed):
    script = """
        given = {"name": "shop", "entry_points": {"console_scripts": ["shop = shop:buy"]}}
        quick = "ujson" + '; os_name == "posix"'
        given["install_requires"] = ["attrs", quick, unknown()]
        setup(**given)
    """
    manifest = surveyed(CODE | {"setup.py": script}).library.manifest
    assert (manifest.dependencies, manifest.commands) == (("attrs", 'ujson; os_name == "posix"'), {"shop": "shop:buy"})


def test_a_private_package_is_not_installed_by_name(surveyed):
    private = '[project]\nname = "shop"\nclassifiers = ["Private :: Do Not Upload"]\n'
    assert surveyed(CODE | {"pyproject.toml": private}).library.manifest.install == "pip install path/to/shop"


def test_a_name_cannot_carry_a_command(surveyed):
    manifest = surveyed(CODE | {"setup.py": 'setup(name="shop; rm -rf ~")'}).library.manifest
    assert manifest.install == "pip install shop"


def test_values_of_the_wrong_type_are_ignored(surveyed):
    odd = '[project]\nname = "shop"\ndependencies = 3\nscripts = []\nurls = 1\n[tool.poetry]\npackages = 7\n'
    assert surveyed(CODE | {"pyproject.toml": odd}).library.manifest.dependencies == ()


def test_broken_toml_is_named(surveyed):
    with pytest.raises(InputError, match=r"pyproject\.toml is not valid TOML"):
        surveyed(CODE | {"pyproject.toml": "[project"})


PROJECT = '[project]\nname = "shop"\n'


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pyproject.toml", PROJECT + 'optional-dependencies.Web_UI = ["flask>=3"]'),
        ("pyproject.toml", PROJECT + '[tool.setuptools.dynamic.optional-dependencies]\nweb-ui.file = ["web.txt"]'),
        ("pyproject.toml", FLIT + '[tool.flit.metadata.requires-extra]\nweb-ui = ["flask>=3"]'),
        (
            "pyproject.toml",
            POETRY + 'flask = { version = ">=3", optional = true }\n[tool.poetry.extras]\nweb-ui = ["Flask"]',
        ),
        ("setup.cfg", "[metadata]\nname = shop\n[options.extras_require]\nweb-ui =\n  flask>=3"),
        ("setup.cfg", "[metadata]\nname = shop\n[options.extras_require]\nweb-ui = file: web.txt"),
        ("setup.py", 'WEB = ["flask>=3"]\nsetup(name="shop", extras_require={"web.ui": WEB + [], ":old": ["six"]})'),
    ],
)
def test_every_way_of_declaring_an_extra(surveyed, file, text):
    manifest = surveyed(CODE | {file: text, "web.txt": "-c pins.txt\nflask>=3\n"}).library.manifest
    assert manifest.extras == {"web-ui": ("flask>=3",)}


HATCH = "[tool.hatch.build.targets.wheel]\n"


@pytest.mark.parametrize(
    ("declared", "folder"),
    [
        (HATCH + 'packages = ["till/"]', "till"),
        (HATCH + 'packages = ["./code/till/"]', "code/till"),
        (HATCH + "packages = ['code\\till']", "code/till"),
        (HATCH + 'packages = ["/code/*"]', "code/till"),
        (HATCH + 'only-include = ["code/till"]\nsources = ["code/"]', "code/till"),
        (HATCH + 'include = ["/code/till/**/*.py"]\nsources = { "code" = "" }', "code/till"),
        (HATCH + 'sources = { "code" = "till" }', "code"),
        (HATCH + 'force-include = { "./code" = "/till" }', "code"),
        ('[tool.hatch.build]\npackages = ["code/till"]', "code/till"),
        ('[tool.setuptools]\npackage-dir = { till = "./code/till/" }', "code/till"),
        ('[tool.setuptools]\npackage-dir = { till = "code" }', "code"),
        ('[tool.setuptools]\npackage-dir = { till = "." }', "."),
        ("[tool.setuptools.packages.find]\nwhere = ['.\\code\\']\ninclude = ['till*']", "code/till"),
        ('[tool.poetry]\npackages = [{ include = "till/**/*.py", from = "./code/" }]', "code/till"),
        ('[tool.pdm.build]\npackage-dir = "code/"\nincludes = ["code/till/"]', "code/till"),
        ('[tool.scikit-build]\nwheel.packages = ["code/till/"]', "code/till"),
        ('[tool.uv.build-backend]\nmodule-root = "code"\nmodule-name = "till"', "code/till"),
    ],
)
def test_every_spelling_of_where_the_code_is(surveyed, declared, folder):
    files = {f"{folder}/__init__.py": "from .coins import buy", f"{folder}/coins.py": "def buy(): ..."}
    found = surveyed(files | {"pyproject.toml": PROJECT + declared, "tests/helpers/__init__.py": ""})
    assert found.library.manifest.modules == ("till",)
    assert [each.file for each in found.resolve("till.buy")] == [f"{folder}/coins.py".removeprefix("./")]


@pytest.mark.parametrize(
    "declared",
    [
        {"setup.cfg": "[metadata]\nname = shop\n[options.packages.find]\nwhere = ./code/"},
        {"setup.cfg": "[metadata]\nname = shop\n[options]\npackage_dir =\n  shop = code\\shop"},
        {"setup.py": 'setup(name="shop", packages=find_packages(where="code"))'},
    ],
)
def test_the_source_folder_in_setuptools_own_files(surveyed, declared):
    assert surveyed(declared | {"code/shop/__init__.py": ""}).library.manifest.source_roots == ("code",)


def test_packages_in_two_roots(surveyed):
    files = {"a/shop/__init__.py": "", "b/till/__init__.py": ""}
    manifest = surveyed(
        files | {"pyproject.toml": PROJECT + HATCH + 'packages = ["b/till", "a/shop"]'}
    ).library.manifest
    assert (manifest.modules, manifest.source_roots) == (("shop", "till"), ("a", "b"))


IGNORED = {
    "pyproject.toml": '[project]\nname = "till"\nversion = "1.0"\ndescription = "Unsaid"',
    "package.json": '{"name": "till", "version": "1.0", "description": "Unsaid", "main": ".\\\\lib\\\\till.js"}',
}


@pytest.mark.parametrize("file", IGNORED)
def test_a_committed_manifest_that_git_ignores_finds_the_package_and_stays_unread(surveyed, tmp_path, file):
    code = "till.py" if file.endswith("toml") else "lib/till.js"
    root = write_files(tmp_path / "shop", {file: IGNORED[file], code: "", ".gitignore": file})
    git(root, "init", "-q")
    git(root, "add", "-f", file)
    manifest = surveyed({}).library.manifest
    assert (manifest.name, manifest.file, manifest.description) == ("till", file, "")
    assert not Repo(root).exists(file)
    assert surveyed({file: IGNORED[file].replace("1.0", "2.0")}).library.manifest.version == "2.0"
    write_files(root, {".docagentignore": file})
    assert Repo(root).manifest(file) is None


def test_an_ignored_manifest_that_was_never_committed_is_none(tmp_path):
    git(write_files(tmp_path, IGNORED | {".gitignore": "package.json"}), "init", "-q")
    assert Repo(tmp_path).manifest("package.json") is None
