import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from avlab.errors import UnusableMedia
from avlab.io.media import probe, read_frames


def with_palette(grey):
    image = Image.fromarray(255 - grey).convert("P")
    image.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    return image


def with_exif_rotation(grey):
    image = Image.fromarray(np.rot90(grey))
    image.getexif()[0x0112] = 6
    return image


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.pgm", Image.fromarray),
        ("palette.bmp", with_palette),
        ("alpha.png", lambda grey: Image.fromarray(grey).convert("RGBA")),
        ("deep.png", lambda grey: Image.fromarray(grey.astype(np.uint16) * 257)),
        ("deep.pgm", lambda grey: Image.fromarray(grey.astype(np.uint16) * 257)),
        ("turned.JPG", with_exif_rotation),
    ],
)
def test_stills_equal_their_clean_twin(studio, name, make):
    clean, path = studio.picture(5), studio.path(name)
    image = make(clean)
    image.save(path, exif=image.getexif(), quality=100)
    [(time, grey)], [(_, colour)] = read_frames(path, start=2, end=3), read_frames(path, colour=True)
    assert (time, grey.dtype) == (0, np.uint8)
    assert np.abs(grey.astype(int) - clean).max() <= (2 if "JPG" in name else 0)
    assert np.array_equal(colour, np.dstack([grey] * 3))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UnusableMedia, match="cut short"):
        next(read_frames(path))


def test_transparent_pixels_are_black(studio):
    Image.new("RGBA", (4, 4), (200, 100, 50, 0)).save(studio.path("a.png"))
    assert not next(read_frames(studio.path("a.png")))[1].any()


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_huge_still_is_refused_from_its_header(studio):
    for side in (12_000, 90_000):
        with pytest.raises(UnusableMedia, match="limit of .*pixels"):
            next(read_frames(studio.text("a.pgm", f"P5 {side} {side} 255\n")))


@pytest.mark.parametrize("form", ["frame{}.png", "{}", "mat"])
def test_numbered_frames_come_in_natural_order(studio, form):
    images = [studio.picture(number, 60, 80) for number in range(12)]
    path = studio.path("clip.mat" if form == "mat" else "clip")
    if form == "mat":
        savemat(path, {"vid": np.stack([image.ravel("F") for image in images], 1), "siz": [60, 80, 12]})
    else:
        studio.text("clip/Thumbs.db", "")
        studio.text("clip/._frame1.png", "")
        for number, image in enumerate(images):
            Image.fromarray(image).save(path / form.format(number), "PNG")
    assert np.array_equal([image for _, image in read_frames(path)], images)
    part = [(round(time, 3), studio.number(image)) for time, image in read_frames(path, start=0.28, end=0.4)]
    assert part == [(0, 7), (0.04, 8), (0.08, 9)]
    assert [studio.number(image) for _, image in read_frames(path, only_middle=True, colour=True)] == [6]
    assert probe(path).width == 80
    with pytest.raises(UnusableMedia, match="no frame in this span"):
        next(read_frames(path, start=0.05, end=0.07))


def test_bad_folders(studio):
    studio.text("clip/notes.txt", "")
    with pytest.raises(UnusableMedia, match="folder with no pictures"):
        next(read_frames(studio.path("clip")))
    for side in (4, 5):
        Image.new("L", (side, side)).save(studio.path(f"clip/{side}.png"))
    with pytest.raises(UnusableMedia, match="different sizes"):
        list(read_frames(studio.path("clip")))


def test_a_tiled_heic_is_read_whole_and_upright(studio):
    import pillow_heif

    upright = studio.picture(3, 256, 192)
    tiled = pillow_heif.from_pillow(Image.fromarray(upright).convert("RGB"))
    tiled.save(studio.path("IMG.HEIC"), quality=90, tile_size=64)
    assert b"grid" in studio.path("IMG.HEIC").read_bytes()
    assert np.abs(next(read_frames(studio.path("IMG.HEIC")))[1].astype(int) - upright).mean() < 3
    with pytest.raises(UnusableMedia, match="IMG.mp4 is a HEIC"):
        next(read_frames(studio.path("IMG.HEIC").rename(studio.path("IMG.mp4"))))


@pytest.mark.parametrize(
    ("name", "form"), [("a.jfif", "JPEG"), ("a.HEIC", "JPEG"), ("a.jpg", "PNG"), ("a.png", "AVIF")]
)
def test_a_still_is_read_by_its_content(studio, name, form):
    Image.fromarray(studio.picture(3)).save(studio.path(name), form)
    assert np.abs(next(read_frames(studio.path(name)))[1].astype(int) - studio.picture(3)).mean() < 3


@pytest.mark.parametrize(("later", "read"), [((96, 128), (48, 64)), ((64, 48), (64, 48)), ((48, 32), (48, 32))])
def test_a_change_of_resolution_is_undone_and_a_change_of_shape_is_not_stretched(studio, later, read):
    for name, shape in (("first.ts", (48, 64)), ("second.ts", later)):
        studio.video(name, sound=None, frames=5, images=[studio.picture(3, *shape)] * 5)
    studio.text("list", "file first.ts\nfile second.ts\n")
    frames = [image for _, image in read_frames(studio.convert("both.ts", "ffmpeg -f concat -i list -c copy both.ts"))]
    assert [image.shape for image in frames] == [(48, 64)] * 5 + [read] * 5
