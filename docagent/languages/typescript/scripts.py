"""Makes each block of a page a module that sees the names of the blocks before it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from docagent.languages.typescript import TYPED_TAGS, UNTYPED_TAGS, imports, syntax
from docagent.languages.typescript.api.files import SCRIPTS, TYPED, package_of
from docagent.languages.typescript.api.names import GLOBALS, Names
from docagent.languages.typescript.claims import claims
from docagent.languages.typescript.imports import Link
from docagent.languages.typescript.syntax import parts
from docagent.page.document import Block, Mark

_COMMONJS = ("require", "module", "exports", "__dirname", "__filename")
_ONLY_TYPES = frozenset({"interface_declaration", "type_alias_declaration", "function_signature"})


@dataclass(frozen=True)
class Script:
    position: int
    block: Block
    root: Node
    is_fragment: bool
    links: dict[str, Link]  # What it imports or requires itself.
    carried: dict[str, Link]  # Imports that earlier blocks made, or that a fragment implies.
    inherited: dict[str, "Script"]  # Names that earlier blocks declared.
    undefined: frozenset[str]
    repeated: dict[str, int]  # Names that the program has already, with the lines that declare them again.

    @property
    def is_typed(self) -> bool:
        return self.block.filename.endswith(TYPED) if self.block.filename else self.block.tag in TYPED_TAGS

    @property
    def suffix(self) -> str:
        has_jsx = self.block.tag.endswith("sx") or any(node.type.startswith("jsx_") for node in syntax.walk(self.root))
        return (".ts" if self.is_typed else ".js") + "x" * has_jsx

    @property
    def specifiers(self) -> list[str]:
        return imports.specifiers(self.block.code) + [link.specifier for link in self.carried.values()]

    @property
    def stands_alone(self) -> bool:
        return not self.inherited and not self.carried

    def link_for(self, name: str) -> Link | None:
        earlier = self.inherited.get(name)
        return self.links.get(name) or self.carried.get(name) or (earlier.links.get(name) if earlier else None)

    def as_step(self) -> dict[str, object]:
        """What the driver runs. Everything added stays on the block's own lines, so that errors name the right one."""
        values = [
            name
            for statement in parts(self.root)
            if syntax.declaration_in(statement).type not in _ONLY_TYPES
            for name in syntax.declared(statement)
        ]
        sharing = [f'__share("{name}", () => {name}, (__value) => eval("{name} = __value"));' for name in values]
        carried = [(name, link) for name, link in self.carried.items() if self.is_typed or not link.type_only]
        code = "\n" * self.root.start_point[0] + re.sub(
            r"^#!", "//", syntax.edited(self.root, list(_value_checks(self.root)))
        )
        is_loose = self.is_fragment or self.is_typed
        outer = [*self.inherited, *(_COMMONJS if self.is_fragment or self.block.tag in ("cjs", "cts") else ())]
        return {
            "kind": "script",
            "file": f".block{self.position}{self.suffix}",
            "module": f".block{self.position}{'.loose' * is_loose}.mjs",
            "code": "".join(imports.import_lines(carried) + sharing) + code,
            "flags": [f"--loader={self.suffix[1:]}", *(f"--define:{name}=__page.{name}" for name in outer)],
        }


def is_script(block: Block) -> bool:
    return block.filename.endswith(SCRIPTS) if block.filename else block.tag in TYPED_TAGS + UNTYPED_TAGS


def scripts_of(blocks: Sequence[Block], names: Names, fragments: Collection[int] = ()) -> dict[int, Script]:
    scripts = {}
    scope: dict[str, Link | Script] = {}
    for position, block in enumerate(blocks):
        if Mark.FRESH in block.marks:
            scope = {}
        if is_script(block):
            script = _script(position, block, {} if block.filename else scope, names, position in fragments)
            scripts[position] = script
            if script.repeated and script.stands_alone and not script.is_fragment:
                scope = {}  # A reader can only run it in place of what they had.
            for statement in [] if block.filename else parts(script.root):
                if syntax.declaration_in(statement).type != "function_signature":
                    scope |= imports.imported(statement) | dict.fromkeys(syntax.declared(statement), script)
    return scripts


def _script(position: int, block: Block, scope: dict[str, Link | Script], names: Names, is_fragment: bool) -> Script:
    root = syntax.parse(block.code)
    links: dict[str, Link] = {}
    for statement in parts(root):
        links |= imports.imported(statement) | imports.requirements(statement)
    sources = {
        name: _source_of(name, scope, names) if is_fragment else scope.get(name)
        for name in sorted(syntax.free_names(root) - links.keys())
    }
    carried = {name: source for name, source in sources.items() if isinstance(source, Link)}
    inherited = {name: source for name, source in sources.items() if isinstance(source, Script)}
    undefined = frozenset(name for name, source in sources.items() if not source) - GLOBALS - set(_COMMONJS)
    # tsx accepts an import twice, and Node does not.
    repeated = {
        name: syntax.first_line(statement)
        for statement in parts(root)
        for name in (*syntax.declared(statement), *(() if block.tag in TYPED_TAGS else imports.imported(statement)))
        if name in scope and statement.type != "variable_declaration"
    }
    return Script(position, block, root, is_fragment, links, carried, inherited, undefined, repeated)


def _source_of(name: str, scope: dict[str, Link | Script], names: Names) -> Link | Script | None:
    """People show several ways to import a name, not all of which work here; after any of them it is the library's."""
    source = scope.get(name)
    link = source.links.get(name) if isinstance(source, Script) else source
    is_other = link and package_of(link.specifier.removeprefix("node:")) not in ("", names.package.name)
    is_own = source and (not link or link.specifier.startswith("."))
    is_renamed = link and link.name not in (name, "default", imports.WHOLE)
    return source if is_other or is_own or is_renamed else names.implied(name) or source


def _value_checks(root: Node) -> Iterator[tuple[int, int, str]]:
    for claim in claims(root):
        if claim.literal and claim.statement.parent == root:
            value, literal = claim.value, claim.literal.replace("\n", " ")
            yield value.start_byte, value.start_byte, f"__claim({syntax.first_line(value)}, {literal}, ("
            yield value.end_byte, value.end_byte, "))"
