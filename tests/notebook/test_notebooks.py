"""The notebooks' code, run in this process on tiny corpora of each kind. tests/report runs it in real kernels."""

import re
from collections import Counter
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import pytest

from avlab.notebook import outputs
from avlab.tables import RECORD

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = {path.name[:2]: nbformat.read(path, 4) for path in sorted(FOLDER.glob("*.ipynb"))}
LESS_WORK = {
    "hidden_grid": [5, 30], "takes_grid": [1], "coefficient_grid": [10, 60], "drop_grid": [0, 1], "levels": [4],
    "wavelets": ["haar"], "snrs": [0], "frame_rates": [25], "tracking_noises": [0.1], "offsets": [0.08],
    "leaderboard": ["mfcc-rbf", "dct-rbf"], "clips_grid": [1], "durations": [0.25], "blur": 0.0, "grain": 0.0,
}  # fmt: skip


@pytest.fixture
def run(monkeypatch):
    """Runs a notebook, and gives its variables and its records. Figures are made, but not rendered."""
    records = []
    monkeypatch.setattr(outputs, "_emit", lambda data, *_: records.append(data.get(RECORD, {"kind": ""})))
    monkeypatch.setattr(outputs, "STAMP", "")
    monkeypatch.setattr(outputs, "_show_figure", lambda *_: None)

    def run_one(number, **parameters):
        records.clear()
        names = {}
        for cell in NOTEBOOKS[number].cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
            if "parameters" in cell.metadata.get("tags", ()):
                names |= {name: value for name, value in (LESS_WORK | parameters).items() if name in names}
        return names, list(records)

    with plt.rc_context():
        yield run_one


def save(rows, folder, source):
    for column in {"audio", "visual"} & set(rows):
        rows = rows.assign(**{column: [str(source / name) for name in rows[column]]})
    rows.to_csv(folder / "corpus.csv", index=False)
    return str(folder / "corpus.csv")


@pytest.mark.parametrize("number", NOTEBOOKS)
def test_a_notebook_has_the_shape_of_a_lesson(number):
    cells = NOTEBOOKS[number].cells
    text, code = ("\n".join(cell.source for cell in cells if cell.cell_type == kind) for kind in ("markdown", "code"))
    assert all(part in text for part in ("You will learn to", "$$", "## References"))
    assert "lesson.finding(" in code and "plt.subplots(" in code and not any(cell.get("outputs") for cell in cells)
    tagged = ["exercise" in cell.metadata.get("tags", ()) for cell in cells]
    start = next(place for place, cell in enumerate(cells) if cell.source.startswith("## Exercises"))
    assert tagged == [start <= place < len(cells) - 1 for place in range(len(cells))]
    assert max(len(cell.source.splitlines()) for cell in cells if not cell.metadata.get("tags")) <= 17


def test_each_derivation_equals_the_package_even_beside_bad_rows(run, small_manifest, tmp_path, capsys):
    rows = pd.read_csv(small_manifest, dtype=str).query("speaker < 'S04' and syllable == 'a'")
    (tmp_path / "bad.wav").write_bytes(b"RIFF" * 50)
    rows.loc[rows.index[0], ["audio", "visual"]] = str(tmp_path / "bad.wav"), str(tmp_path / "gone.mp4")
    manifest, verdicts = save(rows, tmp_path, small_manifest.parent), []
    for number in NOTEBOOKS:
        verdicts += [record.get("verdict") for record in run(number, manifest=manifest, keep_going=True)[1]]
    differences = dict(re.findall(r"Largest difference from (\S+): (\S+)", capsys.readouterr().out))
    assert {"avlab.mfcc", "avlab.plp", "avlab.dct", "avlab.dwt", "avlab.Align", "avlab.Supervector"} < set(differences)
    assert all(float(difference) < 1e-3 for difference in differences.values()), differences
    assert len([verdict for verdict in verdicts if verdict in ("supported", "contradicted", "undecided")]) == 16


def test_the_hidden_unit_slider_obeys_snr(run, small_manifest):
    names, _ = run("02", manifest=str(small_manifest), snr=0)
    _, axes = plt.subplots(1, 2)
    assert names["rates"].conditions == ["white noise at 0 dB"]
    assert str(names["rates"]["mfcc-mlp"]) in names["train"](*axes, units=30, text="")
    plt.close()


def test_notebook_03_can_use_the_papers_square_pictures(run, small_manifest):
    names, _ = run("03", manifest=str(small_manifest), picture_size=[120, 120])
    assert names["mouth"].shape == (120, 120)
    assert names["lips"].transform(names["lesson"].example("picture"))[0] == pytest.approx(
        names["vector"][:100], abs=0.1
    )


def test_notebook_11_goes_on_without_a_network_and_names_no_folder(run, own_manifest, tmp_path, monkeypatch):
    monkeypatch.setenv("AVLAB_OFFLINE", "1")
    monkeypatch.setenv("AVLAB_MODELS", str(tmp_path))
    monkeypatch.delenv("AVLAB_VOICE_MODEL", raising=False)
    names, records = run("11", manifest=str(own_manifest))
    (skipped,) = [record["text"] for record in records if record["kind"] == "skipped"]
    assert "needs a download" in skipped and str(tmp_path) not in skipped
    assert list(names["verified"]) == ["supervector"]


@pytest.mark.parametrize(
    ("name", "subset", "cause", "judged"),
    [
        ("arabic-commands", "text == 'one' and take < '5'", "the row has no picture", "MFCC beats PLP"),
        ("librispeech-one-clip", "audio.str.contains('000[01].flac')", "the row has no picture", None),
        ("avletters", "text < 'C'", "no waveform", "Fuzzy ARTMAP beats the predictive MLP"),
        ("virtual-people", "text == 'one' and take < '5'", "is a still picture", "Fusion lowers the equal error rate"),
        ("grid", "take < '4'", "no such repeats", "The DCT beats the DWT"),
        ("grid", "take == '1'", "split leaves no", None),
    ],
    ids=["sound", "one clip of free speech", "precomputed", "stills", "faces with spans", "nothing to test"],
)
def test_every_notebook_runs_to_its_end_and_gives_each_cause_once(name, subset, cause, judged, run, data, tmp_path):
    rows = pd.read_csv(data / f"{name}.csv", dtype=str).query(subset)
    manifest = save(rows[rows["speaker"].isin(rows["speaker"].unique()[:3])], tmp_path, data)
    verdicts, said = {}, Counter()
    for number in NOTEBOOKS:
        _, records = run(number, manifest=manifest, split="column:one_clip" if "one_clip" in rows else "")
        verdicts |= {record["claim"]: record for record in records if record["kind"] == "claim"}
        for record in records:
            said[number] += cause in " ".join([record.get("text", ""), *record.get("skipped", {}).values()])
    assert max(said.values()) == 1 and len(verdicts) == 16 and all(record["words"] for record in verdicts.values())
    tested = {claim for claim, record in verdicts.items() if record["verdict"] != "not testable here"}
    assert judged in tested if judged else not tested
