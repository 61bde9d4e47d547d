"""The `teach` and `avoid` settings."""

import logging
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cached_property

from docagent.languages.api import Definition, Library
from docagent.settings import Options
from docagent.survey.names import unique

LookUp = Callable[[str], list[Definition]]


class Wishes:
    def __init__(self, options: Options, library: Library, resolve: LookUp, nearest: LookUp) -> None:
        self._options, self._library = options, library
        self._resolve, self._nearest = resolve, nearest

    @cached_property
    def asked(self) -> list[Definition]:
        """Everything that a pattern matches; for a name, its most used bearer."""
        names = self._options.teach
        return unique(each for name in names for each in self._matching(name)[: None if "*" in name else 1])

    def applied_to(self, ranked: list[Definition]) -> list[Definition]:
        if avoid := self._options.avoid:
            paths = tuple(f"{each.path}." for name in avoid for each in self._matching(name))
            # An avoided module takes with it what it defines, wherever that is re-exported.
            files = {each.file for name in avoid for each in self._resolve(name) if each.kind == "module"}
            ranked = [each for each in ranked if not f"{each.path}.".startswith(paths) and each.file not in files]
        return unique([*self.asked, *ranked]) if self.asked else ranked

    def _matching(self, setting: str) -> list[Definition]:
        if "*" in setting:
            return [each for each in self._library.definitions if fnmatchcase(f".{each.path}", f"*.{setting}")]
        found = self._resolve(setting)
        if not found:
            near = ", ".join(each.path for each in self._nearest(setting))
            message = f"The settings name `{setting}`, which is not in the public API."
            logging.getLogger(__name__).warning("%s", f"{message} Nearest: {near}." if near else message)
        return found
