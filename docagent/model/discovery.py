"""What a server says of itself, without a completion: its models, their context and whether they can call tools."""

import re
import ssl
from contextlib import suppress
from functools import cached_property
from typing import Any

import httpx2

from docagent.errors import InputError
from docagent.model.endpoint import Endpoint
from docagent.model.failures import Failure, Unreachable
from docagent.model.protocol import Abilities

PROBE_SECONDS = 3


def http_client(endpoint: Endpoint) -> httpx2.Client:
    """Follows no redirect, so that source goes only where the user said; a proxy cannot reach this machine's server."""
    # Loading the certificates takes longer than a local request. An empty context trusts nobody.
    verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if endpoint.url.startswith("http:") else True
    try:
        return httpx2.Client(follow_redirects=False, trust_env=not endpoint.is_loopback, verify=verify)
    except (ImportError, OSError, ValueError, httpx2.InvalidURL):
        raise InputError(
            "Cannot use the proxy or certificates. Check ALL_PROXY, HTTPS_PROXY and SSL_CERT_FILE."
        ) from None


class Server:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._root = endpoint.url.removesuffix("/v1")
        self._answers = True
        self.loads_late = False  # It may know more once it has loaded the model.
        self.is_ollama = False

    def only_model(self) -> str:
        try:
            names = [str(model["id"]) for model in self._models]
        except Failure as failure:
            if isinstance(failure, Unreachable) or failure.status in (401, 403) or failure.status >= 500:
                raise failure.explained(self._endpoint) from None
            names = []
        if len(names) == 1:
            return names[0]
        offered = self._endpoint.redact(", ".join(names[:8])) + (", ..." if len(names) > 8 else "")
        listing = f"has {len(names)} models: {offered}" if names else "lists no model"
        raise InputError(f"{self._endpoint.label} {listing}.\nName one with --model or DOCAGENT_MODEL.")

    def abilities(self, model: str) -> Abilities:
        """Tools and enough context are assumed until the server says otherwise."""
        for ask in (self._llama_cpp, self._ollama, self._listed):
            with suppress(Failure):
                if self._answers and (found := ask(model)):
                    return found
        return Abilities()

    def _llama_cpp(self, _model: str) -> Abilities | None:
        match self._ask(f"{self._root}/props"):
            case {"default_generation_settings": dict(settings), **props}:
                caps = props.get("chat_template_caps")
                return Abilities(
                    not isinstance(caps, dict) or caps.get("supports_tools") is not False, _size(settings.get("n_ctx"))
                )
        return None

    def _ollama(self, model: str) -> Abilities | None:
        """The context that counts is the loaded model's, usually far below what the model could take."""
        loaded = self._ask(f"{self._root}/api/ps").get("models")
        if not isinstance(loaded, list):
            return None
        self.loads_late = self.is_ollama = True
        shown: dict[str, Any] = {}
        with suppress(Failure):
            shown = self._ask(f"{self._root}/api/show", {"model": model})
        names = (model.lower(), f"{model.lower()}:latest")
        sizes = [item.get("context_length") for item in _objects(loaded) if str(item.get("name")).lower() in names]
        sizes += map(int, re.findall(r"num_ctx\s+(\d{1,9})", str(shown.get("parameters"))))
        return Abilities(_offers_tools(shown.get("capabilities")), _size(*sizes))

    def _listed(self, model: str) -> Abilities | None:
        """vLLM, OpenRouter and Groq each add their own fields to the list of models."""
        for item in self._models:
            if item["id"] == model:
                sizes = map(item.get, ("max_model_len", "context_length", "context_window"))
                return Abilities(_offers_tools(item.get("supported_parameters")), _size(*sizes))
        return None

    @cached_property
    def _models(self) -> list[dict[str, Any]]:
        return [item for item in _objects(self._ask(f"{self._endpoint.url}/models").get("data")) if "id" in item]

    @cached_property
    def _http(self) -> httpx2.Client:
        return http_client(self._endpoint)

    def _ask(self, url: str, question: object = None) -> dict[str, Any]:
        headers = {"Authorization": f"Bearer {self._endpoint.key}"} if self._endpoint.key else {}
        try:
            method = "POST" if question else "GET"
            response = self._http.request(method, url, json=question, headers=headers, timeout=PROBE_SECONDS)
        except httpx2.HTTPError as error:
            self._answers = not isinstance(error, httpx2.TimeoutException | httpx2.ConnectError)
            raise Unreachable(f"cannot connect: {error}") from None
        if not response.is_success:
            self.loads_late |= response.status_code == 503
            raise Failure(response.reason_phrase, response.status_code)
        with suppress(ValueError, RecursionError):
            if isinstance(answer := response.json(), dict):
                return answer
        return {}


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _size(*candidates: object) -> int | None:
    return next((size for size in candidates if type(size) is int and size > 0), None)


def _offers_tools(features: object) -> bool:
    return not isinstance(features, list) or "tools" in features
