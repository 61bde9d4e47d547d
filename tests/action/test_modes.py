import json
from base64 import b64encode

import pytest

from docagent.action import pages
from docagent.update import pictures
from docagent.update.refresh import refresh
from tests.action.conftest import LIBRARY
from tests.action.runner import TOKEN
from tests.scripted import KEY, ScriptedModel, failure
from tests.support import edit, git, write_files

OVERVIEW = "<!-- docagent:begin overview -->\n<!-- docagent:end -->\n"
SECTION = "`add` sums two numbers.\n\n```python\nfrom tally import add\n\nprint(add(1, 2))\n```\n"
MONOREPO = {f"libs/{name}/{path}": text for name in ("one", "two") for path, text in LIBRARY.items()}
with_an_overview = pytest.mark.parametrize("library", [LIBRARY | {"README.md": LIBRARY["README.md"] + "\n" + OVERVIEW}])


@pytest.fixture
def model():
    with ScriptedModel(lambda _: SECTION) as model:
        model.inputs = {"offline": "false", "base_url": model.url, "api_key": KEY, "model": model.name}
        yield model


def change_the_api(github, old="(a, b)", new="(a, b, c=0)"):
    edit(github.author / "tally.py", old, new)
    github.push()


def test_one_pull_request_is_opened_then_updated(github, run):
    first = run()
    change_the_api(github)
    second = run()
    (pull,) = github.pulls
    assert (pull["base"], second.outputs["pull-request-url"]) == ("main", first.outputs["pull-request-url"])
    assert "c=0" in github.show(pull["head"], "README.md")
    assert git(github.remote, "rev-list", f"main..{pull['head']}").split() == [second.outputs["commit"]]


@with_an_overview
def test_an_open_pull_request_is_not_paid_for_again(github, run, model):
    assert run(**model.inputs).status == 0
    paid, branch = len(model.requests), github.pulls[0]["head"]
    assert paid
    assert model.visits[-1][1]["Authorization"] == f"Bearer {KEY}"
    write_files(github.author, {"notes.txt": "Unrelated"})
    github.push()
    assert run(**model.inputs).outputs["changed"] == "false"
    edit(github.author / "README.md", "Counts.", "Counts things.")
    github.push()
    assert run(**model.inputs).outputs["changed"] == "true"
    assert len(model.requests) == paid
    assert "Counts things." in github.show(branch, "README.md")
    assert "sums two numbers" in github.show(branch, "README.md")


@with_an_overview
def test_pages_are_not_paid_for_again_after_github_refused_the_pull_request(github, run, model):
    github.refuses = ["POST pulls"]
    refused = run(**model.inputs)
    assert refused.status == 2
    assert "pull-requests: write" in refused.commands[-1]
    github.refuses, paid = [], len(model.requests)
    assert run(**model.inputs).outputs["pull-request-url"]
    assert len(model.requests) == paid


def test_a_pull_request_that_is_no_longer_needed_is_closed(github, run):
    run(mode="commit")
    git(github.author, "pull", "-q", "origin", "main")
    change_the_api(github)
    run()
    change_the_api(github, "(a, b, c=0)", "(a, b)")
    assert run().outputs["pull-request-url"] == ""
    assert [pull["state"] for pull in github.pulls] == ["closed"]
    change_the_api(github)
    assert run().outputs["pull-request-url"].endswith("/2")


def test_a_merged_pull_request_is_followed_by_a_new_one(github, run):
    run()
    git(github.author, "pull", "-q", "origin", github.pulls[0]["head"])
    github.push()
    github.pulls[0].update(state="closed", merged_at="2020-01-01T00:00:00Z")
    assert run().outputs["changed"] == "false"
    change_the_api(github)
    assert run().outputs["pull-request-url"].endswith("/2")


def test_pages_that_were_turned_down_are_not_proposed_again(github, run):
    run()
    github.pulls[0]["state"] = "closed"
    github.push()
    assert run().outputs["changed"] == "false"
    change_the_api(github)
    run()
    assert [pull["state"] for pull in github.pulls] == ["closed", "open"]


def test_a_persons_commit_on_the_branch_is_never_overwritten(github, run):
    run()
    branch = github.pulls[0]["head"]
    git(github.author, "pull", "-q", "origin", branch)
    github.push(branch)
    theirs = github.tip(branch)
    assert "a person has pushed" in run().summary
    github.pulls.clear()
    assert run().status == 2
    assert github.tip(branch) == theirs


