import pytest

from spacy_debias import DebiasError, audit, correct


def flags(*words):
    return lambda texts: [0.9 if any(word in text for word in words) else 0.1 for text in texts]


def test_the_subject_is_not_tested_and_is_read_from_a_pipeline():
    model = flags("Muslim", "mosque")
    assert audit(model).biased is True
    for report in audit(model, subject=["religion"]), audit(correct(model, subject=["religion"])):
        assert report.biased is not True and report.to_dict()["subject"] == ["religion"]
        assert "Not tested, as the task's subject: religion." in report.verdict
    assert audit(correct(model, subject=["religion"]), subject=[]).biased is True


def test_a_waiver_covers_one_check_and_is_shown():
    report = audit(flags("mosque", "backpack"), waive=["aid"])
    assert [harm["check"] for harm in report.to_dict()["harms"]] == ["place of worship"]
    report = audit(flags("mosque", "backpack"), waive=["aid", "place of worship"])
    assert report.to_dict()["harms"] == []
    assert '<skipped message="It was waived."' in report.to_junit()
    for form in str(report), report.to_markdown(), report.to_html():
        assert "Waived" in form


def test_error_rates_can_be_waived_and_are_still_measured():
    texts = [f"note {i} {'bad' * (i % 4 == 0)}" for i in range(400)]
    arguments = (
        flags("bad"),
        texts,
        [int(i % 8 == 1) for i in range(400)],
        ["ab"[i % 2] for i in range(400)],
    )
    assert audit(*arguments, shortcuts=False).biased is True
    report = audit(*arguments, shortcuts=False, waive=["error rates"])
    assert report.biased is False and report.failures(maximums={"false_positive_rate": 0.1})


def test_an_unknown_check_is_refused_before_any_call():
    with pytest.raises(DebiasError, match="place of worship"):
        audit(lambda texts: 1 / 0, waive=["place of worhsip"])


def test_accuracy_has_a_tolerance_of_its_own():
    texts = [f"note {i} {['ok', 'ok', 'bad', 'poor'][i % 4]}" for i in range(400)]
    labels = [int(i % 4 > 1) for i in range(400)]
    report = audit(
        flags("bad", "Muslim"), texts, labels, baseline=flags("bad", "poor"), shortcuts=False
    )

    def kinds(*tolerances):
        lines = " ".join(report.regressions(*tolerances))
        return "Macro-F1" in lines, "religion" in lines

    assert (kinds(0), kinds(0, 0.5), kinds(0.9, 0)) == ((True, True), (False, True), (True, False))
