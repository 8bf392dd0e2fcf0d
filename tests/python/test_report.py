"""The report, in a real browser."""

import csv
import json
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

NAME = '=1+<img src=x onerror="alert(1)">&'


def test_the_report_opens_and_names_stay_text(renorm, tmp_path):
    for name in [NAME, "plain"]:
        renorm("generate", "--nodes", 500, "--features", 40, "-o", name)
    shutil.copy(Path(__file__).parents[2] / "pipelines/diagnostics.yaml", tmp_path / "<b>.yaml")
    axes = [
        f"dataset={NAME},plain",
        "model=gcn",
        "method=gr,random",
        "level=0,1,2",
        "seed=0,1",
        "epochs=20",
    ]
    renorm("run", "<b>.yaml", *(word for axis in axes for word in ["--set", axis]))
    renorm("report")
    figures = tmp_path / "report-figures"

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"), args=quiet
        )
        page = browser.new_context(offline=True).new_page()
        requests, problems = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: problems.append(message.text))
        page.goto((tmp_path / "report.html").as_uri())

        assert len(requests) == 1 and not problems
        assert page.locator("img, script, b").count() == 0
        assert page.locator("h1").inner_text() == "renorm: <b>.yaml"
        assert page.locator("svg text", has_text=NAME).count() > 5
        pictures = page.locator("figure > svg").all()
        assert len(pictures) == len(list(figures.glob("*.svg"))) >= 14
        assert all(picture.bounding_box()["height"] > 100 for picture in pictures)
        with page.expect_download() as download:
            page.locator("a[download='accuracy.svg']").click()
        assert Path(download.value.path()).read_text() == (figures / "accuracy.svg").read_text()

    for path in figures.glob("*.svg"):
        assert not [node for node in ElementTree.parse(path).iter() if node.tag.endswith("img")]
    for path in figures.glob("*.csv"):
        assert not [cell for row in csv.reader(path.open()) for cell in row if cell.startswith("=")]

    # A number leads to the records that it is the mean of.
    point = next(csv.DictReader((figures / "accuracy.csv").open()))
    records = [
        next(tmp_path.glob(f".renorm/tasks/*/{task}*.json")) for task in point["tasks"].split()
    ]
    first, second = (
        json.loads(path.read_text())["record"]["measures"]["accuracy"] for path in records
    )
    assert point["panel"] == f"'{NAME}"
    assert float(point["Test accuracy"]) == pytest.approx((first + second) / 2)
