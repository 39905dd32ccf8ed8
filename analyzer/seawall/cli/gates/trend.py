"""A gate's scores as a small chart."""

import math
import sys
from collections.abc import Sequence

_BLOCKS = "▁▂▃▄▅▆▇█"
_ASCII = "_.-~=+*#"


def chart(points: Sequence[float | None], width: int = 14) -> str:
    """Oldest first, from zero to the highest score. A gap is a time without a score."""
    step = math.ceil(len(points) / width) or 1
    groups = (points[max(end - step, 0) : end] for end in range(len(points), 0, -step))
    peaks = [max((point for point in group if point is not None), default=None) for group in groups][::-1]
    scores = [peak for peak in peaks if peak is not None]
    floor, ceiling = min([0, *scores]), max([0, *scores])
    marks = _marks()
    scale = (len(marks) - 1) / ((ceiling - floor) or 1)
    return "".join(
        " " if peak is None else marks[math.ceil(round((peak - floor) * scale, 6))] for peak in peaks
    ).rstrip()


def _marks() -> str:
    try:
        _BLOCKS.encode(sys.stdout.encoding or "utf-8")
    except UnicodeEncodeError:
        return _ASCII
    return _BLOCKS
