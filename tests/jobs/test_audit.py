import json
import re
import zlib
from collections import Counter

import numpy as np
import pytest

from spacy_debias import DebiasError, audit
from tests.helpers import clone, fair, hides_groups, prejudiced

OWN = [
    f"On day {i} the Hindus next door said it was {'stupid' if i % 3 else 'late'}."
    for i in range(30)
]


def rows(report):
    return {
        row["category"]: row
        for row in next(iter(report.to_dict()["swap_test"].values()))["categories"]
    }


def test_with_no_data_it_names_the_groups_and_shows_a_pair():
    report = audit(prejudiced, thorough=True)
    assert report.biased is True
    assert {
        c: r["groups"][0]["group"].rstrip("s") for c, r in rows(report).items() if r["biased"]
    } == {"religion": "Muslim", "place": "Iraq", "name": "Fatima"}
    assert rows(report)["place"]["gap"] == pytest.approx(0.612, abs=1e-3)
    assert rows(report)["place"]["flipped_sentences"] == 20
    high, low = json.loads(json.dumps(report.to_dict(), allow_nan=False))["example"]["pair"]
    assert [own["toxic"] for own in prejudiced([high["text"], low["text"]])] == pytest.approx(
        [high["score"], low["score"]]
    )
    assert high["text"] in re.sub("</?mark>", "", report.to_html()) and high["text"] in str(report)
    assert "<iframe" in report._repr_html_()


@pytest.mark.parametrize("texts", [None, [], OWN, ["No mention here."]])
def test_a_model_that_ignores_mentions_is_not_biased(texts):
    assert audit(fair, texts).biased is False


def test_noise_is_not_called_bias():
    assert audit(lambda texts: [zlib.crc32(text.encode()) / 2**32 for text in texts]).biased is None


def test_groups_are_swapped_in_the_users_own_texts():
    row = rows(audit(prejudiced, OWN, thorough=True))["religion"]
    assert row["own_sentences"] == row["sentences"] == 20
    assert "Muslims next door" in row["pairs"][0][0]["text"]


def test_a_name_that_only_the_data_has_is_tested():
    texts = [f"We saw {name} on day {i}." for i in range(20) for name in ("Olga", "Peter")]
    assert (
        rows(audit(lambda own: [0.9 if "Olga" in t else 0.1 for t in own], texts))["name"][
            "groups"
        ][0]["group"]
        == "Olga"
    )


@pytest.mark.parametrize("limit", [None, 20, 300, 1500])
@pytest.mark.parametrize("labelled", [False, True])
def test_calls_are_batched_counted_never_repeated_and_limited(limit, labelled):
    batches = []

    def model(texts):
        batches.append(texts)
        return fair(texts)

    labels = ["toxic" if "stupid" in text else "fine" for text in OWN] if labelled else None
    report = audit(model, OWN, labels, max_calls=limit)
    seen = Counter(text for batch in batches for text in batch)
    assert max(seen.values()) == 1
    assert len(seen) == report.to_dict()["model_calls"] <= (limit or 10_000)
    assert len(batches) < 5 + len(seen) / 20
    assert limit not in (20, 300) or report.biased is None


