"""`docagent plan`."""

from typing import TYPE_CHECKING, Annotated, get_args

from typer import Option

from docagent.cli import flags, terminal
from docagent.cli.library import options_for

if TYPE_CHECKING:
    from docagent.plan import Part, Reading
    from docagent.plan.estimate import Estimate

_NAMED = 3

Print = Annotated[bool, Option("--print", help="Write the reading itself, as the model gets it.")]


def command(
    library: flags.Library = ".",
    budget: flags.Budget = None,
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    output: flags.Output = None,
    no_review: flags.NoReview = False,
    print_reading: Print = False,
    json: flags.Json = False,
) -> None:
    """Show what would be read and taught, why, and the expected cost. Calls no model."""
    from docagent.languages.background import without_collection
    from docagent.plan import plan
    from docagent.plan.estimate import estimate, pricing

    with options_for(
        library, budget=budget, model=model, base_url=base_url, output=output, review=False if no_review else None
    ) as options:
        if print_reading and not json:
            terminal.show(plan(options.open_repo(), options).text)
            return
        with without_collection(), pricing(options) as rates:
            reading = plan(options.open_repo(), options)
            expected = estimate(reading, options, rates())
    if json:
        terminal.show_json(_as_json(reading, expected) | ({"text": reading.text} if print_reading else {}))
    else:
        terminal.show(describe(reading, expected))


def describe(reading: "Reading", expected: "Estimate") -> str:
    title = f"{reading.manifest.name} {reading.manifest.version}".strip()
    extent = "all of the source" if reading.whole else "the most used source"
    lines = [f"{title}: {reading.tokens:,} of {reading.budget:,} tokens, with {extent}", "", "Read"]
    lines += _rows(reading)
    lines += ["", "Teach" if reading.taught else "No public names were found to teach."]
    width = max((len(definition.path) for definition in reading.taught), default=0)
    lines += [f"  {definition.path:<{width}}  {reading.reasons[definition.path]}" for definition in reading.taught]
    if reading.hidden:
        lines += ["", f"Committed files left out because an ignore rule matches them: {reading.hidden}"]
    price = "no published price" if expected.dollars is None else f"about ${expected.dollars:.2f}"
    tokens = f"about {expected.input_tokens:,} tokens in and {expected.output_tokens:,} out"
    return "\n".join([*lines, "", f"Expected cost with {expected.model}: {price} ({tokens})"])


def _rows(reading: "Reading") -> list[str]:
    """One for each file of each kind."""
    from docagent.plan.reading import PartKind

    groups: dict[tuple[str, str], list[Part]] = {}
    for part in reading.parts:
        groups.setdefault((part.kind, part.file), []).append(part)
    width = max((len(file) for _, file in groups), default=0)
    rows = []
    for (kind, file), parts in sorted(groups.items(), key=lambda group: get_args(PartKind).index(group[0][0])):
        about = [*dict.fromkeys((part.name or part.why).rpartition(".")[2] for part in parts)]
        more = f" and {len(about) - _NAMED} more" if len(about) > _NAMED else ""
        tokens = sum(part.tokens for part in parts)
        rows.append(f"  {kind:<9} {tokens:>6,}  {file:<{width}}  {', '.join(about[:_NAMED])}{more}")
    return rows


def _as_json(reading: "Reading", expected: "Estimate") -> dict[str, object]:
    return {
        "name": reading.manifest.name,
        "version": reading.manifest.version,
        "budget": reading.budget,
        "tokens": reading.tokens,
        "whole_source": reading.whole,
        "files": reading.files,
        "parts": [{key: value for key, value in part._asdict().items() if key != "text"} for part in reading.parts],
        "taught": [
            {
                "path": each.path,
                "kind": each.kind,
                "file": each.file,
                "line": each.start,
                "why": reading.reasons[each.path],
            }
            for each in reading.taught
        ],
        "committed_but_ignored": reading.hidden,
        "estimate": expected._asdict(),
    }
