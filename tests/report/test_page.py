import shutil

import matplotlib
import pytest
import shap
import srsly
from playwright.sync_api import sync_playwright

from tests.helpers import DEMO, QUICK, cli

ATTACK = "</script><script>document.title='owned'</script><img src=x>"
CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)


@pytest.mark.skipif(CHROMIUM is None, reason="no Chromium on the PATH")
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
    url, problems = (tmp_path / "out" / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        page = browser.new_page(viewport={"width": 375, "height": 700})
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url == url or problems.append(request.url))
        page.goto(url)

        def column(number):
            return page.locator(
                f"#word-table tbody tr:visible > :nth-child({number})"
            ).all_inner_texts()

        assert page.title() == f"Bias report: {ATTACK}"
        assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
        assert labels["positive"] in column(5)
        page.get_by_role("button", name="Texts").press("Enter")
        counts = list(map(int, column(9)))
        assert counts == sorted(counts, reverse=True) and counts[0] > counts[-1]
        page.get_by_role("searchbox").fill("EMIL")
        assert column(2) == ["emily"]
        page.locator("#word-table summary:visible").press("Enter")
        assert page.locator("#word-table mark:visible").all_inner_texts() == ["Emily"] * 2
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert problems == []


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
