"""Print the tables of docs/results.md: ``python -m benchmarks.results``."""

from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import avlab
from benchmarks.pretrained_results import use_test_networks
from benchmarks.processes import DATA


def table(manifest: str, split: str, systems: Any, conditions: Any = None) -> None:
    found = avlab.compare(systems, avlab.load_corpus(DATA / f"{manifest}.csv"), split, conditions=conditions)
    later = found.conditions[1:]
    print(f"\n{manifest}, {split}\n\n| system | rate | errors | EER | {''.join(f'{each} | ' for each in later)}")
    print("|---" * (4 + len(later)) + "|")
    for name in found.systems:
        first, others = found[name], "".join(f"{100 * found[name, each].accuracy:.1f} | " for each in later)
        print(f"| {name} | {str(first).replace(' %', '')} | {first.errors} | {100 * first.eer:.2f} | {others}")


def unknown_speakers() -> None:
    """Ten speakers enrol with five takes, and five are unknown; three times over, so that each is unknown once."""
    corpus, answers = avlab.load_corpus(DATA / "arabic-commands.csv"), []
    new = corpus[corpus["take"] > 5]
    for turn in range(3):
        known = ~corpus["speaker"].isin(corpus["speaker"].unique()[turn::3])
        named = avlab.identify(corpus[known & (corpus["take"] <= 5)], new["audio"].tolist(), system="robust")
        answers += [
            (k, a.speaker == s, a.speaker is None)
            for k, a, s in zip(known[new.index], named, new["speaker"], strict=True)
        ]
    enrolled, right, unknown = np.array(answers).T
    print(f"\nenrolled: {right[enrolled].mean():.1%} named, {unknown[enrolled].mean():.1%} unknown of {enrolled.sum()}")
    print(f"others: {unknown[~enrolled].mean():.1%} unknown of {(~enrolled).sum()}")


def across_sessions() -> dict[str, Any]:
    plain = make_pipeline(avlab.VoiceEmbedding(), KNeighborsClassifier(1, metric="cosine"))
    return {name: name for name in ("mfcc-mlp", "robust-audio", "pretrained-audio")} | {"CAM++ and a cosine": plain}


def main() -> None:
    use_test_networks()
    clean, boiler = avlab.condition(), DATA / "noise" / "boiler.wav"
    noises = {
        f"{name} {snr} dB": {"snr": snr, "noise": str(noise)}
        for name, noise in (("white", "white"), ("boiler", boiler))
        for snr in (10, 0)
    }
    voices = ["mfcc-mlp", "mfcc-rbf", "plp-mlp", "plp-rbf", "mfcc-svm", "mfcc-gmm", "mfcc-hmm", "robust-audio"]
    table("arabic-commands", "half", voices, clean | noises)
    for split in ("first:3", "text"):
        table("arabic-commands", split, ["mfcc-mlp", "robust-audio"])

    pictures = {"blur 3 %": {"blur": 0.03}, "dark": {"light": 0.25, "grain": 4}, "grain 20": {"grain": 20}}
    names = ["mfcc-mlp", "dct-mlp", "dwt-mlp", "brightness-rbf", "mfcc+dct-mlp", "mfcc+dct-linear"]
    both = {name: name for name in [*names, "robust-audio", "robust-visual", "robust"]}
    table("avletters", "take", both, clean | pictures)
    both |= {
        "robust without the face": avlab.robust(("voice", "mouth", "motion")),
        "robust without copies": avlab.robust(augment=False),
        "robust without quality weights": avlab.robust(quality=False),
    }
    table("virtual-people", "half", both, clean | {"white -5 dB": {"snr": -5}} | pictures)

    names = ["shape-svm", "modulation-svm", "kinetic-svm", "contour-svm", "discriminative-mlp"]
    lips: dict[str, Any] = {name: name for name in [*names, "predictive-mlp", "predictive-artmap"]}
    shuffled = avlab.sound_and_lips(make_pipeline(avlab.MFCC(), avlab.ShuffleFrames(), avlab.Deltas()))
    lips |= {f"{name}, shuffled": make_pipeline(shuffled, avlab.system(name)[-1]) for name in list(lips)[-2:]}
    table("avletters", "text", lips)

    table("librispeech-one-clip", "column:one_clip", across_sessions(), clean | {"boiler 0 dB": noises["boiler 0 dB"]})

    letters = avlab.load_corpus(DATA / "avletters.csv")
    for name in ("mfcc+dct-linear", "predictive-mlp", "robust"):
        print(f"\n{name}\n{avlab.verify(name, letters, impersonation=True).impersonation.round(3).to_string()}")
    scorer = make_pipeline(avlab.sound_and_lips(), avlab.Synchrony())
    print(f"\nsynchrony\n{avlab.synchrony_check(scorer, letters).round(3).to_string()}")
    unknown_speakers()


if __name__ == "__main__":
    main()
