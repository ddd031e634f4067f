"""Loads the packaged configs, and applies a run's choices to them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from thinc.api import Config

from ..errors import DebiasError, check_choice
from ..models.pretrained import default_vectors
from ..models.tokens import MASK
from ..pipeline.classifier import Classifier
from ..pipeline.explainer import fastest_engine
from ..pipeline.methods import METHODS
from ..pipeline.warm_start import standalone_config
from ..progress import logger

CONFIGS = Path(__file__).parents[1] / "configs"
BACKBONES = ("textcnn", "textrcnn", "roberta", "transformer", "bow", "ensemble")
# Dotted config keys and their values, as `spacy train` takes them.
Overrides = Mapping[str, Any]
WARM_START = {"components.debiased_textcat.warm_start": True}


def _load(name: str) -> dict[str, Any]:
    return dict(Config().from_disk(CONFIGS / f"{name}.cfg"))


def _merge(config: dict[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(config.get(key), dict):
            _merge(config[key], value)
        else:
            config[key] = value


def _override(config: dict[str, Any], overrides: Overrides) -> None:
    """Keys for a component that only the other stage has are left to that stage."""
    for dotted, value in overrides.items():
        *path, key = dotted.split(".")
        if path[:1] == ["components"] and path[1:2] and path[1] not in config["components"]:
            continue
        section: Any = config
        for name in path:
            section = section.get(name) if isinstance(section, dict) else None
        if not isinstance(section, dict):
            raise DebiasError(f"The configs have no section {'.'.join(path)!r}. Check {dotted!r}.")
        section[key] = value


def check_overrides(overrides: Overrides) -> None:
    components = ("textcat", "stereotype_detector", "debiased_textcat")
    training = spacy.util.load_config(spacy.language.DEFAULT_CONFIG_PATH)["training"]
    for dotted, value in overrides.items():
        section, name, *_ = [*dotted.split("."), ""]
        check_choice(f"section in {dotted!r},", section, ("training", "components"))
        check_choice(
            f"name in {dotted!r},", name, training if section == "training" else components
        )
        numeric = section == "training" and isinstance(training[name], int | float)
        if numeric and not (isinstance(value, int | float) and value >= 0):
            raise DebiasError(f"{dotted} is {value!r}. Give it a number, 0 or more.")


def _set_exclusive(block: Any, exclusive: bool) -> None:
    if isinstance(block, dict):
        if "exclusive_classes" in block:
            block["exclusive_classes"] = exclusive
        for inner in block.values():
            _set_exclusive(inner, exclusive)


def baseline_config(
    backbone: str = "textcnn",
    *,
    lang: str = "en",
    exclusive: bool = True,
    vectors: str | None = None,
    encoder: str | None = None,
    overrides: Overrides | None = None,
) -> Config:
    check_choice("backbone", backbone, BACKBONES)
    config = _load(backbone)
    config["nlp"]["lang"] = lang
    textcat = config["components"]["textcat"]
    if not exclusive:
        textcat["factory"] = "textcat_multilabel"
        _set_exclusive(textcat, False)
    if "vectors" in textcat["model"]:
        textcat["model"]["vectors"] = vectors or default_vectors(lang)
    if encoder is not None:
        if "name" not in textcat["model"]:
            raise DebiasError("--encoder needs --backbone roberta (frozen) or transformer (tuned).")
        textcat["model"]["name"] = encoder
    _override(config, overrides or {})
    return Config(config)


def method_config(
    nlp: Language, classifier: Classifier, method: str, overrides: Overrides | None = None
) -> dict[str, Any]:
    """The second stage's config, with branches of the classifier's own architecture."""
    check_choice("method", method, METHODS)
    config = _load(method)
    del config["components"]["textcat"]
    _merge(
        config, nlp.config.get("debias") or _load(_nearest_backbone(classifier)).get("debias", {})
    )
    if classifier.model is not None:
        model = standalone_config(nlp, classifier.name)
    else:
        logger.info(
            "%s has no textcat model to start from, so the branches are TextCNNs.", classifier.name
        )
        fallback = baseline_config(lang=str(nlp.lang), exclusive=classifier.task.exclusive)
        model = fallback["components"]["textcat"]["model"]
    config["components"]["debiased_textcat"]["model"] = model
    config["components"]["stereotype_detector"]["textcat"] = classifier.name
    _override(config, overrides or {})
    return config


def _nearest_backbone(classifier: Classifier) -> str:
    """Whose second-stage settings suit a classifier that none of our configs made."""
    if classifier.mask != MASK:
        return "transformer"
    if classifier.model is None:
        return "textcnn"
    return {"tables": "textcnn", "linear": "bow"}.get(fastest_engine(classifier), "ensemble")
