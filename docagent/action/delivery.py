"""The two ways in which new pages reach the repository. Each finds out what it can before a model is paid."""

import re
from dataclasses import dataclass, field

from docagent.action.checkout import Checkout
from docagent.action.github import Pull, Pulls
from docagent.action.job import Job, Mode
from docagent.action.pages import Work, work_on
from docagent.cache import digest
from docagent.errors import InputError
from docagent.page.markdown import fence
from docagent.repo.git import GitError

BRANCH_PREFIX = "docagent-update/"
SUBJECT = "Update the generated docs"
PUSH_ATTEMPTS = 10  # The jobs of a matrix race for one branch, and each round has one winner.


@dataclass
class Outcome:
    mode: Mode
    headline: str
    work: Work = field(default_factory=Work)
    commit: str = ""
    files: list[str] = field(default_factory=list)
    pull_request: str = ""


class Delivery:
    def __init__(self, job: Job, checkout: Checkout, tip: str) -> None:
        self._job = job
        self._checkout = checkout
        self._tip = tip  # Of the checked-out branch, on the remote.
        self._library = checkout.path_of(job.options.root)
        self._pages = [checkout.path_of(page) for page in job.pages]

    def catch_up(self) -> bool:
        """Takes over the pages of the branch's tip. False if more than they changed, so that a later run is due."""
        checkout = self._checkout
        moved = set(checkout.changed(checkout.head, self._tip, [self._library, *self._pages]))
        return moved <= set(self._pages) and moved == set(checkout.carry(checkout.head, self._tip, self._pages))

    def as_commit(self) -> Outcome:
        checkout = self._checkout
        checkout.require_write_access(checkout.branch)
        work = work_on(self._job, check=False)
        for _ in range(PUSH_ATTEMPTS):
            commit = self._commit(work)
            if commit is None:
                return self._outcome("Nothing to commit.", work)
            try:
                checkout.push(commit, checkout.branch, replacing=self._tip)
            except GitError as error:
                if not self._follow_tip(error):
                    return self._outcome("Committed nothing: the pages changed on the branch during this run.", work)
            else:
                return self._outcome("Committed the new pages.", work, commit)
        raise InputError("The branch kept moving, so nothing was committed. Run the job again.")

    def _follow_tip(self, rejection: GitError) -> bool:
        old, new = self._tip, self._checkout.fetch(self._checkout.branch)
        if new is None or new == old:
            raise InputError(f"{rejection}\nIf the branch is protected, use `mode: pull-request`.")
        self._tip = new
        return not self._checkout.changed(old, new, self._pages)

    def as_pull_request(self, token: str) -> Outcome:
        checkout, branch = self._checkout, self._branch()
        checkout.require_write_access(branch)
        pulls = Pulls(token, branch=branch, base=checkout.branch)
        pull, last = pulls.latest(), checkout.fetch(branch)
        if last and not checkout.is_ours(last):
            if pull and pull.is_open:
                return self._outcome("Left the pull request alone: a person has pushed to it.", Work(), pull=pull)
            if not pull or pull.head != last:  # A closed pull request keeps its commits; a bare branch does not.
                raise InputError(f"The branch {branch} holds a person's commits. Merge it or delete it.")
        pending = (
            last if last and checkout.is_ours(last) and not (pull and pull.is_merged and pull.head == last) else None
        )
        work, commit = self._continue(pending)
        if commit is None:
            return self._withdraw(pulls, pull, work)
        if pending and pull and pull.head == pending and checkout.change_in(pending) == checkout.change_in(commit):
            state = "already holds" if pull.is_open else "was closed, and held"
            return self._outcome(f"The pull request {state} these pages.", work, pull=pull)
        checkout.push(commit, branch, replacing=last)
        if pull and pull.is_open:
            pulls.edit(pull, body=_description(work))
            return self._outcome("Updated the pull request.", work, commit, pull)
        title = SUBJECT if self._library == "." else f"{SUBJECT} of {self._library}"
        return self._outcome("Opened a pull request.", work, commit, pulls.open(title, _description(work)))

    def _continue(self, pending: str | None) -> tuple[Work, str | None]:
        """Starts from the pages that wait to be merged, so that only what has gone stale since is paid for."""
        carried: list[str] = []
        if pending:
            checked = work_on(self._job, check=True)
            if not checked.stale:
                return checked, None
            carried = self._checkout.carry(f"{pending}^", pending, self._pages)
        work = work_on(self._job, check=False)
        return work, self._commit(work, *carried)

    def _withdraw(self, pulls: Pulls, pull: Pull | None, work: Work) -> Outcome:
        if pull and pull.is_open and not (work.errors or work.stale):
            pulls.edit(pull, state="closed")
            # Left standing, the branch would pass for a change that a person turned down.
            self._checkout.push("", self._branch(), replacing=pull.head)
            return self._outcome("Closed the pull request: the pages are up to date without it.", work)
        return self._outcome("Nothing to propose.", work, pull=pull)

    def _branch(self) -> str:
        """One for each base branch, library and tutorial, so that the jobs of a matrix keep apart."""
        base = self._checkout.branch
        words = "-".join(re.findall(r"[A-Za-z0-9]+", f"{base} {self._library}"))[:80]
        return f"{BRANCH_PREFIX}{words}-{digest(base, self._library, self._job.options.output)[:6]}"

    def _commit(self, work: Work, *carried: str) -> str | None:
        paths = {*map(self._checkout.path_of, work.written), *carried}
        return self._checkout.commit(self._tip, paths, SUBJECT) if paths else None

    def _outcome(self, headline: str, work: Work, commit: str = "", pull: Pull | None = None) -> Outcome:
        files = self._checkout.changed(self._tip, commit, self._pages) if commit else []
        return Outcome(self._job.mode, headline, work, commit, files, pull.url if pull and pull.is_open else "")


def _description(work: Work) -> str:
    # In a fence, a name such as @property notifies nobody and `fixes #1` closes nothing.
    report = fence("\n".join(work.summary)[:20_000], "text")
    return f"docagent keeps this pull request up to date until a person pushes to it. Its last run:\n\n{report}\n"
