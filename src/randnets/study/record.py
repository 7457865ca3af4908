"""The record of a chapter: a CSV for each experiment, and where its rows were computed."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from randnets.study.provenance import commit, machine

TEXT_COLUMNS = ["model", "dataset", "settings", "tuned", "status", "exception", "commit"]
_DIGITS = "%.10g"


def _written(cell: Any) -> Any:
    """A list, such as a learning curve, is one cell of JSON."""
    if not isinstance(cell, list):
        return cell
    rounded = json.loads(json.dumps(cell), parse_float=lambda text: float(_DIGITS % float(text)))
    return json.dumps(rounded, separators=(",", ":"))


def _read(cell: Any) -> Any:
    return json.loads(cell) if isinstance(cell, str) and cell.startswith("[") else cell


@dataclass(frozen=True)
class Record:
    folder: Path

    def read(self, experiment: str) -> pd.DataFrame:
        path = self.folder / f"{experiment}.csv"
        if not path.exists():
            return pd.DataFrame(columns=[*TEXT_COLUMNS, "seed"])
        text = dict.fromkeys(TEXT_COLUMNS, str)
        rows = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
        measures = rows.columns.difference(TEXT_COLUMNS)
        return rows.assign(**{name: rows[name].map(_read) for name in measures})

    def write(self, experiment: str, rows: pd.DataFrame) -> None:
        self.folder.mkdir(exist_ok=True)
        path = self.folder / f"{experiment}.csv"
        rows.map(_written).to_csv(path, index=False, float_format=_DIGITS, lineterminator="\n")
        used = {c for file in self.folder.glob("*.csv") for c in self.read(file.stem)["commit"]}
        runs = self.provenance() | {commit(): machine()}
        kept = {name: run for name, run in runs.items() if name in used}
        (self.folder / "provenance.json").write_text(json.dumps(kept, indent=1) + "\n", "utf-8")

    def provenance(self) -> dict[str, dict[str, Any]]:
        """Date, CPU, BLAS and versions for each commit that a row names."""
        path = self.folder / "provenance.json"
        return json.loads(path.read_bytes()) if path.exists() else {}
