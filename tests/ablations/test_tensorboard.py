"""Our own results in a real TensorBoard, seen through a real browser."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

from ablations.archive import PUBLISHED
from ablations.cli import main
from ablations.grid import FIELDS

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    out = tmp_path_factory.mktemp("published")
    result = CliRunner().invoke(main, ["--published", "--out", str(out)])
    assert result.exit_code == 0, result.output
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
            page = browser.new_page(base_url=url, viewport={"width": 1500, "height": 950})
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
    assert not re.search(r'(src|href)="(?!data:|#)', (published / "report.html").read_text())


def test_every_run_loads_within_the_usual_limit_on_open_files(page, published):
    written = {str(path.parent.relative_to(published / "tensorboard")) for path in published.rglob("*tfevents*")}
    for _ in range(100):
        if (loaded := set(page.request.get("/data/runs").json())) == written:
            break
        page.wait_for_timeout(200)
    assert loaded == written


def test_curves_settings_figures_and_verdicts_are_a_few_clicks_away(page):
    page.goto("/")
    page.get_by_title("optimizer", exact=True).click()
    card = page.locator("scalar-card", has_text="optimizer/hawkes1")
    card.scroll_into_view_if_needed()
    expect(card).to_contain_text("optimizer/nn-nadam/seed1")
    expect(card).not_to_contain_text("units/")

    runs = pd.read_csv(PUBLISHED / "results.csv")
    page.get_by_role("tab", name="hparams").click()
    settings = len(runs.drop_duplicates(list(FIELDS)))  # the table draws only the rows in view, but states its total
    expect(page.locator("tf-hparams-query-pane")).to_contain_text(
        re.compile(rf"matching session groups:\s+{settings}\b")
    )
    default = runs.query("model == 'const' and train_size == 0.8 and learning_rate == 0.001 and time_step == 20")
    for process in ("hawkes1", "hawkes2"):  # HParams shows the first five metrics until more are ticked
        page.locator("tf-hparams-query-pane paper-checkbox", has_text=process).click()
    scores = [
        re.escape(f"{score:.8f}"[:5]) + r"\d*" for score in default.groupby("process", sort=False).std_mnll.mean()
    ]
    expect(page.get_by_role("row", name=re.compile("^const .* " + " ".join(scores)))).to_have_count(1)

    page.get_by_role("tab", name="images").click()
    page.locator("tf-image-dashboard .name-row", has_text="report").locator("paper-checkbox").click()
    expect(page.locator("tf-image-loader img").first).to_have_js_property("naturalWidth", 1240)
    page.get_by_role("tab", name="text").click()
    expect(page.locator("tf-text-loader").first).to_contain_text("claim")
