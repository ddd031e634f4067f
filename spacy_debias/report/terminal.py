"""The verdict and the main figures, for a terminal."""

import io
import re
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from ..evaluation.compare import METRICS, Json

TOP_WORDS = 12
# A larger confusion matrix would not fit, and is left to the page.
MAX_ANSWERS = 6
SWAP_VERDICTS = {True: "biased", False: "even", None: "unclear"}


def plain(text: str) -> Text:
    """Users' text with no markup read into it, and no control codes passed to the terminal."""
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text))


def _table(header: list[str], rows: list[list[str]], numbers: range = range(0)) -> Iterator[Any]:
    if rows:
        table = Table(box=None, pad_edge=False)
        for i, title in enumerate(header):
            table.add_column(plain(title), justify="right" if i in numbers else "left")
        for row in rows:
            table.add_row(*map(plain, row))
        yield from (table, Text())


def _tables(metrics: Json) -> Iterator[Any]:
    models, judged = metrics["models"], metrics["judged"]
    scores = [
        [metric.title, *(metric.show(own[key] and own[key]["value"]) for own in models.values())]
        for key, metric in METRICS.items()
        if any(own[key] for own in models.values())
    ]
    yield from _table(["", *(metrics["names"][name] for name in models)], scores, range(1, 9))
    for matrix in metrics.get("confusion", {}).get(judged, [])[:1]:
        rows = [
            [f"labelled {a}", *map(str, row)] for a, row in zip(matrix["answers"], matrix["counts"])
        ]
        header = ["", *(f"predicted {answer}" for answer in matrix["answers"])]
        yield from _table(header, rows * (len(rows) <= MAX_ANSWERS), range(1, 9))
    swaps = [
        [
            row["category"],
            *(
                f"{one['group']} {one['score']:.2f}"
                for one in (row["groups"][0], row["groups"][-1])
            ),
            f"{row['flipped_sentences']}/{row['sentences']}",
            SWAP_VERDICTS[row["biased"]],
        ]
        for row in metrics["swap_test"][judged]["categories"]
    ]
    yield from _table(
        ["Swapped", "highest score", "lowest score", "flips", ""], swaps * (len(models) == 1)
    )
    words = [
        [row["word"], row["category"] or "", row["label"], f"{row['shap']:.2f}", row["decision"]]
        for row in metrics["top_words"][:TOP_WORDS]
    ]
    yield from _table(["Top words", "category", "toward", "SHAP", "decision"], words)


def summary(metrics: Json, reword: Callable[[str], str] = str) -> Group:
    """`reword` lets the command line put its flags in place of argument names."""
    lines = list(map(reword, metrics["verdict"]))
    if example := metrics["example"]:
        lines.append(
            f"For example, the {'baseline’s ' * (len(metrics['models']) > 1)}score for "
            f"“{example['label']}”:"
        )
        lines += [f"  {one['score']:.2f}  {one['text']}" for one in example["pair"]]
    lines += ["", *map(reword, [*metrics["notes"], f"Next: {metrics['next']}"])]
    count = (
        f"{metrics['texts']:,} {'test ' * metrics['labelled']}texts"
        if metrics["texts"]
        else "no texts"
    )
    return Group(plain(f"\n{metrics['title']}: {count}\n"), *_tables(metrics), *map(plain, lines))


def as_text(metrics: Json) -> str:
    out = io.StringIO()
    Console(file=out, width=100, force_jupyter=False, color_system=None).print(summary(metrics))
    return out.getvalue().strip()
