import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml
from pre_commit.clientlib import load_config

from docagent.adopt import Choices, adopt
from docagent.adopt import source as source_module
from docagent.adopt.source import Source, find_source
from docagent.errors import InputError
from docagent.page.sections import Section, split
from tests.support import PROJECT, commit_all, docagent, git, write_files

URL, REVISION = "https://github.com/OWNER/docagent", "0123456789abcdef0123456789abcdef01234567"
CHOICES = Choices(source=URL, revision=REVISION)
CONFIG, WORKFLOW = ".pre-commit-config.yaml", ".github/workflows/docagent.yml"
README = "# Café\n\nSplits a bill, naïvely.\n\n## Usage\n\nCall it.\n\n## Licence\n\nMIT\n"
THEIRS = "# Our hooks\nrepos:  # in order\n  # Formatting\n  - repo: meta\n    hooks:\n      - id: identity\n# End\n"


def init(root, choices=CHOICES):
    adoption = adopt(root, choices)
    adoption.apply()
    return adoption


def kinds(path):
    return [part.kind for part in split(path.read_text("utf-8"), "page") if isinstance(part, Section)]


def keeps_every_line(old, new):
    remaining = iter(new.splitlines(keepends=True))
    return all(line in remaining for line in old.splitlines(keepends=True))


def test_the_command_previews_then_writes_then_has_nothing_to_add(make_repo):
    root = make_repo({"README.md": README, "pyproject.toml": '[project]\nname = "cafe"', "cafe.py": "def pay(): ..."})
    command = ("init", root, "--source", URL, "--revision", REVISION)
    assert "+<!-- docagent:begin api -->" in docagent(*command, "--dry-run").stdout
    assert git(root, "status", "--porcelain") == ""
    assert json.loads(docagent(*command, "--json").stdout)["written"] == ["README.md", CONFIG, WORKFLOW]
    commit_all(root)
    assert docagent(*command).stdout == "Nothing to add.\n"
    assert git(root, "status", "--porcelain") == ""
    assert docagent("refresh", "--check", cwd=root).returncode == 0
    assert "pay" in (root / "README.md").read_text("utf-8")


def test_only_missing_topics_are_added_and_the_licence_stays_last(make_repo):
    root = make_repo({"readme.md": README})
    init(root)
    assert kinds(root / "readme.md") == ["install", "api"]
    assert (root / "readme.md").read_text("utf-8").endswith("<!-- docagent:end -->\n\n## Licence\n\nMIT\n")


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [
        ("Features, Usage, FAQ, Licence", "Features, Install, Usage, FAQ, API, Licence"),
        ("Sponsors, Installation, Design, Changelog", "Sponsors, Installation, Quickstart, Design, API, Changelog"),
        ("Why, Design, 📄 MIT License, Notes", "Why, Install, Quickstart, Design, API, 📄 MIT License, Notes"),
        ("Install, Examples, API", "Install, Examples, API at a glance, API"),
        ("Copyright and licence, Install", "Quickstart, API, Copyright and licence, Install"),
    ],
)
@pytest.mark.parametrize("level", ["#", "##", "###"])
def test_sections_go_where_a_reader_expects_them(tmp_path, theirs, expected, level):
    text = "# Café\n\nSplits.\n" + "".join(f"\n{level} {title}\n\nWords.\n" for title in theirs.split(", "))
    init(write_files(tmp_path, {"README.md": text}))
    new = (tmp_path / "README.md").read_text("utf-8")
    assert ", ".join(re.findall(rf"\n{level} (.*)", new)) == expected
    assert keeps_every_line(text, new)


def test_a_readme_that_shows_them_under_no_heading_gets_no_second_install_or_example(tmp_path):
    text = "# Café\n\n```sh\npip install cafe\n```\n\n```python\nimport cafe\n```\n"
    init(write_files(tmp_path, {"README.md": text}))
    assert kinds(tmp_path / "README.md") == ["api"]


@pytest.mark.parametrize("text", [None, "", "No newline", "```\n<!-- docagent:begin api -->\n```\n"])
def test_any_readme_gets_working_markers(tmp_path, text):
    write_files(tmp_path, {} if text is None else {"README.md": text})
    assert "not a git repository" in init(tmp_path).notes[-1]
    assert kinds(tmp_path / "README.md") == ["install", "quickstart", "api"]
    assert (tmp_path / "README.md").read_text("utf-8").startswith(text or "# ")


