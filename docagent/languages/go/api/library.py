"""The packages that users can import, and what each exports. A path starts with its package's name: `chi.Mux.Get`."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from docagent.languages.api import Definition, Library, Manifest
from docagent.languages.files import per_file
from docagent.languages.go.api.declarations import GoFile, read_file
from docagent.languages.go.api.manifest import module_files
from docagent.languages.go.api.usage import example_functions
from docagent.languages.go.names import EVERYDAY, usual_name
from docagent.languages.layout import Role, role_of
from docagent.repo import Repo

_IGNORED_BY_GO = re.compile(r"(?:^|/)(?:[_.]|testdata/)")
_INTERNAL = re.compile(r"(?:^|/)internal(?:/|$)")
_CODE_IN_COMMENT = re.compile(r"(?<=\n\n)(?:\t.*\n|\n(?=\t))+")


def read_library(repo: Repo, manifest: Manifest) -> Library:
    code = [file for file in repo.files if file.endswith(".go")]
    own = [file for file in module_files(repo.files) if file.endswith(".go") and not _IGNORED_BY_GO.search(file)]
    sources = [file for file in own if not file.endswith("_test.go") and _role(file) in ("source", "doc")]
    tests = [file for file in own if file.endswith("_test.go")]
    files = {file: found for file, found in per_file(repo, "go-files", sources, read_file).items() if found.package}
    shown = per_file(repo, "go-examples", tests, lambda _, text: example_functions(text))
    module = _Module(manifest.name, files)
    examples: dict[str, str] = {}
    for file, functions in shown.items():
        for subject, program in functions:
            examples.setdefault(f"{module.prefixes.get(_folder(file))}.{subject}", program)
    definitions = tuple(_with_examples(each, examples.get(each.path)) for each in module.definitions())
    packages = import_paths(definitions)
    mains = sorted(
        {
            module.import_path(_folder(file))
            for file in files
            if files[file].package == "main" and _role(file) == "source"
        }
    )
    about = next((each.doc for each in definitions if each.kind == "module"), "")
    manifest = replace(
        manifest,
        description=" ".join(re.split(r"(?<=\.)\s|\n\n", about)[0].split()) if about.startswith("Package ") else "",
        modules=(*packages.values(), *packages) or manifest.modules,
        commands={re.sub(r"/v\d+$", "", path).rpartition("/")[2]: path for path in mains if not _INTERNAL.search(path)},
    )
    if manifest.install and manifest.commands and not packages:
        program = min(manifest.commands.values(), key=len)
        manifest = replace(manifest, install=f"go install {program}@latest", new_project="")
    programs = [file for file in code if _role(file) == "example" and not file.endswith("_test.go")]
    return Library(
        language="go",
        manifest=manifest,
        definitions=definitions,
        sources=tuple(files),
        tests=tuple(file for file in tests if not shown[file]),
        examples=(*programs, *(file for file in tests if shown[file])),
        everyday=EVERYDAY,
        damage=tuple(
            f"{file}:{each.damaged_line}: invalid syntax" for file, each in files.items() if each.damaged_line
        ),
    )


def import_paths(definitions: tuple[Definition, ...]) -> dict[str, str]:
    """By the first part of their definitions' paths."""
    return {each.path: each.signature.split('"')[1] for each in definitions if each.kind == "module"}


class _Module:
    def __init__(self, path: str, files: dict[str, GoFile]) -> None:
        self._path = path
        self._files = {file: found for file, found in files.items() if found.package != "main"}
        self.prefixes: dict[str, str] = {}  # By folder.
        for file in sorted(self._files, key=lambda file: (bool(_INTERNAL.search(file)), file.count("/"), file)):
            name, folder = files[file].package, _folder(file)
            unique = f"{folder.replace('.', '_')}/{name}" if name in self.prefixes.values() else name
            self.prefixes.setdefault(folder, unique.replace(f"/{name}/{name}", f"/{name}"))
        self._by_import = {self.import_path(folder): prefix for folder, prefix in self.prefixes.items()}
        self._all: dict[str, Definition] = {}
        self._members: dict[str, list[Definition]] = defaultdict(list)
        for file, found in self._files.items():
            for each in (self._placed(each, file) for each in found.definitions):
                if self._all.setdefault(each.path, each) is each:  # Each system may have a file of its own.
                    self._members[each.owner].append(each)

    def import_path(self, folder: str) -> str:
        return f"{self._path}/{folder}" if folder else self._path

    def definitions(self) -> Iterator[Definition]:
        yield from (self._package(folder) for folder in self.prefixes if not _INTERNAL.search(folder))
        importable = [each for each in self._members[""] if not _INTERNAL.search(each.file)]
        # Users cannot name such a type, but they call its methods.
        given = {each.returns for each in importable if each.name[0].isupper()}
        public = {each.path: each for each in importable if each.name[0].isupper() or each.name in given}
        for each in public.values():
            hidden = self._hidden_bases(each, public)
            bases = (base for holder in (each, *hidden) for base in holder.bases)
            yield each._replace(bases=tuple(base for base in bases if base in public or base not in self._all))
            members = [member for holder in (each, *hidden) for member in self._members[holder.path]]
            for member in {member.name: member for member in reversed(members)}.values():
                yield member._replace(path=f"{each.path}.{member.name}", owner=each.path)

    def _hidden_bases(self, owner: Definition, public: dict[str, Definition]) -> list[Definition]:
        """Types that users cannot name, whose members it gets by embedding or as an alias."""
        found = [owner]
        for each in found:
            bases = (self._all[base] for base in each.bases if base in self._all and base not in public)
            found += [base for base in bases if base not in found]
        return found[1:]

    def _placed(self, definition: Definition, file: str) -> Definition:
        prefix, imported = self.prefixes[_folder(file)], dict(self._files[file].imports)

        def path_of(written: str) -> str:
            package, _, name = written.rpartition(".")
            holder = self._by_import.get(imported.get(package, "")) if package else prefix
            return f"{holder}.{name}" if holder else name

        exported = not definition.owner and not _folder(file)
        return definition.placed(prefix, file)._replace(bases=tuple(map(path_of, definition.bases)), exported=exported)

    def _package(self, folder: str) -> Definition:
        file = max((file for file in self._files if _folder(file) == folder), key=lambda f: len(self._files[f].doc))
        name, doc, path = self._files[file].package, self._files[file].doc, self.import_path(folder)
        aliases = () if usual_name(path) == name or "/" in self.prefixes[folder] else (usual_name(path),)
        signature = f'package {name} // import "{path}"'
        return Definition(name, self.prefixes[folder], "module", file, 1, 1, signature, doc, aliases=aliases)


def _with_examples(definition: Definition, program: str | None) -> Definition:
    """Its doc as `go doc` shows it, with its Example function, and with code in fences."""
    doc = _CODE_IN_COMMENT.sub(lambda code: f"```go\n{code[0]}```\n", f"{definition.doc}\n")
    return definition._replace(doc=f"{doc}\n```go\n{program}\n```".strip() if program else doc.strip())


def _role(file: str) -> Role:
    """Only its folder tells: `demo.go` is source. So is a package named `doc`, as Cobra has."""
    return role_of(f"{_folder(file)}/")


def _folder(file: str) -> str:
    return posixpath.dirname(file)
