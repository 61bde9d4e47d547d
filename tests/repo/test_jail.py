import os
import random
import shutil
import stat

import pytest

from docagent.errors import InputError, RefusedError
from docagent.repo import Repo, read_setting_file, scan
from docagent.repo.git import run_git
from tests.support import commit_all, git, write_files

CASES = int(os.environ.get("DOCAGENT_TEST_CASES", 120))


@pytest.fixture(params=["committed", "no commit", "no repository"])
def make(request, tmp_path):
    """Builds a tree in each of the situations that must give the same answer."""

    def build(files):
        root = write_files(tmp_path / "repo", files)
        if request.param == "committed":
            commit_all(root)
        elif request.param != "no repository":
            git(root, "init", "-q")
        return root

    return build


def visible(root):
    return [path for path in Repo(root).files if not path.endswith("ignore")]


def refusal(root, path):
    with pytest.raises(RefusedError) as caught:
        Repo(root).read(path)
    return str(caught.value)


def test_a_nested_ignore_file_rules_only_its_folder(make):
    assert visible(make({"a.py": "", "sub/a.py": "", "sub/.gitignore": "a.py"})) == ["a.py"]


def test_a_negation_cannot_reach_into_an_ignored_folder(make):
    root = make({".gitignore": "build/\n!build/keep.py", "build/keep.py": "", "a.py": ""})
    assert visible(root) == ["a.py"]
    assert refusal(root, "build/keep.py") == "build/keep.py is ignored by git."


def test_rules_after_a_bom_and_malformed_lines_apply(make):
    assert visible(make({".gitignore": "\ufeffa\r\n!\r\nx\\\r\n[z-a]\r\nb\r\n", "a": "", "b": "", "c": ""})) == ["c"]


def test_the_users_excludes_file_applies(make, tmp_path, monkeypatch):
    write_files(
        tmp_path, {"excludes": "mine.py", "config": f"[core]\n\texcludesFile = {tmp_path.as_posix()}/excludes\n"}
    )
    root = make({"mine.py": "", "a.py": ""})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    assert visible(root) == ["a.py"]


def test_a_package_obeys_the_monorepos_rules_and_stays_inside(make):
    files = {".docagentignore": "pkg/b.py", "top.py": "", "pkg/a.py": "", "pkg/b.py": "", "pkg/c.py": ""}
    root = make(files | {".gitignore": "/pkg/c.py"})
    assert visible(root / "pkg") == (["a.py"] if (root / ".git").exists() else ["a.py", "b.py", "c.py"])
    assert "outside" in refusal(root / "pkg", "../top.py")


def test_an_ignored_root_is_a_project_of_its_own(make):
    root = make({".gitignore": "vendor/", "vendor/lib/a.py": "", "vendor/lib/b.py": "", "vendor/lib/.gitignore": "b*"})
    assert visible(root / "vendor/lib") == ["a.py"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_docagentignore_hides_more_and_reveals_nothing(make_repo, encoding):
    files = dict.fromkeys(["a.py", "b.py", ".env", "café/c.py", "sub/d.py"], "")
    rules = "café/\r\n!b.py\r\n!.env\r\n".encode(encoding)
    root = make_repo(files | {".gitignore": "b.py", ".docagentignore": rules, "sub/.docagentignore": "d.py"})
    assert visible(root) == ["a.py"]
    assert ".docagentignore" in refusal(root, "café/c.py")


def test_a_gitignore_that_is_a_link_still_hides(make):
    root = make({"rules": "b.py\n!c.py", ".docagentignore": "!b.py\nc.py", "a.py": "", "b.py": "", "c.py": ""})
    (root / ".gitignore").symlink_to("rules")
    assert visible(root) == ["a.py", "rules"]


def test_without_git_nothing_is_read(make, monkeypatch):
    root = make({"a.py": ""})
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="Install git"):
        visible(root)


def test_a_linked_worktree_obeys_info_exclude(make_repo, tmp_path):
    root = write_files(make_repo({"a.py": "", "b.py": ""}), {".git/info/exclude": "b.py"})
    git(root, "worktree", "add", "-q", tmp_path / "linked")
    assert Repo(tmp_path / "linked").files == Repo(root).files == ("a.py",)


def test_a_tracked_file_that_is_now_ignored_is_hidden_and_reported(make_repo):
    root = write_files(make_repo({"a.py": "", "local.py": "", "gone.py": ""}), {".gitignore": "local.py"})
    (root / "gone.py").unlink()
    assert visible(root) == ["a.py"]
    assert Repo(root).tracked_but_ignored() == ["local.py"]


def test_tracked_only_follows_the_index_being_committed(make_repo, monkeypatch):
    root = write_files(make_repo({"pkg/a.py": ""}), {"pkg/draft.py": "", "pkg/new.py": ""})
    assert Repo(root / "pkg", tracked_only=True).files == ("a.py",)
    shutil.copy(root / ".git/index", root / ".git/next-index")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/next-index")
    git(root, "add", "pkg/new.py")
    assert Repo(root / "pkg", tracked_only=True).files == ("a.py", "new.py")


