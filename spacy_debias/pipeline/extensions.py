"""The token extensions, and `doc._.stereotype`, a view over them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple
from uuid import uuid4
from weakref import WeakValueDictionary

import numpy as np
from spacy.tokens import Doc, Token

from ..errors import check_format
from ..extras import require
from ..report.highlight import explanation_html

FORMAT = 1
TOKEN_FIELDS = ("shap", "shap_error", "entropy", "role", "category")
SUMMARY, REPAIRS = "stereotype_summary", "stereotype_repairs"
SPANS_KEY = "mentions"
# Values for the corrected score are stored under the same names, with this ending.
AFTER = "_after"
PENDING, PROCESS = "spacy_debias.pending", uuid4().hex
_lazy_components: "WeakValueDictionary[str, Any]" = WeakValueDictionary()


class TokenRecord(NamedTuple):
    i: int
    text: str
    whitespace: str
    shap: float | None
    shap_error: float | None
    entropy: float | None
    role: str | None
    category: str | None


class TextChange(NamedTuple):
    """A stretch of a Doc's text that a corrected model reads as `replacement`, or not at all.

    `shortcut`, `kind` and `reason` are the `text`, `kind` and `reason` of the Shortcut behind it.
    """

    start_char: int
    end_char: int
    text: str
    replacement: str
    shortcut: str
    kind: str
    reason: str


class Stereotype:
    """Why the explained classifier chose its label: `base_value + sum(shap) == value`.

    The values are centred logits, or log-odds for a multi-label classifier. `cats_before` are that
    classifier's scores. `group_size` is above 1 if neighbouring tokens had to share a value.
    """

    def __init__(self, doc: Doc, summary: Mapping[str, Any], ending: str = "") -> None:
        check_format("Doc annotation", summary, FORMAT)
        self.doc, self._ending = doc, ending
        self.label: str = summary["label"]
        self.base_value: float = summary["base_value"]
        self.value: float = summary["value"]
        self.cats_before: dict[str, float] = dict(summary["cats_before"])
        self.engine: str = summary["engine"]
        self.group_size: int = summary["group_size"]

    @property
    def after(self) -> "Stereotype | None":
        """The same for the corrected decision, in `doc.cats`. It is computed when it is read."""
        _explain_correction_now(self.doc)
        summary = self.doc.user_data.get(_key(SUMMARY + AFTER, None))
        return None if summary is None or self._ending else Stereotype(self.doc, summary, AFTER)

    @property
    def tokens(self) -> list[TokenRecord]:
        get = self.doc.user_data.get
        names = [f"stereotype_{field}{self._ending * ('shap' in field)}" for field in TOKEN_FIELDS]
        return [
            TokenRecord(
                token.i,
                token.text,
                token.whitespace_,
                *(get(_key(name, token.idx)) for name in names),
            )
            for token in self.doc
        ]

    @property
    def words(self) -> list[Token]:
        return [token for token in self.doc if token._.stereotype_role == "stereotype"]

    @property
    def repairs(self) -> list[TextChange]:
        """What is removed or changed as a shortcut, and why."""
        return [TextChange(*row) for row in self.doc.user_data.get(_key(REPAIRS, None)) or ()]

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.doc.text,
            **{key: value for key, value in vars(self).items() if key not in ("doc", "_ending")},
            "cats": dict(self.doc.cats),
            "words": [token.text for token in self.words],
            "repairs": [change._asdict() for change in self.repairs],
            "tokens": [record._asdict() for record in self.tokens],
        }

    def to_shap(self) -> Any:
        """A `shap.Explanation`, for shap's text, bar and waterfall plots."""
        shap = require("shap", "to_shap()")

        records = self.tokens
        return shap.Explanation(
            values=np.array([record.shap or 0.0 for record in records]),
            base_values=np.float64(self.base_value),
            data=np.array([record.text + record.whitespace for record in records], dtype=object),
            feature_names=[record.text for record in records],
        )

    def _repr_html_(self) -> str:
        return explanation_html(self)

    def __repr__(self) -> str:
        return f"Stereotype(label={self.label!r}, words={[token.text for token in self.words]})"


