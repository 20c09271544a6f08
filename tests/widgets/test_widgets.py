"""Each widget in a cell of its own, in real JupyterLab. The tests share one kernel."""

import hashlib
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import avlab
from avlab.corpus.manifest import BOX, write_manifest

TONE = """
def tone(ax, pitch):
    ax.plot(np.arange(9) % (1000 // (400 - pitch)))
    return f"The pitch is {pitch} Hz."

pitch = ipywidgets.IntSlider(200, min=100, max=400, step=100, description="fundamental frequency of the tone (Hz)")
widgets.explore(tone, pitch=pitch, panels=1, caption="A tone of <b>$1$</b>.")
"""


@pytest.fixture(scope="module")
def notebook(lab, small_manifest):
    lab.new("widgets.ipynb")
    lab.cell(f"""
        import avlab, ipywidgets, matplotlib.pyplot as plt, numpy as np
        from avlab import widgets
        avlab.plots.use_style()
        small = avlab.load_corpus({str(small_manifest)!r})
    """)
    yield lab
    lab.close()


@pytest.fixture
def grid(data, tmp_path):
    """Whole-face video of two talkers, with no boxes; then a smaller picture, and a broken file."""
    rows = avlab.load_corpus(data / "grid.csv").head(8)
    Image.fromarray(avlab.clips(rows)[0].frame_at(0)[::2, ::2]).save(tmp_path / "half.png")
    (tmp_path / "broken.mp4").write_text("not a video")
    files = [str(tmp_path / name) for name in ("half.png", "broken.mp4")]
    extra = rows.head(2).assign(speaker=["small", "broken"], audio="", visual=files, start=np.nan, end=np.nan)
    return write_manifest(pd.concat([rows, extra]), tmp_path / "faces.csv")


def crop(notebook, manifest):
    cell = notebook.cell(f"corpus = avlab.load_corpus({str(manifest)!r}); widgets.cropper(corpus)")
    cropper = cell.locator(".avlab-cropper")
    expect(cropper.locator("svg")).to_be_visible()
    cropper.scroll_into_view_if_needed()
    return cropper


def on_screen(cropper, x, y):
    """Where a pixel of the cropper's picture is in the window."""
    place = (
        "(svg, [x, y]) => { const at = new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()); return [at.x, at.y] }"
    )
    return cropper.locator("svg").evaluate(place, [x, y])


def expect_box(cropper, box):
    for label, attribute, value in zip(
        ("left", "top", "width", "height"), ("x", "y", "width", "height"), box, strict=True
    ):
        expect(cropper.get_by_label(f"{label} (px)")).to_have_value(str(value))
        expect(cropper.locator("rect")).to_have_attribute(attribute, str(value))


def press(widget, name, answer):
    widget.get_by_role("button", name=name).click()
    expect(widget).to_contain_text(answer)


def boxes(manifest):
    return avlab.load_corpus(manifest)[BOX].dropna().to_numpy().tolist()


def upload(uploader, *files):
    with uploader.page.expect_file_chooser() as chooser:
        uploader.get_by_text("Upload a clip").click()
    chooser.value.set_files(files)


def test_a_slider_has_its_label_and_caption_and_a_failure_hides_the_old_picture(notebook, look):
    cell = notebook.cell(TONE)
    explorer = cell.locator(".avlab-explorer")
    expect(explorer).to_contain_text("The pitch is 200 Hz.")
    expect(cell).to_contain_text("A tone of <b>$1$</b>.")
    expect(cell.locator("img:visible")).to_have_count(1)
    assert explorer.get_by_text("of the tone (Hz)").evaluate("label => label.scrollWidth <= label.clientWidth")
    look(explorer)
    notebook.nudge(explorer)
    expect(explorer).to_contain_text("The pitch is 300 Hz.")
    explorer.locator(".noUi-handle").press("ArrowRight")
    expect(explorer.locator(".avlab-error")).to_contain_text("ZeroDivisionError")
    expect(cell.locator("img:visible")).to_have_count(0)
    explorer.locator(".noUi-handle").press("ArrowLeft")
    expect(cell.locator("img:visible")).to_have_count(1)


