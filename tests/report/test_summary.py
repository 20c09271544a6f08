import pytest

from avlab.report.pages import Chapter
from avlab.report.summary import Summary


def row(system, modality, accuracy, **other):
    usual = {"split": "half", "condition": "clean", "eer": 0.1, "chance": 0.1, "notes": [], "clue": "", "networks": {}}
    return usual | {"system": system, "modality": modality, "accuracy": accuracy, "low": accuracy - 0.05} | other


@pytest.fixture
def summary():
    rows = [
        row("mfcc-mlp", "voice", 0.17, notes=["One session."]),
        row("mfcc-gmm", "voice", 0.83, notes=["One session."], networks={"CAM++": "abc"}),
        row("mfcc-gmm", "voice", 0.99, condition="white noise at 5 dB"),
        row("mfcc-mlp, hidden 45", "voice", 0.98),
        row("dct-mlp", "lips", 0.6),
        row("robust", "both", 1.0, clue="Only some have boxes."),
        row("brightness-rbf", "baseline", 0.7),
    ]
    records = [{"kind": "results", "rows": rows}, {"kind": "caution", "text": "Free speech."}] * 2
    return Summary([Chapter("02", "Voice", records, "", [], "")], {"snr": None, "noise": "white"}, "half")


def test_the_headline_has_the_best_named_systems_beside_the_papers_and_no_rate_with_a_clue(summary):
    assert [(each["role"], each["system"], each["accuracy"]) for each in summary.headlines()] == [
        ("Voice, the best", "mfcc-gmm", 0.83),
        ("Voice, the paper's", "mfcc-mlp", 0.17),
        ("Picture, the best and the paper's", "dct-mlp", 0.6),
        ("Baseline", "brightness-rbf", 0.7),
    ]
    assert len(summary.results) == 7 and summary.networks == {"CAM++": "abc"}


def test_each_thing_to_distrust_is_said_once(summary):
    starts = ["Free speech.", "One session.", "The baseline brightness-rbf identifies 70.0 %", "Only some have boxes."]
    assert all(text.startswith(start) for text, start in zip(summary.cautions(), starts, strict=True))


@pytest.mark.parametrize(
    ("verdicts", "answer"),
    [
        (["supported", "supported"], "Yes."),
        (["supported", "contradicted"], "In some forms."),
        (["undecided", "contradicted"], "Not clearly."),
        (["contradicted", "not testable here"], "No."),
        (["not testable here"], ""),
    ],
)
def test_the_answer_on_fusion_follows_every_chapters_verdict(verdicts, answer):
    findings = [{"kind": "finding", "topic": "fusion", "verdicts": [verdict]} for verdict in verdicts]
    chapters = [Chapter(str(number), "", [each], "", [], "") for number, each in enumerate(findings)]
    assert Summary(chapters, {"snr": None, "noise": "white"}, "half").answer("fusion") == answer
