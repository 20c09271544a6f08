import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

import avlab
from avlab import cache
from avlab.io import media


def first(feature, rows):
    return np.asarray(feature.transform(rows.head(1))[0, 0])


def test_a_second_run_reads_no_media(small, monkeypatch):
    wanted = first(avlab.MFCC(), small)
    monkeypatch.setattr(media, "read_sound", None)
    assert (first(avlab.MFCC(), small) == wanted).all() and wanted.dtype == np.float32


def test_a_changed_file_recomputes_even_with_its_old_size_and_date(own_manifest):
    corpus = avlab.load_corpus(own_manifest)
    before, (path, other) = avlab.evaluate("mfcc-rbf", corpus).scores, corpus["audio"].iloc[[0, 40]]
    status, (samples, rate) = Path(path).stat(), soundfile.read(other)
    soundfile.write(path, samples / 2, rate)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert Path(path).stat().st_size == status.st_size
    assert first(avlab.MFCC(), corpus) == pytest.approx(first(avlab.MFCC(), corpus.iloc[40:]), abs=1)
    assert not avlab.evaluate("mfcc-rbf", corpus).scores.equals(before)


@pytest.mark.parametrize("change", [{"roi_x": 1.0}, {"start": 0.2}, {"end": 0.3}])
def test_a_changed_box_or_span_recomputes(small, change):
    assert (first(avlab.DCT(frames=1), small) != first(avlab.DCT(frames=1), small.assign(**change))).any()


def test_changed_package_code_recomputes(small, tmp_path, monkeypatch):
    shutil.copytree(Path(cache.__file__).parent / "dsp", tmp_path / "dsp")
    (tmp_path / "frames.py").touch()
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "cache.py"))
    before = cache.code_version.__wrapped__("dsp")
    (tmp_path / "dsp" / "mfcc.py").write_text("changed")
    assert cache.code_version.__wrapped__("dsp") != before


def test_all_bad_rows_are_listed_by_line(own_manifest):
    corpus = avlab.load_corpus(own_manifest)
    Path(corpus.loc[3, "audio"]).unlink()
    soundfile.write(corpus.loc[9, "audio"], np.zeros(8000), 22050)
    with pytest.raises(avlab.BadRows, match=r"(?s)corpus.csv line 3: .*not found.*corpus.csv line 9: .*silen"):
        avlab.MFCC().transform(corpus)


def test_no_nan_reaches_a_classifier(small):
    class Broken(avlab.Feature):
        def extract(self, clip):
            return np.array([np.nan])

    with pytest.raises(avlab.BadRows, match="not finite"):
        Broken().transform(small.head(2))


@pytest.mark.parametrize("feature", [avlab.MFCC(), avlab.PLP(), avlab.LPCC(), avlab.MFCC(rasta=True)], ids=repr)
def test_a_clip_shorter_than_a_frame_gives_one_finite_frame(small, feature):
    frames = first(feature, small.assign(start=0.3, end=0.303))
    assert len(frames) == 1 and np.isfinite(frames).all()


@pytest.mark.parametrize("name", ["predictive-mlp", "kinetic-svm", "contour-svm", "discriminative-mlp"])
def test_stills_are_refused_where_motion_is_needed(data, name):
    corpus = avlab.load_corpus(data / "virtual-people.csv").head(20)
    with pytest.raises(avlab.NotTestable, match="still picture, and this needs lip motion"):
        avlab.evaluate(name, corpus.assign(speaker=["a", "b"] * 10))


def test_the_face_and_the_mouth_are_different_regions(data, small):
    grid = avlab.load_corpus(data / "grid.csv")
    assert (first(avlab.DCT(region="face"), grid) != first(avlab.DCT(), grid)).all()
    with pytest.raises(avlab.NotTestable, match="mouth only"):
        avlab.DCT(region="face").transform(small)


def test_embeddings_are_one_more_stream(own_manifest):
    table, random = pd.read_csv(own_manifest), np.random.default_rng(0)
    table["ecapa"] = [f"{row}.npy" for row in table.index]
    for name, code in zip(table["ecapa"], table["speaker"].factorize()[0], strict=True):
        np.save(own_manifest.with_name(name), np.eye(5)[code] + random.normal(0, 0.05, 5))
    table.to_csv(own_manifest, index=False)
    corpus, ecapa = avlab.load_corpus(own_manifest), make_pipeline(avlab.Embedding("ecapa"), RidgeClassifier())
    assert (
        avlab.evaluate(avlab.Fusion([("ecapa", ecapa), ("light", avlab.system("brightness-rbf"))]), corpus).errors == 0
    )
    assert avlab.evaluate(ecapa, corpus).errors == 0
    np.save(own_manifest.with_name("0.npy"), np.eye(5)[4])
    assert avlab.evaluate(ecapa, corpus).errors == 1
