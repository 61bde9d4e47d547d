from tests.conformance.sample import Sample

LIBRARY = '''
def total(a: int, b: int) -> int:
    """Add two amounts."""
    return a + b


def weigh(grams):
    if grams < 0:
        raise ValueError("no such weight")
    return grams


def broken():
    amount = 1
    return amuont
'''
SERVER = """
from http.server import BaseHTTPRequestHandler, HTTPServer

import pantry


class Shelf(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response({"/": 200, "/fail": 500}.get(self.path, 404))
        self.end_headers()
        self.wfile.write(str(pantry.total(2, 3)).encode())


HTTPServer(("127.0.0.1", 8123), Shelf).serve_forever()
"""
USE = "import pantry\n"
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="{pantry.total(2, 3)}"><script/></svg>'

SAMPLE = Sample(
    tag="python",
    files={"pyproject.toml": '[project]\nname = "pantry"\nversion = "1"\n', "pantry/__init__.py": LIBRARY},
    source="pantry/__init__.py",
    prints_five=USE + "print(pantry.total(2, 3))",
    comment_says_six=USE + "print(pantry.total(2, 3))  # 6",
    calls_invented=USE + "print(pantry.totl(2, 3))",
    hides_invented=USE + "def later():\n    return pantry.totl(2, 3)",
    wrong_arguments=USE + "print(pantry.total(2))",
    refused=USE + "pantry.weigh(-1)",
    crashes_library=USE + "print(pantry.broken())",
    prints_fixed_text='print("Total: 5")',
    prints_the_time=USE + "import time\nprint(pantry.total(2, 3), 'at', time.strftime('%FT%T', time.gmtime()))",
    prints_variable=USE + "import os\nprint(pantry.total(2, 3), os.environ['SHELF'])",
    asks=USE + "print(pantry.total(int(input('Grams: ')), 3))",
    saves_picture=USE + f"with open('shelf.svg', 'w') as file:\n    file.write(f'{SVG}')",
    calls_remote=USE
    + "import urllib.request\nurllib.request.urlopen('http://pantry.invalid/')\nprint(pantry.total(2, 3))",
    server=SERVER,
    file="app.py",
    run="python app.py",
    prompt=("python", ">>> import pantry", ">>> pantry.total(2, 3)"),
)
