"""Our own count of a request, which stands in for missing usage and shows when a server read less than it was sent."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace

from docagent.model import tokens
from docagent.model.protocol import ContextOverflowError, Message, Reply, Tool, ToolsUnsupportedError, Usage

# Tokenizers differ, and some gateways just count four characters as a token, but none is this much thriftier.
_THRIFTIEST = 0.7
# No server's context is this small, so a lower figure is a placeholder or leaves out cached tokens.
_SMALLEST_TRUNCATION = 1500


def size(messages: Sequence[Message], tools: Sequence[Tool] = ()) -> int:
    texts = [message.text for message in messages]
    texts += [f"{call.name} {call.arguments}" for message in messages for call in message.calls]
    texts += [json.dumps(asdict(tool)) for tool in tools]
    return sum(map(tokens.count, texts))


def completed(reply: Reply, messages: Sequence[Message], tools: Sequence[Tool]) -> Usage:
    usage = reply.usage
    if not usage.input:
        usage = replace(usage, input=size(messages, tools), estimated=True)
    if not usage.output and (written := size([reply.message])):
        usage = replace(usage, output=written, estimated=True)
    return usage


def check_fits(messages: Sequence[Message], tools: Sequence[Tool], context: int | None) -> None:
    if context and (sent := size(messages, tools)) >= context:
        raise _overflow(f"The prompt has about {sent} tokens, and the model's context holds {context}.", context)


def check_all_was_read(reply: Reply, messages: Sequence[Message], tools: Sequence[Tool], context: int | None) -> None:
    """Raises if the reported usage shows, beyond doubt, that the server dropped text or tools without saying so."""
    read, written = reply.usage.input, size([reply.message])
    if not read or not written / 2 <= reply.usage.output:
        return  # These figures are not counts.
    text, definitions = size(messages), size((), tools)
    least = _THRIFTIEST * min(text, sum(len(message.text) for message in messages) / 4)
    if _SMALLEST_TRUNCATION <= read < least or (context and context - 8 <= read <= context):
        raise _overflow(f"The server read only {read} tokens of the prompt, and dropped the rest.", context or read)
    # Beside a long prompt, the tools are lost in the difference between tokenizers.
    if definitions > text and not reply.message.calls and text <= read < text + definitions / 3:
        raise ToolsUnsupportedError("The server left the tools out of the prompt.")


def _overflow(cause: str, context: int) -> ContextOverflowError:
    return ContextOverflowError(f"{cause}\nLower --budget, or give the model more context.", context)
