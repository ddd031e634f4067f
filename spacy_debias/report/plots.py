"""Geometry for the report's SVG plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log, log10
from typing import NamedTuple

from ..attribution.table import KEEP, Word, WordTable
from ..correction.search import SIGMAS, SigmaSearch, TradeOff

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 520, 58, 16, 14, 48
PLOTTED_WORDS, NAMED_WORDS = 300, 22
LETTER_WIDTH, LINE_HEIGHT = 8.2, 15


def ticks(low: float, high: float) -> list[float]:
    """Round numbers that enclose the range."""
    span = (high - low) or 1
    unit = 10 ** floor(log10(span / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if span / (unit * factor) <= 6)
    first = floor(low / step)
    return [round(step * i, 10) for i in range(first, max(ceil(high / step), first + 1) + 1)]


@dataclass(frozen=True)
class Frame:
    x_ticks: Sequence[float]
    y_ticks: Sequence[float]
    height: int
    width = WIDTH

    def x(self, value: float) -> float:
        low, high = self.x_ticks[0], self.x_ticks[-1]
        return round(LEFT + (value - low) / (high - low) * (WIDTH - LEFT - RIGHT), 1)

    def y(self, value: float) -> float:
        low, high = self.y_ticks[0], self.y_ticks[-1]
        return round(TOP + (high - value) / (high - low) * (self.height - TOP - BOTTOM), 1)

    def line(self, xs: Sequence[float], ys: Sequence[float]) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in zip(xs, ys))


class WordPlot(NamedTuple):
    """A point is (x, y, word), and a name is (left, y, width, text)."""

    frame: Frame
    points: list[tuple[float, float, Word]]
    names: list[tuple[float, float, float, str]]


class SigmaPlot(NamedTuple):
    frame: Frame
    line: str
    chosen: tuple[float, float]


class StrengthPanel(NamedTuple):
    """A line is a name and its points. `chosen` is the x of the chosen strength."""

    title: str
    frame: Frame
    lines: list[tuple[str, str]]
    chosen: float


def word_plot(table: WordTable) -> WordPlot:
    """The top words by entropy and mean SHAP, with names where they do not collide."""
    rows = [row for row in table.words[:PLOTTED_WORDS] if row.shap is not None]
    heights = [0.0, *(row.shap or 0 for row in rows)]
    frame = Frame(ticks(0, log(table.task.shape[1])), ticks(min(heights), max(heights)), 380)
    points = [(frame.x(row.entropy), frame.y(row.shap or 0), row) for row in rows]
    names: list[tuple[float, float, float, str]] = []
    for x, y, row in points[: 2 * NAMED_WORDS]:
        word = row.word[:18]
        size = LETTER_WIDTH * len(word)
        for left in (x + 7, x - 7 - size):
            free = all(
                abs(y - other_y) > LINE_HEIGHT or left > other + length or other > left + size
                for other, other_y, length, _ in names
            )
            free &= not any(
                abs(y - at_y) < 9 and left - 4 < at_x < left + size + 4 and other.decision != KEEP
                for at_x, at_y, other in points
            )
            if free and len(names) < NAMED_WORDS and LEFT <= left <= WIDTH - size:
                names.append((left, y, size, word))
                break
    return WordPlot(frame, points[::-1], names)


def sigma_plot(search: SigmaSearch) -> SigmaPlot:
    curve, chosen = [100 * value for value in search.curve], 100 * search.macro_f1
    # A sigma that the user set may lie outside those that were tried.
    widths, heights = [*SIGMAS, search.sigma], [*curve, chosen]
    frame = Frame(
        ticks(min(widths), max(widths)), ticks(min(heights) - 0.5, max(heights) + 0.5), 260
    )
    line = frame.line(SIGMAS.tolist(), curve)
    return SigmaPlot(frame, line, (frame.x(search.sigma), frame.y(chosen)))


def strength_plot(points: Sequence[TradeOff], chosen: float) -> list[StrengthPanel]:
    """Two panels over the strength: macro-F1, and both gaps."""
    if not points:
        return []

    def panel(title: str, curves: dict[str, list[float]], shown: list[float]) -> StrengthPanel:
        heights = shown + [height for curve in curves.values() for height in curve]
        frame = Frame(ticks(0, 1), ticks(min(heights), max(heights)), 230)
        strengths = [point.strength for point in points]
        lines = [(name, frame.line(strengths, curve)) for name, curve in curves.items()]
        return StrengthPanel(title, frame, lines, frame.x(chosen))

    macro_f1 = [100 * point.macro_f1 for point in points]
    gaps = {
        "false-positive gap": [point.false_positive_gap for point in points],
        "false-negative gap": [point.false_negative_gap for point in points],
    }
    return [
        panel("Macro-F1 on dev", {"": macro_f1}, [min(macro_f1) - 1, max(macro_f1) + 1]),
        panel("Gap on dev", gaps, [-0.05, 0.05]),
    ]
