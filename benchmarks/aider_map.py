"""Prints aider's repo map of the current folder. Runs in aider's environment: python aider_map.py TOKENS

Only the map is built, which spares aider its start-up, analytics, update check and price list.
"""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import tiktoken
from aider.io import InputOutput  # type: ignore[import-not-found]
from aider.repomap import RepoMap  # type: ignore[import-not-found]

encoding = tiktoken.get_encoding("o200k_base")
model = SimpleNamespace(token_count=lambda text: len(encoding.encode_ordinary(text)))
RepoMap.TAGS_CACHE_DIR = str(Path(os.environ["XDG_CACHE_HOME"], "aider"))
files = subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0")[:-1]
repo_map = RepoMap(int(sys.argv[1]), str(Path.cwd()), model, InputOutput(pretty=False, fancy_input=False))
print(repo_map.get_repo_map([], [str(Path(file).absolute()) for file in files]))
