"""Small pieces of pages, and what the gate says of them."""

TRIP = "from splitbill import Group, hooks\ntrip = Group(['Ana', 'Ben'])\ntrip.add('Ana', '9.00')\n"


def block(code, info="python"):
    return f"```{info}\n{code.rstrip()}\n```\n\n"


def saved(code, name, tag="python"):
    return f"Save this as `{name}`:\n\n" + block(code, f"{tag} file={name}")


def console(*lines):
    return block("\n".join(lines), "console")


def shows(text):
    return block(text, "text output")


def said(verdict):
    return "\n".join(map(str, verdict.findings))
