"""Embedding voices against sherpa-onnx, and what a person waits for at each command that recognises."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import sherpa_onnx
import soundfile

import avlab
from benchmarks.pretrained_results import conversation, readers, use_test_networks
from benchmarks.processes import DATA, python
from benchmarks.timing import Row, race

TURNS_A_MINUTE = 22


def embedding(work: str, manifest: str, step: int) -> Row:
    """Both read the same files, and run the same network on one thread. Neither keeps a cache."""
    clips, voices = avlab.clips(avlab.load_corpus(DATA / manifest)[::step]), avlab.VoiceEmbedding()
    settings = sherpa_onnx.SpeakerEmbeddingExtractorConfig(os.environ["AVLAB_VOICE_MODEL"], num_threads=1)
    extractor = sherpa_onnx.SpeakerEmbeddingExtractor(settings)

    def theirs(path: str) -> np.ndarray:
        samples, rate = soundfile.read(path, dtype="float32")
        stream = extractor.create_stream()
        stream.accept_waveform(rate, samples)
        stream.input_finished()
        return np.array(extractor.compute(stream))

    cosines = [voices.extract(clip) @ (other := theirs(clip.audio)) / np.linalg.norm(other) for clip in clips]
    return race(
        f"embed {len(clips)} {work}",
        lambda: [voices.extract(clip) for clip in clips],
        {"sherpa-onnx": lambda: [theirs(clip.audio) for clip in clips]},
        target=1,
        note=f"median cosine {np.median(cosines):.2f}: the front ends differ, and avlab skips pauses",
    )


def commands(folder: Path, clips: list[str]) -> Iterator[Row]:
    """Each with an empty cache; and then a long list, whose recordings the short one has embedded."""
    pairs, root = DATA / "librispeech-trials.txt", DATA / "librispeech"
    (folder / "long.txt").write_text(106 * pairs.read_text())
    runs = {
        "enrol 120 clips": ["enrol", DATA / "librispeech-one-clip.csv", "-o", folder / "all.json"],
        "identify one clip of 4 s": ["identify", "--model", folder / "known.json", clips[0]],
        "match two clips of 4 s": ["match", *clips[:2]],
        "check --labels, 180 clips": ["check", DATA / "librispeech.csv", "--labels"],
        "trials, 5,682 pairs of 180 clips": ["trials", pairs, "--root", root],
        "trials, 602,292 pairs, already embedded": ["trials", folder / "long.txt", "--root", root],
    }
    for work, arguments in runs.items():
        run = python("-m", "avlab", *arguments, AVLAB_CACHE=folder / work.replace(",", " ").split()[0])
        yield Row(work, run.seconds, megabytes=run.megabytes)


def rows(minutes: int = 60) -> Iterator[Row]:
    if not (DATA / "librispeech.csv").exists():
        return
    use_test_networks()
    yield embedding("LibriSpeech clips of 4 s", "librispeech.csv", 12)
    yield embedding("Arabic digits of 1 s", "arabic-commands.csv", 37)
    known, new = readers()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        avlab.enrol(known).save(folder / "known.json")
        yield from commands(folder, new["audio"].tolist())
        command = "-m", "avlab", "identify", "--model", folder / "known.json", folder / "talk.flac"
        conversation(new, [], folder / "talk.flac", turns=minutes * TURNS_A_MINUTE)
        run = python(*command, "--timeline", folder / "talk.rttm", AVLAB_JOBS=2)
        yield Row(f"timeline of {minutes} minutes, two cores", run.seconds, target=3 * minutes, megabytes=run.megabytes)
        samples, rate = soundfile.read(folder / "talk.flac", frames=599 * 16000)
        soundfile.write(folder / "talk.flac", np.resize(samples, 599 * rate), rate)
        run = python(*command)
        yield Row("identify one clip of 10 minutes", run.seconds, megabytes=run.megabytes)
