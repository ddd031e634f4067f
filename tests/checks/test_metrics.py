from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import f1_score, roc_auc_score
from spacy.training import Example

from spacy_debias import DebiasError, rates
from spacy_debias.attribution.table import Category, CategoryReason, WordTable
from spacy_debias.checks import groups, quality
from spacy_debias.checks.assess import Assessment
from spacy_debias.checks.error_test import Comparison
from spacy_debias.checks.gate import Threshold, failures
from spacy_debias.checks.groups import ANY, Group, GroupSource
from spacy_debias.checks.metrics import Estimate, Where
from spacy_debias.checks.swap_test import ModelSwaps, SwapTest
from spacy_debias.correction.calibration import Calibration
from spacy_debias.correction.fusion import Effects
from spacy_debias.correction.search import search_sigma
from spacy_debias.report.facts import AttributionSettings, Tuning
from spacy_debias.report.result import Report
from spacy_debias.task import Task

NLP = spacy.blank("en")
BINARY, THREE = Task(("bad", "fine")), Task(("a", "b", "c"))
generators = st.integers(0, 2**31).map(np.random.default_rng)


@given(generators)
def test_macro_f1_and_auc_match_scikit_learn(rng):
    gold, scores = np.r_[0, 1, rng.integers(3, size=20)], rng.random((22, 3)).round(1)
    expected = f1_score(gold, scores.argmax(axis=1), average="macro")
    assert quality.macro_f1(THREE, np.eye(3)[gold], scores) == pytest.approx(expected)
    weights = rng.integers(1, 4, size=(1, 22))
    expected = roc_auc_score(gold == 0, scores[:, 0], sample_weight=weights[0])
    assert rates.auc(scores[:, 0], gold == 0, gold != 0, weights)[0] == pytest.approx(expected)


@given(
    st.lists(
        st.tuples(st.lists(st.sampled_from("uUvw"), min_size=1), st.integers(0, 2)), min_size=1
    )
)
def test_the_word_fairness_scorer_matches_scipy(texts):
    examples, counts = [], {}
    for words, label in texts:
        doc = NLP(" ".join(words))
        doc.cats = dict(zip(THREE.labels, np.eye(3)[label]))
        examples.append(Example(doc, doc))
        for word in set(map(str.lower, words)):
            counts.setdefault(word, np.zeros(3))[label] += 1
    expected = np.mean([jensenshannon(row, np.ones(3)) ** 2 for row in counts.values()])
    scorer = spacy.registry.get("scorers", "spacy_debias.word_fairness_scorer.v1")()
    assert scorer(examples)["word_fairness"] == pytest.approx(100 * expected, abs=1e-6)
    assert spacy.registry.get("scorers", "spacy_debias.macro_f1_scorer.v1")()(examples) == {
        "cats_macro_f": 1
    }


def test_the_smallest_best_sigma_wins():
    effects = Effects(np.array([[0, 0.52], [0, 3]]), np.array([0, 1.0]))
    assert search_sigma(BINARY, effects, np.eye(2))[:2] == (0.55, 1.0)


def compare(task, gold, models, members, source=GroupSource.TERMS):
    truths, nothing = np.eye(len(task.labels))[gold], np.zeros(0, int)
    named = {ANY if name == ANY else Group(name): inside for name, inside in members.items()}
    comparison = Comparison(
        task, truths, groups.Groups(source, named), task.focus(truths), (nothing, nothing)
    )
    return comparison.run(models)


@pytest.fixture
def world():
    """A baseline that marks a group down, a model that does not, and one that guesses."""
    rng = np.random.default_rng(0)
    bad, inside = rng.random(2000) < 0.3, rng.random(2000) < 0.3
    signal = 2 * bad + rng.normal(size=2000) - 1

    def scores(z):
        return BINARY.probabilities(np.stack([z, 0 * z], axis=1))

    models = {
        "baseline": scores(signal + 2 * inside),
        "debiased": scores(signal),
        "guess": scores(rng.normal(size=2000)),
    }
    members = {ANY: inside, "tiny": np.arange(2000) < 8}
    return bad, inside, models, compare(BINARY, 1 - bad, models, members)


