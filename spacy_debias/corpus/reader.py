"""The one reader behind every command."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ..errors import DebiasError
from ..progress import logger
from . import columns
from .labels import label_name, read_cats
from .records import Record
from .rows import Row, Source, column_key, is_blank

# spaCy's own limit.
MAX_TEXT_LENGTH = 1_000_000
MAX_LABELS = 1000
SAMPLE_ROWS = 1000
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(frozen=True)
class Layout:
    """What the user said about a file. Whatever is None is worked out from the file."""

    text_column: str | None = None
    label_column: str | None = None
    group_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def source(self, path: Path) -> Source:
        given = [column_key(name) for name in (self.text_column, self.label_column) if name]
        return Source(path, self.encoding, self.sheet, {*columns.KNOWN_NAMES, *given})


def read_texts(path: Path, layout: Layout) -> Iterator[str]:
    """Stream a file's texts. A blank text is kept, so that results line up with the rows."""
    source = layout.source(path)
    sample, rows = _peek(source)
    column = columns.text_column(path, sample, layout.text_column)
    logger.info("%s: text from %r.", path, column)

    def texts() -> Iterator[str]:
        yield from (_text(row, column) for row in rows)
        _report_skipped(source)

    return texts()


def read_records(path: Path, layout: Layout, needs_groups: bool = True) -> list[Record]:
    source = layout.source(path)
    source.check_size()
    sample, rows = _peek(source)
    names = columns.column_names(sample)
    text = columns.text_column(path, sample, layout.text_column)
    group = layout.group_column and column_key(layout.group_column)
    if group and needs_groups:
        columns.named_column(path, sample, group, "--group-column")
    label = columns.label_column(path, sample, layout.label_column, [text, group])
    if label == text:
        raise DebiasError(f"{path}: the column {text!r} cannot be both the text and the label.")
    records: list[Record] = []
    labels: set[str] = set()
    first_skipped: dict[str, str] = {}
    for row in rows:
        content, cats = _text(row, text), read_cats(row, label)
        if cats is None or not content:
            cause = "no label" if content else "no text"
            first = first_skipped.setdefault(cause, row.where.rpartition(", ")[2])
            source.skipped[f"{cause}, first at {first}"] += 1
            continue
        labels.update(cats[0])
        if len(labels) > MAX_LABELS:
            raise DebiasError(
                f"{row.where}: the column {label!r} has more than {MAX_LABELS} labels, which is "
                "the limit. Check --label-column, or merge rare labels."
            )
        member = (
            None if not group or is_blank(row.values.get(group)) else label_name(row.values[group])
        )
        split = _split(row) if columns.SPLIT_NAME in names else None
        records.append(Record(content, *cats, group=member, split=split, where=row.where))
    logger.info("%s: %d rows, text from %r, labels from %r.", path, len(records), text, label)
    _report_skipped(source)
    if not records:
        raise DebiasError(
            f"{path} has no row with both a text in {text!r} and a label in {label!r}."
        )
    if label not in columns.KNOWN_NAMES and label_name(label) in map(str.casefold, labels):
        raise DebiasError(f"{path} seems to have no header. Add a first row such as: text,label")
    return records


def _peek(source: Source) -> tuple[list[Row], Iterator[Row]]:
    rows = iter(source)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise DebiasError(f"{source.path} has no rows. It needs a header and a row per text.")
    return sample, chain(sample, rows)


def _text(row: Row, column: str) -> str:
    value = row.values.get(column)
    if isinstance(value, list | dict | bytes):
        raise DebiasError(f"{row.where}: {column!r} holds a {type(value).__name__}, not a text.")
    return "" if is_blank(value) else clean_text(str(value), row.where)


def clean_text(text: str, where: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ").strip()
    if len(text) > MAX_TEXT_LENGTH:
        raise DebiasError(
            f"{where}: the text has {len(text):,} characters, and the limit is "
            f"{MAX_TEXT_LENGTH:,}. Shorten or split it."
        )
    # Half an emoji, as left by a program that cut the text short, cannot be encoded.
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def _split(row: Row) -> str | None:
    value = row.values.get(columns.SPLIT_NAME)
    if is_blank(value):
        return None
    if column_key(value) not in SPLIT_NAMES:
        raise DebiasError(
            f"{row.where}: the split is {value!r}. Use train, dev or test, or rename the column."
        )
    return SPLIT_NAMES[column_key(value)]


def _report_skipped(source: Source) -> None:
    for cause, count in (+source.skipped).items():
        logger.warning("%s: skipped %d row(s): %s.", source.path, count, cause)
