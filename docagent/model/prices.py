"""What tokens cost, from the table that ships in genai-prices."""

from docagent.model.endpoint import configured_endpoint
from docagent.model.protocol import Usage


def cost(model_name: str | None, usage: Usage, base_url: str | None = None) -> float | None:
    """US dollars for one request, or None for a model or server with no published price.

    Prices rise with a request's length, so add up the costs of requests rather than their usage.
    """
    endpoint = configured_endpoint(base_url)
    if model_name is None or (endpoint.is_loopback and not endpoint.is_openai):
        return None

    import genai_prices

    cached = min(usage.cached, usage.input)
    tokens = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=cached,
        cache_write_tokens=min(usage.cache_written, usage.input - cached),
    )
    try:
        if endpoint.is_openai:
            return float(genai_prices.calc_price(tokens, model_name, provider_id="openai").total_price)
        return float(genai_prices.calc_price(tokens, model_name, provider_api_url=endpoint.label).total_price)
    except LookupError:
        return None
