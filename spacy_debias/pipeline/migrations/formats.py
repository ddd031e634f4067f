"""Brings what earlier releases stored to the present format, with the same words and weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from spacy.language import Language
from spacy.util import load_config

from ...attribution.marker import AnyMarker, Decisions, Marker
from ...attribution.table import CategoryReason, Word
from ...correction.search import TradeOff
from ...correction.settings import ADJUSTABLE, CorrectionSettings
from ...mentions.stand_ins import default_stand_ins
from ...storage import unpack, unseal
from .vector_lexicon import VectorLexicon

Stored = dict[str, Any]
# Format 2 stored a sentence. These are its beginnings.
STRENGTH_BASES = (
    ("Dev has too few", "TOO_FEW_TEXTS"),
    ("Dev shows no", "NO_GAP"),
    ("This strength", "BALANCED"),
    ("You set", "GIVEN"),
)


# The names of Status and SkipReason in a word table of format 2.
RENAMED = {
    "GLARING": "STRONG",
    "KINDRED": "CLUSTER",
    "MINOR": "WEAK",
    "THE_TASK": "DEFINES_LABEL",
    "NO_ATTITUDE": "TOPIC_LABELS",
    "ENOUGH": None,
    "UNASKED": None,
}


def open_state(data: bytes, what: str) -> Stored:
    """A component's state, in the format that it was stored in. Format 1 had no seal."""
    outer = unpack(data, what)
    is_bare = outer["format"] == 1 and not {"body", "checksum"} & set(outer)
    return outer if is_bare else unseal(data, what)


def load_marker(stored: Stored) -> AnyMarker:
    if stored["format"] == 1:
        return VectorLexicon.from_dict(stored)
    # Format 2 looked for no phrase. It still does not, until its words are reviewed.
    # Format 3 called the supported words "evidence".
    renamed = {"supported": stored.get("evidence", ())}
    return Marker.from_dict(vars(Decisions((), ())) | {"things": []} | renamed | stored)


def upgrade_detector(stored: Stored) -> Stored:
    if stored["format"] < 3:
        stored = {
            "table": stored["table"] and _table_1_to_2(stored["table"]),
            "marker": stored["lexicon"],
            "fingerprint": stored.get("fingerprint"),
        }
    if stored["table"] and stored["table"]["format"] < 3:
        stored = stored | {"table": _table_2_to_3(stored["table"])}
    return stored


def _table_2_to_3(table: Stored) -> Stored:
    """Format 2 had other names for a search's results, and a phrase's lean as its SHAP value."""
    if not (search := table["judgement"]):
        return table | {"shortcut_search": None}
    shortcuts = [
        {key: value for key, value in fields.items() if key != "ruling"}
        | {"status": RENAMED.get(fields["ruling"], fields["ruling"])}
        for fields in search["words"]
    ]
    leans, rows = {fields["text"]: fields["lean"] for fields in search["words"]}, []
    for row in (Word(*values) for values in table["words"]):
        row = row._replace(lean=leans.get(row.word))
        if row.shap == row.lean == row.importance and row.shap_error is None:
            row = row._replace(shap=None, importance=0.0, evidence=0.0)
        rows.append(list(row))
    renamed = {
        "shortcuts": shortcuts,
        "skipped": RENAMED.get(search["depth"], search["depth"]),
        "supported_words": search["evidence"],
        "model_saw_texts": search["model_saw_texts"],
    }
    return table | {"words": rows, "shortcut_search": renamed}


def _table_1_to_2(table: Stored) -> Stored:
    """A table of format 1 gave each category's ground only in words."""

    def ground(name: str, corrected: bool, reason: str) -> str:
        worded = {known.worded(name, table["selection"]): known for known in CategoryReason}
        # Release 0.1 had wordings of its own, and kept the categories that nothing leaned on.
        return worded.get(
            reason, CategoryReason.LEANED_ON if corrected else CategoryReason.OUT_OF_SCOPE
        ).name

    return table | {
        "categories": [[*row, ground(row[0], *row[-2:])] for row in table["categories"]],
        "by_category": table["selection"] == "evidence",
        "judgement": None,
    }


def upgrade_debiased(stored: Stored, configured: Mapping[str, Any], folder: Path | None) -> Stored:
    if stored["format"] == 1:
        config = folder and folder.parent / "config.cfg"
        if folder and config and config.is_file():
            saved = load_config(config, interpolate=True)["components"]
            configured = saved.get(folder.name, configured)
        stored = _debiased_1_to_2(stored) | {"configured": configured}
    if stored["format"] == 2:
        stored = _debiased_2_to_3(stored)
    if stored["format"] < 4 and stored["corrector"]:
        stored = stored | {"corrector": _corrector_3_to_4(stored["corrector"])}
    if stored["format"] < 5 and stored["corrector"]:
        stored = stored | {"corrector": _corrector_4_to_5(stored["corrector"])}
    if stored["format"] < 6 and stored["corrector"]:
        # Up to format 5, alpha was a setting only, and the calibration was stored on its own.
        moved = {"alpha": stored["settings"]["alpha"], "calibration": stored["calibration"]}
        stored = stored | {"corrector": stored["corrector"] | moved | {"rescaling": None}}
    if stored["format"] < 6:
        stored = stored | {"awaits_training": False, "summary": None}
    return stored


