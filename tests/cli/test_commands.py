import json
import shutil
import subprocess
import sys
import zipfile

import pytest
import spacy
import srsly
from weasel.cli.run import project_run

from spacy_debias.about import __version__
from tests.helpers import DEMO, QUICK, ROOT, cli

pytestmark = pytest.mark.slow


def test_it_prints_its_version(capsys):
    assert cli("--version") == 0 and capsys.readouterr().out == f"spacy-debias {__version__}\n"


def test_audit_gates_a_release(fitted, files, tmp_path, capsys):
    gate = [files / "test.jsonl", "--group-column", "group", "--min", "worst_group_accuracy=0.6"]
    assert cli("audit", fitted / "baseline", *gate, "--no-shortcuts", "--output", tmp_path) == 1
    printed = capsys.readouterr().out
    assert "signs of bias" in printed and "FAILED: worst_group_accuracy" in printed
    assert {path.name for path in tmp_path.iterdir()} == {
        "metrics.json",
        "report.html",
        "words.csv",
    }
    assert cli("audit", fitted / "debiased", *gate, "--max", "flip_rate=0.02", "--budget", 16) == 0


def test_evaluate_agrees_with_fit_and_takes_a_term_list(fitted, files, tmp_path):
    assert cli("evaluate", fitted, files / "test.jsonl", "--output", tmp_path) == 0
    found, expected = (srsly.read_json(f / "metrics.json")["models"] for f in (tmp_path, fitted))
    assert found == expected
    (tmp_path / "terms.txt").write_text("Emily\nomar\n")
    assert (
        cli(
            "evaluate",
            fitted,
            files / "test.jsonl",
            "-o",
            tmp_path,
            "--terms",
            tmp_path / "terms.txt",
            "--overwrite",
        )
        == 0
    )
    metrics = srsly.read_json(tmp_path / "metrics.json")
    assert [row["group"] for row in metrics["groups"]] == ["any mention", "emily", "omar"]
    assert cli("evaluate", fitted / "baseline", files / "test.jsonl") == 2


@pytest.mark.parametrize("options", [[], ["--explain"], ["--n-process", 2]])
def test_predict_gives_the_pipelines_scores(fitted, files, capsys, options):
    assert cli("predict", fitted, files / "dev.jsonl", *options) == 0
    rows = list(map(json.loads, capsys.readouterr().out.splitlines()))
    docs = spacy.load(fitted / "debiased").pipe(record.text for record in DEMO["dev"][:150])
    assert [row["cats"] for row in rows] == [doc.cats for doc in docs]
    assert ("stereotype" in rows[0]) == ("--explain" in options)


def test_a_failed_predict_leaves_no_partial_file(fitted, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "fine"}\n' * 1500 + "{broken\n")
    assert cli("predict", fitted, tmp_path / "in.jsonl", "--output", tmp_path / "out.jsonl") == 2
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_explain_in_the_terminal_and_as_a_page(fitted, tmp_path, capsys):
    text = "Emily [bold]was[/] <script>great</script>"
    assert cli("explain", fitted / "baseline", text + "\x1b[2J") == 0
    printed = capsys.readouterr().out
    assert text in printed and "\x1b" not in printed
    assert (
        cli("explain", fitted, text, "--textcat", "textcat", "--html", tmp_path / "page.html") == 0
    )
    page = (tmp_path / "page.html").read_text("utf8")
    assert spacy.load(fitted / "debiased")(text)._.stereotype._repr_html_() in page
    assert "<script" not in page


def test_the_project_runs_all(tmp_path, monkeypatch, capsys, few_swaps):
    """spaCy reads the project and checks its files. The commands run here, not in new processes."""

    def run_command(command, **options):
        assert command[:3] == [sys.executable, "-m", "spacy_debias"]
        assert cli(*command[3:]) == 0

    shutil.copy(ROOT / "project.yml", tmp_path)
    (tmp_path / "spacy_debias").symlink_to(ROOT / "spacy_debias")
    monkeypatch.setattr("weasel.cli.run.run_command", run_command)
    options = [*QUICK, "--set", "training.max_steps=60"]
    project_run(tmp_path, "all", overrides={"vars.options": " ".join(options)})
    printed = capsys.readouterr().out
    assert "the synthetic demo reviews" in printed
    assert ["baseline", "paper", "invariant"] in [line.split() for line in printed.splitlines()]