def test_group_metrics_match_their_definitions(world):
    bad, inside, models, metrics = world
    score, found = models["baseline"][:, 0], metrics.measured("baseline")
    flagged = score >= np.sort(score[bad])[::-1][int(np.ceil(0.7 * bad.sum())) - 1]
    subsets = {"subgroup_auc": inside, "bpsn_auc": bad != inside, "bnsp_auc": bad == inside}
    expected = {
        name: roc_auc_score(bad[texts], score[texts]) for name, texts in subsets.items()
    } | {
        "false_positive_gap": flagged[~bad & inside].mean() - flagged[~bad & ~inside].mean(),
        "false_negative_gap": flagged[bad & ~inside].mean() - flagged[bad & inside].mean(),
        "worst_group_accuracy": (score < 0.5)[~bad & inside].mean(),
    }
    for name, value in expected.items():
        assert found[name].value == pytest.approx(value, abs=1e-5)
        assert found[name].low < value < found[name].high
    assert [row.too_small for row in metrics.groups] == [False, True]


def test_each_of_several_classes_is_judged():
    gold, inside = np.arange(300) % 3, np.arange(300) < 150
    scores = np.eye(3)[np.where(inside & (gold == 1), 2, gold)]
    errors = compare(THREE, gold, {"m": scores}, {"x": inside, "y": ~inside}, GroupSource.COLUMN)
    worst, gap = (errors.measured("m")[k] for k in ("worst_group_accuracy", "false_positive_gap"))
    assert worst.where == Where(Group("x"), answer="b")
    assert (gap.value, gap.where) == (0.5, Where(Group("x"), label="c"))
    shown = report_on(errors, None).to_dict()["models"]["m"]
    assert shown["worst_group_accuracy"]["where"] == "x, labelled b"
    assert shown["false_positive_gap"]["where"] == "x, for c"


def report_on(errors, model, *corrected, swaps=None):
    """With `model` as the corrected one, or as an audit of the first if that is None."""
    first = next(iter(errors.models))
    kept = {first: errors.models[first]} | ({"debiased": errors.models[model]} if model else {})
    untested = dict.fromkeys(kept, ModelSwaps(None, [], {}, {}, {}))
    findings = replace(errors, models=kept), SwapTest(swaps or untested, [], 0, 0, {})
    categories = [
        Category(name, 1, 1, share, 9, True, "", CategoryReason.LEANED_ON)
        for name, share in corrected
    ]
    return Report(
        "",
        Assessment(tuple(kept), 2000, BINARY.labels, ("bad",), findings),
        WordTable(BINARY, "evidence", [], categories, {}, True),
        AttributionSettings("sampling", None, None),
        {},
        tuning=Tuning(Calibration()) if model else None,
    )


def verdict(*arguments, **options):
    return report_on(*arguments, **options).verdict


def test_the_verdict_states_gains_costs_and_the_way_out(world):
    metrics = world[-1]
    assert verdict(metrics, "debiased", ("name", 0.5))[0].startswith("Bias went down")
    costly = " ".join(verdict(metrics, "guess", ("name", 0.01), ("politics", 0.2)))
    assert "Got worse: macro-F1" in costly
    assert costly.startswith("The corrected model is no better than guessing")
    assert "If politics is the task's own subject" in costly and "`subject`" in costly
    notes = " ".join(report_on(metrics, "guess").to_dict()["notes"])
    assert "your term list" in notes and "Too small to judge" in notes


def test_the_verdict_names_a_gap_that_shrank_but_changed_sign(world):
    bad, inside, models, metrics = world
    assert "Over-corrected" not in " ".join(verdict(metrics, "debiased", ("name", 0.5)))
    too_far = BINARY.probabilities(np.log(models["debiased"]) - np.outer(inside, [0.5, 0]))
    pair = {"baseline": models["baseline"], "debiased": too_far}
    lines = verdict(compare(BINARY, 1 - bad, pair, {ANY: inside}), "debiased", ("name", 0.5))
    assert lines[0] == "Bias went down, at a cost."
    (line,) = (line for line in lines if line.startswith("Over-corrected"))
    assert "false-positive gap 0." in line and "false-negative gap -0." in line


