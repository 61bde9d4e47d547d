"""Where requests go, and the key that goes with them."""

import os
import re
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from urllib.parse import urlsplit

from docagent.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
KEY_VARIABLES = ("DOCAGENT_API_KEY", "OPENAI_API_KEY")

_ISSUED_BY_OPENAI = re.compile(r"^sk-(?:proj|svcacct|admin|None)-|T3BlbkFJ|^sk-[A-Za-z0-9]{48}$")
_withheld: dict[str, str] = {}


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    key: str = field(repr=False)
    chosen: bool  # The user gave the URL.

    @property
    def label(self) -> str:
        """The URL without any password or query, for messages."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    @property
    def is_openai(self) -> bool:
        official, given = urlsplit(OPENAI_URL).netloc, urlsplit(self.url).netloc.lower()
        return given == official or given.endswith(f".{official}")  # Regions have their own subdomains.

    @property
    def is_loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ip_address(host).is_loopback or ip_address(host).is_unspecified
        except ValueError:
            return host == "localhost"

    def redact(self, text: str) -> str:
        for secret in (self.key, urlsplit(self.url).password or ""):
            if len(secret) > 3:  # Anything shorter is a placeholder, and part of many words.
                text = text.replace(secret, "[key]")
        return text


def withhold(*names: str) -> None:
    """Moves secrets out of the environment, where git and installers would inherit them. `setting` still has them."""
    _withheld.update({name: os.environ.pop(name) for name in names if name in os.environ})


def setting(name: str) -> str:
    """CI systems pass an unset secret as an empty value, and a pasted one often ends in a newline."""
    return os.environ.get(name, _withheld.get(name, "")).strip()


def configured_endpoint(base_url: str | None) -> Endpoint:
    url = (base_url or setting("OPENAI_BASE_URL")).strip()
    if url and not _is_base_url(url):
        raise InputError("The base URL is not usable. Give one like http://localhost:8080/v1, with no query.")
    endpoint = Endpoint(url.rstrip("/").removesuffix("/chat/completions") or OPENAI_URL, "", chosen=bool(url))
    variable = _key_variable(endpoint)
    key = setting(variable)
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a character that no key has. Copy the key again.")
    return replace(endpoint, key=key)


def _key_variable(endpoint: Endpoint) -> str:
    """Many people keep OPENAI_API_KEY set for other programs, so it goes only where it is clearly meant to."""
    key = setting("OPENAI_API_KEY")
    if not key or not (endpoint.url.lower().startswith("https:") or endpoint.is_loopback):
        return "DOCAGENT_API_KEY"
    if endpoint.is_openai:
        return "OPENAI_API_KEY"
    # Other providers tell their users to set these two variables as a pair.
    paired = setting("OPENAI_BASE_URL")
    is_pair = _is_base_url(paired) and urlsplit(paired)[:2] == urlsplit(endpoint.url)[:2]
    if is_pair and not _ISSUED_BY_OPENAI.search(key) and not setting("DOCAGENT_API_KEY"):
        return "OPENAI_API_KEY"
    return "DOCAGENT_API_KEY"


def _is_base_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = (
            parts.scheme in ("http", "https") and bool((parts.hostname or "").encode("idna")) and parts.port != 0
        )
    except ValueError:
        return False
    return reachable and url.isprintable() and not set(url) & set("?# ")