def test_the_player_never_leaves_the_previous_clip(notebook, grid, look):
    player = notebook.cell(f"widgets.player(avlab.load_corpus({str(grid)!r}))").locator(".avlab-explorer")
    sound = player.locator("audio source").get_attribute("src")
    player.get_by_label("speaker").select_option(index=1)
    expect(player.locator("audio source")).not_to_have_attribute("src", sound)
    look(player)
    shown = player.locator("img").get_attribute("src")
    player.get_by_label("speaker").select_option("broken")
    expect(player).to_contain_text("broken.mp4")
    expect(player.locator("audio")).to_have_count(0)
    expect(player.locator("img")).not_to_have_attribute("src", shown)


def test_the_contour_player_plays(notebook, grid, look):
    cell = notebook.cell(f"widgets.contour_player(avlab.clips(avlab.load_corpus({str(grid)!r}))[1])")
    cell.locator(".widget-play button").first.click()
    for _ in range(4):
        shown = cell.locator(".avlab-explorer img").get_attribute("src")
        expect(cell.locator(".avlab-explorer img")).not_to_have_attribute("src", shown)
    cell.locator(".widget-play button").first.click()
    expect(cell.locator(".avlab-error")).to_have_count(0)
    look(cell.locator(".avlab-explorer"))


def test_pyplot_still_draws_after_the_cropper(notebook, small_manifest):
    crop(notebook, small_manifest)
    cell = notebook.cell("plt.plot([1, 2]); print(plt.get_backend())")
    expect(cell.locator(".jp-RenderedImage img")).to_be_visible()
    expect(cell).to_contain_text("inline")


def test_a_drag_ends_where_it_is_released_and_a_click_changes_nothing(notebook, grid, look):
    cropper, mouse = crop(notebook, grid), notebook.page.mouse
    expect(cropper.locator("rect")).to_have_class("automatic")
    look(cropper, "-automatic")
    notebook.drag(on_screen(cropper, 300, 100), on_screen(cropper, 420, 330))  # beyond the 360 × 288 picture
    mouse.move(*on_screen(cropper, 50, 50), steps=3)
    mouse.click(*on_screen(cropper, 60, 60))
    expect_box(cropper, [300, 100, 60, 188])
    expect(cropper.locator("rect")).to_have_class("unsaved")
    notebook.drag(on_screen(cropper, 330, 200), on_screen(cropper, 180, 180))  # from inside: it moves
    notebook.drag(on_screen(cropper, 150, 80), on_screen(cropper, 120, 190))  # by a corner: it changes size
    press(cropper, "Save box", "Saved the box for 1 row in faces.csv.")
    assert boxes(grid) == [[120, 190, 90, 78]]
    expect(cropper.locator("rect")).to_have_class("saved")
    look(cropper, "-saved")


def test_of_two_faces_the_cropper_boxes_the_one_that_speaks(notebook, data, studio):
    listener, talker = sorted((data / "grid").glob("*.mpg"))[:2]
    stack = (
        "[0:v]trim=end_frame=1,loop=74:1,setpts=N/25/TB,scale=450:360[big];[1:v]pad=360:360[small];[big][small]hstack"
    )
    video = studio.convert("two.mp4", f"ffmpeg -i {listener} -i {talker} -filter_complex {stack} -an two.mp4")
    manifest = write_manifest(pd.DataFrame({"speaker": ["talker"], "visual": [str(video)]}), video.with_suffix(".csv"))
    assert int(crop(notebook, manifest).get_by_label("left").input_value()) > 450


def test_boxes_go_only_where_they_fit_and_removing_them_is_counted_and_undone(notebook, grid):
    cropper, box = crop(notebook, grid), [200, 150, 100, 90]
    expect(cropper.get_by_role("button", name="Remove")).to_be_disabled()
    notebook.drag(on_screen(cropper, 300, 150), on_screen(cropper, 200, 240))
    press(cropper, "Save box", "Saved the box for 1 row")
    cropper.get_by_label("apply to").select_option("all clips")
    press(cropper, "Remove box", "Removed the box of 1 row")
    assert boxes(grid) == []
    press(cropper, "Undo", "Undid the change to 1 row")
    expect_box(cropper, box)
    press(cropper, "Save box", "Saved the box for 8 rows in faces.csv. Left out 2 rows")
    press(cropper, "Remove 8 boxes", "Removed the box of 8 rows")
    press(cropper, "Undo", "Undid the change to 8 rows")
    assert boxes(grid) == [box] * 8

    cropper.get_by_label("width").fill("500")
    cropper.get_by_label("width").press("Tab")
    press(cropper, "Save box", "reaches outside")
    cropper.get_by_label("speaker").select_option("broken")
    expect(cropper.locator(".avlab-error")).to_contain_text("broken.mp4")
    expect(cropper.locator("svg, img:visible")).to_have_count(0)
    press(cropper, "Save box", "Choose a clip with a picture")
    assert boxes(grid) == [box] * 8


