"""Turns the sandbox's copy of the repository into a package that Node can load."""

import json
import os
import posixpath
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from docagent.errors import BrokenLibraryError
from docagent.languages.siblings import from_root
from docagent.languages.tables import table
from docagent.languages.typescript.api.files import DECLARED, SCRIPTS, TYPED, Files, is_test, package_of, stem, targets
from docagent.languages.typescript.api.package import REQUIRED_FILE, Package
from docagent.languages.typescript.api.tsconfig import TSCONFIG
from docagent.sandbox import Sandbox

_BUILT = ".built"
# Source that is published as CommonJS too may use its globals.
_COMMONJS_GLOBALS = (
    'import { createRequire as __createRequire } from "node:module";const require = __createRequire(import.meta.url);'
)
_LONE_DEFAULT = (
    'if (Object.keys(module.exports).join() === "default")'
    "module.exports = Object.assign(module.exports.default, module.exports);"
)
_IMPORT_WITHOUT_ENDING = re.compile(rb"""((?:\bfrom |\bimport\()['"])(\.[^'"\n]*)(?<!\.[jt]s)(?=['"])""")
_OUTSIDE_IMPORT = re.compile(r'(?m)^import (?:([\w$]+),? )?(?:\{([\w\s,$]+)\} )?from ("(?!\.|node:)[^"]+");$')
_DEEP_IMPORT = re.compile(r'(?m)^(?:import|export) .*?"((?:@[\w.-]+/)?\w[\w.-]*/[\w./-]+)(?=";$)')
# esbuild keeps an `export * from "package"` only if it stands in the entry file itself.
_HANDED_ON = re.compile(r'(?m)^import \* as \w+_star\d* from ("[^"]+");$')
_FLAGS = (
    *("--bundle", "--keep-names", "--packages=external", "--platform=node", "--target=node20"),
    *("--sourcemap", "--sources-content=false", "--log-level=error"),
)
# Projects have their bundler fill these in.
_BUILD_CONSTANTS = {"__DEV__": True, "__PROD__": False, "__TEST__": False, "__BROWSER__": False}
_AS_MODULES = ("--format=esm", "--splitting", "--out-extension:.js=.mjs", f"--banner:js={_COMMONJS_GLOBALS}")
_AS_COMMONJS = ("--format=cjs", "--out-extension:.js=.cjs", f"--footer:js={_LONE_DEFAULT}")


def publish(package: Package, copy: Path, sandbox: Sandbox, esbuild: Path | None) -> dict[str, Path]:
    """Bundles what Node cannot load as it stands, and points package.json there. Returns the package's commands.

    Without `esbuild`, it only lets a type checker find the source.
    """
    bundles = _unbuilt(package) if esbuild else {}
    if esbuild and bundles:
        if package.class_options:
            _write(copy / TSCONFIG, json.dumps(package.tsconfig))
        points = [f"{name}={copy / source}" for source, name in bundles.items()]
        constants = _BUILD_CONSTANTS | {"__VERSION__": str(package.fields.get("version", ""))}
        points += [f"--define:{name}={json.dumps(value)}" for name, value in constants.items()]
        with ThreadPoolExecutor(2) as pool:
            # Source with a top-level await has no CommonJS form, so only the first must succeed.
            failure, _ = pool.map(
                lambda flags: _bundle(sandbox, copy, [esbuild, *points, *flags]), (_AS_MODULES, _AS_COMMONJS)
            )
        if failure:
            error = re.search(r"\[ERROR\] (.*)(?:\s+\S*?library/(\S+?):(\d+):)?", failure)
            what, file, line = error.groups("") if error else (failure.strip(), "", "")
            file = from_root(file)
            where = f" in {file}:{line}" if file else ""
            message = f"{package.name} does not build: {what}{where}\nFix that, or pass --no-run."
            raise BrokenLibraryError(message, file, int(line or 0))
    if bundles and package.fields.get("type") == "module":
        _spell_out_imports(package.files, copy)
    elif bundles:
        for bundle in (copy / _BUILT).glob("*.mjs"):
            text = _DEEP_IMPORT.sub(partial(_as_require_would, sandbox), bundle.read_text(encoding="utf-8"))
            _write(bundle, _OUTSIDE_IMPORT.sub(_as_a_bundler_would, text))
    exports: dict[str, object] = {}
    for entry in package.entries:
        stem = f"./{_BUILT}/{bundles.get(entry.source)}"
        code = {"import": f"{stem}.mjs", "require": f"{stem}.cjs"} if entry.source in bundles else {}
        if code and entry.wrapper:
            code["require"] = f"{stem}.wrapper.cjs"
            wrapper = (copy / entry.wrapper).read_text(encoding="utf-8", errors="replace")
            _write(copy / code["require"], REQUIRED_FILE.sub(f'require("./{bundles[entry.source]}.cjs")', wrapper))
        files = {"types": f"./{entry.types or entry.source}", **code, "default": f"./{entry.source}"}
        exports["." + entry.specifier.removeprefix(package.name)] = files
    fields = package.fields
    if not all(entry.published for entry in package.entries):
        deep = {"./package.json": "./package.json"} if "exports" in fields else {"./*": "./*"}
        subpaths = table(fields, "exports").items()
        data = {key: value for key, value in subpaths if key.startswith("./") and _is_data(value)}
        fields = fields | {"exports": data | exports | deep}
    _write(copy / "package.json", json.dumps(fields))  # The copy lacks one that git's rules ignore.
    return {
        name: copy / (f"{_BUILT}/{bundles[source]}.mjs" if source in bundles else source)
        for name, source in package.commands.items()
    }


