import numpy as np
import pandas as pd
import pytest
import soundfile

import avlab
from avlab.notebook import claims


def lesson_on(rows, folder, **settings):
    rows.drop(columns="analysis_rate", errors="ignore").to_csv(folder / "corpus.csv", index=False)
    return avlab.Lesson(folder / "corpus.csv", **settings)


def test_a_lesson_has_at_most_ten_members(small_manifest):
    assert len([name for name in dir(avlab.Lesson(small_manifest)) if not name.startswith("_")]) <= 10


@pytest.mark.parametrize("wrong", [{"level": 0}, {"snr": "10"}, {"wavelets": "db4"}, {"embed_media": "false"}])
def test_a_wrong_parameter_is_named(small_manifest, wrong):
    with pytest.raises(avlab.AvlabError, match=f"parameter {next(iter(wrong))} "):
        avlab.Lesson(small_manifest, **wrong)


def test_a_cause_is_given_once_however_it_comes_up(small, tmp_path, capsys):
    lesson = lesson_on(small[["speaker", "text", "take", "audio"]], tmp_path)
    assert lesson.has("sound", "test rows", "spare takes", "fixed texts", avlab.MFCC())
    assert not any(lesson.has(need) for need in ("picture", "motion", avlab.DCT()))
    rates = avlab.compare(["mfcc-rbf", "dct-rbf"], lesson.corpus)
    lesson.show(rates, "Both.")
    lesson.claim("Lips beat the voice", claims.gain(rates, "dct-rbf", "mfcc-rbf"))
    page = capsys.readouterr().out
    assert page.count("the row has no picture") == 1 and "Skipped: the parts that need pictures." in page
    assert "Verdict: not testable here." in page and "dct-rbf" in rates.skipped


def test_examples_pass_over_rows_that_lack_the_stream(small, tmp_path):
    small.loc[small.index[:10], "visual"] = ""
    small.loc[small["speaker"] == "S02", "visual"] = ""
    lesson = lesson_on(small, tmp_path)
    rows = lesson.example("picture", speakers=2)
    assert rows["speaker"].tolist() == ["S01", "S03"] and rows.index[0] == small.index[10]
    with pytest.raises(avlab.AvlabError, match="cannot have 'pictures'"):
        lesson.has("pictures")


@pytest.mark.parametrize(
    ("seconds", "texts", "cause"),
    [(1, "aabb", ""), (1, "", "no such repeats"), (1, "abcd", "no such repeats"), (6, "aabb", "lasts about 6 s")],
)
def test_only_short_recurring_texts_get_a_verdict(seconds, texts, cause, tmp_path, capsys):
    rows = pd.DataFrame({"speaker": list("AAAABBBB"), "text": [*texts, *texts] or "", "take": [1, 2, 3, 4] * 2})
    rows["audio"] = [f"{number}.wav" for number in rows.index]
    for number, name in enumerate(rows["audio"]):
        soundfile.write(tmp_path / name, np.random.default_rng(number).normal(0, 0.1, 8000 * seconds), 8000)
    lesson = lesson_on(rows, tmp_path, split="take" if texts == "abcd" else "half")
    lesson.claim("It works", claims.Evidence("a lead", 2, 1, 3), "fixed texts")
    page = capsys.readouterr().out
    assert cause in page and f"Verdict: {'not testable here' if cause else 'supported'}." in page
