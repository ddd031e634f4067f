"""Keeps the import paths of release 0.1 working. Nothing else in the package uses them."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Each module that is gone, and the modules in which its names are looked for, in order.
MOVED = {
    **dict.fromkeys(("corpus", "lexicon", "workflow"), ""),
    "cli.using": "cli.trained cli.black_box",
    "corpus.columns": "data.columns old_functions",
    "corpus.decoding": "data.files",
    "corpus.delimited": "data.text_files old_functions",
    "corpus.demo": "datasets.demo",
    "corpus.download": "datasets.download",
    "corpus.labels": "data.labels old_functions",
    "corpus.public": "datasets.public",
    "corpus.reader": "data.reader data.records data.meanings",
    "corpus.records": "data.records",
    "corpus.rows": "data.rows data.source data.files old_functions",
    "corpus.splits": "data.splits",
    "evaluation.calibration": "pipeline.tuning correction.search",
    "evaluation.scorers": "pipeline.scorers",
    "lexicon.categories": "mentions.categorizer",
    "lexicon.mentions": "detection.vector_lexicon detection.marker",
    "lexicon.ranking": "detection.ranking",
    "lexicon.review": "runs.review",
    "lexicon.seeds": "mentions.seeds",
    "lexicon.selection": "detection.selection",
    "lexicon.stats": "detection.stats",
    "lexicon.table": "detection.table",
    "lexicon.views": "correction.views",
    "models.fusion": "correction.fusion",
    "pipeline.classifier": "classifiers.spacy_pipeline classifiers.components",
    "pipeline.explainer": "attribution.explainer",
    "pipeline.methods": "correction.methods",
    "pipeline.survey": "detection.survey",
    "pipeline.warm_start": "correction.warm_start",
    "workflow.configs": "training.configs",
    "workflow.docs": "training.corpus",
    "workflow.existing": "old_functions jobs.serving",
    "workflow.fit": "runs.starting data.splits",
    "workflow.loop": "training.loop",
    "workflow.package": "runs.wheels",
    "workflow.reporting": "jobs.reporting runs.outputs old_functions",
    "workflow.settings": "training.settings",
    "workflow.shards": "training.parallel",
    "workflow.stages": "runs.run",
    "workflow.storage": "runs.files classifiers.loading",
    "workflow.sweep": "runs.sweep",
    "workflow.training": "training.steps",
}
RENAMED = {
    "corpus.download.Source": "PublicFile",
    "lexicon.mentions.Lexicon": "VectorLexicon",
    "lexicon.mentions.Marks": "TokenMarks",
    "lexicon.stats.MARKS": "TOKEN_COUNTS",
    "pipeline.classifier.Classifier": "SpacyClassifier",
    "workflow.reporting.Subject": "ReportPlan",
}
PREFIX = f"{__package__}."


class OldPaths(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        old = name.removeprefix(PREFIX)
        if name.startswith(PREFIX) and old in MOVED:
            return ModuleSpec(name, self, is_package=not MOVED[old])
        return None

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__.removeprefix(PREFIX)
        for new in reversed(MOVED[old].split()):
            names = vars(import_module(PREFIX + new))
            vars(module).update({name: names[name] for name in names if name[0] != "_"})
        for path, name in RENAMED.items():
            if path.rpartition(".")[0] == old:
                setattr(module, path.rpartition(".")[2], getattr(module, name))


def install() -> None:
    # First, since an upgraded checkout may keep the old folders, with only caches in them.
    sys.meta_path.insert(0, OldPaths())
