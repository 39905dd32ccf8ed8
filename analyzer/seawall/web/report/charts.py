"""The geometry of the charts. Widths are percentages, so a chart fits any screen and text keeps its size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

PLOT_HEIGHT = 120
_MOST_LABELS = 6
# Steps in minutes that read well as durations.
_DURATION_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 180, 240, 360, 720)


class Series(NamedTuple):
    name: str
    style: str
    """A CSS class."""


class Column(NamedTuple):
    label: str
    values: Sequence[float | None]
    """One for each series."""
    caption: str = ""
    """Stands above it."""
    remark: str = ""


class Segment(NamedTuple):
    style: str
    y: float
    height: float


@dataclass(frozen=True)
class ColumnChart:
    description: str
    label_heading: str
    series: Sequence[Series]
    columns: Sequence[Column]
    as_text: Callable[[float], str]
    step_for: Callable[[float], float]
    limit: float | None = None

    @property
    def is_empty(self) -> bool:
        return all(value is None for column in self.columns for value in column.values)

    @property
    def ticks(self) -> list[float]:
        highest = max(1, self.limit or 0, *(sum(filter(None, column.values)) for column in self.columns))
        step = self.step_for(highest / 3)
        return [step * n for n in range(math.ceil(highest / step) + 1)]

    @property
    def slot(self) -> float:
        return 100 / len(self.columns)

    def y(self, value: float) -> float:
        return round(PLOT_HEIGHT * (1 - value / self.ticks[-1]), 1)

    def has_label(self, position: int) -> bool:
        """Counted from the right, so that the newest column always has one."""
        every = 1 if len(self.columns) <= _MOST_LABELS else math.ceil(len(self.columns) / 4)
        return (len(self.columns) - 1 - position) % every == 0

    def segments(self, column: Column) -> list[Segment]:
        """From the bottom up. None is too thin to see."""
        segments, top = [], float(PLOT_HEIGHT)
        for series, value in zip(self.series, column.values, strict=True):
            if value is not None:
                height = max(PLOT_HEIGHT - self.y(value), 2)
                top -= height
                segments.append(Segment(series.style, round(top, 1), round(height, 1)))
        return segments

    def tooltip(self, column: Column) -> str:
        pairs = zip(self.series, column.values, strict=True)
        said = [f"{series.name}: {self.as_text(value)}" for series, value in pairs if value is not None]
        return "\n".join(filter(None, [column.label, *said, column.remark]))


def count_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20... that is large enough."""
    power = 10 ** math.floor(math.log10(max(least, 1)))
    return next(float(power * factor) for factor in (1, 2, 5, 10) if power * factor >= least)


def duration_step(least: float) -> float:
    return next((step for step in _DURATION_STEPS if step >= least), None) or 1440 * count_step(least / 1440)
