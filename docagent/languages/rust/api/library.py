"""A crate's public API: all that a `pub` path reaches from its top."""

import re
from collections import defaultdict
from collections.abc import Iterator

from docagent.languages.api import Definition, Library, Manifest
from docagent.languages.files import per_file
from docagent.languages.layout import with_role
from docagent.languages.rust.api.manifest import FILE, NEEDED, Crate, read_crate
from docagent.languages.rust.api.modules import Modules, Thing
from docagent.languages.rust.api.outline import Item, outline
from docagent.languages.rust.tree import Names
from docagent.repo import Repo

_EVERYDAY = """
    new default from into try_from try_into clone to_string to_owned as_ref as_str as_bytes len is_empty iter iter_mut
    into_iter next map map_err and_then filter collect unwrap expect ok is_ok is_err is_some is_none get get_mut push
    pop insert remove contains contains_key extend clear parse fmt eq cmp read write flush lock join split take first
    last min max sum count keys values from_str from_iter
"""
_OPERATORS = {
    "Add": "+",
    "Sub": "-",
    "Mul": "*",
    "Div": "/",
    "BitOr": "|",
    "BitAnd": "&",
    "Index": "[]",
    "PartialOrd": "<",
    "Display": "{}",
    "FromStr": "parse()",
    "Iterator": "for",
    "IntoIterator": "for",
    "Future": ".await",
}
_RESULT = re.compile(r".*\) -> (?:[\w:]*(?:Result|Option)<|&|'\w+ |mut |\w+::)*(\w+)")
_MOST_ALIASES = 8


def read_library(repo: Repo, manifest: Manifest) -> Library:
    crate = read_crate(repo)
    assert crate
    roots = {name: each.seen_from(repo.root, each.root_file) for name, each in _crates(crate, crate.module)}
    roots = {name: file for name, file in roots.items() if file in repo.files}
    others = tuple(
        each.removesuffix(FILE) for each in repo.files if each.endswith(f"/{FILE}") and each != manifest.file
    )
    code = [file for file in repo.files if file.endswith(".rs")]
    outlines = per_file(repo, "rust-outlines", code, outline)
    modules = Modules(outlines, roots)
    own = [file for file in with_role(code, "source") if not file.startswith(others) and not file.endswith("build.rs")]
    sources = tuple(dict.fromkeys([*modules.files, *own]))
    reach = _Reach(modules, crate)
    definitions = {each.path: each for each in reversed(list(reach.definitions()))}
    return Library(
        "rust",
        manifest,
        tuple(reversed(definitions.values())),
        sources,
        tests=(*with_role(code, "test"), *(file for file in with_role(sources, "source") if outlines[file].has_tests)),
        examples=with_role(code, "example"),
        everyday=frozenset(_EVERYDAY.split()),
        internal=frozenset(reach.hidden).difference(each.name for each in definitions.values()),
        damage=tuple(outlines[file].damage for file in modules.files if outlines[file].damage),
    )


def _crates(crate: Crate, name: str, above: tuple[str, ...] = ()) -> Iterator[tuple[str, Crate]]:
    """Itself, and the workspace's crates whose names it may pass on."""
    yield name, crate
    for dependency in crate.dependencies:
        if dependency.section == NEEDED and (sibling := crate.sibling(dependency)) and sibling.folder not in above:
            yield from _crates(sibling, dependency.module, (*above, crate.folder))


class _Reach:
    def __init__(self, modules: Modules, crate: Crate) -> None:
        self._modules, self._by_default = modules, crate.enabled_by(["default"])
        self._paths: dict[Thing, list[str]] = defaultdict(list)  # The shortest first.
        self._features: dict[Thing, frozenset[str]] = {}
        self._members: dict[Thing, list[tuple[str, Item]]] = defaultdict(list)
        self._traits: dict[Thing, list[tuple[Thing, Names]]] = defaultdict(list)
        self.hidden: set[str] = set()
        if top := modules.crates.get(crate.module):
            self._explore(top)
        for module, file, (subject, trait, members) in modules.implementations:
            for owner in modules.resolve(module, subject):
                self._traits[owner].append((module, trait))
                own = () if trait else members  # A trait's members are found through the trait.
                self._members[owner] += [
                    (file, each._replace(features=each.features | module.features)) for each in own
                ]

    def _explore(self, top: Thing) -> None:
        self._paths[top], self._features[top] = [top.item.name], frozenset()
        waiting = [(top, top.item.name, frozenset[str]())]
        for module, path, features in waiting:
            for name, things in module.names.items():
                for thing, binding in things.items():
                    if binding.is_public and (binding.is_hidden or thing.item.is_hidden or name.startswith("__")):
                        self.hidden.add(name)
                    elif binding.is_public and thing.item.is_public and name != "_":
                        needs = features | binding.features | (thing.features if thing.root is top else frozenset())
                        self._features.setdefault(thing, needs)
                        self._paths[thing].append(f"{path}.{name}")
                        if thing.names and len(self._paths[thing]) <= 2:  # Modules may re-export each other.
                            waiting.append((thing, f"{path}.{name}", needs))

    def definitions(self) -> Iterator[Definition]:
        """Of things that share a path, the first counts: a trait before its derive macro, and a module last."""
        order = {"class": 0, "module": 2}
        for thing in sorted(self._paths, key=lambda each: order.get(each.item.kind, 1)):
            item, paths = thing.item, self._paths_of(thing)
            traits = [*((thing.parent or thing, each) for each in item.traits), *self._traits[thing]]
            bases = (self._base(module, trait) for module, trait in traits if trait)
            operators = (_OPERATORS.get(trait[-1]) for _, trait in traits if trait)
            yield self._definition(item, thing.file, paths, self._features[thing])._replace(
                bases=tuple(dict.fromkeys(bases)),
                operators=tuple(dict.fromkeys(filter(None, operators))),
                exported=paths[0].count(".") == 1 or len(paths) > 1,
            )
            # A method comes before the field that it is named after.
            for file, member in (*self._members[thing], *((thing.file, each) for each in item.members)):
                if member.is_public and member.is_hidden:
                    self.hidden.add(member.name)
                elif member.is_public:
                    spellings = [f"{path}.{member.name}" for path in paths]
                    features = member.features - self._features[thing]
                    yield self._definition(member, file, spellings, features)._replace(owner=paths[0])

    def _base(self, module: Thing, trait: Names) -> str:
        public = [each for each in self._modules.resolve(module, trait) if each in self._paths]
        return self._paths_of(public[0])[0] if public else trait[-1]

    def _paths_of(self, thing: Thing) -> list[str]:
        """A prelude is for importing whole, and is nothing's home."""
        return sorted(self._paths[thing], key=lambda path: ".prelude." in path)[:_MOST_ALIASES]

    def _definition(self, item: Item, file: str, paths: list[str], features: frozenset[str]) -> Definition:
        needed = ", ".join(f'feature = "{name}"' for name in sorted(features - self._by_default))
        result = _RESULT.match(item.signature.partition(" where ")[0])
        return Definition(
            name=paths[0].rpartition(".")[2],
            path=paths[0],
            kind=item.kind,
            file=file,
            start=item.start,
            end=item.end,
            signature=f"#[cfg({needed})] {item.signature}" if needed else item.signature,
            doc=item.doc,
            aliases=tuple(paths[1:]),
            returns=result[1] if result else "",
            deprecated="#[deprecated" in item.attributes,
        )
