"""The two ways in which new pages reach the repository. Each finds out what it can before a model is paid."""

import re
from dataclasses import dataclass, field

from docagent.action.checkout import Change, Checkout
from docagent.action.github import Pull, Pulls, signed_commit
from docagent.action.job import Job, Mode
from docagent.action.pages import Work, work_on
from docagent.cache import digest
from docagent.errors import InputError
from docagent.page.markdown import fence
from docagent.repo.git import GitError
from docagent.update import pictures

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
    def __init__(self, job: Job, checkout: Checkout, tip: str, token: str) -> None:
        self._job = job
        self._token = token
        self._checkout = checkout
        self._tip = tip  # Of the checked-out branch, on the remote.
        self._library = checkout.path_of(job.options.root)
        # Each page with its folder of pictures, since one is of no use without the other.
        self._groups = [(checkout.path_of(page), checkout.path_of(pictures.folder_of(page))) for page in job.pages]
        self._pages = [path for group in self._groups for path in group]

    def catch_up(self) -> bool:
        """Takes over the pages of the branch's tip. False if more than they changed, so that a later run is due."""
        checkout = self._checkout
        moved = set(checkout.changed(checkout.head, self._tip, [self._library, *self._pages]))
        if moved != set(checkout.changed(checkout.head, self._tip, self._pages)):
            return False
        return moved == set(checkout.carry(Change(checkout.head, self._tip), self._groups))

    def as_commit(self) -> Outcome:
        checkout = self._checkout
        checkout.require_write_access(checkout.branch)
        work = work_on(self._job, check=False)
        for _ in range(PUSH_ATTEMPTS):
            commit = self._commit(work)
            if commit is None:
                return self._outcome("Nothing to commit.", work)
            commit = self._signed(commit, work)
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

    def as_pull_request(self) -> Outcome:
        checkout, branch = self._checkout, self._branch()
        checkout.require_write_access(branch)
        pulls = Pulls(self._token, branch=branch, base=checkout.branch)
        pull, last = pulls.latest(), checkout.fetch(branch)
        ours = checkout.our_change(last) if last else None
        if last and not ours:
            if pull and pull.is_open:
                return self._outcome("Left the pull request alone: a person has pushed to it.", Work(), pull=pull)
            if not pull or pull.head != last:  # A closed pull request keeps its commits; a bare branch does not.
                raise InputError(f"The branch {branch} holds a person's commits. Merge it or delete it.")
        pending = None if pull and pull.is_merged and pull.head == last else ours
        work, commit = self._continue(pending)
        if commit is None:
            return self._withdraw(pulls, pull, work)
        if pending and pull and pull.head == last and self._changes_alike(pending, commit):
            state = "already holds" if pull.is_open else "was closed, and held"
            return self._outcome(f"The pull request {state} these pages.", work, pull=pull)
        commit = self._signed(commit, work)
        checkout.push(commit, branch, replacing=last)
        if pull and pull.is_open:
            pulls.edit(pull, body=_description(work))
            return self._outcome("Updated the pull request.", work, commit, pull)
        title = SUBJECT if self._library == "." else f"{SUBJECT} of {self._library}"
        return self._outcome("Opened a pull request.", work, commit, pulls.open(title, _description(work)))

    def _continue(self, pending: Change | None) -> tuple[Work, str | None]:
        """Starts from the pages that wait to be merged, so that only what has gone stale since is paid for."""
        carried: list[str] = []
        if pending:
            checked = work_on(self._job, check=True)
            if not checked.stale:
                return checked, None
            carried = self._checkout.carry(pending, self._groups)
            if self._job.fix:
                kept = self._checkout.changed(*pending, self._pages) if self._pages else []
                repaired = set(self._checkout.changed(*pending, [])).difference(kept)
                carried += self._checkout.carry(pending, [[file] for file in sorted(repaired)])
        work = work_on(self._job, check=False)
        return work, self._commit(work, *carried)

    def _changes_alike(self, pending: Change, commit: str) -> bool:
        return self._checkout.files_in(pending) == self._checkout.files_in(Change(self._tip, commit))

    def _signed(self, commit: str, work: Work) -> str:
        """The same commit as GitHub makes it, since a protected branch may accept only signed ones."""
        checkout, parent = self._checkout, self._tip
        files, message = checkout.files_in(Change(parent, commit)), checkout.message_of(commit)
        try:
            made = signed_commit(
                self._token, files, parent=parent, parents_tree=checkout.tree_of(parent), message=message
            )
            checkout.fetch_commit(made)
        except InputError as error:  # Most branches need no signature, and the pages are paid for.
            work.summary.append(f"The commit is not signed. {str(error).splitlines()[0]}")
            return commit
        return made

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
        files = self._checkout.changed(self._tip, commit, []) if commit else []
        return Outcome(self._job.mode, headline, work, commit, files, pull.url if pull and pull.is_open else "")


def _description(work: Work) -> str:
    # In a fence, a name such as @property notifies nobody and `fixes #1` closes nothing.
    report = fence("\n".join(work.summary)[:20_000], "text")
    return f"docagent keeps this pull request up to date until a person pushes to it. Its last run:\n\n{report}\n"
