"""Makes a reply what a well-behaved server would have sent."""

import re
from dataclasses import replace

from docagent.model.calls import calls_in_text, whole_characters
from docagent.model.protocol import Message, Reply, Request

_THOUGHTS = re.compile(r"\A\s*<think>.*?(?:</think>\s*|\Z)", re.DOTALL)


def tidied(reply: Reply, request: Request) -> Reply:
    # Over Responses, llama.cpp calls a reply complete even when the cap ended it.
    cut_off = reply.cut_off or reply.usage.output == request.max_output
    text = _THOUGHTS.sub("", whole_characters(reply.message.text))
    for mark in filter(None, request.stop):
        text, stopped, _ = text.partition(mark)
        cut_off = cut_off and not stopped
    calls = [
        replace(call, name=whole_characters(call.name), arguments=whole_characters(call.arguments))
        for call in reply.message.calls
    ]
    if calls and cut_off:
        calls[-1] = replace(calls[-1], cut_off=True)
    if request.tools and not calls and (written := calls_in_text(text, request.tools)):
        return Reply(Message("assistant", calls=written), reply.usage, cut_off)
    return Reply(replace(reply.message, text=text, calls=tuple(calls)), reply.usage, cut_off)