def test_submodules_and_nested_repositories_obey_both_sets_of_rules(make_repo, tmp_path):
    inner = {"a.py": "", "own.py": "", "x.log": "", ".gitignore": "own.py"}
    root = make_repo({".gitignore": "*.log\nignored/"})
    other = commit_all(write_files(tmp_path / "other", inner))
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", other, "module")
    for name in ("module", "nested", "ignored"):
        commit_all(write_files(root / name, inner))
    assert visible(root) == [".gitmodules", "module/a.py", "nested/a.py"]


def test_a_hooks_variables_do_not_redirect_git(make_repo, tmp_path, monkeypatch):
    root = write_files(make_repo({"a.py": "", "b.py": ""}), {".git/info/exclude": "b.py"})
    other = commit_all(write_files(tmp_path / "other", {"c.py": ""}))
    for name, value in {"GIT_DIR": other / ".git", "GIT_WORK_TREE": other, "GIT_INDEX_FILE": ".git/no.lock"}.items():
        monkeypatch.setenv(name, str(value))
    assert visible(root) == ["a.py"]
    assert run_git(root, "ls-files") == b"a.py\nb.py\n"


def test_another_users_checkout_keeps_its_rules(make_repo, monkeypatch):
    root = write_files(make_repo({"a": "", "b": "", "c": ""}), {".git/info/exclude": "b", ".gitignore": "c"})
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert visible(root) == ["a"]


def test_a_repositorys_git_config_runs_nothing_and_drops_no_rule(make_repo, tmp_path):
    root = write_files(make_repo({"a": "", ".gitignore": "b"}), {"b": ""})
    git(root, "config", "core.fsmonitor", f"touch {tmp_path}/ran")
    git(root, "config", "core.worktree", write_files(tmp_path / "elsewhere", {"b": ""}))
    assert visible(root) == ["a"]
    Repo(root).tracked_but_ignored()
    assert not (tmp_path / "ran").exists()


def test_a_checkout_that_git_cannot_open_keeps_its_rules(tmp_path):
    assert visible(write_files(tmp_path, {".git": "gitdir: ../gone", ".gitignore": "b", "a": "", "b": ""})) == ["a"]


def test_credential_files_are_hidden_and_source_about_them_is_not(tmp_path):
    hidden = [".env", ".ENV.local", "prod.env", ".envrc", ".npmrc", "k/id_rsa", "server.key", "tls.pem", "a.pem.bak"]
    hidden += ["credentials.json", "config/secrets.yml", ".aws/config", "service-account-1.json", "x.tfstate"]
    hidden += ["node_modules/a/i.js", "env/pyvenv.cfg", "env/lib/a.py", "a/__pycache__/a.pyc"]
    shown = ["credentials.py", "secrets.ts", "secrets/store.py", ".env.example", "env.py", "key.py", "id_rsa.pub"]
    shown += ["token.py", "process.env.ts", "cacert.pem", "docs/secrets.md", "docs/auth.txt", "docs/credentials.rst"]
    root = write_files(tmp_path, dict.fromkeys(hidden + shown, ""))
    assert visible(root) == sorted(shown)
    assert refusal(root, ".env") == ".env is a credential file."


def test_docagents_own_pages_are_no_source(make_repo):
    page = "<!-- docagent:begin intro -->\n"
    root = make_repo({"tutorial.md": "", "docs/ja.md": page.encode("utf-16"), "README.md": f"# Name\n{page}"})
    repo = Repo(root)
    assert repo.files == ("README.md",)
    assert repo.exists("docs/ja.md")
    assert "own output" in refusal(root, "tutorial.md")
    (root / "tutorial.md").write_text(page)
    assert Repo(root).state() == repo.state()


@pytest.fixture
def linked(make, tmp_path):
    write_files(tmp_path, {"outside/private.txt": "PRIVATE"})
    private = dict.fromkeys([".env", "local.txt", "build/a.py", "src/local.txt"], "PRIVATE")
    root = make(private | {".gitignore": "local.txt\nbuild/\nshut", "src/a.py": "source"})
    links = {"self": "self", "out": "../outside", "out.txt": tmp_path / "outside/private.txt", "env": ".env"}
    links |= {"local": "local.txt", "built": "build", "broken": "gone", "src/up": "..", "git": ".git", "shut": "src"}
    for name, target in (links | {"a.py": "src/a.py", "lib": "src"}).items():
        (root / name).symlink_to(target)
    return root


def test_a_link_is_visible_only_if_its_target_is(linked):
    repo = Repo(linked)
    assert repo.listing(".") == [".gitignore", "a.py", "lib/", "src/"]
    assert repo.read("a.py") == repo.read("lib/a.py") == "source"
    assert "circular" in refusal(linked, "self")
    assert "out of the repository" in refusal(linked, "out/private.txt")
    assert "hidden" in refusal(linked, "local")
    assert read_setting_file(linked, "a.py") == "source"
    assert read_setting_file(linked, "absent") is None
    for name in ("out.txt", "env", "local"):
        with pytest.raises(RefusedError):
            read_setting_file(linked, name)


