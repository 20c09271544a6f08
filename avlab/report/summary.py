"""What a report's front page says, gathered from the records that its notebooks left."""

from typing import Any

import pandas as pd

from avlab.evaluation.comparison import condition
from avlab.evaluation.display import RATES
from avlab.evaluation.result import SUMMARY
from avlab.report.pages import Chapter
from avlab.systems.named import PRETRAINED, SYSTEMS

MODALITIES = {"voice": ("Voice", "mfcc-mlp"), "lips": ("Picture", "dct-mlp"), "both": ("Both", "mfcc+dct-mlp")}
CLAIMS = {"claim": "claim", "source": "paper", "in_source": "in the paper", "words": "in this run"}
COLUMNS = ["notebook", *SUMMARY, "networks", "notes"]


class Summary:
    """The findings of some chapters, which ran with these parameter ``values`` on the split of this name.

    ``results`` has every rate. ``systems`` has each named system's under the run's own condition, the best first,
    but for those that something other than the person may have helped: those are ``suspect``.
    """

    def __init__(self, chapters: list[Chapter], values: dict[str, Any], split: str) -> None:
        self.chapters = chapters
        self.failures = [f"{chapter.name}.ipynb {chapter.failure}" for chapter in chapters if chapter.failure]
        rows = [{"notebook": record["chapter"], **row} for record in self.records("results") for row in record["rows"]]
        self.networks = {name: digest for row in rows for name, digest in row.get("networks", {}).items()}
        cells = [{name: _cell(value) for name, value in row.items()} for row in rows]
        self.results = pd.DataFrame(cells, columns=COLUMNS).drop_duplicates()
        (usual,) = condition(values["snr"], values["noise"])
        names = {*SYSTEMS, *PRETRAINED}
        named = [row for row in rows if row["system"] in names and (row["condition"], row["split"]) == (usual, split)]
        first = {row["system"]: row for row in reversed(named)}
        ranked = sorted(first.values(), key=lambda row: (-row["accuracy"], row["eer"], row["system"]))
        self.systems, self.suspect = [row for row in ranked if not row["clue"]], [row for row in ranked if row["clue"]]

    def records(self, kind: str) -> list[dict[str, Any]]:
        """The records of one kind, each with the name of its ``chapter``."""
        found = ((chapter.name, record) for chapter in self.chapters for record in chapter.records)
        return [record | {"chapter": name} for name, record in found if record.get("kind") == kind]

    def findings(self, topic: str) -> list[dict[str, Any]]:
        """Each chapter's last word on a topic."""
        return list({each["chapter"]: each for each in self.records("finding") if each.get("topic") == topic}.values())

    def answer(self, topic: str) -> str:
        """What the verdicts in a topic's findings come to, in a word or two, or "" if they hold none."""
        verdicts = {verdict for record in self.findings(topic) for verdict in record.get("verdicts", ())}
        if not (verdicts := verdicts & {"supported", "contradicted", "undecided"}):
            return ""
        if "supported" in verdicts:
            return "Yes." if len(verdicts) == 1 else "In some forms."
        return "Not clearly." if "undecided" in verdicts else "No."

    def headlines(self) -> list[dict[str, Any]]:
        """For voice, pictures and both, the best system and the paper's; then the best baseline."""
        rows = []
        for modality, (sense, papers) in MODALITIES.items():
            for rank, row in enumerate(row for row in self.systems if row["modality"] == modality):
                if roles := ["the best"] * (rank == 0) + ["the paper's"] * (row["system"] == papers):
                    rows.append(row | {"role": f"{sense}, {' and '.join(roles)}"})
        return rows + [row | {"role": "Baseline"} for row in self.systems if row["modality"] == "baseline"][:1]

    def cautions(self) -> list[str]:
        """What to distrust: what the notebooks warn of, the headline rates' notes, and a baseline that beats chance."""
        headlines = self.headlines()
        clues = [
            f"The baseline {row['system']} identifies {100 * row['accuracy']:.1f} % where chance gives "
            f"{100 * row['chance']:.1f} %, so lighting or skin tone alone gives speakers away."
            for row in headlines
            if row["modality"] == "baseline" and row["low"] > row["chance"]
        ]
        clues += [f"{row['clue']} Rates that may rest on it are in the chapters only." for row in self.suspect]
        said = [record["text"] for record in self.records("caution")]
        return list(dict.fromkeys([*said, *(note for row in headlines for note in row["notes"]), *clues]))

    def tables(self) -> dict[str, pd.DataFrame]:
        """The front page's tables by name, with rates in per cent."""

        def rates(rows: list[dict[str, Any]], labels: list[str]) -> pd.DataFrame:
            table = pd.DataFrame(rows, columns=[*labels, *RATES])
            return table.assign(**{name: 100.0 * table[name].astype(float) for name in RATES}).rename(columns=RATES)

        return {
            "headline": rates(self.headlines(), ["role", "system"]).rename(columns={"role": "judged by"}),
            "systems": rates(self.systems, ["system", "description"]),
            "claims": pd.DataFrame(self.records("claim"), columns=[*CLAIMS, "verdict"]).rename(columns=CLAIMS),
        }


def side_by_side(summaries: dict[str, Summary]) -> dict[str, pd.DataFrame]:
    """Tables of rates and of verdicts, with a column for each run."""
    rates, verdicts = {}, {}
    for label, summary in summaries.items():
        rows = summary.tables()["systems"].set_index("system")[["rate (%)", "from (%)", "to (%)"]].iterrows()
        rates[label] = {system: "{:.1f} ({:.1f} to {:.1f})".format(*row) for system, row in rows}
        verdicts[label] = {record["claim"]: record["verdict"] for record in summary.records("claim")}
    return {
        "Recognition rates in %, with 95 % intervals": pd.DataFrame(rates).reset_index(names="system"),
        "The claims": pd.DataFrame(verdicts).reset_index(names="claim"),
    }


def _cell(value: Any) -> Any:
    return " ".join(map(str, value)) if isinstance(value, list | dict) else value
