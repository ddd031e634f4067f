"""Loads the packaged configs, and applies a run's choices to them."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from thinc.api import Config

from ...adapters.base import Adapter
from ...attribution.explainer import fastest_engine
from ...correction.calibration import check_strength
from ...correction.methods import ALL_METHODS, SUBSTITUTE
from ...correction.warm_start import standalone_config
from ...errors import DebiasError, check_choice
from ...models.pretrained import default_encoder, default_vectors
from ...models.tokens import MASK
from ...pipeline.external import ExternalTextcat
from ...progress import logger

CONFIGS = Path(__file__).parents[2] / "configs"
BACKBONES = ("textcnn", "textrcnn", "roberta", "transformer", "bow", "ensemble", "hybrid")
# Dotted config keys and their values, as `spacy train` takes them.
Overrides = Mapping[str, Any]
WARM_START = {"components.debiased_textcat.warm_start": True}


def _load(name: str) -> dict[str, Any]:
    config = dict(Config().from_disk(CONFIGS / f"{name}.cfg"))
    # The files are for `spacy train` too, which prints a table. A library only logs.
    config["training"]["logger"] = {"@loggers": "spacy_debias.Logger.v1"}
    return config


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
    for name in ("strength", "removal"):
        check_strength(overrides.get(f"components.debiased_textcat.{name}"), name)
    components = ("textcat", "stereotype_detector", "debiased_textcat")
    training = spacy.util.load_config(spacy.language.DEFAULT_CONFIG_PATH)["training"]
    for dotted, value in overrides.items():
        section, name, *_ = [*dotted.split("."), ""]
        check_choice(f"section in {dotted!r},", section, ("training", "components"))
        check_choice(
            f"name in {dotted!r},", name, training if section == "training" else components
        )
        numeric = section == "training" and isinstance(training[name], int | float)
        least = (
            -1 if name == "max_epochs" else int(name in ("eval_frequency", "accumulate_gradient"))
        )
        if numeric and not (isinstance(value, int | float) and value >= least):
            raise DebiasError(f"{dotted} is {value!r}. Give it a number, {least} or more.")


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
    if textcat["model"]["@architectures"].startswith("spacy."):
        # Left out, it is the language's own, so that this baseline loads with spaCy alone.
        del config["nlp"]["tokenizer"]
    if not exclusive:
        textcat["factory"] = "textcat_multilabel"
        _set_exclusive(textcat, False)
    if "vectors" in textcat["model"]:
        textcat["model"]["vectors"] = vectors or default_vectors(lang)
    if backbone == "hybrid":
        textcat["model"]["name"] = default_encoder(lang, textcat["model"]["name"])
    if encoder is not None:
        if "name" not in textcat["model"]:
            raise DebiasError("`encoder` needs the `backbone` hybrid, roberta or transformer.")
        textcat["model"]["name"] = encoder
    _override(config, overrides or {})
    return Config(config)


def method_config(
    nlp: Language,
    classifier: Adapter,
    method: str,
    overrides: Overrides | None = None,
    quiet: bool = False,
    components: Mapping[str, Mapping[str, Any]] | None = None,
) -> dict[str, Any]:
    """The second stage's config, with branches of the classifier's own architecture.

    `components` has settings by component. The `overrides` are applied after those.
    """
    check_choice("method", method, ALL_METHODS)
    if method == "invariant" and classifier.model is None:
        logger.log(
            logging.DEBUG if quiet else logging.WARNING,
            "%s has no weights to train from, so it is kept as it is, and reads each text with "
            "neutral words in place of the mentions.",
            classifier.name,
        )
        method = SUBSTITUTE
    config = _load("invariant" if method == SUBSTITUTE else method)
    config["components"]["debiased_textcat"]["method"] = method
    del config["components"]["textcat"]
    _merge(
        config, nlp.config.get("debias") or _load(_nearest_backbone(classifier)).get("debias", {})
    )
    if method != "paper":
        # The paper's selection needs whole texts explained. Ours samples adaptively.
        config["components"]["stereotype_detector"].pop("max_explained", None)
    if classifier.model is not None:
        model = standalone_config(nlp, classifier.name)
    else:
        if method != SUBSTITUTE and not quiet:
            logger.warning(
                "The paper's method trains a model, and %s has no weights to start from. The "
                "result is a new TextCNN, not your classifier; the invariant method keeps yours.",
                classifier.name,
            )
        fallback = baseline_config(lang=str(nlp.lang), exclusive=classifier.task.exclusive)
        model = fallback["components"]["textcat"]["model"]
    config["components"]["debiased_textcat"]["model"] = model
    names = [
        name
        for name, pipe in nlp.components
        if isinstance(pipe, ExternalTextcat) and pipe.adapter is classifier
    ]
    config["components"]["stereotype_detector"]["textcat"] = (*names, classifier.name)[0]
    for name, settings in (components or {}).items():
        config["components"][name].update(settings)
    _override(config, overrides or {})
    return config


def _nearest_backbone(classifier: Adapter) -> str:
    """Whose second-stage settings suit a classifier that none of our configs made."""
    if classifier.costly or classifier.mask != MASK:
        return "transformer"
    if classifier.model is None:
        return "ensemble"
    return {"tables": "textcnn", "linear": "bow"}.get(fastest_engine(classifier), "ensemble")
