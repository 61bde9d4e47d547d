import json

import pytest

from docagent.model.calls import BadCall, arguments_of, calls_in_text
from docagent.model.protocol import Call
from tests.model.samples import GET_FILE, TOOLS, WRITE_FILE

PAGE = '# Title\n\n## Step\n\n```python\nprint({"name": "x", "arguments": {}}, "\\u00e9 é")\n```'
ARGUMENTS = json.dumps({"path": "t.md", "content": PAGE})
SHAPES = [
    '{"name": "write_file", "arguments": %s}',
    'Sure, I will.\n```json\n{\n  "name": "write_file",\n  "parameters": %s\n}\n```\nAnything else?',
    '<tool_call>\n{"arguments": %s, "name": "write_file"}\n</tool_call>',
    '<|python_tag|>{"type": "function", "name": "write_file", "parameters": %s}',
    '{"tool_calls": [{"id": "1", "type": "function", "function": {"name": "write_file", "arguments": %s}}]}',
    '[TOOL_CALLS] [{"name": "write_file", "arguments": %s}]',
    "[TOOL_CALLS]write_file[ARGS]%s",
    "<function=write_file>%s</function>",
    "<|channel|>commentary to=functions.write_file <|constrain|>json<|message|>%s<|call|>",
    '{"recipient_name": "functions.write_file", "parameters": %s}',
    '{"tool": "write_file", "args": %s}',
    '{"action": "write_file", "action_input": %s}',
    "Action: write_file\nAction Input: %s",
    '{"write_file": %s}',
    "functions.write_file(%s)",
]


def only_call(text):
    (found,) = calls_in_text(text, TOOLS)
    assert found.name == "write_file"
    return found


@pytest.mark.parametrize("shape", SHAPES)
def test_a_call_in_text_is_found(shape):
    assert arguments_of(only_call(shape % ARGUMENTS), WRITE_FILE) == {"path": "t.md", "content": PAGE}


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape.index("write_file") < shape.index("%s")])
def test_a_call_in_text_that_stops_short_is_cut_off(shape):
    with pytest.raises(BadCall, match="cut_off"):
        arguments_of(only_call(shape.partition("%s")[0] + ARGUMENTS[:-9]), WRITE_FILE)


def test_arguments_may_be_a_string_or_hold_raw_newlines():
    for arguments in (json.dumps(ARGUMENTS), ARGUMENTS.replace("\\n", "\n")):
        assert arguments_of(only_call(SHAPES[0] % arguments), WRITE_FILE)["content"] == PAGE


def test_a_call_in_xml_is_found_only_whole():
    text = (
        "<tool_call>\n<function=write_file>\n<parameter=path>\nt.md\n</parameter>\n<parameter=append>\nTrue\n"
        f"</parameter>\n<parameter=content>\n{PAGE}\n</parameter>\n</function>\n</tool_call>"
    )
    assert arguments_of(only_call(text), WRITE_FILE) == {"path": "t.md", "append": True, "content": PAGE}
    with pytest.raises(BadCall, match="cut_off"):
        arguments_of(only_call(text[:-50]), WRITE_FILE)


def test_several_calls_get_their_own_ids():
    calls = calls_in_text('{"name": "get_file", "arguments": {"path": "a"}}\n' * 2, TOOLS)
    assert len({call.id for call in calls}) == 2


def test_a_tool_that_does_not_exist_is_still_a_call():
    (found,) = calls_in_text('I will run it: {"name": "python", "arguments": "print(1)"}', TOOLS)
    assert found.name == "python"


@pytest.mark.parametrize(
    "text", [PAGE, 'Use {"name": "Ana", "age": 3}.', '{"a":' * 200_000, "{" * 1_000_000, ""], ids=len
)
def test_other_json_is_no_call(text):
    assert calls_in_text(text, TOOLS) == ()


def test_arguments_cut_anywhere_are_cut_off():
    whole = json.dumps({"path": "t.md", "append": False, "content": PAGE})
    for end in range(1, len(whole)):
        with pytest.raises(BadCall, match="cut_off"):
            arguments_of(Call("1", "write_file", whole[:end]), WRITE_FILE)


@pytest.mark.parametrize(
    ("arguments", "problem", "detail"),
    [
        ("{'path': 'a'}", "broken_json", "double quotes"),
        ("__import__('os').getcwd()", "broken_json", "Expecting value"),
        ('{"path": "say "hi" twice"}', "broken_json", "delimiter"),
        ('{"path": "a"} ok', "broken_json", "Extra data"),
        ("[" * 100_000, "broken_json", "too deep"),
        ('["a"]', "wrong_arguments", "not an object"),
        ("", "wrong_arguments", "`path` is missing"),
        ('{"path": "a", "mode": "r"}', "wrong_arguments", "'mode'"),
        ('{"path": 5}', "wrong_arguments", "string"),
        ('{"path": "a", "start_line": true}', "wrong_arguments", "integer"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_arguments_say_what_is_wrong(arguments, problem, detail):
    with pytest.raises(BadCall) as raised:
        arguments_of(Call("1", "get_file", arguments), GET_FILE)
    assert raised.value.problem == problem
    assert detail in raised.value.detail


@pytest.mark.parametrize(("line", "expected"), [('"12"', {"start_line": 12}), ("null", {})])
def test_a_quoted_number_or_a_null_is_understood(line, expected):
    call = Call("1", "get_file", f'{{"path": "12", "start_line": {line}}}')
    assert arguments_of(call, GET_FILE) == {"path": "12", **expected}
