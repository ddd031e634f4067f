"""Names of release 0.1 that have no twin today, in terms of today's. See old_paths.py."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import api
from .classifiers.loading import load_pipeline
from .data.columns import Columns
from .data.labels import read_cell
from .data.meanings import Meaning, interpret
from .data.reader import read_records
from .data.rows import read_rows
from .data.source import Layout, Reading, Row
from .data.splits import rows_of_split
from .jobs import auditing, reporting, serving
from .report.result import Report
from .runs.outputs import METRICS_FILE, REPORT_FILE, WORDS_FILE, save_report
from .training.parallel import Workers

Json = dict[str, Any]


@dataclass(frozen=True)
class TestData:
    path: Path
    layout: Layout
    terms: Sequence[str] = ()
    positive_label: str | None = None


def _saved(report: Report, folder: Path | None, *more: str) -> Json:
    if folder is not None:
        save_report(report, folder, (METRICS_FILE, REPORT_FILE, *more))
    return report.metrics


def audit(
    pipeline: str,
    data: TestData,
    textcat: str | None,
    overrides: Mapping[str, Any],
    output: Path | None,
) -> Json:
    options = vars(data.layout) | {
        key.rpartition(".")[2]: value for key, value in overrides.items()
    }
    report = api.audit(
        pipeline,
        data.path,
        terms=data.terms,
        positive_label=data.positive_label,
        textcat=textcat,
        **options,
    )
    return _saved(report, output, WORDS_FILE)


def evaluate(pipeline: str, data: TestData, output: Path | None) -> Json:
    records = rows_of_split(read_records(data.path, data.layout), "test")
    options: Any = {
        "terms": data.terms,
        "positive_label": data.positive_label,
        "settings": {"pipeline": pipeline},
    }
    return _saved(
        auditing.evaluate_pipeline(
            load_pipeline(pipeline), records, title=data.path.name, **options
        ),
        output,
    )


def predict(
    nlp: Any, texts: Iterable[str], textcat: str | None, explain: bool, n_process: int
) -> Iterator[Json]:
    return serving.predict(nlp, texts, textcat, explain, Workers(n_process))


def report_on(
    subject: Any, docs: Sequence[Any], folder: Path | None, quotable: Iterable[Any]
) -> Json:
    return _saved(reporting.make_report(subject, docs, quotable), folder)


@dataclass
class Source:
    path: Path
    encoding: str | None = None
    sheet: str | None = None
    known: Sequence[str] = ()

    def __iter__(self) -> Iterator[Row]:
        return read_rows(
            Reading(self.path, Layout(encoding=self.encoding, sheet=self.sheet), self.known)
        )


def read_cells(path: Path, encoding: str | None) -> Iterator[tuple[int, list[str]]]:
    for row in read_rows(Reading(path, Layout(encoding=encoding, header=False))):
        yield int(row.where.rpartition(" ")[2]), list(row.values.values())


def read_cats(row: Row, column: str) -> Meaning | None:
    cell = read_cell(row, column)
    return cell and interpret(row.where, {cell: row.where}, "none")[cell]


def column_names(rows: Sequence[Row]) -> list[str]:
    return list(Columns("", rows).values)


def named_column(path: Path, rows: Sequence[Row], name: str, option: str) -> str:
    return Columns(path, rows).named(name, option)[0]


def text_column(path: Path, rows: Sequence[Row], given: str | None) -> str:
    return Columns(path, rows).texts(given)[-1]


def label_column(path: Path, rows: Sequence[Row], given: str | None, taken: Sequence[Any]) -> str:
    columns = Columns(path, rows)
    return columns.only(columns.labels(given, taken), "label")
