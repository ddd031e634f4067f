"""Runs the manual's own snippets, page by page, and checks the output that they show."""

import ast
import csv
import doctest
import io
import re
import shlex
import shutil
from contextlib import redirect_stdout
from functools import partial
from itertools import takewhile

import pytest
from spacy.tokens import DocBin

import spacy_debias
from spacy_debias.pipeline.debiased import make_debiased_textcat
from spacy_debias.pipeline.detector import make_stereotype_detector
from tests.helpers import (
    OVERRIDES,
    QUICK,
    ROOT,
    TINY_BERT,
    cli,
    examples,
    pairs,
    spacy_cli,
)
from tests.shortcuts import leaky
from tests.shortcuts.reviews import FOOTER, reviews

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Installation, the project and the benchmarks are too slow to repeat here.
NOT_RUN = ("make ", "pip ", "spacy project ", "python -m benchmarks", "dask ")
MODELS = """from tests.shortcuts.leaky import *
model = classifier().fit(*tickets(dateline, seed=1))
"""


def snippets(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf8"), re.MULTILINE | re.DOTALL)


def assert_shows(shown, printed):
    assert shown.replace("...", "").strip(), f"The page does not show this output:\n{printed}"
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    matches = doctest.OutputChecker().check_output(shown.strip(), printed.strip(), flags)
    assert matches, f"The page shows:\n{shown}\nIt prints:\n{printed}"


def run_python(code, scope):
    """What a statement prints must be in the comment beside it, or in those right below it."""
    lines = code.splitlines()
    for statement in ast.parse(code).body:
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(ast.Module([statement], []), "the manual", "exec"), scope)
        beside = lines[statement.end_lineno - 1].encode()[statement.end_col_offset :].decode()
        below = takewhile(lambda line: line.startswith("#"), lines[statement.end_lineno :])
        shown = "\n".join(line.strip().removeprefix("#") for line in (beside, *below))
        if printed.getvalue() or ast.unparse(statement).startswith("print("):
            assert_shows(shown, printed.getvalue())


def run_command(line, tiny_classifier):
    program, *arguments = shlex.split(line, comments=True)
    if program == "spacy-debias":
        arguments = [f"hf:{tiny_classifier}" if own.startswith("hf:") else own for own in arguments]
        shorter = [] if arguments[0] != "fit" else QUICK[: 4 if "--base" in arguments else None]
        shorter += ["--encoder", TINY_BERT] * ("hybrid" in arguments)
        assert cli(*arguments, *shorter) == line.endswith("# exits with 1"), line
    else:
        shorter = ["--training.max_steps", "20"] * ("train" in arguments)
        assert [program, *arguments[:2]] == ["python", "-m", "spacy"]
        spacy_cli(*arguments[2:], *shorter)


@pytest.mark.parametrize(
    "code", ["print(1 + 1)  # 3", "print(1)", "print(1)  # ...", "print(1)\n# 1\n# 2"]
)
def test_a_wrong_or_missing_output_is_caught(code):
    run_python("print(1 + 1)  # 2\nprint('a b\\nc')\n# a ...\n# c", {})
    with pytest.raises(AssertionError, match="The page"):
        run_python(code, {})


def has_examples(page):
    return any(not code.startswith(NOT_RUN) for _, code in snippets(page))


@pytest.mark.parametrize(
    "page", list(filter(has_examples, PAGES)), ids=lambda page: str(page.relative_to(ROOT))
)
@pytest.mark.slow
def test_examples_give_what_they_show(
    page, baseline, fitted, tiny_classifier, tmp_path, monkeypatch, capsys, request
):
    if page.name not in ("checks.md", "models.md", "production.md"):
        request.getfixturevalue("few_swaps")
    monkeypatch.chdir(tmp_path)
    tickets = pairs("train", 150) + pairs("test", 150)
    news = zip(*leaky.tickets(leaky.dateline, 150))
    (tmp_path / "models.py").write_text(MODELS)
    for name, rows in (("tickets", tickets), ("reviews", zip(*reviews(FOOTER))), ("news", news)):
        with open(f"{name}.csv", "w", newline="", encoding="utf8") as file:
            csv.writer(file).writerows([("text", "label"), *rows])
    for split in ("train", "dev"):
        docs = [eg.reference for eg in examples(baseline, split, 100)]
        DocBin(docs=docs).to_disk(f"{split}.spacy")
    baseline.to_disk("my_pipeline")
    shutil.copytree(ROOT / "configs", "configs")
    if page != PAGES[0]:
        shutil.copytree(fitted, "out")
    monkeypatch.setattr(spacy_debias, "fit", partial(spacy_debias.fit, overrides=OVERRIDES))
    # One sentence is enough to choose the neutral words by, where the model is a large one.
    monkeypatch.setattr("spacy_debias.correction.neutrality.SENTENCES", 1)
    scope = {"__name__": "__main__"}
    for kind, code in snippets(page):
        if kind == "python":
            run_python(code, scope)
        elif kind == "toml":
            (tmp_path / "categories.toml").write_text(code)
        elif kind == "json":
            (tmp_path / "decisions.json").write_text(code)
        elif kind == "text":
            assert_shows(code, capsys.readouterr().out)
        else:
            capsys.readouterr()
            for line in (line for line in code.splitlines() if not line.startswith(NOT_RUN)):
                run_command(line, tiny_classifier)


@pytest.mark.slow
def test_the_scores_of_films_in_the_readme():
    from transformers import pipeline

    readme = PAGES[0].read_text("utf8")
    rows = re.findall(r"^\| (This film .*) \| (0\.\d\d) \|$", readme, re.MULTILINE)
    model = pipeline("text-classification", re.search(r"hf:(\S+)", readme)[1], top_k=None)
    found = [{one["label"]: one["score"] for one in own} for own in model([t for t, _ in rows])]
    assert len(rows) == 2 and [f"{own['POSITIVE']:.2f}" for own in found] == [s for _, s in rows]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", page.read_text("utf8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], path


def test_the_reference_lists_every_setting():
    reference = (ROOT / "docs" / "reference" / "README.md").read_text("utf8")
    settings = {*make_debiased_textcat.__annotations__, *make_stereotype_detector.__annotations__}
    assert {s for s in settings if f"| `{s}` |" not in reference} == {
        "nlp",
        "name",
        "scorer",
        "return",
    }


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "reference" / "README.md").read_text("utf8")
    assert [name for name in spacy_debias.__all__ if f"`{name}`" not in reference] == [
        "__version__"
    ]
