"""The paper's data sets and models, as we read them."""

from functools import cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import KFold

from randnets import BLDFISClassifier, FARVFLClassifier, RVFLClassifier
from randnets.datasets import load
from randnets.study import seed_from

# The paper's Table 1: our name for the set, then its rows, features and classes.
TABLE_1 = {
    "Adult": ("adult", 45222, 14, 2),
    "Australian": ("australian", 690, 14, 2),
    "Balance": ("balance", 625, 4, 3),
    "Breast": ("breast", 699, 9, 2),
    "Cleveland": ("cleveland", 297, 13, 5),
    "Contraceptive": ("contraceptive", 1473, 9, 3),
    "Diabetes": ("pima", 768, 8, 2),
    "Haberman": ("haberman", 306, 3, 2),
    "Iris": ("iris", 150, 4, 3),
    "Liver": ("liver", 345, 6, 2),
    "Magic": ("magic", 19020, 10, 2),
    "Musk": ("musk", 6598, 166, 2),
    "Newthyroid": ("newthyroid", 215, 5, 3),
    "Pageblocks": ("pageblocks", 5472, 10, 5),
    "Penbased": ("penbased", 10992, 16, 10),
    "Satimage": ("satimage", 6435, 36, 7),
    "Segment": ("segment", 2310, 19, 7),
    "Seismic": ("seismic", 2584, 18, 2),
    "Sonar": ("sonar", 208, 60, 2),
    "Spectfheart": ("spectfheart", 267, 44, 2),
    "Texture": ("texture", 5500, 40, 11),
    "Vehicle": ("vehicle", 846, 18, 4),
    "Vote": ("vote", 232, 16, 2),
    "Wine": ("wine", 178, 13, 3),
    "WPBC": ("wpbc", 198, 33, 2),
}
SETS = list(TABLE_1)
DOWNLOADED = ["Adult", "Australian", "Musk", "Seismic", "WPBC"]
BUNDLED = [name for name in SETS if name not in DOWNLOADED]
LARGE = [name for name in SETS if TABLE_1[name][1] > 2000]
FOLDS = range(10)

RVFL, RIDGE, BL, FA = MODELS = ("RVFLNN", "RVFLNN(C)", "BL-DFIS", "FA-RVFLNN")
READ_OUT = {"alpha": 0, "fit_intercept": False}
FUZZY = {"n_clauses": None, "span": (0, 1), "width": 1.35, "latent_scaling": "standard"}


@cache
def _folds(dataset: str) -> list[tuple[np.ndarray, np.ndarray]]:
    """The training rows come shuffled, so that any run of them is a random sample."""
    size = len(load(TABLE_1[dataset][0]).y)
    order = np.random.default_rng(seed_from("folds", dataset)).permutation(size)
    return [(order[train], order[test]) for train, test in KFold(len(FOLDS)).split(order)]


def split(dataset: str, fold: int) -> tuple[np.ndarray, ...]:
    """X_train, X_test, y_train, y_test."""
    data, (train, test) = load(TABLE_1[dataset][0]), _folds(dataset)[fold]
    return data.X[train], data.X[test], data.y[train], data.y[test]


def build(model: str, size: dict[str, Any], X: np.ndarray, seed: int) -> BaseEstimator:
    """A model with S nodes, L units and M features, and λ in units of the rows' typical length."""
    common = READ_OUT | {"random_state": seed}
    if model == BL:
        return BLDFISClassifier(size["L"], n_latent=size["M"], **FUZZY, **common)
    common["weight_scale"] = 1 / (size["lambda"] * np.sqrt(np.square(X).sum(axis=1).mean()))
    if model == FA:
        return FARVFLClassifier(
            size["S"], size["L"], n_latent=size["M"], input_scaling=None, **FUZZY, **common
        )
    common["alpha"] = size.get("alpha", 0)
    return RVFLClassifier(
        size["S"], activation="sigmoid", weights="uniform", scaling=None, **common
    )


def n_rules(size: dict[str, Any]) -> int:
    return size.get("S", 0) + size.get("L", 0)


def n_random_columns(size: dict[str, Any]) -> int:
    """The columns of H other than the direct links."""
    return size.get("S", 0) + size.get("L", 0) * (size.get("M", 0) + 1)
