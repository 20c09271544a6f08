import shutil

import pandas as pd

from avlab.cli import main


def test_scan_then_report_needs_no_box(data, tmp_path, monkeypatch):
    for clip in sorted((data / "grid").iterdir())[:3]:
        shutil.copy(clip, tmp_path)
    monkeypatch.chdir(tmp_path)
    assert main(["scan", ".", "--pattern", "{speaker}.mpg", "-o", "grid.csv"]) == 0
    assert main(["report", "--manifest", "grid.csv", "--embed-media"]) == 0
    page = (tmp_path / "report/01_corpus_exploration.html").read_text("utf-8")
    assert 'alt="The mouth box and the lip contours' in page
    assert set(pd.read_csv("report/tables/claims.csv")["verdict"]) == {"not testable here"}  # one clip for each speaker


def test_a_corpus_of_sound_alone_says_what_it_skips(data, tmp_path):
    rows = pd.read_csv(data / "arabic-commands.csv", dtype=str).query("text in ['one', 'two'] and take < '5'").head(40)
    rows.assign(audio=[data / name for name in rows["audio"]]).to_csv(tmp_path / "sound.csv", index=False)
    assert main(["report", "--manifest", str(tmp_path / "sound.csv"), "--out", str(tmp_path / "report")]) == 0
    claims = pd.read_csv(tmp_path / "report/tables/claims.csv").set_index("claim")
    assert claims.loc["The DCT beats the DWT", "verdict"] == "not testable here"
    assert claims.loc["MFCC beats PLP", "verdict"] != "not testable here"
    assert "the row has no picture" in (tmp_path / "report/03_dct_coefficient_count.html").read_text("utf-8")
    assert pd.read_csv(tmp_path / "report/tables/headline.csv")["judged by"].str.startswith("Voice").all()
