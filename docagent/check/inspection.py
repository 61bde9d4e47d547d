"""One look at a whole page: its blocks are run together, and then its prose is checked."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate

from docagent.check.findings import Finding
from docagent.check.links import LinkCheck
from docagent.check.names import NameCheck
from docagent.check.old_code import current_names
from docagent.check.pictures import Gallery, Placed
from docagent.check.reading import in_checkout
from docagent.check.runner import Run, Runner
from docagent.check.steps import Step
from docagent.check.trial import Judgement, Passed, Trial, unknown
from docagent.check.words import words_of
from docagent.page.document import Author, Block, Mention
from docagent.repo import Repo
from docagent.run.outcomes import Cause, Status
from docagent.run.plan import Address
from docagent.run.reader.actions import FINISHED
from docagent.survey import Survey

Follow = Callable[[Sequence[Block], frozenset[int], Sequence[Address], int], Run]


@dataclass
class Findings:
    """For one step."""

    judgements: list[Judgement]
    in_code: list[Finding] = field(default_factory=list)
    in_output: list[Finding] = field(default_factory=list)
    in_prose: list[Finding] = field(default_factory=list)
    in_links: list[Finding] = field(default_factory=list)  # They are among those in prose.
    unchecked: list[Finding] = field(default_factory=list)
    pictures: list[Placed] = field(default_factory=list)


class Inspection:
    def __init__(
        self,
        repo: Repo,
        survey: Survey,
        runner: Runner,
        follow: Follow,
        steps: Sequence[Step],
        page: str,
        ours: Collection[int] = (),
        *,
        twice: bool = False,
    ) -> None:
        """`ours` holds the lines of a person's page that docagent wrote. `twice` starts the second run at once."""
        self._survey, self._runner, self._steps, self._page, self._ours = survey, runner, steps, page, ours
        self._blocks = blocks = [block for step in steps for block in step.blocks]
        self._starts = list(accumulate((len(step.blocks) for step in steps), initial=0))
        by_block = [step.author for step in steps for _ in step.blocks]
        self.persons = frozenset(
            at for at, block in enumerate(blocks) if by_block[at] is Author.PERSON and block.span.start not in ours
        )
        self._addresses = [(at, mention) for at, step in enumerate(steps) for mention in step.local_addresses]
        addresses = [Address(mention.text, self._block_before(at, mention)) for at, mention in self._addresses]
        self.follow = cache(lambda seed: follow(blocks, self.persons, addresses, seed))
        with ThreadPoolExecutor(1) as pool:
            if twice:
                pool.submit(self.follow, 1)
            self.trial = Trial(repo, survey, blocks, self.persons, self.follow)
        self._gallery = Gallery(
            repo, page, lambda block: self.follow(1).outcomes[blocks.index(block)].pictures, runner.destination
        )
        checkout, page_there = in_checkout(repo, page)
        self._links = LinkCheck(checkout, survey, page_there, runner.destination)

    def findings(self, judgements: Sequence[Judgement], passed: Passed = unknown) -> Iterator[Findings]:
        """For each step, given a judgement of each block."""
        run = self.trial.run
        toolchain, syntax = run.toolchain, self._runner.syntax
        codes = [each.block.code for each in judgements]
        # A name in a comment proves nothing.
        comments = {one.text for code in codes for one in (syntax.comments(code) if syntax else ()) if one.text.strip()}
        texts = [text for each in judgements for text in (each.block.filename or "", each.outcome.output)]
        own_words = words_of([*texts, *(_without(code, comments) for code in codes)])
        is_known = cache(lambda name: toolchain is not None and not toolchain.unheard_of([name], run.modules))
        names = NameCheck(self._survey, self._runner.words, toolchain, is_known)
        anchors = {anchor for step in self._steps for anchor in step.document.anchors}
        for at, step in enumerate(self._steps):
            own = list(judgements[self._starts[at] : self._starts[at + 1]])
            found = Findings(own)
            edits = [block for block in self._blocks[: self._starts[at]] if block.filename]
            found.in_code += [finding for each in own for finding in each.faults]
            found.in_code += step.faults(own, self._page, edits)
            found.in_output += [finding for each in own for finding in each.wrong_output]
            found.unchecked += [finding for each in own for finding in each.unchecked]
            placed = self._place_pictures(step, found)
            is_persons = step.author is not Author.DOCAGENT
            for finding, doubt in names.findings(current_names(step.document), own_words, is_persons):
                listed = doubt and doubt.spares(finding, passed(finding, doubt, None))
                (found.unchecked if listed else found.in_prose).append(listed or finding)
            links = [link for link in step.links if link not in placed]
            found.in_links, unchecked = self._links.check(links, anchors, is_persons)
            found.in_prose += found.in_links
            found.unchecked += unchecked
            self._check_addresses(at, step, found)
            yield found

    def _block_before(self, step: int, mention: Mention) -> int:
        return self._starts[step] + sum(block.span.start < mention.line for block in self._steps[step].blocks) - 1

    def _place_pictures(self, step: Step, found: Findings) -> list[Mention]:
        """Returns the images that are results of the page's examples."""
        judgements, images = found.judgements, list(step.document.images)
        if step.author is Author.PERSON:
            judgements = [each for each in judgements if each.block.span.start in self._ours]
            images = [image for image in images if image.line in self._ours]
        found.pictures, faults = self._gallery.place(judgements, images)
        found.in_code += faults
        for picture in found.pictures:
            if picture.is_changed and picture.written:
                message = f"the picture `{picture.link}` is not what the example draws"
                found.in_output.append(Finding(picture.written.line, message))
        placed = [picture.written for picture in found.pictures if picture.written]
        return images if found.in_code else placed

    def _check_addresses(self, at: int, step: Step, found: Findings) -> None:
        run = self.trial.run
        has_gaps = any(
            each.status is Status.NOT_RUN or any(problem.cause is Cause.INCOMPLETE for problem in each.problems)
            for each in run.outcomes
        )
        for number, (_, mention) in ((n, pair) for n, pair in enumerate(self._addresses) if pair[0] == at):
            reply = run.visits.get(number)
            is_persons = step.author is Author.PERSON and mention.line not in self._ours
            status = reply.status if reply and reply.ending == FINISHED else None
            paragraph = " ".join(step.document.text.split("\n")[max(mention.line - 3, 0) : mention.line + 2])
            if status and ((status not in range(500, 600) and status != 404) or str(status) in paragraph):
                continue
            what = f"answers with status {status}" if status else "does not answer: no server of the page is there"
            if has_gaps or (is_persons and not status):
                found.unchecked.append(Finding(mention.line, f"{mention.text} was not opened on a complete server"))
            else:
                found.in_code.append(
                    Finding(mention.line, f"{mention.text} {what}", detail=reply.server_log[-1500:] if reply else "")
                )


def _without(code: str, comments: Collection[str]) -> str:
    for comment in comments:
        code = code.replace(f"{comment}\n", "\n")
    return code
