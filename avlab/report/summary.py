"""What a report's front page says, gathered from the records that its notebooks left."""

from typing import Any, NamedTuple

import pandas as pd

from avlab import cache
from avlab.corpus.manifest import LABELS, NUMBERS
from avlab.evaluation.comparison import condition
from avlab.evaluation.leaks import content_digests
from avlab.evaluation.result import SUMMARY
from avlab.notebook.claims import CLAIMS
from avlab.plots.style import BOTH, GREY, LIPS, VOICE
from avlab.report.pages import Chapter

HEADLINES = {
    "mfcc-mlp": ("Voice, as in the paper", VOICE),
    "dct-mlp": ("Lips, as in the paper", LIPS),
    "mfcc+dct-mlp": ("Both, as in the paper", BOTH),
    "robust": ("All that the corpus has", BOTH),
    "brightness-rbf": ("Brightness alone", GREY),
}


class Summary(NamedTuple):
    """``results`` has every rate. ``usual`` has each system's under the run's own condition."""

    results: pd.DataFrame
    usual: pd.DataFrame
    claims: pd.DataFrame
    failures: list[str]

    def headlines(self) -> list[tuple[str, str, Any]]:
        """The description, colour and row of each main system that was tested."""
        return [(*HEADLINES[name], self.usual.loc[name]) for name in HEADLINES if name in self.usual.index]


def summarise(chapters: list[Chapter], values: dict[str, Any]) -> Summary:
    results, (title,) = _results(chapters), condition(values.get("snr"), values.get("noise", "white"))
    usual = results[results["condition"] == title].drop_duplicates("system").set_index("system", drop=False)
    failures = [f"{chapter.name}.ipynb {chapter.failure}" for chapter in chapters if chapter.failure]
    return Summary(results, usual, _claims(chapters), failures)


def side_by_side(summaries: dict[str, Summary]) -> dict[str, pd.DataFrame]:
    """Tables of rates and of verdicts, with a column for each run."""
    rates = {
        label: pd.Series(
            {
                row.system: f"{100 * row.accuracy:.1f} ({100 * row.low:.1f} to {100 * row.high:.1f})"
                for row in each.usual.itertuples()
            },
            dtype=str,
        )
        for label, each in summaries.items()
    }
    verdicts = {label: each.claims.set_index("claim")["verdict"] for label, each in summaries.items()}
    return {
        "Recognition rates in %, with 95 % intervals": pd.concat(rates, axis=1).rename_axis("system").reset_index(),
        "The papers' claims": pd.concat(verdicts, axis=1).reset_index(),
    }


def fingerprint(corpus: pd.DataFrame) -> str:
    """A digest of the labels, spans, boxes and media content, which does not depend on where the files lie."""
    content = [content_digests(corpus[name].tolist()) for name in ("audio", "visual")]
    return cache.key("corpus", corpus[[*LABELS, "view", *NUMBERS]].to_numpy().tolist(), content)[-16:]


def _results(chapters: list[Chapter]) -> pd.DataFrame:
    rows = [
        {"notebook": chapter.name, **row, "notes": " ".join(row["notes"])}
        for chapter in chapters
        for record in chapter.records
        for row in record.get("rows", ())
    ]
    return pd.DataFrame(rows, columns=["notebook", *SUMMARY, "notes"]).drop_duplicates()


def _claims(chapters: list[Chapter]) -> pd.DataFrame:
    judged = {record["claim"]: record for chapter in chapters for record in chapter.records if "claim" in record}
    rows = []
    for name, claim in CLAIMS.items():
        record = judged.get(name, {"verdict": "not run", "words": f"Notebook {claim.notebook} tests it."})
        rows.append((claim.paper, claim.statement, claim.figure, record["words"], record["verdict"]))
    return pd.DataFrame(rows, columns=["paper", "claim", "in the paper", "in this run", "verdict"])
