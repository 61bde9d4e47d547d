"""What is measured. Each section takes one library's bench and yields rows."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from benchmarks.bench import DOCAGENT, Bench
from benchmarks.docs import doctests, pages, rich
from benchmarks.libraries import commit_all
from benchmarks.measure import Row, Timing, faster, median, memory, slower
from benchmarks.peers import READING_BUDGET
from benchmarks.reading import score, taught_names
from tests.scripted import ScriptedModel, call
from tests.support import PROJECT

_SCALE = 10


def start(bench: Bench) -> Iterator[Row]:
    yield slower("--help", bench.warm([DOCAGENT, "--help"]), "cog --check", bench.warm(bench.cog_check), 3)


def plan(bench: Bench) -> Iterator[Row]:
    ours = bench.cold_and_warm([DOCAGENT, "plan"])
    for name, (cold, warm) in bench.readers.items():
        yield Row(name, f"cold {cold}; warm {warm}")
    for index, target in enumerate((6, 30) if bench.library.large else (2, 5)):
        theirs, name = min((timings[index], name) for name, timings in bench.readers.items())
        yield faster(("plan, cold", "plan, warm")[index], ours[index], name, theirs, target)
    yield faster("plan, cold", ours[0], "repomix, only packing", bench.pack)
    yield memory("plan, peak memory", ours[0], 300)


def refresh(bench: Bench) -> Iterator[Row]:
    """The README has sections of four kinds, and nothing has changed since they were filled."""
    root = bench.copy("marked")
    readme = next((path for path in root.iterdir() if path.name.lower() == "readme.md"), root / "README.md")
    with readme.open("a", encoding="utf-8") as file:
        for kind in ("install", "quickstart", "api", "structure"):
            file.write(f"\n<!-- docagent:begin {kind} -->\n<!-- docagent:end -->\n")
    yield Row("refresh, first fill", str(bench.run([DOCAGENT, "refresh"], root)))
    idle, cog = bench.warm([DOCAGENT, "refresh"], root), bench.warm(bench.cog_check)
    yield slower("refresh, idle", idle, "cog --check", cog, 8 if bench.library.large else 4)

    hooks = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    ours = next(hook for hook in hooks if hook["id"] == "docagent-readme")
    theirs = ours | {"id": "cog", "entry": shlex.join(map(str, bench.cog_check)), "args": []}
    local = [hook | {"language": "system"} for hook in (ours, theirs)]  # Installing a hook is not part of a commit.
    (root / ".pre-commit-config.yaml").write_text(yaml.safe_dump({"repos": [{"repo": "local", "hooks": local}]}))
    commit_all(root)
    idle, cog = (bench.warm([sys.executable, "-m", "pre_commit", "run", hook["id"]], root) for hook in local)
    yield slower("pre-commit hook, idle", idle, "cog as a hook", cog)


def tutorial(bench: Bench) -> Iterator[Row]:
    page = bench.page
    offline = bench.first_tutorial(lambda: bench.run([DOCAGENT, "tutorial", "--offline"]))
    steps = re.search(r"Steps +(\d+)", offline.output)[1]
    yield slower(
        f"tutorial, offline, {steps} steps", offline, "repomix", bench.pack, None if bench.library.large else 8
    )

    def reply(request: dict[str, Any]) -> object:
        has_written = any(message["role"] == "assistant" for message in request["messages"])
        return "Done." if has_written else call("write_file", path="tutorial.md", content=page)

    with ScriptedModel(reply) as model:
        agent = bench.first_tutorial(lambda: bench.run([DOCAGENT, "tutorial"], env=model.env))
    yield slower("tutorial, instant model", agent, "repomix", bench.pack, None if bench.library.large else 3)
    yield Row("log", str(bench.warm([DOCAGENT, "log"])))


def check(bench: Bench) -> Iterator[Row]:
    root = bench.copy("checked")
    (root / "guide.md").write_text(bench.page, encoding="utf-8")
    command = [DOCAGENT, "check", "guide.md"]

    def after_a_change() -> Timing:
        next((root / bench.library.source).glob("*.[pt][ys]")).touch()
        return bench.run(command, root)

    yield Row("check, a tutorial, unchanged", str(bench.warm(command, root)))
    yield Row("check, after a change", str(median(after_a_change, bench.repeats)))
    yield Row("init", str(bench.run([DOCAGENT, "init"], root)))


def fix(bench: Bench) -> Iterator[Row]:
    """A commit renames the longest of the taught names that a tutorial calls, and `fix` follows it with no model."""
    root = bench.copy("fixed")
    taught = json.loads(bench.run([DOCAGENT, "plan", "--json"], root).output)["taught"]
    names = [name for each in taught if f"{(name := each['path'].rpartition('.')[2])}(" in bench.page]
    (root / "guide.md").write_text(bench.page, encoding="utf-8")
    commit_all(root)
    for file in (root / bench.library.source).rglob("*.[pt][ys]"):
        file.write_text(re.sub(rf"\b{max(names, key=len)}\b", "renamed", file.read_text("utf-8")), "utf-8")
    commit_all(root)

    def once() -> Timing:
        (root / "guide.md").write_text(bench.page, encoding="utf-8")
        return bench.run([DOCAGENT, "fix", "--offline", "guide.md"], root, statuses=(0, 1))

    timing = median(once, bench.repeats)
    yield Row("fix, a rename", f"{timing}; {timing.output.count('is now')} places mended")


def mcp(bench: Bench) -> Iterator[Row]:
    page = bench.scratch / "page.md"
    page.write_text(bench.page, encoding="utf-8")
    client = (sys.executable, "-P", Path(__file__).with_name("mcp_client.py"), page, DOCAGENT, "mcp", bench.root)
    for what, seconds in json.loads(bench.first_tutorial(lambda: bench.run(client)).output).items():
        yield Row(f"mcp {what}", f"{seconds:.3f} s")


def reading(bench: Bench) -> Iterator[Row]:
    if not bench.library.tutorial:
        return
    taught = taught_names(bench.library)
    ours = bench.run([DOCAGENT, "plan", "--budget", str(READING_BUDGET), "--print"])
    for name, timing in {"docagent": ours, "aider's repo map": bench.readers["aider's repo map"][0]}.items():
        signature, explained = score(taught, timing.output)
        yield Row(f"reading, {name}", f"of {len(taught)} names: signature {signature:.2f}, explained {explained:.2f}")


def scale(bench: Bench) -> Iterator[Row]:
    """The package and every other top-level folder, ten times over, each copy importing itself."""
    root = bench.copy("scaled")
    source = root / bench.library.source
    others = [path for path in root.glob("[!.]*") if path.is_dir() and not source.is_relative_to(path)]
    for number in range(1, _SCALE):
        for folder in (source, *others):
            for file in shutil.copytree(folder, folder.with_name(f"{folder.name}{number}")).rglob("*.py"):
                file.write_bytes(file.read_bytes().replace(source.name.encode(), f"{source.name}{number}".encode()))
    commit_all(root)
    count = sum(path.is_file() and ".git" not in path.parts for path in root.rglob("*"))
    ours, base = bench.cold_and_warm([DOCAGENT, "plan"], root), bench.cold_and_warm([DOCAGENT, "plan"])
    for state, scaled, plain in zip(("cold", "warm"), ours, base, strict=True):
        yield slower(f"plan, {count:,} files, {state}", scaled, "the library itself", plain, 12)
    yield memory(f"plan, {count:,} files, memory", ours[0], 1000)


SECTIONS = {
    each.__name__: each
    for each in (start, plan, refresh, tutorial, check, fix, mcp, doctests, pages, rich, reading, scale)
}
ONCE = ("start", "rich", "scale")
"""These run on one of the chosen libraries only: the first large one, if there is any."""