def _is_data(export: object) -> bool:
    return not any(path.endswith(SCRIPTS) for path in targets(export))


def _as_require_would(sandbox: Sandbox, found: re.Match[str]) -> str:
    """A library that is published as CommonJS may name a file in another package without its ending."""
    modules = sandbox.tools / "node_modules"
    manifest = modules / package_of(found[1]) / "package.json"
    endings = (".js", "/index.js") if manifest.is_file() and b'"exports"' not in manifest.read_bytes() else ()
    return found[0] + next((each for each in endings if (modules / f"{found[1]}{each}").is_file()), "")


def _as_a_bundler_would(found: re.Match[str]) -> str:
    """Node sees only some names of a CommonJS package, and a library that is published as CommonJS uses any."""
    module, names = f"__module{found.start()}", (found[2] or "").replace(" as ", ": ")
    members = f"{{ __proto__: Object({module}.default), ...{module} }}"  # Spreading would miss those not enumerable.
    code = f"import * as {module} from {found[3]}; var {{{names}}} = {members};"
    default = f"({module}.default?.__esModule && {module}.default.default) || {module}.default"
    return f"{code} var {found[1]} = {default};" if found[1] else code


def _spell_out_imports(files: Files, library: Path) -> None:
    """The source stands in for built declarations, and a reader's `nodenext` follows only imports with an ending."""

    def with_ending(found: re.Match[bytes]) -> bytes:
        target = files.imported(found[2].decode(errors="replace"), file)
        if not target or not target.endswith((".ts", ".tsx")):
            return found[0]
        path = posixpath.relpath(stem(target), posixpath.dirname(file) or ".")
        return found[1] + f"./{path}.js".encode()

    for file in files.visible:
        if file.endswith(TYPED) and not is_test(file) and (library / file).is_file():
            source = (library / file).read_bytes()
            if (spelt := _IMPORT_WITHOUT_ENDING.sub(with_ending, source)) != source:
                (library / file).unlink()
                (library / file).write_bytes(spelt)


def _unbuilt(package: Package) -> dict[str, str]:
    """Source files that need bundling, each with the name of its bundle."""
    sources = [entry.source for entry in package.entries if not entry.published and not package.is_commonjs(entry)]
    sources += [source for source in package.commands.values() if sources or source.endswith(TYPED)]
    return {source: f"entry{number}" for number, source in enumerate(sources) if not source.endswith(DECLARED)}


def _bundle(sandbox: Sandbox, copy: Path, argv: list[str | Path]) -> str:
    """What went wrong, or ""."""
    out = sandbox.scratch()
    done = sandbox.run([*argv, *_FLAGS, f"--outdir={out}"], cwd=out)
    way_back = Path(os.path.relpath(copy, out)).as_posix()
    for file in out.glob("*.[cm]js*"):
        text = sandbox.read(file) or ""
        if file.suffix == ".mjs" and file.name.startswith("entry"):
            text += "".join(f"export * from {module};\n" for module in _HANDED_ON.findall(text))
        _write(copy / _BUILT / file.name, text.replace(way_back, "..") if file.suffix == ".map" else text)
    return (done.stopped or done.output or "esbuild failed") if done.exit_code else ""


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(text, encoding="utf-8")
