import matplotlib
import pytest
import shap
import srsly

from tests.helpers import DEMO, QUICK, cli
from tests.report.browser import ATTACK, needs_browser, opened


@needs_browser
@pytest.mark.slow
def test_the_report_in_a_browser(tmp_path):
    labels = {"positive": f"good {ATTACK}", "negative": "bad"}
    rows = (
        {"text": f"{r.text} {ATTACK}", "label": labels[r.positives[0]]} for r in DEMO["train"][:400]
    )
    srsly.write_jsonl(tmp_path / "data.jsonl", rows)
    assert (
        cli("fit", tmp_path / "data.jsonl", "-o", tmp_path / "out", "--title", ATTACK, *QUICK) == 0
    )
    with opened(tmp_path / "out" / "report.html") as page:

        def column(number):
            return page.locator(
                f"#word-table tbody tr:visible > :nth-child({number})"
            ).all_inner_texts()

        assert page.title() == f"Classifier report: {ATTACK}"
        assert labels["positive"] in column(5)
        page.get_by_role("button", name="Texts").press("Enter")
        counts = list(map(int, column(9)))
        assert counts == sorted(counts, reverse=True) and counts[0] > counts[-1]
        page.get_by_role("searchbox").fill("EMIL")
        assert column(2) == ["emily"]
        page.locator("#word-table summary:visible").press("Enter")
        assert page.locator("#word-table mark:visible").all_inner_texts() == ["Emily"] * 2


@pytest.mark.slow
def test_shaps_own_plots_work(invariant):
    matplotlib.use("Agg")
    view = invariant("Emily said the soup was dreadful.")._.stereotype
    explanation = view.to_shap()
    assert explanation.base_values + explanation.values.sum() == pytest.approx(view.value)
    assert "dreadful" in shap.plots.text(explanation, display=False)
    for plot in (shap.plots.waterfall, shap.plots.bar):
        assert any(
            "Emily" in label.get_text() for label in plot(explanation, show=False).get_yticklabels()
        )
