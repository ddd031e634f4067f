"""Runs the manual's own snippets, page by page, in a folder with the files that they name."""

import csv
import re
import shlex
import shutil

import pytest
from spacy.tokens import DocBin

from spacy_debias.pipeline.debiased import make_debiased_textcat
from spacy_debias.pipeline.detector import make_stereotype_detector
from tests.helpers import DEMO, QUICK, ROOT, TINY_BERT, cli, examples, spacy_cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Installation, the project and the benchmarks are too slow to repeat here.
NOT_RUN = ("make ", "pip ", "spacy project ", "python -m benchmarks", "dask ")


def snippets(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf8"), re.MULTILINE | re.DOTALL)


def run_line(line):
    program, *arguments = shlex.split(line, comments=True)
    if program == "spacy-debias":
        shorter = [] if arguments[0] != "fit" else QUICK[: 4 if "--base" in arguments else None]
        shorter += ["--encoder", TINY_BERT] * ("hybrid" in arguments)
        shorter += ["--max-calls", 300] * (arguments[0] == "audit" and "hf:" in arguments[1])
        assert cli(*arguments, *shorter) == 0, line
    else:
        shorter = ["--training.max_steps", "20"] * ("train" in arguments)
        assert [program, *arguments[:2]] == ["python", "-m", "spacy"]
        spacy_cli(*arguments[2:], *shorter)


JOBS = ("audit", "correct", "data", "languages", "pipeline", "serving", "training", "tuning")


@pytest.mark.parametrize("name", ["README.md", *(f"docs/{job}.md" for job in JOBS)])
@pytest.mark.slow
def test_snippets_run(name, baseline, fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with open("tickets.csv", "w", newline="", encoding="utf8") as file:
        rows = [
            (record.text, *record.positives) for record in DEMO["train"][:150] + DEMO["test"][:150]
        ]
        csv.writer(file).writerows([("text", "label"), *rows])
    for split in ("train", "dev"):
        DocBin(docs=[eg.reference for eg in examples(baseline, split, 100)]).to_disk(
            f"{split}.spacy"
        )
    baseline.to_disk("my_pipeline")
    shutil.copytree(ROOT / "configs", "configs")
    if name != "README.md":
        shutil.copytree(fitted, "out")
    scope = {"__name__": "__main__"}
    assert snippets(ROOT / name)
    for kind, code in snippets(ROOT / name):
        if kind == "python":
            exec(code, scope)
        elif kind == "toml":
            (tmp_path / "categories.toml").write_text(code)
        else:
            for line in code.splitlines():
                if not line.startswith(NOT_RUN):
                    run_line(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https://)([^)#]+)", page.read_text("utf8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_lists_every_setting():
    reference = (ROOT / "docs" / "reference.md").read_text("utf8")
    settings = {*make_debiased_textcat.__annotations__, *make_stereotype_detector.__annotations__}
    assert {s for s in settings if f"| `{s}` |" not in reference} == {
        "nlp",
        "name",
        "scorer",
        "return",
    }