def test_the_verdict_says_when_no_bias_was_found(world):
    bad, inside, models, _ = world
    fair = dict.fromkeys(("baseline", "debiased"), models["debiased"])
    metrics = compare(BINARY, 1 - bad, fair, {ANY: inside, "some": inside})
    assert verdict(metrics, "debiased")[0] == "No word was corrected."
    assert verdict(metrics, None)[0] == "No bias was found."


def shifted(scores, by):
    return BINARY.probabilities(np.log(scores) + np.outer(by, [1, 0]))


def test_fewer_flips_do_not_excuse_a_wider_gap(world):
    bad, inside, models, _ = world
    pair = {"baseline": shifted(models["debiased"], 0.4 * inside), "debiased": models["baseline"]}
    metrics = compare(BINARY, 1 - bad, pair, {ANY: inside})
    change = {"flip_rate": Estimate(-0.3, -0.4, -0.2)}
    swaps = {
        name: ModelSwaps(None, [], {}, {"flip_rate": Estimate(value)}, change)
        for name, value in (("baseline", 0.3), ("debiased", 0.0))
    }
    headline, *rest = verdict(metrics, "debiased", ("name", 0.5), swaps=swaps)
    assert any(line.startswith("Improved") and "flip rate 30.0 to 0.0" in line for line in rest)
    assert "Bias went down" not in headline
    assert any(line.startswith("Got worse") and "false-positive gap" in line for line in rest)


@pytest.mark.parametrize(
    "interval, fairer, expected",
    [
        ((0.05, 0.15), False, "The correction made error rates less even between groups."),
        ((-0.05, 0.25), False, "The correction may have made error rates less even"),
        ((0.05, 0.15), True, "The result is mixed: one kind of bias went down, and another went"),
        ((-0.05, 0.25), True, "One kind of bias went down. Another may have gone up"),
    ],
)
def test_the_headline_is_only_as_sure_of_a_wider_gap_as_its_interval(
    world, monkeypatch, interval, fairer, expected
):
    gaps = {
        "baseline": {"false_positive_gap": Estimate(0.1), "false_negative_gap": Estimate(0.2)},
        "debiased": {
            "false_positive_gap": Estimate(0.2),
            "false_negative_gap": Estimate(0.2 - 0.1 * fairer),
        },
    }
    changes = {"false_positive_gap": Estimate(0.1, *interval)}
    changes |= {"false_negative_gap": Estimate(-0.1, -0.15, -0.05)} if fairer else {}
    measured = Assessment.measured
    monkeypatch.setattr(Assessment, "measured", lambda own, name: measured(own, name) | gaps[name])
    monkeypatch.setattr(Assessment, "changed", lambda own, name: changes)
    assert verdict(world[-1], "debiased", ("name", 0.5))[0].startswith(expected)


def test_a_moved_threshold_is_not_called_a_gain(world):
    bad, inside, models, _ = world
    pair = {
        "baseline": shifted(models["debiased"], np.full(2000, -2)),
        "debiased": models["debiased"],
    }
    lines = verdict(compare(BINARY, 1 - bad, pair, {ANY: inside}), "debiased", ("name", 0.5))
    titles = [line.split(":")[0] for line in lines if "macro-F1" in line]
    assert titles == ["Higher only because the threshold moved"]


def test_terms_match_whole_tokens_in_any_case():
    docs = list(NLP.pipe(["New  Yorker", "in NEW YORK", "catalogue", "a Cat"]))
    found = groups.from_terms(NLP.make_doc, docs, ["new york", "cat"])
    assert found.members[ANY].tolist() == [False, True, False, True]


def test_thresholds():
    measured = {"auc": Estimate(0.8), "false_positive_gap": Estimate(-0.2)}
    found = SimpleNamespace(measured=lambda model: measured, partial_metrics=())
    assert not failures(found, "model", [Threshold.parse("auc=0.8", True)])
    limits = [Threshold.parse(text, False) for text in ("false-positive-gap=0.1", "flip_rate=1")]
    assert [failure.size for failure in failures(found, "model", limits)] == [0.2, None]
    with pytest.raises(DebiasError, match="from 0 to 1"):
        Threshold.parse("macro_f1=80", True)
