"""From the trials' rows to an interval for each claim."""

import numpy as np
import pandas as pd
from experiments import FOURIER_WIDTHS, SINC_WIDTHS, SMOOTH, WIDTHS

from randnets.study import Interval
from randnets.study.statistics import (
    across_sets,
    exact,
    mean_interval,
    median_interval,
    ratio_interval,
)
from randnets.study.tabular import SETS, accuracy_gain, by_model, curves, error_ratio, per_set

Rows = dict[str, pd.DataFrame]
NOISE = 0.2 / np.sqrt(3)  # the standard deviation of SinC's noise


def contest(rows: Rows) -> pd.DataFrame:
    return by_model(pd.concat([rows["random_networks"], rows["rivals"]]))


def sinc_errors(rows: Rows, model: str, noise: float) -> pd.DataFrame:
    return curves(rows["sinc"].query("noise == @noise"), "rmse", SINC_WIDTHS).loc[model]


def slopes(x: np.ndarray, frame: pd.DataFrame) -> np.ndarray:
    return np.polyfit(x, frame.to_numpy().T, 1)[0]


def on_rivals(rows: Rows) -> dict[str, Interval]:
    scores, seconds = contest(rows), by_model(rows["timings"], "fit_seconds")
    return {
        "1a": ratio_interval(seconds["Tuned MLP"], seconds["Tuned ELM"]),
        "1b": accuracy_gain(scores["Tuned ELM"], scores["Tuned MLP"]),
        "1c": error_ratio(scores["Tuned ELM"], scores["Tuned MLP"]),
        "4a": accuracy_gain(scores["ELM, activation tuned"], scores["Tuned MLP"]),
        "4b": error_ratio(scores["ELM, activation tuned"], scores["Tuned MLP"]),
        "F6": accuracy_gain(scores["Default ELM"], scores["Tuned SVM"]),
        "F7": accuracy_gain(scores["Default ELM"], scores["Linear ridge"]),
        "F8": ratio_interval(seconds["Tuned SVM"], seconds["Tuned ELM"]),
    }


def on_layers(rows: Rows) -> dict[str, Interval]:
    scores = by_model(rows["layers"])
    return {
        "2a": accuracy_gain(scores["Output weights"], scores["Input weights"]),
        "2b": error_ratio(scores["Output weights"], scores["Input weights"]),
        "2c": accuracy_gain(scores["Output weights"], scores["Both"]),
    }


def on_width(rows: Rows) -> dict[str, Interval]:
    train = per_set(curves(rows["widths"], "train", WIDTHS).loc["Pseudo-inverse"], SETS)
    kernel_errors = curves(rows["fourier"], "rmse", FOURIER_WIDTHS)
    return {
        "3a": across_sets(slopes(np.log2(WIDTHS), train)),
        "3b": median_interval(sinc_errors(rows, "ELM", 0)[100]),
        "3c": exact(rows["interpolation"]["largest_error"].max(skipna=False)),
        "7a": mean_interval(sinc_errors(rows, "ELM", 0.2)[20] / NOISE),
        "F1": across_sets(slopes(np.log(FOURIER_WIDTHS), np.log(kernel_errors))),
    }


def on_rvfl(rows: Rows) -> dict[str, Interval]:
    scores = by_model(rows["ablations"])
    base, smooth = scores["sigmoid"], scores[list(SMOOTH)].mean(axis=1)
    return {
        "5a": accuracy_gain(base, scores["no direct links"]),
        "5b": error_ratio(base, scores["no direct links"]),
        "6a": accuracy_gain(base, scores["no output bias"]),
        "6b": accuracy_gain(base, scores["pseudo-inverse"]),
        "6c": accuracy_gain(scores["range tuned"], base),
        "6d": accuracy_gain(scores["hardlim"], smooth),
        "6e": accuracy_gain(scores["sign"], smooth),
    }


def on_identities(rows: Rows) -> dict[str, Interval]:
    largest = by_model(rows["identities"], "difference").max(skipna=False)
    names = {"F2": "online", "F3": "merged", "F4": "grown", "F5": "search"}
    return {claim: exact(largest[name]) for claim, name in names.items()}


def gather(rows: Rows) -> dict[str, Interval]:
    parts = (on_rivals, on_layers, on_width, on_rvfl, on_identities)
    return {claim: interval for part in parts for claim, interval in part(rows).items()}