def test_a_readme_in_another_markup_is_not_shadowed(make_repo):
    root = make_repo({"README.rst": "Title\n=====\n"})
    assert init(root).files == [CONFIG, WORKFLOW]
    assert [hook["id"] for hook in load_config(root / CONFIG)["repos"][0]["hooks"]] == ["docagent-check"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_encodings_and_line_endings_are_kept(make_repo, encoding, ending):
    before = {"README.md": README.replace("\n", ending), CONFIG: THEIRS.replace("\n", ending)}
    root = make_repo({name: text.encode(encoding) for name, text in before.items()})
    init(root)
    for name, old in before.items():
        new = (root / name).read_bytes().decode(encoding)
        assert "docagent" in new
        assert keeps_every_line(old, new)
        assert new.count("\n") == new.count(ending)
    assert init(root).changes == []


@pytest.mark.parametrize(
    "theirs",
    [
        "",
        "# Nothing yet",
        "---\nfail_fast: true",
        "repos:\nfail_fast: true\n",
        "repos: []  # none\nfail_fast: true\n",
        THEIRS,
        "repos:\n- repo: meta\n  hooks:\n  - id: identity\nci:\n  skip: [identity]\n",
        "repos:\n-   repo: meta\n    hooks:\n    -   id: identity\n",
        "ci: {}\n'repos': &all-repos\n    - {repo: meta, hooks: [{id: identity}]}\n",
        "repos:\n  -\n    repo: meta\n    hooks: [{id: identity}]\n",
        "repos: [{repo: meta, hooks: [{id: identity}]}]\n",
        '{"repos": []}',
    ],
)
def test_the_hooks_fit_into_any_layout(make_repo, theirs):
    root = make_repo({CONFIG: theirs})
    init(root)
    ours, *rest = load_config(root / CONFIG)["repos"]
    offered = [hook["id"] for hook in yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())]
    assert (ours["repo"], ours["rev"], [hook["id"] for hook in ours["hooks"]]) == (URL, REVISION, offered)
    assert len(rest) == theirs.count("meta")
    assert (root / CONFIG).read_text().count("#") == theirs.count("#")
    assert init(root).changes == []


def test_the_entry_takes_the_files_own_indentation(make_repo):
    root = make_repo({CONFIG: "repos:\n-   repo: meta\n    hooks:\n    -   id: identity\n"})
    init(root, Choices(source=URL, revision="1234567"))
    assert (
        f'-   repo: {URL}\n    rev: "1234567"\n    hooks:\n    -   id: docagent-readme\n' in (root / CONFIG).read_text()
    )


@pytest.mark.parametrize(
    "files",
    [
        {CONFIG: "repos: [unclosed"},
        {CONFIG: "- a list"},
        {CONFIG: "repos: 5"},
        {CONFIG: "{fail_fast: true}"},
        {"README.md": "# Title\n\n```python\nnever closed\n"},
        {"README.md": "<!-- docagent:begin api -->\n"},
    ],
)
def test_one_bad_file_leaves_all_of_them_alone(make_repo, files):
    root = make_repo({"README.md": README} | files)
    with pytest.raises(InputError, match=next(iter(files))):
        init(root)
    assert git(root, "status", "--porcelain") == ""


def test_the_workflow_runs_on_the_default_branch_with_the_actions_own_inputs(make_repo):
    root = make_repo({"cafe.py": ""})
    git(root, "switch", "-qc", "try-docagent")
    init(root)
    workflow = yaml.safe_load((root / WORKFLOW).read_text())
    step = workflow["jobs"]["docs"]["steps"][-1]
    assert workflow[True]["push"] == {"branches": ["main"]}  # YAML 1.1 reads `on` as true.
    assert step["uses"] == f"OWNER/docagent@{REVISION}"
    assert step["with"].keys() <= yaml.safe_load((PROJECT / "action.yml").read_text())["inputs"].keys()


@pytest.mark.parametrize(
    ("files", "build", "last_line"),
    [
        ({"setup.py": "setup(ext_modules=[core])"}, None, "pip install ."),
        ({"pyproject.toml": '[build-system]\nbuild-backend = "maturin"'}, None, "pip install ."),
        ({"cafe.py": ""}, "make core\necho 'a: #b'", "echo 'a: #b'"),
        ({"cafe.py": ""}, None, 'pipx run uv==0.14.0 venv --seed --python 3.10 "$RUNNER_TEMP/library"'),
    ],
)
def test_the_workflow_builds_the_library_first_on_the_python_that_it_names(make_repo, files, build, last_line):
    root = make_repo(files)
    init(root, Choices(source=URL, revision=REVISION, build=build, python="3.10"))
    _, prepare, action = yaml.safe_load((root / WORKFLOW).read_text())["jobs"]["docs"]["steps"]
    assert "--python 3.10 " in prepare["run"]
    assert prepare["run"].splitlines()[-1] == last_line
    assert action["with"]["python"] == "${{ runner.temp }}/library"
    assert action["with"].keys() <= yaml.safe_load((PROJECT / "action.yml").read_text())["inputs"].keys()


@pytest.mark.parametrize("choice", [{"python": ".venv/bin/python"}, {"build": "echo ${{ github.ref }}"}])
def test_what_the_workflow_could_not_hold_is_refused(make_repo, choice):
    with pytest.raises(InputError, match="workflow"):
        init(make_repo({"cafe.py": ""}), Choices(source=URL, revision=REVISION, **choice))


def test_a_renamed_workflow_is_not_added_again(make_repo):
    root = make_repo({"cafe.py": ""})
    init(root)
    (root / WORKFLOW).rename(root / ".github/workflows/docs.yaml")
    assert init(root).changes == []


