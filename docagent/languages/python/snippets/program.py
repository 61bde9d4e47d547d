"""Makes a fragment stand alone, by adding the imports and the earlier statements that it depends on."""

import ast
import builtins
import re
import symtable
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from docagent.languages.python.snippets.imports import Import, Importer, imports_in, render
from docagent.languages.python.snippets.source import Source, UnfitError, dotted, first_line, is_print, last_line

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ALWAYS_THERE = {*dir(builtins)} - {"_"}
_PRIVATE = re.compile(r"(?<!self)(?<!cls)\._(?!_|asdict|replace|fields)\w")
_TOOL_COMMENT = re.compile(r"[ \t]*# *(?:noqa|type:|pragma|pylint:|pyright:|ty:|doctest:|fmt:|nosec|TODO|FIXME|XXX).*")


@dataclass(frozen=True, eq=False)
class Statement:
    """A top-level statement, with the comments above it."""

    node: ast.stmt
    text: str
    spaced: bool  # A blank line precedes it.

    @cached_property
    def binds(self) -> set[str]:
        if isinstance(self.node, _DEFINITIONS):
            return {self.node.name}
        return {each.get_name() for each in self._symbols.get_symbols() if each.is_assigned() or each.is_imported()}

    @cached_property
    def needs(self) -> set[str]:
        needed = set(_globals_read(self._symbols))
        if isinstance(self.node, ast.AugAssign):
            return needed | self.binds
        return needed if isinstance(self.node, ast.Assign) else needed - self.binds

    @cached_property
    def changes(self) -> set[str]:
        """Names whose objects it may alter in place: `cart.add(x)`, `cart.size = 2`, `@app.route(...)`."""
        return {dotted(target).partition(".")[0] for target in _altered(self.node) if not isinstance(target, ast.Name)}

    @property
    def awaits(self) -> bool:
        waiting = ast.Await | ast.AsyncWith | ast.AsyncFor
        may_wait = not isinstance(self.node, _DEFINITIONS) and ("await " in self.text or "async " in self.text)
        return may_wait and any(isinstance(n, waiting) for n in ast.walk(self.node))

    @cached_property
    def _symbols(self) -> symtable.SymbolTable:
        text = self.text
        if "await" in text or "async" in text:
            text = re.sub(r"\b(await|async) ", "", text)
        try:
            with warnings.catch_warnings(action="ignore"):
                return symtable.symtable(text, "", "exec")
        except SyntaxError as error:
            raise UnfitError from error


@dataclass(frozen=True)
class Program:
    imports: tuple[Import, ...] = ()
    statements: tuple[Statement, ...] = ()

    @classmethod
    def of(cls, source: Source) -> "Program":
        statements, previous = [], 0
        for node in source.tree.body:
            above = source.lines[previous : first_line(node) - 1]
            own = source.lines[first_line(node) - 1 : last_line(node)]
            if node.col_offset or source.rest_of_line(node).lstrip().startswith(";"):
                own = [source.segment(node)]
            if not isinstance(node, ast.Import | ast.ImportFrom):
                text = "\n".join(above + own).lstrip()
                statements.append(Statement(node, text, spaced=not previous or not all(map(str.strip, above))))
            previous = last_line(node)
        return cls(tuple(imports_in(source.tree.body)), tuple(statements))

    def __add__(self, later: "Program") -> "Program":
        return Program(self.imports + later.imports, self.statements + later.statements)

    @property
    def free_names(self) -> set[str]:
        return _free_names(self.statements)

    def standalone(self, context: "Program", importer: Importer, *, extras: bool = False) -> str:
        """The text of this program, with whatever it needs from the code that came before it."""
        written = context.imports + self.imports
        statements = _with_dependencies(self.statements, context.statements, self.imports, written)
        code = _joined(statements)
        names = _free_names(statements)
        imports = [found for name in names for found in _imports_for(name, code, written, importer)]
        imports = [importer.public(each, extras=extras) for each in imports]
        if _PRIVATE.search(code) or not any(each.package in importer.packages for each in imports):
            raise UnfitError
        for each in sorted(set(imports) - set(self.imports)):
            if each.name and not each.alias and Import(each.module) in imports and each.package in importer.packages:
                # The code was joined from places that import the library in different ways.
                code = Source(code).substituted(each.name, f"{each.module}.{each.name}").text
                imports = [other for other in imports if other != each]
        if any(each.awaits for each in statements):
            imports.append(Import("asyncio"))
            code = f"async def main():\n{textwrap.indent(code, '    ')}\n\n\nasyncio.run(main())"
        gap = "\n\n\n" if re.match(r"(#.*\n)*(@|def |class |async def )", code) else "\n\n"
        return render(imports) + gap + _TOOL_COMMENT.sub("", code) + "\n"

    def shortened(self, lines: int) -> "Program":
        """The longest opening that ends by printing and has at most so many lines, if the whole has more."""
        used, fits = 0, len(self.statements)
        for count, each in enumerate(self.statements, 1):
            used += each.text.count("\n") + 1
            if used > lines:
                return Program(self.imports, self.statements[:fits])
            if is_print(each.node):
                fits = count
        return self


def _altered(node: ast.stmt) -> Sequence[ast.expr]:
    match node:
        case ast.Expr(value=value) if not is_print(node):
            return [value]
        case ast.For(body=body) | ast.With(body=body) if not any(map(is_print, body)):
            return [target for each in body for target in _altered(each)]
    return getattr(node, "decorator_list", None) or getattr(node, "targets", ())


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    top = table.get_type() == "module"
    yield from (each.get_name() for each in table.get_symbols() if each.is_referenced() and (top or each.is_global()))
    for child in table.get_children():
        yield from _globals_read(child)


def _free_names(statements: Sequence[Statement]) -> set[str]:
    """Names that are read before anything binds them. A function may use what is bound after it."""
    everything = {name for each in statements for name in each.binds}
    free: set[str] = set()
    bound: set[str] = set()
    for each in statements:
        free |= each.needs - (everything if isinstance(each.node, _DEFINITIONS) else bound)
        bound |= each.binds
    return free


def _with_dependencies(
    body: Sequence[Statement], earlier: Sequence[Statement], own: Sequence[Import], written: Sequence[Import]
) -> list[Statement]:
    needed = _free_names(body) - {each.binds for each in own}
    imported = {each.binds for each in written}
    taken: list[Statement] = []
    for each in reversed(earlier):
        # What was done to an imported object belongs to the example that did it.
        if (each.binds & needed) - (each.needs & imported) or (each.changes & needed) - imported:
            needed = (needed - each.binds) | each.needs
            taken.append(each)
    return [*reversed(taken), *body]


def _imports_for(name: str, code: str, written: Sequence[Import], importer: Importer) -> list[Import]:
    matches = [each for each in written if each.binds == name]
    if matches:
        # `import a.b` and `import a.c` both bind `a`, and the code may need either.
        submodules = [each for each in matches if not each.name and not each.alias and f"{each.module}." in code]
        return submodules if submodules and not matches[-1].name else matches[-1:]
    return [] if name in _ALWAYS_THERE else [importer.implied(name, dotted=f"{name}." in code)]


def _joined(statements: Sequence[Statement]) -> str:
    text, after_definition = "", False
    for each in statements:
        is_definition = isinstance(each.node, _DEFINITIONS)
        text += "\n" * (3 if is_definition or after_definition else 2 if each.spaced else 1) + each.text
        after_definition = is_definition
    return text.strip()
