"""Makes pipelines, and puts our components in them."""

from collections.abc import Mapping, Sequence
from typing import Any

import spacy
from spacy.language import Language
from thinc.api import Config

from ..errors import DebiasError
from . import tokenizer
from .debiased import DebiasedTextcat
from .detector import StereotypeDetector
from .safe_io import with_safe_io

DETECTOR, DEBIASED, EXTERNAL = "stereotype_detector", "debiased_textcat", "external_textcat"


def blank_pipeline(config: Config) -> Language:
    try:
        return with_safe_io(spacy.util.load_model_from_config(config, auto_fill=True))
    except ImportError as error:
        raise DebiasError(
            f"spaCy cannot tokenize the language {config['nlp']['lang']!r}: "
            f"{str(error).splitlines()[0]} Check `lang`, or use xx for any language with spaces."
        ) from None


def pipeline_for(lang: str) -> Language:
    """One with no components."""
    return blank_pipeline(Config({"nlp": {"lang": lang, "tokenizer": tokenizer.SETTING}}))


def sharing_copy(nlp: Language, without: Sequence[str] = ()) -> Language:
    """A new pipeline of the same components. Adding or removing one there leaves `nlp` whole.

    The two share a vocabulary, so `nlp` too must not save the words that the copy reads.
    """
    with_safe_io(nlp)
    config = Config(nlp.config).copy()
    config["nlp"] |= {"pipeline": [], "disabled": []}
    config["components"], config["initialize"]["components"] = {}, {}
    # Made from the config, it would build a tokenizer only to have it replaced.
    copy = type(nlp)(
        nlp.vocab,
        max_length=nlp.max_length,
        meta=dict(nlp.meta),
        create_tokenizer=lambda _: nlp.tokenizer,
        batch_size=nlp.batch_size,
    )
    copy.config = config
    for name in nlp.component_names:
        if name not in without:
            copy.add_pipe(name, source=nlp)
            if name in nlp.disabled:
                copy.disable_pipe(name)
    return with_safe_io(copy)


def last_of(nlp: Language, kind: type) -> Any:
    return next((pipe for _, pipe in reversed(nlp.components) if isinstance(pipe, kind)), None)


def corrected_component(nlp: Language) -> DebiasedTextcat:
    pipe = last_of(nlp, DebiasedTextcat)
    if pipe is None:
        raise DebiasError(
            "This is not a corrected pipeline. Give the output of `fit` or `correct`; `audit` "
            "measures any classifier."
        )
    return pipe


def adjustable_copy(nlp: Language) -> Language:
    """As `sharing_copy`, but our components are copies too, so that they can be changed."""
    copy, configs = sharing_copy(nlp), nlp.config.interpolate()["components"]
    for name, pipe in nlp.components:
        if isinstance(pipe, StereotypeDetector | DebiasedTextcat):
            config = dict(configs[name])
            replaced: Any = copy.replace_pipe(name, config.pop("factory"), config=config)
            replaced.from_bytes(pipe.to_bytes())
            if name in nlp.disabled:
                copy.disable_pipe(name)
    return copy


def remove_ours(nlp: Language) -> None:
    for name in {DETECTOR, DEBIASED} & set(nlp.component_names):
        nlp.remove_pipe(name)


def add_detector(nlp: Language, config: Mapping[str, Any]) -> StereotypeDetector:
    """Add an uninitialised detector after the classifier, in place of our earlier components."""
    remove_ours(nlp)
    return _add(nlp, DETECTOR, config, after=config["components"][DETECTOR]["textcat"])


def add_debiased(nlp: Language, config: Mapping[str, Any]) -> DebiasedTextcat:
    return _add(nlp, DEBIASED, config, after=DETECTOR)


def _add(nlp: Language, name: str, config: Mapping[str, Any], after: str) -> Any:
    settings = {key: value for key, value in config["components"][name].items() if key != "factory"}
    return nlp.add_pipe(name, config=settings, after=after)
