"""A tutorial for the sample library, as a model might send it, and a way to run the writer on a script."""

from docagent.settings import load_options
from docagent.update.tutorial import write_tutorial
from tests.scripted import ScriptedModel, call


def step(title, code, output=None, prose="Add this to the end of the file.", info="python"):
    shown = f"\n\n```text output\n{output}\n```" if output is not None else ""
    lead = "The program cannot do this yet, and the trip is not over until it can."
    notice = "Notice that every amount has two decimal places, and that no cent has gone missing on the way."
    return f"## {title}\n\n{lead} {prose}\n\n```{info}\n{code}\n```{shown}\n\n{notice}"


INTRO = "# Split the cost of a trip\n\nYour program will say who pays whom.\n\n```sh\npip install splitbill\n```"
GROUP = step("Start a group", 'from splitbill import Group\n\ntrip = Group(["Ana", "Ben"])\nprint("ready")', "ready")
EXPENSE = step("Record an expense", 'print(trip.add("Ana", "90", "Cabin").amount)', "90.00")
TOTAL = step("Add it up", "print(trip.total())", "90.00")
BALANCES = step("See who owes", 'print(trip.balances()["Ben"])', "-45.00")
JOIN = step("Welcome a friend", 'trip.join("Chie")\nprint("joined")', "joined")
MISTAKE = step("Misspell a name", 'trip.add("Anna", "5")', info="python raises")
SPLIT = step("Share a tip", 'from splitbill import split\n\nprint(*split("1.00", 3))', "0.34 0.33 0.33")
SETTLE = step("Settle up", "from splitbill import settle\n\nprint(*settle(trip))", "Ben pays Ana 45.00")
FINISH = "## Recap\n\nYou settled a trip. Read the [README](README.md) next."

SHORT = [INTRO, GROUP, EXPENSE, TOTAL]
EIGHT_STEPS = [*SHORT, BALANCES, JOIN, MISTAKE, SPLIT, SETTLE, FINISH]


def write(*steps, append=False, path="tutorial.md"):
    return call("write_file", path=path, content="\n\n".join(steps), append=append)


def run(root, replies, *, props=None, **options):
    """Returns the result, and the requests that the model got."""
    with ScriptedModel(replies, props=props) as model:
        return write_tutorial(load_options(root, base_url=model.url, model="scripted", **options)), model.requests


def page_of(root):
    return (root / "tutorial.md").read_text(encoding="utf-8")
