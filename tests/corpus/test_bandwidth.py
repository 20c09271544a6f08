import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

from avlab.corpus.manifest import analysis_rate, complete, load_corpus


@pytest.mark.parametrize(
    ("suffix", "options", "highest"),
    [("opus", "-ar 8000 -b:a 16k", 7200), ("mp3", "-b:a 16k", 10000), ("wav", "-af aresample=8k,aresample=16k", 7200)],
)
def test_a_band_that_a_codec_cut_counts_as_a_low_rate(data, studio, suffix, options, highest):
    corpus = load_corpus(data / "arabic-commands.csv").iloc[:200:25].drop(columns="analysis_rate")
    for line in corpus.index[:2]:
        studio.path("in.wav").write_bytes((data / corpus.loc[line, "audio"]).read_bytes())
        name = f"{line}.{suffix}"
        corpus.loc[line, "audio"] = str(studio.convert(name, f"ffmpeg -i in.wav {options} {name}"))
    assert 0.7 * highest <= analysis_rate(corpus) == analysis_rate(corpus[::-1]) <= highest


@pytest.mark.parametrize(("name", "rate"), [("arabic-commands", 16000), ("librispeech", 16000), ("grid", 22050)])
def test_clean_corpora_keep_their_band(data, name, rate):
    assert set(load_corpus(data / f"{name}.csv")["analysis_rate"]) == {rate}


@pytest.mark.parametrize("narrow", [False, True])
def test_quiet_speech_is_told_from_a_cut_band(data, studio, narrow):
    corpus = load_corpus(data / "arabic-commands.csv").iloc[:500:9]
    sounds = [soundfile.read(path)[0] / 10 for path in corpus["audio"]]
    sounds = [soxr.resample(soxr.resample(each, 2, 1), 1, 2) if narrow else each for each in sounds]
    files = [studio.sound(f"{number}.wav", each) for number, each in enumerate(sounds)]
    rate = complete(pd.DataFrame({"speaker": np.array(corpus["speaker"]), "audio": files}))["analysis_rate"][0]
    assert rate <= 8000 if narrow else rate == 16000
