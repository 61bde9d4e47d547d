"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Root = Annotated[Path, Argument(metavar="[PATH]", help="The library's folder.", show_default=False)]
Library = Annotated[
    str, Argument(metavar="[PATH|URL]", help="The library's folder, or a git URL to clone.", show_default=False)
]
Budget = Annotated[int | None, Option(help="Tokens of repository text that a run may read.  [default: 24000]")]
MaxTokens = Annotated[int | None, Option(help="Billed tokens for the whole run.  [default: 300000]")]
Model = Annotated[str | None, Option(help="The model's name. Also DOCAGENT_MODEL.")]
BaseUrl = Annotated[str | None, Option(help="An OpenAI-compatible server. Also OPENAI_BASE_URL.")]
Wire = Annotated[
    Literal["responses", "chat"] | None,
    Option(help="The wire format.  [default: responses for OpenAI, chat for other servers]"),
]
NoReview = Annotated[bool, Option("--no-review", help="Skip the review and revision of a new page.")]
Offline = Annotated[bool, Option("--offline", help="Use no model.")]
Output = Annotated[
    str | None,
    Option(help="The page, relative to PATH: .md, .mdx, .rst or .ipynb.  [default: tutorial.md]"),
]
Language = Annotated[str | None, Option(help="The language of the prose, such as Japanese.  [default: English]")]
Instructions = Annotated[str | None, Option(help="Audience, tone or focus, in your own words.")]
Python = Annotated[str | None, Option(help="The interpreter that runs Python examples.")]
NoInstall = Annotated[bool, Option("--no-install", help="Download nothing.")]
NoRun = Annotated[bool, Option("--no-run", help="Check examples statically only.")]
Unsandboxed = Annotated[
    bool,
    Option(
        "--run-untrusted-code-without-sandbox",
        help="Where there is no sandbox, run examples with your own rights.",
    ),
]
Force = Annotated[bool, Option("--force", help="Replace text that a person wrote or edited.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the diff and write nothing.")]
Confirm = Annotated[bool, Option("--confirm", help="Ask before spending, and before writing.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
