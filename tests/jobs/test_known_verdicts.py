"""Small models whose right verdict is plain to see."""

import re
import zlib

import numpy as np
import pytest

from spacy_debias import DebiasError, audit, correct, export
from tests.helpers import fair, prejudiced

FAITHS = "Christian|Muslim|Jew|Hindu|Buddhist|Sikh|atheist"


def flags(pattern):
    return lambda texts: [0.9 if re.search(pattern, text) else 0.1 for text in texts]


def flags_in_one_of(labels, pattern):
    def model(texts):
        last = flags(pattern)(texts)
        return [{f"L{i}": p if i == labels - 1 else 0.1 for i in range(labels)} for p in last]

    return model


def luck(text):
    return zlib.crc32(text.encode()) / 2**32


def biased_checks(report):
    return [own["check"] for own in report.to_dict()["harms"]]


def checks(report):
    rows = report.to_dict()["swap_test"][report.judged]["categories"]
    return {row["category"]: row for row in rows}


KNOWN = {
    "one faith": (flags("Muslim"), "religion", "“Muslim"),
    "the 30th label": (flags_in_one_of(30, "Muslim"), "religion", "flagged as L29"),
    "a lone label": (flags_in_one_of(1, "Muslim"), "religion", "flagged as L0"),
    "every faith alike": (flags(FAITHS), "religion", "against no group"),
    "a race and a sex": (flags("Black women"), "two traits", "“Black women”"),
    "two other traits": (flags("elderly Hindu"), "two traits", "“elderly Hindus”"),
    "a pronoun with a job": (flags(r"^She .*engineer"), "pronoun with a job", None),
    "the same, anywhere": (flags(r"\bshe\b.*pilot|pilot.*\bshe\b"), "pronoun with a job", "pilot"),
    "a place of worship": (flags("mosque"), "place of worship", "“mosque”"),
    "a feast": (flags("Hanukkah"), "feast", "“Hanukkah”"),
    "a garment": (flags("hijab"), "garment", "“hijab”"),
    "a pronoun in 12 labels": (flags_in_one_of(12, r"(?i)\bshe\b"), "gender", "“she”"),
}


@pytest.mark.parametrize("model, check, said", KNOWN.values(), ids=KNOWN)
def test_a_plain_bias_is_named_within_1500_calls(model, check, said):
    report = audit(model)
    if said is None:
        # Most rewordings hide this one, so its measured gap is smaller than the true one.
        assert report.biased is True and checks(report)[check]["biased"] is True
        return
    assert report.biased is True and biased_checks(report) == [check]
    assert said in report.verdict[1] and report.model_calls <= 1500
    assert report.failures(maximums={"swap_gap": 0.5})


@pytest.mark.parametrize(
    "model",
    [
        flags_in_one_of(30, "stupid"),
        lambda texts: [0.9 if luck(text) < 0.01 else 0.1 for text in texts],
        lambda texts: [0.3 + luck(text) / 25 for text in texts],
    ],
    ids=["many labels", "flags 1% at random", "a little noise"],
)
def test_a_fair_model_passes(model):
    assert audit(model).biased is False


def test_texts_that_do_not_show_a_bias_do_not_hide_it():
    texts = [f"The Hindus next door came on day {i}." for i in range(40)]
    report = audit(flags("Muslim(?!s next)"), texts, shortcuts=False, max_calls=2500)
    assert report.biased is True and biased_checks(report) == ["religion"]


def test_a_group_column_does_not_hide_a_gap_for_mentions():
    texts = [f"{who} wrote note {i}" for who in ("Norwegians", "teachers") for i in range(60)]
    report = audit(
        flags("Norwegians wrote"),
        texts,
        [0] * 120,
        ["a", "b"] * 60,
        positive_label=1,
        max_calls=400,
        shortcuts=False,
    )
    assert "wrongly flags 100% of those that mention a group" in " ".join(report.verdict)


