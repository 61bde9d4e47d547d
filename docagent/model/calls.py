"""Tool calls as models really send them: inside their text, cut short, or with the wrong arguments."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Literal

from docagent.cache import digest
from docagent.model.protocol import Call, Tool

Problem = Literal["cut_off", "broken_json", "wrong_arguments"]

_NAME_KEYS = ("name", "tool", "tool_name", "function", "action", "recipient_name")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "tool_input", "action_input")
_MOST_OBJECTS = 2000
_JSON_TYPES = {"string": str, "integer": int, "boolean": bool, "array": list, "object": dict}

_OBJECT = re.compile(r"""\{(?=\s*["'])""")
# {"name": "get_file", "arguments":
_HEAD = re.compile(
    rf"""\{{[^{{}}]{{0,80}}?["'](?:{"|".join(_NAME_KEYS)})["']\s*:\s*["'](?:functions\.)?([\w-]+)["']\s*,"""
    rf"""\s*["'](?:{"|".join(_ARGUMENT_KEYS)})["']\s*:\s*"""
)
# What stands between a name and its arguments in get_file({...}), <function=get_file>{...} and chat templates' forms.
_NAME_BEFORE = re.compile(r"""(\w+)(?:[\s(>:"`]|\[ARGS\]|<\|\w+\|>|\bjson|Action Input)+\Z""")
_XML_CALL = re.compile(r'<(?:function=|invoke name=")([\w-]+)"?>\s*(?=<parameter)(.*?)(</function>|</invoke>|\Z)', re.S)
_XML_ARGUMENT = re.compile(r'<parameter(?:=| name=")(\w+)"?>\n?(.*?)\n?(?:</parameter>|\Z)', re.S)

# Raw newlines inside a string are not JSON, but they can mean only one thing.
_decoder = json.JSONDecoder(strict=False)


class BadCall(Exception):
    def __init__(self, problem: Problem, detail: str = "") -> None:
        super().__init__(f"{problem}: {detail}")
        self.problem = problem
        self.detail = detail


def whole_characters(text: str) -> str:
    """JSON can carry half of a surrogate pair, which no file can hold. Halves that a stream split are joined."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def arguments_of(call: Call, tool: Tool) -> dict[str, Any]:
    """The call's arguments, checked against the tool's schema. Arguments that stop short are never completed."""
    if call.cut_off:
        raise BadCall("cut_off")
    given = _decoded(call.arguments.strip() or "{}")
    if isinstance(given, str):  # Encoded twice.
        given = _decoded(given)
    if not isinstance(given, dict):
        raise BadCall("wrong_arguments", "not an object")
    given = {name: value for name, value in given.items() if value is not None}
    properties = tool.parameters.get("properties", {})
    faults = [f"`{name}` is missing" for name in tool.parameters.get("required", ()) if name not in given]
    faults += [f"{name[:40]!r} is not an argument" for name in islice(sorted(given.keys() - properties.keys()), 5)]
    if faults:
        raise BadCall("wrong_arguments", "; ".join(faults))
    return {name: _typed(name, value, properties[name].get("type")) for name, value in given.items()}


def _decoded(text: str) -> Any:
    try:
        return _decoder.decode(text)
    except json.JSONDecodeError as error:
        rest = text[error.pos :].strip()
        unfinished = error.msg.startswith("Unterminated") or (
            error.msg != "Extra data" and re.fullmatch(r"-?\w{0,5}", rest)
        )
        raise BadCall("cut_off" if unfinished and text.startswith(("{", '"')) else "broken_json", str(error)) from None
    except (ValueError, RecursionError):
        raise BadCall("broken_json", "too deep or too long a number") from None


def _typed(name: str, value: Any, schema_type: str | list[str] | None) -> Any:
    names = [schema_type] if isinstance(schema_type, str) else schema_type or []
    wanted = [_JSON_TYPES[kind] for kind in names if kind in _JSON_TYPES]
    if isinstance(value, str) and str not in wanted and re.fullmatch(r"(?ai)true|false|0|-?[1-9]\d{0,9}", value):
        value = json.loads(value.lower())  # Small models quote everything.
    if wanted and type(value) not in wanted:
        raise BadCall("wrong_arguments", f"`{name}` must be of type {' or '.join(names)}")
    return whole_characters(value) if isinstance(value, str) else value


def calls_in_text(text: str, tools: Sequence[Tool] = ()) -> tuple[Call, ...]:
    """Calls that a model wrote into its reply. In a page, JSON that names none of `tools` is only an example."""
    names = {tool.name for tool in tools}
    found = [*_xml_calls(text)] or [*_json_calls(text, names)]
    if re.search(r"(?m)^## ", text):
        found = [call for call in found if call.name in names]
    # Mistral's servers accept only ids of nine letters and digits.
    return tuple(
        Call(digest(call, index)[:9], call.name, call.arguments, call.cut_off) for index, call in enumerate(found)
    )


def _xml_calls(text: str) -> Iterator[Call]:
    for name, body, closing in _XML_CALL.findall(text):
        yield Call("", name, json.dumps(dict(_XML_ARGUMENT.findall(body))), cut_off=not closing)


def _json_calls(text: str, names: set[str]) -> Iterator[Call]:
    end = 0
    for start in (match.start() for match in islice(_OBJECT.finditer(text), _MOST_OBJECTS)):
        if start < end:
            continue
        named = _named_arguments(text, start, names)
        try:
            value, end = _decoder.raw_decode(text, named[1] if named else start)
        except (ValueError, RecursionError):
            if named:
                yield Call("", named[0], text[named[1] :])  # `arguments_of` will say what is wrong with them.
                return
            continue
        if named:
            yield Call("", named[0], text[named[1] : end])
        elif call := _call_in_any_order(value):
            yield call
        else:
            end = start  # Calls may be nested in it, as in {"tool_calls": [...]}.


def _named_arguments(text: str, start: int, names: set[str]) -> tuple[str, int] | None:
    """The name of the tool that the object at `start` calls, and where its arguments begin."""
    if head := _HEAD.match(text, start):
        return head[1], head.end()
    before = _NAME_BEFORE.search(text, max(start - 80, 0), start)
    return (before[1], start) if before and before[1] in names else None


def _call_in_any_order(value: dict[str, Any]) -> Call | None:
    name = next((value[key] for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
    arguments = next((value[key] for key in _ARGUMENT_KEYS if isinstance(value.get(key), dict | str)), None)
    return Call("", whole_characters(name), json.dumps(arguments)) if name and arguments is not None else None
