"""A Matplotlib backend whose window is a file, so that `plt.show()` leaves a picture."""

from __future__ import annotations

import importlib
import os
import time
from typing import Any

FigureCanvas = importlib.import_module("matplotlib.backends.backend_agg").FigureCanvasAgg


def show(*arguments: Any, **options: Any) -> None:
    pyplot = importlib.import_module("matplotlib.pyplot")
    for number in pyplot.get_fignums():
        path = os.path.join(os.environ["DOCAGENT_PICTURES"], f"{time.monotonic_ns()}.png")
        pyplot.figure(number).savefig(path)
    pyplot.close("all")  # As the reader does, to go on.