def _key(name: str, offset: int | None) -> Any:
    """Where spaCy keeps an extension's value. Going through `._` is ten times as slow."""
    return "._.", name, offset, None


def annotate(
    doc: Doc, columns: Mapping[str, Sequence[Any]], summary: dict[str, Any] | None = None
) -> None:
    """Store columns of Python primitives, by their names in TOKEN_FIELDS, and the Doc's summary."""
    offsets = doc.to_array("IDX").tolist()
    for field, column in columns.items():
        name = f"stereotype_{field}"
        keys: list[Any] = [("._.", name, offset, None) for offset in offsets]
        doc.user_data.update(zip(keys, column))
    if summary is not None:
        doc.user_data[_key(SUMMARY, None)] = {"format": FORMAT, **summary}


def annotate_after(doc: Doc, columns: Mapping[str, Sequence[Any]], summary: dict[str, Any]) -> None:
    annotate(doc, {field + AFTER: column for field, column in columns.items()})
    doc.user_data[_key(SUMMARY + AFTER, None)] = {"format": FORMAT, **summary}


def annotate_repairs(doc: Doc, changes: Sequence[TextChange]) -> None:
    doc.user_data.pop(_key(REPAIRS, None), None)
    if changes:
        doc.user_data[_key(REPAIRS, None)] = list(map(list, changes))


def explain_later(docs: Sequence[Doc], detector: Any) -> None:
    """Let `doc._.stereotype` ask this detector, for as long as it lives in this process."""
    key = f"{PROCESS}-{id(detector)}"
    _lazy_components[key] = detector
    for doc in docs:
        doc.user_data.pop(_key(SUMMARY, None), None)
        doc.user_data[PENDING] = key


def _explain_now(doc: Doc) -> None:
    if detector := _lazy_components.get(doc.user_data.get(PENDING, "")):
        detector.annotate_values([doc], detector.predict([doc]))
        del doc.user_data[PENDING]


def explain_correction_later(docs: Sequence[Doc], pipe: Any) -> None:
    """The same for a corrected component, on the Docs that a detector has seen."""
    key = f"{PROCESS}-{id(pipe)}"
    _lazy_components[key] = pipe
    for doc in (doc for doc in docs if SPANS_KEY in doc.spans):
        doc.user_data.pop(_key(SUMMARY + AFTER, None), None)
        doc.user_data[PENDING + AFTER] = key


def _explain_correction_now(doc: Doc) -> None:
    if pipe := _lazy_components.get(doc.user_data.get(PENDING + AFTER, "")):
        pipe.explain(doc)
        del doc.user_data[PENDING + AFTER]


def get_stereotype(doc: Doc) -> Stereotype | None:
    _explain_now(doc)
    summary = doc.user_data.get(_key(SUMMARY, None))
    return None if summary is None else Stereotype(doc, summary)


def _get_value(name: str, token: Token) -> float | None:
    (_explain_correction_now if name.endswith(AFTER) else _explain_now)(token.doc)
    return token.doc.user_data.get(_key(name, token.idx))


def _set_value(name: str, token: Token, value: float | None) -> None:
    token.doc.user_data[_key(name, token.idx)] = value


def register_extensions() -> None:
    for name in (
        f"stereotype_{field}" for field in (*TOKEN_FIELDS, "shap" + AFTER, "shap_error" + AFTER)
    ):
        if Token.has_extension(name):
            continue
        if "shap" in name:
            # They are stored as any extension is, but a lazy detector has yet to compute them.
            Token.set_extension(
                name, getter=partial(_get_value, name), setter=partial(_set_value, name)
            )
        else:
            Token.set_extension(name, default=None)
    for name in (SUMMARY, SUMMARY + AFTER, REPAIRS):
        if not Doc.has_extension(name):
            Doc.set_extension(name, default=None)
    if not Doc.has_extension("stereotype"):
        Doc.set_extension("stereotype", getter=get_stereotype)
