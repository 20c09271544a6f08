from collections import Counter

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import avlab
from avlab import cache
from avlab.features.storage import compute_together
from avlab.io import media

SETTINGS = [
    {},
    {"snr": 10},
    {"snr": 0},
    {"snr": 0, "seed": 1},
    {"snr": 0, "noise": "coloured"},
    {"snr": 0, "duration": 0.3},
    {"delay": 0.1, "still": True},
    {"grain": 9},
    {"grain": 9, "seed": 1},
    {"blur": 0.01},
    {"blur": 0.01, "clean_track": True},
]
FEATURES = [
    *(avlab.MFCC(), avlab.RootCepstra(), avlab.RootCepstra(19, filters=24), avlab.SoundQuality()),
    *(avlab.DCT(), avlab.DCT(frames=1), avlab.DWT(frames=1, shape=(60, 80)), avlab.Texture(), avlab.Motion()),
    avlab.PictureQuality(),
]


class Vandal(avlab.Feature):
    def extract(self, clip):
        for array in clip.sound().samples, clip.times(), clip.region(0)[0], *next(clip.picture_blocks(frames=1)):
            array[:] = 0
        return [0.0]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch, small_manifest):
    monkeypatch.setenv("AVLAB_CACHE", str(tmp_path))
    monkeypatch.setenv("AVLAB_JOBS", "1")


@pytest.mark.parametrize("corpus", ["mouths", "faces"])
def test_features_computed_together_equal_those_computed_alone(request, small, corpus, monkeypatch):
    rows = small.iloc[[0, 50]]
    if corpus == "faces":
        rows = avlab.load_corpus(request.getfixturevalue("data") / "grid.csv").head(1).assign(start=0.8, end=1.4)
    tables = [avlab.degrade(rows, **settings) for settings in SETTINGS]
    alone = [[feature.extract(clip) for table in tables for clip in avlab.clips(table)] for feature in FEATURES]
    cache.clear()
    compute_together([Vandal(), *FEATURES], tables)
    monkeypatch.setattr(avlab.Feature, "_outcome", None)
    for feature, wanted in zip(FEATURES, alone, strict=True):
        found = [row[0] if row.dtype == object else row for table in tables for row in feature.transform(table)]
        for one, other in zip(found, wanted, strict=True):
            np.testing.assert_allclose(one, other, rtol=1e-4, atol=1e-3)
            np.testing.assert_equal(getattr(one, "times", 0), getattr(other, "times", 0))


def test_all_systems_and_noises_share_two_readings_of_a_sound(small, monkeypatch):
    reads, read_sound = Counter(), media.read_sound
    monkeypatch.setattr(media, "read_sound", lambda path, **how: reads.update([path]) or read_sound(path, **how))
    conditions = avlab.condition() | avlab.condition(10) | avlab.condition(0) | avlab.condition(0, "coloured")
    avlab.compare(["mfcc-rbf", "plp-rbf", "lpcc-rbf"], small, conditions=conditions)
    assert len(reads) == 90 and set(reads.values()) == {2}  # one clean, and one for every noise


def test_the_cache_keeps_what_is_slow_and_not_what_is_bulky(small):
    tables = [avlab.degrade(small.head(2), **settings) for settings in ({}, {"snr": 0, "blur": 0.01})]
    tables.append(avlab.degrade(tables[-1], clean_track=True))
    compute_together([avlab.MFCC(), avlab.Texture(), avlab.DWT()], tables)
    kept = {kind: count for kind, count, _ in cache.contents()}
    assert (kept["MFCC"], kept["Texture"], kept.get("DWT")) == (2, 4, None)


def test_misspelt_streams_are_refused_as_noise_would_go_unnoticed(small):
    class Peak(avlab.Feature):
        streams = "sound"

        def extract(self, clip):
            return [clip.sound().samples.max()]

    with pytest.raises(avlab.AvlabError, match=r"Peak.streams is a tuple"):
        avlab.evaluate(make_pipeline(Peak(), avlab.RBF()), small, snr=0)
