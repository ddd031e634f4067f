"""`export`: a corrected model in the form of the model that was corrected."""

from typing import Any

from ..adapters.components import writers_after
from ..adapters.export import export_model
from ..errors import DebiasError
from ..pipeline.detaching import detach
from .arguments import Pipeline, pipeline_of


def export(pipeline: Pipeline, to: str | None = None) -> Any:
    """The corrected model, in a form that can stand where the uncorrected one stood.

    Its scores are the pipeline's `doc.cats`. Later changes to the pipeline do not reach it.

    Args:
        pipeline: What `correct` or `fit` made, or the folder of either.
        to: "sklearn" for a scikit-learn classifier, "transformers" for a text-classification
            pipeline, "setfit" or "function". By default it is the form of the model that was
            corrected, and a function for a spaCy model.
    """
    nlp = pipeline_of(pipeline)
    model = detach(nlp)
    if later := writers_after(nlp, model.name):
        raise DebiasError(
            f"The component {later[0]!r} changes doc.cats after the correction, and would be left "
            "out. Disable it before you export, and apply it to the exported scores."
        )
    return export_model(model, to)