def _corrector_4_to_5(corrector: Stored) -> Stored:
    """Format 4 had the phrases in its code, and ignored a threshold of exclusive labels."""
    replacement = corrector["replacement"]
    if corrector["task"]["exclusive"]:
        corrector = corrector | {"task": corrector["task"] | {"threshold": 0.5}}
    if words := replacement["stand_ins"]:
        phrases = {"phrases": default_stand_ins(words["lang"])["phrases"]}
        replacement = replacement | {"stand_ins": phrases | words}
    return corrector | {"replacement": replacement}


def _corrector_3_to_4(corrector: Stored) -> Stored:
    """The stored neutral words stay. They get the grammar that format 3 had no place for."""
    replacement = corrector["replacement"]
    if words := replacement["stand_ins"]:
        grammar = default_stand_ins(words["lang"])
        # The one stored word for things fits a faith, but no one has "a culture" for a disability.
        abstracts = {k: noun for k, noun in grammar["abstracts"].items() if k == "disability"}
        replacement = replacement | {"stand_ins": grammar | {"abstracts": abstracts} | words}
    return corrector | {"replacement": replacement, "model_ignores_order": False}


def _debiased_1_to_2(stored: Stored) -> Stored:
    """Format 1 kept the calibration among the settings, with its levels already scaled."""
    cfg = stored["cfg"]
    levels, share = cfg.pop("levels"), within_range(cfg["strength"])
    if levels is not None and share:
        levels = (np.array(levels) / share).tolist()
    calibration = {"sigma": cfg["sigma"], "levels": levels, "strength": cfg["strength"]}
    if cfg["labels"] and cfg["exclusive"] and len(cfg["labels"]) == 2:
        cfg["positive_label"] = cfg["labels"][int(np.argmin(cfg["prior"]))]
    branches = list(map(srsly.msgpack_loads, stored.get("branches", ())))
    return stored | {"format": 2, "calibration": calibration, "branches": branches}


def _debiased_2_to_3(stored: Stored) -> Stored:
    """Format 2 kept the settings in one mapping with all that was learned."""
    cfg, calibration, search = stored["cfg"], stored["calibration"], None
    configured = {name: stored["configured"].get(name) for name in ADJUSTABLE}
    settings = {name: cfg.get(name) for name in CorrectionSettings.__dataclass_fields__}
    # Release 0.1, which had no "levels_names", wrote a sigma of 0 where it meant "not set".
    sigma = configured["sigma"] if "levels_names" in cfg else configured["sigma"] or None
    settings |= {"sigma": sigma, "strength": within_range(cfg["strength"]), "positive_label": None}
    if found := cfg.get("strength_search"):
        basis = next(name for start, name in STRENGTH_BASES if found["reason"].startswith(start))
        search = [basis, [[point[key] for key in TradeOff._fields] for point in found["points"]]]
    return {
        "format": 3,
        "settings": settings,
        "configured": configured,
        "calibration": calibration | {"strength": within_range(calibration["strength"])},
        "corrector": _corrector_in(cfg, stored["lexicon"]) if "lexicon" in stored else None,
        "strength_search": search,
        "removal_search": None,
        "branches": stored.get("branches", []),
        "shares_with": stored.get("shares_with"),
    }


def _corrector_in(cfg: Stored, marker: Stored) -> Stored:
    style = "neutral" if cfg["method"] == "substitute" else cfg["placeholders"]
    if marker["format"] == 1 and style != "category":
        # That marker knew no forms, so a model that was trained with it read one sign for all.
        style = "shared"
    threshold = cfg.get("decides_at", 0.5)
    return {
        "task": {"labels": cfg["labels"], "exclusive": cfg["exclusive"], "threshold": threshold},
        "marker": marker,
        "replacement": {
            "style": style,
            "stand_ins": cfg.get("stand_ins", {}),
            "counts_every_mention": cfg.get("levels_names", True),
        },
        "prior": cfg["prior"],
        "positive_label": cfg.get("positive_label"),
        "model_has_prior": cfg["method"] == "substitute" or cfg["copied"],
        "blank_gets_prior": cfg.get("blank_gets_prior", False),
        "offsets": {},
    }


def within_range(strength: float | None) -> float | None:
    """Earlier releases stored any strength, and applied the nearest one from 0 to 1."""
    return None if strength is None else float(np.clip(strength, 0, 1))


def may_be_loading(nlp: Language) -> bool:
    """Whether the pipeline is still being made from a config, as `spacy.load` does.

    spaCy makes each component before it reads its state, so until then a strength that is out of
    range may be an earlier release's. The pipeline gets its own config only after its components,
    and reading the public `nlp.config` would change that.
    """
    return nlp._config == nlp.default_config


def upgrade_config(
    nlp: Language, name: str, configured: Mapping[str, Any], applied: Mapping[str, Any]
) -> None:
    """Where an earlier release's config differs from the settings that it applied, use those."""
    if changed := {key: value for key, value in applied.items() if value != configured[key]}:
        # A config has an empty section for no threshold.
        nlp.get_pipe_config(name).update(
            {k: {} if k == "threshold" and v is None else v for k, v in changed.items()}
        )