def test_each_package_of_a_monorepo_gets_its_own_entries(make_repo):
    root = make_repo({"libs/core/README.md": README, "libs/core-cli/README.md": README})
    for name in ("core-cli", "core", "core-cli", "core"):
        init(root / "libs" / name)
    hooks = [hook for repo in load_config(root / CONFIG)["repos"] for hook in repo["hooks"]]
    assert [hook["args"] for hook in hooks] == [["libs/core"]] * 2 + [["libs/core-cli"]] * 2
    assert sorted(path.name for path in (root / WORKFLOW).parent.iterdir()) == [
        "docagent-libs-core-cli.yml",
        "docagent-libs-core.yml",
    ]


@pytest.fixture
def installed_from(monkeypatch):
    def record(origin):
        found = SimpleNamespace(read_text=lambda _: origin and json.dumps(origin))
        monkeypatch.setattr(source_module.metadata, "distributions", lambda name: [found])

    return record


def test_a_git_install_names_its_source_without_the_password(installed_from):
    url = URL.replace("//", "//me:secret@")
    installed_from({"url": url, "vcs_info": {"vcs": "git", "commit_id": REVISION, "requested_revision": "main"}})
    assert find_source(None, None) == Source(URL, REVISION)
    assert find_source(None, "v1.0") == Source(URL, "v1.0")


def test_a_clone_names_its_origin_only_while_that_has_the_commit(tmp_path, installed_from):
    origin, clone = commit_all(write_files(tmp_path / "origin", {"a": ""})), tmp_path / "my clone"
    subprocess.run(["git", "clone", "-q", origin, clone], check=True)
    installed_from({"url": clone.as_uri(), "dir_info": {"editable": True}})
    assert find_source(None, None) == find_source(str(origin), None)
    commit_all(clone)
    assert find_source(None, None) == Source(str(clone), git(clone, "rev-parse", "HEAD").strip())


def test_a_source_that_is_not_on_github_gives_a_workflow_that_waits(make_repo, tmp_path):
    root, local = make_repo({"cafe.py": ""}), commit_all(write_files(tmp_path / "docagent", {"a": ""}))
    notes = "\n".join(init(root, Choices(source=str(local), offline=True)).notes)
    job = yaml.safe_load((root / WORKFLOW).read_text())["jobs"]["docs"]
    assert "only this machine" in notes
    assert "DOCAGENT_REPOSITORY" in notes
    assert job["if"] == "vars.DOCAGENT_REPOSITORY != ''"
    assert job["steps"][-1] == {"uses": "./docagent", "with": {"path": "library", "offline": True}}


def test_an_install_from_a_wheel_asks_for_the_source(make_repo, installed_from):
    installed_from(None)
    adoption = init(make_repo({"cafe.py": ""}), Choices())
    assert adoption.files == ["README.md"]
    assert "--source" in adoption.notes[-1]


def test_a_source_that_is_no_repository_is_refused(tmp_path):
    with pytest.raises(InputError, match="--source"):
        find_source(str(tmp_path), None)


def test_one_file_that_cannot_be_written_leaves_them_all(make_repo):
    root = make_repo({"README.md": README, ".github": "A file where the folder should be"})
    with pytest.raises(InputError, match=r"\.github is not a folder"):
        init(root)
    assert git(root, "status", "--porcelain") == ""


@pytest.mark.parametrize(("release", "is_named"), [("3.10", True), ("3.12", False)])
def test_the_hooks_name_a_python_when_pre_commits_own_will_not_do(make_repo, tmp_path, monkeypatch, release, is_named):
    tools = write_files(tmp_path / "tools", {"pre-commit": f"#!{tmp_path}/tools/python\n", f"python{release}": ""})
    (tools / "python").symlink_to(f"python{release}")
    (tools / "pre-commit").chmod(0o755)
    monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
    root = make_repo({"cafe.py": ""})
    init(root)
    expected = "python{}.{}".format(*sys.version_info) if is_named else None
    hooks = yaml.safe_load((root / CONFIG).read_text())["repos"][0]["hooks"]
    assert [hook.get("language_version") for hook in hooks] == [expected] * 2


@pytest.mark.parametrize(("library", "arguments"), [(".", ["--all"]), ("libs/core", ["--all", "libs/core"])])
def test_the_hook_covers_every_page_that_docagent_keeps(make_repo, library, arguments):
    root = make_repo({f"{library}/docs/api.md": "<!-- docagent:begin api -->\n<!-- docagent:end -->\n"})
    init(root / library)
    assert load_config(root / CONFIG)["repos"][0]["hooks"][0]["args"] == arguments
    assert init(root / library).changes == []


def test_a_new_file_that_git_ignores_is_named(make_repo):
    root = make_repo({"README.md": README, ".gitignore": ".github/\n", "cafe.py": "def pay(): ..."})
    notes = [note for note in init(root).notes if "ignores" in note]
    assert notes == [f"Git ignores {WORKFLOW}. Add it with `git add --force`."]
