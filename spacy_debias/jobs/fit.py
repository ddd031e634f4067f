"""`fit` and `debias`: train a corrected model. Their stages are in `training`."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example

from ..data.objects import has_splits
from ..data.rows import is_path
from ..errors import DebiasError
from ..pipeline.assembly import remove_ours
from ..sampling import example_key
from ..shortcuts.decisions import DecisionsFile
from ..shortcuts.naming import Named
from ..workers import Workers
from .arguments import (
    Categories,
    Shortcuts,
    Words,
    given_only,
    layout_of,
    shortcut_setting,
    with_decisions,
    word_list,
)
from .training.configs import Overrides
from .training.corpora import ExampleCorpus, ShardedCorpus
from .training.preparing import Inputs, prepare, starting_pipeline
from .training.resuming import running
from .training.settings import Settings
from .training.stages import CORRECTING, FitResult, Fitting


def fit(
    data: Any,
    dev: Any = None,
    test: Any = None,
    *,
    output: str | PathLike[str] | None = None,
    overwrite: bool = False,
    backbone: str | None = None,
    encoder: str | None = None,
    vectors: str | None = None,
    lang: str | None = None,
    base: Language | str | PathLike[str] | None = None,
    textcat: str | None = None,
    method: str = "invariant",
    compare: bool = False,
    scope: Words = None,
    categories: Categories = None,
    never_correct: Words = None,
    strength: float | None = None,
    terms: Sequence[str] = (),
    positive_label: Any = None,
    budget: int | None = None,
    max_explained: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    title: str | None = None,
    workers: Workers | None = None,
    seed: int = 0,
    convert_only: bool = False,
    shortcuts: Shortcuts = True,
    removal: float | None = None,
    source: str | None = None,
    subject: Words = None,
    decisions: DecisionsFile = None,
    **reading: Any,
) -> FitResult:
    """Train a classifier that is blind to groups and to shortcuts, and compare it with a plain one.

    Args:
        data: Labelled texts: a pandas or polars DataFrame, a `datasets.Dataset`, a list of
            (text, label) pairs or of dicts, or a path.
        dev: Texts on which settings are chosen. By default 15% of `data`.
        test: Texts for the report. By default 15% of `data`.
        output: A folder for the pipelines, the word table and the report. With none, nothing is
            written. A run from files that was interrupted resumes.
        overwrite: Replace the earlier run in `output`.
        backbone: "textcnn" (the default), "hybrid" (slower and more accurate), "textrcnn",
            "roberta", "transformer", "bow" or "ensemble".
        encoder: The Hugging Face encoder of a backbone that has one.
        vectors: A Hugging Face encoder or a spaCy pipeline to take word vectors from.
        base: A spaCy pipeline whose classifier is the baseline. It is not changed.
        method: "invariant", or "paper" for that of Shen et al.
        compare: Train the other method too.
        strength: From 0 to 1. By default it is chosen on `dev`.
        overrides: Config values, such as {"training.max_epochs": 5}.
        title: The data's name in the report.
        source: A column that says where each text comes from. The model is trained so that it
            gains nothing from telling the sources apart.
        convert_only: Check the input, save it in `output`, and return None.

    The other arguments are those of `audit` and `correct`.
    """
    if data is None:
        raise DebiasError("`data` is None. Give labelled texts to train on.")
    if dev is None and test is None and has_splits(data) and "train" in data:
        data, dev, test = data["train"], data.get("validation", data.get("dev")), data.get("test")
    given = {"train": data, "dev": dev, "test": test}
    paths = {split: str(rows) for split, rows in given.items() if is_path(rows)}
    inputs = Inputs(
        {split: rows for split, rows in given.items() if rows is not None and split not in paths},
        base if isinstance(base, Language) else None,
    )
    settings = Settings(
        train=paths.get("train"),
        dev=paths.get("dev"),
        test=paths.get("test"),
        layout=layout_of(reading),
        method=method,
        compare=compare,
        backbone=backbone,
        vectors=vectors,
        encoder=encoder,
        lang=lang,
        base=str(base) if base and inputs.base is None else None,
        textcat=textcat,
        terms=word_list(terms) or [],
        positive_label=None if positive_label is None else str(positive_label),
        source=source,
        detector=given_only(
            scope=word_list(scope),
            subject=word_list(subject),
            categories=categories,
            protect=word_list(never_correct),
            vectors=vectors,
            budget=budget,
            max_explained=max_explained,
            shortcuts=_unless_default(with_decisions(shortcuts, decisions)),
        ),
        correction=given_only(removal=removal, strength=strength),
        overrides=dict(overrides or {}),
        title=title,
        seed=seed,
        in_memory=[*inputs.data, *["base"] * (inputs.base is not None)],
    )
    if output is None:
        if convert_only:
            raise DebiasError("`convert_only` needs an `output` folder.")
        summary, shards = prepare(settings, inputs)
        held = {split: list(of_split) for split, of_split in shards.items()}
        nlp = starting_pipeline(settings, summary.exclusive, summary.lang, inputs.base)
        corpus = ShardedCorpus(nlp, summary, held, workers or Workers())
        return Fitting(settings, nlp, corpus).run().result()
    with running(settings, Path(output), workers or Workers(), overwrite, inputs) as run:
        if convert_only:
            return None  # type: ignore[return-value]
        return run.finish().result()


def debias(
    nlp: Language,
    train: Iterable[Example],
    dev: Iterable[Example],
    *,
    method: str = "invariant",
    textcat: str | None = None,
    scope: Sequence[str] | None = None,
    overrides: Overrides | None = None,
    seed: int = 0,
    shortcuts: Shortcuts = True,
    subject: Words = None,
) -> Language:
    """Add a trained `stereotype_detector` and `debiased_textcat` to a pipeline, and return it.

    The pipeline's own components are left as they are, and nothing is written to disk.

    Args:
        nlp: A pipeline with a trained classifier.
        train: Examples with gold `cats`, for the word table and the fused model.
        dev: Examples on which the checkpoint and sigma are chosen.
        method: "invariant" or "paper". A classifier with no weights to train from is not replaced:
            with "invariant" it reads each text with neutral words in place of the mentions.
        textcat: The classifier's name, if the pipeline has several or it is a custom component.
        scope: The categories to correct. By default, all but the task's own subject.
        overrides: Changes to the method's config, such as `{"training.max_epochs": 5}`.
        seed: The random seed.
        shortcuts: False leaves them, and a list names the words and phrases to remove.
        subject: The categories that the task is about. They are not corrected.
    """
    train, dev = sorted(train, key=example_key), sorted(dev, key=example_key)
    if not train or not dev:
        raise DebiasError("debias() needs both training and dev examples.")
    settings = Settings(
        method=method,
        textcat=textcat,
        detector=given_only(
            scope=word_list(scope), subject=word_list(subject), shortcuts=_unless_default(shortcuts)
        ),
        overrides=dict(overrides or {}),
        seed=seed % 2**32,
        in_memory=["train", "dev", "base"],
    )
    fitting = Fitting(settings, nlp, ExampleCorpus(train, dev))
    # A mistake in the arguments must not cost the pipeline the components that it has.
    fitting.config(method)
    try:
        return fitting.run(CORRECTING).nlp
    except BaseException:
        remove_ours(nlp)
        raise


def _unless_default(shortcuts: Shortcuts) -> bool | list[Named] | None:
    """A run stores only the settings that differ from their defaults."""
    return None if shortcuts is True else shortcut_setting(shortcuts)
