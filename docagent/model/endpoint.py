"""Where requests go, and the key that goes with them."""

import os
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from docagent.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"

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
    url, key = (base_url or setting("OPENAI_BASE_URL")).strip(), setting("OPENAI_API_KEY")
    if url and not _is_base_url(url):
        raise InputError("The base URL is not usable. Give one like http://localhost:8080/v1, with no query.")
    if not (key.isascii() and key.isprintable()):
        raise InputError("OPENAI_API_KEY holds a character that no key has. Copy the key again.")
    return Endpoint(url.rstrip("/").removesuffix("/chat/completions") or OPENAI_URL, key, chosen=bool(url))


def _is_base_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = (
            parts.scheme in ("http", "https") and bool((parts.hostname or "").encode("idna")) and parts.port != 0
        )
    except ValueError:
        return False
    return reachable and url.isprintable() and not set(url) & set("?# ")
