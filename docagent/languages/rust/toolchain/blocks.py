"""Compiles a page's blocks with rustc alone, against crates that are built already."""

import re
from collections.abc import Iterator, Sequence

from docagent.languages.compiled import PROGRAM, Compiled, Programs, compile_each, leaned_on
from docagent.languages.facts import Source
from docagent.languages.rust import rustdoc
from docagent.languages.rust.api.manifest import FILE, FOR_BUILDING
from docagent.languages.rust.toolchain import manifests
from docagent.languages.rust.toolchain.builds import Build, Builder
from docagent.languages.rust.toolchain.manifests import Wanted
from docagent.languages.rust.toolchain.reports import traits_to_import
from docagent.languages.tables import strings, table
from docagent.sandbox import Sandbox

# Features that ask for another compiler or platform, or take something away.
_UNUSUAL = re.compile(r"^_|nightly|unstable|simd|speciali[sz]|rustc|wasm|bench|fuzz|^docs?(?:rs|.cfg)?$|^no[-_]|level")
_ITEM = re.compile(
    r"(?:\s*#\[.*\])*\s*(?:pub\S* )?(?:async |unsafe )?(?:fn|struct|enum|trait|impl|type|const|static|mod)\b"
)
# What Cargo tells the compiler, which macros such as clap's read.
_PACKAGE_VARIABLES = {
    **dict.fromkeys(("CARGO_PKG_NAME", "CARGO_CRATE_NAME", "CARGO_BIN_NAME"), PROGRAM),
    **dict.fromkeys(("CARGO_PKG_AUTHORS", "CARGO_PKG_DESCRIPTION"), ""),
    "CARGO_PKG_VERSION": "0.1.0",
    "CARGO_MANIFEST_DIR": ".",
}


class Blocks:
    def __init__(self, builder: Builder, sandbox: Sandbox) -> None:
        self._builder, self._programs = builder, Programs(sandbox)

    def compiled(self, sources: Sequence[Source], wanted: tuple[Wanted, ...]) -> dict[int, Compiled]:
        """By `Source.index`. A file that is only saved gets no program. Errors name a block by its `Source.name`."""
        build = self._builder.build(wanted)
        found = compile_each(sources, lambda source: self._compile(source, "", build))
        for position, source in enumerate(sources):
            if not (source.is_persons and found[source.index].errors):
                continue
            earlier = [each for each in sources[:position] if each.program == source.program]
            given = _taken_for_granted(source, earlier, {index for index in found if not found[index].errors})
            for fuller, extra in self._attempts(sources, wanted, given):
                found[source.index] = self._compile(source, extra, fuller)
                if imports := traits_to_import(found[source.index].errors):
                    found[source.index] = self._compile(source, extra + imports, fuller)
                if not found[source.index].errors:
                    break
        return found

    def _attempts(self, page: Sequence[Source], wanted: tuple[Wanted, ...], given: str) -> Iterator[tuple[Build, str]]:
        """With more and more of what people leave to be understood."""
        crate = self._builder.crate
        # The compiler knows the library's traits only once the crate is named.
        given += f"\nmod _library {{ extern crate {crate.module}; }}" if crate.has(crate.root_file) else ""
        yield self._builder.build(wanted), given
        for fuller in self._as_for_doc_tests(page, wanted):
            yield from ((fuller, ""), (fuller, given))

    def _as_for_doc_tests(self, page: Sequence[Source], wanted: tuple[Wanted, ...]) -> Iterator[Build]:
        """One build, if it can be made, with the library's features on and its other crates at hand."""
        crate, words = self._builder.crate, set(re.findall(r"\w+", "".join(each.text for each in page)))
        others = [
            manifests.wanted_by(each, fields)
            for each in crate.dependencies
            if each.section != FOR_BUILDING and "package" not in each.fields
            if each.module in words or each.name in crate.always_needs
            if (fields := manifests.plain_fields(crate, each))
        ]
        # Libraries need only serde's traits, but their users derive them.
        others += [Wanted("serde", "*", frozenset({"derive"})) for each in others if each.name == "serde" in words]
        usual = {name for name in crate.features if not any(map(_UNUSUAL.search, crate.enabled_by([name])))}
        documented = usual.intersection(strings(table(crate.package, "metadata", "docs", "rs").get("features")))
        for features in (usual, documented, usual & words, set()):  # Some features exclude each other.
            fuller = manifests.merged([*wanted, *others, Wanted(crate.name, "*", frozenset(features))])
            if build := self._builder.build_if_possible(fuller):
                yield build
                return

    def _compile(self, source: Source, given: str, build: Build) -> Compiled:
        own_edition = max(str(self._builder.crate.package.get("edition", "")), "2018")  # 2015 needs `extern crate`.
        asked = (each.removeprefix("edition") for each in source.options if re.fullmatch(r"edition\d{4}", each))
        flags = ["--edition", next(asked, own_edition) if source.is_persons else self._builder.compiler.edition]
        files = rustdoc.program(source.text, given) if source.is_persons else {rustdoc.BLOCK: source.text}
        if source.program is None:
            files, flags = {rustdoc.BLOCK: source.text}, [*flags, "--test", "--emit=metadata"]
        elif rustdoc.has_tests(source.text):
            flags.append("--test")
        if source.is_persons:  # As in a doc test, its `cfg` asks about the library's features.
            flags += [f'--cfg=feature="{name}"' for name in build.features]
        flags += [f"--remap-path-prefix={rustdoc.BLOCK}={source.name}", "--cap-lints=allow", "-Cstrip=debuginfo"]
        compiler = self._builder.compiler
        argv = [str(compiler.home / "bin" / "rustc"), next(iter(files)), f"--crate-name={PROGRAM}", "-o", PROGRAM]
        env = compiler.env | _PACKAGE_VARIABLES
        return self._programs.compiled({FILE: build.manifest, **files}, [*argv, *flags, *build.flags], env)


def _taken_for_granted(source: Source, earlier: Sequence[Source], sound: set[int]) -> str:
    """The imports that the gate supplies, and the imports and items of earlier blocks. Variables are not carried on."""
    items = leaned_on(source, earlier, _ITEM)
    own = {name for each in (*source.statements, *items) for name in each.defines}
    needed = {name for each in (*source.statements, *items) for name in each.uses}
    imports = {each.name: each.source for each in source.supplied}
    for block in reversed(earlier):
        for one in (*block.supplied, *(one for each in block.statements for one in each.imports)):
            # A trait or a glob is needed without being named.
            if one.name in needed or (block.index in sound and one.path != one.name):
                imports.setdefault(one.name or one.source, one.source)
    return "\n".join([*(line for name, line in imports.items() if name not in own), *(each.source for each in items)])
