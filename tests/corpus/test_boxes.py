from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from avlab.corpus.boxes import save_boxes
from avlab.corpus.manifest import BOX, load_corpus
from avlab.errors import AvlabError

PLAIN = "speaker,visual\na,a.mp4\nb,b.mp4\n"


def boxed(rows, x=1.5):
    return rows.assign(roi_x=x, roi_y=2.0, roi_w=30.0, roi_h=40.0)


def test_only_the_box_changes(studio):
    path = studio.text("a.csv", '\ufeffMy corpus\r\nSpeaker;visual;Note\r\n007;v\\a.mp4;"x;\ny"\r\n\r\nب;b.mp4')
    path.chmod(0o640)
    mode = path.stat().st_mode
    save_boxes(path, boxed(load_corpus(path).iloc[:1]))
    assert path.read_bytes().decode() == (
        "\ufeffMy corpus\r\nSpeaker;visual;Note;roi_x;roi_y;roi_w;roi_h\r\n"
        '007;v\\a.mp4;"x;\ny";1,5;2;30;40\r\n\r\nب;b.mp4;;;;;'
    )
    assert path.stat().st_mode == mode
    save_boxes(path, load_corpus(path).assign(**dict.fromkeys(BOX, np.nan)))
    assert load_corpus(path)[BOX].isna().all(axis=None)
    assert list(studio.folder.iterdir()) == [path]


def test_edits_made_meanwhile_survive(studio):
    path = studio.text("a.csv", PLAIN)
    corpus = load_corpus(path)
    studio.text("a.csv", "speaker,visual,note\nnew,c.mp4,\nrenamed,b.mp4,kept\n")
    save_boxes(path, boxed(corpus.iloc[1:]))
    saved = path.read_text()
    assert saved.splitlines()[1:] == ["new,c.mp4,,,,,", "renamed,b.mp4,kept,1.5,2,30,40"]
    with pytest.raises(AvlabError, match="line 2 .* removed"):
        save_boxes(path, boxed(corpus, x=9))
    assert path.read_text() == saved


def test_rows_that_share_a_picture_are_told_apart(studio):
    path = studio.text("a.csv", "speaker,text,visual\na,x,1.png\na,y,1.png\na,y,1.png\n")
    save_boxes(path, boxed(load_corpus(path).iloc[1:2]))
    assert load_corpus(path)["roi_x"].notna().tolist() == [False, True, False]


def test_saves_at_once_all_reach_the_working_copy(studio):
    path = studio.text("a.csv", "speaker,visual\n" + "".join(f"s,{n}.mp4\n" for n in range(6)))
    corpus, before = load_corpus(path), path.read_bytes()
    with ThreadPoolExecutor(6) as pool:
        [copy] = set(pool.map(lambda n: save_boxes(path, boxed(corpus.iloc[[n]], n), target="mine.csv"), range(6)))
    assert load_corpus(copy)["roi_x"].tolist() == list(range(6))
    assert path.read_bytes() == before


def test_a_failed_save_loses_nothing(studio, monkeypatch):
    path = studio.text("a.csv", PLAIN)
    corpus = load_corpus(path)
    for box in ({"roi_x": -1}, {"roi_w": 0}, {"roi_h": np.nan}):
        with pytest.raises(AvlabError, match="A box needs"):
            save_boxes(path, boxed(corpus).assign(**box))
    with pytest.raises(AvlabError, match="in the folder"):
        save_boxes(path, boxed(corpus), target=studio.path("elsewhere/a.csv"))

    def full_disk(self, content):
        self.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(AvlabError, match="No space"):
        save_boxes(path, boxed(corpus))
    assert path.read_text() == PLAIN
    assert not list(studio.folder.glob(".*"))
