"""Random trees and ignore files, against real git's answer."""

import os
import random
import shutil
import subprocess

import pytest

from docagent.repo import Repo
from tests.support import git, write_files

CASES = int(os.environ.get("DOCAGENT_TEST_CASES", 60))
FOLDERS = ["a", "b", "ab", "build", "a b", "é", "[a]"]
FILES = [
    "a",
    "b.py",
    "a.py",
    "ab.txt",
    "1.txt",
    "A.py",
    "é",
    "#a",
    "!a",
    "a ",
    " a",
    "a*",
    "]",
    "-",
    "a\\",
    ".a",
    "a\t",
]
GLOBS = [
    *("*", "*", "**", "**", "***", "*.py", "*.*", "a*", "*b", "?", "??", "?.py", "a*b", "*a**", ".", "..", ""),
    *("[ab]", "[!a]", "[^a]*", "[a-c].py", "[z-a]", "[a-]", "[]]", "[!]]", "[a", "[]", "[\\]a]", "[+-0]", "[é]?"),
    *("[[:digit:]].txt", "[[:alpha:][:punct:]]", "[![:upper:]].py", "[[:no:]]", "[[:a]", "a[/]a", "a[!x]a", "[a-b-z]"),
    *("\\#a", "\\!a", "a\\ ", "a\\*", "a\\\\", "\\[a]", "\\a", "a\\/a"),
]


def random_rule(rng):
    segments = [rng.choice(rng.choice([GLOBS, GLOBS, FOLDERS, FILES])) for _ in range(rng.choice([1, 1, 1, 2, 2, 3]))]
    start = rng.choice(["", "", "", "", "!", "!", "/", "!/"])
    return start + "/".join(segments) + rng.choice(["", "", "", "", "", "/", "/", " ", "/ ", "\\"])


def random_ignore_file(rng):
    ending = rng.choice(["\n", "\n", "\r\n"])
    rules = ending.join(random_rule(rng) for _ in range(rng.randint(1, 7)))
    return rng.choice(["", "", "", "\ufeff"]) + rules + rng.choice([ending, ""])


def random_tree(rng):
    folders = [""]
    for _ in range(rng.randint(2, 7)):
        folders.append(f"{rng.choice(folders)}{rng.choice(FOLDERS)}/")
    paths = {rng.choice(folders) + rng.choice(FILES) for _ in range(25)}
    files = {path: "" for path in sorted(paths) if f"{path}/" not in folders}
    return files | {f"{folder}.gitignore": random_ignore_file(rng) for folder in ["", *rng.sample(folders, 2)]}


def others(paths):
    return [path for path in paths if not path.endswith("ignore")]


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot hold these names")
def test_visible_files_are_gits_in_a_repository_and_outside_one(tmp_path):
    root, parked = tmp_path / "tree", tmp_path / "parked"
    git(tmp_path, "init", "-q", "--template=", "tree")
    (root / ".git").rename(parked)
    hidden = 0
    for seed in range(CASES):
        files = random_tree(random.Random(seed))
        write_files(root, files)
        outside = Repo(root).files
        parked.rename(root / ".git")
        listed = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=root)
        expected = tuple(sorted(listed.decode().split("\0")[:-1]))
        rules = {path: text for path, text in files.items() if text}
        assert Repo(root).files == expected, (seed, rules)
        assert outside == expected, (seed, rules)
        shutil.move(root / ".git", parked)
        for name in (name for name in files if name.endswith(".gitignore")):
            (root / name).rename(root / name.replace(".gitignore", ".docagentignore"))
        assert others(Repo(root).files) == others(expected), (seed, rules)
        hidden += len(files) - len(expected)
        shutil.rmtree(root)
    assert CASES * 2 < hidden < CASES * 20