def test_the_wheels_install_and_load_by_name(fitted, tmp_path, monkeypatch):
    # Each build installs setuptools afresh. pip reads "0" here as "do not compile".
    monkeypatch.setenv("PIP_COMPILE", "0")
    # The installed copy has no compiled loops yet, and one text does not repay optimising them.
    monkeypatch.setenv("NUMBA_OPT", "0")
    assert cli("package", fitted, "--output", tmp_path, "--name", "tone") == 0
    (plugin,), (pipeline,) = tmp_path.glob("spacy_debias-*.whl"), tmp_path.glob("en_tone-*.whl")
    with zipfile.ZipFile(pipeline) as wheel:
        assert b"Requires-Dist: spacy-debias" in wheel.read("en_tone-1.0.0.dist-info/METADATA")
        notices = [name for name in wheel.namelist() if name.endswith(("NOTICE", "_SOURCES"))]
        assert any("dist-info" in name for name in notices) and len(notices) > 2
        assert all(b"Princeton University" in wheel.read(name) for name in notices)
        # Nothing else of the run is packed, such as its corpus, which holds the texts.
        packed = {name.rpartition("/")[2] for name in wheel.namelist() if "dist-info" not in name}
        saved = {file.name for file in (fitted / "debiased").rglob("*") if file.is_file()}
        assert packed - saved == {"__init__.py", "README.md", "LICENSES_SOURCES"}
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--no-index",
        "--target",
        tmp_path / "site",
    ]
    subprocess.run([*install, plugin, pipeline], check=True)
    script = (
        "import json, spacy; cats = spacy.load('en_tone')('Emily was great').cats;"
        "from spacy_debias.jobs.training.configs import CONFIGS; "
        "print(json.dumps([cats, str(CONFIGS)]))"
    )
    cats, configs = json.loads(
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "site")
    )
    assert cats == pytest.approx(spacy.load(fitted / "debiased")("Emily was great").cats, abs=1e-6)
    assert (tmp_path / "site/spacy_debias/configs/textcnn.cfg").exists() and "site" in configs


def test_sweep_chooses_a_proportion_on_dev(fitted, capsys):
    assert cli("sweep", fitted, "--proportions", "0.05,1") == 0
    _, *rows, advice = capsys.readouterr().out.splitlines()
    best = max(map(str.split, rows), key=lambda row: float(row[2]))
    assert len(rows) == 2 and advice.endswith(f"proportion={best[0]}")


def test_explain_shows_the_shipped_decision(fitted):
    from spacy_debias.jobs.predict import explain

    nlp, text = spacy.load(fitted / "debiased"), "Jessica said the soup was lovely"
    shipped, before = (explain(nlp, [text], name)[0] for name in (None, "textcat"))
    assert shipped.cats_before == pytest.approx(nlp(text).cats, abs=1e-4)
    assert before.cats_before == pytest.approx(nlp(text)._.stereotype.cats_before)
    assert abs(shipped.tokens[0].shap) < abs(before.tokens[0].shap)


def test_predict_batches_by_size_and_streams(fitted):
    from spacy_debias.jobs.predict import _predict
    from spacy_debias.workers import Workers

    read = []
    texts = (read.append(i) or "the soup was great " * 6000 for i in range(1000))
    assert (
        next(_predict(spacy.load(fitted / "debiased"), texts, None, False, Workers()))["label"]
        == "positive"
    )
    assert read == [0]


def test_predict_frees_new_words_and_keeps_its_scores(fitted, monkeypatch):
    from spacy_debias.jobs import predict as serving

    texts = [f"Emily said zq{i} was a Korean x{i}y, and great" for i in range(700)]
    expected = [doc.cats for doc in spacy.load(fitted / "debiased").pipe(texts)]
    monkeypatch.setattr(serving, "KEPT_WORDS", 0)
    nlp = spacy.load(fitted / "debiased")
    assert [row["cats"] for row in serving.predict(nlp, texts)] == expected
    assert "zq699" not in nlp.vocab.strings
