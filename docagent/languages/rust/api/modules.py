"""A crate's tree of modules, and what each name in them stands for."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from docagent.languages.rust.api.outline import Implementation, Item, Module, Outline, Use
from docagent.languages.rust.tree import Names

_MOST_MODULES = 5000  # With `#[path]`, a few files can declare each other without end.


@dataclass(eq=False)
class Thing:
    """A declaration, wherever it is re-exported. A module has `names`."""

    item: Item
    file: str
    parent: "Thing | None"
    features: frozenset[str]
    # Types, values and macros are looked up apart, so one name can stand for several things.
    names: dict[str, dict["Thing", Item]] = field(default_factory=lambda: defaultdict(dict))

    @property
    def root(self) -> "Thing":
        return self.parent.root if self.parent else self


class Modules:
    """`roots` has the top file of each crate that lies in the repository, by the name that code calls it."""

    def __init__(self, outlines: Mapping[str, Outline], roots: Mapping[str, str]) -> None:
        self._outlines = outlines
        self._uses: list[tuple[Thing, str, Use]] = []
        self._count = 0
        self.files: dict[str, None] = {}
        self.implementations: list[tuple[Thing, str, Implementation]] = []
        self.crates: dict[str, Thing] = {}
        for name, file in roots.items():
            item = Item(name, "module", 1, 1, f"mod {name}", outlines[file].doc, True, False, "", frozenset())
            self.crates[name] = Thing(item, file, None, frozenset())
            self._fill(self.crates[name], outlines[file], posixpath.dirname(file))
        self._follow_uses()
        for module, file, use in self._uses:  # What is left comes from other crates, or a macro made it.
            if use.item.name not in ("*", "_") and not self.resolve(module, use.path):
                module.names[use.item.name][Thing(use.item, file, module, module.features)] = use.item
        self._follow_uses()

    def resolve(self, module: Thing, path: Names) -> list[Thing]:
        if not path:
            return []
        # Before Rust 2018, the path of a `use` started at the top of the crate.
        starts = self._step(module, path[0]) or self._step(module.root, path[0])
        found = starts or ([self.crates[path[0]]] if path[0] in self.crates else [])
        for name in path[1:]:
            found = [each for holder in found if holder.item.kind == "module" for each in self._step(holder, name)]
        return found

    def _step(self, module: Thing, name: str) -> list[Thing]:
        special = {"crate": module.root, "self": module, "super": module.parent or module}
        return [special[name]] if name in special else list(module.names.get(name, ()))

    def _fill(self, module: Thing, outline: Outline, folder: str) -> None:
        self.files[module.file] = None
        for entry in outline.entries:
            if isinstance(entry, Use):
                self._uses.append((module, module.file, entry))
            elif isinstance(entry, Implementation):
                self.implementations.append((module, module.file, entry))
            elif isinstance(entry, Module):
                self._add_module(module, entry, folder)
            else:
                holder = module.root if "macro_export" in entry.attributes else module
                holder.names[entry.name][Thing(entry, module.file, module, module.features | entry.features)] = entry

    def _add_module(self, parent: Thing, entry: Module, folder: str) -> None:
        item, inside = entry.item, posixpath.join(folder, entry.item.name)
        candidates = [f"{inside}.rs", f"{inside}/mod.rs"]
        if given := re.search(r'\bpath\s*=\s*"([^"]+)"', item.attributes):
            candidates = [posixpath.normpath(posixpath.join(posixpath.dirname(parent.file), given[1]))]
            inside = posixpath.dirname(candidates[0])
        file = parent.file if entry.body else next((each for each in candidates if each in self._outlines), "")
        self._count += 1
        if not file or self._count > _MOST_MODULES or (not entry.body and file in _files_above(parent)):
            return
        outline = entry.body or self._outlines[file]
        described = item._replace(doc=f"{item.doc}\n{outline.doc}".strip())
        described = described if entry.body else described._replace(start=1, end=1)
        module = Thing(described, file, parent, parent.features | item.features)
        parent.names[item.name][module] = item
        self._fill(module, outline, inside)

    def _follow_uses(self) -> None:
        """One `use` may lean on another, in any order, so this goes on until nothing is added."""
        is_growing = True
        while is_growing:
            is_growing = False
            for module, _, use in sorted(self._uses, key=lambda each: each[2].item.name == "*"):
                for name, thing, item in list(self._bound_by(module, use)):
                    earlier = module.names[name].get(thing)
                    if not earlier or (item.is_public and not earlier.is_public):
                        module.names[name][thing], is_growing = item, True

    def _bound_by(self, module: Thing, use: Use) -> Iterator[tuple[str, Thing, Item]]:
        for found in self.resolve(module, use.path):
            if use.item.name != "*":
                yield use.item.name, found, use.item
            for name, things in found.names.items() if use.item.name == "*" else ():
                for thing, binding in things.items():
                    is_shadowed = any(each is not thing for each in module.names.get(name, ()) if _same(each, thing))
                    if not is_shadowed:
                        is_public = use.item.is_public and binding.is_public
                        features = use.item.features | binding.features
                        is_hidden = use.item.is_hidden or binding.is_hidden
                        yield (
                            name,
                            thing,
                            use.item._replace(is_public=is_public, is_hidden=is_hidden, features=features),
                        )


def _same(one: Thing, other: Thing) -> bool:
    """Whether they are in one namespace."""
    return (one.item.kind in ("function", "constant")) == (other.item.kind in ("function", "constant"))


def _files_above(module: Thing | None) -> list[str]:
    return [module.file, *_files_above(module.parent)] if module else []
