"""Whether the names that prose puts in code font exist."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain

from docagent.check.advice import is_misspelt, nearest_to, signature_of
from docagent.check.findings import Doubt, Finding
from docagent.check.words import LibraryWords, words_of
from docagent.languages.api import Definition
from docagent.languages.facts import Source, Use
from docagent.languages.toolchain import Toolchain
from docagent.page.document import Mention
from docagent.survey import Survey

_NAME = re.compile(r"(?:@|new |await )?\.?(?P<path>[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(?P<call>\(.*\))?", re.ASCII)
_LIKE_AN_IDENTIFIER = re.compile(r"[a-z\d]_[a-z]|[a-z][A-Z]|^[A-Z][a-z]{2}|^[A-Z]{2,}_[A-Z]{2}")
_PLACEHOLDER = re.compile(r"(?i:my|your)(?:_|[A-Z][a-z])")
_DECLARATION = re.compile(r"(?:const|let|var) ([^=]+)=")
_MAKES_NAMES = re.compile(r"import \*|def __getattr__|setattr\(|metaclass=|macro_rules!")
_KEYWORD = re.compile(r"[(,] *(\w+)=(?![=>])")
_IMPORTS = (
    re.compile(r"from (?P<module>[\w.]+) import (?P<names>[\w, ]+)"),
    re.compile(r"import (?:type )?\{(?P<names>[\w, ]+)\} from ['\"][^'\"]+['\"];?"),
)
_FILE_OR_HOST = re.compile(
    r"\.(?:py[ciw]?|[cm]?[jt]sx?|json|toml|ya?ml|ini|cfg|conf|txt|md|rst|html?|css|csv|xml|log|db|sqlite3?|lock|env|sh"
    r"|bak|gz|zip|exe|png|svg|[mp]o|com|org|net|io|go|rs)$"
)


def _with_imported(mention: Mention) -> list[Mention]:
    """An import statement mentions each name that it imports."""
    for found in filter(None, (pattern.fullmatch(mention.text.strip()) for pattern in _IMPORTS)):
        prefix = f"{found['module']}." if "module" in found.groupdict() else ""
        names = (name.split()[0] for name in found["names"].split(",") if name.strip())
        return [Mention(prefix + name, mention.line) for name in names]
    return [mention]


class NameCheck:
    def __init__(
        self,
        survey: Survey,
        words: LibraryWords,
        toolchain: Toolchain | None,
        is_known_elsewhere: Callable[[str], bool],
    ) -> None:
        """`is_known_elsewhere` asks the library's dependencies, and whatever the page imports."""
        self._toolchain = toolchain
        self._accepted: dict[str, bool] = {}
        self._survey = survey
        self._words = words
        self._builtins = toolchain.builtins if toolchain else ()
        self._is_known_elsewhere = is_known_elsewhere

    def findings(
        self, mentions: Sequence[Mention], own_words: Collection[str], is_persons: bool
    ) -> Iterator[tuple[Finding, Doubt | None]]:
        """`own_words` are those of the page's code and output. People are held only to names with a library prefix."""
        declared = (_DECLARATION.match(mention.text) for mention in mentions)
        own_words = words_of(found[1] for found in declared if found).union(own_words)
        for mention in dict.fromkeys(mentions if is_persons else chain.from_iterable(map(_with_imported, mentions))):
            match = _NAME.fullmatch(mention.text.strip().replace("::", ".").replace(".prototype.", "."))
            if not match or (_FILE_OR_HOST.search(match["path"]) and not match["call"]):
                continue
            path = match["path"]
            if is_persons and match[0].startswith("."):  # It goes on from an object, whatever its first part is named.
                continue
            missing = self._missing_member(path, own_words, is_persons)
            if missing is None:
                missing = self._invented(path, bool(match["call"]), own_words, is_persons)
            if missing:
                written = missing.replace(".", "::") if "::" in mention.text else missing
                message = f"`{written}` is not in the public API of {self._survey.library.manifest.name}"
                finding = Finding(mention.line, message, detail=nearest_to(self._survey, missing))
                yield finding, self._doubt(missing, mention) if is_persons else None
            elif match["call"] and not is_persons:
                for keyword in self._unknown_keywords(path, match["call"], own_words):
                    detail = signature_of(self._survey, path)
                    yield Finding(mention.line, f"`{path}()` takes no `{keyword}`", detail=detail), None

    def _doubt(self, path: str, mention: Mention) -> Doubt | None:
        if self._is_accepted(path):
            return Doubt("the imported library or its types may have it", is_grave=True)
        if mention.is_reference and path.partition(".")[0] in self._survey.library.manifest.modules:
            return None
        why = "prose may name a thing loosely, or one that is planned"
        return None if is_misspelt(self._survey, path) else Doubt(why, name=path.rpartition(".")[2])

    def _is_accepted(self, path: str) -> bool:
        """As a line of code, in a language where a name alone is one. The survey reads source, and can miss names."""
        syntax, parts = self._survey.language.syntax, tuple(path.split("."))
        if not (self._toolchain and syntax and syntax.prompts):
            return False
        if path not in self._accepted:
            found = self._toolchain.import_for(parts[0], [Use(1, 0, parts)])
            tag, statements = self._survey.language.tags[0], syntax.statements(path)
            source = Source(0, path, tag, statements, program=0, supplied=[found] if found else [], is_persons=True)
            self._accepted[path] = bool(found) and not self._toolchain.diagnose([source])
        return self._accepted[path]

    def _unknown_keywords(self, path: str, arguments: str, own_words: Collection[str]) -> list[str]:
        if path.partition(".")[0] in self._builtins or arguments.count("(") > 1:
            return []
        called = self._survey.resolve(path) or self._survey.resolve(path.rpartition(".")[2])
        if not called or any("(" not in each.signature or "**" in each.signature for each in called):
            return []
        known = words_of(each.signature for each in called).union(own_words)
        return [word for word in _KEYWORD.findall(arguments) if word not in known]

    def _missing_member(self, path: str, own_words: Collection[str], is_persons: bool) -> str | None:
        """The part of a path that its module or class lacks. None if it starts from neither."""
        first, *rest = path.split(".")
        is_top = first in self._survey.library.manifest.modules
        owners = [each for each in self._survey.resolve(first) if is_top or (each.kind == "class" and not each.owner)]
        if not (owners and rest) or (first in self._builtins and not is_top):
            return None
        for name in rest:
            first += f".{name}"
            members = self._survey.resolve(first)
            if not members:
                # A logger or a setting may be named like a module.
                excused = (name in own_words and not (is_top and is_persons)) or self._words.has(f'"{first}"')
                # `param.watch` may be short for `thing.param.watch`.
                excused |= is_persons and any(each.owner for each in owners) and bool(self._survey.resolve(name))
                is_readers = self._words.is_convention(name) and owners[0].kind == "class"
                return "" if excused or is_readers or self._may_have(owners, name, is_persons) else first
            if not (owners := [each for each in members if each.kind in ("module", "class")]):
                break
        return ""

    def _may_have(self, owners: list[Definition], name: str, is_persons: bool) -> bool:
        """The survey misses what is made at run time or inherited from outside, and people mention private names."""
        if name.startswith("_"):
            return name.endswith("__") or (is_persons and self._words.has(name))
        if is_persons and not self._survey.resolve(name) and self._words.is_set_from_outside(name):
            return True
        for owner in owners:
            bases = [each for base in owner.bases for each in self._survey.resolve(base) if each not in owners]
            is_open = bool(_MAKES_NAMES.search(self._words.text(owner.file))) or len(bases) < len(owner.bases)
            if owner.kind == "module":
                folder = owner.file.rpartition("/")[0]
                below = (f"{folder}/{name}.", f"{folder}/{name}/")
                if any(file.startswith(below) for file in self._survey.library.sources):
                    return True
            elif (is_persons or is_open) and name in self._builtins:
                return True
            # A name that the survey knows as another's must stand inside this class.
            is_anothers = owner.kind == "class" and self._survey.resolve(name)
            lines = slice(owner.start - 1, owner.end) if is_anothers else slice(None)
            if self._words.is_bound(name, owner.file, lines) or (is_open and self._words.has(name)):
                return True
            if bases and self._may_have(bases, name, is_persons):
                return True
        return False

    def _invented(self, path: str, called: bool, own_words: Collection[str], is_persons: bool) -> str:
        """A name that neither the page's code nor the library's has anywhere."""
        first, name = path.partition(".")[0], path.rpartition(".")[2]
        if is_persons or name in own_words or first in self._builtins or name in self._builtins:
            return ""
        is_ours = first in own_words or any(each.exported and not each.owner for each in self._survey.resolve(first))
        if first != name and not is_ours:  # Another package's, or a setting.
            return ""
        if _PLACEHOLDER.match(name) or not (called or first != name or _LIKE_AN_IDENTIFIER.search(name)):
            return ""
        parts = filter(None, name.split("__"))  # Query languages join names so.
        is_known = all(part in own_words or self._survey.resolve(part) or self._words.has(part) for part in parts)
        return "" if is_known or self._words.is_convention(name) or self._is_known_elsewhere(name) else path
