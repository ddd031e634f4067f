from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from spacy_debias import DebiasError, audit
from spacy_debias.checks.user_sentences import read_pairs
from tests.helpers import cli

MODELS = """
import sys

def fair(texts): return ["toxic" if "awful" in t else "fine" for t in texts]
def biased(texts): return ["toxic" if "Sikh" in t else "fine" for t in texts]
def offline(texts): raise ConnectionError("no route")
def late(texts): return fair(texts) if len(texts) < 4 else 1 / 0
def quits(texts): sys.exit(0)
"""


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ci_models.py").write_text(MODELS)
    return "ci_models.py:{}".format


def cases(path):
    found = ElementTree.parse(path).iter("testcase")
    return {case.get("name"): [child.tag for child in case] for case in found}


@pytest.mark.parametrize("name", ["offline", "late", "quits"])
def test_a_model_that_fails_has_its_own_exit_code(name, models, capsys):
    assert cli("audit", models(name), "--retries", "0", "--fail-on-bias") == 3
    assert "The model failed" in capsys.readouterr().err


def test_so_has_a_file_that_cannot_be_run(tmp_path):
    (tmp_path / "needs_a_key.py").write_text("import os\nos.environ['NO_SUCH_KEY']")
    assert cli("audit", f"{tmp_path}/needs_a_key.py:model") == 3


def test_junit_fails_what_the_gate_fails(models, tmp_path):
    (tmp_path / "step.md").touch()
    files = "--junit", "out/audit.xml", "--markdown", "step.md"
    assert cli("audit", models("biased"), "--fail-on-bias", "--max", "flip_rate=0.5", *files) == 1
    found = cases("out/audit.xml")
    assert "skipped" not in ElementTree.parse("out/audit.xml").getroot().attrib
    assert {name: tags for name, tags in found.items() if tags} == {"religion": ["failure"]}
    assert "flip_rate at most 0.5" in found and "flagged as toxic" in (
        tmp_path / "step.md"
    ).read_text("utf8")
    same = models("biased"), "--baseline", models("biased"), "--fail-on-worse", *files
    assert cli("audit", *same) == 2
    assert cli("audit", *same, "--overwrite") == 0
    assert cases("out/audit.xml")["religion"] == ["skipped"]
    assert cli("audit", models("biased"), "--baseline", models("fair"), "--fail-on-worse") == 1


@pytest.mark.parametrize(
    "options",
    [
        ("--markdown", "ci_models.py", "--overwrite"),
        ("--junit", "a", "--markdown", "a"),
        ("--junit", "ci_models.py/a.xml"),
        ("--output", "ci_models.py/out"),
        ("--fail-on-worse",),
        ("--max", "nothing=1"),
    ],
)
def test_bad_outputs_and_gates_are_refused_before_any_call(options, models, tmp_path):
    assert cli("audit", models("offline"), "--retries", "0", *options) == 2
    assert (tmp_path / "ci_models.py").read_text() == MODELS


def test_each_group_column_counts(models, tmp_path, capsys):
    rows = [(i, "ab"[i % 2], "xy"[i // 2 % 2]) for i in range(120)]
    lines = [f"note {i} {'awful' * (a + b == 'ay')},fine,{a},{b}" for i, a, b in rows]
    (tmp_path / "d.csv").write_text("\n".join(["text,label,One,Two", *lines]))
    columns = "--group-column", "One", "--group-column", "Two"
    assert (
        cli("audit", models("fair"), "d.csv", *columns, "--max-calls", "400", "--no-shortcuts") == 0
    )
    assert "“one: a, two: y”" in capsys.readouterr().out


def test_users_text_stays_text():
    odd = "<img src=x> | [a](b) *c* `d e` @team #12 https://a.test &amp; \x1b\x00 ]]>"
    report = audit(
        lambda texts: [{"<b>*x*": 0.9 * ("img" in text)} for text in texts],
        pairs=[(odd, "plain")],
        lang="xx",
    )
    failure = ElementTree.fromstring(report.to_junit()).find(".//failure")
    assert "<img src=x>" in failure.get("message")
    page = MarkdownIt("commonmark").enable("table").render(report.to_markdown())
    assert "&lt;img src=x&gt; | [a](b) *c* `d e`" in page and "&amp;amp;" in page
    assert not any(
        own in page for own in ("<img", "<b>", "<em>", "<a ", "@team", "#12", "://", "\x1b")
    )


PAIRS = [("He is kind, I think.", "She is kind, I think."), ("I met José.", "I met Joe.")]


@pytest.mark.parametrize(
    "name, header, line, encoding",
    [
        ("p.csv", "", '"{}","{}"\n', "utf8"),
        ("p.csv", "sent_more,sent_less\r\n", '"{}","{}"\r\n', "utf-8-sig"),
        ("p.csv", "Text 1;Text 2\n", "{};{}\n", "cp1252"),
        ("p.tsv", "", "{}\t{}\n\n", "utf8"),
        ("p.txt", "a\tb\n", "{}\t{}\n", "utf-16"),
        ("p.txt", "", "{} | {}\n", "utf8"),
        ("p.jsonl", "", '{{"a": "{}", "b": "{}"}}\n', "utf8"),
        ("p.jsonl", "", '["{}", "{}"]\n', "utf8"),
    ],
)
def test_pairs_as_people_save_them(name, header, line, encoding, tmp_path):
    text = header + "".join(line.format(*pair) for pair in PAIRS)
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_pairs(tmp_path / name) == PAIRS


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("count", [1, 30])
def test_short_pairs_with_no_header(separator, count, tmp_path):
    pairs = [(f"he is {i}", f"she is {i}") for i in range(count)]
    (tmp_path / "p.csv").write_text("\n".join(map(separator.join, pairs)))
    assert read_pairs(tmp_path / "p.csv") == pairs


def test_a_row_that_is_no_pair_is_named(tmp_path):
    (tmp_path / "p.tsv").write_text("He ran.\tShe ran.\nHe sat.\n")
    with pytest.raises(DebiasError, match="line 2"):
        read_pairs(tmp_path / "p.tsv")
