"""Where a name comes from when the code that uses it does not say."""

import re
from difflib import SequenceMatcher
from fnmatch import fnmatch
from functools import cached_property

from docagent.languages.api import Library
from docagent.languages.tables import table
from docagent.languages.typescript.api.files import package_of
from docagent.languages.typescript.api.package import Package
from docagent.languages.typescript.imports import WHOLE, Link

_GLOBALS = """
    AbortController AbortSignal AggregateError Array ArrayBuffer AsyncGenerator AsyncIterable AsyncIterator Awaited
    BigInt Blob Boolean Buffer DataView Date Error Event EventTarget Exclude Extract File Float32Array Float64Array
    FormData Function Generator Headers Infinity Int16Array Int32Array Int8Array Intl Iterable Iterator JSON Map Math
    NaN NonNullable Number Object Omit Parameters Partial Pick Promise PromiseLike Proxy RangeError ReadableStream
    Readonly ReadonlyArray Record ReferenceError Reflect RegExp Request Required Response ReturnType Set String Symbol
    SyntaxError TextDecoder TextEncoder TransformStream TypeError URIError URL URLSearchParams Uint16Array Uint32Array
    Uint8Array WeakMap WeakRef WeakSet WritableStream arguments atob btoa clearInterval clearTimeout console crypto
    decodeURI decodeURIComponent encodeURI encodeURIComponent escape fetch globalThis isFinite isNaN parseFloat
    parseInt performance process queueMicrotask setImmediate setInterval setTimeout structuredClone undefined unescape
"""
_KEYWORDS = """
    any async await bigint boolean catch const default document export false import module never new null number object
    require string symbol this throw true try typeof unknown void window
"""
_NODE_MODULES = """
    assert buffer child_process crypto events fs http http2 https module net os path perf_hooks process querystring
    readline stream string_decoder timers tls tty url util v8 vm worker_threads zlib
"""
_EVERYDAY = """
    add all apply assign at bind call catch clear concat delete end entries error every filter finally find forEach from
    get has includes indexOf join keys length log map match name next parse pop push reduce reject replace resolve set
    shift size slice some sort split stringify test then toString trim value valueOf values write
"""
GLOBALS = frozenset(_GLOBALS.split())
NODE_MODULES = frozenset(_NODE_MODULES.split())
EVERYDAY = frozenset(_EVERYDAY.split())
BUILTINS = GLOBALS | NODE_MODULES | frozenset(_KEYWORDS.split())


def usual_name(specifier: str) -> str:
    """The name that people give a module when they import it: pLimit for "p-limit"."""
    first, *others = re.findall(r"[^\W_]+", specifier.split("/")[-1].removesuffix(".js")) or ["library"]
    return str(first) + "".join(word.capitalize() for word in others)


class Names:
    def __init__(self, library: Library, package: Package) -> None:
        self.library, self.package = library, package
        self.defined = {each.name for each in library.definitions}

    def is_ours(self, specifier: str) -> bool:
        return package_of(specifier) == self.package.name

    def lacks_module(self, specifier: str) -> bool:
        """Whether an import means the library, and names no module that it has or that a build could make."""
        package, wanted = self.package, package_of(specifier)
        if wanted != package.name:
            is_other = wanted in package.declared("dependencies", "devDependencies", "peerDependencies")
            return (
                not is_other
                and abs(len(wanted) - len(package.name)) < 2
                and SequenceMatcher(None, wanted, package.name).ratio() > 0.85
            )
        if any(entry.specifier == specifier for entry in package.entries):
            return False
        path = specifier.removeprefix(f"{package.name}/")
        patterns = [key[2:] for key in table(package.fields.get("exports")) if key.startswith("./")]
        if "exports" in package.fields and not any(fnmatch(path, pattern) for pattern in patterns):
            return True
        return not (
            path in patterns
            or path in package.files.visible
            or package.files.source_of(path)
            or path.startswith("dist/")
        )

    @cached_property
    def exports(self) -> dict[str, Link]:
        """How to import each public name; the main entry's meaning wins."""
        specifiers = {entry.specifier for entry in self.package.entries}
        found: dict[str, Link] = {}
        for definition in self.library.definitions:
            for path in (definition.path, *definition.aliases):
                specifier, _, name = path.rpartition(".")
                if specifier in specifiers and name != "default":
                    is_default = path == definition.path and definition.signature.startswith("export default ")
                    found.setdefault(
                        name, Link(specifier, "default" if is_default else name, definition.kind == "type")
                    )
        return found

    def whole(self, specifier: str) -> Link:
        """The import that gives what `require(specifier)` does."""
        entry = next((entry for entry in self.package.entries if entry.specifier == specifier), None)
        has_default = any(f"{specifier}.default" in each.aliases for each in self.library.definitions)
        return Link(
            specifier, WHOLE if entry and not has_default and not self.package.is_commonjs(entry) else "default"
        )

    def implied(self, name: str) -> Link | None:
        """The import that a reader would supply for a name that a fragment leaves undefined."""
        if name in GLOBALS:
            return None
        if name in self.exports:
            return self.exports[name]
        default = (each for each in self.library.definitions if f"{self.package.name}.default" in each.aliases)
        is_instance = name[:1].islower() and any(each.kind == "class" for each in default)  # `fuse`, of `Fuse`.
        if name.lower() == usual_name(self.package.name).lower() and not is_instance:
            # In another case it may be a class that the library hands on from another package.
            whole = self.whole(self.package.name)
            return whole if whole.name != WHOLE or name == usual_name(self.package.name) else None
        return Link(f"node:{name}", "default") if name in ("assert", "fs", "http", "os", "util") else None
