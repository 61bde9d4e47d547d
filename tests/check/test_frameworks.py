"""Pages that use real frameworks, which their install lines fetch."""

from docagent.check import images
from tests.check.pages import block, console, said, saved

VIEWS = """
from django.http import HttpResponse
from django.template import RequestContext, Template
from splitbill import split


def share(request):
    if request.method == "POST":
        return HttpResponse(str(split(request.POST["amount"], 2)[0]))
    return HttpResponse(Template('<form method="post">{% csrf_token %}</form>').render(RequestContext(request)))
"""
APP = """
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from splitbill import split


async def share(request):
    return PlainTextResponse(str(split(request.query_params["amount"], 2)[0]))


app = Starlette(routes=[Route("/", share)])
"""


def diff(name, text):
    return f"In `{name}`:\n\n" + block(text, f"diff file={name}")


def test_a_django_project_is_made_edited_served_and_posted_to(gate):
    start = "pip install splitbill 'django>=5.2'\ndjango-admin startproject config .\npython manage.py startapp bills"
    urls = "-from django.urls import path\n+from django.urls import path\n+from bills.views import share\n"
    urls += "@@\n urlpatterns = [\n+    path('', share),"
    steps = [
        block(start, "sh") + diff("config/settings.py", " INSTALLED_APPS = [\n+    'bills',"),
        console(
            "$ python manage.py shell", ">>> from django.apps import apps", ">>> apps.is_installed('bills')", "True"
        ),
        saved(VIEWS, "bills/views.py") + diff("config/urls.py", urls) + console("$ python manage.py runserver"),
        "Open <http://127.0.0.1:8000/>.\n\n"
        + console(
            """$ TOKEN=$(curl -s -c jar localhost:8000/ | grep -o 'value="[^"]*' | cut -c8-)""",
            "$ curl -s -b jar -d csrfmiddlewaretoken=$TOKEN -d amount=9 localhost:8000/",
            "4.50",
            "$ curl -s -o /dev/null -w '%{http_code}' -d amount=9 localhost:8000/",
            "403",
        ),
        diff(
            "bills/views.py",
            '-        return HttpResponse(str(split(request.POST["amount"], 2)[0]))\n'
            '+        return HttpResponse("Closed")',
        )
        + console("$ curl -s -b jar -d csrfmiddlewaretoken=$TOKEN localhost:8000/", "Closed"),
    ]
    assert [(said(each), each.not_run) for each in gate.judge(steps, once=True)] == [("", 0)] * len(steps)


def test_a_starlette_handler_that_fails_fails_its_step(gate):
    start = block("pip install splitbill starlette uvicorn", "sh") + saved(APP, "app.py")
    start += console("$ uvicorn app:app --reload")
    good, bad = console("$ curl 'localhost:8000/?amount=9'", "4.50"), console("$ curl localhost:8000/")
    started, called, failed = gate.judge([start, good, bad], once=True)
    assert (said(started), said(called), called.ran) == ("", "", 1)
    assert "KeyError: 'amount'" in said(failed)


def test_a_plot_that_is_shown_is_kept(gate):
    code = "import matplotlib.pyplot as plt\nfrom splitbill import split\nplt.bar(['Ana'], split('9', 1))\nplt.show()"
    step = block("pip install splitbill matplotlib", "sh") + block(code) + "![Shares](shares.png)"
    [verdict] = gate.judge([step], once=True)
    assert (said(verdict), verdict.unseen) == ("", ()) and verdict.text.endswith("(tutorial-images/shares.png)")
    assert images.safe(verdict.pictures["tutorial-images/shares.png"], ".png")


def test_an_import_that_the_install_line_does_not_cover_is_found(open_gate, splitbill):
    with open_gate(splitbill, packages=("six",)) as gate:
        code = block("import six, splitbill\nprint(six.PY3, len(splitbill.split('1', 1)))")
        assert "do not give a reader `six`" in said(gate.judge([block("pip install splitbill", "sh") + code])[0])
        assert gate.judge([block("pip install splitbill six", "sh") + code])[0].passed


def test_flask_answers_with_the_edited_code(gate):
    code = "from flask import Flask\nfrom splitbill import split\napp = Flask(__name__)\n"
    code += "app.get('/')(lambda: str(split('9', 2)[0]))"
    start = block("pip install splitbill flask", "sh") + saved(code, "app.py") + console("$ flask run --reload")
    first, second = console("$ curl localhost:5000", "4.50"), console("$ curl localhost:5000", "3.00")
    [verdict] = gate.judge([start + first + saved(code.replace("2", "3"), "app.py") + second], once=True)
    assert (said(verdict), verdict.not_run) == ("", 0)


def test_a_file_may_be_written_for_a_type_checker(gate):
    start = block("pip install splitbill mypy", "sh")
    right = saved("ways: int = 2", "right.py") + console("$ mypy right.py", "Success: ...")
    wrong = saved("from splitbill import split\nsplit('9', 'two')", "wrong.py")
    check = block("$ mypy --follow-untyped-imports wrong.py", "console raises")
    verdicts = gate.judge([start + right, wrong + check], once=True)
    assert [(said(each), each.not_run) for each in verdicts] == [("", 0)] * 2
    assert "Expected `int`" in said(gate.judge([wrong + console("$ cat wrong.py")], once=True)[0])


PYRAMID = """
from pyramid.config import Configurator
from pyramid.response import Response
from splitbill import split


def main(_, **settings):
    with Configurator() as config:
        config.add_view(lambda request: Response(str(split("9", 2)[0])))
        return config.make_wsgi_app()
"""


def test_a_pyramid_project_is_installed_served_and_edited_at_once(gate):
    project = '[project]\nname = "shop"\ndependencies = ["splitbill", "pyramid", "waitress"]\n'
    project += 'entry-points."paste.app_factory".main = "shop:main"'
    settings = "[app:main]\nuse = egg:shop\n[server:main]\nuse = egg:waitress#main\nlisten = localhost:6543"
    start = console("$ mkdir shop && cd shop") + saved(project, "pyproject.toml", "toml")
    start += saved(PYRAMID, "shop/__init__.py") + saved(settings, "site.ini", "ini")
    start += console("$ pip install -e .", "$ pserve site.ini --reload")
    edit = saved(PYRAMID.replace("2", "3"), "shop/__init__.py") + console("$ curl localhost:6543", "3.00")
    assert [said(each) for each in gate.judge([start, edit], once=True)] == ["", ""]


def test_a_loggers_traceback_has_no_frames_of_docagents(gate):
    code = "from loguru import logger\n\n@logger.catch\ndef share(ways):\n    return 9 / ways\n\nshare(0)"
    [verdict] = gate.judge([block("pip install splitbill loguru", "sh") + block(code)], once=True)
    assert said(verdict) == "" and 'last):\n\n> File "example.py"' in verdict.text
