from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy.signal import welch

from avlab.corpus.boxes import save_boxes
from avlab.corpus.manifest import COLUMNS, complete, load_corpus, where, write_manifest
from avlab.errors import AvlabError, BadRows
from avlab.io.media import read_sound

CLEAN = "speaker,text,take,audio,start,Room\n007,NA,10,a/1.wav,0.5,x\nأحمد,بَ,2,a/2.wav,,\n"


def test_values(studio):
    corpus = load_corpus(studio.text("corpus.csv", CLEAN))
    assert list(corpus) == [*COLUMNS, "Room", "analysis_rate"]
    assert corpus.loc[2, ["speaker", "text", "take", "session", "view", "start"]].tolist() == [
        *("007", "NA", 10, "", "face", 0.5)
    ]
    assert corpus.loc[3, "audio"] == str(studio.folder / "a" / "2.wav")
    assert corpus["take"].dtype == np.int64
    assert where(corpus.iloc[1:], 3) == "corpus.csv line 3"
    assert load_corpus(studio.path("corpus.csv"), keep_going=True)["_keep_going"].all()


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), [2, 3]),
        (CLEAN.replace("\n", "\r"), [2, 3]),
        (CLEAN.replace(",", ";").replace("0.5", "0,5"), [2, 3]),
        (CLEAN.replace(",", "\t"), [2, 3]),
        (CLEAN.replace(",", " , "), [2, 3]),
        (CLEAN.replace("speaker,text", '"Speaker ", TEXT'), [2, 3]),
        (CLEAN.replace("x\n", "x\n\n,,,,,\n"), [2, 5]),
        ('Our "speaker, corpus;2024\n\n' + CLEAN, [4, 5]),
        (CLEAN.replace("2.wav,", "2.wav,NA"), [2, 3]),
        (CLEAN.replace("0.5", "0:00.5"), [2, 3]),
        (CLEAN.replace("0.5", '"00:00:00,500"'), [2, 3]),
        (CLEAN.replace("2.wav,", "2.wav,NaN"), [2, 3]),
        (CLEAN.replace("a/", "a\\"), [2, 3]),
        (CLEAN.replace(",10,", ",10.0,").replace(",,\n", "\n"), [2, 3]),
        (CLEAN.replace("\n", ",,\n"), [2, 3]),
        (CLEAN.replace("x\n", '"x\n"\n'), [2, 4]),
        (CLEAN.replace("أحمد", "\u200fا\u0654حمد\u00a0"), [2, 3]),
    ],
)
def test_files_from_spreadsheets_equal_their_clean_twin(studio, text, lines):
    clean = load_corpus(studio.text("clean.csv", CLEAN))
    pd.testing.assert_frame_equal(load_corpus(studio.text("a.csv", text)), clean.set_axis(pd.Index(lines, name="line")))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_excels_unicode_text_loads_and_takes_boxes(studio, encoding):
    path, text = studio.path("a.txt"), CLEAN.replace("0.5", "1:23.5").replace(",", "\t").replace("\n", "\r\n")
    path.write_bytes(f"\ufeff{text}".encode(encoding))
    corpus = load_corpus(path)
    assert (corpus.loc[2, "start"], corpus.loc[3, "speaker"]) == (83.5, "أحمد")
    boxed = corpus.assign(roi_x=1.0, roi_y=2.0, roi_w=30.0, roi_h=40.0)
    pd.testing.assert_frame_equal(load_corpus(save_boxes(path, boxed)), boxed)
    assert "\t1:23.5\tx\t1\t2\t30\t40\r\n" in path.read_bytes().decode("utf-16")


@pytest.mark.parametrize("forms", ["NFD NFD NFC", "NFC NFD NFC", "NFC NFC NFD"])
def test_a_name_that_a_mac_decomposed_is_found(studio, forms):
    folder, file, typed = map(normalize, forms.split(), ["Hélène", "أ.wav", "speaker,audio\na,Hélène/أ.wav"])
    assert studio.sound(f"{folder}/{file}").samefile(load_corpus(studio.text("a.csv", typed)).loc[2, "audio"])


