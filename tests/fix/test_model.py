import re

from tests.fix.conftest import PYPROJECT, fix
from tests.scripted import ScriptedModel, failure, text_of
from tests.support import docagent

LIBRARY = PYPROJECT | {"shop.py": "def price(cents):\n    return cents / 100\n\n\ndef crash():\n    return tpyo\n"}
PAGE = """\
Call `cost()` with euros.

Other prose.

```pycon
>>> import shop
>>> name = "tea"
>>> shop.cost(2)
2.0
```
"""


def answer(request, **new):
    """Replaces each offered line that has one of the words."""
    lines = re.findall(r"(?m)^(\d+)\| (.*)", text_of(request).partition("The lines that you may change")[2])
    return "\n".join(f"{at}| {text}" for at, line in lines for word, text in new.items() if word in line)


def test_a_model_changes_only_the_faulty_lines_and_cannot_hide_the_fault(make_repo):
    root = make_repo(LIBRARY | {"README.md": PAGE})
    tries = iter(["print(2.0)", "shop.price(2)", "shop.price(200)"])

    def reply(request):
        return answer(request, **{"shop.cost": next(tries), "euros": "Call `price()` with cents.", "tea": "name = 1"})

    with ScriptedModel(reply) as model:
        result = fix(root, env=model.env)
    assert (result["model_calls"], result["findings"]) == (3, [])
    assert "def price(cents)" in text_of(model.requests[0])
    assert "0.02" in text_of(model.requests[2])
    expected = PAGE.replace("`cost()` with euros", "`price()` with cents").replace("cost(2)", "price(200)")
    assert (root / "README.md").read_text() == expected


def test_a_request_holds_what_its_own_fault_needs_and_nothing_stale(make_repo):
    page = """\
`price()` converts.

It takes
the *in_cents* argument.

```pycon
>>> import shop
>>> shop.price(in_cents=200)
2.0
```

```pycon
>>> shop.price(in_cents=300)
3.0
```
"""
    with ScriptedModel(lambda _: "It cannot be done.") as model:
        result = fix(make_repo(LIBRARY | {"README.md": page}), env=model.env)
    assert "README.md:8: the model left it: It cannot be done." in result["notes"]
    first, second = map(text_of, model.requests)
    shown, _, offered = first.partition("The lines that you may change")
    assert re.findall(r"(?m)^\d\| (.*)", offered) == [
        "import shop",
        "shop.price(in_cents=200)",
        "the *in_cents* argument.",
    ]
    assert "At README.md:4\n3|" in offered
    assert "<prose>\nIt takes\nthe *in_cents*" in shown
    assert "in_cents" not in shown.partition("<example>")[0]
    assert "| shop.price(in_cents=300)" in second


def test_what_may_be_the_librarys_bug_goes_to_no_model(make_repo):
    page = "```pycon\n>>> import shop\n>>> shop.price(100)\n2.0\n```\n\n```python\nshop.crash()\n```\n"
    with ScriptedModel() as model:
        result = fix(make_repo(LIBRARY | {"README.md": page}), env=model.env)
    assert (len(result["findings"]), model.requests, result["diff"]) == (2, [], "")


def test_what_has_passed_is_kept_when_the_model_fails(make_repo):
    root = make_repo(LIBRARY | {"README.md": f"{PAGE}\n```python\nshop.gone()\n```\n"})

    def reply(request):
        return failure(401) if "shop.gone" in text_of(request) else answer(request, **{"shop.cost": "shop.price(200)"})

    with ScriptedModel(reply) as model:
        assert docagent("fix", "--confirm", cwd=root, env=model.env, stdin="n\n").returncode == 1
        assert "--max-tokens" in docagent("fix", "--max-tokens", "100", cwd=root, env=model.env).stderr
        assert not model.requests
        assert docagent("fix", cwd=root, env=model.env).returncode == 3
    assert "shop.price(200)" in (root / "README.md").read_text()
