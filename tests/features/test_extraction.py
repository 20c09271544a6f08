import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.base import clone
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


def test_code_that_is_edited_and_reloaded_never_shares_the_old_codes_values(small_manifest, tmp_path):
    shutil.copytree(Path(avlab.__file__).parent, tmp_path / "avlab")
    script = f"""
import importlib, pathlib, sys, avlab
from avlab.features import voice
rows, file = avlab.load_corpus({str(small_manifest)!r}).head(1), pathlib.Path(voice.__file__)
text = file.read_text()
if sys.argv[1] == "edit":
    voice.PLP().transform(rows)
    file.write_text(text.replace("Frames(values,", "Frames(0 * values,"))
    importlib.reload(voice)
print(*(bool(feature().transform(rows)[0, 0].any()) for feature in (voice.PLP, voice.LPCC)))
file.write_text(text)
"""
    run = partial(subprocess.check_output, cwd=tmp_path, text=True, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert run([sys.executable, "-Bc", script, "edit"]).split() == ["False", "False"]
    assert run([sys.executable, "-Bc", script, "restored"]).split() == ["True", "True"]


def test_an_attribute_set_by_hand_recomputes_and_survives_cloning(small):
    class Scaled(avlab.MFCC):
        def __init__(self, gain=1.0):
            super().__init__(5)
            self.gain, self.shift = gain, 0.0

        def extract(self, clip):
            return self.gain * np.asarray(super().extract(clip)).mean(axis=0) + self.shift

    feature = Scaled(2.0)
    before = feature.transform(small.head(2))
    feature.shift = 7.0
    assert clone(feature).transform(small.head(2)) == pytest.approx(before + 7) and before.shape == (2, 5)


@pytest.mark.parametrize("last", [avlab.Stretch(2), avlab.Supervector(2, random_state=0)], ids=repr)
def test_features_name_their_columns(small, last):
    steps = make_pipeline(avlab.MFCC(3), avlab.Deltas(), last)
    plain = clone(steps).fit(small)
    table = steps.set_output(transform="pandas").fit_transform(small)
    assert table.index.equals(small.index) and list(table) == list(plain.get_feature_names_out())
    assert table.to_numpy() == pytest.approx(plain.transform(small)) and table.shape[1] == 12
    assert list(avlab.SoundQuality().fit(small).get_feature_names_out()) == ["soundquality0"]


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
    with pytest.raises(avlab.NotTestable, match="cannot be degraded"):  # and not a rate of 0
        avlab.evaluate(avlab.Fusion([("ecapa", ecapa)]), corpus, snr=10)
    np.save(own_manifest.with_name("0.npy"), np.eye(5)[4])
    assert avlab.evaluate(ecapa, corpus).errors == 1


@pytest.mark.parametrize(("name", "feature"), [("mfcc-gmm", "MFCC"), ("modulation-svm", "LipModulation")])
def test_all_folds_share_one_computation_of_a_feature(small, tmp_path, monkeypatch, name, feature):
    monkeypatch.setenv("AVLAB_CACHE", str(tmp_path))
    avlab.evaluate(name, small)
    assert (feature, 90) in [entry[:2] for entry in cache.contents()]
