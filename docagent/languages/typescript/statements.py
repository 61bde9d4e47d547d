"""The facts that the gate asks for about TypeScript and JavaScript code."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from docagent.languages.facts import Comment, Import, Place, Statement, Use
from docagent.languages.trees import comments_of, field, first_line, last_line, parts, text, walk
from docagent.languages.typescript import TYPED_TAGS, UNTYPED_TAGS, imports, literals, syntax
from docagent.languages.typescript.api.files import SCRIPTS
from docagent.languages.typescript.api.names import GLOBALS
from docagent.languages.typescript.syntax import CLASSES, FUNCTIONS, VARIABLES, arguments, callee

_COMMONJS = frozenset({"require", "module", "exports", "__dirname", "__filename"})
_MOCK = re.compile(r"(vi|vitest|jest|sinon|(t\.)?mock)\.(mock|doMock|spyOn|stub|replace|method|module)")
_PRINT = re.compile(r"console\.(log|info|debug|warn|error|dir|table)|process\.std(out|err)\.write")
_RANDOM = re.compile(r"Math\.random|(crypto\.)?(randomUUID|randomBytes|randomInt|getRandomValues)")
_DOTS = re.compile(r"…|\.\.\.(?![\w$\[({])")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression")
_BRACKETS = ("arguments", "object", "array", "statement_block", "variable_declarator")


class TypeScriptSyntax:
    tags = frozenset(TYPED_TAGS + UNTYPED_TAGS)
    suffixes: tuple[str, ...] = SCRIPTS
    manifests: tuple[str, ...] = ()
    prompts: tuple[str, str] | None = ("> ", "... ")

    def statements(self, code: str) -> list[Statement]:
        root = syntax.parse(code)
        nodes = [root] if root.is_error else parts(root)
        source = code.encode(errors="replace")
        return [_statement(node, source) for node in nodes if node.type not in ("empty_statement", "hash_bang_line")]

    def comments(self, code: str) -> list[Comment]:
        return list(comments_of(code, walk(syntax.parse(code), "comment")))

    def value(self, text: str) -> object:
        return literals.value(text)

    def place(self, statement: Statement, line: int, column: int) -> Place | None:
        return None


def value_in(statement: Node) -> Node | None:
    """What a comment beside the statement speaks of: its expression, or the name that it declares."""
    node = syntax.declaration_in(statement)
    if node.type in VARIABLES and len(parts(node)) == 1:
        name = field(parts(node)[0], "name")
        return name if name and name.type == "identifier" else None
    return parts(node)[0] if node.type == "expression_statement" else None


def end_of(node: Node) -> int:
    """Its last byte of code. The parser puts a comment inside a statement that has no semicolon."""
    code = [child for child in node.children if child.type != "comment" and child.end_byte > child.start_byte]
    return end_of(code[-1]) if code else node.end_byte


def _statement(node: Node, code: bytes) -> Statement:
    nodes = list(walk(node))
    calls = [each for each in nodes if each.type == "call_expression"]
    assignments = [each for each in nodes if each.type in _ASSIGNMENTS]
    # A signature that stands alone describes the library's function, and makes none.
    is_signature = syntax.declaration_in(node).type == "function_signature"
    defines = frozenset() if is_signature else frozenset([*syntax.declared(node), *imports.imported(node)])
    uses = frozenset(syntax.free_names(node)) - defines - GLOBALS - _COMMONJS
    changed = [field(each, "left") for each in assignments] + [field(each, "function") for each in calls]
    changed += [argument for each in calls if not _PRINT.fullmatch(callee(each)) for argument in arguments(each)]
    changed += [field(each, "argument") for each in nodes if each.type == "update_expression"]
    return Statement(
        line=first_line(node),
        source=code[node.start_byte : end_of(node)].decode(errors="replace"),
        defines=defines,
        uses=frozenset() if is_signature else uses,
        changes=uses & {re.split(r"[^\w$]", text(each))[0] for each in changed},
        imports=tuple(_imports(node, calls)),
        mentions=tuple(_mentions(node)),
        replaces=tuple(_replaced(assignments, calls)),
        declares=tuple(syntax.declared(node)) if _is_own_making(node) else (),
        words=frozenset(word for each in nodes for word in _words(each)),
        swallows=tuple(first_line(each) for each in nodes if _swallows(each)),
        prints=tuple(last_line(each) for each in calls if _PRINT.fullmatch(callee(each))),
        is_import=node.type == "import_statement" or bool(imports.requirements(node)),
        is_expression=node.type == "expression_statement" and parts(node)[0].type not in _ASSIGNMENTS,
        is_binding=node.type != "expression_statement" and value_in(node) is not None,
        is_readable=not node.has_error,
        is_elided=any(map(_is_elided, nodes)),
        is_random=any(_RANDOM.fullmatch(callee(each)) for each in calls),
    )


def _imports(node: Node, calls: list[Node]) -> Iterator[Import]:
    line = first_line(node)
    links = imports.imported(node) | imports.requirements(node)
    for name, link in links.items():
        yield imports.as_import(name, link, line)
    modules = {syntax.string(field(node, "source")): line}
    modules |= {syntax.required(call): first_line(call) for call in calls}
    for module in sorted(modules.keys() - {"", *(link.specifier for link in links.values())}):
        yield Import(modules[module], module, "", module, f'import "{module}";')


def _is_member(node: Node) -> bool:
    index = field(node, "index")
    is_spelt_out = index is not None and index.type == "string" and node == field(node.parent, "function")
    return is_spelt_out or node.type in ("member_expression", "nested_type_identifier", "nested_identifier")


def _use(node: Node, *, called: bool = False) -> Use:
    names, head = list[str](), syntax.bare(node)
    while _is_member(head):
        names.insert(0, syntax.string(parts(head)[-1]))
        head = syntax.bare(parts(head)[0])
    start = text(head) if head.type in ("identifier", "type_identifier") else ""
    return Use(first_line(node), node.start_point[1], (start, *names), called)


def _mentions(statement: Node) -> Iterator[Use]:
    for node in walk(statement, skip={"import_statement", "nested_type_identifier"}):
        parent = node.parent
        is_name = node.type in ("identifier", "type_identifier") or _is_member(node)
        is_declared = node in (field(parent, "name"), field(parent, "pattern"))
        if is_name and not is_declared and not (parent and _is_member(parent)):
            yield _use(node, called=node in (field(parent, "function"), field(parent, "constructor")))


def _replaced(assignments: list[Node], calls: list[Node]) -> Iterator[Use]:
    for each in assignments:
        target, value = field(each, "left"), field(each, "right")
        if target and value and target.type == "member_expression" and syntax.bare(value).type in FUNCTIONS | CLASSES:
            use = _use(target)
            yield use._replace(parts=tuple(part for part in use.parts if part != "prototype"))
    for call in calls:
        if _MOCK.fullmatch(callee(call)) and arguments(call):
            names = [name for each in arguments(call)[:2] if each.type not in FUNCTIONS for name in _dotted(each)]
            yield Use(first_line(call), call.start_point[1], tuple(names) or ("",))


def _dotted(node: Node) -> list[str]:
    return (
        [syntax.string(node)] if node.type == "string" else [name for name in _use(node).parts if name != "prototype"]
    )


def _is_own_making(statement: Node) -> bool:
    node = syntax.declaration_in(statement)
    value = field(parts(node)[0], "value") if node.type in VARIABLES and parts(node) else node
    if not value or value.type not in FUNCTIONS | CLASSES or not field(value, "body"):
        return False
    return not any(part.type in ("class_heritage", "decorator") for part in parts(value))


def _words(node: Node) -> list[str]:
    if node.type in ("string_fragment", "jsx_text"):
        return re.findall(r"[\w$]+", text(node))
    names = [name for key in ("name", "pattern", "parameter") for name in syntax.bound(field(node, key))]
    if node.type in ("for_in_statement", *_ASSIGNMENTS):
        names += re.findall(r"[\w$]+", text(field(node, "left")))
    is_key = node.type == "property_identifier" and node.parent and node.parent.type != "member_expression"
    return [*names, text(node)] if is_key else [*names, *imports.imported(node)]


def _swallows(node: Node) -> bool:
    """A `catch` that neither looks at the error nor throws."""
    is_promise = callee(node).endswith(".catch") and arguments(node) and arguments(node)[0].type in FUNCTIONS
    if node.type != "catch_clause" and not is_promise:
        return False
    handler = arguments(node)[0] if is_promise else node
    caught = syntax.bound(field(handler, "parameter") or field(handler, "parameters"))
    body = field(handler, "body") or handler
    return syntax.free_names(body).isdisjoint(caught) and "throw" not in text(body)


def _is_elided(node: Node) -> bool:
    if node.is_error or node.type == "spread_element":
        return bool(_DOTS.search(text(node)))
    if node.type == "string":
        return syntax.string(node) in ("...", "…")
    comments = [child for child in node.named_children if child.type == "comment"] if node.type in _BRACKETS else []
    return any(not parts(node) or _DOTS.search(text(comment)) for comment in comments)
