import re

import pytest

from docagent.errors import InputError
from docagent.languages import detect
from docagent.repo import Repo
from tests.support import write_files

PYTHON = {"pyproject.toml": '[project]\nname = "shop"\n', "shop/__init__.py": "def buy(): ...\n"}
NPM = {"package.json": '{"name": "shop", "main": "index.js"}', "index.js": "exports.buy = function () {}\n"}
GO = {"go.mod": "module example.com/shop\n", "a.go": "package shop\n", "b.go": "package shop\n"}
RUST = {"Cargo.toml": '[package]\nname = "shop"\n', "src/lib.rs": "", "src/a.rs": ""}


def inside(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


@pytest.mark.parametrize(
    ("files", "language"),
    [
        (PYTHON | NPM, "python"),
        (PYTHON | RUST, "python"),
        (NPM | {"pyproject.toml": "[tool.ruff]\n", "release.py": ""}, "javascript"),
        (GO | NPM, "go"),
        (GO | {"generate.py": ""}, "go"),
        (PYTHON | inside("plugins/extra", PYTHON), "python"),
        ({"shop.py": "def buy(): ...\n"}, "python"),
        ({"shop.lua": "function buy()\nend\n"}, "text"),
        ({"README.md": "# Notes\n"}, "text"),
    ],
)
def test_the_language_of_a_mixed_repository(surveyed, files, language):
    assert surveyed(files).language.name == language


@pytest.mark.parametrize(
    "root",
    [
        {},
        {"release.py": ""},
        {"pyproject.toml": '[project]\nname = "all"\n[tool.uv.workspace]\nmembers = ["libs/*"]\n'},
        {"pyproject.toml": '[project]\nname = "all"\n', "tasks.py": ""},
    ],
)
def test_a_workspace_root_lists_its_packages(surveyed, root):
    files = root | inside("libs/cart", PYTHON) | inside("libs/till", PYTHON) | inside("examples/demo", PYTHON)
    with pytest.raises(InputError, match=r"It holds: libs/cart, libs/till\.\nGive one package's folder"):
        surveyed(files)


def test_a_cargo_workspace_lists_its_crates(surveyed):
    with pytest.raises(InputError, match="It holds: cart, till"):
        surveyed({"Cargo.toml": "[workspace]\n"} | inside("cart", RUST) | inside("till", RUST))


@pytest.mark.parametrize("inner", ["shop", "src/shop"])
def test_a_folder_inside_a_project_names_the_project(tmp_path, inner):
    write_files(tmp_path, {"pyproject.toml": PYTHON["pyproject.toml"], f"{inner}/__init__.py": "", f"{inner}/a.py": ""})
    with pytest.raises(InputError, match=f"Give the project's folder: {re.escape(str(tmp_path))}.$"):
        detect(Repo(tmp_path / inner))