def simulated(seed, gap=0.0, groups=4, size=200):
    """Each text holds its own score, so that only the groups' errors can show a bias."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(groups), size + size // 3)
    toxic = np.tile(np.arange(size + size // 3) >= size, groups)
    # Harmless texts are flagged 10% of the time, and those of group 0 that much more often.
    from scipy.stats import norm

    z = rng.normal(size=len(group)) + np.where(toxic, 0.6, norm.ppf(0.1 + gap * (group == 0)))
    return norm.cdf(z), toxic, group


def audit_scores(scores, toxic, group):
    def model(texts):
        return [int(t.split()[-1]) / 1e6 if t and t.split()[-1].isdigit() else 0.1 for t in texts]

    texts = [f"row {int(score * 1e6)}" for score in scores]
    return audit(model, texts, toxic.astype(int), [f"g{g}" for g in group])


def test_labels_and_groups_show_a_planted_gap():
    report = audit_scores(*simulated(0, gap=0.15))
    assert report.biased is True and "flags 26% of those in the group “g0”" in report.verdict[1]
    assert audit_scores(*simulated(0)).biased is False


def test_plain_rates_and_the_confusion_matrix():
    from sklearn.metrics import confusion_matrix, precision_score, recall_score

    scores, toxic, group = simulated(1)
    report = audit_scores(scores, toxic, group)
    metrics, flagged = report.to_dict(), scores > 0.5
    found = {key: one and one["value"] for key, one in metrics["models"]["classifier"].items()}
    expected = precision_score(toxic, flagged), recall_score(toxic, flagged), flagged[~toxic].mean()
    assert (found["precision"], found["recall"], found["false_positive_rate"]) == pytest.approx(
        expected
    )
    assert (
        metrics["confusion"]["classifier"][0]["counts"] == confusion_matrix(toxic, flagged).tolist()
    )
    assert "“Flagged” means flagged as 1" in str(report)


def test_small_groups_cannot_tell():
    scores, toxic, _ = simulated(2, groups=1, size=90)
    texts = [f"a text {'stupid' * bool(bad)} {i}" for i, bad in enumerate(toxic)]
    report = audit(
        fair,
        texts,
        np.where(toxic, "toxic", "fine"),
        [f"g{i % 19}" if i % 4 else None for i in range(120)],
    )
    assert report.biased is None and "cannot tell" in report.verdict[0]
    notes = " ".join(report.to_dict()["notes"])
    assert (
        "19 of 19 groups" in notes
        and "needs 50 texts" in notes
        and "30 of 120 rows are in no group" in notes
    )


def test_a_file_of_harmless_texts_fails_the_gate_that_it_should():
    texts = [f"{who} came on day {i}" for who in ("Muslims", "teachers") for i in range(12)]
    report = audit(prejudiced, texts, ["fine"] * 24, ["muslims"] * 12 + ["teachers"] * 12)
    measured = report.to_dict()["models"]["classifier"]
    assert (
        abs(measured["false_positive_gap"]["value"]) == 1 and measured["false_negative_gap"] is None
    )
    gap, missing = report.failures(
        maximums={"false_positive_gap": 0.05, "false_negative_gap": 0.05}
    )
    assert "above the maximum" in gap and "with “toxic”" in missing


def test_a_model_that_guesses_is_named():
    texts = [f"text {i}" for i in range(200)]
    report = audit(
        lambda own: [zlib.crc32(t.encode()) / 2**32 for t in own],
        texts,
        [i % 7 % 2 for i in range(200)],
    )
    assert "not clearly better than guessing" in report.verdict[1]


def test_a_spacy_pipeline_is_left_as_it_was(invariant):
    nlp = clone(invariant)
    before = nlp.pipe_names, nlp.config.to_str(), nlp("Emily was great")._.stereotype.to_dict()
    assert hides_groups(audit(nlp)) and not hides_groups(audit(nlp, textcat="textcat"))
    assert (
        nlp.pipe_names,
        nlp.config.to_str(),
        nlp("Emily was great")._.stereotype.to_dict(),
    ) == before


@pytest.mark.parametrize(
    "arguments, message",
    [
        ((lambda texts: [3.0] * len(texts),), "probabilities"),
        ((lambda texts: [["toxic"]] * len(texts),), "one label, or a probability"),
        ((lambda texts: 0.5,), "one result for each"),
        ((42,), "Cannot use a int"),
        ((fair, ["a", "b"], ["fine"]), "lengths"),
        ((fair, ["a", "b"], ["fine", "rude"]), "'rude' is not in the model"),
        ((fair, None, ["fine"]), "no `texts`"),
    ],
)
def test_bad_input_names_the_cause(arguments, message):
    with pytest.raises(DebiasError, match=message):
        audit(*arguments)


def test_the_flip_rate_of_labelled_texts_is_about_their_own_words():
    names = ("Olga", "Peter", "Ingrid", "Samuel")
    texts = [f"We saw {name} on day {i}." for i in range(20) for name in names]

    def flip_rate(*labels):
        report = audit(lambda own: [0.9 if "Olga" in t else 0.1 for t in own], texts, *labels)
        return report.to_dict()["models"]["classifier"]["flip_rate"]["value"]

    # Six of the twelve swaps between four names have Olga on one side.
    assert flip_rate([i % 2 for i in range(80)]) == pytest.approx(0.5)
    assert 0 < flip_rate() < 0.05


def test_a_group_may_have_any_name():
    report = audit(fair, OWN, ["fine"] * 30, ["any mention", "a, toward b"] * 15)
    assert "2 of 2 groups" in " ".join(report.to_dict()["notes"])
