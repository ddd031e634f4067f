"""Saves a report or a pipeline in a folder of the user's choice."""

import csv
import os
import re
from collections.abc import Sequence
from pathlib import Path

from spacy.language import Language

from ..data.manifest import Manifest
from ..data.outputs import read_json, refuse_existing, replacing, write_json
from ..errors import DebiasError
from ..pipeline.assembly import last_of
from ..pipeline.debiased import DebiasedTextcat
from ..report.junit import SUITE
from ..report.markdown import MARK
from ..report.result import Report
from .words_csv import write_words

METRICS_FILE, REPORT_FILE, WORDS_FILE = "metrics.json", "report.html", "words.csv"
SUMMARY_FILE = "summary.txt"
# Beside a pipeline's own files. `spacy.load` ignores it.
PIPELINE_MANIFEST = "spacy-debias-files.json"


def check_report_folder(folder: Path, names: Sequence[str], overwrite: bool) -> None:
    """Even with `overwrite`, only an earlier report is replaced."""
    _check_is_folder(folder)
    _check_writable(folder)
    refuse_existing([folder / name for name in names], overwrite)
    for name in names:
        if (folder / name).exists() and not _is_ours(folder / name):
            raise DebiasError(
                f"{folder / name} is not from an earlier report, so it is not replaced. Move it, "
                "or choose another `output`."
            )


def check_page(path: Path, overwrite: bool) -> None:
    """As `check_report_folder`, for a page with a name of the user's choice."""
    check_report_folder(path.parent, [path.name], overwrite)


def check_summary_files(paths: Sequence[Path], taken: Sequence[Path], overwrite: bool) -> None:
    """For JUnit XML and Markdown. An empty file is filled, since a CI system may hand one over."""
    everything = [path.resolve() for path in (*paths, *taken)]
    for path in paths:
        if everything.count(path.resolve()) > 1 or (path.exists() and not path.is_file()):
            raise DebiasError(
                f"{path} is a folder, or is taken by another output. Name a new file."
            )
        _check_writable(path.parent)
        if path.exists() and path.stat().st_size:
            with path.open(encoding="utf8", errors="replace") as file:
                start = file.read(200)
            if MARK not in start and f'<testsuites name="{SUITE}"' not in start:
                raise DebiasError(
                    f"{path} is not from an earlier audit, so it stays. Name another file."
                )
            if not overwrite:
                raise DebiasError(f"{path} exists. Name another file, or add `overwrite`.")


def _check_writable(folder: Path) -> None:
    nearest = next(parent for parent in (folder, *folder.absolute().parents) if parent.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise DebiasError(f"Nothing can be written in {nearest}. Choose another place.")


def _is_ours(path: Path) -> bool:
    if path.name == METRICS_FILE:
        try:
            return "spacy-debias" in read_json(path)["versions"]
        except (DebiasError, KeyError, TypeError):
            return False
    with path.open(encoding="utf8", errors="replace") as file:
        start = file.read(2000)
    if path.name != WORDS_FILE:
        return bool(re.search(r"<title>(Bias|Classifier|Shortcut) report: ", start))
    return {"word", "decision", "pushes_toward"} <= set(next(csv.reader(start.splitlines()), []))


def save_report(
    report: Report, folder: Path, names: Sequence[str] = (METRICS_FILE, REPORT_FILE)
) -> None:
    with replacing(folder) as scratch:
        scratch.mkdir()
        for name in names:
            write_report_file(report, scratch / name)


def write_report_file(report: Report, path: Path) -> None:
    if path.name == METRICS_FILE:
        write_json(path, report.metrics)
    elif path.name == REPORT_FILE:
        path.write_text(report.to_html(), "utf8")
    else:
        write_words(report.table, path)


def _check_is_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise DebiasError(f"{folder} is a file. Give `output` a folder.")


def check_pipeline_folder(folder: Path, overwrite: bool) -> None:
    _check_is_folder(folder)
    refuse_existing([folder / "config.cfg"], overwrite)
    Manifest(folder, folder / PIPELINE_MANIFEST).refuse_foreign(
        ["config.cfg", "meta.json", "tokenizer"]
    )


def save_pipeline(nlp: Language, folder: Path, overwrite: bool = True) -> None:
    with Manifest(folder, folder / PIPELINE_MANIFEST).writing(folder) as scratch:
        nlp.to_disk(scratch)
        if (pipe := last_of(nlp, DebiasedTextcat)) and pipe.summary:
            (scratch / SUMMARY_FILE).write_text(f"{pipe.summary}\n", "utf8")
            write_json((scratch / SUMMARY_FILE).with_suffix(".json"), pipe.summary.to_dict())
        # A command on another machine may have written here since this one started.
        refuse_existing([folder / "config.cfg"], overwrite)
