"""The verdict, the before-and-after table and the top words, for a terminal."""

import re

from rich.console import Group
from rich.table import Table
from rich.text import Text

from ..evaluation.compare import METRICS, Json

TOP_WORDS = 12


def plain(text: str) -> Text:
    """Users' text with no markup read into it, and no control codes passed to the terminal."""
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text))


def summary(metrics: Json) -> Group:
    scores = Table("", box=None, pad_edge=False)
    for name in metrics["models"]:
        scores.add_column(plain(metrics["names"][name]), justify="right")
    for key, metric in METRICS.items():
        measured = [model[key] for model in metrics["models"].values()]
        if any(measured):
            scores.add_row(metric.title, *(metric.show(one and one["value"]) for one in measured))
    words = Table("Top words", "category", "toward", "SHAP", "decision", box=None, pad_edge=False)
    for row in metrics["top_words"][:TOP_WORDS]:
        cells = (
            row["word"],
            row["category"] or "",
            row["label"],
            f"{row['shap']:.2f}",
            row["decision"],
        )
        words.add_row(*map(plain, cells))
    title = plain(f"\n{metrics['title']}: {metrics['texts']:,} test texts\n")
    return Group(title, scores, Text(), words, Text(), *map(plain, metrics["verdict"]))
