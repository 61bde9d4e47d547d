from typing import Annotated, Literal

import typer

from docagent.cli import flags, terminal
from docagent.cli.library import options_for
from docagent.cli.questions import Questions
from docagent.errors import InputError


def command(
    library: flags.Library = ".",
    output: flags.Output = None,
    topic: Annotated[str | None, typer.Option(help="Write a further page, on this subject. Needs --output.")] = None,
    revise: Annotated[str | None, typer.Option(help="Make this one change to the page.")] = None,
    translate: Annotated[
        str | None, typer.Option(metavar="PAGE", help="Keep a translation of PAGE. Needs --language and --output.")
    ] = None,
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    wire: flags.Wire = None,
    writer: Annotated[
        Literal["agent", "guided"] | None, typer.Option(help="How the model writes.  [default: by what it can do]")
    ] = None,
    offline: flags.Offline = False,
    budget: flags.Budget = None,
    max_tokens: flags.MaxTokens = None,
    language: flags.Language = None,
    instructions: flags.Instructions = None,
    no_review: flags.NoReview = False,
    python: flags.Python = None,
    no_install: flags.NoInstall = False,
    no_run: flags.NoRun = False,
    unsandboxed: flags.Unsandboxed = False,
    force: flags.Force = False,
    dry_run: flags.DryRun = False,
    confirm: flags.Confirm = False,
    as_json: flags.Json = False,
) -> None:
    """Write PATH/tutorial.md, or bring it up to date."""
    if (topic or translate) and not output:
        raise InputError(f"--{'topic' if topic else 'translate'} writes a further page. Name it with --output.")
    if translate and (topic or not language):
        raise InputError("--translate needs --language, and takes no --topic.")
    if revise is not None and not revise.strip():
        raise InputError("--revise is empty. Say what is to change.")
    from docagent import sandbox

    sandbox.start()

    from docagent.update.tutorial import write_tutorial

    with options_for(
        library,
        output=output,
        topic=topic,
        revise=revise,
        translates=translate,
        model=model,
        base_url=base_url,
        wire=wire,
        writer=writer,
        offline=offline,
        budget=budget,
        max_tokens=max_tokens,
        language=language,
        instructions=instructions,
        review=False if no_review else None,
        python=python,
        install=not no_install,
        run=not no_run,
        unsandboxed=unsandboxed,
        force=force,
        dry_run=dry_run,
    ) as options:
        result = write_tutorial(options, Questions() if confirm else None)
    if as_json:
        terminal.show_json(result.as_json())
    else:
        findings = [f"{each.file}:{each.line}: {each.message}" for each in result.findings]
        terminal.show("\n".join([*([result.diff] if dry_run and result.diff else []), *findings, *result.summary()]))
    raise typer.Exit(1 if result.findings or result.outdated else 0)
