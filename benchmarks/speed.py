"""Every speed figure, side by side with its peer, on the same texts and on one thread."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import typer

from spacy_debias.models.torch_support import use_one_thread

from . import speed_detection as detection
from . import speed_serving as serving
from .markdown import table

RESULTS = Path(__file__).parent / "speed.json"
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
        partial(serving.serving, 0),
    ),
    "serving_later": ("The same, after 6,000", partial(serving.serving, 1)),
    "hugging_face": (
        "Corrected DistilBERT, against `transformers.pipeline`",
        partial(serving.hugging_face, False),
    ),
    "int8": ("The same, with `int8`", partial(serving.hugging_face, True)),
    "help": ("`spacy-debias --help`", serving.help_page),
    "first_score": ("A new process's first score from a saved pipeline", serving.first_score),
}


def speed_table() -> str:
    stored = json.loads(RESULTS.read_text())
    rows = [
        [
            title,
            f"{one['ratio']:.1f}×" if "ratio" in one else f"{one['seconds']:.1f} s",
            one["quality"],
        ]
        for part, (title, _) in PARTS.items()
        if (one := stored.get(part))
    ]
    return table(["", "Result", "Quality"], rows)


def main(source: str = "", parts: str = ",".join(PARTS)) -> None:
    use_one_thread()
    for part in parts.split(","):
        result = PARTS[part][1](Path(source) if source else None)
        stored = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
        RESULTS.write_text(json.dumps(stored | {part: result}, indent=1) + "\n")
        print(part, result, flush=True)
    print(speed_table())


if __name__ == "__main__":
    typer.run(main)
