"""Compiled files for the copy. It is read-only, so without them every launch would compile the library again."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from docagent import cache
from docagent.languages.python.environment.interpreters import Interpreter
from docagent.repo import Repo
from docagent.sandbox import Sandbox

# Compiling runs none of the library's code, so the library cannot plant anything in the cache.
_COMPILE = """
import json, py_compile, sys, time
for digest, source in json.load(sys.stdin).items():
    try:
        py_compile.compile(source, digest, doraise=True, invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH)
    except Exception:
        open(digest, "wb").close()
    if time.process_time() > 2:  # A huge library is finished by later runs.
        break
"""


def supply(repo: Repo, sources: Sequence[str], interpreter: Interpreter, sandbox: Sandbox) -> None:
    name = "python{}{}-bytecode".format(*interpreter.version)
    digests = _digests(sandbox.library, sources)
    known: dict[str, bytes] = cache.load(repo.root, name, interpreter) or {}
    if new := {digest: str(path) for path, digest in digests.items() if digest not in known}:
        known = {digest: known[digest] for digest in digests.values() if digest in known}
        known |= _compile(new, interpreter, sandbox)
        cache.store(repo.root, name, known, interpreter)
    suffix = ".cpython-{}{}.pyc".format(*interpreter.version)
    for path, digest in digests.items():
        if known.get(digest):
            with suppress(OSError):
                (path.parent / "__pycache__").mkdir(exist_ok=True)
                partial = path.parent / "__pycache__" / digest
                partial.write_bytes(known[digest])
                partial.replace(partial.with_name(path.stem + suffix))  # The library may be importing just now.


def _digests(copy: Path, sources: Sequence[str]) -> dict[Path, str]:
    """Shallow files first, as the likeliest to be imported."""
    digests = {}
    for source in sorted(sources, key=lambda source: source.count("/")):
        if source.endswith(".py"):
            with suppress(OSError):
                digests[copy / source] = hashlib.sha256((copy / source).read_bytes()).hexdigest()
    return digests


def _compile(sources: dict[str, str], interpreter: Interpreter, sandbox: Sandbox) -> dict[str, bytes]:
    folder = sandbox.scratch()
    sandbox.run([interpreter.executable, "-I", "-S", "-c", _COMPILE], cwd=folder, stdin=json.dumps(sources))
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.name in sources}
