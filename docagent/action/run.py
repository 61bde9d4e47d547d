"""One run of the Action: decides whether it can write, does the work, and reports."""

from dataclasses import replace

from docagent.action.checkout import Checkout
from docagent.action.delivery import BRANCH_PREFIX, Delivery, Outcome
from docagent.action.job import Job, Mode, is_from_a_fork, read_job
from docagent.action.pages import Work, work_on
from docagent.action.report import commands_ignored, report
from docagent.errors import DocagentError, InputError
from docagent.model import connect
from docagent.model.endpoint import setting


def main() -> int:
    asked = None
    with commands_ignored():
        try:
            job = read_job()
            asked = job.mode
            outcome = _check(job, "Checked the pages.") if asked is Mode.CHECK else _write(job)
        except DocagentError as error:
            outcome = Outcome(asked or Mode.CHECK, "The run failed.", Work(errors=[error]))
    # Where docagent was asked to write but cannot, it will mend stale pages after the merge.
    stale_fails = asked is Mode.CHECK
    report(outcome, stale_fails=stale_fails)
    work = outcome.work
    failed = bool(work.findings or (stale_fails and work.stale))
    return max((error.exit_status for error in work.errors), default=int(failed))


def _check(job: Job, headline: str) -> Outcome:
    return Outcome(Mode.CHECK, headline, work_on(replace(job, options=replace(job.options, offline=True)), check=True))


def _write(job: Job) -> Outcome:
    token = setting("INPUT_GITHUB_TOKEN")
    checkout = Checkout(job.options.root, token)
    if reason := _why_read_only(checkout):
        return _check(job, f"Only checked the pages, because {reason}.")
    if setting("GITHUB_EVENT_NAME") == "push" and checkout.is_at_our_commit():
        return Outcome(job.mode, "Nothing to do: this is docagent's own commit.")
    if not (job.pages or job.fix):
        raise InputError("There is no README, and `tutorial` is false. Name the pages in `files`.")
    if not job.options.offline and connect(job.options) is None:
        raise InputError("No model is configured. Pass a secret as `api-key`, give `base-url`, or set `offline: true`.")
    tip = checkout.fetch(checkout.branch)
    if tip is None:
        return _check(job, "Only checked the pages, because the branch is not on the remote.")
    delivery = Delivery(job, checkout, tip, token)
    if not delivery.catch_up():
        return Outcome(job.mode, "Nothing to do: the library has changed since this commit, so a later run is due.")
    return delivery.as_commit() if job.mode is Mode.COMMIT else delivery.as_pull_request()


def _why_read_only(checkout: Checkout) -> str:
    if is_from_a_fork():
        return "this code comes from a fork"
    if not checkout.branch:
        return "HEAD is detached, as it is for a pull request or a tag"
    if checkout.branch.startswith(BRANCH_PREFIX):
        return "this is the branch of docagent's pull request"
    if setting("GITHUB_ACTOR") == "dependabot[bot]":
        return "Dependabot's runs get no secrets"
    return ""
