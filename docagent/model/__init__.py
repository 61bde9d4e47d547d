"""The model behind the writers. Nothing here imports the SDK or opens a connection until it is needed."""

from importlib import import_module
from typing import TYPE_CHECKING

from docagent.errors import InputError
from docagent.model.endpoint import configured_endpoint, setting
from docagent.settings import DEFAULT_MODEL, Options

if TYPE_CHECKING:
    from docagent.model.protocol import Model


def connect(options: Options) -> "Model | None":
    """The configured model, or None under --offline or when nothing is configured."""
    if options.offline:
        return None
    endpoint, name = configured_endpoint(options.base_url), model_name(options)
    if endpoint.is_openai and not endpoint.key:
        if endpoint.url.lower().startswith("http:") and setting("OPENAI_API_KEY"):
            raise InputError("The key would cross the network unencrypted. Start the base URL with https://.")
        if name is None:
            return None
        raise InputError(
            f"The model {name} needs a key or a server. Set OPENAI_API_KEY, give --base-url, or use --offline."
        )

    from docagent.model.client import ServedModel

    return ServedModel(endpoint, name, options)


def load_libraries() -> None:
    """Those that a first request needs. They take half a second, so the other core can work meanwhile."""
    import_module("docagent.model.transport")
    import_module("docagent.model.tokens").count(".")


def model_name(options: Options) -> str | None:
    """The name as far as settings tell it: None with no model, and also where `connect` would ask the server."""
    if options.offline:
        return None
    if named := options.model or setting("DOCAGENT_MODEL"):
        return named
    endpoint = configured_endpoint(options.base_url)
    return DEFAULT_MODEL if endpoint.is_openai and (endpoint.key or endpoint.chosen) else None
