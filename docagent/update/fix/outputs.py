"""Writes what an example prints now in the place of what its page shows."""

import re
from collections.abc import Iterator

from docagent.check.trial import ChangedOutput
from docagent.page.document import Block
from docagent.repo.secrets import mask
from docagent.update.fix.edits import Edit, rewriting
from docagent.update.fix.repair import Repair, State

_WHAT = "the output is what the example prints now"


def accept_outputs(repair: Repair) -> None:
    repair.attempt_each(lambda: _changes(repair.state))


def _changes(state: State) -> Iterator[list[Edit]]:
    for judgement in (each for each in state.judgements if state.reported(each.wrong_output)):
        for changed in judgement.changed_output:
            if mask(changed.true) == changed.true:
                yield list(_edits(state, judgement.block, changed))


def _edits(state: State, block: Block, changed: ChangedOutput) -> Iterator[Edit]:
    shown, true = changed.shown.rstrip(), changed.true.rstrip("\n").split("\n") if changed.true else []
    if changed.is_at_prompt:  # Remarks may follow the output, and doctest would take a blank line for its end.
        shown = re.split(r"\n\s*\n(?=#)|\n(?=# )" if "" in true else r"\n\s*\n|\n(?=# )", shown)[0]
        true = [line or "<BLANKLINE>" for line in true] if ">>> " in block.code else true
    places = [state.place(block.file, at, text) for at, text in enumerate(shown.split("\n"), changed.line)]
    found = [place for place in places if place]
    if len(found) < len(places) or (changed.is_comment and not true):
        return
    if changed.is_comment:  # Further lines start with the comment's sign, and not with the code before it.
        margin = re.sub(r"[^\s>*].*?(?=(?:#|//)[^#/]*$)", lambda code: " " * len(code[0]), found[-1].margin, count=1)
        found = [place._replace(margin=margin) for place in found]
    else:
        found = [place if place.text else place._replace(start=0, margin=found[0].margin) for place in found]
    for edit in rewriting(found, true, _WHAT):
        is_in_blank = edit.new and not edit.place.line.text.strip("> *")
        yield edit._replace(new=f"{edit.place.margin}{edit.new}") if is_in_blank else edit
