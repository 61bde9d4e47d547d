import pytest

from docagent.page.site import site_of


@pytest.mark.parametrize(
    ("files", "page", "source", "navigation", "line"),
    [
        ({"mkdocs.yml": "site_name: x"}, "docs/a/t.md", "docs", "mkdocs.yml", '- "A: b": a/t.md'),
        (
            {"p/mkdocs.yaml": "docs_dir: '../pages'", "mkdocs.yml": "docs_dir: p/d"},
            "p/d/t.md",
            "p/d",
            "mkdocs.yml",
            None,
        ),
        ({"doc/conf.py": "master_doc = 'toc'", "doc/toc.rst": ""}, "doc/a/t.rst", "doc", "doc/toc.rst", "a/t"),
        ({"docusaurus.config.ts": "", "sidebars.ts": ""}, "docs/01-a/t.mdx", "docs", "sidebars.ts", '"a/t",'),
        (
            {"website/docusaurus.config.js": "docs: {\n  // path: 'old'\n  path: '../guide' }"},
            *("guide/t.md", "guide", "website/docusaurus.config.js", '"t",'),
        ),
        (
            {"docs/.vitepress/config.mts": "srcDir: './src'"},
            *("docs/src/t.md", "docs/src", "docs/.vitepress/config.mts", '{ text: "A: b", link: "/t" },'),
        ),
    ],
)
def test_a_page_in_a_site(files, page, source, navigation, line):
    site = site_of(page, files.get)
    assert (site.source, site.navigation) == (source, navigation)
    assert line is None or site.navigation_advice(page, "A: b").endswith(f"{navigation}: {line}")
    assert site.holds(f"{source}/other.md") and not site.holds(f"{source}/../shop/app.py")


@pytest.mark.parametrize("page", ["tutorial.md", "docs-old/tutorial.md"])
def test_a_page_beside_a_site_is_not_in_it(page):
    assert site_of(page, {"mkdocs.yml": "", "conf.py": "", "docs/conf.py": "", "docs/index.rst": ""}.get) is None
