"""The runner for a language whose examples docagent cannot run."""

from collections.abc import Collection, Sequence

from docagent.languages import console
from docagent.languages.api import Manifest
from docagent.languages.protocol import Outcome, Reason, Status
from docagent.page.document import Block

_NOT_CODE = ("", "text", "txt", "output", "json", "toml", "yaml", "yml", "xml", "ini", "csv", "diff", "mermaid")
_NOT_RUN = Outcome(Status.NOT_RUN, reason=Reason.LANGUAGE)


class IdleRunner:
    builtins = frozenset[str]()

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest

    def run(
        self, blocks: Sequence[Block], *, static: bool = True, seed: int = 0, fragments: Collection[int] = ()
    ) -> list[Outcome]:
        return [self._outcome(block) for block in blocks]

    def try_each(self, snippets: Sequence[str]) -> list[Outcome]:
        return [_NOT_RUN for _ in snippets]

    def _outcome(self, block: Block) -> Outcome:
        if console.is_console(block):
            return console.outcome(block, self._manifest, {}, Reason.LANGUAGE)
        return Outcome(Status.IGNORED) if block.tag in _NOT_CODE else _NOT_RUN
