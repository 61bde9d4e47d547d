"""The survey as later stages see it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from itertools import islice

from docagent import cache
from docagent.errors import BrokenLibraryError, InputError
from docagent.languages import language_of
from docagent.languages.api import CALLABLE, Definition, Origin
from docagent.languages.background import without_collection
from docagent.languages.files import per_file, text_of
from docagent.page.document import Block, Document
from docagent.repo import Repo
from docagent.settings import Options
from docagent.survey import pages, preferences
from docagent.survey.addresses import doc_addresses
from docagent.survey.calls import Calls
from docagent.survey.gather import Facts, gather
from docagent.survey.names import Names, unique
from docagent.survey.ranking import Standing, User, is_deprecated
from docagent.survey.usages import Usage, UsageFinder
from docagent.wording import counted

TAUGHT = 12
_PAGES_PARSED = 30
_POPULAR = 40
_FILES_KEPT = 256
_ASIDE = re.compile(r"(?:Error|Exception|Warning)$|[./]test(?:ing)?\.")  # Every test uses errors and test helpers.


def survey(repo: Repo, options: Options) -> "Survey":
    return Survey(repo, _facts_of(repo), options)


def prepare(repo: Repo) -> None:
    """Fills the cache, from which another process can then take its survey."""
    _facts_of(repo)


def _facts_of(repo: Repo) -> Facts:
    with without_collection():
        state, facts = cache.load(repo.root, "survey") or (None, None)
        if facts is None or state != repo.state():
            facts = gather(repo, facts)
            cache.store(repo.root, "survey", (repo.state(), facts))
        return facts


class Survey:
    def __init__(self, repo: Repo, facts: Facts, options: Options) -> None:
        self.library = facts.library
        self.language = language_of(facts.library)
        self.readme = facts.readme
        self.files = repo.files
        self.topic = preferences.topic_words(options.topic, facts.library.manifest.name)
        self._root, self._options = repo.root, options
        self._read = lru_cache(_FILES_KEPT)(partial(text_of, repo, quietly=True))  # Gathering gave the notes.
        self._facts = facts

    @cached_property
    def ranked(self) -> list[Definition]:
        """Most used first, after those that the settings ask for and without those that they avoid."""
        by_path = {definition.path: definition for definition in self.library.definitions}
        ranked = preferences.without(self, [by_path[path] for path in self._facts.standings], self._options.avoid)
        return unique([*self._asked, *(preferences.for_topic(self, ranked) if self.topic else ranked)])

    @cached_property
    def taught(self) -> list[Definition]:
        """What a tutorial should cover: the README's names in its order, then by use, a class before its members."""
        asked = self._asked
        chosen = unique([*asked, *islice(filter(self._is_teachable, self.ranked), TAUGHT)])[: max(TAUGHT, len(asked))]
        readme = self.text(self.readme) if self.readme else ""

        def first_use(definition: Definition) -> int:
            used = re.search(rf"\b{re.escape(definition.name)}[(){{!<]", readme)
            return used.start() if used and self.uses(definition)["readme"] else len(readme)

        chosen.sort(key=first_use)
        by_path = {definition.path: definition for definition in chosen}
        return unique(each for member in chosen for each in (by_path.get(member.owner), member) if each)

    @cached_property
    def doc_addresses(self) -> list[str]:
        """Pages of the library's documentation site: those on the topic first, then the introductory ones."""
        docs = [file for file, origin in self._facts.teaching.items() if origin == "doc"]
        texts = [*map(self._read, filter(None, [self.readme, *docs[:_PAGES_PARSED]]))]
        texts += [each.doc for each in self.library.definitions if "://" in each.doc]
        found = doc_addresses(self.library.manifest, docs, self._read, texts)
        return sorted(found, key=lambda address: not preferences.mentions(address, self.topic))

    def require_source(self) -> None:
        """Pages can be checked with no library behind them, but there is then nothing to teach."""
        if not self.library.sources:
            raise InputError(
                f"{self._root} holds no source file that docagent can see.\n"
                "Give the library's folder as the path, and check that no ignore rule hides its code."
            )

    def require_intact(self) -> None:
        """A page must not be rewritten from a source that cannot be parsed: its names would seem to be gone."""
        if self.library.damage:
            raise BrokenLibraryError(
                f"{self.library.damage[0]}.\nMend it, or list the file in .docagentignore if it is not meant to run."
            )

    def resolve(self, name: str) -> list[Definition]:
        """By full path, alias, dotted suffix or bare name, following inheritance. The most used comes first."""
        return sorted(self._names.resolve(_dotted(name)), key=lambda each: -self.score(each))

    def nearest(self, name: str) -> list[Definition]:
        return self._names.nearest(_dotted(name))

    def lineage(self, definition: Definition) -> list[Definition]:
        """A class or an instance, then the library's classes that it inherits from."""
        return list(self._names.lineage(definition))

    def named_in(
        self, document: Document, context: Sequence[Definition] = (), *, surely: bool = False
    ) -> list[Definition]:
        """What a page's code and prose use, by path. `context` is what earlier text made, whose methods it may call.

        With `surely`, only what the code uses, and no member of a class that is merely the likeliest.
        """
        code = "\n".join(block.code for block in document.blocks if block.tag in self.language.tags)
        quoted = [] if surely else [_dotted(mention.text) for mention in document.names]
        reached, open_calls = self._calls.in_code(self.language.names_used(code) | set(quoted))
        found = [each for each in reached if each.kind != "module"]
        holders = [holder for each in (*found, *context) if (holder := self._calls.result_of(each))]
        members = {call.member for call in open_calls}
        members |= {name for name in quoted if name.isidentifier() and not self._names.named(name, members=False)}
        settled = {each.name for each in found}
        for name in members:
            owned = [member for holder in holders if (member := self._names.member_of(holder, name))]
            if not (owned or surely or name in self.library.everyday or name in settled):
                owned = sorted(self._names.named(name, members=True), key=lambda each: -self.score(each))[:1]
            found += owned
        return sorted(unique(found), key=lambda definition: definition.path)

    def documented(self, repo: Repo) -> list[tuple[Origin, str, Block]]:
        """The code blocks of the README, the first pages of the documentation, and notebooks."""
        files = [file for file, origin in self._facts.teaching.items() if origin != "example"][:_PAGES_PARSED]
        files += [file for file, origin in self._facts.teaching.items() if origin == "example"][:_PAGES_PARSED]
        tag = self.language.tags[0]
        blocks = per_file(repo, f"{tag}-blocks", files, lambda file, text: pages.blocks_of(file, text, tag))
        return [(self._facts.teaching[file], file, block) for file in files for block in blocks[file]]

    def usages_of(self, definition: Definition) -> list[Usage]:
        """Best first. Lines are those of `text(file)`."""
        return self._usages.find(definition, self.users(definition))

    def text(self, file: str) -> str:
        """A file without docagent's own sections; of a notebook, its code."""
        return pages.authored(file, self._read(file))

    def score(self, definition: Definition) -> float:
        return self._standing(definition).score

    def users(self, definition: Definition) -> tuple[User, ...]:
        return self._standing(definition).users

    def uses(self, definition: Definition) -> Counter[Origin]:
        """How many files of each origin use the definition."""
        return Counter(origin for origin, _ in self.users(definition))

    def why(self, definition: Definition) -> str:
        if definition in self._asked:
            return "named in the settings"
        uses = self.uses(definition)
        nouns: dict[Origin, str] = {"doc": "page", "example": "example", "test": "test file"}
        places = ["the README"] if uses["readme"] else []
        places += [counted(uses[key], noun) for key, noun in nouns.items() if uses[key]]
        return f"used in {', '.join(places)}" if places else "exported" if definition.exported else "public"

    @cached_property
    def _asked(self) -> list[Definition]:
        return preferences.asked_for(self, self._options.teach)

    @cached_property
    def _names(self) -> Names:
        return Names(self.library)

    @cached_property
    def _calls(self) -> Calls:
        return Calls(self.library, self._names)

    @cached_property
    def _usages(self) -> UsageFinder:
        return UsageFinder(self._read, self.language, self.ranked[:_POPULAR], self.topic)

    def _standing(self, definition: Definition) -> Standing:
        return self._facts.standings.get(definition.path, Standing(0))

    def _is_teachable(self, definition: Definition) -> bool:
        """Whatever the README uses; otherwise what can be called, and a module's values that are seen in use."""
        uses = self.uses(definition)
        is_substantial = definition.kind in CALLABLE or (not definition.owner and bool(uses))
        is_aside = _ASIDE.search(definition.owner or definition.path) and not preferences.mentions(
            definition.path, self.topic
        )
        return not is_deprecated(definition) and ("readme" in uses or (is_substantial and not is_aside))


def _dotted(name: str) -> str:
    """A name as prose writes it, such as `@app.route("/")` or `Version::parse`, as a dotted path."""
    path = re.sub("::|#", ".", name.strip().partition("(")[0])
    return path if re.match(r"@[\w.-]+/", path) else path.lstrip("@~.")  # An npm scope is part of the path.
