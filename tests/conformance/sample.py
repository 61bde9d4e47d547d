"""What a language gives the conformance suite: one small library, and the same few programs in its own words."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Sample:
    """The library `pantry` has `total(a, b)`, which adds; `weigh(grams)`, which refuses a negative number with the
    message "no such weight"; and `broken()`, which crashes through a fault of its own in `source`.

    Each program is whole, with its imports.
    """

    tag: str
    files: dict[str, str]
    source: str
    prints_five: str  # By calling total(2, 3).
    comment_says_six: str  # The same, with a comment that gives 6 as the result.
    calls_invented: str  # It calls `totl`.
    hides_invented: str  # The same, in a function that is never called.
    wrong_arguments: str  # It calls total(2).
    refused: str  # It calls weigh(-1).
    crashes_library: str  # It calls broken().
    prints_fixed_text: str
    prints_the_time: str  # "5 at " and then today's date and time, in UTC, as 2030-01-31T12:00:00.
    prints_variable: str  # Five, a space, and the environment's SHELF.
    asks: str  # It asks "Grams: " and prints total(answer, 3).
    saves_picture: str  # It writes <svg xmlns="http://www.w3.org/2000/svg" width="5"><script/></svg> to shelf.svg.
    calls_remote: str  # It prints five after fetching http://pantry.invalid/.
    server: str  # On port 8123, "/" answers five, "/fail" has status 500, and any other path 404.
    file: str  # Where a reader saves a program,
    run: str  # and the command that runs it.
    setup: tuple[str, ...] = ()  # Commands that make the reader's project.
    prompt: tuple[str, ...] = ()  # A command that opens a prompt, then lines, with prompts, of which the last gives 5.
    needs: tuple[str, ...] = field(default=())  # Programs that must be on PATH.
