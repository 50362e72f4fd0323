"""Our own results in a real TensorBoard, seen through a real browser."""

import re
import shutil
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

from ablations.analysis.claims import CLAIMS
from ablations.archive import PUBLISHED
from ablations.cli import main
from ablations.grid import AXES, DEFAULT, FIELDS

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    out = tmp_path_factory.mktemp("published")
    result = CliRunner().invoke(main, ["--published", "--out", str(out)])
    assert result.exit_code == 0, result.output
    (out / "link.txt").write_text(re.search(r"http://localhost:6006(\S+)", result.stdout)[1])
    return out


@pytest.fixture(scope="module")
def page(published):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    tensorboard = [Path(sys.executable).with_name("tensorboard"), "--logdir", published / "tensorboard"]
    line = ["sh", "-c", 'ulimit -n 1024; exec "$@"', "sh", *tensorboard, "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            url = next(match[0] for text in server.stderr if (match := re.search(r"http://127\.0\.0\.1:\d+", text)))
            browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
            page = browser.new_page(base_url=url, viewport={"width": 1366, "height": 768})
            page.route(re.compile(rf"^(?!{re.escape(url)})"), lambda route: route.abort())
            expect.set_options(timeout=30_000)
            yield page
        finally:
            server.terminate()


def test_published_rebuilds_our_tables_and_the_runner_resumes_from_it(published):
    for name in ("results.csv", "verdicts.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(published / name), pd.read_csv(PUBLISHED / name))
    listing = CliRunner().invoke(main, ["--plan", "--dry-run", "--out", str(published)]).stdout
    assert f"{len(pd.read_csv(PUBLISHED / 'results.csv'))} of them already" in listing
    assert (published / "figures" / "component.pdf").read_bytes().startswith(b"%PDF")
    assert r"no\_positivity (published)" in (published / "tables" / "component.tex").read_text()
    (elsewhere,) = re.findall(r'(?:src|href)="(?!data:|#)(.*?)"', (published / "report.html").read_text())
    assert (published / unquote(elsewhere)).samefile(PUBLISHED / "real_axes.md")


def test_the_report_fits_a_laptop_and_its_links_lead_somewhere(page, published):
    page.set_content((published / "report.html").read_text())
    assert page.evaluate("document.documentElement.scrollWidth") <= 1366
    targets = set(page.locator("[id]").evaluate_all("all => all.map(each => '#' + each.id)"))
    assert set(page.locator("[href^='#']").evaluate_all("all => all.map(each => each.hash)")) == targets
    assert page.locator("section > h2 + p > strong").count() == page.locator("section").count() > len(AXES)
    assert max(page.locator("section table").evaluate_all("all => all.map(each => each.offsetHeight)")) < 768


def test_every_run_loads_within_the_usual_limit_on_open_files(page, published):
    written = {str(path.parent.relative_to(published / "tensorboard")) for path in published.rglob("*tfevents*")}
    for _ in range(100):
        if (loaded := set(page.request.get("/data/runs").json())) == written:
            break
        page.wait_for_timeout(200)
    assert loaded == written
    assert len(written) <= 500  # more are not preselected
    assert {run.split("/")[0] for run in loaded if run.endswith("-default/seed1")} == set(AXES)


def test_curves_lie_above_the_true_process_by_about_the_test_score(page):
    """On hawkes2 the losses themselves differ between seeds by several times that score."""
    runs = pd.read_csv(PUBLISHED / "results.csv").query("process == 'hawkes2' and optimizer == 'nadam'")
    for seed, score in zip(runs.seed, runs.std_mnll, strict=True):
        asked = {"run": f"optimizer/nn-nadam/seed{seed}", "tag": "optimizer/hawkes2"}
        curve = page.request.get("/data/plugin/scalars/scalars", params=asked).json()
        assert min(value for *_, value in curve) == pytest.approx(score, abs=0.005)


def test_curves_settings_figures_and_verdicts_are_a_few_clicks_away(page, published):
    page.goto((published / "link.txt").read_text())
    page.get_by_title("learning_rate", exact=True).click()
    card = page.locator("scalar-card", has_text="learning_rate/hawkes1")
    card.scroll_into_view_if_needed()
    expect(card).to_contain_text("learning_rate/nn-0.001-default/seed1")
    expect(card).not_to_contain_text("units/")
    expect(card.locator(".row-circle span")).to_have_count(25)
    colours = card.locator(".row-circle span").evaluate_all("all => all.map(each => each.style.backgroundColor)")
    assert [len(list(seeds)) for _, seeds in groupby(colours)] == [5] * 5
    assert len(set(colours)) == 5

    runs = pd.read_csv(PUBLISHED / "results.csv")
    page.get_by_role("tab", name="hparams").click()
    settings = sum(len(axis.cells()) for axis in AXES.values())  # the table draws only some rows, but states its total
    expect(page.locator("tf-hparams-query-pane")).to_contain_text(
        re.compile(rf"matching session groups:\s+{settings}\b")
    )
    default = runs[(runs[list(FIELDS)] == pd.Series(vars(DEFAULT))).all(axis=1)]
    for process in ("hawkes1", "hawkes2"):  # HParams shows the first five metrics until more are ticked
        page.locator("tf-hparams-query-pane paper-checkbox", has_text=process).click()
    scores = [
        re.escape(f"{score:.8f}"[:5]) + r"\d*" for score in default.groupby("process", sort=False).std_mnll.mean()
    ]
    expect(page.get_by_role("row", name=re.compile("^component.nn-full-default .* " + " ".join(scores)))).to_have_count(
        1
    )

    page.get_by_role("tab", name="images").click()
    expect(page.locator("tf-image-loader img").first).to_have_js_property("naturalWidth", 1240)
    page.get_by_role("tab", name="text").click()
    expect(page.locator("tf-text-loader", has_text="report/verdicts").locator("li")).to_have_count(len(CLAIMS))