def test_an_upload_of_100_mb_arrives_whole_and_is_not_kept(notebook, small, tmp_path, look):
    cell = notebook.cell("""
        import hashlib
        from IPython.display import HTML
        received, identifier = [], avlab.Identifier(small, "mfcc-rbf")

        def identify(files):
            received.extend(files)
            if files[0].name == "long.mov":
                return [HTML(hashlib.sha256(files[0].read_bytes()).hexdigest())]
            return identifier.identify(files)

        widgets.uploader(identify)
    """)
    uploader = cell.locator(".avlab-uploader")
    upload(uploader, small["audio"].iloc[-1])
    expect(uploader).to_contain_text(": S05 (")
    look(uploader)

    content = np.random.default_rng(0).bytes(100_000_000)
    (tmp_path / "long.mov").write_bytes(content)
    upload(uploader, tmp_path / "long.mov")
    expect(uploader).to_contain_text(re.compile(r"Uploading: \d+ of 100 MB"))
    expect(uploader).not_to_contain_text("S05")
    expect(uploader).to_contain_text(hashlib.sha256(content).hexdigest())

    (tmp_path / "Dr. Who.wav").write_text("not a sound")
    upload(uploader, tmp_path / "Dr. Who.wav")
    expect(uploader.locator(".avlab-error")).to_have_text(re.compile(r"^Dr\. Who\.wav [^.]+\. Upload a video"))
    expect(notebook.cell("len(received), any(file.parent.exists() for file in received)")).to_contain_text("(3, False)")


def expect_pair(widget, clip, rival):
    cards = widget.locator(".avlab-pair > div")
    expect(cards).to_contain_text([f"{clip['speaker']}: line {clip.name},", f"{rival['speaker']}: line {rival.name},"])
    for card in cards.all():  # one plays after the other
        widget.page.wait_for_function("audio => audio.ended", arg=card.locator("audio").element_handle())
        assert card.get_by_alt_text("the mouth").evaluate("image => image.naturalWidth") == 160


def test_a_click_on_the_map_plays_the_clip_beside_its_rival(notebook, small, look):
    cell = notebook.cell("""
        x, y = np.divmod(np.arange(len(small)), 9)
        widgets.speaker_map(small.assign(x=x, y=y, rival=np.roll(small.index, 30)))
    """)
    cell.locator("circle").nth(40).click()
    expect_pair(cell, small.iloc[40], small.iloc[10])
    expect(cell.locator("circle").nth(10)).to_have_class("rival")
    look(cell.locator(".avlab-rivals"))


def test_a_click_on_a_mistake_plays_the_clip_beside_its_rival(notebook, small, look):
    cell = notebook.cell("widgets.mistakes(avlab.evaluate('mfcc-rbf', small, snr=0))")
    mistake = avlab.evaluate("mfcc-rbf", small, snr=0).mistakes(10).iloc[2]
    cell.locator(".avlab-rivals tbody tr").nth(2).click()
    expect_pair(cell, mistake, small.loc[mistake["rival"]])
    assert small.loc[mistake["rival"], "speaker"] == mistake["predicted"]
    look(cell.locator(".avlab-rivals"))


def test_a_saved_notebook_reopens_with_its_pictures(notebook, look):
    """This comes last, as it ends the kernel. It covers the widgets of all the tests above."""
    notebook.cell(TONE).locator(".avlab-explorer").wait_for()
    page, widgets = notebook.page, notebook.page.locator(".avlab-widget").count()
    notebook.command("docmanager:save")
    notebook.close()
    notebook.open("widgets.ipynb")
    expect(page.get_by_text("model not found")).to_have_count(widgets)  # JupyterLab has given up on every one
    expect(page.get_by_text("model not found").filter(visible=True)).to_have_count(0)
    expect(page.locator(".avlab-still:visible")).to_have_count(widgets)
    still = page.locator(".avlab-still").last
    assert still.locator("img").evaluate("image => image.naturalWidth") == 720
    expect(still).to_contain_text("Drawn with fundamental frequency of the tone (Hz) = 200.")
    look(still)
