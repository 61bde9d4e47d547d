import random

from docagent.update.kinds.structure import MOST_BOXES, module_map


def test_a_small_library_is_drawn_whole():
    drawn = module_map(["src/p/a.py", "src/p/end.py"], {"src/p/a.py": ["src/p/end.py"]}, "")
    assert '  m_a_py["a.py"]\n  m_end_py["end.py"]\n  m_a_py --> m_end_py\n' in drawn


def test_labels_stay_text_and_boxes_stay_apart():
    drawn = module_map(['a"](b).py', "__init__.py", "あ.py", "い.py"], {"あ.py": ["い.py"]}, "")
    assert '["a#34;#93;#40;b#41;.py"]' in drawn
    assert "__init__" not in drawn.split("[")[1].split("]")[0]
    assert "m___py --> m___py_\n" in drawn


def test_a_large_library_stays_readable_and_still():
    rng = random.Random(0)
    sources = [f"big/part{part}/file{file}.py" for part in range(35) for file in range(25)]
    imports = {file: rng.sample(sources, 6) for file in sources}
    drawn = module_map(sources, imports, "")
    assert drawn.count('/"]') == MOST_BOXES
    assert MOST_BOXES // 2 < drawn.count("-->") <= 2 * MOST_BOXES
    assert module_map(sources, imports, drawn) == drawn
