import os
import random
import re

from docagent.page.sections import split
from docagent.repo.userfile import UserFile
from tests.support import write_files

SAVED_AS = [
    ("utf-8", "", "Café 日本語 ✓"),
    ("utf-8", "\ufeff", "Café 日本語"),
    ("utf-16-le", "\ufeff", "Café 日本語"),
    ("utf-16-be", "\ufeff", "Café"),
    ("shift_jis", "", "このライブラリは、買い物の合計を計算します。使い方は次のとおりです。"),
    ("cp1252", "", "Voilà un café très agréable, déjà prêt à être dégusté."),
]
BEGIN, END = "<!-- docagent:begin api -->\n", "<!-- docagent:end -->\n"
PEOPLES = [
    "Trailing spaces  \n",
    "\n",
    "\tTab\n",
    "Form\ffeed\n",
    f"```\n{BEGIN}```\n",
    f"~~~~md\n{BEGIN}x\n{END}~~~~\n",
]


def test_bytes_outside_the_markers_never_change(readme_of):
    readme = readme_of({"shop/__init__.py": 'def buy():\n    """Costs 5 € — or 五 ✓."""\n'})
    for seed in range(int(os.environ.get("DOCAGENT_TEST_CASES", 60))):
        rng = random.Random(seed)
        encoding, bom, words = rng.choice(SAVED_AS)
        endings = rng.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
        before, after = ("".join(rng.choices(PEOPLES, k=4)) + f"{words}\n" for _ in range(2))
        head, tail = (
            re.sub("\n", lambda _, rng=rng, endings=endings: rng.choice(endings), text).encode(encoding)
            for text in (bom + before + BEGIN, (END + after)[: rng.choice([None, -1])])
        )
        write_files(readme.root, {"README.md": head + tail})

        assert readme.refresh().written, seed

        saved = readme.path.read_bytes()
        assert saved.startswith(head) and saved.endswith(tail), seed
        written = saved[len(head) : -len(tail)].decode(encoding)
        assert "shop.buy" in written and set(re.findall("\r?\n", written)) <= set(endings), seed
        assert not split(UserFile(readme.path, readme.root).text, "README.md")[1].edited, seed
        assert not readme.refresh().diff, seed
