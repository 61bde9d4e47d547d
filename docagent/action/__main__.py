import io
import logging
import sys

from docagent.action.run import main
from docagent.model.endpoint import KEY_VARIABLES, withhold

withhold(*KEY_VARIABLES, "INPUT_GITHUB_TOKEN", "GITHUB_TOKEN", "GH_TOKEN")
if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
# On stdout, which keeps the log in order with the lines that bracket it.
logger = logging.getLogger("docagent")
logger.addHandler(logging.StreamHandler(sys.stdout))
logger.setLevel(logging.INFO)
sys.exit(main())
