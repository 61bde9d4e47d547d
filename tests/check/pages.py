"""Small pieces of pages, and what the gate says of them."""

TRIP = "from splitbill import Group, hooks\ntrip = Group(['Ana', 'Ben'])\ntrip.add('Ana', '9.00')\n"


def block(code, info="python"):
    return f"```{info}\n{code.rstrip()}\n```\n\n"


def shows(text):
    return block(text, "text output")


def said(verdict):
    return "\n".join(map(str, verdict.findings))