def test_every_mistake_is_listed_by_line(studio):
    mistakes = {
        ",a.wav": "speaker is empty",
        "s,": "neither audio nor visual",
        "s,https://example.org/a.wav": "not a local file",
        "s,a.wav,side": "view is 'side'",
        "s,a.wav,,1:65": "start is '1:65'",
        "s,a.wav,,-1": "start is '-1'",
        "s,a.wav,,,inf": "end is 'inf'",
        's,a.wav,,"1,250"': "ambiguous",
        "s,a.wav,,2,2": "end is not after start",
        "s,a.wav,,,,1,2": "box is incomplete",
        "s,a.wav,,,,.1,.1,.5,.5": "in pixels",
        "s,a.wav,,,,,,,,extra": "more cells",
    }
    with pytest.raises(BadRows) as caught:
        load_corpus(
            studio.text("a.csv", "\n".join(["speaker,audio,view,start,end,roi_x,roi_y,roi_w,roi_h", *mistakes]))
        )
    for line, (problem, cause) in enumerate(zip(caught.value.problems, mistakes.values(), strict=True), 2):
        assert problem.startswith(f"a.csv line {line}: ")
        assert cause in problem


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no header"),
        (b"name,audio\na,b", "no header"),
        (b"speaker,audio\n", "no rows"),
        (b"speaker,audio,Audio\na,b,c", "two columns are named audio"),
        ("speaker,audio\na,b\né,c".encode("cp1252"), "line 3 is not UTF-8"),
        (b"PK\3\4speaker,audio", "is a workbook"),
        (b'speaker,audio\n"a,b\nc,d\n', "line 2.*quotation"),
    ],
)
def test_files_that_are_no_manifest(tmp_path, content, cause):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(AvlabError, match=cause):
        load_corpus(tmp_path / "a.csv")


@given(st.lists(st.text("ab7 ,;\"'=+-@\n\r<ب", min_size=1).filter(lambda text: text == text.strip()), min_size=1))
def test_any_name_survives_writing_and_none_is_a_formula(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("names") / "a.csv"
    write_manifest(pd.DataFrame({"speaker": names, "audio": path.with_name("-1.wav"), "end": 0.1 + 0.2}), path)
    corpus = load_corpus(path)
    assert corpus["speaker"].tolist() == names
    assert set(zip(corpus["audio"], corpus["end"], strict=True)) == {(str(path.with_name("-1.wav")), 0.1 + 0.2)}
    assert not pd.read_csv(path, dtype=str)["speaker"].str.match("[=+@-]").any()


def test_writing_is_relative_and_never_overwrites_silently(studio):
    corpus = load_corpus(studio.text("corpus.csv", CLEAN))
    with pytest.raises(AvlabError, match="already exists"):
        write_manifest(corpus.iloc[:1], studio.path("corpus.csv"))
    copy = write_manifest(corpus, studio.folder / "lists" / "copy.csv")
    assert "../a/1.wav" in copy.read_text(encoding="utf-8")
    pd.testing.assert_frame_equal(load_corpus(copy), corpus)


def test_a_hand_built_corpus_is_completed(studio):
    given = pd.DataFrame({"audio": [studio.sound("a.wav"), None], "visual": [None, "a.mat"], "end": [None, 1]})
    corpus = complete(given)
    assert corpus.loc[0, ["audio", "visual", "analysis_rate"]].tolist() == [str(studio.path("a.wav")), "", 16000]
    assert corpus["view"].tolist() == ["face", "mouth"]
    assert complete(corpus) is corpus
    assert len(given.columns) == 3


@pytest.mark.parametrize(
    ("rates", "wanted"),
    [
        ((8000, 8000), 8000),
        ((8000, 96000), 7200),
        ((16000, 44100), 14400),
        ((22050, 48000), 19800),
        ((44100, 48000), 22050),
    ],
)
def test_bandwidth_gives_no_speaker_away(studio, rates, wanted):
    spectra, path = [], studio.text("a.csv", "speaker,audio\na,0.wav\nb,1.wav\n")
    load_corpus(path)  # what is remembered now must not outlive the files' change
    for number, rate in enumerate(rates):
        noise = np.random.default_rng(number).normal(size=20 * rate) * rate**0.5 / 4000
        studio.sound(f"{number}.wav", noise, rate, subtype="FLOAT")
    for row in load_corpus(path).itertuples():
        assert row.analysis_rate == wanted
        spectra.append(10 * np.log10(welch(read_sound(row.audio, rate=wanted).samples, nperseg=128)[1]))
    assert np.abs(spectra[0] - spectra[1]).max() < 1