def test_only_what_docagent_wrote_is_committed(github, run):
    workspace = write_files(github.checkout(), {"build.log": "", "staged.txt": "", "tutorial.md": "Not docagent's"})
    git(workspace, "add", "staged.txt")
    result = run(workspace, mode="commit")
    assert git(github.remote, "diff", "--name-only", "main^", "main").split() == ["README.md"]
    assert json.loads(result.outputs["files"]) == ["README.md"]
    assert git(workspace, "diff", "--cached", "--name-only").split() == ["staged.txt"]


def test_a_linked_readme_commits_its_target(github, run):
    (github.author / "docs").mkdir()
    (github.author / "README.md").rename(github.author / "docs/index.md")
    (github.author / "README.md").symlink_to("docs/index.md")
    github.push()
    assert run(mode="commit").outputs["files"] == '["docs/index.md"]'


@pytest.mark.parametrize("library", [MONOREPO])
def test_the_jobs_of_a_matrix_do_not_collide(github, run):
    for mode in ("pull-request", "commit"):
        workspaces = {name: github.checkout() for name in ("one", "two")}
        assert [run(folder, mode=mode, path=f"libs/{name}").status for name, folder in workspaces.items()] == [0, 0]
    assert len({pull["head"] for pull in github.pulls}) == 2
    assert all("Adds two numbers" in github.show("main", f"libs/{name}/README.md") for name in workspaces)


@with_an_overview
@pytest.mark.parametrize(("pushed", "changed"), [("notes.txt", "true"), ("README.md", "false")])
def test_a_push_during_the_run_is_kept(github, run, pushed, changed):
    def meanwhile(_request):
        write_files(github.author, {pushed: "Theirs"})
        github.push()
        return SECTION

    with ScriptedModel(meanwhile) as model:
        result = run(mode="commit", offline="false", base_url=model.url)
    assert (result.status, result.outputs["changed"]) == (0, changed)
    assert github.show("main", pushed) == "Theirs"


@with_an_overview
def test_a_run_behind_the_branch_spends_nothing(github, run, model):
    overtaken = github.checkout()
    change_the_api(github)
    queued = github.checkout()
    assert "a later run is due" in run(overtaken, mode="commit", **model.inputs).summary
    assert not model.requests
    run(mode="commit", **model.inputs)
    paid = len(model.requests)
    assert run(queued, mode="commit", **model.inputs).outputs["changed"] == "false"
    assert len(model.requests) == paid


@with_an_overview
@pytest.mark.parametrize(
    ("switch", "situation", "reason"),
    [
        ("--detach", {}, "detached"),
        ("--create=local-only", {}, "not on the remote"),
        ("main", {"event": {"pull_request": {"head": {"repo": {"full_name": "other/library"}}}}}, "fork"),
        ("main", {"event": {"pull_request": {"head": {"repo": None}}}}, "fork"),
        ("main", {"event": {"workflow_run": {"head_repository": {"full_name": "other/library"}}}}, "fork"),
        ("main", {"env": {"GITHUB_ACTOR": "dependabot[bot]"}}, "Dependabot"),
    ],
)
def test_where_it_cannot_write_it_only_checks_and_says_so(github, run, model, switch, situation, reason):
    workspace = github.checkout()
    git(workspace, "switch", "-q", switch)
    result = run(workspace, **model.inputs, **situation)
    assert (result.status, result.outputs["mode"], result.outputs["stale"]) == (0, "check", "true")
    assert reason in result.commands[0]
    assert result.commands[1].startswith("::warning file=README.md,line=")
    assert (model.visits, github.pulls, git(workspace, "status", "--porcelain")) == ([], [], "")


def test_a_forks_pull_request_needs_no_key(github, run):
    assert run(offline="false", event={"pull_request": {"head": {"repo": {"full_name": "a/b"}}}}).status == 0


@with_an_overview
def test_a_token_that_cannot_push_is_found_out_before_spending(github, run, model):
    workspace = github.checkout()
    git(workspace, "remote", "set-url", "--push", "origin", f"{github.url}/owner/library")
    git(workspace, "config", f"http.{github.url}/.extraheader", "Authorization: left by checkout")
    result = run(workspace, **model.inputs)
    assert (result.status, model.requests) == (2, [])
    assert "contents: write" in result.commands[-1]
    assert github.authorizations == [f"Basic {b64encode(f'x-access-token:{TOKEN}'.encode()).decode()}"]


