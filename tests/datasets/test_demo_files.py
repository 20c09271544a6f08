import subprocess
import sys
from pathlib import Path

import av
import pandas as pd
import pytest
import soundfile

from avlab.datasets.demo import demo_manifest, ensure_demo, files, is_demo, write_demo_manifest
from avlab.errors import AvlabError


def rows(folder, *sizes):
    frame = demo_manifest(*sizes)
    return frame.assign(**{column: [str(folder / path) for path in frame[column]] for column in ("audio", "visual")})


def generate(folder, *sizes):
    ensure_demo(folder / "demo.csv", rows(folder, *sizes))
    return {path.name: path.read_bytes() for path in (folder / "demo_corpus").glob("S*")}


def test_the_tracked_manifest_is_the_default(tmp_path):
    tracked = Path(__file__).parents[2] / "data_manifest.csv"
    assert write_demo_manifest(tmp_path / "demo.csv").read_bytes().splitlines() == tracked.read_bytes().splitlines()
    frame = demo_manifest()
    assert frame[["speaker", "text", "take", "session", "audio"]].nunique().tolist() == [10, 28, 6, 3, 1680]


def test_a_different_manifest_is_not_overwritten(tmp_path):
    path = write_demo_manifest(tmp_path / "demo.csv", speakers=2)
    write_demo_manifest(path, speakers=2)
    with pytest.raises(AvlabError, match="exists"):
        write_demo_manifest(path)
    assert pd.read_csv(path)["speaker"].nunique() == 2


def test_only_the_needed_files_are_made_and_their_names_decide_their_content(tmp_path_factory):
    folder = tmp_path_factory.mktemp("few")
    few, more = generate(folder, 1, 1, 2), generate(tmp_path_factory.mktemp("more"), 2, 2, 3)
    assert len(few) == 4 and few.items() <= more.items() and len(set(more.values())) == 24
    sound = soundfile.info(folder / "demo_corpus/S01_a_01.wav")
    assert (sound.subtype, sound.duration) == ("PCM_16", 0.64)
    with av.open(folder / "demo_corpus/S01_a_01.mp4") as video:
        assert [frame.time for frame in video.decode(video=0)] == pytest.approx([index / 25 for index in range(16)])


def test_other_corpora_are_left_alone(tmp_path):
    own = pd.DataFrame({"audio": [str(tmp_path / "demo_corpus/anna.wav"), str(tmp_path / "S01_a_01.wav"), None]})
    ensure_demo(tmp_path / "own.csv", own)
    ensure_demo(tmp_path / "own.csv", rows(tmp_path / "elsewhere", 1, 1, 1))
    assert not list(tmp_path.iterdir())
    assert not is_demo(own) and is_demo(demo_manifest(1, 1, 1))


def test_a_new_generator_replaces_its_own_files_and_no_others(tmp_path, monkeypatch):
    (tmp_path / "demo_corpus").mkdir()
    (tmp_path / "demo_corpus/S01_a_01.wav").write_bytes(b"mine")
    generate(tmp_path, 1, 1, 3)
    (tmp_path / "demo_corpus/S01_a_02.wav").write_bytes(b"edited")
    monkeypatch.setattr(files, "_wav", lambda take: b"new")
    assert b"new" not in generate(tmp_path, 1, 1, 3).values()
    monkeypatch.setattr(files, "_version", lambda: "another version")
    after = generate(tmp_path, 1, 1, 3)
    assert [after[f"S01_a_0{take}.wav"] for take in (1, 2, 3)] == [b"mine", b"edited", b"new"]


def test_a_run_stopped_in_mid_write_is_finished_by_the_next(tmp_path_factory, monkeypatch):
    def half_write(path, content, write=Path.write_bytes):
        if "S01_a_02" in path.name:
            write(path, content[:100])
            raise KeyboardInterrupt
        write(path, content)

    folder = tmp_path_factory.mktemp("stopped")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "write_bytes", half_write)
        generate(folder, 1, 1, 3)
    assert generate(folder, 1, 1, 3) == generate(tmp_path_factory.mktemp("clean"), 1, 1, 3)


def test_two_processes_at_once_make_each_file_once(tmp_path):
    rows(tmp_path, 2, 4, 6).to_csv(tmp_path / "demo.csv")
    code = (
        "import sys, pandas, avlab.datasets.demo as demo; demo.ensure_demo(sys.argv[1], pandas.read_csv(sys.argv[1]))"
    )
    runs = [subprocess.Popen([sys.executable, "-c", code, tmp_path / "demo.csv"]) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert len((tmp_path / "demo_corpus" / files.LEDGER).read_text().splitlines()) == 1 + 96


def test_an_unwritable_folder_gets_a_message(tmp_path):
    (tmp_path / "demo_corpus").write_text("a file in the way")
    with pytest.raises(AvlabError, match="cannot be written"):
        generate(tmp_path, 1, 1, 1)
