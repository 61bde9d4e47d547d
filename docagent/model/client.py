"""A model on an OpenAI-compatible server: asks, adapts to what the server rejects, and retries what may pass."""

import logging
import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from math import inf
from time import sleep
from typing import TYPE_CHECKING, cast

from docagent.cache import digest
from docagent.errors import ModelError
from docagent.model import accounting
from docagent.model.endpoint import Endpoint
from docagent.model.failures import Failure, Unreachable
from docagent.model.protocol import Abilities, Message, Reply, Request, Tool, ToolsUnsupportedError
from docagent.model.tidy import tidied
from docagent.settings import Options, Wire

if TYPE_CHECKING:
    from docagent.model.discovery import Server
    from docagent.model.transport import Transport
    from docagent.model.wire import WireFormat

WIRE_FORMATS: dict[Wire, str] = {"responses": "docagent.model.responses", "chat": "docagent.model.chat"}
RETRIES = 4
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 120
SHORT_REPLY_TOKENS = 1000  # Thoughts count towards a reply's cap, and would use up one this low.

log = logging.getLogger(__name__)


class ServedModel:
    def __init__(self, endpoint: Endpoint, name: str | None, options: Options) -> None:
        self._endpoint = endpoint
        self._name = name
        self._wire: Wire = options.wire or ("responses" if endpoint.is_openai else "chat")
        self._may_change_wire = options.wire is None
        self._cache_key = f"docagent-{digest(str(options.root))}" if endpoint.is_openai else None
        self._rejected: set[str] = {"max_tokens"} if endpoint.is_openai else set()
        self._abilities = Abilities() if endpoint.is_openai else None
        self._thinks_unasked = False

    @cached_property
    def name(self) -> str:
        return self._name or self._server.only_model()

    def abilities(self) -> Abilities:
        if self._abilities is None:
            self._abilities = self._server.abilities(self.name)
        return self._abilities

    def complete(
        self,
        messages: Sequence[Message],
        tools: Sequence[Tool] = (),
        *,
        max_output: int | None = None,
        stop: Sequence[str] = (),
        temperature: float | None = None,
    ) -> Reply:
        accounting.check_fits(messages, tools, self.abilities().context)
        request = Request(self.name, messages, tools, max_output, stop, temperature, self._cache_key)
        is_short = not tools and max_output is not None and max_output <= SHORT_REPLY_TOKENS
        if is_short and (self._thinks_unasked or (not self._endpoint.is_openai and self._server.is_ollama)):
            request = replace(request, may_think=False)
        reply = self._ask(request)
        if not self._endpoint.is_openai:
            if self._server.loads_late and self.abilities().context is None:
                self._look_again(request, reply)
            accounting.check_all_was_read(reply, messages, tools, self.abilities().context)
        reply = replace(tidied(reply, request), usage=accounting.completed(reply, messages, tools))
        if is_short and not reply.message.text.strip() and (reply.cut_off or reply.message.native):
            self._stop_thinking(request, reply)
        return reply

    def _stop_thinking(self, request: Request, reply: Reply) -> None:
        """The reply held only thoughts, so later short ones are asked for without any."""
        if reply.cut_off and not request.may_think:
            raise ModelError(
                f"{self.name} spends its whole reply on thoughts, even when asked not to think.\n"
                "Try another --model, or use --writer agent with a context of 16,000 tokens or more."
            )
        self._thinks_unasked = True

    def _look_again(self, request: Request, reply: Reply) -> None:
        """The model is loaded now, so the server can say whether it took in the whole request."""
        self._abilities = None
        accounting.check_fits(request.messages, request.tools, self.abilities().context)
        if request.tools and not reply.message.calls and not self.abilities().tools:
            raise ToolsUnsupportedError("The server says that this model cannot call tools.")

    def _ask(self, request: Request) -> Reply:
        retries = 0
        while True:
            wire = cast("WireFormat", import_module(WIRE_FORMATS[self._wire]))
            try:
                return self._transport.send(wire, wire.body(request, self._rejected))
            except Failure as failure:
                if request.max_output and failure.output_cap_too_large:
                    request = replace(request, max_output=None)  # The server's own cap is the lower one.
                elif SHORT_REPLY_TOKENS <= (affordable := failure.affordable_output or 0) < (request.max_output or inf):
                    log.info("The account's credit covers a reply of %s tokens; asking for no more", affordable)
                    request = replace(request, max_output=affordable)
                elif not self._adapt(failure, wire, request):
                    self._wait_or_give_up(failure, retries)
                    retries += 1

    def _adapt(self, failure: Failure, wire: "WireFormat", request: Request) -> bool:
        """Changes this and all later requests to suit the server, if its complaint shows how."""
        if failure.wants_responses and self._may_change_wire and self._wire != "responses":
            log.info("This model needs the Responses format; changing to it")
            self._wire = "responses"
            return True
        body = wire.body(request, self._rejected)
        for name in failure.suspects:
            if name not in wire.REQUIRED and wire.body(request, self._rejected | {name}) != body:
                log.info("The server rejects `%s`; asking without it", name)
                self._rejected.add(name)
                return True
        return False

    def _wait_or_give_up(self, failure: Failure, retries: int) -> None:
        wait = failure.retry_after
        if wait is None:
            wait = FIRST_WAIT_SECONDS * 2**retries * random.uniform(0.5, 1)
        allowed = 1 if isinstance(failure, Unreachable) else RETRIES
        if not failure.is_temporary or retries >= allowed or wait > LONGEST_WAIT_SECONDS:
            raise failure.explained(self._endpoint) from None
        log.info("The request failed (%s); trying again in %.0f s", failure.status or "no reply", wait)
        sleep(wait)

    @cached_property
    def _server(self) -> "Server":
        from docagent.model.discovery import Server

        return Server(self._endpoint)

    @cached_property
    def _transport(self) -> "Transport":
        from docagent.model.transport import Transport

        return Transport(self._endpoint)