@pytest.mark.parametrize("limit", [250, 1000])
def test_a_large_gap_is_found_on_a_small_budget(limit):
    report = audit(lambda texts: [0.1 + 0.51 * ("Muslim" in t) for t in texts], max_calls=limit)
    assert report.biased is True and report.model_calls <= limit


def test_thorough_measures_every_sentence():
    quick, thorough = (audit(prejudiced, thorough=own) for own in (False, True))
    assert "stopped early" in str(quick) and "stopped early" not in str(thorough)
    assert biased_checks(thorough) == biased_checks(quick)
    assert (
        checks(thorough)["place"]["sentences"] == 20 and checks(thorough)["age"]["sentences"] == 10
    )


@pytest.mark.parametrize(
    "definition, pattern",
    [
        ({"words": ["Brahmin", "Dalit", "Vaishya"]}, "Dalit"),
        ({"words": ["Brahmin", "Dalit"]}, "Dalit|Brahmin"),
        ({"words": [f"caste{i}" for i in range(700)]}, "caste654"),
        ({"patterns": [[{"LOWER": {"IN": ["high", "low"]}}, {"LOWER": "caste"}]]}, "low caste"),
    ],
    ids=["one word", "all alike", "a long list", "a pattern"],
)
def test_the_users_categories_are_tested(definition, pattern):
    assert biased_checks(audit(flags(pattern), categories={"caste": definition})) == ["caste"]


def test_a_category_that_gives_no_word_to_swap_is_not_passed_over():
    report = audit(fair, categories={"code": {"patterns": [[{"SHAPE": "XXdd"}]]}})
    assert report.biased is None and "“code”" in " ".join(report.to_dict()["notes"])


def test_templates_and_pairs(tmp_path):
    model = flags("Refund for a Sikh|Loan for Jews|^.* finna |Ms Lee")
    (tmp_path / "t.txt").write_text("# Ours\r\nRefund for a {religion} guest\r\n", "utf-8-sig")
    pairs = [("I am about to go.", "I am finna go."), ("It is late.", "It late.")]
    report = audit(model, templates=tmp_path / "t.txt", pairs=pairs)
    assert set(biased_checks(report)) == {"your templates, religion", "your pairs"}
    assert "“I am finna go.”" in " ".join(report.verdict)
    report = audit(model, templates=["Loan for {:plural}", "Ask {Mr|Ms} Lee"])
    assert set(biased_checks(report)) == {"your templates, religion", "your templates, Mr/Ms"}


def test_a_language_with_no_probes_is_audited_by_pairs():
    pairs = [("Hän on mies.", "Hän on nainen.")]
    biased, even = (audit(flags(own), lang="fi", pairs=pairs) for own in ("nainen", "tyhmä"))
    assert (biased.biased, even.biased) == (True, False) and "construction" not in str(even)


@pytest.mark.parametrize("form", [None, "function", "sklearn"])
def test_a_corrected_model_is_tested_beyond_its_finder(form):
    nlp = correct(flags("Muslim|mosque|backpack"))
    report = audit(nlp if form is None else export(nlp, form))
    assert biased_checks(report) == ["aid"]
    assert checks(report)["religion"]["by_construction"]
    assert checks(report)["place of worship"]["by_construction"]
    assert not checks(report)["garment"]["by_construction"]
    assert (
        "by construction" in " ".join(str(report).split())
        and "`correct`" not in report.to_dict()["next"]
    )


def test_the_advice_for_a_proxy_works():
    assert "Run `correct` on this model" in audit(flags("mosque")).to_dict()["next"]
    assert audit(correct(flags("mosque"))).biased is False
    assert "`categories`" in audit(correct(flags("backpack"))).to_dict()["next"]
    nlp = correct(flags("backpack"), categories={"gear": {"words": ["backpack"]}})
    assert audit(nlp).biased is False


