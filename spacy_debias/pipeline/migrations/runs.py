"""The output folders of earlier releases."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .formats import within_range

# What spaCy and the stages name their files, which tells them from the user's own.
OWN_NAMES = """config.cfg meta.json tokenizer cfg model moves patterns patterns.jsonl key2row
lookups.bin strings.json vectors vectors.cfg detector.msgpack debiased.msgpack run.json review.json
words-before-review.csv sigma-invariant.json sigma-paper.json""".split()
COMPONENT_ARGUMENTS = {
    "detector": (
        "stereotype_detector",
        "scope categories protect vectors budget max_explained shortcuts",
    ),
    "correction": ("debiased_textcat", "strength removal"),
}


def written_by_a_run(files: Iterable[str]) -> list[str]:
    """Release 0.1 kept no manifest. `files` are relative to the folder, and inside its outputs."""
    return [
        name
        for name in files
        if Path(name).name in OWN_NAMES
        or name.startswith("work/done/")
        or (name.startswith("work/corpus/") and name.endswith(".spacy"))
    ]


def upgrade_settings(stored: dict[str, Any]) -> dict[str, Any]:
    if stored["format"] < 2:
        stored = _settings_1_to_2(stored)
    return _settings_2_to_3(stored) if stored["format"] < 3 else stored


def _settings_2_to_3(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 2 kept the arguments for the components among the overrides."""
    overrides, moved = dict(stored["overrides"]), {}
    for field, (component, names) in COMPONENT_ARGUMENTS.items():
        keys = {name: f"components.{component}.{name}" for name in names.split()}
        moved[field] = {name: overrides.pop(key) for name, key in keys.items() if key in overrides}
    return stored | moved | {"overrides": overrides}


def _settings_1_to_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 put a description where a Python object had no path, and took any strength."""
    described = {split: f"the {split} data" for split in ("train", "dev", "test")}
    described["base"] = "that was given"
    in_memory = [source for source, words in described.items() if stored.get(source) == words]
    overrides = {
        key: within_range(value) if key == "components.debiased_textcat.strength" else value
        for key, value in stored["overrides"].items()
    }
    return stored | dict.fromkeys(in_memory) | {"in_memory": in_memory, "overrides": overrides}
