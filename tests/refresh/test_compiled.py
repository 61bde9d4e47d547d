"""The `api` rows of a library whose docstrings are not in its Python files."""

import shutil
import subprocess
import sysconfig

import pytest

from tests.support import docagent

CORE = r"""
#include <Python.h>
static PyObject *weigh(PyObject *self, PyObject *item) { Py_RETURN_NONE; }
static PyMethodDef methods[] = {{"weigh", weigh, METH_O, "weigh(item) -> int\n\nGrams | ounces. More."}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_core", NULL, -1, methods};
PyMODINIT_FUNC PyInit__core(void) { return PyModule_Create(&module); }
"""
PROJECT = {
    "pyproject.toml": '[project]\nname = "scale"\n',
    "README.md": "# Scale\n\n<!-- docagent:begin api -->\n<!-- docagent:end -->\n",
    ".gitignore": "*.so\n",
}


def test_a_stub_gives_the_docstrings_that_its_module_lacks(make_repo):
    module, stub = "def weigh(item):\n    return 1\n", 'def weigh(item: str) -> int:\n    """In grams."""\n'
    root = make_repo(PROJECT | {"scale/__init__.py": module, "scale/__init__.pyi": stub})
    docagent("refresh", cwd=root)
    assert "| In grams. |" in (root / "README.md").read_text()


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not on PATH")
def test_the_built_module_gives_them_and_they_stay_where_it_is_not_built(make_repo):
    files = {"scale/__init__.py": "from ._core import weigh\n", "scale/_core.pyi": "def weigh(item: str) -> int: ...\n"}
    root = make_repo(PROJECT | files | {"scale/_core.c": CORE})
    built = root / f"scale/_core{sysconfig.get_config_var('EXT_SUFFIX')}"
    headers = sysconfig.get_path("include")
    if subprocess.run(["gcc", "-shared", "-fPIC", "-I", headers, root / "scale/_core.c", "-o", built]).returncode:
        pytest.skip("gcc cannot build an extension here")
    docagent("refresh", cwd=root)
    assert "| Grams \\| ounces. |" in (root / "README.md").read_text()
    built.unlink()
    for flags in ([], ["--no-install"], ["--no-run"]):
        assert docagent("refresh", "--check", *flags, cwd=root).returncode == 0
