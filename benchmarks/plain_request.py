"""The baseline for the guided writer: a model gets only the README and a plain request, and its examples are run."""

import argparse
from pathlib import Path

from docagent.check import Gate
from docagent.model import connect, tokens
from docagent.model.protocol import Message
from docagent.page import parse
from docagent.run.outcomes import Status
from docagent.settings import load_options
from docagent.survey import survey

README_TOKENS = 1_500
REPLY_TOKENS = 700


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.plain_request", description=__doc__)
    parser.add_argument("base_url")
    parser.add_argument("library", type=Path)
    chosen = parser.parse_args()

    options = load_options(chosen.library, base_url=chosen.base_url)
    repo = options.open_repo()
    surveyed = survey(repo, options)
    readme = tokens.cut(repo.read(surveyed.readme), README_TOKENS)
    request = f"{readme}\n\nWrite a Markdown tutorial for {surveyed.library.manifest.name}, with short code examples."
    reply = connect(options).complete([Message("user", request)], max_output=REPLY_TOKENS, temperature=0.0)
    text = reply.message.text
    print(text)

    examples = [block for block in parse(text).blocks if block.tag in surveyed.language.tags]
    if reply.cut_off and text.count("```") % 2:
        examples.pop()
    # Each example follows those that ran before it, as on a page.
    ran: list[str] = []
    with Gate(repo, surveyed, options) as gate:
        for example in examples:
            [outcome] = gate.try_each(["\n".join([*ran, example.code])])
            if outcome.status == Status.RAN:
                ran.append(example.code)
            else:
                print(f"Line {example.line} fails: {outcome.output.strip().splitlines()[-1:]}")
    print(f"{len(ran)} of {len(examples)} examples run")


main()
