"""Every widget, in real JupyterLab in Chromium. Screenshots go to the folder that AVLAB_SCREENSHOTS names."""

import os
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import avlab
from avlab.corpus.manifest import BOX
from benchmarks import browser

expect.set_options(timeout=60_000)
QUICK = {
    "hidden_grid": [5, 30],
    "coefficient_grid": [10],
    "drop_grid": [0],
    "levels": [3],
    "snrs": [0],
    "offsets": [0.08],
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    if not browser.chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with browser.lab(tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture
def run(lab, small_manifest):
    def start(number, **parameters):
        page = lab.run(number, **{"manifest": str(small_manifest), **QUICK, **parameters})
        expect(page.locator(".avlab-exercise").last).to_contain_text("Your turn")
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").all_inner_texts() == []
        return page

    yield start
    lab.close()


def look(widget, name):
    """The widget must fit a laptop's screen."""
    widget.scroll_into_view_if_needed()
    assert widget.evaluate("box => box.scrollWidth <= box.clientWidth + 2 && box.offsetHeight < 560")
    if folder := os.environ.get("AVLAB_SCREENSHOTS"):
        widget.page.screenshot(path=Path(folder, f"{name}.png"))


def picture(widget):
    return widget.locator("img").evaluate(
        "async image => [...new Uint8Array(await (await fetch(image.src)).arrayBuffer())].join()"
    )


def test_the_player_and_the_roi_cropper(lab, run, small_manifest, tmp_path):
    manifest = shutil.copy(small_manifest, tmp_path / "data_manifest.csv")
    page = run("01", manifest=str(manifest))
    player, cropper = page.locator(".avlab-player"), page.locator(".avlab-cropper")
    sound = player.locator("audio source").get_attribute("src")
    player.get_by_label("speaker").select_option("S03")
    expect(player.locator("audio source")).not_to_have_attribute("src", sound)
    look(player, "01-player")

    cropper.get_by_label("speaker").select_option("S02")
    expect(cropper.get_by_label("clip")).to_contain_text("line 20")
    canvas, before = cropper.locator("canvas").last, picture(cropper)
    painted = "c => new Set(c.getContext('2d').getImageData(0, 0, c.width, c.height).data).size > 50"
    page.wait_for_function(f"[...document.querySelectorAll('.avlab-cropper canvas')].some({painted})")
    lab.drag(canvas, (0.14, 0.13), (0.7, 0.8))
    # The picture of 144 × 120 pixels fills 92 % of the canvas's height, and so 82.8 % of its width.
    wanted = [(0.14 - 0.086) / 0.828 * 144, 0.05 / 0.92 * 120, 0.56 / 0.828 * 144, 0.67 / 0.92 * 120]
    expect(cropper.get_by_label("height")).to_have_value(re.compile("8[6-9]"))
    assert picture(cropper) != before
    cropper.get_by_label("apply to").select_option("this speaker")
    cropper.get_by_text("Save box").click()
    expect(cropper).to_contain_text("Saved the box for 18 rows")
    look(cropper, "01-cropper")
    saved, original = pd.read_csv(tmp_path / "data_manifest.local.csv"), pd.read_csv(small_manifest)
    chosen = saved["speaker"] == "S02"
    assert saved.loc[chosen, BOX].drop_duplicates().squeeze().tolist() == pytest.approx(wanted, abs=2)
    assert saved[~chosen].equals(original[~chosen]) and manifest.read_bytes() == small_manifest.read_bytes()

    cropper.get_by_label("width").fill("500")
    cropper.get_by_label("width").press("Enter")
    expect(cropper).to_contain_text("reaches outside")
    cropper.get_by_text("Remove box").click()
    expect(cropper).to_contain_text("Removed the box of 18 rows")
    assert pd.read_csv(tmp_path / "data_manifest.local.csv")["roi_x"].isna().equals(chosen)


@pytest.mark.parametrize(
    ("number", "count"), [("02", 1), ("03", 1), ("04", 1), ("05", 1), ("06", 2), ("07", 1), ("08", 1), ("09", 1)]
)
def test_each_control_redraws_its_one_picture_in_place(lab, run, number, count):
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
        for choice in explorer.locator("select").all():
            shown = image.get_attribute("src")
            choice.select_option(index=1)
            expect(explorer.locator("img")).not_to_have_attribute("src", shown)
        assert image.evaluate("image => image.isConnected") and image.bounding_box()["height"] == size["height"]
        assert "error" not in explorer.locator(".widget-html-content").inner_html()
        look(explorer, f"{number}-{place}")
    assert page.locator(".jp-OutputArea img").count() == figures


def test_the_hidden_unit_slider_trains_that_network_and_errors_show_in_place(lab, run, small):
    explorer = run("02", split="text").locator(".avlab-explorer")
    explorer.scroll_into_view_if_needed()
    before = picture(explorer)
    lab.drag(explorer.locator(".noUi-base"), (25 / 95, 0.5), (1.05, 0.5))
    expect(explorer.locator(".widget-readout")).to_have_text("100")
    train, test = (small.iloc[side] for side in next(avlab.Split("text").split(small)))
    system = avlab.system("mfcc-mlp", hidden=100, random_state=0).estimator.fit(train, train["speaker"])
    rate = 100 * system.score(test, test["speaker"])
    expect(explorer).to_contain_text(f"100 units, {system[-1].n_iter_} epochs: {rate:.0f} % on test rows")
    assert picture(explorer) != before
    explorer.get_by_label("fold").select_option("2")
    expect(explorer).to_contain_text("Fold 2 does not test")
    look(explorer, "02-error")


def test_an_uploaded_clip_is_identified(run, small, tmp_path):
    page = run("10", leaderboard=["mfcc-rbf"], split="half")
    uploader = page.locator(".avlab-uploader")
    (tmp_path / "notes.wav").write_text("not a sound")
    new = small.iloc[-1]
    for files, answer in (
        ([tmp_path / "notes.wav"], "notes.wav cannot be read"),
        ([new["audio"], new["visual"]], ": S05 ("),
    ):
        with page.expect_file_chooser() as chooser:
            uploader.get_by_text("Upload a clip").click()
        chooser.value.set_files(files)
        expect(uploader).to_contain_text(answer)
    look(uploader, "10-uploader")
