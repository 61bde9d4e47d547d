"""A saved tutorial in the real site builders. Each test is skipped where its builder is not installed."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from docagent.page.formats import format_of
from docagent.page.markdown import split_steps
from docagent.page.markers import Marked
from docagent.page.site import site_of
from tests.support import write_files

TUTORIAL = """\
# Count the `stock`

A shelf is a set such as {pears, figs}, where 3<4, a|b, snake_case_ and <https://example.com/a_b> are plain text.
You need:
- Python
  - 3.11 or newer
- **an empty `folder`**

## Save the data

1. Save this as `data/stock.csv`:

   ```csv file=data/stock.csv
   pears,3
   figs,4
   ```

2. Look at it.

```console
$ cat data/stock.csv
pears,3
figs,4
```

## 合計を`sum`で**数える**

import the rows, and add them up:

```python
rows = [line.strip().split(",") for line in open("data/stock.csv")]
print(sum(int(count) for _, count in rows))
```

```text output
7
```

![The stock, as bars](pictures/stock.svg)

### A trap

```python raises
int("three")
```

```text output
ValueError: invalid literal for int() with base 10: 'three'
```

> Counts are text until you convert them.

```pycon
>>> rows[0]
['pears', '3']
```

## Where next

| Symptom | Cause |
| --- | --- |
| `ValueError` | A count in *words* |

Go back to [the start](INDEX), or read [the `csv` manual](https://example.com/csv).
"""
PICTURE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="160" height="50"><path d="M0 0h120v20H0zM0 30h160v20H0z"/></svg>'
)
HEADINGS = ["Count the stock", "Save the data", "合計をsumで数える", "A trap", "Where next"]


def save(root, page, index="index.md"):
    form = format_of(page)
    steps = enumerate(split_steps(TUTORIAL.replace("INDEX", index)))
    parts = [form.filled(Marked("step" if at else "intro"), form.from_markdown(step), "Ab3+x9Qz") for at, step in steps]
    write_files(root, {page: form.join(parts, ""), "docs/pictures/stock.svg": PICTURE})


def navigation_line(root, page):
    site = site_of(page, lambda path: (root / path).read_text() if (root / path).is_file() else None)
    return site.navigation_line(page, "Stock: a tutorial")


def build(root, program, *arguments):
    if not (found := shutil.which(program)):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([found, *arguments], cwd=root, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def words(markup):
    return html.unescape(re.sub(r"<!--.*?-->|<[^>]*>|[¶\u200b]", "", markup, flags=re.DOTALL))


def assert_whole(file):
    page = file.read_text()
    headings = [words(each) for each in re.findall(r"<h[1-3][ >].*?</h[1-3]>", page, re.DOTALL)]
    assert [each for each in headings if each in HEADINGS] == HEADINGS
    assert re.search("<title[^>]*>(Count the stock|Stock: a tutorial)", page)
    assert len(re.findall("<pre[ >]", page)) == 7
    assert re.search(r'<img [^>]*alt="The stock, as bars"', page) and "<table" in page
    assert "{pears, figs}, where 3<4, a|b, snake_case_ and https://example.com/a_b are" in words(page)
    assert "docagent" not in words(page) and "```" not in words(page)


def test_mkdocs_material(tmp_path):
    settings = (
        "site_name: Stock\ntheme: {name: material, font: false}\nmarkdown_extensions: [pymdownx.superfences]\n"
        "validation: {omitted_files: warn}\nnav:\n- index.md\n"
    )
    write_files(tmp_path, {"mkdocs.yml": settings, "docs/index.md": "# Home\n"})
    save(tmp_path, "docs/tutorial.md")
    write_files(tmp_path, {"mkdocs.yml": settings + navigation_line(tmp_path, "docs/tutorial.md")})
    build(tmp_path, "mkdocs", "build", "--strict")
    assert_whole(tmp_path / "site/tutorial/index.html")


@pytest.mark.parametrize("page", ["docs/tutorial.rst", "docs/tutorial.md"])
def test_sphinx(tmp_path, page):
    index = "Home\n====\n\n.. toctree::\n\n   "
    write_files(tmp_path, {"docs/conf.py": "project = 'Stock'\nextensions = ['myst_parser']", "docs/index.rst": index})
    save(tmp_path, page, "index.rst")
    write_files(tmp_path, {"docs/index.rst": index + navigation_line(tmp_path, page)})
    build(tmp_path, "sphinx-build", "-W", "-n", "docs", "site")
    assert_whole(tmp_path / "site/tutorial.html")


def test_jupyter(tmp_path):
    save(tmp_path, "docs/tutorial.ipynb")
    notebook, form = tmp_path / "docs/tutorial.ipynb", format_of(".ipynb")
    before = [form.to_markdown(section.saved) for section in form.cut(notebook.read_text(), "")]

    assert "Warning" not in build(tmp_path, "jupyter-execute", "--inplace", str(notebook))

    cells = json.loads(notebook.read_text())["cells"]
    assert [cell["execution_count"] for cell in cells if cell["cell_type"] == "code"] == [1, 2, 3, 4, 5, 6]
    assert [form.to_markdown(section.saved) for section in form.cut(notebook.read_text(), "")] == before


@pytest.mark.skipif("DOCAGENT_TEST_DOCUSAURUS" not in os.environ, reason="slow; set it to a node_modules folder")
def test_docusaurus(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCUSAURUS_NO_PERSISTENT_CACHE", "true")  # It would be kept in the shared node_modules.
    monkeypatch.setenv("NO_UPDATE_NOTIFIER", "1")
    (tmp_path / "node_modules").symlink_to(Path(os.environ["DOCAGENT_TEST_DOCUSAURUS"]))
    settings = {
        "title": "Stock",
        "url": "http://localhost",
        "baseUrl": "/",
        "presets": [["classic", {"docs": {"routeBasePath": "/", "sidebarPath": "sidebars.js"}, "blog": False}]],
    }
    config = f"module.exports = {json.dumps(settings)};"
    write_files(tmp_path, {"package.json": "{}", "docusaurus.config.js": config, "docs/index.md": "# Home\n"})
    pages = ["docs/tutorial.mdx", "docs/plain.md"]
    for page in pages:
        save(tmp_path, page)
    lines = "".join(navigation_line(tmp_path, page) for page in pages)
    write_files(tmp_path, {"sidebars.js": f'module.exports = {{docs: ["index", {lines}]}};'})
    assert "WARNING" not in build(tmp_path, str(tmp_path / "node_modules/.bin/docusaurus"), "build", "--no-minify")
    for name in ("tutorial", "plain"):
        assert_whole(tmp_path / f"build/{name}/index.html")