def test_a_protected_branch_names_the_other_mode(github, run):
    write_files(github.remote, {"hooks/pre-receive": "#!/bin/sh\nexit 1\n"})
    (github.remote / "hooks/pre-receive").chmod(0o755)
    assert "mode: pull-request" in run(mode="commit").commands[-1]


@with_an_overview
def test_a_failed_model_changes_nothing(github, run):
    with ScriptedModel([failure(401, f"Bad key {KEY}")]) as model:
        result = run(offline="false", base_url=model.url, api_key=KEY)
    assert (result.status, github.pulls) == (3, [])
    assert KEY not in result.log + result.summary


@pytest.mark.parametrize(
    ("inputs", "remedy"),
    [
        ({"offline": "false"}, "offline: true"),
        ({"offline": "yes please"}, "true or false"),
        ({"mode": "push"}, "pull-request, commit, check"),
        ({"budget": "lots"}, "whole number"),
        ({"path": "missing"}, "not a folder"),
        ({"files": "../outside.md"}, "outside the checkout"),
        ({"files": "missing.md"}, "does not exist"),
    ],
)
def test_bad_inputs_fail_with_the_remedy(github, run, inputs, remedy):
    result = run(**inputs)
    assert (result.status, github.pulls) == (2, [])
    assert result.commands[-1].startswith("::error")
    assert remedy in result.commands[-1]


@pytest.mark.parametrize("library", [MONOREPO])
def test_check_annotates_from_the_repositorys_root_and_passes_once_fresh(github, run):
    stale = run(mode="check", path="libs/one", offline="false")
    assert stale.status == 1
    assert stale.commands[1].startswith("::error file=libs/one/README.md,line=9")
    run(mode="commit", path="libs/one")
    assert run(mode="check", path="libs/one", offline="false").status == 0


def test_repository_text_gives_the_runner_no_orders(github, run):
    name = "a\n::add-mask::b @everyone ```.md"
    write_files(github.author, {f"{name}/README.md": LIBRARY["README.md"], f"{name}/tally.py": LIBRARY["tally.py"]})
    github.push()
    result = run(path=name)
    assert result.status == 0, result.log
    assert [line.split("::")[1].split()[0] for line in result.commands] == ["notice"]
    assert json.loads(result.outputs["files"]) == [f"{name}/README.md"]
    assert "````text" in github.pulls[0]["body"]


@pytest.mark.parametrize("mode", ["commit", "pull-request"])
def test_the_commit_is_one_that_github_signed(github, run, mode):
    result = run(mode=mode)
    assert (
        github.signed == [result.outputs["commit"]] == [github.tip(github.pulls[0]["head"] if github.pulls else "main")]
    )


def test_where_github_will_not_sign_the_pages_still_arrive(github, run):
    github.refuses = ["POST commits"]
    assert "not signed" in run().summary
    change_the_api(github)
    assert "Updated the pull request" in run().summary


def on_the_branch(github, *commands):
    """Runs git commands, or functions, in a clone of the pull request's branch, and pushes the result."""
    branch, clone = github.pulls[0]["head"], github.folder / f"clone-{github.tip()}"
    git(github.folder, "clone", "-q", "-b", branch, github.remote, clone)
    for command in commands:
        command(clone) if callable(command) else git(clone, *command.split())
    git(clone, "push", "-qf", "origin", f"HEAD:{branch}")
    return github.tip(branch)


@with_an_overview
@pytest.mark.parametrize("update", ["merge --no-edit origin/main", "rebase origin/main"])
def test_updates_go_on_after_update_branch(github, run, model, update):
    run(**model.inputs)
    paid = len(model.requests)
    for old, new in (("Counts.", "Counts things."), ("# tally", "# Tally\n\nNew.")):
        edit(github.author / "README.md", old, new)
        github.push()
        updated = on_the_branch(github, update)
    for _ in range(3):
        github.push()
    assert "already holds" in run(**model.inputs).summary
    assert (github.tip(github.pulls[0]["head"]), len(model.requests)) == (updated, paid)
    change_the_api(github)
    assert "Updated the pull request" in run(**model.inputs).summary


def reword(clone):
    edit(clone / "README.md", "Adds two", "Sums two")


