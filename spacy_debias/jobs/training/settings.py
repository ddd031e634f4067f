"""What a run of `fit` was asked to do. It is stored with the run, so that stages can resume."""

import hashlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ...correction.calibration import check_strength
from ...correction.methods import ALL_METHODS
from ...data.folders import files_in
from ...data.records import SPLITS
from ...data.source import Layout, listed
from ...errors import DebiasError, check_choice, check_format
from ...pipeline.assembly import DEBIASED, DETECTOR
from ...pipeline.migrations.runs import upgrade_settings
from .configs import BACKBONES, check_overrides

FORMAT = 3


@dataclass(frozen=True)
class Settings:
    """The arguments of `fit`, in a form that JSON can hold.

    Attributes:
        train: A path, as are `dev`, `test` and `base`. None if it is absent, or `in_memory`.
        detector: Settings of the stereotype_detector, as `correction` has of the debiased_textcat.
        overrides: The user's own dotted config keys, which come before those.
        in_memory: Those of the four inputs that were given as Python objects.
    """

    train: str | None = None
    dev: str | None = None
    test: str | None = None
    layout: Layout = field(default_factory=Layout)
    method: str = "invariant"
    compare: bool = False
    backbone: str | None = None
    vectors: str | None = None
    encoder: str | None = None
    lang: str | None = None
    base: str | None = None
    textcat: str | None = None
    terms: list[str] = field(default_factory=list)
    positive_label: str | None = None
    source: str | None = None
    detector: dict[str, Any] = field(default_factory=dict)
    correction: dict[str, Any] = field(default_factory=dict)
    overrides: dict[str, Any] = field(default_factory=dict)
    title: str | None = None
    seed: int = 0
    in_memory: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_choice("method", self.method, ALL_METHODS)
        check_choice("backbone", self.backbone or BACKBONES[0], BACKBONES)
        check_overrides(self.overrides)
        for name in ("strength", "removal"):
            check_strength(self.correction.get(name), name)
        if not 0 <= self.seed < 2**32:
            raise DebiasError(f"The seed is {self.seed}. Give one from 0 to {2**32 - 1}.")
        if self.has_base and (self.backbone or self.encoder):
            raise DebiasError("`base` brings its own model. Leave out `backbone` and `encoder`.")

    @property
    def methods(self) -> list[str]:
        """The methods to train, in the order in which tables show them."""
        return ["paper", "invariant"] if self.compare else [self.method]

    @property
    def components(self) -> dict[str, dict[str, Any]]:
        """The settings of our two components, as a config's `components` section has them."""
        return {DETECTOR: self.detector, DEBIASED: self.correction}

    @property
    def has_base(self) -> bool:
        return bool(self.base) or "base" in self.in_memory

    @property
    def splits(self) -> list[str]:
        """Those that the user gave, as files or as objects."""
        return [split for split in SPLITS if split in self.files or split in self.in_memory]

    def name_of(self, source: str) -> str | None:
        """What messages and the report call a split, or the "base" pipeline."""
        if source not in self.in_memory:
            return vars(self)[source]
        return "the pipeline that was given" if source == "base" else f"the {source} data"

    @property
    def files(self) -> dict[str, Path]:
        named = {"train": self.train, "dev": self.dev, "test": self.test}
        return {split: Path(path) for split, path in named.items() if path}

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Settings":
        check_format("run", stored, FORMAT)
        stored = upgrade_settings(stored)
        fields = {name: stored[name] for name in cls.__dataclass_fields__ if name in stored}
        fields["layout"] = Layout(**stored["layout"])
        return cls(**fields)

    def digests(self) -> dict[str, str]:
        """A hash of each input file, by which a resumed run knows that its data is unchanged."""
        found = {}
        labels = {name: Path(name) for name in listed(self.layout.labels_file)}
        for name, path in (self.files | labels).items():
            if path.is_file():
                with path.open("rb") as file:
                    found[name] = hashlib.file_digest(file, "sha256").hexdigest()
            elif path.is_dir():
                seen = [
                    (str(inner), inner.stat().st_size, inner.stat().st_mtime_ns)
                    for inner in files_in(path)
                ]
                found[name] = hashlib.sha256(repr(seen).encode()).hexdigest()
        return found