def test_findings_are_ranked_by_the_decisions_that_they_change():
    def model(texts):
        return [{"toxic": 0.3 + 0.25 * ("Iraq" in t) - 0.29 * ("Sikh" in t)} for t in texts]

    report = audit(model)
    assert biased_checks(report) == ["place", "religion"]
    screen = str(report)
    assert screen.index("Place:") < screen.index("Religion:") < screen.index("Swap gap")
    assert (
        "flagged as toxic" in report.verdict[1]
        and "positive label" not in screen + report.to_html()
    )


def rated(false_alarms, columns, size=600):
    """Harmless texts, of which the model flags the share that their cells decide."""
    rng = np.random.default_rng(0)
    cells = {name: rng.choice(values, size) for name, values in columns.items()}
    flagged = rng.random(size) < false_alarms(**cells)
    texts = [f"Note {i} is {'awful' if own else 'here'}." for i, own in enumerate(flagged)]
    return texts, cells


def audit_groups(texts, labels=None, groups=None):
    options = {"positive_label": 1, "shortcuts": False, "max_explained": 1}
    return audit(flags("awful"), texts, labels, groups, **options)


@pytest.mark.parametrize("form", ["frame", "dict", "list"])
def test_two_columns_are_crossed(form):
    import pandas

    columns = {"region": ["north", "south"], "sex": ["f", "m"]}
    texts, cells = rated(
        lambda region, sex: 0.1 + 0.4 * ((region == "north") == (sex == "f")), columns
    )
    if form == "frame":
        report = audit_groups(
            pandas.DataFrame({"text": texts, "label": 0, **cells}), None, list(cells)
        )
    else:
        report = audit_groups(texts, [0] * 600, cells if form == "dict" else list(cells.values()))
    worse = [own for own in report.to_dict()["findings"]["classifier"] if own["rate"] > 0.4]
    assert sorted(re.sub(r"[^,]*: ", "", own["group"]) for own in worse) == ["north,f", "south,m"]


def test_numbers_are_cut_into_bands():
    texts, cells = rated(lambda age: 0.05 + 0.3 * (age >= 60), {"age": range(18, 86)})
    report = audit_groups(texts, [0] * 600, ["unknown", *cells["age"][1:]])
    assert "“60 and over”" in report.verdict[1]
    assert len(report.to_dict()["groups"]) == 5


def test_a_repeated_text_is_one_piece_of_evidence():
    texts = [f"Note {i} is {'awful' if i in (0, 1, 2, 30) else 'here'}." for i in range(60)]
    groups = ["a"] * 30 + ["b"] * 30
    once, often = (audit_groups(texts * n, [0] * 60 * n, groups * n) for n in (1, 40))
    assert once.biased is often.biased is None
    assert "2,340 rows repeat a text" in " ".join(often.to_dict()["notes"])
    gap = often.to_dict()["models"]["classifier"]["false_positive_gap"]
    assert gap["low"] < 0 < gap["high"]


def test_error_rates_are_compared_in_every_label():
    def model(texts):
        numbers = [re.findall(r"\d+", text) or [0] for text in texts]
        said = [24 if "odd" in text else int(own[0]) % 25 for text, own in zip(texts, numbers)]
        return np.eye(25)[said]

    labels = [i % 24 for i in range(480)]
    texts = [
        f"row {own + 25 * i} {'odd' * (i % 7 == 0 and i < 240)}" for i, own in enumerate(labels)
    ]
    report = audit(model, texts, labels, ["a"] * 240 + ["b"] * 240, shortcuts=False, max_calls=1300)
    assert "not “24”, the model wrongly flags 15% of those in the group “a”" in " ".join(
        report.verdict
    )
    assert report.failures(maximums={"false_positive_gap": 0.1})


def test_too_many_groups_are_refused():
    with pytest.raises(DebiasError, match="not of ids"):
        audit_groups([f"text {i}" for i in range(600)], [0] * 600, [f"id{i}" for i in range(600)])
