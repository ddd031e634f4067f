"""What can be done with a trained pipeline: audit it, evaluate it, and run texts through it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.reader import Layout, read_records
from ..corpus.splits import fit_to_task, rows_of_split
from ..errors import DebiasError
from ..evaluation.assess import Scorable
from ..lexicon.review import write_words
from ..pipeline.classifier import Classifier, find_classifier
from ..pipeline.debiased import DebiasedTextcat
from ..pipeline.detector import StereotypeDetector
from .configs import Overrides, method_config
from .docs import as_examples, make_docs
from .fit import match_label
from .reporting import Subject, report_on
from .storage import load_pipeline, replacing
from .training import DETECTOR


@dataclass(frozen=True)
class TestData:
    """A labelled file, and how to judge predictions on it."""

    path: Path
    layout: Layout
    terms: Sequence[str] = ()
    positive_label: str | None = None


def _component(nlp: Language, kind: type) -> Any:
    return next((pipe for _, pipe in reversed(nlp.pipeline) if isinstance(pipe, kind)), None)


def _deciding_classifier(nlp: Language, textcat: str | None) -> str:
    """The component whose scores end up in `doc.cats`, unless the user names another."""
    debiased = _component(nlp, DebiasedTextcat)
    return debiased.name if debiased and not textcat else find_classifier(nlp, textcat)


def _read(data: TestData, nlp: Language, classifier: Classifier) -> list[Doc]:
    records = rows_of_split(read_records(data.path, data.layout), "test")
    return list(make_docs(nlp, fit_to_task(records, classifier.task, "the pipeline")))


def _report(
    pipeline: str,
    models: Mapping[str, Scorable],
    detector: StereotypeDetector,
    data: TestData,
    docs: list[Doc],
    output: Path | None,
) -> dict[str, Any]:
    positive = match_label(next(iter(models.values())).task, data.positive_label)
    settings = {"pipeline": pipeline, "data": str(data.path), "terms": list(data.terms)}
    subject = Subject(data.path.name, models, detector, data.terms, positive, settings=settings)
    return report_on(subject, docs, output, docs)


def audit(
    pipeline: str, data: TestData, textcat: str | None, overrides: Overrides, output: Path | None
) -> dict[str, Any]:
    """Measure any classifier's bias, with a word table built from the same data. Nothing trains."""
    nlp = load_pipeline(pipeline)
    classifier = Classifier(nlp, _deciding_classifier(nlp, textcat))
    docs = _read(data, nlp, classifier)
    settings = method_config(nlp, classifier, "invariant", overrides)["components"][DETECTOR]
    detector: Any = nlp.create_pipe(settings.pop("factory"), config=settings)
    examples = as_examples(docs)
    detector.initialize(lambda: examples, nlp=nlp)
    metrics = _report(pipeline, {classifier.name: classifier}, detector, data, docs, output)
    if output is not None:
        with replacing(output / "words.csv") as scratch:
            write_words(detector.table, scratch)
    return metrics


def evaluate(pipeline: str, data: TestData, output: Path | None) -> dict[str, Any]:
    """Compare a debiased pipeline with the baseline that it holds."""
    nlp = load_pipeline(pipeline)
    detector, debiased = _component(nlp, StereotypeDetector), _component(nlp, DebiasedTextcat)
    if detector is None or debiased is None:
        raise DebiasError(
            f"{pipeline} is not a debiased pipeline. Give the output of `fit`, or use `audit` to "
            "measure a single classifier."
        )
    baseline = detector.explainer.classifier
    models = {"baseline": baseline, "debiased": debiased}
    return _report(pipeline, models, detector, data, _read(data, nlp, baseline), output)


def explaining(nlp: Language, textcat: str | None) -> Language:
    """The pipeline, with a detector added if it has none."""
    if _component(nlp, StereotypeDetector) is None:
        name = find_classifier(nlp, textcat)
        nlp.add_pipe(DETECTOR, after=name, config={"textcat": name})
    return nlp


def predict(
    nlp: Language, texts: Iterable[str], textcat: str | None, explain: bool, n_process: int
) -> Iterator[dict[str, Any]]:
    """A result per text. Without `explain`, only the components that decide the scores run."""
    classifier = Classifier(nlp, _deciding_classifier(nlp, textcat))
    needed = [classifier.component, *classifier.upstream]
    idle = [name for name, pipe in nlp.pipeline if not any(pipe is one for one in needed)]
    pipeline = explaining(nlp, textcat) if explain else nlp
    for doc in pipeline.pipe(
        texts, batch_size=256, disable=[] if explain else idle, n_process=n_process
    ):
        result: dict[str, Any] = {"text": doc.text}
        if classifier.task.exclusive:
            result["label"] = max(doc.cats, key=doc.cats.__getitem__) if len(doc) else None
        else:
            result["labels"] = [
                label for label, score in doc.cats.items() if len(doc) and score >= 0.5
            ]
        yield (
            result
            | {"cats": doc.cats}
            | ({"stereotype": doc._.stereotype.to_dict()} if explain else {})
        )