@pytest.mark.parametrize(
    "work",
    [
        [reword, "commit -a --amend --no-edit"],
        ["merge --no-commit origin/main", reword, "commit -a --no-edit"],
        [reword, "commit -am Reword", "merge --no-edit origin/main"],
        ["switch -c side origin/main", "commit --allow-empty -m Side", "switch -", "merge --no-edit side"],
    ],
)
def test_a_persons_work_in_an_amendment_or_a_merge_is_kept(github, run, work):
    run()
    change_the_api(github)
    theirs = on_the_branch(github, *work)
    assert "a person has pushed" in run().summary
    assert github.tip(github.pulls[0]["head"]) == theirs


def test_a_pages_pictures_are_added_replaced_and_removed_and_no_other_file(github, run, monkeypatch):
    def drawing(**wanted):
        """The real refresh, after which the pictures change as if its examples had drawn them."""

        def refreshed(options, files, *, check):
            summary = refresh(options, files, check=check)
            if not check:
                folder = pictures.folder_of(files[0])
                changes = {folder / f"{name}.png": data for name, data in wanted.items()}
                pictures.save(changes)
                write_files(folder, {"sketch.png": "Not docagent's"})
                summary.files += changes
            return summary

        monkeypatch.setattr(pages, "refresh", refreshed)

    write_files(github.author, {"README-images/logo.png": "Theirs", ".gitignore": "b.png"})
    github.push()
    drawing(a=b"\0a\n", b=b"\0b")
    assert len(json.loads(run(mode="commit").outputs["files"])) == 3
    git(github.author, "pull", "-q", "origin", "main")
    change_the_api(github)
    drawing(a=b"\0new\n", b=None, c=b"\0c")
    run()
    change_the_api(github, "c=0", "c=1")
    drawing()  # The pull request's pictures are carried over.
    assert "Updated the pull request" in run().summary
    branch = github.pulls[0]["head"]
    assert git(github.remote, "ls-tree", "--name-only", f"{branch}:README-images").split() == [
        "a.png",
        "c.png",
        "logo.png",
    ]
    assert (github.show(branch, "README-images/a.png"), github.signed[-1]) == ("\0new\n", github.tip(branch))


@pytest.mark.parametrize("library", [LIBRARY | MONOREPO | {"docs/api.md": LIBRARY["README.md"], "docs/plain.md": "Hi"}])
def test_every_page_of_the_library_is_updated_and_none_of_a_package_inside_it(github, run):
    assert json.loads(run(mode="commit").outputs["files"]) == ["README.md", "docs/api.md"]


USAGE = "# tally\n\n## Add\n\nAdd two numbers.\n\n```python\nimport tally\n\nprint(tally.add(1, 2))\n```\n"
IN_A_SITE = {f"packages/tally/{name}": text for name, text in (LIBRARY | {"README.md": USAGE}).items()} | {
    "packages/tally/docagent.toml": 'output = "../../docs/start.md"',
    "mkdocs.yml": "site_name: Tally\n",
}


@pytest.mark.parametrize("library", [IN_A_SITE])
def test_a_packages_tutorial_in_the_monorepos_docs_is_committed_and_checked(github, run):
    job = {"path": "packages/tally", "tutorial": "true"}
    assert json.loads(run(mode="commit", **job).outputs["files"]) == ["docs/start.md"]
    git(github.author, "pull", "-q", "origin", "main")
    edit(github.author / "packages/tally/tally.py", "a + b", "a * b")
    github.push()
    assert any(line.startswith("::error file=docs/start.md,") for line in run(mode="check", **job).commands)
    run(**job)
    assert "```text\n2\n```" in github.show(github.pulls[0]["head"], "docs/start.md")


@pytest.mark.parametrize("library", [LIBRARY | {"docs/guide.md": SECTION}])
def test_repairs_to_peoples_pages_are_offered_and_paid_for_once(github, run):
    edit(github.author / "tally.py", "a + b", "sum([a, b])")  # History does not show it to be the same function.
    change_the_api(github, "def add", "def plus")
    with ScriptedModel(
        lambda _: "1| from tally import plus\n2| print(plus(1, 2))\n3| `plus` sums two numbers."
    ) as model:
        inputs = {"offline": "false", "base_url": model.url, "api_key": KEY, "model": model.name, "fix": "true"}
        assert "mode: pull-request" in run(**inputs, mode="commit").log
        assert json.loads(run(**inputs).outputs["files"]) == ["README.md", "docs/guide.md"]
        write_files(github.author, {"notes.txt": "Unrelated"})
        github.push()
        assert run(**inputs).status == 0
    assert len(model.requests) == 1
    assert github.show(github.pulls[0]["head"], "docs/guide.md") == SECTION.replace("add", "plus")
