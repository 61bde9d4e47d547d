import json

import pytest

from docagent.check import Finding
from docagent.check.annotations import annotation
from docagent.check.discovery import Packages, find_pages
from docagent.check.report import check_pages
from docagent.errors import InputError
from docagent.page.sections import Section, settled
from docagent.page.stamps import Stamp
from docagent.settings import load_options
from tests.check.pages import block, shows
from tests.support import docagent, edit, write_files

BROKEN = block("import splitbill\nsplitbill.splitt('1', 2)")


def test_findings_are_printed_and_annotated(splitbill):
    write_files(splitbill, {"docs/guide.md": BROKEN})
    workflow = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(splitbill.parent)}
    done = docagent("check", cwd=splitbill, env=workflow)
    assert done.returncode == 1
    assert done.stdout.startswith("docs/guide.md:3: AttributeError")
    assert "\n    Did you mean `splitbill.split`" in done.stdout
    assert "\n::error file=splitbill/docs/guide.md,line=3::AttributeError" in done.stdout


def test_the_advice_names_the_command_that_mends_the_page(splitbill):
    docagent("tutorial", "--offline", cwd=splitbill)
    edit(splitbill / "splitbill/settle.py", "} pays {", "} owes {")
    ours = docagent("check", cwd=splitbill).stdout
    assert "`docagent refresh --all`" in ours and "`docagent fix`" not in ours
    write_files(splitbill, {"docs/guide.md": BROKEN})
    theirs = docagent("check", "docs", cwd=splitbill).stdout
    assert "`docagent fix`" in theirs and "`docagent refresh --all`" not in theirs


def test_json_for_a_page_named_from_outside_its_package(splitbill):
    done = docagent("check", "--json", "splitbill/README.md", cwd=splitbill.parent)
    report = json.loads(done.stdout)
    assert (done.returncode, report["findings"], report["pages"]) == (0, [], 1)
    assert report["ran"] >= 1


def test_which_pages_and_packages(make_repo):
    pages = ["README.md", "docs/a.rst", "docs/deep/b.md", "tutorial.md"]
    others = ["CONTRIBUTING.md", "docs/changelog.md", "docs/requirements.txt", "docs/build/c.md", "libs/x/README.md"]
    manifests = {"docs/package.json": '{"name": "site"}', "libs/x/pyproject.toml": "[project]\nname = 'x'"}
    root = make_repo(dict.fromkeys(pages + others, "Text") | manifests | {".gitignore": "build", "libs/x/x.py": ""})
    options = load_options(root)
    assert sorted(find_pages(options, [])) == [root / page for page in pages]
    assert find_pages(options, [root / "docs"]) == [root / "docs/a.rst", root / "docs/deep/b.md"]
    assert Packages(root).root_of(root / "docs/deep/b.md") == root / "libs/x"  # The top is no package.
    assert Packages(root).root_of(root / "libs/x/README.md") == root / "libs/x"
    for bad, message in {"missing.md": "does not exist", "libs/x/pyproject.toml": "is not a page"}.items():
        with pytest.raises(InputError, match=message):
            find_pages(options, [root / bad])


def test_without_dependencies_it_checks_what_it_can_and_says_so(splitbill):
    edit(splitbill / "pyproject.toml", "[project]\n", '[project]\ndependencies = ["absent-dependency"]\n')
    edit(splitbill / "splitbill/money.py", "from decimal", "import absent_dependency\nfrom decimal")
    (splitbill / "README.md").write_bytes(BROKEN.replace("\n", "\r\n").encode("utf-16"))
    report = check_pages(load_options(splitbill, install=False))
    assert [finding.line for finding in report.findings] == [3]
    assert "not run" in report.skipped[0] and "absent" in report.skipped[0]


def test_a_tutorial_is_held_to_the_gates_rules_until_a_person_edits_it(splitbill):
    def step(body):
        return str(Section.new("step", body, Stamp.of(body)))

    true, needs_a_file = (
        block("import splitbill\nprint(*splitbill.split(9, 1))") + shows("9.00"),
        block("open('members.txt')"),
    )
    pages = {
        "true.md": step(true),
        "stale.md": step(needs_a_file),
        "edited.md": step(true).replace(true[:-2], needs_a_file),
    }
    write_files(splitbill, pages | {"loop.md": block("while True: print('x' * 9999)")})
    report = check_pages(load_options(splitbill), [splitbill / name for name in (*pages, "loop.md")])
    assert [finding.file for finding in report.findings] == ["stale.md"]
    assert report.skipped == ["loop.md:2: the example was stopped: it printed more than a megabyte."]


def test_an_annotation_is_one_line_whatever_it_holds():
    finding = Finding(2, "100%\n::stop-commands::x", "a,b:c.md")
    assert annotation(finding) == "::error file=a%2Cb%3Ac.md,line=2::100%25%0A::stop-commands::x"
    assert annotation(Finding(0, "Done"), "notice") == "::notice::Done"


def test_the_readme_may_be_in_github_or_linked_from_the_docs(make_repo):
    root = make_repo({".github/README.md": "Text", "docs/a.md": "Text"})
    (root / "docs/index.md").symlink_to("../.github/README.md")
    assert find_pages(load_options(root), []) == [root / ".github/README.md", root / "docs/a.md"]


def test_a_tutorial_passes_where_its_examples_cannot_run(splitbill):
    body = "## Split\n\n" + block("from splitbill import split\nprint(*split('1', 1))") + shows("1.00")
    write_files(splitbill, {"tutorial.md": str(Section.new("step", body, Stamp.of(settled(body, ".md"))))})
    report = check_pages(load_options(splitbill, run=False), [splitbill / "tutorial.md"])
    assert (report.findings, report.not_run) == ([], 1)


def test_docagents_own_pages_are_found_in_any_folder(make_repo):
    page = str(Section.new("intro", "# Start", Stamp.of("# Start")))
    root = make_repo({"docs/start.md": page, "guides/ja/start.md": page})
    assert find_pages(load_options(root), []) == [root / "docs/start.md", root / "guides/ja/start.md"]


def test_a_dependency_that_cannot_be_had_leaves_the_static_checks_and_no_pass(splitbill):
    edit(splitbill / "pyproject.toml", "[project]\n", '[project]\ndependencies = ["absent @ file:///absent"]\n')
    done = docagent("check", cwd=splitbill)
    assert done.returncode == 2 and "No findings" not in done.stdout
    assert "absent must come from an address" in done.stdout and "Install them" in done.stdout
    assert "0 ran, 5 not run" in done.stdout
    write_files(splitbill, {"docs/guide.md": BROKEN})
    done = docagent("check", cwd=splitbill)
    assert done.returncode == 1 and done.stdout.startswith("docs/guide.md:3: ")


@pytest.mark.parametrize(("fault", "others"), [("1 / 0", ["docs/guide.md"]), ("def broken(]):)", [])])
def test_a_library_that_does_not_import_is_a_finding(splitbill, fault, others):
    edit(splitbill / "splitbill/money.py", "from decimal", f"{fault}\nfrom decimal")
    report = check_pages(load_options(write_files(splitbill, {"docs/guide.md": BROKEN})))
    assert [each.file for each in report.findings] == ["splitbill/money.py", *others]
    assert report.ran == 0 and report.not_run == len(report.examples) > 0
