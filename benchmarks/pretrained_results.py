"""Print the measured figures of docs/recognition.md: ``python -m benchmarks.pretrained_results``."""

import os
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
import pandas as pd
import soundfile
from PIL import Image
from pyannote.core import Annotation, Segment, Timeline
from pyannote.database.util import load_rttm
from pyannote.metrics.identification import IdentificationErrorRate
from scipy import signal

import avlab
from avlab.io import media
from benchmarks.processes import DATA

RATE = 16000
BOILER = DATA / "noise" / "boiler.wav"


def readers(data: Path = DATA) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The one clip that enrols each LibriSpeech reader, and the clips of their other chapters."""
    corpus = avlab.load_corpus(data / "librispeech-one-clip.csv")
    return corpus[corpus["one_clip"] == "train"], corpus[corpus["one_clip"] == "test"]


def with_faces(corpus: pd.DataFrame, data: Path = DATA) -> pd.DataFrame:
    """Each reader is lent one ORL face. Its first still enrols, and stills 6 to 10 test."""
    faces = dict(zip(corpus["speaker"].unique(), sorted((data / "orl-faces").iterdir()), strict=False))
    stills = (6 + corpus.groupby("speaker").cumcount() % 5).where(corpus["one_clip"] == "test", 1)
    return corpus.assign(
        visual=[str(faces[name] / f"{n}.pgm") for name, n in zip(corpus["speaker"], stills, strict=True)]
    )


def through_one_channel(files: pd.Series, folder: Path) -> list[str]:
    """Copies as if made in one room with one poor microphone: an echo, a band of 300 to 3,400 Hz, a hiss at 15 dB."""
    random, copies = np.random.default_rng(0), []
    echo = np.r_[1, 0.03 * random.standard_normal(3200) * np.exp(-np.arange(3200) / 600)]
    for file in files:
        samples = media.read_sound(file, rate=RATE).samples
        heard = signal.sosfilt(signal.butter(4, (300, 3400), "band", fs=RATE, output="sos"), samples)
        heard = signal.fftconvolve(heard, echo)[: len(samples)]
        copies.append(str(folder / f"{Path(file).stem}.wav"))
        soundfile.write(copies[-1], heard + random.normal(0, heard.std() / 10**0.75, len(heard)), RATE, "FLOAT")
    return copies


def conversation(clips: pd.DataFrame, known: list[str], path: Path, *, turns: int, seed: int = 0) -> Annotation:
    """Write turns of 2 to 3.5 s, with no pauses, by the speakers of some clips; and return who truly speaks when."""
    random, truth, speaker = np.random.default_rng(seed), Annotation(), None
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for _ in range(turns):
            speaker, clip = clips[clips["speaker"] != speaker].sample(random_state=random).iloc[0][["speaker", "audio"]]
            samples = media.read_sound(clip, rate=RATE).samples[-int(random.uniform(2, 3.5) * RATE) :]
            span = Segment(file.frames / RATE, (file.frames + len(samples)) / RATE)
            truth[span] = speaker if speaker in known else "unknown"
            file.write(samples)
    return truth


def side_by_side(videos: list[Path], path: Path, *, listeners_move: bool) -> Annotation:
    """Write GRID talkers in a row, speaking in turn. The others are frozen, or mouth their sentence."""
    films = [[image for _, image in media.read_frames(video, colour=True)] for video in videos]
    length, truth = min(map(len, films)), Annotation()
    sounds = [media.read_sound(video, rate=RATE).with_silence() for video in videos]
    samples = np.concatenate([np.pad(each, (0, RATE))[: length * RATE // 25] for each in sounds])
    with av.open(path, "w") as file:
        height, width, _ = films[0][0].shape
        picture = file.add_stream("mpeg4", rate=25, height=height, width=width * len(films), bit_rate=4_000_000)
        sound = file.add_stream("flac", rate=RATE, layout="mono")
        block = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
        block.rate, block.pts = RATE, 0
        file.mux(sound.encode(block) + sound.encode())
        for turn, video in enumerate(videos):
            truth[Segment(turn * length / 25, (turn + 1) * length / 25)] = video.stem
            for frame in range(length):
                row = [film[frame if place == turn or listeners_move else 0] for place, film in enumerate(films)]
                file.mux(picture.encode(av.VideoFrame.from_ndarray(np.hstack(row), "rgb24")))
        file.mux(picture.encode())
    return truth


def agreement(truth: Annotation, turns: pd.DataFrame, folder: Path) -> np.ndarray:
    """Seconds that are labelled rightly, labelled, in error and in all, as pyannote.metrics finds from the RTTM."""
    avlab.write_rttm(turns, folder / "turns.rttm", "turns")
    found = load_rttm(folder / "turns.rttm").get("turns", Annotation())
    parts = IdentificationErrorRate()(truth, found, uem=Timeline([truth.get_timeline().extent()]), detailed=True)
    errors = parts["confusion"] + parts["missed detection"] + parts["false alarm"]
    return np.array([parts["correct"], found.get_timeline().duration(), errors, parts["total"]])


def closed_sets(folder: Path) -> None:
    for manifest, split in (("librispeech-one-clip", "column:one_clip"), ("arabic-commands", "half")):
        conditions = avlab.condition() | avlab.condition(0, BOILER)
        found = avlab.compare(
            ["pretrained-audio"], avlab.load_corpus(DATA / f"{manifest}.csv"), split, conditions=conditions
        )
        for condition in found.conditions:
            result = found["pretrained-audio", condition]
            print(f"{manifest}, {condition}: {result.errors} errors of {len(result.tested)}, {result.accuracy:.1%}")


def fusion(folder: Path) -> None:
    corpus = with_faces(avlab.load_corpus(DATA / "librispeech-one-clip.csv"))
    faceless = corpus["speaker"].isin(corpus["speaker"].unique()[::5]) & (corpus["one_clip"] == "train")
    versions = {
        "all faces": corpus,
        "3 enrolled with no face": corpus.assign(visual=corpus["visual"].mask(faceless, "")),
    }
    conditions = {f"{snr} dB, blur {blur}": {"snr": snr, "blur": blur} for snr, blur in ((-5, 0.02), (-10, 0.025))}
    for name, rows in versions.items():
        systems = ["pretrained-audio", "pretrained"] + ["pretrained-visual"] * (rows is corpus)
        found = avlab.compare(systems, rows, "column:one_clip", conditions=conditions)
        for condition in conditions:
            print(f"{name}, {condition}: errors", {each: found[each, condition].errors for each in systems})


def thresholds(folder: Path) -> None:
    others = pd.DataFrame({"audio": sorted(map(str, (DATA / "librispeech-others").iterdir()))})
    clean = (*readers(), others)
    shared = [rows.assign(audio=through_one_channel(rows["audio"], folder)) for rows in clean]
    for channel, (known, new, unknown) in {"as recorded": clean, "one shared channel": shared}.items():
        for count in (15, 5, 1):
            named, rejected = [], []
            for group in np.split(known["speaker"].to_numpy(), 15 // count):
                identifier, own = avlab.Identifier(known[known["speaker"].isin(group)]), new[new["speaker"].isin(group)]
                named += [a.speaker == name for a, name in zip(identifier.identify(own), own["speaker"], strict=True)]
                rejected += [answer.speaker is None for answer in identifier.identify(unknown)]
            print(f"{channel}, {count} enrolled: {np.mean(named):.1%} named, {np.mean(rejected):.1%} of others unknown")
        checked = avlab.verify("pretrained-audio", pd.concat([known, new]), "column:one_clip").summary()
        print(f"{channel}, verify:", {name: round(value, 4) for name, value in checked.items()})
        rivals = dict(zip(known["speaker"], np.roll(known["audio"], 1), strict=True))
        for kind, files in {"one person": known.set_index("speaker")["audio"], "two people": rivals}.items():
            verdicts = Counter(avlab.match(files[row.speaker], row.audio).verdict for row in new.itertuples())
            print(f"{channel}, match of {kind}:", dict(verdicts))


def pairs(folder: Path) -> None:
    print(avlab.trials(DATA / "librispeech-trials.txt", "pretrained-audio", root=DATA / "librispeech"))


def timelines(folder: Path) -> None:
    (known, new), seconds = readers(), np.zeros(4)
    for seed in range(5):
        people = np.random.default_rng(seed).permutation(known["speaker"].to_numpy())[:6].tolist()
        truth = conversation(new[new["speaker"].isin(people)], people[:5], folder / "talk.wav", turns=24, seed=seed)
        turns = avlab.timeline(known[known["speaker"].isin(people[:5])], folder / "talk.wav")
        seconds += agreement(truth, turns, folder)
    right, labelled, errors, total = seconds
    print(f"conversations, {total:.0f} s: {right / labelled:.1%} of the labelled time is right,", end=" ")
    print(f"{labelled / total:.1%} is labelled, identification error rate {errors / total:.1%}")


def by_stills(videos: list[Path], folder: Path, voice: pd.DataFrame) -> pd.DataFrame:
    """GRID talkers enrolled by their first frame alone, so that only a face can name them; and one other ``voice``."""
    for video in videos:
        Image.fromarray(next(media.read_frames(video, colour=True))[1]).save(folder / f"{video.stem}.png")
    stills = pd.DataFrame(
        [(video.stem, folder / f"{video.stem}.png") for video in videos], columns=["speaker", "visual"]
    )
    return pd.concat([stills, voice[["speaker", "audio"]]], ignore_index=True)


def talkers(folder: Path) -> None:
    videos = sorted((DATA / "grid").glob("*.mpg"))
    known = by_stills(videos, folder, readers()[0][:1])
    for listeners_move in (False, True):
        seconds, unnamed = np.zeros(4), 0.0
        for first in (0, 3, 6):
            truth = side_by_side(videos[first:][:3], folder / "row.mkv", listeners_move=listeners_move)
            turns = avlab.timeline(known, folder / "row.mkv")
            seconds += agreement(truth, turns, folder)
            unnamed += (turns["end"] - turns["start"])[turns["speaker"] == "unknown"].sum()
        print(f"GRID, listeners {'mouthing' if listeners_move else 'still'}: of {seconds[1]:.1f} s labelled,", end=" ")
        print(f"{seconds[0] / seconds[1]:.1%} is right and {unnamed / seconds[1]:.1%} unknown")


def use_test_networks() -> None:
    os.environ.setdefault("AVLAB_MODELS", str(DATA / "models"))
    os.environ.setdefault("AVLAB_VOICE_MODEL", str(DATA / "models" / "campplus-for-tests.onnx"))


def main(*names: str) -> None:
    """Run the parts that are named, or all."""
    use_test_networks()
    for part in (closed_sets, fusion, thresholds, pairs, timelines, talkers):
        if part.__name__ in names or not names:
            with TemporaryDirectory() as folder:
                part(Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
