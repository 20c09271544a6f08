"""How results show themselves in a notebook: as a table in per cent, with a record that a report collects."""

from html import escape
from typing import Any

import pandas as pd

from avlab import tables

COUNTS = {"system": "system", "condition": "condition", "n_test": "test rows", "errors": "errors"}
RATES = {"accuracy": "rate (%)", "low": "from (%)", "high": "to (%)", "eer": "EER (%)", "chance": "chance (%)"}


class Shown:
    """Gives a notebook the table of ``percent``, and under it the notes and the skips of ``record``."""

    def record(self) -> dict[str, Any]:
        """Plain values for a report: a ``summary`` of each result, and the reason for each skipped system."""
        raise NotImplementedError

    def percent(self) -> pd.DataFrame:
        """The table that a notebook shows, with rates in per cent."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        record, table = self.record(), self.percent()
        skipped = record.get("skipped", {})
        notes = [note for row in record["rows"] for note in row["notes"]] + [
            f"Skipped: {', '.join(name for name in skipped if skipped[name] == reason)}. {reason}"
            for reason in skipped.values()
        ]
        style = f"class='avlab-note {tables.NO_MATHEMATICS}' style='font-size:90%'"
        html = "".join(f"<div {style}>{escape(note)}</div>" for note in dict.fromkeys(notes))
        bundle = tables.bundle(table, **record)
        return bundle | {"text/html": ("" if table.empty else bundle["text/html"]) + html, "text/plain": repr(self)}


def rates_table(summaries: list[dict[str, Any]]) -> pd.DataFrame:
    """A row for each system. Under several conditions, each has a column of rates."""
    table = pd.DataFrame(summaries, columns=[*COUNTS, *RATES])
    table[list(RATES)] *= 100
    if table["condition"].nunique() > 1:
        rates = table.pivot_table("accuracy", "system", "condition", sort=False)
        return rates.rename_axis(columns=None).add_suffix(" (%)").reset_index()
    return table.drop(columns="condition").rename(columns=COUNTS | RATES)
