"""The tables of docs/speed.md, from speed.json."""

from typing import Any

from .markdown import table

MODELS = {
    "textcnn": "TextCNN",
    "ensemble": "spaCy's ensemble",
    "textrcnn": "TextRCNN",
    "transformer": "2-layer BERT",
}


def _attribution(speed: dict[str, Any]) -> str:
    rows = []
    for key, model in MODELS.items():
        engines = speed[f"attribution_{key}"]
        for one in engines:
            times = [f"{one[k]:.2f} ({engines[0][k] / one[k]:,.1f}×)" for k in ("ms_short", "ms")]
            rows.append([f"{model}: {one['engine']}", f"{one['error']:.3f}", *times])
    return table(["Model and engine", "Error", "ms per short text", "ms per usual text"], rows)


def _serving(found: dict[str, dict[str, float]]) -> str:
    def cells(name: str, kind: str) -> list[str]:
        return [f"{found[name][kind]:,.0f}", f"{found['baseline'][kind] / found[name][kind]:.2f}×"]

    rows = [[name, *cells(name, "strings"), *cells(name, "docs")] for name in found]
    return table(["", "Words/s from strings", "Cost", "Words/s from Docs", "Cost"], rows)


def _training(found: dict[str, dict[str, float]]) -> str:
    rows = [
        [name, *(f"{t:.1f}" for t in own.values()), f"{sum(own.values()) / own['baseline']:.1f}×"]
        for name, own in found.items()
    ]
    return table(["Seconds", *next(iter(found.values())), "All ÷ baseline"], rows)


def blocks(speed: dict[str, Any]) -> dict[str, str]:
    lengths = [[f"{int(n):,}", f"{ms:,.1f}"] for n, ms in speed["long_texts"].items()]
    sizes = [
        [f"{int(n):,}", f"{one['seconds']:.1f}", f"{one['peak_mib']:,.0f}"]
        for n, one in speed["corpus_size"].items()
    ]
    return {
        "attribution": _attribution(speed),
        "long_texts": table(["Tokens", "ms"], lengths),
        "serving": _serving(speed["serving"]),
        "training": _training(speed["training"]),
        "corpus_size": table(["Texts", "Seconds", "Peak memory, MiB"], sizes),
    }
