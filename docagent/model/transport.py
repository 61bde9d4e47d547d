"""One request to the server, through the openai SDK. Replies stream, so that slow is not taken for dead."""

import json
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

import httpx2
import openai
from pydantic import ValidationError

from docagent.errors import InputError, ModelError
from docagent.model.discovery import http_client
from docagent.model.endpoint import Endpoint, setting, withhold
from docagent.model.failures import Failure, Unreachable
from docagent.model.protocol import Reply
from docagent.model.wire import Json, WireFormat

CONNECT_SECONDS = 10
SILENCE_SECONDS = 600
LOCAL_SILENCE_SECONDS = 1800  # A CPU can take a quarter of an hour over a prompt before its first word.
MOST_EVENTS = 500_000


class Transport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._silence = _longest_silence(endpoint)
        if not endpoint.is_openai:  # The SDK would send these to any server.
            withhold("OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS")
        self._sdk = openai.OpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key or "unused",
            max_retries=0,  # The SDK would retry billing errors, and would not retry a broken stream.
            timeout=httpx2.Timeout(self._silence, connect=CONNECT_SECONDS),
            http_client=http_client(endpoint),
        )

    def send(self, wire: WireFormat, body: Json) -> Reply:
        try:
            # As ASCII, since a file name can hold bytes that UTF-8 cannot.
            stream = self._sdk.post(
                wire.PATH,
                cast_to=object,
                content=json.dumps(body).encode(),
                stream=True,
                stream_cls=openai.Stream[object],
            )
            with closing(stream.response) as response:
                return parse(wire, response)
        except openai.APIStatusError as error:
            raise Failure.reported(error.body, error.status_code, error.response.headers) from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            raise self._broken(error.__cause__ if isinstance(error, openai.APIError) else error) from None

    def _broken(self, cause: BaseException | None) -> Exception:
        if isinstance(cause, httpx2.ReadTimeout):
            return ModelError(
                f"{self._endpoint.label} sent nothing for {self._silence:g} s.\n"
                "Check the server, or allow more seconds in DOCAGENT_TIMEOUT."
            )
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
            return Unreachable(f"cannot connect: {cause}")
        return Failure(f"the connection broke: {cause}")


def parse(wire: WireFormat, response: httpx2.Response) -> Reply:
    """Some servers ignore `stream` and answer with one body."""
    try:
        if response.headers.get("content-type", "").lower().startswith("text/event-stream"):
            return wire.read(wire.assemble(_events(response)))
        return wire.read(_object(response.read()))
    except Failure as failure:  # An error inside a 200 is still subject to its Retry-After.
        failure.headers = response.headers
        raise
    except (ValidationError, RecursionError):
        raise Failure("the reply is not in the expected format") from None


def _events(response: httpx2.Response) -> Iterator[Json]:
    events = iter(httpx2.EventSource(response, max_event_size=None))
    for event in islice(events, MOST_EVENTS):
        if data := event.data.strip():
            yield {"type": "done"} if data == "[DONE]" else _object(data)
    if next(events, None):
        raise ModelError("The model's reply does not end. Try another --model.")


def _object(data: str | bytes) -> Json:
    try:
        value = json.loads(data, strict=False)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise Failure("the reply is not a JSON object")
    if value.get("error") or value.get("object") == "error":
        raise Failure.reported(value)
    return value


def _longest_silence(endpoint: Endpoint) -> float:
    if not (given := setting("DOCAGENT_TIMEOUT")):
        return SILENCE_SECONDS if endpoint.url.startswith("https:") else LOCAL_SILENCE_SECONDS
    try:
        if 0 < (seconds := float(given)) < 1e6:
            return seconds
    except ValueError:
        pass
    raise InputError(f"DOCAGENT_TIMEOUT is {given!r}. Give a number of seconds, such as 3600.")
