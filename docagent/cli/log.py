import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from docagent.cli import flags, terminal

LONGEST_SHOWN = 40  # Lines of a prompt; the reading alone has thousands.


def command(
    path: Annotated[Path | None, Argument(help="A library's folder.  [default: wherever the last run was]")] = None,
    as_json: flags.Json = False,
) -> None:
    """Show the last run. It has each exchange, tool call, verdict and token count."""
    from docagent.update.transcript import last_run

    events = last_run(path and path.resolve())
    if as_json:
        terminal.show_json(events)
    else:
        terminal.show("\n\n".join(paragraph for event in events for paragraph in _paragraphs(event)))


def _paragraphs(event: dict[str, Any]) -> Iterator[str]:
    match event["event"]:
        case "start":
            yield f"Run for {event['output']} in {event['root']}"
        case "request":
            yield from (_entry(message["role"], _shortened(message["text"])) for message in event["messages"])
        case "reply":
            usage = event["usage"]
            spent = f"{usage['input']:,} tokens in, {usage['output']:,} out{', cut off' * event['cut_off']}"
            yield _entry(f"model ({spent})", "\n".join([event["text"], *map(_call, event["calls"])]))
        case "tool":
            yield _entry("client", _call(event))
            yield _entry("tool", _shortened(event["text"]))
        case "verdicts":
            yield _entry("gate", "\n".join(map(_verdict, event["steps"])))
        case "error":
            yield _entry("error", event["message"])
        case "end":
            yield "\n".join(event["summary"])


def _entry(speaker: str, text: str) -> str:
    return f"== {speaker}\n{textwrap.indent(text.strip(), '   ')}"


def _shortened(text: str) -> str:
    lines = text.split("\n")
    if len(lines) <= 2 * LONGEST_SHOWN:
        return text
    gap = f"[{len(lines) - LONGEST_SHOWN:,} more lines: see --json]"
    return "\n".join([*lines[: LONGEST_SHOWN // 2], gap, *lines[-LONGEST_SHOWN // 2 :]])


def _call(call: dict[str, str]) -> str:
    try:
        arguments = dict(json.loads(call["arguments"]))
    except (ValueError, TypeError, RecursionError):
        return f"{call['name']}({call['arguments']})"
    content = arguments.pop("content", "")
    listed = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    return f"{call['name']}({listed})\n{textwrap.indent(str(content), '| ', lambda _: True)}"


def _verdict(step: dict[str, Any]) -> str:
    findings = "".join(f"\n         {finding['message']}" for finding in step["findings"])
    return f"{'passed' if step['passed'] else 'FAILED'}   {step['title']}{findings}"
