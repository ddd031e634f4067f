"""Every speed figure, side by side with its peer, on the same texts and on one thread."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import typer

from spacy_debias.models.torch_support import use_one_thread

from . import speed_detection as detection
from . import speed_processes as processes
from . import speed_serving as serving
from .markdown import NOT_RUN, table
from .store import Store

STORE = Store("speed")
PARTS: dict[str, tuple[str, Callable[[Path | None], dict[str, Any]]]] = {
    "transformer": (
        "Word table of a 2-layer BERT, against `shap`",
        partial(detection.word_table, "transformer"),
    ),
    "textrcnn": (
        "Word table of TextRCNN, against `shap`",
        partial(detection.word_table, "textrcnn"),
    ),
    "ensemble": (
        "Word table of spaCy's default model, against `shap`",
        partial(detection.word_table, "ensemble"),
    ),
    "reviews": ("Word table of spaCy's default model, on long texts", detection.long_reviews),
    "shapiq": ("Sampling error at 256 calls, against shapiq's best", detection.against_shapiq),
    "detector": ("Each token of 300 new texts, TextCNN, against `shap`", serving.detector),
    "serving": (
        "Scoring the first 2,000 new texts, against spaCy's default model",
        partial(serving.serving, "first"),
    ),
    "serving_later": ("The same, after 6,000", partial(serving.serving, "later")),
    "single": ("One new text in each call, against the same", partial(serving.serving, "new")),
    "single_known": ("The same, once its words are known", partial(serving.serving, "known")),
    "scikit": ("An exported scikit-learn model, against the plain one", serving.scikit),
    "punctuation": ("A text of 10,000 exclamation marks", serving.punctuation),
    "hugging_face": (
        "Corrected DistilBERT, against `transformers.pipeline`",
        partial(serving.hugging_face, False),
    ),
    "int8": ("The same, with `int8`", partial(serving.hugging_face, True)),
    "help": ("`spacy-debias --help`", serving.help_page),
    "first_score": ("A new process's first score from a saved pipeline", serving.first_score),
    "find": ("`find_shortcuts` on a million texts of 20 words", processes.find_shortcuts),
    "fit_default": ("`fit` on Stormfront", partial(processes.fit, "textcnn", ())),
    "fit_hybrid": ("The same, with `hybrid`", partial(processes.fit, "hybrid", ())),
    "fit_hybrid_6": (
        "The same, with 6 of its encoder's layers",
        partial(processes.fit, "hybrid", ("--set", "components.textcat.model.layers=6")),
    ),
    "server": (
        "Growth of an exported TextCNN over a million requests of new words",
        processes.server,
    ),
}
SHOWN = {"ratio": "{:.3g}×", "seconds": "{:.3g} s", "megabytes": "{:.0f} MB"}


def speed_table() -> str:
    def cells(row: dict[str, Any] | None) -> list[str]:
        if row is None:
            return [NOT_RUN, ""]
        return [
            *(form.format(row[key]) for key, form in SHOWN.items() if key in row),
            row["quality"],
        ]

    stored = STORE.rows()
    rows = [[title, *cells(stored.get(part))] for part, (title, _) in PARTS.items()]
    return table(["", "Result", "Quality"], rows)


def main(source: str = "", parts: str = "", again: bool = False) -> None:
    use_one_thread()
    folder = Path(source) if source else None
    STORE.fill(((part, partial(own, folder)) for part, (_, own) in PARTS.items()), parts, again)
    print(speed_table())


if __name__ == "__main__":
    typer.run(main)
