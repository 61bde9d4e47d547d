from docagent.model.protocol import Message, Tool

ASK = [Message("system", "Be brief."), Message("user", "Write the page.")]
GET_FILE = Tool(
    "get_file",
    "Lists a folder or reads a file.",
    {
        "type": "object",
        "properties": {"path": {"type": "string"}, "start_line": {"type": ["integer", "null"]}},
        "required": ["path"],
    },
)
WRITE_FILE = Tool(
    "write_file",
    "Writes the page.",
    {
        "type": "object",
        "properties": {"path": {"type": "string"}, "content": {"type": "string"}, "append": {"type": "boolean"}},
        "required": ["path", "content"],
    },
)
TOOLS = [GET_FILE, WRITE_FILE]


def answered(reply):
    """The conversation after `reply`, with each of its calls answered."""
    return [*ASK, reply.message, *(Message("tool", "done", call_id=call.id) for call in reply.message.calls)]
