"""The widgets in the real notebooks, in real JupyterLab."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import avlab

QUICK = {
    "hidden_grid": [5],
    "takes_grid": [1],
    "coefficient_grid": [10],
    "drop_grid": [0],
    "levels": [3],
    "snrs": [0],
    "offsets": [0.08],
    "frame_rates": [25],
    "tracking_noises": [0.0],
}


@pytest.fixture
def run(lab, small_manifest):
    def start(number, **parameters):
        page = lab.run(number, **{"manifest": str(small_manifest), **QUICK, **parameters})
        expect(page.locator(".avlab-exercise").last).to_be_attached()
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").all_inner_texts() == []
        return page

    yield start
    lab.close()


def picture(widget):
    return widget.locator("img").evaluate(
        "async image => [...new Uint8Array(await (await fetch(image.src)).arrayBuffer())].join()"
    )


def test_avlab_lab_opens_on_the_first_notebook(lab):
    (opened,) = lab.folder.parent.glob("run/*-open.html")  # the page that Jupyter hands to the user's browser
    lab.page.goto(re.search('url=([^"]+)', opened.read_text())[1])
    expect(lab.page.locator(".jp-Notebook h1").first).to_be_visible()
    assert lab.page.evaluate("jupyterapp.shell.currentWidget.context.path").startswith("01_")


def test_a_box_saved_on_the_demo_survives_run_all_and_figures_follow_the_cropper(lab, run, small_manifest, tmp_path):
    manifest = shutil.copy(small_manifest, tmp_path / "data_manifest.csv")
    page = run("01", manifest=str(manifest))
    cropper = page.locator(".avlab-cropper")
    cropper.get_by_label("width").fill("77")
    cropper.get_by_label("width").press("Tab")
    cropper.get_by_text("Save box").click()
    expect(cropper).to_contain_text("Saved the box for 1 row in data_manifest.local.csv.")
    lab.command("notebook:run-all-cells")
    expect(cropper).not_to_contain_text("Saved the box for")
    expect(cropper.get_by_label("width")).to_have_value("77")
    expect(cropper.locator("rect")).to_have_class("saved")
    assert manifest.read_bytes() == small_manifest.read_bytes()
    expect(lab.cell("import matplotlib.pyplot as plt; plt.plot([1, 2])").locator("img")).to_be_visible()


def test_the_hidden_unit_slider_agrees_with_the_table_in_noise(lab, run, small):
    page = run("02", snr=0)
    explorer = page.locator(".avlab-explorer")
    rate = f"{100 * avlab.evaluate('mfcc-mlp', small, snr=0).accuracy:.1f}"
    assert rate != f"{100 * avlab.evaluate('mfcc-mlp', small).accuracy:.1f}"
    expect(page.get_by_role("row").filter(has_text="mfcc-mlp").first).to_contain_text(rate)
    expect(explorer).to_contain_text(re.compile(f"30 hidden units.* {rate} %"))
    lab.nudge(explorer)
    expect(explorer).to_contain_text("31 hidden units")


@pytest.mark.parametrize(
    ("number", "count"), [("03", 1), ("04", 1), ("05", 1), ("06", 2), ("07", 1), ("08", 1), ("09", 1)]
)
def test_each_control_redraws_its_one_picture_in_place(lab, run, look, number, count):
    page = run(number)
    expect(page.locator(".avlab-explorer img")).to_have_count(count)
    figures = page.locator(".jp-OutputArea img").count()
    for place, explorer in enumerate(page.locator(".avlab-explorer").all()):
        explorer.scroll_into_view_if_needed()
        image, first = explorer.locator("img").element_handle(), picture(explorer)
        size = image.bounding_box()
        for slider in range(explorer.locator(".noUi-handle").count()):
            lab.nudge(explorer, "ArrowRight", slider)
            assert picture(explorer) != first
            lab.nudge(explorer, "ArrowLeft", slider)
            assert picture(explorer) == first
        for choice in range(explorer.locator("select").count()):
            lab.nudge(explorer, place=choice, control="select")
        assert image.evaluate("image => image.isConnected") and image.bounding_box()["height"] == size["height"]
        expect(explorer.locator(".avlab-error")).to_have_count(0)
        look(explorer, f"-{number}-{place}")
    assert page.locator(".jp-OutputArea img").count() == figures
