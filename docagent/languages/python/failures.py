"""Says whose fault an exception is: the library lacks something, the example is incomplete, or it is simply wrong."""

import re
from collections.abc import Collection, Iterable
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any

from docagent.languages.api import Library
from docagent.languages.files import text_of
from docagent.languages.protocol import Cause
from docagent.languages.python.bindings import is_within
from docagent.repo import Repo

Error = dict[str, Any]  # An exception, as the driver describes it.

_BAD_CALL = re.compile(
    r"([\w.<>]+)\(\) (?:got an unexpected keyword|missing \d+ required|takes .*argument|got multiple|got some)"
)
_NO_MODULE = re.compile(r"No module named '([\w.]+)'")
_NO_MEMBER = re.compile(r"cannot import name '(\w+)' from '([\w.]+)'")
_NO_ATTRIBUTE = re.compile(r"(?:module '([\w.]+)'|'(\w+)' object|type object '(\w+)') has no attribute '(\w+)'")
_TELLING_FILES = (".py", ".pyi", ".pyx", ".c", ".cpp", ".rs", ".md", ".rst", ".txt", ".json")
_THE_READERS = {"NameError", "SyntaxError", "OSError", "EOFError", "SystemExit", "ImportError"}


class Blame:
    def __init__(self, repo: Repo, library: Library) -> None:
        self._repo = repo
        self._text = cache(partial(text_of, repo))
        self._library = library
        self.modules = library.manifest.modules

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(definition.name for definition in self._library.definitions)

    @cached_property
    def exported_classes(self) -> frozenset[str]:
        return frozenset(each.name for each in self._library.definitions if each.kind == "class" and each.exported)

    def owns(self, callee: str, page_names: Collection[str] = ()) -> bool:
        """Whether `function` or `Class.method`, as an error names it, is the library's."""
        first = callee.partition(".")[0]
        return first in self.names and first not in page_names

    def mentions(self, word: str) -> bool:
        """Whether the repository's code, docs or data have the word anywhere."""
        others = (file for file in self._repo.files if file.endswith(_TELLING_FILES))
        return word in self.names or self._finds(word, rf"\b{word}\b", chain(self._library.sources, others))

    def may_add(self, attribute: str) -> bool:
        """Whether the library may give objects this attribute as it runs: by name, or from outside their class."""
        pattern = rf"""(?:[(,]\s*|= )["']{attribute}["']|(?<!self)\.{attribute} = """
        return self._finds(attribute, pattern, self._library.sources)

    def _finds(self, word: str, pattern: str, files: Iterable[str]) -> bool:
        return any(word in text and re.search(pattern, text) for text in map(self._text, files))

    def of(self, error: Error, page_names: Collection[str] = ()) -> tuple[Cause, str]:
        """The cause, and the name at fault."""
        kinds, text = error["kinds"], error["text"]
        if missing := self._missing_name(error):
            return Cause.API, missing
        if "TypeError" in kinds and (call := _BAD_CALL.search(text)) and self.owns(call[1], page_names):
            return Cause.ARGUMENT, re.sub(r"\.__(?:init|new|call)__$", "", call[1])
        if undefined := re.search(r"NameError: name '(\w+)'", text):
            return Cause.INCOMPLETE, undefined[1]
        from_environment = "KeyError" in kinds and "environ[" in error["frames"]
        return Cause.INCOMPLETE if from_environment or _THE_READERS.intersection(error["causes"]) else Cause.ERROR, ""

    def _missing_name(self, error: Error) -> str:
        kinds, text = error["kinds"], error["text"]
        if "ImportError" in kinds and not error["depth"]:
            module, member = _NO_MODULE.search(text), _NO_MEMBER.search(text)
            path = module[1] if module else f"{member[2]}.{member[1]}" if member else ""
            return path if is_within(path, self.modules) else ""
        if "AttributeError" in kinds and not error["depth"] and (match := _NO_ATTRIBUTE.search(text)):
            owner = match[1] or match[2] or match[3]
            if is_within(match[1] or error["owners"][0], self.modules) or self._is_library_class(owner, error):
                return f"{owner}.{match[4]}"
        if "AttributeError" in kinds and error["depth"] == 1 and "in __getattr__" in error["frames"][-300:]:
            owner = error["owners"][0]
            return f"{owner}.{error['name']}" if error["name"] and is_within(owner, self.modules) else ""
        return ""

    def _is_library_class(self, name: str, error: Error) -> bool:
        """Before Python 3.10 an AttributeError names only the class."""
        return not error["name"] and name in self.names
