"""What a server's complaint means, in the many ways that servers word it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from time import time
from typing import Any

from docagent.errors import ModelError
from docagent.model.endpoint import Endpoint, setting
from docagent.model.protocol import ContextOverflowError, ToolsUnsupportedError

_BILLING = re.compile(
    r"insufficient[_ ](quota|balance|credits|funds)|credit[_ ]balance"
    r"|(spend|usage)_limit_exceeded|billing_\w+_(reached|active)",
    re.I,
)
_OVERFLOW = re.compile(
    r"context[_ ](length|size|window)|maximum (context|model length)|(prompt|input) is too long|request too large"
    r"|input token count.*exceeds",
    re.I,
)
_CONTEXT_SIZE = re.compile(
    r"(?:context (?:length|size|window)|model length)(?: is| of| only| \()* ?(\d{3,9})|> (\d{3,9}) max|Limit (\d{3,9})"
)
_OUTPUT_CAP = re.compile(r"max_(completion_|output_)?tokens|in the (completion|output)|output tokens")
_TOO_LARGE = re.compile(r"too large|at most|maximum|less than|exceed|range", re.I)
_NO_TOOLS = re.compile(
    r"(not|n't|that) support (tool|function)|--jinja|enable-auto-tool-choice"
    r"|\b(tools?|function)( calling| use)?\W? (is|are) not (supported|enabled)"
    r"|(unsupported|unknown|unrecognized)[\w ]*: \W?tools\b",
    re.I,
)
_POLICY = re.compile(r"\w+_policy(?:_violation)?|content_filter")
_AFFORDABLE = re.compile(r"afford (\d{1,9})")
_WAIT = re.compile(r"(?:retry after|try again in) (\d{1,9}(?:\.\d+)?) ?(ms|s)", re.I)
_STATUS_OF_KIND = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "data_residency_mismatch": 400,
    "rate_limit_exceeded": 429,
    "slow_down": 429,
    "too_many_requests": 429,
}
_REMEDIES = {
    301: "Give the address that it redirects to as the base URL.",
    403: "Check that the key may use this model.",
    404: "Check --model, and the base URL: it usually ends in /v1.",
    429: "Wait and run again, or lower --budget.",
}


@dataclass
class Failure(Exception):
    """One request that gave no reply. With no HTTP status of its own, it counts as the server's fault."""

    message: str
    status: int = 0
    details: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)

    @staticmethod
    def reported(error: Any, status: int = 0, headers: Mapping[str, str] | None = None) -> "Failure":
        """From an error body, which may have arrived inside a 200."""
        if isinstance(error, list) and error:
            error = error[0]
        if isinstance(error, dict):
            error = error.get("error") or error
        details = error if isinstance(error, dict) else {"message": error or "no reason given"}
        code, kind = str(details.get("code")), str(details.get("type"))
        own_status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else _STATUS_OF_KIND.get(code)
        message = str(details.get("message") or details.get("detail") or details)
        if _POLICY.fullmatch(code):
            return Refusal(message)
        return Failure(message, status or own_status or _STATUS_OF_KIND.get(kind, 0), details, headers or {})

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(f"{self.message[:2000]} {self.details.get('type')} {self.details.get('code')}"))

    @property
    def is_temporary(self) -> bool:
        if any(map(self.mentions, (_BILLING, _OVERFLOW, _NO_TOOLS))) or self.headers.get("x-should-retry") == "false":
            return False
        return self.status in (0, 408, 409, 429) or self.status >= 500

    @property
    def wants_responses(self) -> bool:
        return self.status in (400, 404) and "v1/responses" in self.message

    @property
    def output_cap_too_large(self) -> bool:
        return self.status in (400, 422) and self.mentions(_OUTPUT_CAP) and self.mentions(_TOO_LARGE)

    @property
    def affordable_output(self) -> int | None:
        """OpenRouter wants credit for the longest reply allowed, and says how long a reply it would cover."""
        found = _AFFORDABLE.search(self.message) if self.status == 402 else None
        return int(found[1]) if found else None

    @property
    def suspects(self) -> list[str]:
        """The words that may name a parameter which the server rejects, likeliest first."""
        if self.status not in (400, 422) or self.mentions(_OVERFLOW):
            return []
        return list(dict.fromkeys(re.findall(r"\w+", f"{self.details.get('param')} {self.message[:500]}".lower())))

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks us to wait."""
        headers = dict(self.headers)
        if isinstance(relayed := self.details.get("headers"), dict):  # Azure puts them in the error's body.
            headers |= {name.lower(): str(value) for name, value in relayed.items()}
        for header, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
            with suppress(KeyError, ValueError):
                return max(0.0, float(headers[header]) / per_second)
        with suppress(KeyError, ValueError, OverflowError):
            return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time())
        if said := _WAIT.search(self.message):
            return float(said[1]) / (1000 if said[2].lower() == "ms" else 1)
        return None

    def explained(self, endpoint: Endpoint) -> ModelError:
        status = f" (HTTP {self.status})" if self.status else ""
        cause = f"The request to {endpoint.label} failed{status}: {self._reason(endpoint)}.\n"
        if affordable := self.affordable_output:
            return ModelError(cause + f"The account's credit covers a reply of only {affordable} tokens. Add some.")
        if self.status == 401 or (self.status == 403 and not endpoint.key):
            return ModelError(cause + _key_remedy(endpoint))
        if self.status == 402 or self.mentions(_BILLING):
            return ModelError(cause + "The account has no credit or quota left. Add some, or use another server.")
        if self.status == 413 or self.mentions(_OVERFLOW):
            return ContextOverflowError(cause + "Lower --budget, or give the model more context.", self._context())
        if (self.mentions(_NO_TOOLS) or self.details.get("param") == "tools") and not self.wants_responses:
            return ToolsUnsupportedError(cause)
        return ModelError(cause + self._remedy())

    def _reason(self, endpoint: Endpoint) -> str:
        return " ".join(endpoint.redact(self.message).split())[:300].rstrip(".")

    def _context(self) -> int | None:
        if type(size := self.details.get("n_ctx")) is int and size > 0:
            return size
        match = _CONTEXT_SIZE.search(self.message)
        return int(match[match.lastindex or 0]) if match else None

    def _remedy(self) -> str:
        if self.wants_responses:
            return "Use --wire responses."
        if wait := round(min(self.retry_after or 0, 1e9)):
            return f"The server asks for a wait of {wait} s. Run again after that."
        general = (
            "Check the server, and run again." if self.is_temporary else "Try another --model, or the other --wire."
        )
        return _REMEDIES.get(301 if 300 <= self.status < 400 else self.status, general)


class Unreachable(Failure):
    def _remedy(self) -> str:
        return "Check the base URL, and that the server is running."


class Refusal(Failure):
    """The model, or its provider's filter, declined."""

    is_temporary = False

    def explained(self, endpoint: Endpoint) -> ModelError:
        return ModelError(
            f"The model declined: {self._reason(endpoint)}.\nChange --instructions, or try another --model."
        )


def _key_remedy(endpoint: Endpoint) -> str:
    if not endpoint.key:
        withheld = " OPENAI_API_KEY is not sent to it." if setting("OPENAI_API_KEY") else ""
        return f"Set DOCAGENT_API_KEY to this server's key.{withheld}"
    variable = "OPENAI_API_KEY" if endpoint.key == setting("OPENAI_API_KEY") else "DOCAGENT_API_KEY"
    return f"Check that {variable} holds a key for this server."
