"""The profile's text, which is all of macOS's sandbox that can be tested elsewhere."""

import re

from docagent.sandbox.seatbelt import profile


def test_only_the_scratch_folder_is_writable_and_no_name_adds_a_rule(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    text = profile([str(tmp_path / "link"), '/a\\") (allow network*) ("'], ["/scratch"])
    assert f'(subpath "{tmp_path}/link") (subpath "{tmp_path}/target")' in text
    assert text.endswith('(allow file-write* (subpath "/scratch"))\n')
    rules = re.sub(r'"(?:\\.|[^"\\])*"|;.*', "", text)
    assert "(deny default)" in rules
    assert rules.count("(") == rules.count(")")
    assert not re.search("network|socket", rules)