def test_no_path_leaves_the_jail(linked):
    rng, repo = random.Random(0), Repo(linked)
    parts = [
        *sorted(path.name for path in linked.iterdir()),
        "..",
        "..",
        ".",
        "",
        "up",
        "a.py",
        "src",
        "outside",
        "private.txt",
        "config",
        "repo",
    ]
    parts += [
        str(linked),
        str(linked.parent),
        "~",
        "C:",
        "\0",
        "\ud800",
        "\udcff",
        "x" * 300,
        ".ENV",
        ".env ",
        "%2e%2e",
    ]
    answers = set()
    for _ in range(CASES * 10):
        path = rng.choice("///\\").join(rng.choices(parts, k=rng.randint(1, 4)))
        try:
            answers.update(repo.listing(path) if repo.is_dir(path) else [repo.read(path)])
        except RefusedError as error:
            assert b"PRIVATE" not in str(error).encode()
    assert answers == {"source", "local.txt\nbuild/\nshut", ".gitignore", "a.py", "lib/", "src/"}


def test_the_copy_holds_only_what_is_visible(linked, tmp_path):
    (linked / "src/a.py").chmod(0o755)
    copy = tmp_path / "copy"
    Repo(linked).copy_to(copy)
    assert sorted(path.name for path in copy.iterdir()) == [".gitignore", "a.py", "lib", "src"]
    assert list((copy / "lib").iterdir()) == [copy / "lib/a.py"]
    assert (copy / "lib").resolve() == copy / "src"
    assert stat.S_IMODE((copy / "src/a.py").stat().st_mode) == 0o755


def test_a_folder_that_becomes_a_link_is_not_followed(make_repo, tmp_path):
    root = make_repo({"src/a.py": ""})
    repo = Repo(root)
    assert repo.files == ("src/a.py",)
    shutil.rmtree(root / "src")
    (root / "src").symlink_to(write_files(tmp_path / "outside", {"a.py": "PRIVATE"}))
    assert Repo(root).files == ()
    with pytest.raises(RefusedError):
        repo.read("src/a.py")


@pytest.mark.parametrize("path", ["src/a.py", "./src//a.py", "src\\a.py", "src/../src/a.py", "{root}/src/a.py"])
def test_a_path_may_be_spelled_in_any_usual_way(tmp_path, path):
    assert Repo(write_files(tmp_path, {"src/a.py": "source"})).read(path.format(root=tmp_path)) == "source"


def test_odd_names_are_kept_and_pipes_are_not(make):
    names = ["-rf", "a b.py", "line\nbreak", '"quoted"', "日本語.py", ":(glob)*", "back\\slash", "$HOME/a"]
    root = make({name: name for name in names})
    write_files(root, {"not\udcfftext": ""})
    os.mkfifo(root / "pipe")
    repo = Repo(root)
    assert [repo.read(path) for path in repo.files] == sorted(names)
    assert refusal(root, "pipe") == "pipe is not a regular file."
    with pytest.raises(RefusedError, match="not a regular file"):
        read_setting_file(root, "pipe")


def test_state_follows_visible_files_only(make_repo):
    root = make_repo({"a.py": "1", "b.py": "", ".gitignore": "*.log"})
    before = Repo(root)
    state = before.state()
    assert Repo(write_files(root, {"x.log": ""})).state() == state
    after = Repo(write_files(root, {"a.py": "22"}))
    assert after.state() != state
    assert (after.stamp("a.py") == before.stamp("a.py"), after.stamp("b.py") == before.stamp("b.py")) == (False, True)


def test_limits_on_nesting_and_file_count(make, monkeypatch):
    root = make({"d/" * 101 + "a": "", "d/" * 100 + "a": "", "a": "", "b": ""})
    assert visible(root) == ["a", "b", "d/" * 100 + "a"]
    assert "100 folders deep" in refusal(root, "d/" * 101 + "a")
    monkeypatch.setattr(scan, "MAX_FILES", 2)
    with pytest.raises(InputError, match="more than 2 files"):
        visible(root)


@pytest.mark.parametrize("place", [".gitignore", "lib/.gitignore", "lib/a/.gitignore", ".git/info/exclude", "../all"])
@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("private.txt\r\n".encode("utf-16"), "UTF-16"),
        (b"*.log\n" + "private.txt\r\n".encode("utf-16-le"), "UTF-16"),
        (b"*.log\rprivate.txt\r", "carriage return"),
    ],
)
def test_an_ignore_file_that_git_cannot_read_stops_the_run(make_repo, place, rules, cause):
    root = make_repo({"lib/a/b/private.txt": "mine"})
    git(root, "config", "core.excludesFile", str(root.parent / "all"))
    (root / place).write_bytes(rules)
    with pytest.raises(InputError, match=cause):
        Repo(root / "lib").read("a/b/private.txt")
