"""Geometry for the report's SVG plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log, log10
from typing import Any

from ..correction.search import SIGMAS
from ..detection.table import KEEP, WordTable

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


def word_plot(table: WordTable) -> dict[str, Any]:
    """The top words by entropy and mean SHAP, with names where they do not collide."""
    rows = table.words[:PLOTTED_WORDS]
    heights = [0.0, *(row.shap for row in rows)]
    frame = Frame(ticks(0, log(table.task.shape[1])), ticks(min(heights), max(heights)), 380)
    points = [(frame.x(row.entropy), frame.y(row.shap), row) for row in rows]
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
    return {"frame": frame, "points": points[::-1], "names": names}


def sigma_plot(search: dict[str, Any]) -> dict[str, Any]:
    curve = [100 * value for value in search["curve"]]
    frame = Frame(ticks(0, 2), ticks(min(curve) - 0.5, max(curve) + 0.5), 260)
    return {
        "frame": frame,
        "line": " ".join(f"{frame.x(s)},{frame.y(value)}" for s, value in zip(SIGMAS, curve)),
        "chosen": (frame.x(search["sigma"]), frame.y(100 * search["macro_f1"])),
    }


def strength_plot(calibration: dict[str, Any]) -> list[dict[str, Any]]:
    """Two panels over the strength: macro-F1, and both gaps."""
    points, panels = calibration["points"], []
    strengths = [point["strength"] for point in points]
    gaps = {"false_positive_gap": "extra false alarms", "false_negative_gap": "extra misses"}
    for title, scale, names in (
        ("Macro-F1 on dev", 100, {"macro_f1": ""}),
        ("Gap on dev", 1, gaps),
    ):
        curves = {name: [scale * point[key] for point in points] for key, name in names.items()}
        heights = [height for curve in curves.values() for height in curve]
        margin = [min(heights) - 1, max(heights) + 1] if scale > 1 else [-0.05, 0.05]
        frame = Frame(ticks(0, 1), ticks(min(heights + margin), max(heights + margin)), 230)
        lines = [
            (name, " ".join(f"{frame.x(x)},{frame.y(y)}" for x, y in zip(strengths, curve)))
            for name, curve in curves.items()
        ]
        chosen = frame.x(min(max(calibration["strength"], 0), 1))
        panels.append({"title": title, "frame": frame, "lines": lines, "chosen": chosen})
    return panels
