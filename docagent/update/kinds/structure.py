"""The `structure` section: a Mermaid map of the source, coarse enough to read at any size."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from docagent.page.markdown import fence, inline_code
from docagent.page.sections import Section
from docagent.update.draft import Draft

Arrow = tuple[str, str]

MOST_BOXES = 20
MOST_ARROWS = 16  # Past this, only those that show the layers are drawn.
_FEWEST_BOXES = 4
_ARROWS_FROM_A_BOX = 3


def structure(section: Section, draft: Draft) -> str:
    library = draft.context.survey.library
    return module_map(library.sources, library.imports, section.body) if library.sources else ""


def module_map(sources: Sequence[str], imports: Mapping[str, Sequence[str]], old: str) -> str:
    """Where boxes must be left out, those of the `old` map are preferred, so that one more import swaps none."""
    base = posixpath.commonpath([posixpath.dirname(file) for file in sources])
    box_of = _boxes({file: file.removeprefix(base).lstrip("/") for file in sources})
    ids = _identifiers(box_of.values())
    weights = Counter(
        (box_of[file], box_of[target])
        for file in sources
        for target in imports.get(file, ())
        if target in box_of and box_of[target] != box_of[file]
    )
    box_lines = {box: f'{name}["{_label(box)}"]' for box, name in ids.items()}
    boxes = _busiest(box_lines, weights, old)
    arrows = [(start, end) for start, end in weights if start in boxes and end in boxes]
    caption = f"An arrow points to what a module{f' of {inline_code(base)}' if base else ''} imports."
    if len(boxes) < len(ids):
        caption += " The least connected modules are left out."
    if len(arrows) > MOST_ARROWS:
        arrows = _layered(_strongest(arrows, weights))
        caption += " Only the main imports are drawn, and none that other arrows imply."
    lines = [*(box_lines[box] for box in boxes), *(f"{ids[start]} --> {ids[end]}" for start, end in sorted(arrows))]
    diagram = "\n  ".join(["flowchart TD", *lines])
    return f"{fence(diagram, 'mermaid')}\n\n{caption}"


def _boxes(paths: Mapping[str, str]) -> dict[str, str]:
    """Each file's box: itself, or its folder at the greatest depth that fits."""
    boxes: dict[str, str] = {}
    for depth in range(1, max(path.count("/") for path in paths.values()) + 2):
        finer = {file: "".join(re.findall("[^/]+/?", path)[:depth]) for file, path in paths.items()}
        if len(set(finer.values())) > MOST_BOXES and len(set(boxes.values())) >= _FEWEST_BOXES:
            break
        boxes = finer
    return boxes


def _busiest(box_lines: Mapping[str, str], weights: Counter[Arrow], old: str) -> list[str]:
    links = Counter(box for arrow in weights.elements() for box in arrow)
    by_links = sorted(box_lines, key=lambda box: (-(links[box] + 1) * (2 if box_lines[box] in old else 1), box))
    return sorted(by_links[:MOST_BOXES])


def _strongest(arrows: Sequence[Arrow], weights: Counter[Arrow]) -> list[Arrow]:
    """Each box's main imports, strongest first. Among equals, those that point down to a much-imported box lead."""
    depth = Counter(end for _, end in arrows)
    depth.subtract(start for start, _ in arrows)
    traffic = Counter(box for arrow in arrows for box in arrow)
    by_use = sorted(arrows, key=lambda arrow: (-weights[arrow], -traffic[arrow[1]], arrow))
    main = [arrow for arrow in by_use if arrow in [a for a in by_use if a[0] == arrow[0]][:_ARROWS_FROM_A_BOX]]
    return sorted(main, key=lambda arrow: (-weights[arrow], depth[arrow[0]] - depth[arrow[1]]))


def _layered(arrows: Sequence[Arrow]) -> list[Arrow]:
    """Takes arrows in order unless they close a cycle, then drops those that the others imply."""
    kept: list[Arrow] = []
    for start, end in arrows:
        if start not in _reached(end, kept):
            kept.append((start, end))
    return [arrow for arrow in kept if arrow[1] not in _reached(arrow[0], [a for a in kept if a != arrow])]


def _reached(start: str, arrows: Sequence[Arrow]) -> set[str]:
    reached = {start}
    while more := {end for source, end in arrows if source in reached} - reached:
        reached |= more
    return reached


def _identifiers(boxes: Collection[str]) -> dict[str, str]:
    """Named after their boxes, not numbered, so that a new module changes no other line."""
    owners: dict[str, str] = {}
    for box in sorted(set(boxes)):
        name = "m_" + re.sub("[^A-Za-z0-9]", "_", box.rstrip("/"))  # The prefix avoids Mermaid's keywords.
        while name in owners:
            name += "_"
        owners[name] = box
    return {box: name for name, box in owners.items()}


def _label(box: str) -> str:
    """Mermaid reads labels as Markdown and HTML, and `#N;` as a character."""
    return re.sub(r"[^\w./-]|_(?![^\W_])|^-|(?<=\d)\.(?!\w)", lambda found: f"#{ord(found[0])};", box)
