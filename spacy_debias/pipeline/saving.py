"""The stored form of a `debiased_textcat`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..correction.calibration import Calibration
from ..correction.corrector import Corrector
from ..correction.removal import RemovalSearch
from ..correction.replacement import Replacement
from ..correction.search import StrengthBasis, StrengthSearch, TradeOff
from ..correction.settings import CorrectionSettings
from ..report.before_after import Summary
from ..storage import leave_out_shared, put_back_shared, reading, seal
from ..task import Task
from .migrations.formats import load_marker, open_state, upgrade_debiased


@dataclass(frozen=True)
class SavedState:
    """All that the component stores.

    Attributes:
        configured: The adjustable settings as the pipeline's config had them. One that the config
            has otherwise on loading was overridden.
        branches: The weights of each network, as Thinc stores them.
    """

    settings: CorrectionSettings
    configured: Mapping[str, object]
    corrector: Corrector | None
    strength_search: StrengthSearch | None
    removal_search: RemovalSearch | None
    branches: list[Any]
    awaits_training: bool = False
    summary: Summary | None = None


def dump_state(state: SavedState, classifier_folder: Path | None = None) -> bytes:
    """Vectors and frozen encoders that are in the classifier's folder are not stored again."""
    search = state.strength_search
    stored: dict[str, Any] = {
        "settings": vars(state.settings),
        "configured": state.configured,
        "corrector": state.corrector and _corrector_to_dict(state.corrector),
        "strength_search": search and [search.basis.name, list(map(list, search.points))],
        "removal_search": state.removal_search and list(state.removal_search),
        "branches": state.branches,
        "awaits_training": state.awaits_training,
        "summary": state.summary and state.summary.to_dict(),
    }
    if classifier_folder is not None and (classifier_folder / "model").is_file():
        branches = leave_out_shared(state.branches, (classifier_folder / "model").read_bytes())
        stored |= {"branches": branches, "shares_with": classifier_folder.name}
    return seal(stored)


def load_state(
    data: bytes, configured: Mapping[str, object], folder: Path | None = None
) -> SavedState:
    """`folder` is the component's own. It and `configured` fill in what a format does not hold."""
    stored = upgrade_debiased(open_state(data, "debiased_textcat"), configured, folder)
    branches, search = stored["branches"], stored["strength_search"]
    if folder is not None and stored.get("shares_with"):
        with reading(folder.parent / Path(stored["shares_with"]).name / "model") as shared:
            branches = put_back_shared(branches, shared)
    return SavedState(
        CorrectionSettings(**stored["settings"]),
        stored["configured"],
        stored["corrector"] and _corrector_from_dict(stored["corrector"]),
        search and StrengthSearch(StrengthBasis[search[0]], list(map(TradeOff._make, search[1]))),
        stored["removal_search"] and RemovalSearch(*stored["removal_search"]),
        branches,
        stored["awaits_training"],
        stored["summary"] and Summary.from_dict(stored["summary"]),
    )


def _corrector_to_dict(corrector: Corrector) -> dict[str, Any]:
    return {
        "task": vars(corrector.task),
        "marker": corrector.marker.to_dict(),
        "replacement": vars(corrector.replacement),
        "prior": corrector.prior,
        "calibration": corrector.calibration.to_dict(),
        "alpha": corrector.alpha,
        "positive_label": corrector.positive_label,
        "model_has_prior": corrector.model_has_prior,
        "blank_gets_prior": corrector.blank_gets_prior,
        "offsets": corrector.offsets,
        "model_ignores_order": corrector.model_ignores_order,
        "rescaling": corrector.rescaling,
    }


def _corrector_from_dict(stored: dict[str, Any]) -> Corrector:
    task = stored["task"]
    return Corrector(
        Task(tuple(task["labels"]), task["exclusive"], task["threshold"]),
        load_marker(stored["marker"]),
        Replacement(**stored["replacement"]),
        tuple(stored["prior"]),
        Calibration(**stored["calibration"]),
        stored["positive_label"],
        stored["model_has_prior"],
        stored["blank_gets_prior"],
        stored["offsets"],
        stored["model_ignores_order"],
        stored["alpha"],
        stored["rescaling"],
    )
