"""Reading each source into a data frame, whose ``target`` column is the thing to predict."""

import gzip
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from randnets.datasets._catalogue import Entry
from randnets.datasets._files import fetch
from randnets.datasets.tables import make_monks, make_ringnorm

TARGET = "target"
SEQUENCE = "sequence"

_ADULT_COLUMNS = (
    "age", "workclass", "fnlwgt", "education", "education_num", "marital_status", "occupation",
    "relationship", "race", "sex", "capital_gain", "capital_loss", "hours_per_week",
    "native_country", TARGET,
)  # fmt: skip


def read_frame(entry: Entry) -> pd.DataFrame:
    """The set's values, with categories and labels still as the source writes them."""
    if entry.arrival == "scikit-learn":
        return _read_scikit_learn(entry.name)
    reader = pd.read_csv if entry.arrival == "bundled" else _READERS[entry.name]
    return reader(*fetch(entry.name))


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def _frame(X: np.ndarray, y: np.ndarray, prefix: str) -> pd.DataFrame:
    return pd.DataFrame(X, columns=_numbered(prefix, X.shape[1])).assign(**{TARGET: y})


def _read_scikit_learn(name: str) -> pd.DataFrame:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    return bunch.data.assign(**{TARGET: bunch.target_names[bunch.target]})


def _read_ringnorm() -> pd.DataFrame:
    X, y = make_ringnorm(random_state=0)
    # Rounding hides last-bit differences between platforms, so the set has one hash.
    return _frame(X.round(4), y, "x")


def _read_shoppers(path: Path) -> pd.DataFrame:
    return pd.read_csv(path).rename(columns={"Revenue": TARGET})


def _read_adult(train: Path, test: Path) -> pd.DataFrame:
    parts = [
        pd.read_csv(path, names=_ADULT_COLUMNS, skipinitialspace=True, na_values="?", comment="|")
        for path in (train, test)
    ]
    frame = pd.concat(parts, ignore_index=True).dropna()
    frame[TARGET] = frame[TARGET].str.removesuffix(".")  # only the test file has the dot
    return frame


def _read_australian(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep=" ", names=[*_numbered("A", 14), TARGET])


def _read_musk(path: Path) -> pd.DataFrame:
    # The names give away the label.
    return pd.read_csv(path, sep="\t").drop(columns=["molecule_name", "conformation_name"])


def _read_seismic(path: Path) -> pd.DataFrame:
    lines = path.read_text(encoding="latin-1").splitlines()
    names = [line.split()[1] for line in lines if line.startswith("@attribute")]
    header_lines = lines.index("@data") + 1
    return pd.read_csv(path, names=[*names[:-1], TARGET], skiprows=header_lines, encoding="latin-1")


def _read_wpbc(path: Path) -> pd.DataFrame:
    names = ["id", TARGET, "time", *_numbered("nucleus", 30), "tumour_size", "lymph_nodes"]
    frame = pd.read_csv(path, names=names, na_values="?").drop(columns="id")
    return frame.fillna({"lymph_nodes": frame["lymph_nodes"].median()})


def _read_mnist(
    train_images: Path, train_labels: Path, test_images: Path, test_labels: Path
) -> pd.DataFrame:
    pixels = np.concatenate([_read_idx(train_images), _read_idx(test_images)])
    labels = np.concatenate([_read_idx(train_labels), _read_idx(test_labels)])
    return _frame(pixels.reshape(len(labels), -1), labels, "pixel")


def _read_idx(path: Path) -> np.ndarray:
    content = gzip.decompress(path.read_bytes())
    n_dimensions = content[3]  # each takes four header bytes, after the first four
    return np.frombuffer(content, dtype=np.uint8, offset=4 + 4 * n_dimensions)


_READERS: dict[str, Callable[..., pd.DataFrame]] = {
    "monk1": lambda: _frame(*make_monks(n_repeated=124, random_state=0), "a"),
    "monk1_distinct": lambda: _frame(*make_monks(), "a"),
    "ringnorm": _read_ringnorm,
    "shoppers": _read_shoppers,
    "adult": _read_adult,
    "australian": _read_australian,
    "musk": _read_musk,
    "seismic": _read_seismic,
    "wpbc": _read_wpbc,
    "mnist": _read_mnist,
}
